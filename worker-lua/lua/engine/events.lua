-- How the engine fires hooks and calls the libraries of scripts, and the stages of a frame.
local engine = ...
local call, current_owner, invoke, is_stopped, owner_of =
	engine.call, engine.current_owner, engine.invoke, engine.is_stopped, engine.owner_of
local getinfo, getupvalue, globals = engine.debug.getinfo, engine.debug.getupvalue, _G
local collectgarbage, ipairs, next, rawget, rawset, type = collectgarbage, ipairs, next, rawget, rawset, engine.raw_type

local stages = { frame = {}, think = {}, tick = {}, library = {}, classes = {}, loaded = {}, shutdown = {} }

function engine.on(stage, func) stages[stage][#stages[stage] + 1] = func end

-- An error in one library's work leaves the others' to be done.
local function run_stage(stage)
	for _, func in ipairs(stages[stage]) do call(0, true, func) end
end
engine.run_stage = run_stage

local function field(subject, name) return type(subject) == "table" and rawget(subject, name) or nil end
engine.field = field

local function lookup(library, name)
	return field(library == nil and globals or rawget(globals, library), name)
end

-- Scripts replace these functions, so they are looked up on each call. Once a replacement is
-- stopped, the first that was seen serves again.
local originals, known = {}, setmetatable({}, { __mode = "k" })

local function current(library, name)
	local func, first = lookup(library, name), originals[library or globals]
	if type(func) ~= "function" or is_stopped(func) then return first and first[name] end
	if not known[func] then
		first = first or {}
		originals[library or globals], first[name], known[func] = first, first[name] or func, true
	end
	return func
end

function engine.call_library(library, name, ...) return invoke(current(library, name), ...) end

-- Through these, others' callbacks are reached. So their files are not blamed for what they call.
function engine.note_dispatchers()
	for library, name in next, { hook = "Call", net = "Incoming", concommand = "Run", usermessage = "IncomingMessage" } do
		local func = current(library, name)
		if func and owner_of(func) ~= current_owner() then engine.mark_dispatcher(owner_of(func)) end
	end
end

local function gamemode() return rawget(globals, "GAMEMODE") or engine.gamemode end

-- A `hook.Call` that the engine can do the work of, with `fire` and `has`. That way each hook runs
-- as its own file's callback, and an error in one spares the others.
local familiar = {}
engine.familiar_hooks = familiar

-- The drawing events in progress. `engine.tidy(name)` undoes what one of their hooks left behind.
local tidied = {}
engine.tidied_events = tidied

local function fire_each(hooks, name, ...)
	local list = field(hooks, name)
	if type(list) == "table" then
		for key, func in next, list do
			local a, b, c, d, e, f
			if type(key) == "string" then
				a, b, c, d, e, f = invoke(func, ...)
			elseif invoke(rawget(globals, "IsValid"), key) then
				a, b, c, d, e, f = invoke(func, key, ...)
			else
				rawset(list, key, nil)
			end
			if a ~= nil then return a, b, c, d, e, f end
			if tidied[name] then engine.tidy(name) end
		end
	end
	return engine.call_method(gamemode(), name, ...)
end

-- The game's own `hook.Call` is known by what it refers to. Any other is simply called.
local function adopt_games_hooks()
	local func, upvalues = lookup("hook", "Call"), {}
	if type(func) ~= "function" or getinfo(func, "u").nups ~= 4 then return end
	for index = 1, 4 do rawset(upvalues, getupvalue(func, index)) end
	local hooks = upvalues.Hooks
	if not (upvalues.pairs and upvalues.isstring and upvalues.IsValid and type(hooks) == "table") then return end
	familiar[func] = {
		fire = function(name, ...) return fire_each(hooks, name, ...) end,
		has = function(name) return type(field(hooks, name)) == "table" and next(field(hooks, name)) ~= nil end,
	}
end
engine.on("library", adopt_games_hooks)

local function fire(name, ...)
	local func = current("hook", "Call")
	if familiar[func] then return familiar[func].fire(name, ...) end
	return invoke(func, name, gamemode(), ...)
end
engine.fire, engine.on_hook = fire, fire

function engine.is_hooked(name)
	local hooks = familiar[current("hook", "Call")]
	return not hooks or hooks.has(name) or field(gamemode(), name) ~= nil
end

function engine.on_think()
	-- A script that stops the collector would run everyone out of memory.
	if not collectgarbage("isrunning") then collectgarbage("restart") end
	engine.sweep()
	engine.run_finalizers()
	run_stage("frame")
	fire("Think")
	run_stage("think")
end

function engine.on_tick()
	run_stage("tick")
	fire("Tick")
end

function engine.on_shutdown()
	fire("ShutDown")
	run_stage("shutdown")
end

function engine.on_memory_shortage()
	engine.sweep()
	collectgarbage()
end

-- What a stopped script left in the tables of the game's libraries.
table.insert(engine.sweepers, function(is_doomed)
	local function doomed(functions)
		local keys = {}
		for key, func in next, type(functions) == "table" and functions or keys do
			if type(func) == "function" and is_doomed(owner_of(func), func) then keys[#keys + 1] = key end
		end
		return ipairs(keys)
	end
	local events = invoke(lookup("hook", "GetTable"))
	for event, list in next, type(events) == "table" and events or {} do
		for _, key in doomed(list) do invoke(lookup("hook", "Remove"), event, key) end
	end
	for _, name in doomed((invoke(lookup("concommand", "GetTable")))) do invoke(lookup("concommand", "Remove"), name) end
	for _, name in doomed(lookup("net", "Receivers")) do rawset(lookup("net", "Receivers"), name, nil) end
	for _, name in doomed(gamemode()) do rawset(gamemode(), name, field(field(gamemode(), "BaseClass"), name)) end
end)
