-- KeyValues and the small functions of util.
local engine = ...
local text, type, now = engine.text, engine.raw_type, SysTime
local concat, find, gsub, lower, rep, sort = table.concat, string.find, string.gsub, string.lower, string.rep, table.sort
local error, ipairs, next, tonumber, tostring = error, ipairs, next, tonumber, tostring

local util = engine.library("util")
local DEPTH_LIMIT = 100

-- Longer runs of digits, such as a SteamID, would not survive as numbers.
local function number_or_text(value)
	return #value < 16 and find(value, "^[+-]?[%d.]+[eE+%-%d]*$") and tonumber(value) or value
end

local function convert(list, keeps_case)
	for _, entry in ipairs(list) do
		if not keeps_case then entry.Key = lower(entry.Key) end
		if type(entry.Value) == "table" then convert(entry.Value, keeps_case) else entry.Value = number_or_text(entry.Value) end
	end
	return list
end

local function by_key(list)
	local result = {}
	for _, entry in ipairs(list) do
		result[number_or_text(entry.Key)] = type(entry.Value) == "table" and by_key(entry.Value) or entry.Value
	end
	return result
end

local function ordered(source, has_escapes, keeps_case)
	local name = engine.parse_key_values(text(source, 1), has_escapes)
	return convert(engine.take_tree(), keeps_case), name
end

-- The first block as a table, and its name.
function engine.read_key_values(source, has_escapes, keeps_case)
	local list, name = ordered(source, has_escapes, keeps_case)
	return by_key(list), name
end

function util.KeyValuesToTablePreserveOrder(source, has_escapes, keeps_case) return (ordered(source, has_escapes, keeps_case)) end
function util.KeyValuesToTable(source, has_escapes, keeps_case)
	return (engine.read_key_values(source, has_escapes, keeps_case))
end

local function quoted(value)
	if type(value) == "boolean" then value = value and 1 or 0 end
	return '"' .. gsub(tostring(value), '[\\"]', "\\%0") .. '"'
end

local function key_order(a, b)
	if type(a) == type(b) then return a < b end
	return type(a) == "number"
end

local function write_block(name, subject, depth, lines)
	if depth > DEPTH_LIMIT then error("attempt to serialize structure that is nested too deeply", 0) end
	local indent, keys = rep("\t", depth), {}
	for key in next, subject do
		if type(key) == "string" or type(key) == "number" then keys[#keys + 1] = key end
	end
	sort(keys, key_order)
	lines[#lines + 1] = indent .. quoted(name) .. "\n" .. indent .. "{\n"
	for _, key in ipairs(keys) do
		local value = subject[key]
		if type(value) == "table" then
			write_block(key, value, depth + 1, lines)
		elseif type(value) ~= "function" and type(value) ~= "userdata" then
			lines[#lines + 1] = indent .. "\t" .. quoted(key) .. "\t\t" .. quoted(value) .. "\n"
		end
	end
	lines[#lines + 1] = indent .. "}\n"
	return lines
end

function engine.write_key_values(subject, name)
	engine.expect(subject, "table", 1)
	return (concat(write_block(text(name, 2, "TableToKeyValues"), subject, 0, {})))
end
util.TableToKeyValues = engine.write_key_values

function util.Decompress(packed, limit)
	if packed == "" then return "" end
	return (engine.decompress(packed, limit))
end

-- Steam filters nothing for a player who has not asked it to, and this client cannot ask.
function util.FilterText(message) return (text(message, 1)) end

local last_cycle = now()

function util.TimerCycle()
	local before = last_cycle
	last_cycle = now()
	return (last_cycle - before) * 1000
end
