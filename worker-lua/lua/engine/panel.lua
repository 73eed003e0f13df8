-- Panel: the objects that stand for the engine's tree, their making and removal, and their geometry.
local engine = ...
local invoke, lower = engine.invoke, string.lower
local error, ipairs, pairs, tostring, type = error, ipairs, pairs, tostring, engine.raw_type
local is, set, parent_of = engine.panel_is, engine.panel_set, engine.panel_parent
local child_at, child_count = engine.panel_child, engine.panel_child_count
local position, move, size, resize = engine.panel_position, engine.panel_move, engine.panel_size, engine.panel_resize

local PANEL, vgui = engine.new_class("Panel", 22), engine.library("vgui")
-- Callbacks that start each other, deeper than any layout needs.
local NESTING_LIMIT = 80

-- By object: its number, its Lua table and the engine's own state. By number: its object.
local ids, tables, states, objects = {}, {}, {}, {}
local flag = setmetatable({}, { __index = function(known, name)
	known[name] = engine.panel_flag_bit(name)
	return known[name]
end })
-- By lower-case name. A class has a `name`, and may have the functions that other files ask it for.
local classes = {}
local panels = { ids = ids, tables = tables, states = states, objects = objects, flag = flag, classes = classes }
engine.panels = panels

local function state_of(panel) return states[panel] or error("Tried to use a NULL Panel!", 3) end
panels.state_of = state_of

local nesting = 0
function panels.forget_nesting() nesting = 0 end

local function nested(func, ...)
	if not func or nesting >= NESTING_LIMIT then return end
	local outer = nesting
	nesting = outer + 1
	local result = invoke(func, ...)
	nesting = outer
	return result
end

local function tell(panel, name, ...)
	local own = tables[panel]
	return (nested(own and own[name], panel, ...))
end
panels.tell = tell

-- These count only once assigned to the panel, or after Prepare. So a class's own do not run in
-- the middle of its Init, before its children exist.
local PREPARED = { PerformLayout = true, OnChildAdded = true, OnChildRemoved = true, OnSizeChanged = true }

local function tell_size(panel)
	local state = states[panel]
	state.owes_size = state.OnSizeChanged ~= tables[panel].OnSizeChanged
	if not state.owes_size then nested(state.OnSizeChanged, panel, size(ids[panel])) end
end

function PANEL:Prepare()
	local state = state_of(self)
	for name in pairs(PREPARED) do state[name] = tables[self][name] end
	if state.owes_size then tell_size(self) end
end

function PANEL:__index(key)
	local own = tables[self]
	local value = own and own[key]
	if value ~= nil then return value end
	value = PANEL[key]
	if value ~= nil or not own then return value end
	if key == "x" or key == "X" then return (position(ids[self])) end
	if key == "y" or key == "Y" then
		local _, y = position(ids[self])
		return y
	end
end

function PANEL:__newindex(key, value)
	local own, is_x = tables[self], key == "x" or key == "X"
	if not own then return end
	if is_x or key == "y" or key == "Y" then
		local x, y = position(ids[self])
		if is_x then move(ids[self], value, y) else move(ids[self], x, value) end
	else
		own[key] = value
		if PREPARED[key] then states[self][key] = value end
	end
end

function PANEL:__tostring()
	local state = states[self]
	if not state then return "[NULL Panel]" end
	local x, y = position(ids[self])
	local width, height = size(ids[self])
	return "Panel: [name:" .. state.name .. "][class:" .. state.class.name .. "][" .. x .. "," .. y .. "," .. width .. ","
		.. height .. "]"
end

local function add(id, class, name)
	local panel = engine.new_object(PANEL)
	ids[panel], tables[panel], objects[id] = id, {}, panel
	states[panel] = { class = class, name = name, owner = engine.current_owner(), has_background = true }
	return panel
end

classes.panel = { name = "Panel" }
classes.editablepanel = { name = "LuaEditablePanel", holds_focus = true }
classes.frame = classes.editablepanel
local world, hud = add(0, classes.panel, "GModBase"), add(1, classes.panel, "HudGMOD")
panels.world, panels.hud = world, hud

function vgui.GetWorldPanel() return world end
function GetHUDPanel() return hud end

local function create(class_name, parent, name)
	local class = classes[lower(engine.text(class_name, 1))]
	if not class then
		engine.call_library(nil, "ErrorNoHalt", "vgui.Create failed to create the VGUI component (" .. class_name .. ")\n")
		return nil
	end
	parent = ids[parent] and parent or world
	local panel = add(engine.panel_create(ids[parent]), class, type(name) == "string" and name or class_name)
	if class.create then class.create(panel, states[panel]) end
	nested(states[parent].OnChildAdded, parent, panel)
	return panel
end
vgui.Create, panels.create = create, create

function vgui.GetAll()
	local all = {}
	for id, panel in pairs(objects) do
		if id > 1 then all[#all + 1] = panel end
	end
	return all
end

local function children_of(panel)
	local id, children = ids[panel], {}
	for place = 1, child_count(id) do children[place] = objects[child_at(id, place - 1)] end
	return children
end
PANEL.GetChildren, panels.children_of = children_of, children_of

local function set_parent(panel, parent)
	local old = objects[parent_of(ids[panel])]
	parent = ids[parent] and parent or world
	if parent == old then return end
	engine.panel_set_parent(ids[panel], ids[parent])
	nested(states[old].OnChildRemoved, old, panel)
	nested(states[parent].OnChildAdded, parent, panel)
end
PANEL.SetParent = set_parent
function PANEL:ParentToHUD() set_parent(self, hud) end

-- A removed panel is invalid at once, and is deleted, with its children, before the next frame's panels think.
local doomed = {}

local function mark(panel)
	local state = states[panel]
	if state.is_leaving then return false end
	state.is_leaving = true
	tell(panel, "OnRemove")
	state.is_marked = true
	return true
end

local function remove(panel)
	if not states[panel] or ids[panel] <= 1 or states[panel].is_leaving then return end
	doomed[#doomed + 1] = panel
	mark(panel)
	set(ids[panel], flag.VISIBLE, false)
end
PANEL.Remove, panels.remove = remove, remove

local function delete(panel)
	mark(panel)
	local children = children_of(panel)
	for index = 1, #children do
		if ids[children[index]] and not is(ids[children[index]], flag.OUTLIVES_PARENT) then mark(children[index]) end
	end
	for index = #children, 1, -1 do
		local child = children[index]
		if ids[child] and states[child].is_marked then delete(child) end
	end
	local id = ids[panel]
	if not id then return end
	local parent = objects[parent_of(id)]
	if not states[parent].is_marked then nested(states[parent].OnChildRemoved, parent, panel) end
	engine.panel_delete(id)
	ids[panel], tables[panel], states[panel], objects[id] = nil, nil, nil, nil
end

function panels.delete_doomed()
	if not doomed[1] then return end
	local batch = doomed
	doomed = {}
	for _, panel in ipairs(batch) do
		if ids[panel] then delete(panel) end
	end
end

-- A stopped script's window could never be closed.
table.insert(engine.sweepers, function(is_doomed)
	for _, panel in pairs(objects) do
		if ids[panel] > 1 and is_doomed(states[panel].owner) then
			states[panel].is_leaving, states[panel].is_marked = true, true
			doomed[#doomed + 1] = panel
		end
	end
end)

engine.on("shutdown", function()
	for _, root in ipairs({ world, hud }) do
		for _, panel in ipairs(children_of(root)) do remove(panel) end
	end
	panels.delete_doomed()
end)

function PANEL:IsValid() return states[self] ~= nil and not states[self].is_marked end
PANEL.Valid = PANEL.IsValid
function PANEL:IsMarkedForDeletion() return not states[self] or states[self].is_marked == true end
function PANEL:GetTable() return tables[self] end
function PANEL:GetClassName() return state_of(self).class.name end
function PANEL:GetName() return state_of(self).name end
function PANEL:SetName(name) state_of(self).name = tostring(name) end
function PANEL:GetParent() return objects[parent_of(ids[self])] end
function PANEL:GetChild(place) return objects[child_at(ids[self], place)] end
function PANEL:ChildCount() return (child_count(ids[self])) end
function PANEL:HasChildren() return child_count(ids[self]) > 0 end

function PANEL:HasParent(other)
	return ids[other] ~= nil and other ~= self and engine.panel_is_within(ids[self], ids[other])
end

-- The frontmost that passes a test, among the panel's descendants.
local function find(panel, test, only_visible)
	local children = children_of(panel)
	for index = #children, 1, -1 do
		local child = children[index]
		if not only_visible or is(ids[child], flag.VISIBLE) then
			local found = test(child) and child or find(child, test, only_visible)
			if found then return found end
		end
	end
end
panels.find = find
function PANEL:Find(name) return (find(self, function(it) return states[it].name == name end)) end

local function tell_resized()
	for id in engine.panel_take_resized do
		if objects[id] then tell_size(objects[id]) end
	end
end

local function lay_out(panel)
	local id, state = ids[panel], states[panel]
	-- It waits for the next frame, or else this one's walk would take up the chain that was just cut.
	if nesting >= NESTING_LIMIT then state.put_off_in = panels.frame_number end
	if state.put_off_in == panels.frame_number or not engine.panel_begin_layout(id) then return end
	tell_resized()
	nested(state.PerformLayout, panel, size(id))
	engine.panel_end_layout(id)
	tell_resized()
end
panels.lay_out = lay_out

function PANEL:InvalidateLayout(now)
	if not now or is(ids[self], flag.IN_LAYOUT) then return set(ids[self], flag.NEEDS_LAYOUT, true) end
	state_of(self)
	lay_out(self)
end

local function set_size(panel, width, height)
	if resize(ids[panel], width, height) then tell_size(panel) end
end
PANEL.SetSize, panels.set_size = set_size, set_size

function PANEL:SizeToChildren(across, down)
	local width, height = size(ids[self])
	local needed_width, needed_height = engine.panel_children_size(ids[self])
	set_size(self, across and needed_width or width, down and needed_height or height)
end

function PANEL:GetWide() return (size(ids[self])) end

function PANEL:GetTall()
	local _, height = size(ids[self])
	return height
end

function PANEL:GetBounds()
	local x, y = position(ids[self])
	return x, y, size(ids[self])
end

function PANEL:LocalToScreen(x, y)
	local left, top = engine.panel_origin(ids[self])
	return left + (x or 0), top + (y or 0)
end

function PANEL:ScreenToLocal(x, y)
	local left, top = engine.panel_origin(ids[self])
	return (x or 0) - left, (y or 0) - top
end

for name, native in pairs({
	GetPos = position, SetPos = move, GetSize = size, SetMinimumSize = engine.panel_set_minimum,
	ChildrenSize = engine.panel_children_size, GetZPos = engine.panel_z, SetZPos = engine.panel_set_z,
	GetAlpha = engine.panel_alpha, SetAlpha = engine.panel_set_alpha, SetCursor = engine.panel_set_cursor,
	SetTabPosition = engine.panel_set_tab,
}) do
	PANEL[name] = function(self, first, second) return native(ids[self], first, second) end
end

for part, name in ipairs({ "Dock", "DockMargin", "DockPadding" }) do
	PANEL[name] = function(self, ...) engine.panel_set_docking(ids[self], part - 1, ...) end
	PANEL["Get" .. name] = function(self) return engine.panel_docking(ids[self], part - 1) end
end

function PANEL:MoveToFront() engine.panel_move_to_end(ids[self], true) end
function PANEL:MoveToBack() engine.panel_move_to_end(ids[self], false) end

-- A flag, its setter, its getter, and whether they mean its opposite.
for _, row in ipairs({
	{ "VISIBLE", "SetVisible", "IsVisible" },
	{ "MOUSE", "SetMouseInputEnabled", "IsMouseInputEnabled" },
	{ "KEYBOARD", "SetKeyboardInputEnabled", "IsKeyboardInputEnabled" },
	{ "KEYBOARD", "SetKeyBoardInputEnabled" },
	{ "WORLD_CLICKER", "SetWorldClicker", "IsWorldClicker" },
	{ "DISABLED", "SetEnabled", "IsEnabled", true },
	{ "OUTLIVES_PARENT", "SetAutoDelete", nil, true },
	{ "STAYS_AT_BACK", "SetPopupStayAtBack" },
	{ "ON_TOP", "SetDrawOnTop" },
	{ "PAINTED_MANUALLY", "SetPaintedManually" },
	{ "UNCLIPPED", "NoClipping" },
	{ "POPUP", nil, "IsPopup" },
	{ "MODAL", nil, "IsModal" },
}) do
	local bit, is_opposite = flag[row[1]], row[4] == true
	if row[2] then PANEL[row[2]] = function(self, value) set(ids[self], bit, (not value) == is_opposite) end end
	if row[3] then PANEL[row[3]] = function(self) return is(ids[self], bit) ~= is_opposite end end
end

function PANEL:MakePopup()
	set(ids[self], flag.POPUP + flag.MOUSE + flag.KEYBOARD, true)
	engine.panel_raise(ids[self])
end

function PANEL:DoModal()
	set(ids[self], flag.MODAL, true)
	engine.panel_raise(ids[self])
end
