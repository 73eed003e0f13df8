-- The events that sequences pass. Scripts hear of each first. Sounds and muzzle flashes are played in Rust.
local engine = ...
local call_method, globals, invoke, tonumber = engine.call_method, _G, engine.invoke, tonumber

local ATTACH = {
	start_at_origin = PATTACH_ABSORIGIN, follow_origin = PATTACH_ABSORIGIN_FOLLOW, start_at_attachment = PATTACH_POINT,
	follow_attachment = PATTACH_POINT_FOLLOW,
}

local function set_bodygroup(entity, name, value)
	local group = entity:FindBodygroupByName(name or "")
	if group >= 0 then entity:SetBodygroup(group, value) end
end

local function step(side)
	return function(entity, kind) entity:EmitSound((kind or "NPC_CombineS") .. ".Footstep" .. side) end
end

-- Each takes the entity and the words of the event's options.
local effects = {
	AE_CL_STOPSOUND = function(entity, name) entity:StopSound(name or "") end,
	AE_CL_ENABLE_BODYGROUP = function(entity, name) set_bodygroup(entity, name, 1) end,
	AE_CL_DISABLE_BODYGROUP = function(entity, name) set_bodygroup(entity, name, 0) end,
	AE_CL_BODYGROUP_SET_VALUE = function(entity, name, value) set_bodygroup(entity, name, tonumber(value) or 0) end,
	AE_CL_CREATE_PARTICLE_EFFECT = function(entity, name, how, where)
		if not ATTACH[how] then return end
		globals.ParticleEffectAttach(name, ATTACH[how], entity, tonumber(where) or entity:LookupAttachment(where or ""))
	end,
	[6004] = step("Left"),
	[6005] = step("Right"),
}

local view_model_weapon = engine.prop("m_hWeapon", "entity")

local function is_taken(entity, event, options)
	local position, angles = entity:GetPos(), entity:GetAngles()
	if entity:IsPlayer() then return (engine.fire("PlayerFireAnimationEvent", entity, position, angles, event, options)) end
	local listener = engine.handle_of(view_model_weapon(entity)) and view_model_weapon(entity) or entity
	return (call_method(listener, "FireAnimationEvent", position, angles, event, options, entity))
end

function engine.on_animation_event(handle, number, name, options)
	local entity = engine.object_of(handle)
	if not engine.handle_of(entity) then return end
	if invoke(is_taken, entity, name == "" and number or engine.event_number(name), options) == true then
		return engine.swallow_animation_event()
	end
	local words = options:gmatch("%S+")
	invoke(effects[name == "" and number or name], entity, words(), (words()), (words()))
end
