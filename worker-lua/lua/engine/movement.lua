-- The hooks around a command, from the keys that make it to the steps that are heard.
local engine = ...
local fire, is_hooked, handle_cue, own_player = engine.fire, engine.is_hooked, engine.handle_cue, engine.own_player
local handle_of, object_of, local_player = engine.handle_of, engine.object_of, engine.local_player
local exchange, set, buttons = engine.exchanging, engine.exchange, engine.command_buttons
local command, move, FIELDS = exchange.command, exchange.move, exchange.fields
local band, bxor, ipairs, next, select, type = bit.band, bit.bxor, ipairs, next, select, engine.raw_type
local ENTITY, PLAYER = engine.new_class("Entity"), engine.new_class("Player")

local function ask_weapon(name, ...)
	local handle = engine.own_weapon()
	if handle then return engine.call_method(object_of(handle), name, ...) end
end
engine.ask_own_weapon = ask_weapon

function engine.on_bind(bind, is_down, code)
	if fire("PlayerBindPress", own_player(), bind, is_down, code) or engine.bind_pressed and engine.bind_pressed(bind, is_down) then
		handle_cue()
	end
end

function engine.on_sensitivity(usual_fov)
	local fov = local_player() and engine.fov_of(local_player()) or usual_fov
	local factor = fire("AdjustMouseSensitivity", 0, fov, usual_fov)
	if not is_hooked("AdjustMouseSensitivity") then factor = ask_weapon("AdjustMouseSensitivity", 0, fov, usual_fov) end
	if type(factor) == "number" and factor >= 0 then set(FIELDS.sensitivity, factor) end
end

function engine.on_look(x, y)
	if is_hooked("InputMouseApply") and fire("InputMouseApply", command, x, y, exchange.get_angle(FIELDS.view_angles))
		or (x ~= 0 or y ~= 0) and ask_weapon("FreezeMovement") then
		handle_cue()
	end
end

function engine.on_create_command()
	fire("CreateMove", command)
	fire("StartCommand", own_player(), command)
end

function engine.on_noclip(is_wanted)
	if fire("PlayerNoClip", own_player(), is_wanted) == false then handle_cue() end
end

local function tell_keys(player, ...)
	for place = 1, select("#", ...) do
		local code = select(place, ...)
		if code > 0 then fire("PlayerButtonDown", player, code) else fire("PlayerButtonUp", player, -code) end
	end
end

local function tell_buttons(player)
	local now, before = buttons()
	local changed = bxor(now, before)
	while changed ~= 0 do
		local key = band(changed, -changed)
		fire(band(now, key) ~= 0 and "KeyPress" or "KeyRelease", player, key)
		changed = bxor(changed, key)
	end
end

local choosy = setmetatable({}, { __mode = "k" })
function ENTITY:SetCustomCollisionCheck(is_on) choosy[self] = is_on and true or nil end
function ENTITY:GetCustomCollisionCheck() return choosy[self] or false end

local function choose_obstacles(player)
	for _, handle in ipairs({ engine.neighbours() }) do
		local other = object_of(handle)
		if (choosy[player] or choosy[other]) and fire("ShouldCollide", player, other) == false then engine.pass_through(handle) end
	end
end

function engine.on_begin_move()
	local player, vehicle = own_player(), engine.own_vehicle()
	tell_keys(player, engine.command_keys())
	tell_buttons(player)
	exchange.begin_move()
	fire("SetupMove", player, move, command)
	if vehicle then fire("VehicleMove", player, object_of(vehicle), move) else fire("PlayerTick", player, move) end
	if fire("Move", player, move) then return (handle_cue()) end
	exchange.limit_speed()
	if next(choosy) then choose_obstacles(player) end
end

function engine.on_finish_move(has_jumped, fall_speed)
	local player = own_player()
	if has_jumped then fire("OnPlayerJump", player, engine.jump_power()) end
	if fall_speed and fire("OnPlayerHitGround", player, engine.is_wet(), false, fall_speed) then engine.soften_landing() end
	if fire("FinishMove", player, move) then handle_cue() end
end

function engine.on_moved() fire("PlayerPostThink", own_player()) end

function engine.on_footstep(handle, sound, volume, footing, is_walking, is_left)
	local player = object_of(handle)
	local milliseconds = fire("PlayerStepSoundTime", player, footing, is_walking)
	if type(milliseconds) == "number" then set(FIELDS.step_seconds, milliseconds / 1000) end
	if fire("PlayerFootstep", player, player:GetPos(), is_left and 0 or 1, sound, volume) then handle_cue() end
end

function GetPredictionPlayer() return (object_of(engine.is_predicting() and local_player() or nil)) end
function PLAYER.GetCurrentCommand() return command end

-- Nothing is known of other players' buttons.
local function key_test(test)
	return function(self, key)
		key = engine.number(key, 1)
		if handle_of(self) ~= local_player() then return false end
		local now, before = buttons()
		return test(band(now, key) ~= 0, band(before, key) ~= 0)
	end
end

PLAYER.KeyDown = key_test(function(is_down) return is_down end)
PLAYER.KeyDownLast = key_test(function(_, was_down) return was_down end)
PLAYER.KeyPressed = key_test(function(is_down, was_down) return is_down and not was_down end)
PLAYER.KeyReleased = key_test(function(is_down, was_down) return was_down and not is_down end)

for name, is_ducked in pairs({ Hull = false, HullDuck = true }) do
	PLAYER["Get" .. name] = function(self)
		local left, back, bottom, right, front, top = engine.player_hull(handle_of(self), is_ducked)
		return engine.new_vector(left, back, bottom), engine.new_vector(right, front, top)
	end
	PLAYER["Set" .. name] = function(self, mins, maxs)
		local left, back, bottom = engine.unpack_vector(mins, 1)
		engine.set_player_hull(handle_of(self), is_ducked, left, back, bottom, engine.unpack_vector(maxs, 2))
	end
end

function PLAYER:ResetHull()
	engine.set_player_hull(handle_of(self), false, 0, 0, 0, 0, 0, 0)
	engine.set_player_hull(handle_of(self), true, 0, 0, 0, 0, 0, 0)
end
