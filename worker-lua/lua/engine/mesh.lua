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

local meta, ids, abandoned = engine.new_class("IMesh", 28), setmetatable({}, { __mode = "k" }), {}
meta.__index = meta

function Mesh() return (engine.new_object(meta)) end

-- A finalizer may not call the engine, so a mesh is dropped a little later.
local function abandon(self) abandoned[#abandoned + 1], ids[self] = ids[self], nil end
meta.__gc = abandon

function engine.drop_meshes()
	while #abandoned > 0 do
		local id = abandoned[#abandoned]
		abandoned[#abandoned] = nil
		engine.drop_mesh(id)
	end
end

meta.Destroy = abandon
function meta:IsValid() return ids[self] ~= nil end

function meta:Draw()
	if ids[self] then engine.draw_stored_mesh(engine.bound_material(), ids[self]) end
end

local function store(target)
	abandon(target)
	ids[target] = engine.store_mesh()
end

local building

function mesh.Begin(first, second)
	building = type(first) == "userdata" and first
	if building then expect(building, "IMesh", 1) end
	engine.begin_mesh(building and second or first)
end

function mesh.End()
	if building then store(building) else engine.draw_mesh(engine.bound_material()) end
end

function meta:BuildFromTriangles(vertices)
	expect(self, "IMesh", 1)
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

engine.on("frame", engine.drop_meshes)
