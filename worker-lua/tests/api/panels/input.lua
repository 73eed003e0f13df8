-- with: both
-- Hovering, capture, focus, modal panels and the keys that panels take.
local engine = ...
local function point(x, y)
	engine.warp_cursor(x, y)
	engine.settle_input()
end
local function tap(code)
	engine.on_key(code, true)
	engine.on_key(code, false)
end

local window = vgui.Create("EditablePanel")
window:SetSize(100, 100)
local button, entry, other = vgui.Create("Panel", window), vgui.Create("TextEntry", window), vgui.Create("TextEntry", window)
entry:SetPos(0, 30)
other:SetPos(0, 60)
point(5, 5)
assert(not vgui.CursorVisible() and not button.Hovered and gui.MouseX() == 0)
local hinted
function ChangeTooltip(panel) hinted = panel end
window:MakePopup()
point(6, 5)
test.equal(hinted, button)
assert(vgui.GetHoveredPanel() == button and button.Hovered and gui.MouseX() == 6 and window:HasFocus())

local dragged, released, wheeled
function button:OnMousePressed() self:MouseCapture(true) end
function button.OnCursorMoved(_, x) dragged = x end
function button:OnMouseReleased(code)
	released = code
	self:MouseCapture(false)
end
function window.OnMouseWheeled(_, notches) wheeled = notches end
engine.on_key(MOUSE_LEFT, true)
point(150, 5)
assert(dragged == 150 and not button.Hovered and input.IsMouseDown(MOUSE_LEFT) and not input.IsKeyDown(MOUSE_LEFT))
engine.on_key(MOUSE_LEFT, false)
test.equal(released, MOUSE_LEFT)
point(5, 5)
tap(MOUSE_WHEEL_DOWN)
test.equal(wheeled, -1)
function button.TestHover() return false end
point(5, 6)
test.equal(vgui.GetHoveredPanel(), window)

local changes, focus_log = 0, ""
function entry.OnTextChanged() changes = changes + 1 end
function entry.AllowInput(_, letter) return letter == "!" end
function entry.OnGetFocus() focus_log = focus_log .. "+" end
function entry.OnLoseFocus() focus_log = focus_log .. "-" end
point(5, 35)
tap(MOUSE_LEFT)
engine.on_text("при!вет")
tap(KEY_LEFT)
tap(KEY_BACKSPACE)
engine.on_key_repeat(KEY_BACKSPACE)
assert(entry:GetText() == "прит" and entry:GetCaretPos() == 3 and changes == 3)
entry:Undo()
test.equal(entry:GetText(), "привт")
engine.on_composing("ni")
tap(KEY_BACKSPACE)
engine.on_text("你")
test.equal(entry:GetText(), "прив你т")
tap(KEY_TAB)
assert(other:HasFocus() and window:HasHierarchicalFocus() and focus_log == "+-")

gui.OpenURL("file:///etc/passwd")
assert(other:HasFocus())
gui.OpenURL("https://example.com/rules")
point(5, 35)
tap(MOUSE_LEFT)
test.equal(vgui.GetKeyboardFocus():GetName(), "LinkQuestion")
vgui.GetKeyboardFocus():Remove()
assert(other:HasFocus())

input.StartKeyTrapping()
tap(KEY_TAB)
assert(other:HasFocus() and input.CheckKeyTrapping() == KEY_TAB and not input.IsKeyTrapping())
assert(input.GetKeyName(KEY_SPACE) == "SPACE" and input.GetKeyCode("q") == KEY_Q)

-- A page's card closes the window that it fills.
local page = vgui.Create("HTML", window)
window:SetSize(300, 100)
page:Dock(FILL)
page:OpenURL("https://example.com/")
test.frames(1)
point(200, 80)
tap(MOUSE_LEFT)
assert(not window:IsVisible() and not vgui.CursorVisible())

local clicked
hook.Add("GUIMousePressed", "test", function(_, direction) clicked = direction end)
gui.EnableScreenClicker(true)
point(ScrW() / 2, ScrH() / 2)
tap(MOUSE_RIGHT)
test.near(clicked:Dot(EyeAngles():Forward()), 1)
