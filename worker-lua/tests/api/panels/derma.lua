-- with: game
-- The game's own controls, worked with the mouse and the keyboard.
local function window(class)
	local frame = vgui.Create("DFrame")
	frame:SetPos(20, 20)
	frame:SetSize(300, 220)
	frame:MakePopup()
	local control = frame:Add(class)
	control:Dock(TOP)
	test.frames(2)
	return control, frame
end

local function drag(from, x, y)
	test.point(from)
	test.key(MOUSE_LEFT, true)
	for _ = 1, 3 do
		test.point(x, y)
		test.frames(1)
	end
	test.key(MOUSE_LEFT, false)
end

test.console("derma_controls")
test.frames(2)
local sheet = vgui.GetKeyboardFocus().ContentPanel
assert(#sheet:GetItems() > 30)
for _, item in ipairs(sheet:GetItems()) do
	sheet:SetActiveTab(item.Tab)
	test.frames(3)
end
test.click(sheet:GetParent().btnClose)
assert(not IsValid(sheet) and not vgui.CursorVisible())

local box, frame = window("DCheckBoxLabel")
test.click(box.Button)
assert(box:GetChecked())
drag(frame.lblTitle, 200, 70)
test.equal(select(2, frame:GetPos()), 58)
frame:Remove()

local slider
slider, frame = window("DNumSlider")
slider:SetMinMax(0, 10)
slider:SetValue(5)
test.frames(2)
drag(slider.Slider.Knob, 500, 300)
test.equal(slider:GetValue(), 10)
test.click(slider.TextArea)
test.key(KEY_LCONTROL, true)
test.key(KEY_A)
test.key(KEY_LCONTROL, false)
test.type("2.5")
test.equal(slider:GetValue(), 2.5)
frame:Remove()

local entry, entered
entry, frame = window("DTextEntry")
entry:SetNumeric(true)
function entry.OnEnter(_, text) entered = text end
test.click(entry)
test.type("1a2")
test.key(KEY_ENTER)
assert(entered == "12" and not entry:HasFocus())
frame:Remove()

local combo
combo, frame = window("DComboBox")
for _, choice in ipairs({ "one", "two" }) do combo:AddChoice(choice) end
combo:SetTooltip("a hint")
test.point(0, 0)
test.point(combo)
test.wait(function()
	for _, panel in ipairs(vgui.GetWorldPanel():GetChildren()) do
		if panel.ClassName == "DTooltip" and panel:IsVisible() then return true end
	end
end)
test.click(combo)
test.click("two")
assert(combo:GetValue() == "two" and not combo:IsMenuOpen())
test.click(combo)
test.click(frame)
assert(not combo:IsMenuOpen())
frame:Remove()

local rows
rows, frame = window("DListView")
rows:Dock(FILL)
rows:AddColumn("Number")
for number = 1, 50 do rows:AddLine(number) end
test.frames(3)
test.click(rows:GetLine(3))
test.equal(rows:GetSelectedLine(), 3)
test.key(MOUSE_WHEEL_DOWN)
assert(rows.VBar:GetScroll() > 0)
frame:Remove()

local source, dropped
source, frame = window("DButton")
local target = frame:Add("DPanel")
target:Dock(BOTTOM)
source:Droppable("things")
target:Receiver("things", function(_, things, is_dropped) dropped = is_dropped and things[1] or dropped end)
test.frames(2)
drag(source, target:LocalToScreen(10, 10))
assert(dropped == source and not dragndrop.IsDragging())

local answer
Derma_StringRequest("Name", "What is it?", "old", function(text) answer = text end)
test.frames(3)
test.type("new")
test.click("OK")
test.equal(answer, "new")
frame:Remove()

local binder
binder, frame = window("DBinder")
test.click(binder)
test.key(KEY_PAD_5)
test.equal(binder:GetValue(), KEY_PAD_5)
frame:Remove()

local page
page, frame = window("DHTML")
page:Dock(FILL)
page:AddFunction("server", "accept", error)
page:OpenURL("https://example.com/rules")
page:Call("server.accept()")
test.frames(2)
test.point(page:LocalToScreen(page:GetWide() / 2 + 50, page:GetTall() / 2 + 30))
test.key(MOUSE_LEFT)
assert(not IsValid(frame))
