-- The frame of a realm besides the game's, and what it tells the game realm.
local engine = ...
if not engine.guest then return end
local call_library, fire, hook, pack, scoped = engine.call_library, engine.fire, engine.drawing_hook, engine.pack, engine.scoped
local real_time, globals, ENTITY = RealTime, _G, FindMetaTable("Entity")
local collectgarbage, ipairs, next, pcall, rawget, type = collectgarbage, ipairs, next, pcall, rawget, engine.raw_type
local index_of, eye_pos, eye_angles = ENTITY.EntIndex, ENTITY.EyePos, ENTITY.EyeAngles

local DRAWING_HOOKS = {
	"PreRender", "RenderScene", "PreDrawOpaqueRenderables", "PostDrawOpaqueRenderables", "PreDrawTranslucentRenderables",
	"PostDrawTranslucentRenderables", "PreDrawEffects", "RenderScreenspaceEffects", "PostDrawEffects", "PreDrawHUD",
	"HUDPaintBackground", "HUDPaint", "HUDDrawScoreBoard", "PostDrawHUD", "DrawOverlay", "PostRenderVGUI", "PostRender",
}
-- Answers that have not changed are sent again this often, to show that they still hold.
local REPEAT_SECONDS, COST_SECONDS = 0.1, 1

local function tell(...) return (engine.post_to_game(pack(...))) end
engine.tell_game = tell

local function nothing() end

-- The game realm's gamemode draws its HUD, and shows chat and pickups. This one is only there to be called.
function engine.disarm(gamemode)
	for _, names in ipairs({ DRAWING_HOOKS, engine.relayed_hooks, engine.answered_hooks }) do
		for _, name in ipairs(names) do gamemode[name] = nothing end
	end
end

-- The server's entities that think and are drawn here. Those of the client's own always do.
local claimed = setmetatable({}, { __mode = "k" })
function engine.claim(entity, is_claimed)
	claimed[entity] = is_claimed or nil
	if is_claimed and engine.handle_of(entity) then engine.script_entity(entity) end
end

function engine.is_ours(entity) return claimed[entity] or index_of(entity) < 0 end

local function is_addons(func) return type(func) == "function" and not engine.is_games_own(engine.owner_of(func)) end

engine.on_entity("created", function(entity)
	local fields = engine.table_of(entity)
	if index_of(entity) < 0 then return engine.script_entity(entity) end
	if engine.guest == "addon" and (is_addons(fields.Draw) or is_addons(fields.Think)) then claimed[entity] = true end
end)

local function ours_in_sight()
	local list = {}
	for _, entity in ipairs(engine.entities_in_sight(false)) do
		if engine.is_ours(entity) then list[#list + 1] = entity end
	end
	return list
end

local NO_ANSWERS = pack("answers", {})
local elements, answers, sent, sent_at = {}, {}, NO_ANSWERS, 0
local entities

local function note(name, key, given)
	if given == nil then return end
	answers[name] = answers[name] or {}
	answers[name][key] = given
end

local function fog_from(...)
	if fire(...) then return { engine.fog() } end
end

local function answer_hooks()
	local sky_scale = engine.sky_scale()
	if sky_scale then note("SetupSkyboxFog", 1, scoped(fog_from, "SetupSkyboxFog", 1 / sky_scale)) end
	note("SetupWorldFog", 1, scoped(fog_from, "SetupWorldFog"))
	local own = engine.own_player()
	if engine.handle_of(own) then
		local fov = tonumber(engine.convar("fov_desired"))
		local view = fire("CalcView", own, eye_pos(own), eye_angles(own), fov, 3, 28000)
		if type(view) == "table" then
			note("CalcView", 1, { origin = view.origin, angles = view.angles, fov = view.fov, drawviewer = view.drawviewer })
		end
		note("ShouldDrawLocalPlayer", 1, fire("ShouldDrawLocalPlayer", own))
	end
	for element in next, elements do note("HUDShouldDraw", element, fire("HUDShouldDraw", element)) end
	local is_packed, parcel = pcall(pack, "answers", answers)
	if is_packed and parcel ~= sent then
		sent, sent_at = parcel, real_time()
		engine.post_to_game(parcel)
	end
	answers = {}
end

-- Not as part of drawing, which is skipped while the renderer is behind.
engine.on("think", function()
	if sent == NO_ANSWERS or real_time() < sent_at + REPEAT_SECONDS then return end
	sent_at = real_time()
	engine.post_to_game(sent)
end)

local frames, counted_at, counted_time = 0, 0, engine.cpu_time()

local function tell_cost()
	frames = frames + 1
	if real_time() < counted_at + COST_SECONDS then return end
	local time = engine.cpu_time()
	if counted_at > 0 then tell("cost", (time - counted_time) * 1000 / frames, collectgarbage("count") / 1024) end
	frames, counted_at, counted_time = 0, real_time(), time
end

local function draw_hud()
	hook("PreDrawHUD")
	hook("HUDPaintBackground")
	hook("HUDPaint")
	note("HUDDrawTargetID", 1, hook("HUDDrawTargetID"))
	note("HUDDrawPickupHistory", 1, hook("HUDDrawPickupHistory"))
	note("DrawDeathNotice", 1, hook("DrawDeathNotice", 0.85, 0.04))
	scoped(engine.paint_hud_panels)
	hook("HUDDrawScoreBoard")
	hook("PostDrawHUD")
end

local layers = {
	function()
		engine.begin_drawing()
		engine.find_scripted_entities(false)
		hook("PreRender")
		local x, y, z, pitch, yaw, roll, fov = engine.camera()
		hook("RenderScene", engine.new_vector(x, y, z), engine.new_angle(pitch, yaw, roll), fov)
	end,
	function()
		entities = ours_in_sight()
		hook("PreDrawOpaqueRenderables", false, false, false)
		engine.draw_entities(entities, false)
		hook("PostDrawOpaqueRenderables", false, false, false)
	end,
	function()
		hook("PreDrawTranslucentRenderables", false, false, false)
		engine.draw_entities(entities, true)
		scoped(engine.draw_effects)
		hook("PostDrawTranslucentRenderables", false, false, false)
		hook("PreDrawEffects")
	end,
	function()
		hook("RenderScreenspaceEffects")
		hook("PostDrawEffects")
	end,
	function()
		if engine.is_hud_drawn() then draw_hud() end
	end,
	function()
		scoped(engine.on_panels)
		hook("DrawOverlay")
		hook("PostRenderVGUI")
		hook("PostRender")
		engine.update_dynamic_lights(CurTime(), FrameTime())
		answer_hooks()
		tell_cost()
	end,
}
function engine.on_layer(layer) layers[layer]() end
engine.composite, engine.draw_physgun_beams = nothing, nothing
engine.on("think", engine.think_effects)

-- For each kind of message from the game realm, its function.
local heard = { hook = fire }
engine.game_messages = heard

function heard.elements(all) elements = all end

local function dispatch(kind, ...) heard[kind](...) end
function engine.on_game_message(parcel) dispatch(engine.unpack_parcel(parcel)) end

engine.library("chat").AddText = function(...) tell("chat", ...) end
FindMetaTable("Player").ChatPrint = function(player, words)
	if player == engine.own_player() then tell("chat", engine.text(words, 1)) end
end

engine.on("loaded", function()
	-- The game's own filters follow convars, and the game realm applies them.
	local events = call_library("hook", "GetTable") or {}
	for _, event in ipairs({ "RenderScreenspaceEffects", "PostRender" }) do
		for key, func in next, type(events[event]) == "table" and events[event] or {} do
			local source = type(func) == "function" and engine.debug.getinfo(func, "S").source or ""
			if source:find("^@lua/postprocess/") and not is_addons(func) then call_library("hook", "Remove", event, key) end
		end
	end
	if rawget(globals, "hook") then tell("ready") end
end)
