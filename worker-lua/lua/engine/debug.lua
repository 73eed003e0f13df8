-- `debug`, `jit.util` and function environments. To these, the engine's Lua looks like C: its
-- locals, upvalues and private functions stay out of reach.
local engine = ...
local real, current_owner, globals = engine.debug, engine.current_owner, _G
local getinfo, getlocal, getupvalue, sethook = real.getinfo, real.getlocal, real.getupvalue, real.sethook
local error, find, running, select, setfenv, tonumber, type =
	error, string.find, coroutine.running, select, setfenv, tonumber, engine.raw_type

local function is_built_in(source) return find(source, "=[engine] ", 1, true) == 1 end
engine.is_built_in = is_built_in

local function is_private(info) return info.what == "C" or is_built_in(info.source) end
local function is_scripts(func) return type(func) == "function" and not is_private(getinfo(func, "S")) end

debug = { traceback = real.traceback }

-- Makes a function that takes an optional thread first. `func` gets that, or nil for the running
-- one, and is in the place of the script's call on the stack.
local function with_thread(func)
	return function(...)
		if type((...)) ~= "thread" then return func(nil, ...) end
		if (...) == running() then return func(nil, select(2, ...)) end
		return func(...)
	end
end

-- What `getinfo` says of a function, or of a level as the caller's caller counts them.
local function look(thread, subject, what)
	if type(subject) == "function" then return (getinfo(subject, what)) end
	local level = tonumber(subject) or error("bad argument #1 (function or level expected)", 3)
	if level < 0 then return nil end
	if thread then return (getinfo(thread, level, what)) end
	return (getinfo(level + 2, what))
end

debug.getinfo = with_thread(function(thread, subject, what)
	-- In one look, since a hook or a finalizer could move the thread on between two.
	what = what == nil and "flnSu" or engine.text(what, 2)
	local info = look(thread, subject, "S" .. what)
	if not info then return nil end
	local is_hidden = is_private(info)
	if not find(what, "S", 1, true) then
		info.what, info.source, info.short_src, info.linedefined, info.lastlinedefined = nil, nil, nil, nil, nil
	end
	if not is_hidden then return info end
	if type(subject) ~= "function" then info.func = nil end
	if info.source then
		info.what, info.source, info.short_src, info.linedefined, info.lastlinedefined = "C", "=[C]", "[C]", -1, -1
	end
	info.currentline, info.nups, info.activelines = info.currentline and -1, info.nups and 0, nil
	return info
end)

-- Unnamed slots may hold what an engine function left on the stack.
local function named(name, value)
	if name and (name == "(*vararg)" or not find(name, "^%(%*")) then return name, value end
	return nil
end

-- Our LuaJIT itself refuses the locals of a private frame.
debug.getlocal = with_thread(function(thread, subject, index)
	local info = look(thread, subject, "S") or error("bad argument #1 to 'getlocal' (level out of range)", 2)
	if is_private(info) then return nil end
	if type(subject) == "function" then return (getlocal(subject, index)) end
	if thread then return named(getlocal(thread, subject, index)) end
	return named(getlocal(subject + 1, index))
end)

function debug.getupvalue(func, index)
	if is_scripts(func) then return getupvalue(func, index) end
end

local hook, setter

-- In the callbacks of the script that set it, the hook finds the stack as it expects, and its
-- errors are theirs. In anyone else's it is a callback of its own.
local function call_hook(event, line)
	local owner = current_owner()
	if not hook or owner == 0 then return end
	if owner == setter then return hook(event, line) end
	engine.run(setter, hook, event, line)
end

debug.sethook = with_thread(function(_, func, mask, count)
	if func ~= nil then engine.expect(func, "function", 1) end
	hook = nil
	sethook(func and call_hook, mask, count)
	hook, setter = func, current_owner()
end)

table.insert(engine.sweepers, function(is_doomed)
	if hook and is_doomed(setter, hook) then hook = sethook() end
end)

function debug.gethook() return hook, select(2, real.gethook()) end

function debug.getmetatable(value)
	if type(value) == "cdata" then return engine.struct_class(value) end
	return real.getmetatable(value)
end

function debug.setmetatable(value, meta)
	if type(value) == "cdata" then error("the metatable of a Vector, an Angle or a VMatrix cannot be changed", 2) end
	return real.setmetatable(value, meta)
end

function debug.getfenv(subject)
	return (is_scripts(subject) or type(subject) == "thread") and real.getfenv(subject) or globals
end

local FIXED = "'setfenv' cannot change environment of given object"

function debug.setfenv(subject, environment)
	if not is_scripts(subject) and type(subject) ~= "thread" then error(FIXED, 2) end
	return real.setfenv(subject, environment)
end

function _G.setfenv(subject, environment)
	local info = look(nil, subject, "fS") or error("bad argument #1 to 'setfenv' (invalid level)", 2)
	if subject == 0 then return setfenv(0, environment) end
	if is_private(info) then error(FIXED, 2) end
	return setfenv(info.func, environment)
end

-- Enough to inspect a script's bytecode, and no address or prototype.
local util = real.getregistry()._PRELOAD["jit.util"]()
jit.util = {}

function jit.util.funcinfo(func, position)
	engine.expect(func, "function", 1)
	if not is_scripts(func) then return { ffid = 1, upvalues = 0 } end
	local info = util.funcinfo(func, position)
	info.proto = nil
	return info
end

for _, name in ipairs({ "funcbc", "funck", "funcuvname" }) do
	jit.util[name] = function(func, index)
		if not is_scripts(func) then error("bad argument #1 to '" .. name .. "' (Lua function expected)", 2) end
		local kind = type((util[name](func, index)))
		if kind == "number" or kind == "string" then return util[name](func, index) end
	end
end
