-- Timers, which run before Think and follow CurTime.
local engine = ...
local expect, now, run = engine.expect, CurTime, engine.run
local error, huge, pairs, sort, tonumber, tostring = error, math.huge, pairs, table.sort, tonumber, tostring

-- By name; a simple timer is its own key. One with no `due` is stopped, or paused with time `left`.
local timers = {}
local created = 0

-- Anything else could bring a script's metamethods into the engine's loop.
local function number(value) return tonumber(value) or error("a timer's delay and repetitions must be numbers") end

local function start(entry)
	entry.due, entry.left, entry.runs = now() + entry.delay, nil, 0
end

local function add(key, delay, repetitions, func)
	created = created + 1
	local entry = { delay = number(delay), repetitions = number(repetitions), func = engine.inherit(func), order = created }
	entry.key, entry.owner = key or entry, engine.owner_of(func)
	start(entry)
	timers[entry.key] = entry
end

timer = {}

function timer.Create(name, delay, repetitions, func)
	expect(func, "function", 4)
	add(tostring(name), delay, repetitions, func)
end

function timer.Simple(delay, func)
	expect(func, "function", 2)
	add(nil, delay, 1, func)
end

function timer.Exists(name) return timers[tostring(name)] ~= nil end
function timer.Remove(name) timers[tostring(name)] = nil end
timer.Destroy = timer.Remove

-- Makes a function of a timer's name, which returns `absent` if there is no such timer.
local function named(absent, act)
	return function(name, ...)
		local entry = timers[tostring(name)]
		if not entry then return absent end
		return act(entry, ...)
	end
end

timer.Start = named(false, function(entry)
	start(entry)
	return true
end)

timer.Stop = named(false, function(entry)
	local was_running = entry.due ~= nil
	entry.due, entry.left = nil, nil
	return was_running
end)

timer.Pause = named(false, function(entry)
	if not entry.due then return false end
	entry.due, entry.left = nil, entry.due - now()
	return true
end)

timer.UnPause = named(false, function(entry)
	if not entry.left then return false end
	entry.due, entry.left = now() + entry.left, nil
	return true
end)

timer.Toggle = named(false, function(entry)
	local was_running = entry.due ~= nil
	local _ = (was_running and timer.Pause or timer.UnPause)(entry.key)
	return not was_running and entry.due ~= nil
end)

timer.Adjust = named(false, function(entry, delay, repetitions, func)
	if func ~= nil then
		expect(func, "function", 4)
		entry.func, entry.owner = func, engine.owner_of(func)
	end
	entry.delay, entry.repetitions = number(delay), number(repetitions or entry.repetitions)
	start(entry)
	return true
end)

-- Negative while paused.
timer.TimeLeft = named(nil, function(entry) return entry.due and entry.due - now() or -(entry.left or 0) end)
timer.RepsLeft = named(nil, function(entry) return entry.repetitions > 0 and entry.repetitions - entry.runs or 0 end)

local function earlier(a, b)
	if a.due ~= b.due then return a.due < b.due end
	return a.order < b.order
end

local function fire(entry, time)
	entry.runs, entry.due = entry.runs + 1, entry.due + entry.delay
	if entry.due < time then entry.due = time + entry.delay end
	run(entry.owner, entry.func)
	-- Only now, since its last callback may ask about it, restart it or replace it.
	if entry.repetitions > 0 and entry.runs >= entry.repetitions and timers[entry.key] == entry then timers[entry.key] = nil end
end

-- Each timer runs at most once in a frame.
function engine.run_timers()
	local time, ripe = now(), {}
	for _, entry in pairs(timers) do
		if (entry.due or huge) <= time then ripe[#ripe + 1] = entry end
	end
	sort(ripe, earlier)
	for index = 1, #ripe do
		local entry = ripe[index]
		if timers[entry.key] == entry and (entry.due or huge) <= time then fire(entry, time) end
	end
end

table.insert(engine.sweepers, function(is_doomed)
	for key, entry in pairs(timers) do
		if is_doomed(entry.owner, entry.func) then timers[key] = nil end
	end
end)

engine.on("frame", engine.run_timers)
