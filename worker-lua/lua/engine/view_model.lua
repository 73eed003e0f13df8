-- View models and the hands on them: where they are each frame, and their drawing.
local engine = ...
local ENTITY, PLAYER, WEAPON = engine.new_class("Entity", 9), engine.new_class("Player", 9), engine.new_class("Weapon", 9)
local object_of, handle, table_of = engine.object_of, engine.checked_handle, engine.table_of
local call, fire, vector, angle = engine.call_method, engine.fire, engine.new_vector, engine.new_angle
local prop, prop_setter = engine.prop, engine.prop_setter
local active_weapon, model_of, cull_mode = PLAYER.GetActiveWeapon, ENTITY.GetModel, render.CullMode
local push_matrix, pop_matrix, new_matrix = cam.PushModelMatrix, cam.PopModelMatrix, engine.new_matrix
local band, bor, bxor, rawget, tonumber, NULL = bit.band, bit.bor, bit.bxor, rawget, tonumber, NULL

local PLACES, NO_DRAW, FLAGS, FLIPS = 3, EF_NODRAW, STUDIO_RENDER, { [0] = "ViewModelFlip", "ViewModelFlip1", "ViewModelFlip2" }

local view_models, place_of = prop("m_hViewModel", "entity"), prop("m_nViewModelIndex", "int")
local effects_of, set_effects = prop("m_fEffects", "int"), prop_setter("m_fEffects", "int")
local owner_of, set_weapon = prop("m_hOwner", "entity"), prop_setter("m_hWeapon", "entity")

local function view_model(player, place) return (view_models(player, engine.number(place, 1, 0))) end
local function is_hidden(model) return band(effects_of(model), NO_DRAW) ~= 0 end

PLAYER.GetViewModel = view_model
PLAYER.GetHands, PLAYER.SetHands = prop("m_Hands", "entity"), prop_setter("m_Hands", "entity")
local hands_of = PLAYER.GetHands

function PLAYER:DrawViewModel(is_drawn, place)
	local model = view_model(self, place)
	if model == NULL then return end
	set_effects(model, bxor(bor(effects_of(model), NO_DRAW), is_drawn and NO_DRAW or 0))
end

function ENTITY:ViewModelIndex()
	if engine.is_view_model(handle(self)) then return (place_of(self)) end
end

function ENTITY:SendViewModelMatchingSequence(sequence) engine.play_in_view(handle(self), engine.number(sequence, 1)) end

local set_model = ENTITY.SetModel
function ENTITY:SetWeaponModel(model, weapon)
	set_model(self, model)
	set_weapon(self, weapon or NULL)
end

function WEAPON:IsWeaponVisible()
	local owner = owner_of(self)
	local model = owner ~= NULL and view_model(owner, place_of(self)) or NULL
	return not is_hidden(model ~= NULL and model or self)
end

-- Whose view models this frame shows, with which weapon, through which field of view, and from where.
local viewer, weapon, fov, eyes, rightward = NULL, NULL, 0, nil, nil
local models = {}

local function place_view_models()
	local fields = table_of(weapon)
	local x, y, z, pitch, yaw, roll, x2, y2, z2, pitch2, yaw2, roll2 =
		engine.sway_view_model(tonumber(fields.BobScale) or 1, tonumber(fields.SwayScale) or 1)
	if not x then return false end
	-- It zooms along with the view.
	fov = (tonumber(fields.ViewModelFOV) or tonumber(engine.convar("viewmodel_fov") or "") or 54) + engine.view_zoom()
	eyes, rightward = vector(x, y, z), angle(pitch, yaw, roll):Right()
	for place = 0, PLACES - 1 do
		local model = view_model(viewer, place)
		local name = model ~= NULL and model_of(model) or ""
		if name ~= (models[place] or "") and model ~= NULL then fire("OnViewModelChanged", model, models[place] or "", name) end
		models[place] = name
		if name ~= "" then
			local swayed, nodded = vector(x2, y2, z2), angle(pitch2, yaw2, roll2)
			local at, facing = fire("CalcViewModelView", weapon, model, vector(x, y, z), angle(pitch, yaw, roll), swayed, nodded)
			if not rawget(_G, "GAMEMODE") or not GAMEMODE.CalcViewModelView then
				at, facing = call(weapon, "GetViewModelPosition", at or swayed, facing or nodded)
			end
			at, facing = engine.is_vector(at) and at or swayed, engine.is_angle(facing) and facing or nodded
			if table_of(model) then engine.place_view_model(handle(model), at.x, at.y, at.z, facing.x, facing.y, facing.z, fov) end
		end
	end
	return true
end

function engine.on_weapon_frame()
	local me = engine.own_player()
	local own = me ~= NULL and active_weapon(me) or NULL
	engine.follow_own_weapon(own)
	for _, held in ipairs(engine.objects_of(engine.held_scripted_weapons())) do
		if table_of(held) then engine.follow_weapon(held) end
	end
	viewer = object_of(engine.first_person())
	weapon = viewer ~= NULL and active_weapon(viewer) or NULL
	if weapon ~= NULL and not place_view_models() then weapon = NULL end
	if table_of(own) then engine.scoped(call, own, "RenderScreen") end
	engine.think_effects()
end

-- Reflects in the plane through the eyes that parts left from right.
local function mirror()
	local x, y, z, away = rightward.x, rightward.y, rightward.z, 2 * rightward:Dot(eyes)
	return (new_matrix(1 - 2 * x * x, -2 * x * y, -2 * x * z, away * x, -2 * x * y, 1 - 2 * y * y, -2 * y * z, away * y,
		-2 * x * z, -2 * y * z, 1 - 2 * z * z, away * z, 0, 0, 0, 1))
end

local function draw_view_model(model, is_flipped)
	-- A gamemode calls the weapon's callbacks and draws the hands. Without one, that is done here.
	local gamemode = rawget(_G, "GAMEMODE")
	local is_alone = not gamemode or not gamemode.PostDrawViewModel
	if fire("PreDrawViewModel", model, viewer, weapon, FLAGS) == true then return end
	if is_alone and call(weapon, "PreDrawViewModel", model, weapon, viewer, FLAGS) == true then return end
	if is_flipped then
		push_matrix(mirror())
		cull_mode(1)
	end
	engine.draw_entity_model(model)
	local hands, fields = hands_of(viewer), table_of(weapon)
	if is_alone and hands ~= NULL and fields and fields.UseHands ~= false then engine.draw_entity_model(hands) end
	if is_flipped then cull_mode(0) end
	call(weapon, "ViewModelDrawn", model, FLAGS)
	fire("PostDrawViewModel", model, viewer, weapon, FLAGS)
	if is_alone then call(weapon, "PostDrawViewModel", model, weapon, viewer, FLAGS) end
	if is_flipped then pop_matrix() end
end

function engine.draw_view_models()
	fire("PreDrawViewModels")
	if not table_of(weapon) or not table_of(viewer) or engine.convar("r_drawviewmodel") == "0" then return end
	if engine.is_stowed(viewer) or call(weapon, "ShouldDrawViewModel") == false then return end
	engine.begin_view_model(fov)
	for place = 0, PLACES - 1 do
		local fields = table_of(weapon)
		local model = fields and view_model(viewer, place) or NULL
		if model ~= NULL and models[place] ~= "" and not is_hidden(model) then
			engine.scoped(draw_view_model, model, fields[FLIPS[place]])
		end
	end
	engine.end_view_model()
end
