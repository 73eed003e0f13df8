-- with: practice
local world, has_sky, has_water = game.GetWorld(), false, false
local surfaces = world:GetBrushSurfaces()
test.equal(#surfaces, world:GetBrushPlaneCount())
for place, surface in ipairs(surfaces) do
	local origin, normal, distance = world:GetBrushPlane(place - 1)
	local corners = surface:GetVertices()
	test.equal(corners[1], origin)
	test.near(corners[#corners]:Dot(normal), distance, 0.1)
	has_sky, has_water = has_sky or surface:IsSky(), has_water or surface:IsWater()
end
assert(has_sky and has_water and type(surfaces[1]:GetMaterial()) == "IMaterial")
assert(world:GetBrushPlane(#surfaces) == nil and LocalPlayer():GetBrushSurfaces() == nil)
