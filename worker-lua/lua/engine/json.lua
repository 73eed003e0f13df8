-- util.TableToJSON and util.JSONToTable. Vectors are written as "[x y z]", and angles as "{p y r}".
local engine = ...
local next_json, quote, type = engine.next_json, engine.quote_json, engine.raw_type
local byte, concat, find, format, match, rep = string.byte, table.concat, string.find, string.format, string.match, string.rep
local error, huge, next, rawget, sort, tonumber, tostring = error, math.huge, next, rawget, table.sort, tonumber, tostring

local util = engine.library("util")
local DONE, ARRAY, OBJECT, END = 0, 1, 2, 3
local KEY_LIMIT, DEPTH_LIMIT = 15000, 1000

-- The shortest of the usual forms that reads back as the same number.
local function exact(number)
	local short = format("%.15g", number)
	return tonumber(short) == number and short or format("%.17g", number)
end

local function scalar(value)
	local kind = type(value)
	if kind == "string" then return (quote(value)) end
	if kind == "boolean" then return (tostring(value)) end
	if kind == "number" then
		if value ~= value or value == huge or value == -huge then return "null" end
		local digits = exact(value)
		return find(digits, "[.e]") and digits or digits .. ".0"
	end
	local form = engine.is_vector(value) and '"[%.9g %.9g %.9g]"' or engine.is_angle(value) and '"{%.9g %.9g %.9g}"'
	return form and format(form, value.x, value.y, value.z) or nil
end

local function key_text(key)
	if type(key) == "number" then return '"' .. exact(key) .. '"' end
	if type(key) == "boolean" then return '"' .. tostring(key) .. '"' end
	return (scalar(key))
end

local function length_as_list(subject)
	local count = 0
	for _ in next, subject do count = count + 1 end
	for index = 1, count do
		if rawget(subject, index) == nil then return nil end
	end
	return count
end

local encode

local function encode_value(value, state, depth)
	if type(value) == "table" then return (encode(value, state, depth + 1)) end
	return (scalar(value))
end

function encode(subject, state, depth)
	if state[subject] then error("attempt to serialize structure with cyclic reference", 0) end
	if depth > DEPTH_LIMIT then error("attempt to serialize structure that is nested too deeply", 0) end
	state[subject] = true
	local parts, length, colon = {}, length_as_list(subject), state.pretty and ": " or ":"
	if length then
		for index = 1, length do parts[#parts + 1] = encode_value(rawget(subject, index), state, depth) end
	else
		for key, value in next, subject do
			local name = key_text(key)
			local content = name and encode_value(value, state, depth)
			if content then parts[#parts + 1] = name .. colon .. content end
		end
		-- The same table always gives the same text.
		sort(parts)
	end
	state[subject] = nil
	local open, close = length and "[" or "{", length and "]" or "}"
	if not state.pretty or #parts == 0 then return open .. concat(parts, ",") .. close end
	local indent = "\n" .. rep("\t", depth)
	return open .. indent .. "\t" .. concat(parts, "," .. indent .. "\t") .. indent .. close
end

function util.TableToJSON(subject, pretty)
	engine.expect(subject, "table", 1)
	return (encode(subject, { pretty = pretty }, 0))
end

local function revive(value)
	local first = type(value) == "string" and #value < 100 and byte(value)
	if first ~= 91 and first ~= 123 then return value end
	local x, y, z = match(value, first == 91 and "^%[(%S+) (%S+) (%S+)%]$" or "^{(%S+) (%S+) (%S+)}$")
	x, y, z = tonumber(x), tonumber(y), tonumber(z)
	return x and y and z and (first == 91 and engine.new_vector or engine.new_angle)(x, y, z) or value
end

local function revive_key(key)
	local number = find(key, "^%-?[%d.]+[e+%-%d]*$") and tonumber(key)
	return number or revive(key)
end

function util.JSONToTable(text, ignores_limits, keeps_keys)
	text = engine.text(text, 1)
	local kind = next_json(text, true)
	if kind ~= ARRAY and kind ~= OBJECT then return nil end
	-- For each open table, how many items it has, or false for an object.
	local tables, counts, depth, keys = { {} }, { kind == ARRAY and 0 }, 1, 0
	while depth > 0 do
		local value, key
		kind, value = next_json(text)
		if kind == END then
			depth = depth - 1
		else
			if counts[depth] then
				key = counts[depth] + 1
				counts[depth] = key
			elseif kind then
				key = keeps_keys and value or revive_key(value)
				kind, value = next_json(text)
			end
			keys = keys + 1
			if not kind or depth > DEPTH_LIMIT or keys > KEY_LIMIT and not ignores_limits then return nil end
			if kind == ARRAY or kind == OBJECT then
				value, depth = {}, depth + 1
				tables[depth - 1][key], tables[depth], counts[depth] = value, value, kind == ARRAY and 0
			else
				tables[depth][key] = revive(value)
			end
		end
	end
	return next_json(text) == DONE and tables[1] or nil
end
