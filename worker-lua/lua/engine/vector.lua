-- Vector, and the functions that take vectors.
local engine = ...
local new, angle, parts = engine.new_vector, engine.new_angle, engine.unpack_vector
local atan2, deg, max, min, sqrt = math.atan2, math.deg, math.max, math.min, math.sqrt

local aliases = { X = "x", Y = "y", Z = "z", r = "x", g = "y", b = "z" }
local meta, construct = engine.new_triple("Vector", TYPE_VECTOR, new, aliases, "%f %f %f", 1)
Vector = construct

local function square(x, y, z) return x * x + y * y + z * z end

local function gap(a, b)
	local x, y, z = parts(b, 1)
	return a.x - x, a.y - y, a.z - z
end

local function flat_square(x, y) return x * x + y * y end

function meta:LengthSqr() return (square(self.x, self.y, self.z)) end
function meta:Length() return (sqrt(square(self.x, self.y, self.z))) end
function meta:Length2DSqr() return (flat_square(self.x, self.y)) end
function meta:Length2D() return (sqrt(flat_square(self.x, self.y))) end
function meta:DistToSqr(other) return (square(gap(self, other))) end
function meta:Distance(other) return (sqrt(square(gap(self, other)))) end
function meta:Distance2DSqr(other) return (flat_square(gap(self, other))) end
function meta:Distance2D(other) return (sqrt(flat_square(gap(self, other)))) end
function meta:GetNegated() return -self end
function meta:Negate() self.x, self.y, self.z = -self.x, -self.y, -self.z end

function meta:Dot(other)
	local x, y, z = parts(other, 1)
	return self.x * x + self.y * y + self.z * z
end
meta.DotProduct = meta.Dot

local function cross(a, b)
	local x, y, z = parts(b, 1)
	return (new(a.y * z - a.z * y, a.z * x - a.x * z, a.x * y - a.y * x))
end
meta.Cross = cross

local function direction(self)
	local x, y, z = self.x, self.y, self.z
	local length = sqrt(square(x, y, z))
	local scale = length > 0 and 1 / length or 0
	return x * scale, y * scale, z * scale
end

function meta:GetNormalized() return (new(direction(self))) end
function meta:Normalize() self.x, self.y, self.z = direction(self) end
meta.GetNormal = meta.GetNormalized

local multiply = meta.Mul

function meta:Mul(factor)
	if not engine.is_matrix(factor) then return multiply(self, factor) end
	self.x, self.y, self.z = parts(factor * self)
end

-- Pitch and yaw are from 0 to 360.
function meta:Angle()
	local pitch, yaw = atan2(-self.z, sqrt(flat_square(self.x, self.y))), atan2(self.y, self.x)
	return (angle(deg(pitch) % 360, deg(yaw) % 360, 0))
end

function meta:AngleEx(up)
	local forward = new(direction(self))
	local left = new(direction(-cross(forward, up)))
	return (engine.angles_of_axes(forward, left, cross(forward, left)))
end

function meta:Rotate(angles)
	local forward, left, up = engine.axes(angles)
	self.x, self.y, self.z = parts(forward * self.x + left * self.y + up * self.z)
end

local function corners(a, b)
	local x, y, z = parts(a, 1)
	local u, v, w = parts(b, 2)
	return min(x, u), min(y, v), min(z, w), max(x, u), max(y, v), max(z, w)
end

function meta:WithinAABox(a, b)
	local x, y, z, u, v, w = corners(a, b)
	return self.x >= x and self.y >= y and self.z >= z and self.x <= u and self.y <= v and self.z <= w
end

function OrderVectors(a, b) a.x, a.y, a.z, b.x, b.y, b.z = corners(a, b) end

function LerpVector(fraction, from, to)
	return from + (new(parts(to, 3)) - new(parts(from, 2))) * engine.number(fraction, 1)
end
