-- Traces, and the surface properties of what they meet.
local engine = ...
local trace, handle_of, object_of, invoke = engine.trace, engine.handle_of, engine.object_of, engine.invoke
local expect, number, unpack_vector, vector = engine.expect, engine.number, engine.unpack_vector, engine.new_vector
local band, find, ipairs, next, sqrt, type, unpack = bit.band, string.find, ipairs, next, math.sqrt, engine.raw_type, unpack
local util, ENTITY = engine.library("util"), engine.new_class("Entity")

local ZERO, NOBODY, SOLID, SKY, NO_DRAW = vector(), {}, MASK_SOLID, SURF_SKY, SURF_NODRAW
-- So many entities of a filter are passed through at the first try. The rest are found by meeting them.
local LISTED_LIMIT = 32
-- A trace stops at the next entity once its filter has refused so many.
local PASSED_LIMIT = 1024

local function is_listed(list, entity)
	for _, entry in next, list do
		if entry == entity or type(entry) == "string" and entry == entity:GetClass() then return true end
	end
	return false
end

local function is_wanted(request, handle)
	local filter = request.filter
	if type(filter) == "function" then return (invoke(filter, object_of(handle))) end
	return type(filter) ~= "table" or is_listed(filter, object_of(handle)) == (request.whitelist and true or false)
end

local function listed_handles(filter)
	local handles = {}
	for _, entry in next, filter do
		if #handles == LISTED_LIMIT then break end
		handles[#handles + 1] = type(entry) == "userdata" and handle_of(entry) or nil
	end
	return handles
end

local function texture_name(material, is_hit, is_thing)
	if material == "" then return is_thing and "**studio**" or "**empty**" end
	return is_hit and find(material, "%.[mM][dD][lL]$") and "**studio**" or material
end

local table_of, solid_flags, CUSTOM_TESTS = engine.table_of, ENTITY.GetSolidFlags, FSOLID_CUSTOMRAYTEST + FSOLID_CUSTOMBOXTEST

-- What a scripted entity says of a trace that meets its shape: true if that stands, a table of what
-- is to differ, or nothing if it is missed.
local function ask(handle, request, mins, maxs, mask)
	local entity = object_of(handle)
	local test = table_of(entity) and table_of(entity).TestCollision
	if not test or band(solid_flags(entity), CUSTOM_TESTS) == 0 then return true end
	local from = request.start or ZERO
	return (invoke(test, entity, from + (mins + maxs) / 2, (request.endpos or ZERO) - from, mins ~= maxs, (maxs - mins) / 2, mask))
end

local function amend(result, handle, answer)
	result.Entity, result.Hit, result.HitNonWorld, result.HitWorld, result.HitSky = object_of(handle), true, true, false, false
	result.Fraction, result.HitPos, result.HitNormal = answer.Fraction, answer.HitPos, answer.Normal
	result.StartSolid, result.AllSolid, result.HitTexture = answer.Fraction == 0, false, "**studio**"
end

local function sweep(request, mins, maxs, ignored)
	expect(request, "table", 1)
	local x, y, z = unpack_vector(request.start or ZERO, 1)
	local to_x, to_y, to_z = unpack_vector(request.endpos or ZERO, 1)
	local left, back, bottom = unpack_vector(mins, 1)
	local right, front, top = unpack_vector(maxs, 1)
	local filter, passed = request.filter, NOBODY
	if type(filter) == "userdata" then
		ignored = handle_of(filter) or ignored
	elseif type(filter) == "table" and not request.whitelist then
		passed = listed_handles(filter)
	end
	local mask, group = number(request.mask, 1, SOLID), number(request.collisiongroup, 1, 0)
	-- The nearest of the hits that scripts have placed. Something else may yet be nearer.
	local custom, customs_handle
	while true do
		local handle, is_thing, fraction, left_solid, end_x, end_y, end_z, normal_x, normal_y, normal_z, start_solid, all_solid,
			contents, surface, flags, kind, material, hit_group, hitbox, bone, limb = trace(x, y, z, to_x, to_y, to_z,
			left, back, bottom, right, front, top, mask, group, request.ignoreworld, ignored, unpack(passed))
		local answer = not is_thing or #passed >= PASSED_LIMIT
			or is_wanted(request, handle) and ask(handle, request, mins, maxs, mask)
		if type(answer) == "table" then
			local own = number(answer.Fraction, 1, fraction)
			if not custom or own < custom.Fraction then
				custom, customs_handle = {
					Fraction = own, HitPos = answer.HitPos or vector(end_x, end_y, end_z),
					Normal = answer.Normal or vector(normal_x, normal_y, normal_z),
				}, handle
			end
		elseif answer then
			local result, is_hit = type(request.output) == "table" and request.output or {}, handle and true
			local dx, dy, dz = to_x - x, to_y - y, to_z - z
			local length = sqrt(dx * dx + dy * dy + dz * dz)
			length = length > 0 and length or 1
			result.Entity, result.Hit, result.HitNonWorld, result.HitWorld = object_of(handle or nil), is_hit or start_solid, is_thing,
				is_hit and not is_thing
			result.Fraction, result.FractionLeftSolid, result.StartSolid, result.AllSolid = fraction, left_solid, start_solid, all_solid
			result.StartPos, result.HitPos = vector(x, y, z), vector(end_x, end_y, end_z)
			result.Normal, result.HitNormal = vector(dx / length, dy / length, dz / length), vector(normal_x, normal_y, normal_z)
			result.HitBox, result.HitGroup, result.HitBoxBone, result.PhysicsBone = hitbox or 0, hit_group or 0, bone, limb or 0
			result.Contents, result.SurfaceProps, result.SurfaceFlags, result.DispFlags = contents, surface, flags, 0
			result.HitSky, result.HitNoDraw = band(flags, SKY) ~= 0, band(flags, NO_DRAW) ~= 0
			result.MatType, result.HitTexture = kind, texture_name(material, is_hit, is_thing)
			if custom and custom.Fraction <= fraction then amend(result, customs_handle, custom) end
			return result
		end
		passed = passed == NOBODY and {} or passed
		passed[#passed + 1] = handle
	end
end

function util.TraceLine(request) return (sweep(request, ZERO, ZERO)) end

function util.TraceHull(request)
	expect(request, "table", 1)
	return (sweep(request, request.mins or ZERO, request.maxs or ZERO))
end

function util.TraceEntityHull(request, entity)
	local handle = engine.checked_handle(entity)
	local left, back, bottom, right, front, top = engine.bounds(handle)
	return (sweep(request, vector(left, back, bottom), vector(right, front, top), handle))
end
util.TraceEntity = util.TraceEntityHull

function util.PointContents(point) return (engine.point_contents(unpack_vector(point, 1))) end

function ENTITY:IsLineOfSightClear(target)
	local is_point = engine.is_vector(target)
	return not sweep({
		start = self:EyePos(), endpos = is_point and target or target:EyePos(), mask = MASK_BLOCKLOS,
		filter = { self, not is_point and target or nil },
	}, ZERO, ZERO).Hit
end

local SURFACE_FIELDS = {
	"name", "density", "thickness", "elasticity", "friction", "dampening", "jumpFactor", "maxSpeedFactor", "climbable", "material",
	"reflectivity", "hardnessFactor", "roughnessFactor", "hardThreshold", "roughThreshold", "hardVelocityThreshold",
	"stepLeftSound", "stepRightSound", "impactSoftSound", "impactHardSound", "scrapeSmoothSound", "scrapeRoughSound",
	"bulletImpactSound", "rollingSound", "breakSound", "strainSound",
}

function util.GetSurfacePropName(index) return engine.surface_data(index) or "" end

function util.GetSurfaceData(index)
	local values, data = { engine.surface_data(index) }, {}
	for place, value in ipairs(values) do data[SURFACE_FIELDS[place]] = value end
	return values[1] and data
end
