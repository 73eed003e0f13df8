-- The order in which a frame draws and fires its hooks.
local engine = ...
local begin_scope, end_scope, draw_pass, fire = engine.begin_scope, engine.end_scope, engine.draw_pass, engine.fire
local clear, error, frame_time, now, pcall = render.Clear, error, FrameTime, CurTime, pcall

local SKY, WORLD, OPAQUE, TRANSLUCENT = 1, 2, 3, 4
local NOTHING = {}
-- Where other realms draw.
local LAYER = { OPAQUE = 2, TRANSLUCENT = 3, EFFECTS = 4, HUD = 5, PANELS = 6 }
-- Whether scripts have said that the scene, or all of the frame, is not to be drawn.
local is_scene_skipped, is_frame_skipped, is_in_hud = false, false, false

local function closing(scope, ...)
	end_scope(scope)
	return ...
end

-- Whatever render state the function leaves behind is undone.
local function scoped(func, ...)
	if func then return closing(begin_scope(), func(...)) end
end
engine.scoped = scoped

-- Each of an event's hooks starts from the same render state.
local tidied = engine.tidied_events

function engine.tidy(name)
	end_scope(tidied[name])
	begin_scope()
end

local function leaving(name, outer, ...)
	end_scope(tidied[name])
	tidied[name] = outer
	return ...
end

local function hook(name, ...)
	local outer = tidied[name]
	tidied[name] = begin_scope()
	return leaving(name, outer, fire(name, ...))
end

engine.drawing_hook = hook

local function fog_from(...)
	if fire(...) then return engine.fog() end
end

-- The fog that a hook sets lasts, if the hook says so.
local function set_up_fog(...)
	local mode, r, g, b, near, far, density, height = scoped(fog_from, ...)
	if mode then engine.set_fog(mode, r, g, b, near, far, density, height) end
end

local function draw_sky()
	local scale = engine.sky_scale()
	if scale then set_up_fog("SetupSkyboxFog", 1 / scale) end
	draw_pass(SKY)
end

-- The hooks are told whether depth alone, the sky, or the 3D sky is being drawn.
local function draw_world(shows_viewer)
	if not hook("PreDrawSkyBox") then
		scoped(draw_sky)
		hook("PostDraw2DSkyBox")
		hook("PostDrawSkyBox")
	end
	set_up_fog("SetupWorldFog")
	draw_pass(WORLD)
	local entities = engine.entities_in_sight(shows_viewer)
	if not hook("PreDrawOpaqueRenderables", false, false, false) then
		draw_pass(OPAQUE)
		engine.draw_entities(entities, false)
		engine.composite(LAYER.OPAQUE)
		hook("PostDrawOpaqueRenderables", false, false, false)
	end
	if not hook("PreDrawTranslucentRenderables", false, false, false) then
		draw_pass(TRANSLUCENT)
		engine.draw_entities(entities, true)
		engine.composite(LAYER.TRANSLUCENT)
		scoped(engine.draw_effects)
		hook("PostDrawTranslucentRenderables", false, false, false)
	end
end

local function draw_hud()
	if is_in_hud then return end
	is_in_hud = true
	hook("PreDrawHUD")
	local is_wanted = not engine.hud_should_draw or scoped(engine.hud_should_draw, "CHudGMod")
	if is_wanted then hook("HUDPaintBackground") end
	scoped(engine.draw_hud)
	if is_wanted then
		hook("HUDPaint")
		engine.composite(LAYER.HUD)
		scoped(engine.paint_hud_panels)
		hook("HUDDrawScoreBoard")
	end
	hook("PostDrawHUD")
	is_in_hud = false
end

function render.RenderHUD(x, y, width, height)
	local scope = begin_scope()
	engine.push_camera(x, y, width, height)
	draw_hud()
	end_scope(scope)
end

local function draw_view(view)
	engine.start_3d(view)
	clear(0, 0, 0, 255, true, true)
	local scope = begin_scope()
	draw_world(view.drawviewer or fire("ShouldDrawLocalPlayer", engine.own_player()))
	if view.drawviewmodel ~= false then scoped(engine.draw_view_models) end
	hook("PreDrawEffects")
	end_scope(scope)
	if view.dopostprocess then hook("RenderScreenspaceEffects") end
	hook("PostDrawEffects")
	if view.drawhud then
		engine.push_camera()
		draw_hud()
	end
end

function render.RenderView(view)
	if view ~= nil then engine.expect(view, "table", 1) end
	if not engine.begin_view() then return end
	local scope = begin_scope()
	local is_drawn, problem = pcall(draw_view, view or NOTHING)
	end_scope(scope)
	if not is_drawn then error(problem, 0) end
end

local function start()
	engine.begin_drawing()
	is_in_hud = false
	engine.find_scripted_entities(engine.find_proxies())
	is_frame_skipped = hook("PreRender")
end

local function draw_scene()
	local x, y, z, pitch, yaw, roll, fov = engine.camera()
	is_scene_skipped = is_frame_skipped or hook("RenderScene", engine.new_vector(x, y, z), engine.new_angle(pitch, yaw, roll), fov)
	if is_scene_skipped then return engine.finish_world() end
	hook("DrawMonitors")
	engine.run_map_proxies()
	local scope = begin_scope()
	draw_world(false)
	engine.draw_debug_shapes()
	scoped(engine.draw_view_models)
	hook("PreDrawEffects")
	end_scope(scope)
	engine.finish_world()
	hook("RenderScreenspaceEffects")
	engine.composite(LAYER.EFFECTS)
	hook("PostDrawEffects")
end

local function draw_interface()
	if not is_frame_skipped then
		if engine.is_hud_drawn() and not is_scene_skipped then draw_hud() end
		engine.draw_debug_texts()
		engine.composite(LAYER.PANELS)
		scoped(engine.on_panels)
		hook("DrawOverlay")
		hook("PostRenderVGUI")
		hook("PostRender")
	end
	engine.update_dynamic_lights(now(), frame_time())
end

local stages = { start, draw_scene, draw_interface }
function engine.on_stage(stage) stages[stage]() end
