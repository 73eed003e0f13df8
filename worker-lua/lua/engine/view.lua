-- Where players look, and the say that scripts have in the camera's place.
local engine = ...
local fire, is_hooked, handle_of, object_of = engine.fire, engine.is_hooked, engine.handle_of, engine.object_of
local exchange, get, set, local_player = engine.exchanging, engine.exchanged, engine.exchange, engine.local_player
local angle, vector, unpack_angle, type = engine.new_angle, engine.new_vector, engine.unpack_angle, engine.raw_type
local PLAYER, VEHICLE, FIELDS = engine.new_class("Player"), engine.new_class("Vehicle", 9, "Entity"), exchange.fields

local NEAR, FAR = 4, 32768
-- A vehicle faces along its Y axis.
local AHEAD = angle(0, 90, 0)

local function take_view(origin, angles, fov)
	if engine.is_vector(origin) then exchange.set_vector(FIELDS.camera, origin) end
	if engine.is_angle(angles) then exchange.set_angle(FIELDS.camera_angles, angles) end
	if type(fov) == "number" then set(FIELDS.fov, fov) end
end

function engine.on_view()
	local player, fov = engine.own_player(), get(FIELDS.fov)
	if engine.translate_fov then take_view(nil, nil, engine.translate_fov(fov)) end
	local origin, angles = exchange.get_vector(FIELDS.camera), exchange.get_angle(FIELDS.camera_angles)
	local view = fire("CalcView", player, origin, angles, get(FIELDS.fov), NEAR, FAR)
	if type(view) == "table" then
		take_view(view.origin, view.angles, view.fov)
		engine.handle_cue()
	elseif not is_hooked("CalcView") then
		take_view(engine.ask_own_weapon("CalcView", player, origin, angles, get(FIELDS.fov)))
	end
	if type(view) == "table" and view.drawviewer or fire("ShouldDrawLocalPlayer", player) then engine.show_viewer() end
end

local function is_own(player) return handle_of(player) ~= nil and handle_of(player) == local_player() end

function GetViewEntity() return (object_of(engine.view_entity())) end
function PLAYER:GetViewEntity() return is_own(self) and object_of(engine.view_entity()) or self end
function PLAYER.ShouldDrawLocalPlayer() return (engine.sees_self()) end

function PLAYER:GetAimVector() return (vector(engine.aim_of(handle_of(self)))) end
PLAYER.GetShootPos = engine.new_class("Entity").EyePos
function PLAYER:IsWorldClicking() return is_own(self) and engine.is_world_clicking() end

function PLAYER:SetEyeAngles(angles)
	local pitch, yaw, roll = unpack_angle(angles, 1)
	if is_own(self) then engine.look(pitch, yaw, roll) end
end

function PLAYER:GetFOV() return (engine.fov_of(handle_of(self))) end
function PLAYER:SetFOV(fov, seconds) engine.glide_fov(handle_of(self), fov, seconds or 0) end

-- Only a player's own client is told of the kicks to their view.
for name, is_velocity in pairs({ ViewPunchAngles = false, ViewPunchVelocity = true }) do
	PLAYER["Get" .. name] = function(self) return is_own(self) and angle(engine.punch(is_velocity)) or angle() end
	PLAYER["Set" .. name] = function(self, angles)
		if is_own(self) then engine.set_punch(is_velocity, unpack_angle(angles, 1)) end
	end
end
PLAYER.GetPunchAngle = PLAYER.GetViewPunchAngles

function PLAYER:ViewPunch(angles)
	if is_own(self) then engine.punch_view(unpack_angle(angles, 1)) end
end

function PLAYER:ViewPunchReset(tolerance)
	tolerance = engine.number(tolerance, 1, 0)
	local size = vector(engine.punch(false)):LengthSqr() + vector(engine.punch(true)):LengthSqr()
	if not is_own(self) or tolerance ~= 0 and size > tolerance ^ 2 then return end
	engine.set_punch(false, 0, 0, 0)
	engine.set_punch(true, 0, 0, 0)
end

function VEHICLE:IsValidVehicle() return handle_of(self) ~= nil end

function VEHICLE:GetVehicleViewPosition()
	return vector(engine.seat_eyes(handle_of(self))), self:LocalToWorldAngles(AHEAD), engine.fov_of(local_player())
end

-- Its type, the size of its clip and what is left. Only an armed airboat tells the last.
function VEHICLE:GetAmmo() return -1, -1, engine.vehicle_ammo(handle_of(self)) or -1 end
