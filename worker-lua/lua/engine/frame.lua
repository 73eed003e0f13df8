-- The order in which a frame draws and fires its hooks.
local engine = ...
local begin_scope, end_scope, draw_pass = engine.begin_scope, engine.end_scope, engine.draw_pass

local SKY, WORLD, OPAQUE, TRANSLUCENT = 1, 2, 3, 4

local function closing(scope, ...)
	engine.forget_render_state()
	end_scope(scope)
	return ...
end

-- Whatever render state the function leaves behind is undone.
local function scoped(func, ...)
	if func then return closing(begin_scope(), func(...)) end
end

local function hook(...) return scoped(engine.fire or engine.on_hook, ...) end

function engine.draw_world()
	hook("PreDrawSkyBox")
	draw_pass(SKY)
	hook("PostDraw2DSkyBox")
	hook("PostDrawSkyBox")
	draw_pass(WORLD)
	hook("PreDrawOpaqueRenderables", false, false, false)
	draw_pass(OPAQUE)
	hook("PostDrawOpaqueRenderables", false, false, false)
	hook("PreDrawTranslucentRenderables", false, false, false)
	draw_pass(TRANSLUCENT)
	scoped(engine.draw_effects)
	hook("PostDrawTranslucentRenderables", false, false, false)
end

local function draw_scene()
	engine.draw_world()
	scoped(engine.draw_view_models)
	hook("PreDrawEffects")
	engine.finish_world()
	hook("RenderScreenspaceEffects")
	hook("PostDrawEffects")
end

local function draw_hud()
	if engine.is_hud_drawn() then
		hook("PreDrawHUD")
		hook("HUDPaintBackground")
		scoped(engine.draw_hud)
		hook("HUDPaint")
		scoped(engine.paint_hud_panels)
		hook("PostDrawHUD")
	end
	scoped(engine.on_panels)
	hook("PostRender")
end

local stages = { function() hook("PreRender") end, draw_scene, draw_hud }
function engine.on_stage(stage) stages[stage]() end
