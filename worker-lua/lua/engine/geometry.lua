-- Where rays, boxes, spheres and cones meet each other.
local engine = ...
local number, util = engine.number, engine.library("util")
local abs, huge, ipairs, max, min, rad, sqrt, tan = math.abs, math.huge, ipairs, math.max, math.min, math.rad, math.sqrt, math.tan
local VECTOR, ANGLE = engine.new_class("Vector"), engine.new_class("Angle")
local cross, dot, length, normalized = VECTOR.Cross, VECTOR.Dot, VECTOR.Length, VECTOR.GetNormalized
local forward, right, up = ANGLE.Forward, ANGLE.Right, ANGLE.Up

local EPSILON = 1e-6

local function axes_of(angles) return { forward(angles), -right(angles), up(angles) } end

-- A ray that starts inside is stopped at once.
function util.IntersectRayWithOBB(start, delta, origin, angles, mins, maxs)
	local entry, exit, normal, offset = 0, 1, nil, start - origin
	for index, axis in ipairs(axes_of(angles)) do
		local at, speed = dot(offset, axis), dot(delta, axis)
		if abs(speed) > EPSILON then
			local a, b = (mins[index] - at) / speed, (maxs[index] - at) / speed
			if min(a, b) >= entry then entry, normal = min(a, b), speed > 0 and -axis or axis end
			exit = min(exit, max(a, b))
		elseif at < mins[index] or at > maxs[index] then
			return
		end
	end
	if entry <= exit then return start + delta * entry, normal or -normalized(delta), entry end
end

function util.IntersectRayWithPlane(start, direction, point, normal)
	local distance = dot(point - start, normal) / dot(direction, normal)
	if distance >= 0 and distance < huge then return start + direction * distance, distance end
end

function util.IntersectRayWithSphere(start, delta, center, radius)
	local offset = start - center
	local a, b, c = dot(delta, delta), dot(offset, delta), dot(offset, offset) - number(radius, 4) ^ 2
	if a == 0 then
		if c <= 0 then return 0, 0 end
		return
	end
	local root = sqrt(b * b - a * c)
	local entry, exit = (-b - root) / a, (-b + root) / a
	if entry <= 1 and exit >= 0 then return max(entry, 0), min(exit, 1) end
end

function util.IsBoxIntersectingSphere(mins, maxs, center, radius)
	local square = 0
	for axis = 1, 3 do square = square + max(mins[axis] - center[axis], center[axis] - maxs[axis], 0) ^ 2 end
	return square < number(radius, 4) ^ 2
end

function util.IsSphereIntersectingSphere(center, radius, other, other_radius)
	return length(other - center) <= number(radius, 2) + number(other_radius, 4)
end

local function oriented_box(origin, angles, mins, maxs)
	local axes, middle = axes_of(angles), (mins + maxs) / 2
	return { axes = axes, half = (maxs - mins) / 2, center = origin + axes[1] * middle.x + axes[2] * middle.y + axes[3] * middle.z }
end

local function reach(box, direction)
	local sum = 0
	for index, axis in ipairs(box.axes) do sum = sum + abs(dot(axis, direction) * box.half[index]) end
	return sum
end

function util.IsOBBIntersectingOBB(origin, angles, mins, maxs, other_origin, other_angles, other_mins, other_maxs, tolerance)
	local a, b = oriented_box(origin, angles, mins, maxs), oriented_box(other_origin, other_angles, other_mins, other_maxs)
	tolerance = number(tolerance, 9, 0)
	local function parts(direction)
		if length(direction) < 1e-3 then return false end
		direction = normalized(direction)
		return abs(dot(b.center - a.center, direction)) > reach(a, direction) + reach(b, direction) + tolerance
	end
	for index = 1, 3 do
		if parts(a.axes[index]) or parts(b.axes[index]) then return false end
		for _, axis in ipairs(b.axes) do
			if parts(cross(a.axes[index], axis)) then return false end
		end
	end
	return true
end

-- As in Source, the number that the wiki calls a sine is the cosine of the half angle.
function util.IsPointInCone(point, tip, axis, cosine, cone_length)
	local offset = point - tip
	local along = dot(offset, axis)
	return along >= length(offset) * number(cosine, 4) and along <= number(cone_length, 5)
end

function util.IsSphereIntersectingCone(center, radius, tip, axis, sine, cosine)
	local offset = center - tip
	local along, aside = dot(offset, axis), length(cross(offset, axis))
	if along * cosine + aside * sine < 0 then return length(offset) <= radius end
	return aside * cosine - along * sine <= radius
end

-- Also returns how far along each ray it is nearest to the other.
function util.IsRayIntersectingRay(start, finish, other_start, other_finish)
	local way, other_way, offset = normalized(finish - start), normalized(other_finish - other_start), other_start - start
	local normal = cross(way, other_way)
	local square = dot(normal, normal)
	if square == 0 then return false, 0, 0 end
	local part, other_part = dot(cross(offset, other_way), normal) / square, dot(cross(offset, way), normal) / square
	return abs(dot(offset, normal)) / sqrt(square) < 1e-3, part, other_part
end

function util.DistanceToLine(start, finish, point)
	local direction = normalized(finish - start)
	local along = dot(point - start, direction)
	local nearest = start + direction * min(max(along, 0), length(finish - start))
	return length(point - nearest), nearest, along
end

function util.AimVector(angles, fov, x, y, width, height)
	local depth = number(width, 5) / 2 / tan(rad(number(fov, 2)) / 2)
	local across, down = number(x, 3) - width / 2, number(y, 4) - number(height, 6) / 2
	return (normalized(forward(angles) * depth + right(angles) * across - up(angles) * down))
end
