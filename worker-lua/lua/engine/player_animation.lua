-- Players' bodies: the hooks through which a gamemode chooses their sequence, and gestures.
local engine = ...
local ENTITY, PLAYER = engine.new_class("Entity"), engine.new_class("Player")
local fire, is_hooked, handle, object_of = engine.fire, engine.is_hooked, engine.checked_handle, engine.object_of
local act, layer, set_layer, start_layer = engine.player_action, engine.layer, engine.set_layer, engine.start_layer
local number, vector, type = engine.number, engine.new_vector, engine.raw_type

local MAIN, SEQUENCE, CYCLE, WEIGHT = false, 1, 2, 4
local CUSTOM, FLINCH, CANCEL = GESTURE_SLOT_CUSTOM, GESTURE_SLOT_FLINCH, PLAYERANIMEVENT_CANCEL
local ATTACK, SECONDARY, RELOAD = PLAYERANIMEVENT_ATTACK_PRIMARY, PLAYERANIMEVENT_ATTACK_SECONDARY, PLAYERANIMEVENT_RELOAD
local GESTURE, GESTURE_SEQUENCE = PLAYERANIMEVENT_CUSTOM_GESTURE, PLAYERANIMEVENT_CUSTOM_GESTURE_SEQUENCE
local WHOLE, WHOLE_SEQUENCE = PLAYERANIMEVENT_CUSTOM, PLAYERANIMEVENT_CUSTOM_SEQUENCE
local ACTIONS = { [PLAYER_ATTACK1] = ATTACK, [PLAYER_RELOAD] = RELOAD, [PLAYER_JUMP] = PLAYERANIMEVENT_JUMP }
local FLINCHES = {}
for part in ("CHEST HEAD LEFTARM RIGHTARM LEFTLEG RIGHTLEG"):gmatch("%u+") do
	FLINCHES[_G["PLAYERANIMEVENT_FLINCH_" .. part]] = _G["ACT_MP_GESTURE_FLINCH_" .. part]
end

-- A sequence that a player plays once, whatever the gamemode chooses: its number and its end.
local interludes = setmetatable({}, { __mode = "k" })
local now = CurTime

local function sequence_for(player, body, activity)
	local translated = fire("TranslateActivity", player, activity)
	local name = engine.activity_name(type(translated) == "number" and translated or activity)
	return name and engine.select_sequence(body, name, 0)
end

local function chosen_sequence(player, body, x, y, z)
	local activity, sequence = fire("CalcMainActivity", player, vector(x, y, z))
	local interlude = interludes[player]
	if interlude and now() < interlude.ends then return interlude.sequence end
	if type(sequence) == "number" and sequence >= 0 then return sequence end
	return type(activity) == "number" and sequence_for(player, body, activity)
end

-- If the model lacks what is chosen, the engine chooses.
function engine.on_player_body(body, x, y, z)
	local player = object_of(body)
	if not (is_hooked("CalcMainActivity") or is_hooked("UpdateAnimation") or interludes[player]) then return end
	local speed = engine.animate_body(body, chosen_sequence(player, body, x, y, z))
	fire("UpdateAnimation", player, vector(x, y, z), speed)
end

local function gesture(player, slot, activity, ends)
	local sequence = sequence_for(player, handle(player), activity)
	if sequence then start_layer(handle(player), slot, sequence, 0, ends) end
end

function engine.on_player_action(body, event, data)
	local player = object_of(body)
	if fire("DoAnimationEvent", player, event, data) ~= nil then return engine.swallow_animation_event() end
	if event == GESTURE or FLINCHES[event] then
		gesture(player, FLINCHES[event] and FLINCH or CUSTOM, FLINCHES[event] or data, true)
	elseif event == GESTURE_SEQUENCE then
		start_layer(body, CUSTOM, data, 0, true)
	elseif event == WHOLE or event == WHOLE_SEQUENCE then
		local sequence = event == WHOLE_SEQUENCE and data or sequence_for(player, body, data)
		interludes[player] = sequence and { sequence = sequence, ends = now() + (engine.sequence_duration(body, sequence) or 0) }
		if sequence then set_layer(body, MAIN, CYCLE, 0) end
	elseif event == CANCEL then
		interludes[player] = nil
	end
end

function PLAYER:AnimRestartGesture(slot, activity, ends) gesture(self, number(slot, 1), number(activity, 2), ends) end
function PLAYER:AnimResetGestureSlot(slot) set_layer(handle(self), number(slot, 1), WEIGHT, 0) end
function PLAYER:AnimSetGestureSequence(slot, sequence) set_layer(handle(self), number(slot, 1), SEQUENCE, number(sequence, 2)) end
function PLAYER:AnimRestartMainSequence() set_layer(handle(self), MAIN, CYCLE, 0) end

-- A slot that has never played stays empty.
function PLAYER:AnimSetGestureWeight(slot, weight)
	local sequence, _, _, before = layer(handle(self), number(slot, 1))
	if sequence and (before > 0 or sequence > 0) then set_layer(handle(self), slot, WEIGHT, number(weight, 2)) end
end

function PLAYER:AddVCDSequenceToGestureSlot(slot, sequence, cycle, ends)
	start_layer(handle(self), number(slot, 1), number(sequence, 2), number(cycle, 3), ends)
end

function PLAYER:DoAnimationEvent(activity) act(handle(self), GESTURE, number(activity, 1)) end
function PLAYER:DoCustomAnimEvent(event, data) act(handle(self), number(event, 1), number(data, 2, 0)) end
function PLAYER:DoAttackEvent() act(handle(self), ATTACK, 0) end
function PLAYER:DoSecondaryAttack() act(handle(self), SECONDARY, 0) end
function PLAYER:DoReloadEvent() act(handle(self), RELOAD, 0) end

function ENTITY:SetAnimation(animation)
	local body, event = handle(self), ACTIONS[number(animation, 1)]
	if event then act(body, event, 0) end
end
