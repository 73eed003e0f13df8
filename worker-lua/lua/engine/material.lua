-- IMaterial, ITexture and render targets. Parameters are kept as the text of a material file.
local engine = ...
local expect, type = engine.expect, engine.raw_type
local band, floor, format, gmatch, lower = bit.band, math.floor, string.format, string.gmatch, string.lower
local pairs, tonumber, tostring, unpack = pairs, tonumber, tostring, unpack

local texture_meta, material_meta = engine.new_class("ITexture", 25), engine.new_class("IMaterial", 21)
texture_meta.__index, material_meta.__index = texture_meta, material_meta
local texture_names = setmetatable({}, { __mode = "k" })
local textures, by_name, materials = setmetatable({}, { __mode = "v" }), {}, {}

function engine.texture(name)
	local texture = textures[name] or engine.new_object(texture_meta)
	textures[name], texture_names[texture] = texture, name
	return texture
end

function engine.texture_name(texture)
	expect(texture, "ITexture", 1)
	return texture_names[texture]
end

function texture_meta:GetName() return texture_names[self] end
function texture_meta:Width() return (engine.target_size(engine.texture_name(self))) end
function texture_meta:Height() return (select(2, engine.target_size(engine.texture_name(self)))) end
function texture_meta:__tostring() return "Texture [" .. texture_names[self] .. "]" end

local FULL_FRAME_BUFFER, POINT_SAMPLE, CLAMP_S, CLAMP_T = 4, 1, 4, 8
-- RGB888, BGR888, RGB565 and BGRX8888.
local OPAQUE_FORMATS = { [2] = true, [3] = true, [4] = true, [16] = true }

local function render_target(name, width, height, size_mode, depth_mode, flags, _, image_format)
	name = lower(name)
	if size_mode == FULL_FRAME_BUFFER then width, height = engine.target_size() end
	engine.create_target(name, width, height, depth_mode, not OPAQUE_FORMATS[image_format],
		band(flags, POINT_SAMPLE) ~= 0, band(flags, CLAMP_S) ~= 0, band(flags, CLAMP_T) ~= 0)
	return (engine.texture(name))
end
GetRenderTargetEx = render_target

function GetRenderTarget(name, width, height) return (render_target(name, width, height, 0, 1, 0)) end

local function add(name, id, shader, ...)
	local values, list = {}, { ... }
	for index = 1, #list, 2 do values[list[index]] = list[index + 1] end
	by_name[name] = engine.new_object(material_meta)
	materials[by_name[name]] = { id = id, name = name, shader = shader, values = values }
	return by_name[name]
end

function Material(name)
	name = lower(name)
	return by_name[name] or add(name, engine.find_material(name))
end

local function as_text(value)
	if isvector(value) then return (format("[%.9g %.9g %.9g]", value.x, value.y, value.z)) end
	if type(value) == "boolean" then return value and "1" or "0" end
	return texture_names[value] or tostring(value)
end

function CreateMaterial(name, shader, values)
	expect(values, "table", 3)
	name, shader = lower(name), lower(shader)
	if by_name["!" .. name] then return by_name["!" .. name] end
	local list = {}
	for key, value in pairs(values) do
		if type(value) ~= "table" then list[#list + 1], list[#list + 2] = lower(key), as_text(value) end
	end
	local material = add("!" .. name, engine.create_material(name, shader, unpack(list)), shader, unpack(list))
	materials[material].name = name
	return material
end

function engine.material_id(material)
	expect(material, "IMaterial", 1)
	return materials[material].id
end

function material_meta:GetName() return materials[self].name end
function material_meta:GetShader() return materials[self].shader or "shader_error" end
function material_meta:IsError() return not materials[self].shader end
function material_meta:__tostring() return "Material [" .. materials[self].name .. "]" end

local function get(self, name) return materials[self].values[lower(name)] end

local function set(self, name, value)
	name, value = lower(name), as_text(value)
	engine.set_parameter(materials[self].id, name, value)
	materials[self].values[name] = value
end

material_meta.GetString = get
material_meta.SetString, material_meta.SetFloat, material_meta.SetVector, material_meta.SetTexture = set, set, set, set
function material_meta:SetInt(name, value) set(self, name, floor(value)) end

local function numbers(text) return (gmatch(text, "[-+.%d][-+.%de]*")) end

function material_meta:GetFloat(name) return get(self, name) and (tonumber(numbers(get(self, name))() or 0) or 0) end
function material_meta:GetInt(name) return get(self, name) and floor(material_meta.GetFloat(self, name)) end
function material_meta:GetTexture(name) return get(self, name) and engine.texture(lower(get(self, name))) end

function material_meta:GetVector(name)
	local text = get(self, name)
	if not text then return end
	local next_number = numbers(text)
	local x = next_number()
	return Vector(x, next_number() or x, next_number() or x) / (text:find("{", 1, true) and 255 or 1)
end
