-- The ents library: finding entities.
local engine = ...
local ENTITY, ents = engine.new_class("Entity"), engine.library("ents")
local number, objects_of, parts, text = engine.number, engine.objects_of, engine.unpack_vector, engine.text
local vector = engine.new_vector
local center_of, map_id, ipairs, sqrt = ENTITY.WorldSpaceCenter, ENTITY.MapCreationID, ipairs, math.sqrt

local ZERO = vector(0, 0, 0)

function ents.GetAll() return (objects_of(engine.all_entities())) end
function ents.GetCount() return (engine.count_entities()) end
ents.GetByIndex, engine.library("game").GetWorld = Entity, engine.world

function ents.FindByClass(class) return (objects_of(engine.find_by_class(text(class, 1)))) end
function ents.FindByModel(model) return (objects_of(engine.find_by_model(text(model, 1)))) end

-- A server sends no entity's name.
function ents.FindByName(name) return text(name, 1) and {} end

function ents.FindInSphere(center, radius)
	local x, y, z = parts(center, 1)
	return (objects_of(engine.find_in_sphere(x, y, z, number(radius, 2))))
end

local function in_box(a, b)
	local x, y, z = parts(a, 1)
	return (objects_of(engine.find_in_box(x, y, z, parts(b, 2))))
end
ents.FindInBox = in_box

function ents.FindAlongRay(from, to, least, most)
	local x, y, z = parts(from, 1)
	local u, v, w = parts(to, 2)
	local i, j, k = parts(least or ZERO, 3)
	return (objects_of(engine.find_along_ray(x, y, z, u, v, w, i, j, k, parts(most or ZERO, 4))))
end

function ents.FindInCone(tip, direction, range, cosine)
	local list, x, y, z = {}, parts(direction, 2)
	local reach, length = vector(1, 1, 1) * (number(range, 3) + 1), sqrt(x * x + y * y + z * z)
	for _, object in ipairs(in_box(tip - reach, tip + reach)) do
		local u, v, w = parts(center_of(object) - tip)
		if x * u + y * v + z * w > number(cosine, 4) * length * sqrt(u * u + v * v + w * w) then list[#list + 1] = object end
	end
	return list
end

function ents.GetMapCreatedEntity(id)
	for _, object in ipairs(objects_of(engine.all_entities())) do
		if id ~= -1 and map_id(object) == number(id, 1) then return object end
	end
end
