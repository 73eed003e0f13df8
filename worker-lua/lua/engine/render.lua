-- The parts of `render` that take tables and objects.
local engine = ...
local expect, material_id, texture, texture_name = engine.expect, engine.material_id, engine.texture, engine.texture_name
local error, unpack = error, unpack

for getter, name in pairs({
	GetBloomTex0 = "_rt_smallfb0",
	GetBloomTex1 = "_rt_smallfb1",
	GetSmallTex0 = "_rt_smallfb0",
	GetSmallTex1 = "_rt_smallfb1",
	GetMoBlurTex0 = "s_pmoblurtex0",
	GetMoBlurTex1 = "s_pmoblurtex1",
	GetRefractTexture = "_rt_poweroftwofb",
	GetPowerOfTwoTexture = "_rt_poweroftwofb",
}) do
	render[getter] = function() return (texture(name)) end
end

function render.GetScreenEffectTexture(index) return (texture(index == 1 and "_rt_fullframefb1" or "_rt_fullframefb")) end
function render.UpdateScreenEffectTexture() engine.copy_to_target("_rt_fullframefb") end
function render.UpdateRefractTexture() engine.copy_to_target("_rt_poweroftwofb") end
function render.CopyRenderTargetToTexture(target) engine.copy_to_target(texture_name(target)) end
function render.PushRenderTarget(target, ...) engine.push_target(target and texture_name(target), ...) end
function render.SetRenderTarget(target) engine.set_target(target and texture_name(target)) end

function render.GetRenderTarget()
	local name = engine.current_target()
	return name and texture(name)
end

local material
function render.SetMaterial(chosen) material = material_id(chosen) end
function engine.bound_material() return material or error("render.SetMaterial has not been called", 3) end
function render.DrawScreenQuad() engine.screen_quad(engine.bound_material()) end
function render.DrawScreenQuadEx(x, y, w, h) engine.screen_quad(engine.bound_material(), x, y, w, h) end
function render.MaterialOverride(chosen) engine.override_material(chosen and chosen ~= 0 and material_id(chosen) or nil) end
render.ModelMaterialOverride = render.MaterialOverride

function render.Model(settings)
	local origin, angles = settings.pos or Vector(), settings.angle or Angle()
	engine.draw_model(settings.model or "models/error.mdl", origin.x, origin.y, origin.z, angles:Unpack())
end

local STACK_LIMIT, CLIP_PLANE_LIMIT = 64, 6
local planes, is_clipping, filters = {}, false, {}

function engine.forget_render_state()
	if #planes + #filters > 0 then planes, filters = {}, {} end
	is_clipping = false
end

local function send_planes() engine.set_clip_planes(unpack(planes, 1, is_clipping and #planes or 0)) end

function render.EnableClipping(enable)
	local before = is_clipping
	is_clipping = enable and true or false
	send_planes()
	return before
end

function render.PushCustomClipPlane(normal, distance)
	expect(normal, "Vector", 1)
	expect(distance, "number", 2)
	local last = #planes
	if last == 4 * CLIP_PLANE_LIMIT then error("there are at most " .. CLIP_PLANE_LIMIT .. " clip planes", 2) end
	planes[last + 1], planes[last + 2], planes[last + 3], planes[last + 4] = normal.x, normal.y, normal.z, distance
	send_planes()
end

function render.PopCustomClipPlane()
	for _ = 1, 4 do planes[#planes] = nil end
	send_planes()
end

function render.PushFilterMag(filter)
	if #filters == STACK_LIMIT then error("too many filters are pushed", 2) end
	filters[#filters + 1] = filter == 1
	engine.set_point_filter(filters[#filters])
end

function render.PopFilterMag()
	filters[#filters] = nil
	engine.set_point_filter(filters[#filters])
end

engine.on("frame", engine.forget_render_state)
