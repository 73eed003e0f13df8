-- The objects of entities, their metatables, and their props by name. An entity has one object,
-- which stays callable but invalid once it is gone.
--
-- What has been read of an entity is kept in its row until the engine says that it changed. So a
-- getter calls no native, and compiles to a few loads.
local engine = ...
local copy_entity, identify, read_prop = engine.copy_entity, engine.identify, engine.read_prop
local number, refuse, text, vector, angle = engine.number, engine.refuse, engine.text, engine.new_vector, engine.new_angle
local error, ipairs, rawget, tobit, type = error, ipairs, rawget, bit.tobit, engine.raw_type

local NO_HANDLE, FIRST_OWN_INDEX = 2 ^ 23 - 1, 2 ^ 13
local ENTITY = engine.new_class("Entity", TYPE_ENTITY)
-- By index: the row that is up to date. The engine puts false in its place.
local copies = engine.copies
-- The first is by handle, the others by object.
local objects, rows, tables = {}, {}, {}
local null = engine.new_object(ENTITY)
NULL = null

local function copy(row, health, ...)
	if not health then return nil end
	copies[row.index], row.health, row.props = row, health, false
	row.max_health, row.flags, row.move_type, row.is_dormant, row.x, row.y, row.z, row.pitch, row.yaw, row.roll,
		row.speed_x, row.speed_y, row.speed_z, row.eye_x, row.eye_y, row.eye_z, row.eye_pitch, row.eye_yaw, row.eye_roll = ...
	return row
end

local function refresh(row) return row and copy(row, copy_entity(row.handle)) end

-- At the script's line.
local function refuse_null(object)
	if not engine.is_entity(object) then refuse(object, "Entity", 1) end
	local level, info = 2, engine.debug.getinfo(2, "S")
	while info and engine.is_built_in(info.source) do
		level = level + 1
		info = engine.debug.getinfo(level, "S")
	end
	error("Tried to use a NULL entity!", level)
end

-- The row of an entity as it is now, or nil if it is gone.
local function living(object)
	local row = rows[object]
	if row and copies[row.index] == row then return row end
	return (refresh(row))
end

local function current(object)
	local row = rows[object]
	if row and copies[row.index] == row then return row end
	return refresh(row) or refuse_null(object)
end

local function object_of(handle, meta)
	local object = objects[handle]
	if object or not handle then return object or null end
	local index, class = identify(handle)
	if not index then return null end
	object = engine.new_object(meta or engine.classes[class])
	objects[handle], rows[object], tables[object] = object, { handle = handle, index = index, class = class }, {}
	return object
end

local function checked_handle(object) return (rows[object] or refuse_null(object)).handle end

engine.is_entity, engine.living_row, engine.row, engine.checked_handle = isentity, living, current, checked_handle
function engine.object_of(handle) return (object_of(handle)) end
engine.new_entity_object = object_of
function engine.known_object(handle) return objects[handle] end
function engine.table_of(object) return tables[object] end
function engine.world() return (object_of(engine.entity_at(0))) end

function engine.handle_of(object)
	local row = rows[object]
	return row and row.handle
end

local own = null
function engine.own_player()
	if not rows[own] then own = object_of(engine.local_player()) end
	return own
end

-- A list of the objects of these handles.
function engine.objects_of(...)
	local list = { ... }
	for place = 1, #list do list[place] = object_of(list[place]) end
	return list
end

function engine.forget_object(object)
	objects[rows[object].handle], rows[object], tables[object] = nil, nil, nil
end

-- A table that scripts cannot see.
function engine.private(object)
	local row = rows[object] or refuse_null(object)
	row.private = row.private or {}
	return row.private
end

local watchers = {}
function engine.watch_field(name, func) watchers[name] = func end

local function set_field(self, key, value)
	local fields = tables[self]
	if not fields then return end
	fields[key] = value
	if watchers[key] then watchers[key](self, value) end
end

local function field(self, key)
	local fields = tables[self]
	local value = fields and fields[key]
	if value == nil and key == "Owner" and fields then return (ENTITY.GetOwner(self)) end
	return value
end

-- As in Garry's Mod, one that is gone equals NULL.
local function equals(a, b) return not (living(a) or living(b)) end

local function describe(self)
	local row = living(self)
	if not row then return "[NULL Entity]" end
	local name = row.class == "Player" and engine.nick(row.handle) or engine.class_of(row.handle)
	return row.class .. " [" .. ENTITY.EntIndex(self) .. "][" .. name .. "]"
end

function ENTITY:__index(key)
	local method = ENTITY[key]
	if method ~= nil then return method end
	return (field(self, key))
end
ENTITY.__newindex, ENTITY.__eq, ENTITY.__tostring = set_field, equals, describe

for _, name in ipairs({ "Player", "Weapon", "NPC", "Vehicle", "NextBot", "CSEnt" }) do
	local meta = engine.new_class(name, TYPE_ENTITY, "Entity")
	function meta:__index(key)
		local method = meta[key]
		if method == nil then method = ENTITY[key] end
		if method ~= nil then return method end
		return (field(self, key))
	end
	meta.__newindex, meta.__eq, meta.__tostring = set_field, equals, describe
end

function ENTITY:GetTable() return tables[self] end

function ENTITY:SetTable(fields)
	engine.expect(fields, "table", 1)
	if not tables[self] then return end
	tables[self] = fields
	for name, watcher in next, watchers do
		if rawget(fields, name) ~= nil then watcher(self, rawget(fields, name)) end
	end
end

-- The world exists, but is not valid.
function ENTITY:IsValid()
	local row = living(self)
	return row ~= nil and row.index ~= 0
end

function ENTITY:IsWorld() return rows[self] ~= nil and rows[self].index == 0 end

function ENTITY:EntIndex()
	local index = rows[self] and rows[self].index or 0
	return index < FIRST_OWN_INDEX and index or -1
end

for method, class in pairs({
	IsPlayer = "Player", IsWeapon = "Weapon", IsNPC = "NPC", IsVehicle = "Vehicle", IsNextBot = "NextBot",
}) do
	ENTITY[method] = function(self)
		local row = rows[self]
		return row ~= nil and row.class == class
	end
end

-- Makes a getter that remembers the answer of `read(handle, element)`, which is never nil.
local last_key = 0
local function remembered(read)
	last_key = last_key + 1
	local first = last_key * 2 ^ 16
	return function(object, element)
		local row, key = current(object), first + (element or 0)
		local known = row.props or {}
		if known[key] == nil then known[key], row.props = read(row.handle, element), known end
		return known[key]
	end
end
engine.remembered = remembered

local function numeric(value) return type(value) == "number" and value or 0 end

local function scalar(convert)
	return function(name)
		return remembered(function(handle, element) return (convert((read_prop(handle, name, element)))) end)
	end
end

local function by_native(native)
	return function(name)
		return remembered(function(handle, element) return (native(handle, name, element)) end)
	end
end

local function triple(new)
	return function(name)
		return function(object, element) return (new(engine.read_vector(checked_handle(object), name, element))) end
	end
end

local handle_getter = scalar(function(value) return type(value) == "number" and value or NO_HANDLE end)

local getters = {
	int = scalar(function(value) return (tobit(numeric(value))) end),
	float = scalar(numeric),
	bool = scalar(function(value) return numeric(value) ~= 0 end),
	double = by_native(engine.read_double),
	text = by_native(engine.read_text),
	vector = triple(vector),
	angle = triple(angle),
	entity = function(name)
		local get = handle_getter(name)
		return function(object, element)
			local handle = get(object, element)
			return handle ~= NO_HANDLE and object_of(handle) or null
		end
	end,
}

local function entity_number(value)
	if value ~= nil and not engine.is_entity(value) then refuse(value, "Entity", 1) end
	return engine.handle_of(value) or NO_HANDLE
end

-- For each kind, the native and what turns a script's value into its arguments.
local setters = {
	int = { engine.write_int, number }, float = { engine.write_float, number }, double = { engine.write_double, number },
	bool = { engine.write_int, function(value) return value and 1 or 0 end }, text = { engine.write_text, text },
	vector = { engine.write_vector, engine.unpack_vector }, angle = { engine.write_vector, engine.unpack_angle },
	entity = { engine.write_int, entity_number },
}

local function is_element(value) return type(value) == "number" and value >= 0 and value < 2 ^ 16 end

-- A getter takes the object, and the number of an element if the prop is an array.
function engine.prop(name, kind)
	local get = getters[kind](name)
	return function(object, element) return (get(object, is_element(element) and element or nil)) end
end

function engine.prop_setter(name, kind)
	local write, convert = setters[kind][1], setters[kind][2]
	return function(object, value, element)
		write(checked_handle(object), name, is_element(element) and element or nil, convert(value, 1))
	end
end

-- Defines the methods `Get<suffix>` and `Set<suffix>` of props that are no arrays.
function engine.accessors(meta, props)
	for suffix, prop in next, props do
		local get, set = getters[prop[2]](prop[1]), engine.prop_setter(prop[1], prop[2])
		meta["Get" .. suffix] = function(self) return (get(self)) end
		meta["Set" .. suffix] = function(self, value) set(self, value) end
	end
end

-- The same for values that no server sends, given with their defaults.
function engine.private_accessors(meta, defaults)
	for suffix, default in next, defaults do
		meta["Get" .. suffix] = function(self)
			local value = engine.private(self)[suffix]
			if value == nil then return default end
			return value
		end
		meta["Set" .. suffix] = function(self, value)
			engine.private(self)[suffix] = type(default) == "number" and number(value, 1) or not not value
		end
	end
end

function engine.has_prop(object, name, element) return read_prop(checked_handle(object), name, element) ~= nil end
function engine.has_table(object, name) return (engine.is_in_class(checked_handle(object), name)) end

local class_of = remembered(engine.class_of)
function ENTITY:GetClass() return (class_of(self)) end

function Entity(index)
	local handle = engine.entity_at(index)
	return (object_of(not engine.are_entities_unborn and handle or nil))
end

LocalPlayer = engine.own_player
