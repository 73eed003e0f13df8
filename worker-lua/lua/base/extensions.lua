-- The most used of Garry's Mod's additions to the standard libraries.
local abs, floor, max, min, random = math.abs, math.floor, math.max, math.min, math.random
local find, sub = string.find, string.sub

function IsValid(object)
	return object and object.IsValid and object:IsValid() or false
end

function tobool(value)
	return not (value == nil or value == false or value == 0 or value == "0" or value == "false")
end

local function clamp(value, low, high) return min(max(value, low), high) end
math.Clamp = clamp

function Lerp(fraction, from, to) return from + (to - from) * clamp(fraction, 0, 1) end
function math.Rand(low, high) return low + (high - low) * random() end
function math.Approach(from, to, step) return from + clamp(to - from, -abs(step), abs(step)) end
function math.NormalizeAngle(degrees) return (degrees + 180) % 360 - 180 end

function math.Remap(value, from_low, from_high, low, high)
	return low + (value - from_low) / (from_high - from_low) * (high - low)
end

function math.Round(value, decimals)
	local scale = 10 ^ (decimals or 0)
	return floor(value * scale + 0.5) / scale
end

function string.StartsWith(text, start) return sub(text, 1, #start) == start end
function string.EndsWith(text, ending) return ending == "" or sub(text, -#ending) == ending end

function string.Trim(text)
	local first = find(text, "%S")
	return first and string.match(text, "^.*%S", first) or ""
end

function string.Explode(separator, text, is_pattern)
	local pieces, start = {}, 1
	if separator == "" then
		for index = 1, #text do pieces[index] = sub(text, index, index) end
		return pieces
	end
	while true do
		local first, last = find(text, separator, start, not is_pattern)
		if not first or last < first then break end
		pieces[#pieces + 1], start = sub(text, start, first - 1), last + 1
	end
	pieces[#pieces + 1] = sub(text, start)
	return pieces
end

function string.Split(text, separator) return string.Explode(separator, text) end
function string.Replace(text, old, new) return table.concat(string.Explode(old, text), new) end

function table.IsEmpty(subject) return next(subject) == nil end

function table.GetKeys(subject)
	local keys = {}
	for key in pairs(subject) do keys[#keys + 1] = key end
	return keys
end

function table.Count(subject) return #table.GetKeys(subject) end

function table.KeyFromValue(subject, wanted)
	for key, value in pairs(subject) do
		if value == wanted then return key end
	end
end

function table.HasValue(subject, wanted) return table.KeyFromValue(subject, wanted) ~= nil end

function table.Copy(subject, copies)
	if not istable(subject) then return subject end
	copies = copies or {}
	if not copies[subject] then
		local copy = {}
		copies[subject] = copy
		for key, value in pairs(subject) do copy[key] = table.Copy(value, copies) end
		setmetatable(copy, getmetatable(subject))
	end
	return copies[subject]
end

function table.Merge(into, from)
	for key, value in pairs(from) do
		into[key] = istable(value) and istable(into[key]) and table.Merge(into[key], value) or value
	end
	return into
end

function table.Inherit(heir, base)
	for key, value in pairs(base) do
		if heir[key] == nil then heir[key] = value end
	end
	heir.BaseClass = base
	return heir
end

function AccessorFunc(class, key, name, force)
	local convert = ({ [FORCE_STRING] = tostring, [FORCE_NUMBER] = tonumber, [FORCE_BOOL] = tobool })[force]
	class["Get" .. name] = function(self) return self[key] end
	class["Set" .. name] = function(self, value)
		if convert then value = convert(value) end
		self[key] = value
	end
end

Format = string.format
vector_origin, vector_up, angle_zero = Vector(), Vector(0, 0, 1), Angle()

local PLAYER, EYE_TRACE_LENGTH = FindMetaTable("Player"), 32768

function util.QuickTrace(start, way, filter) return util.TraceLine({ start = start, endpos = start + way, filter = filter }) end

function util.GetPlayerTrace(player, direction)
	local start = player:EyePos()
	return { start = start, endpos = start + (direction or player:GetAimVector()) * EYE_TRACE_LENGTH, filter = player }
end

function PLAYER:GetEyeTrace() return util.TraceLine(util.GetPlayerTrace(self)) end
function PLAYER:GetEyeTraceNoCursor() return util.TraceLine(util.GetPlayerTrace(self, self:EyeAngles():Forward())) end
