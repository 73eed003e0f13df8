-- The numbers of activities and of named animation events. Models know both by name.
local engine = ...
local text, number = engine.text, engine.number

-- Of each kind. Models' own get the next free numbers when they are first met.
local MOST_PRIVATE = 16384

local function registry(first_private)
	local names, numbers, free = {}, {}, first_private
	return names, numbers, function(name)
		name = name:upper()
		if not numbers[name] and free < first_private + MOST_PRIVATE then
			names[free], numbers[name], free = name, free, free + 1
		end
		return numbers[name] or -1
	end
end

local names, numbers, register = registry(LAST_SHARED_ACTIVITY)
for name, value in pairs(_G) do
	if name:find("^ACT_") then names[value], numbers[name] = name, value end
end

function engine.activity_name(activity) return names[activity] end
function engine.activity_number(name) return name == "" and -1 or numbers[name] or register(name) end

function util.GetActivityNameByID(activity) return names[number(activity, 1)] end

function util.GetActivityIDByName(name)
	name = text(name, 1):upper()
	return numbers[name] or engine.is_activity_in_use(name) and register(name) or -1
end

local STEMS = {
	[ACT_MP_STAND_IDLE] = "IDLE", [ACT_MP_WALK] = "WALK", [ACT_MP_RUN] = "RUN", [ACT_MP_CROUCH_IDLE] = "IDLE_CROUCH",
	[ACT_MP_CROUCHWALK] = "WALK_CROUCH", [ACT_MP_JUMP] = "JUMP", [ACT_MP_SWIM] = "SWIM", [ACT_MP_SWIM_IDLE] = "SWIM_IDLE",
	[ACT_MP_ATTACK_STAND_PRIMARYFIRE] = "GESTURE_RANGE_ATTACK", [ACT_MP_ATTACK_CROUCH_PRIMARYFIRE] = "GESTURE_RANGE_ATTACK",
	[ACT_MP_RELOAD_STAND] = "GESTURE_RELOAD", [ACT_MP_RELOAD_CROUCH] = "GESTURE_RELOAD",
}

-- A player's activity with a hold type such as "pistol", if there is such a one.
function engine.hold_activity(activity, hold_type)
	return STEMS[activity] and numbers["ACT_HL2MP_" .. STEMS[activity] .. "_"
		.. (hold_type == "smg" and "SMG1" or hold_type:upper())]
end

local EVENTS = [[EMPTY NPC_LEFTFOOT NPC_RIGHTFOOT NPC_BODYDROP_LIGHT NPC_BODYDROP_HEAVY NPC_SWISHSOUND NPC_180TURN
	NPC_ITEM_PICKUP NPC_WEAPON_DROP NPC_WEAPON_SET_SEQUENCE_NAME NPC_WEAPON_SET_SEQUENCE_NUMBER NPC_WEAPON_SET_ACTIVITY
	NPC_HOLSTER NPC_DRAW NPC_WEAPON_FIRE CL_PLAYSOUND SV_PLAYSOUND CL_STOPSOUND START_SCRIPTED_EFFECT STOP_SCRIPTED_EFFECT
	CLIENT_EFFECT_ATTACH MUZZLEFLASH NPC_MUZZLEFLASH THUMPER_THUMP AMMOCRATE_PICKUP_AMMO NPC_RAGDOLL NPC_ADDGESTURE
	NPC_RESTARTGESTURE NPC_ATTACK_BROADCAST NPC_HURT_INTERACTION_PARTNER NPC_SET_INTERACTION_CANTDIE SV_DUSTTRAIL
	CL_CREATE_PARTICLE_EFFECT RAGDOLL CL_ENABLE_BODYGROUP CL_DISABLE_BODYGROUP CL_BODYGROUP_SET_VALUE]]

local event_names, event_numbers, register_event = registry(0)
for name in EVENTS:gmatch("%S+") do register_event("AE_" .. name) end
engine.event_number = register_event

function util.GetAnimEventNameByID(event) return event_names[number(event, 1)] end
function util.GetAnimEventIDByName(name) return event_numbers[text(name, 1):upper()] or -1 end
