-- What scripts may know of the machine, the game's set-up and Steam.
local engine = ...
local ipairs, game_time, real_time, tonumber, floor, time = ipairs, CurTime, RealTime, tonumber, math.floor, os.time

local public, game, system = engine.library("engine"), engine.library("game"), engine.library("system")
local motionsensor, permissions, steamworks = engine.library("motionsensor"), engine.library("permissions"),
	engine.library("steamworks")

local function always(value)
	return function() return value end
end

local function listing(native)
	return function()
		native()
		return (engine.take_tree())
	end
end

local function convar_number(name, default) return tonumber(engine.convar(name, true)) or default end

system.IsLinux, system.IsWindows, system.IsOSX = always(true), always(false), always(false)
-- The value for mains power: the realm cannot see the battery.
system.BatteryPower = always(255)
function system.SteamTime() return (time()) end
function system.AppTime() return (floor(real_time())) end
system.UpTime = system.AppTime
function system.IsWindowed() return convar_number("mat_fullscreen", 0) == 0 end

local addons = listing(engine.list_addons)
public.GetGames, public.GetAddons = listing(engine.list_games), addons
public.TickInterval, public.IsPlayingDemo, public.AbsoluteFrameTime = engine.tick_interval, engine.is_replay, FrameTime
function public.TickCount() return (floor(game_time() / engine.tick_interval() + 0.5)) end
-- This client records dumps, never demos or videos, and subscribes to no saves or dupes.
public.IsRecordingDemo, public.VideoSettings = always(false), always(nil)
function public.GetUserContent() return {} end

-- Even the practice game is joined over the network.
game.SinglePlayer = always(false)
function game.GetTimeScale() return (convar_number("host_timescale", 1)) end
function game.GetSkillLevel() return (convar_number("skill", 1)) end

-- There is no Kinect support, and no server is granted anything.
motionsensor.IsAvailable, motionsensor.IsActive, permissions.IsGranted = always(false), always(false), always(false)

function steamworks.IsSubscribed(id)
	for _, addon in ipairs(addons()) do
		if addon.wsid == engine.text(id, 1) then return true end
	end
	return false
end
steamworks.ShouldMountAddon = steamworks.IsSubscribed

-- Only the names of the players on the server are known.
local function name_of(id)
	for _, other in ipairs(player.GetAll()) do
		if other:SteamID64() == id then return (other:Nick()) end
	end
	return "[unknown]"
end
steamworks.GetPlayerName = name_of

function steamworks.RequestPlayerInfo(id, callback) engine.invoke(callback, name_of(id)) end
