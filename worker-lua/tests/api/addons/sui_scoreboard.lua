-- with: game
-- with: server
-- with: public sui-scoreboard
-- with: public ulib
-- with: public ulx
-- with: addon ulx_server
-- A scoreboard, whose rows unfold when clicked. It hooks itself in through an admin mod.
test.frames(10)
test.console("+showscores")
test.frames(10)
assert(Scoreboard.vgui:IsVisible() and vgui.CursorVisible() and not IsValid(g_Scoreboard))
test.equal(table.Count(Scoreboard.vgui.PlayerRows), 3)
local row = Scoreboard.vgui.PlayerRows[player.GetBots()[1]]
local height = row:GetTall()
test.click(row)
test.wait(function() return row:GetTall() > 2 * height end)
test.console("-showscores")
test.frames(2)
assert(not Scoreboard.vgui:IsVisible() and not vgui.CursorVisible())

-- ULX's own menu.
xgui.isInstalled, xgui.dataInitialized = true, true
xgui.show()
test.frames(30)
assert(xgui.anchor:IsVisible() and #xgui.base.Items >= 2)
for _, item in ipairs(xgui.base.Items) do
	test.click(item.Tab)
	test.frames(20)
	test.equal(xgui.base:GetActiveTab(), item.Tab)
end
