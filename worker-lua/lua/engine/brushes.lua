-- The faces of the world and of brush entities: SurfaceInfo.
local engine = ...
local ENTITY, SURFACE = engine.new_class("Entity"), engine.new_class("SurfaceInfo", TYPE_SURFACEINFO)
local handle, vector, material = engine.checked_handle, engine.new_vector, Material
local band, floor, select = bit.band, math.floor, select

local faces = setmetatable({}, { __mode = "k" })
local function face_of(surface) return faces[surface] or engine.refuse(surface, "SurfaceInfo", 1) end

function ENTITY:GetBrushSurfaces()
	local list, first, count = {}, engine.brush_faces(handle(self))
	for place = 1, count or 0 do
		list[place] = engine.new_object(SURFACE)
		faces[list[place]] = first + place - 1
	end
	return first and list
end

function ENTITY:GetBrushPlaneCount()
	local _, count = engine.brush_faces(handle(self))
	return count or 0
end

function ENTITY:GetBrushPlane(id)
	local first, count = engine.brush_faces(handle(self))
	id = floor(engine.number(id, 1))
	if not (first and id >= 0 and id < count) then return end
	local x, y, z, distance = engine.face_plane(first + id)
	local u, v, w = engine.face_corners(first + id)
	return u and vector(u, v, w) or vector(x, y, z) * distance, vector(x, y, z), distance
end

function SURFACE:GetMaterial() return (material((engine.face_look(face_of(self))))) end

function SURFACE:GetVertices()
	local list, numbers = {}, { engine.face_corners(face_of(self)) }
	for at = 1, #numbers, 3 do list[#list + 1] = vector(numbers[at], numbers[at + 1], numbers[at + 2]) end
	return list
end

for method, flag in pairs({ IsNoDraw = SURF_NODRAW, IsSky = SURF_SKY, IsWater = SURF_WARP }) do
	SURFACE[method] = function(self) return band(select(2, engine.face_look(face_of(self))), flag) ~= 0 end
end
