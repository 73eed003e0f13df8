-- The parts of `render` about targets, materials, state and light that take tables and objects.
local engine = ...
local expect, material_id, texture, texture_name = engine.expect, engine.material_id, engine.texture, engine.texture_name
local unpack_vector, vector, type = engine.unpack_vector, engine.new_vector, engine.raw_type
local error, ipairs, pairs, render, select = error, ipairs, pairs, render, select
local capture_pixels, override_blend, reset_lighting = render.CapturePixels, render.OverrideBlend, render.ResetModelLighting

for getter, name in pairs({
	GetBloomTex0 = "_rt_smallfb0", GetBloomTex1 = "_rt_smallfb1",
	GetSmallTex0 = "_rt_smallfb0", GetSmallTex1 = "_rt_smallfb1",
	GetMoBlurTex0 = "s_pmoblurtex0", GetMoBlurTex1 = "s_pmoblurtex1",
	GetSuperFPTex = "s_pmoblurtex0", GetSuperFPTex2 = "s_pmoblurtex1",
	GetMorphTex0 = "_rt_smallfb0", GetMorphTex1 = "_rt_smallfb1",
	GetRefractTexture = "_rt_poweroftwofb", GetPowerOfTwoTexture = "_rt_poweroftwofb",
}) do
	render[getter] = function() return (texture(name)) end
end

for getter, answer in pairs({
	GetDXLevel = 95, MaxTextureWidth = 8192, MaxTextureHeight = 8192, GetHDREnabled = false,
	SupportsPixelShaders_1_4 = true, SupportsPixelShaders_2_0 = true, SupportsVertexShaders_2_0 = true,
}) do
	render[getter] = function() return answer end
end

function render.GetScreenEffectTexture(index) return (texture(index == 1 and "_rt_fullframefb1" or "_rt_fullframefb")) end
function render.UpdateScreenEffectTexture() engine.copy_to_target("_rt_fullframefb") end
function render.UpdateRefractTexture() engine.copy_to_target("_rt_poweroftwofb") end
render.UpdatePowerOfTwoTexture = render.UpdateRefractTexture
function render.CopyRenderTargetToTexture(target) engine.copy_to_target(texture_name(target, 1)) end
function render.SetRenderTarget(target) engine.set_target(target and texture_name(target, 1)) end

function render.PushRenderTarget(target, x, y, width, height)
	engine.push_target(target and texture_name(target, 1), width and (x or 0), y or 0, width, height)
	if engine.suspend_panel_paint then engine.suspend_panel_paint() end
end

function render.PopRenderTarget()
	engine.pop_target()
	if engine.resume_panel_paint then engine.resume_panel_paint() end
end

function render.GetRenderTarget()
	local name = engine.current_target()
	return name and texture(name)
end

function render.Capture(data)
	expect(data, "table", 1)
	local is_jpeg = data.format == "jpeg" or data.format == "jpg"
	if not is_jpeg and data.format ~= "png" then error("the format of a capture is jpeg or png", 2) end
	local scope, width, height = engine.begin_scope(), engine.screen_size()
	engine.push_camera(data.x or 0, data.y or 0, data.w or width, data.h or height)
	capture_pixels()
	engine.end_scope(scope)
	return (engine.encode_pixels(is_jpeg and (data.quality or 90), data.alpha ~= false))
end

local material, override, left_by_model
function render.SetMaterial(chosen) material, left_by_model = material_id(chosen), nil end
function engine.bound_material() return material or engine.name_material("vgui/white") end
function render.DrawScreenQuad() engine.screen_quad(engine.bound_material()) end
function render.DrawScreenQuadEx(x, y, w, h) engine.screen_quad(engine.bound_material(), x, y, w, h) end

-- Scripts end an override with nil, 0, false or an empty string.
local function overriding(chosen) return type(chosen) == "userdata" and material_id(chosen) or nil end

function render.MaterialOverride(chosen)
	local id = overriding(chosen)
	engine.override_material(id)
	override, left_by_model = id and chosen, nil
end

-- A model leaves the override bound, which is how PAC3 dresses its meshes.
function engine.note_model_drawn() left_by_model = override end
function engine.material_left_by_model() return left_by_model and engine.has_override() and left_by_model end

function render.MaterialOverrideByIndex(index, chosen) engine.override_submaterial(index, overriding(chosen)) end
render.ModelMaterialOverride, render.BrushMaterialOverride = render.MaterialOverride, render.MaterialOverride

function render.OverrideBlendFunc(is_on, source, destination, source_alpha, destination_alpha)
	override_blend(is_on, source, destination, 0, source_alpha, destination_alpha, 0)
end

function render.PushCustomClipPlane(normal, distance)
	local x, y, z = unpack_vector(normal, 1)
	engine.push_clip_plane(x, y, z, distance)
end

-- The picture's alpha never holds depth.
function render.SetWriteDepthToDestAlpha(is_on)
	if is_on then engine.missing("render.SetWriteDepthToDestAlpha (true)") end
end

render.SetAmbientLight = reset_lighting
function render.SetLightingOrigin(origin) engine.set_lighting_origin(unpack_vector(origin, 1)) end
function render.GetAmbientLightColor() return (vector(engine.sky_light())) end
function render.GetLightColor(at) return (vector(engine.light_at(unpack_vector(at, 1)))) end

function render.ComputeLighting(at, normal)
	local x, y, z = unpack_vector(at, 1)
	return (vector(engine.light_at(x, y, z, unpack_vector(normal, 2))))
end

function render.SetLocalModelLights(lights)
	engine.set_local_light(0, 0)
	for index, light in ipairs(lights or {}) do
		local none = vector(0, 0, 0)
		local at, way, color, half = light.pos or none, light.dir or none, light.color or none, light.fiftyPercentDistance
		engine.set_local_light(index - 1, light.type or 1, at.x, at.y, at.z, way.x, way.y, way.z, color.x, color.y, color.z,
			light.constantFalloff or 1, light.linearFalloff or 0, half and half ^ -2 or light.quadraticFalloff or 0,
			light.zeroPercentDistance or light.range or 0, light.innerAngle or 45, light.outerAngle or 45)
	end
end

-- Of the three scales only the first, the output's, is a script's to set.
function render.GetToneMappingScaleLinear() return (vector(engine.exposure(), 1, 1)) end
function render.SetToneMappingScaleLinear(scales) engine.set_exposure((unpack_vector(scales, 1))) end

local fog, set_fog = engine.fog, engine.set_fog
function render.FogMode(mode) set_fog(mode) end
function render.FogColor(r, g, b) set_fog(nil, r, g, b) end
function render.FogStart(depth) set_fog(nil, nil, nil, nil, depth) end
function render.FogEnd(depth) set_fog(nil, nil, nil, nil, nil, depth) end
function render.FogMaxDensity(density) set_fog(nil, nil, nil, nil, nil, nil, density) end
function render.SetFogZ(height) set_fog(nil, nil, nil, nil, nil, nil, nil, engine.number(height, 1)) end
function render.GetFogMode() return (fog()) end

function render.GetFogColor()
	local _, r, g, b = fog()
	return r, g, b
end

function render.GetFogDistances()
	local near, far, _, height = select(5, fog())
	return near, far, height
end
