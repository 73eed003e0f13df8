-- Player: who they are, their score, their speeds and state, and the player library.
local engine = ...
local ENTITY, PLAYER = engine.new_class("Entity"), engine.new_class("Player")
local handle, handle_of, number, text, prop = engine.checked_handle, engine.handle_of, engine.number, engine.text, engine.prop
local band, checksum, format, gmatch, match = bit.band, util.CRC, string.format, string.gmatch, string.match
local ipairs, tonumber, unpack = ipairs, tonumber, unpack

local function reader(name, kind)
	local get = prop(name, kind)
	return function(self) return (get(self)) end
end

engine.accessors(PLAYER, {
	WalkSpeed = { "m_fWalkSpeed", "float" }, RunSpeed = { "m_fSprintSpeed", "float" }, MaxSpeed = { "m_flMaxspeed", "float" },
	SlowWalkSpeed = { "m_fSlowWalkSpeed", "float" }, CrouchedWalkSpeed = { "m_fCrouchedWalkSpeed", "float" },
	DuckSpeed = { "m_fDuckSpeed", "float" }, UnDuckSpeed = { "m_fUnDuckSpeed", "float" }, JumpPower = { "m_JumpPower", "float" },
	LadderClimbSpeed = { "m_fLadderSpeed", "float" }, StepSize = { "m_StepSize", "float" }, SuitPower = { "m_flSuitPower", "float" },
	ViewOffset = { "m_ViewOffset", "vector" }, ViewOffsetDucked = { "m_ViewOffsetDucked", "vector" },
	CurrentViewOffset = { "m_vecViewOffset", "vector" }, PlayerColor = { "m_PlayerColor", "vector" },
	ObserverMode = { "m_iObserverMode", "int" }, ClassID = { "m_PlayerClass", "int" },
	CanZoom = { "m_bCanZoom", "bool" }, CanWalk = { "m_bCanWalk", "bool" },
	HoveredWidget = { "m_HoveredWidget", "entity" }, PressedWidget = { "m_PressedWidget", "entity" },
})

for method, about in pairs({
	GetObserverTarget = { "m_hObserverTarget", "entity" }, GetVehicle = { "m_hVehicle", "entity" },
	GetEntityInUse = { "m_hUseEntity", "entity" }, GetUseEntity = { "m_hUseEntity", "entity" },
	GetDrivingEntity = { "m_Driving", "entity" }, GetDrivingMode = { "m_DrivingMode", "int" },
	GetMaxArmor = { "m_iMaxArmor", "int" }, GetLaggedMovementValue = { "m_flLaggedMovementValue", "float" },
	IsSuitEquipped = { "m_bWearingSuit", "bool" }, IsTyping = { "m_bIsTyping", "bool" },
	IsSprinting = { "m_fIsSprinting", "bool" }, IsWalking = { "IsWalking", "bool" },
	IsWorldClickingDisabled = { "m_bDisableWorldClicking", "bool" },
}) do
	PLAYER[method] = reader(about[1], about[2])
end

local vehicle_of, driven_by, flags_of, effects_of = PLAYER.GetVehicle, PLAYER.GetDrivingEntity, ENTITY.GetFlags, ENTITY.GetEffects
local set_driven, set_driving_mode = engine.prop_setter("m_Driving", "entity"), engine.prop_setter("m_DrivingMode", "int")
local taunt_end, now = prop("m_fGestureEndTime", "float"), CurTime

PLAYER.Alive = ENTITY.Alive
function PLAYER:InVehicle() return handle_of(vehicle_of(self)) ~= nil end
function PLAYER:IsDrivingEntity() return handle_of(driven_by(self)) ~= nil end
function PLAYER:Crouching() return band(flags_of(self), FL_DUCKING) ~= 0 end
function PLAYER:FlashlightIsOn() return band(effects_of(self), EF_DIMLIGHT) ~= 0 end
function PLAYER:IsPlayingTaunt() return taunt_end(self) > now() end

function PLAYER:SetDrivingEntity(driven, mode)
	set_driven(self, driven)
	set_driving_mode(self, mode or 0)
end

local eye_angles, local_angles = ENTITY.EyeAngles, ENTITY.WorldToLocalAngles

function PLAYER:LocalEyeAngles()
	local seat = vehicle_of(self)
	return handle_of(seat) and local_angles(seat, eye_angles(self)) or eye_angles(self)
end

local function angles_in(_, _, _, pitch, yaw, roll) return (engine.new_angle(pitch, yaw, roll)) end
function PLAYER:GetRenderAngles() return (angles_in(engine.drawn_place(handle(self)))) end
function PLAYER:SetRenderAngles(angles) engine.turn_model(handle(self), engine.unpack_angle(angles, 1)) end

-- One entity holds what everyone may know of every player, seen or not.
local roster = NULL
engine.on_entity("created", function(object)
	if engine.has_table(object, "m_iPing") then roster = object end
end)

local function listed(name)
	local get = prop(name, "int")
	return function(self)
		local index = engine.row(self).index
		return engine.living_row(roster) and get(roster, index) or 0
	end
end

PLAYER.Ping, PLAYER.Frags = listed("m_iPing"), listed("m_iScore")
PLAYER.Deaths, PLAYER.Armor = listed("m_iDeaths"), listed("m_iArmor")

local listed_team, own_team = listed("m_iTeam"), prop("m_iTeamNum", "int")

function PLAYER:Team()
	local team = engine.row(self).is_dormant and listed_team(self) or 0
	return team ~= 0 and team or own_team(self)
end

function PLAYER:Nick() return (engine.nick(handle(self))) end
function PLAYER:UserID() return (engine.user_id(handle(self))) end
function PLAYER:IsBot() return (engine.is_bot(handle(self))) end
PLAYER.Name, PLAYER.GetName = PLAYER.Nick, PLAYER.Nick

-- Even the practice game is joined over the network.
function PLAYER:IsListenServerHost() return not handle(self) end
-- The realm is not told who the player's friends are.
function PLAYER:GetFriendStatus() return handle(self) and "none" end

local function steam_id(self)
	if engine.is_bot(handle(self)) then return "BOT" end
	return engine.steam_id(handle(self)) or "STEAM_0:0:0"
end
PLAYER.SteamID = steam_id

-- Bots count from nought, and a player whom Steam has not vouched for has -1.
local function account_of(self)
	if not engine.is_bot(handle(self)) then
		local odd, half = match(steam_id(self), "^STEAM_%d:([01]):(%d+)$")
		return odd and (half * 2 + odd) % 2 ^ 32 or -1
	end
	local earlier = 0
	for _, other in ipairs({ engine.players() }) do
		if engine.is_bot(other) and engine.user_id(other) < engine.user_id(handle(self)) then earlier = earlier + 1 end
	end
	return earlier
end
PLAYER.AccountID = account_of

-- The sum is made in two halves, since it has more digits than a number holds.
function PLAYER:SteamID64()
	local is_bot = engine.is_bot(handle(self))
	if account_of(self) < 0 then return "0" end
	local low = (is_bot and 96842377216 or 97960265728) + account_of(self)
	return (format("%d%011.0f", (is_bot and 900719 or 765611) + (low >= 1e11 and 1 or 0), low % 1e11))
end

-- A string, whatever the wiki says: servers send tables that are keyed by it.
function PLAYER:UniqueID() return (checksum("gm_" .. steam_id(self) .. "_gm")) end

function PLAYER:GetPlayerInfo()
	return {
		name = engine.nick(handle(self)), userid = engine.user_id(handle(self)), guid = steam_id(self), friendid = account_of(self),
		fakeplayer = engine.is_bot(handle(self)), friendname = "", ishltv = false, filesdownloaded = 0,
		customfiles = { "00000000", "00000000", "00000000", "00000000" },
	}
end

function PLAYER:GetInfo(name) return handle(self) and engine.convar(text(name, 1)) or "" end
function PLAYER:GetInfoNum(name, default) return handle(self) and tonumber((engine.convar(text(name, 1)))) or default end

-- A line of your own console, whoever the player: commands end at a semicolon or a line's end, and quotes keep words together.
function PLAYER:ConCommand(line)
	handle(self)
	local words, word, is_quoted = {}, nil, false
	for letter in gmatch(text(line, 1) .. "\n", ".") do
		local ends_command = letter == "\n" or letter == ";" and not is_quoted
		if letter == '"' or ends_command or not is_quoted and match(letter, "%s") then
			words[#words + 1] = word
			is_quoted = letter == '"' and not is_quoted
			word = is_quoted and "" or nil
		else
			word = (word or "") .. letter
		end
		if ends_command and words[1] then engine.run_command(unpack(words)) end
		if ends_command then words = {} end
	end
end

local library = engine.library("player")

local function all() return (engine.objects_of(engine.players())) end
engine.all_players, library.GetAll = all, all

local function those(are_bots)
	local list = {}
	for _, each in ipairs(all()) do
		if engine.is_bot(handle(each)) == are_bots then list[#list + 1] = each end
	end
	return list
end

function library.GetCount() return (select("#", engine.players())) end
function library.GetHumans() return (those(false)) end
function library.GetBots() return (those(true)) end

function library.GetByID(index)
	local found = engine.object_of(engine.entity_at(number(index, 1)))
	return ENTITY.IsPlayer(found) and found or NULL
end

function Player(user_id)
	for _, each in ipairs({ engine.players() }) do
		if engine.user_id(each) == number(user_id, 1) then return (engine.object_of(each)) end
	end
	return NULL
end
