-- The metatables of native classes, the `type` and `getmetatable` that know of them, and the
-- checks of arguments.
local engine = ...
local istype, getinfo, real_metatable = engine.ffi.istype, engine.debug.getinfo, engine.debug.getmetatable
local error, getmetatable, globals, rawget, tonumber, type = error, getmetatable, _G, rawget, tonumber, type

local classes, last_id = {}, TYPE_COUNT
engine.classes = classes

-- The one metatable of a class, which any file may ask for. `base` is the name of another.
function engine.new_class(name, id, base)
	if not classes[name] then
		local meta = { MetaName = name }
		classes[name], meta.__index = meta, meta
	end
	local meta = classes[name]
	meta.MetaID = id or meta.MetaID
	if base then meta.MetaBaseClass = engine.new_class(base, id) end
	return meta
end

function FindMetaTable(name) return classes[name] end

function RegisterMetaTable(name, meta)
	name = engine.text(name, 1)
	engine.expect(meta, "table", 2)
	if classes[name] then return end
	last_id = last_id + 1
	classes[name], meta.MetaName, meta.MetaID = meta, name, name == "Color" and TYPE_COLOR or last_id
end

-- These are FFI structs, whose real metatable is hidden.
local vector, angle = engine.ffi.typeof("struct { float x, y, z; }"), engine.ffi.typeof("struct { float x, y, z; }")
local matrix = engine.ffi.typeof(
	"struct { float e11, e12, e13, e14, e21, e22, e23, e24, e31, e32, e33, e34, e41, e42, e43, e44; }")
engine.new_vector, engine.new_angle, engine.new_matrix = vector, angle, matrix
engine.set_triples(vector, angle)

local function struct_name(value)
	return istype(vector, value) and "Vector" or istype(angle, value) and "Angle" or istype(matrix, value) and "VMatrix" or "cdata"
end

function engine.struct_class(value) return classes[struct_name(value)] end

local function type_name(value)
	local name = type(value)
	if name == "cdata" then return (struct_name(value)) end
	if name ~= "userdata" then return name end
	local meta = real_metatable(value)
	name = meta and rawget(meta, "MetaName")
	return type(name) == "string" and name or "UserData"
end
_G.type = type_name

-- Newer versions of the game's Lua wrap `type`, and expect it to call any object a userdata. This
-- runs `load` with one that suits them and the older ones.
function engine.with_plain_type(load)
	local is_loading, is_wrapped, plain = true, false, nil
	function plain(value)
		if is_loading then is_wrapped = rawget(globals, "type") ~= plain end
		return is_wrapped and type(value) == "userdata" and "userdata" or type_name(value)
	end
	globals.type = plain
	load()
	is_loading, is_wrapped, globals.type = false, globals.type ~= plain, type_name
end

function _G.getmetatable(value)
	if type(value) == "cdata" then return classes[struct_name(value)] end
	return (getmetatable(value))
end

local ids = {
	["nil"] = TYPE_NIL, boolean = TYPE_BOOL, number = TYPE_NUMBER, string = TYPE_STRING, table = TYPE_TABLE,
	["function"] = TYPE_FUNCTION, thread = TYPE_THREAD,
}

function TypeID(value)
	if ids[type(value)] then return ids[type(value)] end
	local meta = type(value) == "cdata" and classes[struct_name(value)] or real_metatable(value)
	return meta and rawget(meta, "MetaID") or TYPE_USERDATA
end

for test, name in pairs({
	isbool = "boolean", isfunction = "function", isnumber = "number", isstring = "string", istable = "table", ispanel = "Panel",
}) do
	_G[test] = function(value) return type_name(value) == name end
end

function isentity(value)
	local meta = type(value) == "userdata" and real_metatable(value)
	return meta and rawget(meta, "MetaID") == 9 or false
end

function engine.is_vector(value) return (istype(vector, value)) end
function engine.is_angle(value) return (istype(angle, value)) end
function engine.is_matrix(value) return (istype(matrix, value)) end
isvector, isangle, ismatrix, IsEntity = engine.is_vector, engine.is_angle, engine.is_matrix, isentity

-- Raises the usual error about an argument, at the script's line and naming what it called.
local function refuse(value, expected, position)
	local level, called, info = 2, "?", getinfo(2, "nS")
	while info and engine.is_built_in(info.source) do
		level, called = level + 1, info.name or "?"
		info = getinfo(level, "nS")
	end
	local got = value == nil and "no value" or type_name(value)
	error("bad argument #" .. (position or 1) .. " to '" .. called .. "' (" .. expected .. " expected, got " .. got .. ")", level)
end
engine.refuse = refuse

function engine.expect(value, expected, position)
	if type_name(value) ~= expected then refuse(value, expected, position) end
end

function engine.number(value, position, default)
	if type(value) == "number" then return value end
	return value == nil and default or type(value) == "string" and tonumber(value) or refuse(value, "number", position)
end

function engine.text(value, position, default)
	if type(value) == "string" then return value end
	return value == nil and default or type(value) == "number" and value .. "" or refuse(value, "string", position)
end

function engine.unpack_vector(value, position)
	if not istype(vector, value) then refuse(value, "Vector", position) end
	return value.x, value.y, value.z
end

function engine.unpack_angle(value, position)
	if not istype(angle, value) then refuse(value, "Angle", position) end
	return value.x, value.y, value.z
end

-- Makes `meta` serve a struct. LuaJIT forbids changing a struct's metatable, so it gets a copy,
-- which also finds the operators that scripts add later.
function engine.bind_struct(struct, meta)
	local fixed = {}
	for _, name in ipairs({ "__call", "__concat", "__div", "__le", "__len", "__lt", "__mod", "__pow" }) do
		fixed[name] = function(...)
			if not meta[name] then error("attempt to use " .. name .. " on a " .. meta.MetaName .. " value", 2) end
			return meta[name](...)
		end
	end
	for key, value in pairs(meta) do fixed[key] = value end
	engine.ffi.metatype(struct, fixed)
end
