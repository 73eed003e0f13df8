-- Hooks. They run in the order they were added, each as a callback of the file that defined it.
local engine = ...
local expect, run = engine.expect, engine.run
local ipairs, pairs, rawequal, rawget, type = ipairs, pairs, rawequal, rawget, engine.raw_type

-- By event. A removal makes a new list, so that a call in progress keeps its place.
local lists = {}

local function remove_where(event, test)
	local kept = {}
	for _, entry in ipairs(lists[event]) do
		if test(entry) then entry.removed = true else kept[#kept + 1] = entry end
	end
	lists[event] = kept
end

local function remove(event, name)
	if lists[event] then remove_where(event, function(entry) return rawequal(entry.name, name) end) end
end

-- A hook that is named by an object gets it as its first argument, and lasts while it is valid.
local function bound(event, object, func)
	return function(...)
		if object:IsValid() then return func(object, ...) end
		remove(event, object)
	end
end

local function call(event, gamemode, ...)
	local list = lists[event]
	for index = 1, list and #list or 0 do
		local entry = list[index]
		if not entry.removed then
			local _, a, b, c, d, e, f = run(entry.owner, entry.callback, ...)
			if a ~= nil then return a, b, c, d, e, f end
			if engine.tidied_events[event] then engine.tidy(event) end
		end
	end
	if gamemode then return engine.call_method(gamemode, event, ...) end
end

hook = { Call = call, Remove = remove }

engine.familiar_hooks[call] = {
	fire = function(event, ...) return call(event, rawget(_G, "GAMEMODE"), ...) end,
	has = function(event) return lists[event] ~= nil and lists[event][1] ~= nil end,
}

function hook.Run(event, ...) return hook.Call(event, GAMEMODE, ...) end

function hook.Add(event, name, func)
	expect(event, "string", 1)
	expect(func, "function", 3)
	if type(name) ~= "table" and type(name) ~= "userdata" then expect(name, "string", 2) end
	remove(event, name)
	local list = lists[event] or {}
	local callback = type(name) == "string" and func or bound(event, name, func)
	list[#list + 1] = { name = name, func = func, callback = callback, owner = engine.owner_of(func) }
	lists[event] = list
end

-- A copy: changing it changes no hook.
function hook.GetTable()
	local events = {}
	for event, list in pairs(lists) do
		events[event] = {}
		for _, entry in ipairs(list) do events[event][entry.name] = entry.func end
	end
	return events
end

table.insert(engine.sweepers, function(is_doomed)
	for event in pairs(lists) do
		remove_where(event, function(entry) return is_doomed(entry.owner, entry.callback) end)
	end
end)
