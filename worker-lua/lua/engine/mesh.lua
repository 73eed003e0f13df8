-- The parts of `mesh` that take vectors, and IMesh.
local engine = ...
local advance, color, texture_coordinates = mesh.AdvanceVertex, mesh.Color, mesh.TexCoord
local expect, ipairs, type = engine.expect, ipairs, engine.raw_type

local TRIANGLES, WHITE = 2, { r = 255, g = 255, b = 255, a = 255 }

local function taking_a_vector(native)
	return function(x, y, z)
		if type(x) == "cdata" then x, y, z = x.x, x.y, x.z end
		native(x, y, z)
	end
end
local position, normal = taking_a_vector(engine.mesh_position), taking_a_vector(engine.mesh_normal)
mesh.Position, mesh.Normal = position, normal

local CORNERS = { { 0, 0 }, { 1, 0 }, { 1, 1 }, { 0, 1 } }

function mesh.Quad(one, two, three, four, tint)
	for index, corner in ipairs({ one, two, three, four }) do
		position(corner)
		texture_coordinates(0, CORNERS[index][1], CORNERS[index][2])
		color(engine.unpack_color(tint or WHITE, 5))
		advance()
	end
end

function mesh.QuadEasy(center, facing, width, height, tint)
	local r, g, b, a = engine.unpack_color(tint or WHITE, 5)
	engine.mesh_facing_quad(r, g, b, a, center.x, center.y, center.z, facing.x, facing.y, facing.z, width, height, 0)
end

-- The renderer works tangents out from the texture's coordinates, so these only need an open mesh.
for _, name in ipairs({ "TangentS", "TangentT", "UserData" }) do
	local count = mesh.VertexCount
	mesh[name] = function() count() end
end

local meta = engine.new_class("IMesh", TYPE_IMESH)
-- What each has in the renderer, which must outlive it to be freed.
local held = setmetatable({}, { __mode = "k" })

local function free(stored)
	if stored.id then engine.drop_mesh(stored.id) end
	stored.id = nil
end

function Mesh()
	local stored = {}
	local object = engine.new_object(meta, free, stored)
	held[object] = stored
	return object
end

local function stored_for(self) return held[self] or engine.refuse(self, "IMesh", 1) end

function meta:Destroy() free(stored_for(self)) end
function meta:IsValid() return stored_for(self).id ~= nil end

local MATERIAL = FindMetaTable("IMaterial")
local get_float, get_vector, set_float, set_vector = MATERIAL.GetFloat, MATERIAL.GetVector, MATERIAL.SetFloat, MATERIAL.SetVector
local get_blend, get_modulation = render.GetBlend, render.GetColorModulation

-- In the material and the colour of the model before it.
local function draw_like_model(material, id)
	local tint, alpha = get_vector(material, "$color") or engine.new_vector(1, 1, 1), get_float(material, "$alpha") or 1
	set_vector(material, "$color", tint * engine.new_vector(get_modulation()))
	set_float(material, "$alpha", alpha * get_blend())
	engine.draw_stored_mesh(engine.material_id(material), id)
	set_vector(material, "$color", tint)
	set_float(material, "$alpha", alpha)
end

function meta:Draw()
	local stored, material = stored_for(self), engine.material_left_by_model()
	if not (stored.id and engine.may_draw_triangles(stored.triangles)) then return end
	if material then draw_like_model(material, stored.id) else engine.draw_stored_mesh(engine.bound_material(), stored.id) end
end

local function store(target)
	free(held[target])
	held[target].id, held[target].triangles = engine.store_mesh()
end

local building

function mesh.Begin(first, second, third)
	building = type(first) == "userdata" and stored_for(first) and first
	if building or first == nil then engine.begin_mesh(second, third) else engine.begin_mesh(first, second) end
end

function mesh.End()
	if building then store(building) else engine.draw_mesh(engine.bound_material()) end
end

function meta:BuildFromTriangles(vertices)
	stored_for(self)
	expect(vertices, "table", 1)
	engine.begin_mesh(TRIANGLES)
	for _, vertex in ipairs(vertices) do
		local tint = vertex.color or WHITE
		position(vertex.pos)
		if vertex.normal then normal(vertex.normal) end
		texture_coordinates(0, vertex.u or 0, vertex.v or 0)
		color(tint.r, tint.g, tint.b, tint.a)
		advance()
	end
	store(self)
end
