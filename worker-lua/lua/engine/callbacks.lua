-- Runs the functions of scripts as their owners, and forgets those of a script that was stopped.
local engine = ...
local call, current_owner, take_unswept = engine.call, engine.current_owner, engine.take_unswept
local chunk_owner, debug, newproxy = engine.chunk_owner, engine.debug, newproxy
local collectgarbage, error, ipairs, pcall, rawget, type = collectgarbage, error, ipairs, pcall, rawget, type

-- By function. An owner of false is not known.
local owners, stopped = setmetatable({}, { __mode = "k" }), setmetatable({}, { __mode = "k" })

-- The file that defined a function; for any other, the script that is running.
local function owner_of(func)
	local owner = owners[func]
	if owner == nil then
		owner = chunk_owner(debug.getinfo(func, "S").source) or false
		owners[func] = owner
	end
	return owner or current_owner()
end
engine.owner_of = owner_of

-- Each takes a test for (owner, function), and drops the callbacks of one library that pass it.
local sweepers = {}
engine.sweepers = sweepers

local function drop_where(test)
	for _, sweeper in ipairs(sweepers) do sweeper(test) end
end

function engine.sweep()
	for gone in take_unswept do
		drop_where(function(owner) return owner == gone end)
		collectgarbage()
	end
end

local function drop(func)
	stopped[func] = true
	drop_where(function(_, other) return other == func end)
end

local function settle(func, status, ...)
	if status == nil and not stopped[func] then drop(func) end
	if not status then engine.sweep() end
	return status, ...
end

-- Both return true and the results, false after an error, or nil if the function was stopped.
function engine.run(owner, func, ...)
	return settle(func, call(owner, false, func, ...))
end

function engine.run_loading(owner, func, ...)
	return settle(func, call(owner, true, func, ...))
end

-- A callback that an outfit leaves behind stays that outfit's: see outfits.lua.
function engine.inherit(func) return func end

function engine.is_stopped(func) return stopped[func] or false end

local function results(_, ...) return ... end

-- The owner of the outfit that is running, if any. It answers for all that it calls, which is its addon's code.
local outfit
function engine.set_running_outfit(owner) outfit = owner end

-- A guard inside the outfit's own would make one overrun two offences, and the second its addon's.
local function report(is_done, ...)
	if is_done then return true, ... end
	call(outfit, false, error, (...), 0)
	return false
end

-- Returns the results, or nothing if `func` failed, is stopped or is no function.
local function invoke(func, ...)
	if type(func) ~= "function" or stopped[func] then return end
	if outfit and outfit == current_owner() then return results(report(pcall(func, ...))) end
	return results(settle(func, call(owner_of(func), false, func, ...)))
end
engine.invoke = invoke

local function field(object, name) return object[name] end

function engine.call_method(object, name, ...)
	local is_found, method = pcall(field, object, name)
	if is_found then return invoke(method, object, ...) end
end

-- Makes a function that counts a new thing against the running script. No script may have more than
-- `most`, so that one that floods a table of the realm's leaves room for the others.
function engine.ration(most, things)
	local counts = {}
	return function()
		local owner = current_owner()
		if counts[owner] == most then error("one script can make at most " .. most .. " " .. things, 3) end
		counts[owner] = (counts[owner] or 0) + 1
	end
end

function ProtectedCall(func, ...)
	engine.expect(func, "function", 1)
	if outfit and outfit == current_owner() then return (report(pcall(func, ...))) end
	return engine.run(owner_of(func), func, ...) or false
end

-- A finalizer runs in the middle of someone else's callback. So each proxy gets an escort, which
-- is newer and therefore finalized first, and which runs the finalizer as the proxy's maker.
local escorts = newproxy(true)
getmetatable(escorts).__gc = function(escort)
	local ward = debug.getfenv(escort)
	local meta = escort ~= escorts and debug.getmetatable(ward.proxy)
	local finalizer = meta and rawget(meta, "__gc")
	if finalizer then
		call(ward.owner, false, finalizer, ward.proxy)
		debug.setmetatable(ward.proxy, nil)
	end
end

function _G.newproxy(model)
	local proxy = newproxy(model)
	if model == true or type(model) == "userdata" then
		local ward = { proxy = proxy, escort = newproxy(escorts), owner = current_owner() }
		debug.setfenv(proxy, ward)
		debug.setfenv(ward.escort, ward)
	end
	return proxy
end

-- The last wishes of objects that were collected.
local wills, executors = {}, newproxy(true)
getmetatable(executors).__gc = function(executor)
	if executor ~= executors then wills[#wills + 1] = debug.getfenv(executor) end
end

function engine.run_finalizers()
	while wills[1] do
		local will = wills[#wills]
		wills[#wills] = nil
		will.finalizer(will.id)
	end
end

-- A new object of a native class. `finalizer(id)` runs in a frame after the object is collected.
function engine.new_object(meta, finalizer, id)
	local object = newproxy(false)
	debug.setmetatable(object, meta)
	if finalizer then
		debug.setfenv(object, { debug.setfenv(newproxy(executors), { finalizer = finalizer, id = id }) })
	end
	return object
end

-- Whether the watchdog stops a compiled loop before its end. `owner` has next to no budget.
function engine.check_watchdog(owner)
	local turns, progress = 5e8, { 0 }
	local function spin(count)
		for turn = 1, count do progress[1] = turn end
	end
	spin(1e4)
	return engine.jit.status() and call(owner, false, spin, turns) == nil and progress[1] < turns
end
