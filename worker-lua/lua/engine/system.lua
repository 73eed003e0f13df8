-- What scripts may know of the machine and the game's set-up.
local engine = ...
local game_time, real_time, tonumber, floor, time = CurTime, RealTime, tonumber, math.floor, os.time

local public, game, system = engine.library("engine"), engine.library("game"), engine.library("system")
local motionsensor, permissions = engine.library("motionsensor"), engine.library("permissions")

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

public.GetGames, public.GetAddons = listing(engine.list_games), listing(engine.list_addons)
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
motionsensor.Start = always(false)
engine.new_class("Player").MotionSensorPos = function() return (engine.new_vector(0, 0, 0)) end

engine.frames = 0
engine.on("frame", function() engine.frames = engine.frames + 1 end)
function FrameNumber() return engine.frames end
VGUIFrameTime = SysTime
