-- What scripts may ask of a model by its path.
local engine = ...
local cast, floats, number, text, vector =
	engine.ffi.cast, engine.ffi.typeof("const float *"), engine.number, engine.text, engine.new_vector
local ipairs, unpack = ipairs, unpack

local FACTS = {
	"KeyValues", "ModelKeyValues", "ModelName", "SurfacePropName", "SkinCount", "MeshCount", "BoneCount", "MaterialCount",
	"SequenceCount", "Flags", "Version", "Checksum", "StaticProp",
}
local POINTS, VERTEX_FLOATS = { "EyePosition", "IllumPosition", "HullMin", "HullMax" }, 18

function util.IsModelLoaded(model) return (engine.is_model_loaded(text(model, 1))) end

function util.GetModelInfo(model)
	local found, info, at = { engine.about_model(text(model, 1)) }, {}, #FACTS + 1
	if not found[1] then return end
	for place, key in ipairs(FACTS) do info[key] = found[place] end
	for _, key in ipairs(POINTS) do info[key], at = vector(unpack(found, at, at + 2)), at + 3 end
	info.Attachments = engine.list_attachments(unpack(found, at))
	info.AttachmentCount = #info.Attachments
	return info
end

local function vertex_at(f)
	local weights, normal, tangent = {}, vector(f[3], f[4], f[5]), vector(f[8], f[9], f[10])
	for at = 12, 16, 2 do
		if f[at + 1] > 0 then weights[#weights + 1] = { bone = f[at], weight = f[at + 1] } end
	end
	return {
		pos = vector(f[0], f[1], f[2]), normal = normal, u = f[6], v = f[7], tangent = tangent,
			binormal = normal:Cross(tangent) * f[11],
		userdata = { f[8], f[9], f[10], f[11] }, weights = weights,
	}
end

local function bind_pose(parent, ...) return parent and { parent = parent, matrix = engine.matrix_of_rows(...) } end

function util.GetModelMeshes(model, lod, body)
	local found, meshes, bones = { engine.model_meshes(text(model, 1), number(lod, 2, 0), number(body, 3, 0)) }, {}, {}
	if not found[1] then return end
	for at = 1, #found, 3 do
		local vertices, triangles, source, corners = {}, {}, cast(floats, found[at + 1]), cast(floats, found[at + 2])
		for index = 1, #found[at + 1] / (4 * VERTEX_FLOATS) do vertices[index] = vertex_at(source + (index - 1) * VERTEX_FLOATS) end
		for index = 1, #found[at + 2] / 4 do triangles[index] = vertices[corners[index - 1] + 1] end
		meshes[#meshes + 1] = { material = found[at], verticies = vertices, triangles = triangles }
	end
	local bone = 0
	repeat
		bones[bone] = bind_pose(engine.bind_pose(model, bone))
		bone = bone + 1
	until not bones[bone - 1]
	return meshes, bones
end
