-- PhysCollide: a solid that is in no world, for scripts to trace against.
local engine = ...
local text, vector, unpack_vector, unpack_angle = engine.text, engine.new_vector, engine.unpack_vector, engine.unpack_angle
local error, ipairs, setmetatable, unpack = error, ipairs, setmetatable, unpack

local COLLIDE, solids = engine.new_class("PhysCollide", TYPE_PHYSCOLLIDE), setmetatable({}, { __mode = "k" })

local function new_collide(...)
	local self = engine.new_object(COLLIDE)
	solids[self] = { ... }
	return self
end

function CreatePhysCollideBox(low, high)
	local x, y, z = unpack_vector(low, 1)
	local far_x, far_y, far_z = unpack_vector(high, 2)
	if x == far_x and y == far_y and z == far_z then return (engine.new_object(COLLIDE)) end
	return (new_collide(false, x, y, z, far_x, far_y, far_z))
end

function CreatePhysCollidesFromModel(model)
	local all = { engine.limb_bones(text(model, 1)) }
	for index in ipairs(all) do all[index] = new_collide(text(model, 1), index - 1) end
	return all[1] and all
end

function COLLIDE:IsValid() return solids[self] ~= nil end
function COLLIDE:Destroy() solids[self] = nil end
function COLLIDE:__tostring() return solids[self] and "PhysCollide" or "[NULL PhysCollide]" end

function COLLIDE:TraceBox(at, turn, from, to, low, high)
	if not solids[self] then error("Tried to use invalid PhysCollide!", 2) end
	unpack_angle(turn, 2)
	for place, value in ipairs({ at or false, at, from or false, to or false, low or false, high or false }) do
		unpack_vector(value, place)
	end
	local fraction, x, y, z, normal_x, normal_y, normal_z = engine.trace_solid(at.x, at.y, at.z, turn.x, turn.y, turn.z,
		from.x, from.y, from.z, to.x, to.y, to.z, low.x, low.y, low.z, high.x, high.y, high.z, unpack(solids[self]))
	if not fraction then return false end
	return vector(x, y, z), vector(normal_x, normal_y, normal_z), fraction
end
