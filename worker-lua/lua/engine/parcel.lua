-- Copies values from one realm to another: plain ones, tables, vectors, angles and the server's entities.
local engine = ...
local byte, concat, format, match, sub = string.byte, table.concat, string.format, string.match, string.sub
local error, next, select, tonumber, type, unpack = error, next, select, tonumber, engine.raw_type, unpack
local is_angle = isangle

local DEPTH_LIMIT, VALUE_LIMIT = 16, 64

local function write(out, value, depth)
	local kind = type(value)
	if kind == "string" then
		out[#out + 1] = "s" .. #value .. ";" .. value
	elseif kind == "number" then
		out[#out + 1] = format("n%.17g;", value)
	elseif kind == "boolean" then
		out[#out + 1] = value and "t" or "f"
	elseif kind == "table" then
		if depth == DEPTH_LIMIT then error("a table for another realm is nested too deeply", 0) end
		out[#out + 1] = "{"
		for key, inner in next, value do
			write(out, key, depth + 1)
			write(out, inner, depth + 1)
		end
		out[#out + 1] = "}"
	elseif engine.is_vector(value) or is_angle(value) then
		out[#out + 1] = format("%s%.9g %.9g %.9g;", is_angle(value) and "a" or "v", value[1], value[2], value[3])
	else
		out[#out + 1] = engine.is_entity(value) and format("e%d;", engine.handle_of(value) or -1) or "-"
	end
end

-- What cannot be copied, such as a function, arrives as nil.
function engine.pack(...)
	local out = {}
	for index = 1, select("#", ...) do write(out, (select(index, ...)), 0) end
	return (concat(out))
end

local function refuse() error("another realm has sent a damaged message", 0) end

local function triple(new)
	return function(body)
		local x, y, z = match(body, "^(%S+) (%S+) (%S+)$")
		return (new(tonumber(x or "") or 0, tonumber(y or "") or 0, tonumber(z or "") or 0))
	end
end

local readers = { n = tonumber, s = tonumber, v = triple(engine.new_vector), a = triple(engine.new_angle) }

-- The client's own entities have other handles in each realm.
function readers.e(body)
	local handle = match(body, "^%d+$") and tonumber(body)
	local entity = engine.object_of(handle)
	return engine.handle_of(entity) and entity:EntIndex() >= 0 and entity or engine.object_of(nil)
end

local CLOSE = byte("}")

-- Returns the place after the value, and the value.
local function read(text, at, depth)
	local tag = sub(text, at, at)
	if tag == "t" or tag == "f" then return at + 1, tag == "t" end
	if tag == "-" then return at + 1, nil end
	if tag == "{" and depth < DEPTH_LIMIT then
		local all, key, value = {}
		at = at + 1
		while byte(text, at) ~= CLOSE do
			at, key = read(text, at, depth + 1)
			at, value = read(text, at, depth + 1)
			if key ~= nil and key == key then all[key] = value end
		end
		return at + 1, all
	end
	local body, after = match(text, "^([^;]*);()", at + 1)
	local value = (body and #body < 80 and readers[tag] or refuse)(body)
	if tag ~= "s" then return after, value end
	if not (value and value >= 0 and value % 1 == 0 and after + value <= #text + 1) then refuse() end
	return after + value, sub(text, after, after + value - 1)
end

function engine.unpack_parcel(text)
	local values, count, at = {}, 0, 1
	while at <= #text and count < VALUE_LIMIT do
		count = count + 1
		at, values[count] = read(text, at, 0)
	end
	return unpack(values, 1, count)
end
