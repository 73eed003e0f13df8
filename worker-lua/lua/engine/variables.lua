-- Networked variables: NW and NW2, the globals that are the world's, and the slots of NetworkVar.
local engine = ...
local ENTITY, vector, angle = engine.new_class("Entity"), engine.new_vector, engine.new_angle
local handle_of, private, variable, world = engine.handle_of, engine.private, engine.variable, engine.world
local number, notices, null = engine.number, engine.entity_notices, NULL
local floor, ipairs, next, tostring, type = math.floor, ipairs, next, tostring, engine.raw_type

local SLOTS, TEXT_SLOTS = 32, 4
local makers = { Vector = vector, Angle = angle, Entity = engine.object_of }

local function decode(value, x, y, z)
	if x ~= nil then return (makers[value](x, y, z)) end
	return value
end

local function copy(value)
	if engine.is_vector(value) then return (vector(value.x, value.y, value.z)) end
	if engine.is_angle(value) then return (angle(value.x, value.y, value.z)) end
	return value
end

-- What scripts have set, by system, object and name. It lasts until the server sets the variable,
-- or until the next snapshot if it was predicted.
local written = { [false] = {}, [true] = {} }
engine.on_entity("removed", function(object) written[false][object], written[true][object] = nil, nil end)

local function get(object, is_second, name)
	local own = written[is_second][object]
	local entry = own and own[name]
	if entry and (not entry.tick or entry.tick == engine.snapshot_tick()) then return (copy(entry.value)) end
	return handle_of(object) and decode(variable(handle_of(object), is_second, name))
end

local function announce(object, is_second, name, old, new)
	if is_second then return engine.fire("EntityNetworkedVarChanged", object, name, old, new) end
	local proxies = private(object).proxies
	if proxies then engine.invoke(proxies[name], object, name, old, new) end
end

local function set(object, is_second, name, value)
	if not handle_of(object) then return end
	local old = get(object, is_second, name)
	if old ~= value then announce(object, is_second, name, old, copy(value)) end
	if not handle_of(object) then return end
	local own = written[is_second][object] or {}
	local tick = is_second and engine.is_predicting() and engine.snapshot_tick() or nil
	written[is_second][object], own[name] = own, { value = copy(value), tick = tick }
end

function notices.variable(object, is_second, name, is_first, ...)
	local old = nil
	if not is_first then old = get(object, is_second, name) end
	announce(object, is_second, name, old, decode(...))
	local own = written[is_second][object]
	if own then own[name] = nil end
end

local function constant(value)
	return function() return value end
end

-- As in Garry's Mod, the type in a name only chooses the default.
local defaults = {
	Angle = function() return (angle(0, 0, 0)) end, Vector = function() return (vector(0, 0, 0)) end,
	Bool = constant(false), Entity = constant(null), Float = constant(0), Int = constant(0), String = constant(""),
	Var = constant(nil),
}

local function all_of(object, is_second)
	local values = {}
	if not handle_of(object) then return values end
	local names = { engine.variable_names(handle_of(object), is_second) }
	for _, name in ipairs(names) do values[name] = get(object, is_second, name) end
	for name in next, written[is_second][object] or {} do values[name] = get(object, is_second, name) end
	return values
end

for system, is_second in pairs({ [""] = false, ["2"] = true }) do
	for kind, make_default in pairs(defaults) do
		local function getter(self, name, fallback)
			local value = get(self, is_second, tostring(name))
			if value == nil then value = fallback end
			if value == nil then return (make_default()) end
			return value
		end
		local function setter(self, name, value) set(self, is_second, tostring(name), value) end
		for _, prefix in ipairs({ "NW", "Networked" }) do
			ENTITY["Get" .. prefix .. system .. kind], ENTITY["Set" .. prefix .. system .. kind] = getter, setter
		end
		_G["GetGlobal" .. system .. kind] = function(name, fallback) return (getter(world(), name, fallback)) end
		_G["SetGlobal" .. system .. kind] = function(name, value) setter(world(), name, value) end
	end
end
ENTITY.SetNetworkedNumber = ENTITY.SetNWFloat

function ENTITY:GetNWVarTable() return (all_of(self, false)) end

function ENTITY:GetNW2VarTable()
	local values = all_of(self, true)
	for name, value in next, values do
		local kind = type(value) == "number" and (value % 1 == 0 and "Int" or "Float") or engine.is_entity(value) and "Entity"
			or engine.is_vector(value) and "Vector" or engine.is_angle(value) and "Angle" or type(value) == "boolean" and "Bool"
		values[name] = { type = kind or "String", value = value }
	end
	return values
end

function ENTITY:SetNWVarProxy(name, func)
	local state = private(self)
	state.proxies = state.proxies or {}
	state.proxies[tostring(name)] = func
end

function ENTITY:GetNWVarProxy(name) return (private(self).proxies or {})[tostring(name)] end

ENTITY.GetNetworkedVarTable, ENTITY.GetNetworked2VarTable = ENTITY.GetNWVarTable, ENTITY.GetNW2VarTable
ENTITY.GetNetworkedVarProxy, ENTITY.SetNetworkedVarProxy = ENTITY.GetNWVarProxy, ENTITY.SetNWVarProxy

function BuildNetworkedVarsTable()
	local all = {}
	for _, object in ipairs(engine.objects_of(engine.all_entities())) do
		local values = all_of(object, false)
		if next(values) ~= nil then all[ENTITY.IsWorld(object) and 0 or object] = values end
	end
	return all
end

local function slot_number(slot, count)
	slot = floor(number(slot, 1))
	return slot >= 0 and slot < count and slot or nil
end

for kind, about in pairs({
	Bool = { "m_GMOD_bool", "bool" }, Float = { "m_GMOD_float", "float" }, Int = { "m_GMOD_int", "int" },
	Vector = { "m_GMOD_Vector", "vector" }, Angle = { "m_GMOD_QAngle", "angle" }, Entity = { "m_GMOD_EHANDLE", "entity" },
}) do
	local read, write, make_default = engine.prop(about[1], about[2]), engine.prop_setter(about[1], about[2]), defaults[kind]
	ENTITY["GetDT" .. kind] = function(self, slot)
		slot = slot_number(slot, SLOTS)
		if not slot or not handle_of(self) then return (make_default()) end
		return (read(self, slot))
	end
	ENTITY["SetDT" .. kind] = function(self, slot, value)
		slot = slot_number(slot, SLOTS)
		if slot then write(self, value, slot) end
	end
end

local read_texts, write_texts = {}, {}
for slot = 0, TEXT_SLOTS - 1 do
	local name = "m_GMOD_String" .. slot
	read_texts[slot], write_texts[slot] = engine.prop(name, "text"), engine.prop_setter(name, "text")
end

function ENTITY:GetDTString(slot)
	slot = slot_number(slot, TEXT_SLOTS)
	return slot and handle_of(self) and read_texts[slot](self) or ""
end

function ENTITY:SetDTString(slot, value)
	slot = slot_number(slot, TEXT_SLOTS)
	if slot then write_texts[slot](self, value) end
end

function notices.slot(object, kind, slot, value, y, z)
	if kind == "Bool" then
		value = value ~= 0
	elseif kind == "Entity" or makers[kind] and z then
		value = makers[kind](type(value) == "number" and value or nil, y, z)
	end
	engine.call_library(nil, "DTVar_ReceiveProxyGL", object, kind, slot, value)
end
