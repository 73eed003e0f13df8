local ORDER = "PreRender RenderScene DrawMonitors PreDrawSkyBox PostDraw2DSkyBox PostDrawSkyBox SetupWorldFog "
	.. "PreDrawOpaqueRenderables PostDrawOpaqueRenderables PreDrawTranslucentRenderables PostDrawTranslucentRenderables "
	.. "PreDrawEffects RenderScreenspaceEffects PostDrawEffects PreDrawHUD HUDPaintBackground HUDPaint HUDDrawScoreBoard "
	.. "PostDrawHUD DrawOverlay PostRenderVGUI PostRender"
local fired, last, refusing = {}, nil, nil
for name in ORDER:gmatch("%S+") do
	hook.Add(name, "order", function()
		if name == "PreRender" then fired, last = {}, table.concat(fired, " ") end
		fired[#fired + 1] = name
		if name == refusing then return true end
	end)
end

for name, left_out in pairs({
	none = "",
	PreRender = " .*",
	RenderScene = " DrawMonitors.* PostDrawHUD",
	PreDrawSkyBox = " PostDraw2DSkyBox PostDrawSkyBox",
	PreDrawOpaqueRenderables = " PostDrawOpaqueRenderables",
	PreDrawTranslucentRenderables = " PostDrawTranslucentRenderables",
}) do
	refusing = name
	test.frames(3)
	test.equal(last, (ORDER:gsub(left_out, "", 1)))
end
refusing = nil

local is_kept = false
hook.Add("SetupWorldFog", "fog", function()
	render.FogMode(MATERIAL_FOG_LINEAR)
	render.FogEnd(700)
	return is_kept or nil
end)
test.during("PostDrawOpaqueRenderables", function() test.equal(render.GetFogMode(), 0) end)
is_kept = true
test.during("PostDrawOpaqueRenderables", function() test.equal(select(2, render.GetFogDistances()), 700) end)
test.during("HUDPaint", function() test.equal(render.GetFogMode(), 0) end)

hook.Add("SetupWorldFog", "fog", function()
	render.SetFogZ(-12)
	render.FogMode(MATERIAL_FOG_LINEAR_BELOW_FOG_Z)
	render.FogEnd(700)
	return true
end)
test.during("PostDrawOpaqueRenderables", function()
	test.equal(render.GetFogMode(), MATERIAL_FOG_LINEAR_BELOW_FOG_Z)
	test.equal(select(3, render.GetFogDistances()), -12)
	render.SetToneMappingScaleLinear(Vector(0.5, 0, 0))
	test.equal(render.GetToneMappingScaleLinear(), Vector(0.5, 1, 1))
end)
test.during("HUDPaint", function() test.equal(render.GetToneMappingScaleLinear().x, GetConVar("r_exposure"):GetFloat()) end)
