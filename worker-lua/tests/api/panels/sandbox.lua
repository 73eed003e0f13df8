-- with: game
-- with: server
-- Every page of sandbox's menus opens, within the default budgets.
local function show_each(sheet, visit)
	for _, item in ipairs(sheet:GetItems()) do
		sheet:SetActiveTab(item.Tab)
		test.frames(2)
		visit(item.Panel)
	end
end

local function each_within(panel, class, visit)
	if panel.ClassName == class then visit(panel) end
	for _, child in ipairs(IsValid(panel) and panel:GetChildren() or {}) do each_within(child, class, visit) end
end

test.frames(10)
test.console("+menu")
test.frames(5)
local before = #ents.FindByClass("prop_physics")
test.click("models/practice/crate.mdl")
test.wait(function() return #ents.FindByClass("prop_physics") == before + 1 end)
test.click("models/practice/crate.mdl", MOUSE_RIGHT)
test.click("#spawnmenu.menu.edit_icon")
test.frames(3)
each_within(vgui.GetWorldPanel(), "IconEditor", function(editor) editor:Close() end)
g_SpawnMenu:SetHangOpen(false)

local pages = 0
show_each(g_SpawnMenu:GetCreationMenu(), function(page)
	each_within(page, "DTree_Node", function(node)
		pages = pages + 1
		node:InternalDoClick()
		test.frames(1)
	end)
end)
assert(pages > 50, pages)

local tools = 0
for _, tab in ipairs(spawnmenu.GetTools()) do
	for _, category in ipairs(tab.Items) do
		for _, item in ipairs(category) do
			tools = tools + 1
			spawnmenu.ActivateTool(item.ItemName)
			test.frames(6)
		end
	end
end
assert(tools > 40, tools)
test.console("-menu")
assert(not vgui.CursorVisible())

test.console("+menu_context")
test.frames(3)
for _, title in ipairs({ "#menubar.drawing", "#menubar.npcs", "#menubar.server" }) do test.click(title) end
CloseDermaMenus()
properties.OpenEntityMenu(ents.FindByClass("prop_physics")[1], LocalPlayer():GetEyeTrace())
test.frames(2)
CloseDermaMenus()
test.click("#smwidget.playermodel")
test.frames(5)
each_within(g_ContextMenu, "DPropertySheet", function(sheet) show_each(sheet, IsValid) end)
test.console("-menu_context")

test.console("+showscores")
test.frames(3)
test.equal(g_Scoreboard.Scores:GetCanvas():ChildCount(), 3)
test.console("-showscores")
test.frames(2)
assert(not g_Scoreboard:IsVisible())

notification.AddLegacy("Noticed", NOTIFY_HINT, 1e6)
each_within(vgui.GetWorldPanel(), "NoticePanel", function(notice)
	if notice.Label:GetText() == "Noticed" then Notice = notice end
end)
test.wait(function() return Notice.x + Notice:GetWide() < ScrW() and Notice.y + Notice:GetTall() < ScrH() end)
