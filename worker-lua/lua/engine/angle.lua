-- Angle, which is pitch, yaw and roll in degrees, and changes of frame.
local engine = ...
local new, vector, number, parts = engine.new_angle, engine.new_vector, engine.number, engine.unpack_angle
local acos, atan2, cos, deg, rad, sin, sqrt = math.acos, math.atan2, math.cos, math.deg, math.rad, math.sin, math.sqrt

local aliases = { p = "x", pitch = "x", yaw = "y", r = "z", roll = "z", X = "x", Y = "y", Z = "z" }
aliases.Pitch, aliases.Yaw, aliases.Roll = "x", "y", "z"
local meta, construct = engine.new_triple("Angle", TYPE_ANGLE, new, aliases, "%.3f %.3f %.3f", 360)
Angle = construct

local function sin_cos(degrees)
	return sin(rad(degrees)), (cos(rad(degrees)))
end

local function forward_of(pitch, yaw)
	local sp, cp = sin_cos(pitch)
	local sy, cy = sin_cos(yaw)
	return (vector(cp * cy, cp * sy, -sp))
end

-- The direction across the view that is `a` parts up and `b` parts right, before the roll.
local function across(pitch, yaw, a, b)
	local sp, cp = sin_cos(pitch)
	local sy, cy = sin_cos(yaw)
	return (vector(a * sp * cy + b * sy, a * sp * sy - b * cy, a * cp))
end

function meta:Forward() return (forward_of(self.x, self.y)) end
function meta:Up() return (across(self.x, self.y, cos(rad(self.z)), sin(rad(self.z)))) end
function meta:Right() return (across(self.x, self.y, -sin(rad(self.z)), cos(rad(self.z)))) end

-- Forward, left and up: the columns of the rotation.
local function axes(angles, position)
	local pitch, yaw, roll = parts(angles, position)
	local sr, cr = sin_cos(roll)
	return forward_of(pitch, yaw), across(pitch, yaw, sr, -cr), (across(pitch, yaw, cr, sr))
end

local function angles_of(forward, left, up)
	local flat = sqrt(forward.x * forward.x + forward.y * forward.y)
	local pitch = deg(atan2(-forward.z, flat))
	-- Looking straight up or down, yaw and roll are the same turn.
	if flat < 0.001 then return (new(pitch, deg(atan2(-left.x, left.y)), 0)) end
	return (new(pitch, deg(atan2(forward.y, forward.x)), deg(atan2(left.z, up.z))))
end
engine.axes, engine.angles_of_axes = axes, angles_of

local function signed(degrees) return 180 - (180 - degrees) % 360 end

function meta:Normalize()
	self.x, self.y, self.z = signed(self.x), signed(self.y), signed(self.z)
end

local function dot(a, b) return a.x * b.x + a.y * b.y + a.z * b.z end
local cross, normalized = engine.classes.Vector.Cross, engine.classes.Vector.GetNormalized

local function around(direction, axis, sine, cosine)
	return direction * cosine + cross(axis, direction) * sine + axis * (dot(axis, direction) * (1 - cosine))
end

function meta:RotateAroundAxis(axis, degrees)
	axis = normalized(vector(engine.unpack_vector(axis, 1)))
	local sine, cosine = sin_cos(number(degrees, 2))
	local forward, left, up = axes(self)
	forward, left, up = around(forward, axis, sine, cosine), around(left, axis, sine, cosine), around(up, axis, sine, cosine)
	self.x, self.y, self.z = parts(angles_of(forward, left, up))
end

local function out_of(v, x, y, z) return x * v.x + y * v.y + z * v.z end
local function into(v, x, y, z) return (vector(dot(v, x), dot(v, y), dot(v, z))) end

local function reframe(change, position, angles, frame)
	local forward, left, up = axes(angles, 2)
	local x, y, z = axes(frame, 4)
	return change(position, x, y, z), (angles_of(change(forward, x, y, z), change(left, x, y, z), change(up, x, y, z)))
end

function LocalToWorld(position, angles, origin, frame)
	local offset, turned = reframe(out_of, vector(engine.unpack_vector(position, 1)), angles, frame)
	return vector(engine.unpack_vector(origin, 3)) + offset, turned
end

function WorldToLocal(position, angles, origin, frame)
	return reframe(into, vector(engine.unpack_vector(position, 1)) - vector(engine.unpack_vector(origin, 3)), angles, frame)
end

local function quaternion(pitch, yaw, roll)
	local sp, cp = sin_cos(pitch / 2)
	local sy, cy = sin_cos(yaw / 2)
	local sr, cr = sin_cos(roll / 2)
	return sr * cp * cy - cr * sp * sy, cr * sp * cy + sr * cp * sy, cr * cp * sy - sr * sp * cy, cr * cp * cy + sr * sp * sy
end

-- Turns the short way round, at an even speed.
function LerpAngle(fraction, from, to)
	fraction = number(fraction, 1)
	local ax, ay, az, aw = quaternion(parts(from, 2))
	local bx, by, bz, bw = quaternion(parts(to, 3))
	if from == to then return (new(parts(from))) end
	local cosine = ax * bx + ay * by + az * bz + aw * bw
	local sign, a, b = cosine < 0 and -1 or 1, 1 - fraction, fraction
	if cosine * sign < 1 - 1e-9 then
		local arc = acos(cosine * sign)
		a, b = sin(a * arc) / sin(arc), sin(b * arc) / sin(arc)
	end
	b = b * sign
	local x, y, z, w = a * ax + b * bx, a * ay + b * by, a * az + b * bz, a * aw + b * bw
	return (angles_of(
		vector(1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y)),
		vector(2 * (x * y - w * z), 1 - 2 * (x * x + z * z), 2 * (y * z + w * x)),
		vector(2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y))))
end
