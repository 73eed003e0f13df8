-- ProjectedTexture, whose settings take effect at `Update` and which shines until `Remove`, and DynamicLight.
local engine = ...
local error, lower, max, min = error, string.lower, math.max, math.min
local setmetatable, type, vector = setmetatable, engine.raw_type, engine.new_vector

local LIMIT = 64
local meta, lamps, shining = engine.new_class("ProjectedTexture", 41), setmetatable({}, { __mode = "k" }), 0
meta.__index = meta

local function defaults()
	return {
		Pos = vector(0, 0, 0), Angles = engine.new_angle(0, 0, 0), Color = { r = 255, g = 255, b = 255, a = 255 }, Brightness = 1,
		HorizontalFOV = 90, VerticalFOV = 90, NearZ = 4, FarZ = 750, EnableShadows = true, Texture = "effects/flashlight001",
		ConstantAttenuation = 0, LinearAttenuation = 100, QuadraticAttenuation = 0,
		LightWorld = true, NoCull = false, TextureFrame = 0, ShadowDepthBias = 0.0001, ShadowSlopeScaleDepthBias = 2, ShadowFilter = 1,
	}
end

function ProjectedTexture()
	local object = engine.new_object(meta)
	lamps[object] = defaults()
	return object
end

local function settings(self) return lamps[self] or error("Tried to use a NULL ProjectedTexture!", 3) end
local function copied(value) return type(value) == "cdata" and value * 1 or value end

for name in pairs(defaults()) do
	meta["Set" .. name] = function(self, value) settings(self)[name] = copied(value) end
	meta["Get" .. name] = function(self) return (copied(settings(self)[name])) end
end

function meta:SetFOV(degrees) settings(self).HorizontalFOV, settings(self).VerticalFOV = degrees, degrees end
function meta:IsValid() return lamps[self] ~= nil end
function meta:GetColor() return (engine.new_color(engine.unpack_color(settings(self).Color, 1))) end
function meta:GetTargetEntity() return settings(self).target or NULL end
function meta:GetOrthographic() return settings(self).is_orthographic or false end

function meta:GetTexture()
	local it = settings(self).Texture
	return type(it) == "string" and engine.texture(lower(it)) or it
end

function meta:SetTargetEntity(entity)
	settings(self).target = entity
	if engine.handle_of(entity) then engine.missing("ProjectedTexture:SetTargetEntity (an entity)") end
end

function meta:SetOrthographic(is_on)
	settings(self).is_orthographic = is_on and true
	if is_on then engine.missing("ProjectedTexture:SetOrthographic (true)") end
end

function meta:Update()
	local it = settings(self)
	if not it.id and shining == LIMIT then error("at most " .. LIMIT .. " projected textures can shine", 2) end
	local texture, scale = type(it.Texture) == "string" and it.Texture or engine.texture_name(it.Texture, 1), it.Brightness / 255
	local id = engine.project(it.id, texture, it.EnableShadows, it.Pos.x, it.Pos.y, it.Pos.z,
		it.Angles.x, it.Angles.y, it.Angles.z, it.Color.r * scale, it.Color.g * scale, it.Color.b * scale,
		it.ConstantAttenuation, it.LinearAttenuation, it.QuadraticAttenuation,
		it.HorizontalFOV, it.VerticalFOV, it.NearZ, it.FarZ)
	if id and not it.id then it.id, shining = id, shining + 1 end
end

function meta:Remove()
	local id = settings(self).id
	lamps[self] = nil
	if not id then return end
	shining = shining - 1
	engine.stop_shining(id)
end

-- A light's fields go by any case. Each is kept by its key, with what the renderer has of it.
local DYNAMIC_LIMIT, AHEAD = 64, vector(0, 0, 0)
local dynamic, order = {}, {}
local fields = engine.new_class("dlight_t", TYPE_DLIGHT)
local values = setmetatable({}, { __mode = "k" })

function fields:__index(key) return type(key) == "string" and values[self][lower(key)] or nil end
function fields:__newindex(key, value) values[self][lower(key)] = copied(value) end

-- Outfits have a share of the lights. It is given a new light and those that there are. One that is refused stays dark.
function engine.may_add_light() return true end

function DynamicLight(key, is_for_models)
	key = engine.number(key, 1) .. (is_for_models and "e" or "d")
	local light = dynamic[key] or { key = key }
	if not dynamic[key] and engine.may_add_light(light, order) then
		if #order == DYNAMIC_LIMIT then return end
		dynamic[key], order[#order + 1] = light, light
	end
	local object = engine.new_object(fields)
	light.values = {}
	values[object] = light.values
	return object
end

local function number(value) return type(value) == "number" and value or 0 end

-- After all that a frame's scripts have set. A light shows for at least one frame.
function engine.update_dynamic_lights(time, seconds)
	local kept = 0
	for index = 1, #order do
		local light = order[index]
		local it, size = light.values, number(light.values.size)
		local is_alive = engine.is_vector(it.pos) and size > 0 and (not it.was_shown or number(it.dietime) >= time)
		order[index] = nil
		if is_alive then
			local at, way = it.pos, engine.is_vector(it.dir) and it.dir or AHEAD
			local scale = 2 ^ min(max(number(it.brightness), -8), 8) / 255
			light.id = engine.shine(light.id, at.x, at.y, at.z, number(it.r) * scale, number(it.g) * scale, number(it.b) * scale,
				size, way.x, way.y, way.z, number(it.innerangle), number(it.outerangle))
			kept, it.size, it.was_shown = kept + 1, size - number(it.decay) * seconds, true
			order[kept] = light
		else
			dynamic[light.key] = nil
			if light.id then engine.stop_shining(light.id) end
		end
	end
end
