-- IMaterial. Parameters are kept as the text of a material file.
local engine = ...
local expect, number, text, type, vector = engine.expect, engine.number, engine.text, engine.raw_type, engine.new_vector
local band, floor = bit.band, math.floor
local find, format, gmatch, gsub = string.find, string.format, string.gmatch, string.gsub
local lower, match, sub = string.lower, string.match, string.sub
local ipairs, next, select, tonumber, tostring, unpack = ipairs, next, select, tonumber, tostring, unpack
local clock, textures = SysTime, engine.new_class("ITexture")
local texture_color, texture_width, texture_height = textures.GetColor, textures.Width, textures.Height

local meta, by_name, materials = engine.new_class("IMaterial", TYPE_MATERIAL), {}, {}
local DEFAULTS = { ["$alpha"] = "1", ["$color"] = "[1 1 1]", ["$color2"] = "[1 1 1]", ["$frame"] = "0" }
local FLAGS = {
	["$no_draw"] = 2, ["$vertexcolor"] = 4, ["$vertexalpha"] = 5, ["$selfillum"] = 6, ["$additive"] = 7, ["$alphatest"] = 8,
	["$model"] = 11, ["$nocull"] = 13, ["$nofog"] = 14, ["$ignorez"] = 15, ["$decal"] = 16, ["$basealphaenvmapmask"] = 20,
	["$translucent"] = 21, ["$normalmapalphaenvmapmask"] = 22, ["$halflambert"] = 27,
}
local MATRIX = "[" .. string.rep("%.6g ", 16) .. "]"
local SHADERS = {}
for name in gmatch("UnlitGeneric VertexLitGeneric LightmappedGeneric WorldVertexTransition UnlitTwoTexture Refract Water Sprite "
	.. "SpriteCard Eyes EyeRefract Teeth Modulate DecalModulate Cable Sky", "%S+") do SHADERS[lower(name)] = name end

-- Takes settings as natives/material.rs describes them. Returns the parameters, and the proxies if there are any.
local function sorted(...)
	local values, proxies, list = {}, nil, { ... }
	for index = 1, #list, 3 do
		local proxy, key, value = list[index], list[index + 1], list[index + 2]
		if proxy == 0 then
			values[key] = value
		elseif key == "" then
			proxies = proxies or {}
			proxies[proxy] = { name = value, values = {} }
		else
			proxies[proxy].values[key] = tonumber(value) or value
		end
	end
	return values, proxies
end

local function settings_of(_, ...) return ... end

-- Those of a material's file, which need not be loaded for this.
function engine.proxies_in(name) return (select(2, sorted(settings_of(engine.read_material(name))))) end

local function add(key, name, id, shader, ...)
	local object, values, proxies = engine.new_object(meta), sorted(...)
	by_name[key], materials[object] = object, { id = id, name = name, shader = shader, values = values, proxies = proxies }
	return object
end

local function as_text(value)
	if engine.is_vector(value) then return (format("[%.9g %.9g %.9g]", value.x, value.y, value.z)) end
	if engine.is_matrix(value) then return (format(MATRIX, engine.unpack_matrix(value))) end
	if type(value) == "boolean" then return value and "1" or "0" end
	return engine.texture_name(value) or tostring(value)
end

local function create(key, name, shader, values)
	local list, proxies = {}, {}
	local function put(proxy, field, value)
		local last = #list
		list[last + 1], list[last + 2], list[last + 3] = proxy, lower(tostring(field)), as_text(value)
	end
	for field, value in next, values do
		if type(value) ~= "table" then put(0, field, value) elseif lower(tostring(field)) == "proxies" then proxies = value end
	end
	local count = 0
	for proxy, settings in next, proxies do
		count = count + 1
		put(count, "", lower(tostring(proxy)))
		for field, value in next, type(settings) == "table" and settings or {} do put(count, field, value) end
	end
	return (add(key, name, engine.create_material(sub(key, 2), shader, unpack(list)), shader, unpack(list)))
end

local count_material = engine.ration(16384, "materials")

function CreateMaterial(name, shader, values)
	name, shader = lower(text(name, 1)), lower(text(shader, 2))
	expect(values, "table", 3)
	if not by_name["!" .. name] then count_material() end
	return by_name["!" .. name] or create("!" .. name, name, shader, values)
end

local POINT_SAMPLE, CLAMPED, NO_MIP = 1, 12, 256

-- `options` has a digit for each of: lit, two-sided, alpha test, mips, repeating, smooth, ignoring depth.
local function picture(name, options)
	local function has(place) return sub(options, place, place) == "1" end
	local stored = match(name, "^%.%./data/(.*)") or match(name, "^data/(.*)")
	local texture = stored and "data/" .. stored or name
	local bytes = stored and engine.call_library("file", "Read", stored, "DATA")
	if type(bytes) == "string" then engine.add_picture(texture, bytes) end
	if not engine.texture_size(texture) then return end
	local stem = match(name, "(.*)%.")
	local object = by_name["!" .. name] or create("!" .. name, stem, has(1) and "vertexlitgeneric" or "unlitgeneric", {
		["$basetexture"] = texture, ["$vertexcolor"] = not has(1), ["$vertexalpha"] = not has(1) and not has(3),
		["$translucent"] = not has(1) and not has(3), ["$nocull"] = has(2), ["$alphatest"] = has(3), ["$ignorez"] = has(7),
		["%sampling"] = (has(4) and 0 or NO_MIP) + (has(5) and 0 or CLAMPED) + (has(6) and 0 or POINT_SAMPLE),
	})
	by_name[name] = object
	if not by_name[stem] then by_name[stem] = object end
	return object
end

-- One that is missing is looked for again each time, since content arrives late.
local function material(name, options)
	name = by_name[name] and name or gsub(gsub(gsub(gsub(lower(name), "[\\/]+", "/"), "^/", ""), "^materials/", ""), "%.vmt$", "")
	local known = by_name[name]
	if known and materials[known].shader then return known end
	local found = (find(name, "%.png$") or find(name, "%.jpe?g$")) and picture(name, options)
	if found or known and not engine.read_material(name) then return found or known end
	return (add(name, name, engine.name_material(name), engine.read_material(name)))
end
engine.material = material

function Material(name, options)
	local start = clock()
	return material(text(name, 1), text(options, 2, "")), clock() - start
end

local function state(object, position) return materials[object] or engine.refuse(object, "IMaterial", position or 1) end

-- For drawing with it: its proxies in Lua run, for no entity.
function engine.material_id(object)
	local it = state(object)
	if it.proxies then engine.run_proxies(object, it.proxies) end
	return it.id
end

function engine.proxies_of(object) return state(object).proxies end

function meta:GetName() return state(self).shader and state(self).name or "___error" end
function meta:GetShader() return SHADERS[state(self).shader] or state(self).shader or "shader_error" end
function meta:IsError() return not state(self).shader end
function meta:__tostring() return "Material [" .. meta.GetName(self) .. "]" end
-- Changes count at once.
function meta:Recompute() state(self) end

local function numbers(written)
	local list = {}
	for word in gmatch(written, "[-+.%d][-+.%deE]*") do
		list[#list + 1] = (tonumber(word) or 0) / (find(written, "{", 1, true) and 255 or 1)
	end
	return list
end

local function get(self, name)
	local values = state(self).values
	name = lower(text(name, 1))
	if name ~= "$flags" then return values[name] or DEFAULTS[name] end
	local flags = 0
	for flag, place in next, FLAGS do flags = flags + ((tonumber(values[flag] or 0) or 0) ~= 0 and 2 ^ place or 0) end
	return tostring(flags)
end

local function set(self, name, value)
	local it = state(self)
	name, value = lower(text(name, 1)), as_text(value)
	if name == "$flags" then
		for flag, place in next, FLAGS do set(self, flag, band(tonumber(value) or 0, 2 ^ place) ~= 0) end
	elseif it.values[name] ~= value then
		engine.set_parameter(it.id, name, value)
		it.values[name] = value
	end
end

local function getter(convert)
	return function(self, name)
		local written = get(self, name)
		if written and written ~= "" then return convert(written) end
	end
end

local function as_number(written) return find(written, "^%s*[%[{]?%s*[-+.%d]") and numbers(written)[1] or 0 end

local function as_vector(written)
	local x, y, z = unpack(numbers(written), 1, 3)
	return (vector(x or 0, y or x or 0, z or not y and x or 0))
end

local function as_matrix(written)
	local list, a, c, b, d, x, y = numbers(written), engine.read_transform(written)
	if #list == 16 then return (engine.new_matrix(unpack(list))) end
	return (engine.new_matrix(a or 1, b or 0, 0, x or 0, c or 0, d or 1, 0, y or 0, 0, 0, 1, 0, 0, 0, 0, 1))
end

meta.GetString = getter(tostring)
meta.GetFloat = getter(as_number)
meta.GetInt = getter(function(written) return (floor(as_number(written))) end)
meta.GetVector = getter(as_vector)
meta.GetVector4D = getter(function(written) return unpack(numbers(written), 1, 4) end)
meta.GetTexture = getter(function(written) return (engine.texture((gsub(lower(written), "\\", "/")))) end)
meta.GetVectorLinear = getter(function(written)
	local it = as_vector(written)
	return (vector(it.x > 1 and it.x or it.x ^ 2.2, it.y > 1 and it.y or it.y ^ 2.2, it.z > 1 and it.z or it.z ^ 2.2))
end)

function meta:GetMatrix(name)
	local written = get(self, name) or find(lower(name), "transform$") and ""
	return written and as_matrix(written)
end

function meta:GetKeyValues()
	local all = {}
	for _, values in ipairs({ DEFAULTS, state(self).values, { ["$flags"] = get(self, "$flags") } }) do
		for key, written in next, values do
			local convert = find(key, "transform") and as_matrix or find(written, "^%s*[%[{]") and as_vector
				or find(key, "texture%d?$") and engine.texture or tonumber
			all[key] = convert(written) or written
		end
	end
	all["%sampling"] = nil
	return all
end

meta.SetVector, meta.SetMatrix = set, set

-- By a file in the data folder, the picture that was made of it. A name is given a picture once.
local copies = {}

function meta:SetTexture(name, value)
	local stored = type(value) == "string" and match(lower(value), "^%.%./data/(.*%.vtf)$")
	if stored and not copies[stored] then
		local bytes, copy = engine.call_library("file", "Read", stored, "DATA"), "data/" .. stored .. ".png"
		if type(bytes) == "string" and engine.add_picture(copy, bytes) then copies[stored] = copy end
	end
	set(self, name, stored and copies[stored] or value)
end

function meta:SetString(name, value) set(self, name, text(value, 2)) end
function meta:SetFloat(name, value) set(self, name, number(value, 2)) end
function meta:SetInt(name, value) set(self, name, floor(number(value, 2))) end
function meta:SetVector4D(name, ...) set(self, name, format("[%.9g %.9g %.9g %.9g]", ...)) end
function meta:SetUndefined(name) set(self, name, "") end

local function base(self) return engine.texture(lower(state(self).values["$basetexture"] or "")) end
function meta:Width() return (texture_width(base(self))) end
function meta:Height() return (texture_height(base(self))) end
function meta:GetColor(x, y) return (texture_color(base(self), x, y)) end
