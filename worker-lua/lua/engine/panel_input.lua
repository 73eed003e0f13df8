-- Gives the mouse and the keyboard to panels, and decides what is left for the game.
local engine = ...
local panels, keys, fire, PANEL = engine.panels, engine.keys, engine.fire, FindMetaTable("Panel")
local ids, tables, states, objects, flag = panels.ids, panels.tables, panels.states, panels.objects, panels.flag
local state_of, tell, world, down = panels.state_of, panels.tell, panels.world, keys.down
local cursor, is, set, now = engine.cursor, engine.panel_is, engine.panel_set, SysTime
local abs, pairs, gui, vgui = math.abs, pairs, engine.library("gui"), engine.library("vgui")

local KEY_ESCAPE, MOUSE_LEFT, WHEEL_UP, WHEEL_DOWN = KEY_ESCAPE, MOUSE_LEFT, MOUSE_WHEEL_UP, MOUSE_WHEEL_DOWN
local DOUBLE_CLICK_SECONDS, DOUBLE_CLICK_PIXELS = 0.4, 4

-- The panel under the cursor; the one that was told so; the one that holds the mouse; the one told of the focus.
local hovered, entered, captor, focused
local last_x, last_y
local has_clicker, is_console_open, is_menu_open, console_due = false, false, false, nil
local click = { time = -1, x = 0, y = 0, count = 0 }

local function shows_cursor() return has_clicker or engine.panel_wants_cursor() end
local function focus() return objects[engine.panel_focus()] end
local function parent_of(panel) return ids[panel] and objects[engine.panel_parent(ids[panel])] end

local function local_cursor(panel)
	local x, y = cursor()
	local left, top = engine.panel_origin(ids[panel])
	return x - left, y - top
end
PANEL.CursorPos, panels.local_cursor = local_cursor, local_cursor

-- The script's callback, and then the class's own unless that returns true. True if either dealt with it.
local function offer(panel, callback, native, ...)
	if tell(panel, callback, ...) then return true end
	local state = states[panel]
	return state and state.class[native] and state.class[native](panel, state, ...)
end

local function bubble(panel, ...)
	while panel do
		if offer(panel, ...) then return true end
		panel = parent_of(panel)
	end
end

local function hit(x, y, refusals)
	local id = engine.panel_hit(x, y)
	if not id or refusals == 16 or tell(objects[id], "TestHover", x, y) ~= false then return objects[id] end
	set(id, flag.SHUNS_CURSOR, true)
	local behind = hit(x, y, refusals + 1)
	set(id, flag.SHUNS_CURSOR, false)
	return behind
end

local function settle_mouse()
	local x, y = cursor()
	hovered = shows_cursor() and hit(x, y, 0) or nil
	if not (ids[captor] and shows_cursor() and engine.panel_is_shown(ids[captor])) then captor = nil end
	local old, new = entered, (not captor or captor == hovered) and hovered or nil
	if old ~= new then
		entered = new
		if tables[old] then tables[old].Hovered = false end
		tell(old, "OnCursorExited")
		if old then engine.call_library(nil, "EndTooltip", old) end
		if tables[new] then tables[new].Hovered = true end
		tell(new, "OnCursorEntered")
		if ids[new] then engine.call_library(nil, "ChangeTooltip", new) end
	end
	local pointed = captor or hovered
	if pointed and (x ~= last_x or y ~= last_y) then
		last_x, last_y = x, y
		offer(pointed, "OnCursorMoved", "move", local_cursor(pointed))
	end
end

local function tell_focus(panel, gained)
	local state = states[panel]
	if state and state.class.focus then state.class.focus(panel, state, gained) end
	tell(panel, "OnFocusChanged", gained)
end

local function settle()
	settle_mouse()
	local old, new = focused, focus()
	if old ~= new then
		focused = new
		tell_focus(old, false)
		tell_focus(new, true)
	end
	engine.panel_wish(shows_cursor(), ids[captor or hovered])
end
engine.settle_input = settle

function panels.settle_later() last_x = nil end

-- Escape opens the menu a frame late, so that scripts can see it coming and call it off.
function panels.end_input_frame()
	settle()
	if console_due and panels.frame_number >= console_due then
		console_due = nil
		engine.open_console()
	end
end

local function aim()
	local x, y = cursor()
	return (engine.screen_to_vector(x, y))
end

local function count_click(code)
	local x, y = cursor()
	local is_near = abs(x - click.x) + abs(y - click.y) <= DOUBLE_CLICK_PIXELS
	local is_another = is_near and code == click.code and now() - click.time < DOUBLE_CLICK_SECONDS
	click.time, click.x, click.y, click.code, click.count = now(), x, y, code, is_another and click.count + 1 or 1
	if click.count == 2 then keys.note(keys.DOUBLED, code) end
	return click.count
end
function panels.click_count() return click.count end

-- Whether the game gets the click too.
local function press_button(code)
	local target, count = captor or hovered, count_click(code)
	if not target or fire("VGUIMousePressAllowed", code) == true then return false end
	local is_for_world = is(ids[target], flag.WORLD_CLICKER)
	engine.panel_raise(ids[target])
	fire("VGUIMousePressed", target, code)
	if target == world then
		fire(count == 2 and "GUIMouseDoublePressed" or "GUIMousePressed", code, aim())
	else
		offer(target, "OnMousePressed", "press", code)
	end
	return is_for_world and not fire("PreventScreenClicks")
end

local function release_button(code)
	local target = captor or hovered
	if target == world then return fire("GUIMouseReleased", code, aim()) end
	offer(target, "OnMouseReleased", "release", code)
end

local function turn_wheel(notches)
	if bubble(captor or hovered, "OnMouseWheeled", "wheel", notches) then return false end
	return hovered ~= nil and is(ids[hovered], flag.WORLD_CLICKER)
end

local function type_key(code)
	local target = focus()
	local state = states[target]
	keys.note(keys.TYPED, code)
	return state and state.class.key and offer(target, "OnKeyCodeTyped", "key", code)
end

local function press_key(code)
	local target = focus()
	if code == KEY_ESCAPE then
		if not type_key(code) and fire("OnPauseMenuShow") ~= false then console_due = panels.frame_number + 2 end
		return false
	end
	bubble(target, "OnKeyCodePressed", "key_press", code)
	if target == focus() then type_key(code) end
	return not target
end

local function press(code)
	if keys.trap(code) then return false end
	if code < MOUSE_LEFT then return press_key(code) end
	if not shows_cursor() then return true end
	if code == WHEEL_UP or code == WHEEL_DOWN then return turn_wheel(code == WHEEL_UP and 1 or -1) end
	return press_button(code)
end

-- The releases of these are for panels: the buttons that went down while the cursor showed.
local is_owed = {}

local function release(code)
	if code < MOUSE_LEFT then
		bubble(focus(), "OnKeyCodeReleased", "key_release", code)
	elseif code < WHEEL_UP and is_owed[code] then
		release_button(code)
	end
end

local function on_key(code, is_down)
	settle()
	down[code] = is_down or nil
	keys.note(is_down and keys.PRESSED or keys.RELEASED, code)
	if is_down then
		keys.wheel = keys.wheel + (code == WHEEL_UP and 1 or code == WHEEL_DOWN and -1 or 0)
		is_owed[code] = shows_cursor()
		if not press(code) then engine.take_input() end
	else
		release(code)
	end
	settle()
end
engine.on_key = on_key

function engine.on_key_repeat(code)
	if code ~= KEY_ESCAPE then type_key(code) end
end

-- A drag ends where it is, and a button is not clicked.
function engine.on_release_all()
	if tables[entered] then tables[entered].Hovered = false end
	for code in pairs(down) do
		down[code] = nil
		if captor or code < MOUSE_LEFT then release(code) end
	end
	captor, entered = nil, nil
	settle()
end

local function to_focus(native)
	return function(text)
		local target = focus()
		local state = states[target]
		if state and state.class[native] then state.class[native](target, state, text) end
		settle()
	end
end
engine.on_text, engine.on_composing = to_focus("text"), to_focus("compose")
function engine.on_console(is_open) is_console_open = is_open end
function engine.on_menu(is_open) is_menu_open = is_open end

function panels.capture(panel, wanted)
	state_of(panel)
	if wanted then captor = panel elseif captor == panel then captor = nil end
end
PANEL.MouseCapture = panels.capture
function panels.is_hovered(panel) return hovered == panel end

function PANEL:RequestFocus() engine.panel_request_focus(ids[self]) end
function PANEL:KillFocus() engine.panel_kill_focus(ids[self], state_of(self).class.holds_focus) end
function PANEL:HasFocus() return focus() == self end

function PANEL:HasHierarchicalFocus()
	local id = engine.panel_focus()
	return id ~= nil and engine.panel_is_within(id, ids[self])
end
vgui.FocusedHasParent = PANEL.HasHierarchicalFocus

function panels.tab(panel, backwards, any_entry)
	local neighbour = engine.panel_tab_neighbour(ids[panel], backwards, any_entry)
	if neighbour then engine.panel_request_focus(neighbour) else engine.panel_kill_focus(ids[panel]) end
end
function PANEL:FocusNext() panels.tab(self, false) end
function PANEL:FocusPrevious() panels.tab(self, true) end

-- Every popup is the top of its own order of tabbing, whatever this says.
function PANEL:SetFocusTopLevel(wanted) state_of(self).is_focus_top = wanted end

vgui.CursorVisible, vgui.GetKeyboardFocus = shows_cursor, focus
function vgui.GetHoveredPanel() return ids[hovered] and hovered or nil end
function vgui.IsHoveringWorld() return hovered == world end

function gui.EnableScreenClicker(wanted) has_clicker = wanted and true or false end
function gui.IsConsoleVisible() return is_console_open end
function gui.IsGameUIVisible() return is_console_open or is_menu_open or console_due ~= nil end
function gui.HideGameUI() console_due = nil end
function gui.ActivateGameUI() console_due = panels.frame_number end

-- These reach panels alone, never a bind.
function gui.InternalMousePressed(code) press_button(engine.number(code, 1)) end
function gui.InternalMouseDoublePressed(code) press_button(engine.number(code, 1)) end
function gui.InternalMouseReleased(code) release_button(engine.number(code, 1)) end
function gui.InternalMouseWheeled(notches) turn_wheel(engine.number(notches, 1)) end
function gui.InternalKeyCodePressed(code) bubble(focus(), "OnKeyCodePressed", "key_press", code) end
function gui.InternalKeyCodeReleased(code) bubble(focus(), "OnKeyCodeReleased", "key_release", code) end
function gui.InternalKeyCodeTyped(code) type_key(engine.number(code, 1)) end

function gui.InternalCursorMoved(x, y)
	engine.warp_cursor(x, y)
	settle_mouse()
end
