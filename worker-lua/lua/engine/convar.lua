-- ConVar. Each keeps a copy of its value, so that reading one stays in compiled code.
local engine = ...
local number, text, value_of = engine.number, engine.text, engine.convar
local band, bor, error, lower, match, modf = bit.band, bit.bor, error, string.lower, string.match, math.modf
local ipairs, tonumber, tostring, type = ipairs, tonumber, tostring, engine.raw_type
local ARCHIVE, USERINFO, REPLICATED = FCVAR_ARCHIVE, FCVAR_USERINFO, FCVAR_REPLICATED
local OF_SCRIPTS = bor(FCVAR_CLIENTDLL, FCVAR_LUA_CLIENT, FCVAR_DEMO)

local meta = engine.new_class("ConVar", 27)
local single = engine.ffi.new("float[1]")
-- The same entries by name in lower case, by object, and in the order they were met.
local by_name, by_object, all = {}, {}, {}
local revision

-- The value as text and as a number, within the limits.
local function limited(entry, value)
	local amount = tonumber(match(value, "^%s*[+-]?[%d.]+[eE][+-]?%d+") or match(value, "^%s*[+-]?%d*%.?%d*")) or 0
	if entry.min and amount < entry.min then return tostring(entry.min), entry.min end
	if entry.max and amount > entry.max then return tostring(entry.max), entry.max end
	return value, amount
end

local function refresh(entry)
	local raw, old = value_of(entry.key, band(entry.flags, REPLICATED) ~= 0), entry.text
	if not raw or raw == entry.raw then return end
	entry.raw, entry.text, single[0] = raw, limited(entry, raw)
	entry.float, entry.int = single[0], modf(single[0])
	if old and old ~= entry.text then engine.call_library("cvars", "OnConVarChanged", entry.name, old, entry.text) end
end

function engine.refresh_convars()
	local current = engine.convar_revision()
	if current == revision then return end
	revision = current
	for index = 1, #all do refresh(all[index]) end
end
engine.on("frame", engine.refresh_convars)

local function add(entry)
	entry.object = engine.new_object(meta)
	by_name[entry.key], by_object[entry.object], all[#all + 1] = entry, entry, entry
	return entry
end

local function find(name)
	local key = lower(text(name, 1))
	if by_name[key] then return by_name[key] end
	local value = #key < 256 and value_of(key)
	if not value then return nil end
	local default, help, is_saved, is_userinfo, min, max = engine.describe_convar(key)
	local flags = default and bor(is_saved and ARCHIVE or 0, is_userinfo and USERINFO or 0) or REPLICATED
	local entry = add({ key = key, name = key, default = default or value, help = help or "", flags = flags, min = min, max = max })
	refresh(entry)
	return entry
end

function GetConVar_Internal(name)
	local entry = find(name)
	return entry and entry.object
end

function ConVarExists(name) return find(name) ~= nil end

local function combined(flags)
	if type(flags) ~= "table" then return tonumber(flags) or 0 end
	local sum = 0
	for _, flag in ipairs(flags) do sum = bor(sum, number(flag, 3)) end
	return sum
end

function CreateConVar(name, default, flags, help, min, max)
	name, default, flags, help = text(name, 1), tostring(default), combined(flags), tostring(help or "")
	local key = lower(name)
	if by_name[key] and by_name[key].is_own then return by_name[key].object end
	local is_saved = band(flags, ARCHIVE) ~= 0 and band(flags, REPLICATED) == 0
	if not engine.create_convar(key, default, help, is_saved, band(flags, USERINFO) ~= 0) then
		local entry = find(key)
		return entry and entry.object
	end
	local entry = by_name[key] or add({ key = key })
	entry.name, entry.default, entry.help, entry.flags, entry.is_own = name, default, help, bor(flags, OF_SCRIPTS), true
	entry.min, entry.max, entry.raw, entry.text = tonumber(min), tonumber(max), nil, nil
	refresh(entry)
	return entry.object
end

local function entry_of(object, method)
	return by_object[object]
		or error("bad argument #1 to '" .. method .. "' (ConVar expected, got " .. _G.type(object) .. ")", 3)
end

for method, field in pairs({
	GetDefault = "default", GetFlags = "flags", GetFloat = "float", GetHelpText = "help", GetInt = "int",
	GetMax = "max", GetMin = "min", GetName = "name", GetString = "text",
}) do
	meta[method] = function(self) return entry_of(self, method)[field] end
end

function meta:GetBool() return entry_of(self, "GetBool").int ~= 0 end
function meta:IsFlagSet(flag) return band(entry_of(self, "IsFlagSet").flags, number(flag, 1)) ~= 0 end
function meta:__tostring() return "ConVar [" .. entry_of(self, "__tostring").name .. "]" end

local function set(entry, value)
	engine.set_convar(entry.key, (limited(entry, value)))
	refresh(entry)
end

function meta:SetString(value) set(entry_of(self, "SetString"), text(value, 1)) end
function meta:SetFloat(value) set(entry_of(self, "SetFloat"), tostring(number(value, 1))) end
function meta:SetInt(value) set(entry_of(self, "SetInt"), tostring((modf(number(value, 1))))) end
function meta:SetBool(value) set(entry_of(self, "SetBool"), value and "1" or "0") end
function meta:Revert() set(entry_of(self, "Revert"), by_object[self].default) end
