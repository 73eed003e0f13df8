-- Takes what is dangerous out of the standard libraries, and adds Garry's Mod's differences.
local engine = ...
local globals, rawget, select = _G, rawget, select

engine.ffi, engine.debug, engine.jit, engine.raw_type = ffi, debug, jit, type
ffi, dofile, load, loadfile, loadstring, string.dump = nil, nil, nil, nil, nil, nil

-- A global table of functions, made if it is absent.
function engine.library(name)
	globals[name] = rawget(globals, name) or {}
	return globals[name]
end

local function only(library, names)
	local kept = {}
	for name in names:gmatch("%S+") do kept[name] = library[name] end
	return kept
end

-- The game and a few addons outgrow the default room for compiled code, which is then thrown away.
jit.opt.start("maxtrace=8000", "maxmcode=16384", "maxrecord=8000")
jit = only(jit, "arch flush off on os status version version_num")
-- Addons know this bytecode by the number that the game's 64-bit branch has.
jit.version_num = 20100
os = only(os, "date difftime time")
os.clock = engine.cpu_time

-- Each running coroutine takes native stack, which LuaJIT does not count.
local NESTED_BYTES, stack_used, error = 2 ^ 18, engine.stack_used, error
local function guarded(resume)
	return function(...)
		if stack_used() > NESTED_BYTES then error("C stack overflow", 2) end
		return resume(...)
	end
end

local wrap = coroutine.wrap
coroutine.resume = guarded(coroutine.resume)
function coroutine.wrap(func) return (guarded(wrap(func))) end

-- A lockstep run has a calendar of its own, since the game's Lua seeds math.random from it.
if engine.stepped_time() then
	local date, floor, stepped_time, time = os.date, math.floor, engine.stepped_time, os.time
	local start = 1.7e9 + engine.seed % 1e7
	function os.time(moment) return moment and time(moment) or start + floor(stepped_time()) end
	function os.date(format, moment) return date(format, moment or start + floor(stepped_time())) end
end

local insert, tonumber = table.insert, tonumber

function table.insert(list, first, ...)
	if select("#", ...) > 0 then
		-- LuaJIT would shift every place down to there, in a loop that nothing can stop.
		local place = tonumber(first) or 0
		if not (place > -2 ^ 16 and place < 2 ^ 31) then error("bad argument #2 to 'insert' (position out of bounds)", 2) end
		insert(list, first, ...)
		return first
	end
	insert(list, first)
	return #list
end

math.mod, string.gfind = math.fmod, string.gmatch
math.randomseed(engine.seed)
CLIENT, SERVER, CLIENT_DLL = true, false, true
-- The release of Garry's Mod whose API this follows.
VERSION, VERSIONSTR, NETVERSIONSTR, BRANCH = 250723, "2025.07.23", "2025.03.26", "x86-64"

-- There is no collection when memory runs out, so garbage may pile up only while there is room.
-- This is decided at the end of each cycle, by a finalizer that leaves a successor.
local collectgarbage, newproxy, pacers, plenty = collectgarbage, newproxy, newproxy(true), engine.memory_limit() / 1024 / 8
-- While scripts load or garbage is made fast, a small heap may grow by this many kilobytes, or it would be marked over and over.
local least_growth, max, min = math.min(32768, plenty), math.max, math.min
local BUSY_FRAMES, last_frame = 8, nil
getmetatable(pacers).__gc = function()
	local held, frame = collectgarbage("count"), engine.frames or 0
	local is_busy = frame == 0 or last_frame and frame - last_frame < BUSY_FRAMES
	local growth = is_busy and least_growth or 0
	last_frame = frame > 0 and frame or nil
	collectgarbage("setpause", held < plenty and 100 + min(max(100, 100 * growth / held), 1900) or 120)
	newproxy(pacers)
end
-- If the model were collected, it would start a second line of successors.
engine.pacers = pacers
newproxy(pacers)
