-- with: game
-- with: server
-- with: public sui-scoreboard
-- with: public ulib
-- with: public ulx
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
