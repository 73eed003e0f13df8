-- What Vector and Angle have in common: three 32-bit floats in an FFI struct.
--
-- Compiled code allocates nothing for a struct that it does not store. No function here ends in a
-- tail call of the struct's constructor, which would keep it from being compiled on its own.
-- src/vm/luajit.c has shortcuts for the interpreter.
local engine = ...
local istype, number, refuse = engine.ffi.istype, engine.number, engine.refuse
local abs, random = math.abs, math.random
local format, match, tonumber, type = string.format, string.match, tonumber, engine.raw_type

local function add_operators(meta, new, parts)
	function meta.__add(a, b)
		local x, y, z = parts(a, 1)
		local u, v, w = parts(b, 2)
		return (new(x + u, y + v, z + w))
	end

	function meta.__sub(a, b)
		local x, y, z = parts(a, 1)
		local u, v, w = parts(b, 2)
		return (new(x - u, y - v, z - w))
	end

	function meta.__unm(a) return (new(-a.x, -a.y, -a.z)) end

	-- A number counts for each component.
	local function factors(value, position)
		if type(value) == "cdata" then return parts(value, position) end
		value = number(value, position)
		return value, value, value
	end

	function meta.__mul(a, b)
		local x, y, z = factors(a, 1)
		local u, v, w = factors(b, 2)
		return (new(x * u, y * v, z * w))
	end

	function meta.__div(a, b)
		local x, y, z = factors(a, 1)
		local u, v, w = factors(b, 2)
		return (new(x / u, y / v, z / w))
	end

	function meta:Mul(factor)
		local u, v, w = factors(factor, 1)
		self.x, self.y, self.z = self.x * u, self.y * v, self.z * w
	end

	function meta:Div(divisor)
		local u, v, w = factors(divisor, 1)
		self.x, self.y, self.z = self.x / u, self.y / v, self.z / w
	end

	function meta.__eq(a, b)
		return istype(new, a) and istype(new, b) and a.x == b.x and a.y == b.y and a.z == b.z
	end
end

local function add_methods(meta, parts, random_range)
	function meta:Set(other) self.x, self.y, self.z = parts(other, 1) end
	function meta:SetUnpacked(x, y, z) self.x, self.y, self.z = number(x, 1), number(y, 2), number(z, 3) end
	function meta:Zero() self.x, self.y, self.z = 0, 0, 0 end
	function meta:IsZero() return self.x == 0 and self.y == 0 and self.z == 0 end
	function meta:Unpack() return self.x, self.y, self.z end
	function meta:ToTable() return { self.x, self.y, self.z } end

	function meta:Add(other)
		local x, y, z = parts(other, 1)
		self.x, self.y, self.z = self.x + x, self.y + y, self.z + z
	end

	function meta:Sub(other)
		local x, y, z = parts(other, 1)
		self.x, self.y, self.z = self.x - x, self.y - y, self.z - z
	end

	function meta:IsEqualTol(other, tolerance)
		local x, y, z = parts(other, 1)
		tolerance = engine.single(number(tolerance, 2))
		return abs(self.x - x) <= tolerance and abs(self.y - y) <= tolerance and abs(self.z - z) <= tolerance
	end

	function meta:Random(low, high)
		low = number(low, 1, -random_range)
		local span = number(high, 2, random_range) - low
		self.x, self.y, self.z = low + span * random(), low + span * random(), low + span * random()
	end
end

local cell = engine.ffi.new("float[1]")

-- A number, rounded to 32 bits.
function engine.single(value)
	cell[0] = value
	return cell[0]
end

-- Returns the class of the struct `new`, and the constructor for scripts. `aliases` maps other names
-- of the components to "x", "y" and "z".
function engine.new_triple(name, id, new, aliases, text_format, random_range)
	local meta = engine.new_class(name, id)
	aliases[1], aliases[2], aliases[3] = "x", "y", "z"

	local function parts(value, position)
		if not istype(new, value) then refuse(value, name, position) end
		return value.x, value.y, value.z
	end
	add_operators(meta, new, parts)
	add_methods(meta, parts, random_range)

	function meta:__tostring() return (format(text_format, self.x, self.y, self.z)) end

	-- Looked up on each use, so that scripts can add and replace methods.
	function meta:__index(key)
		local component = aliases[key]
		if component then return self[component] end
		return meta[key]
	end

	function meta:__newindex(key, value)
		local component = aliases[key]
		if component then self[component] = number(value, 3) end
	end

	engine.bind_struct(new, meta)

	local function construct(x, y, z)
		if type(x) == "cdata" then
			return (new(parts(x, 1)))
		elseif type(x) == "string" and y == nil then
			x, y, z = match(x, "^%s*(%S+)%s+(%S+)%s+(%S+)")
		end
		return (new(tonumber(x) or 0, tonumber(y) or 0, tonumber(z) or 0))
	end
	return meta, construct
end
