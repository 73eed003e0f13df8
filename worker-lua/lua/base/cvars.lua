-- The usual ways to make and watch convars.
local engine = ...

GetConVar = GetConVar_Internal

function CreateClientConVar(name, default, saved, userinfo, help, min, max)
	local flags = (saved ~= false and FCVAR_ARCHIVE or 0) + (userinfo and FCVAR_USERINFO or 0)
	return (CreateConVar(name, default, flags, help, min, max))
end

local function reader(method, absent)
	return function(name, default)
		local convar = GetConVar_Internal(name)
		if convar then return (convar[method](convar)) end
		return absent or default
	end
end

GetConVarNumber, GetConVarString = reader("GetFloat", 0), reader("GetString", "")
cvars = { Bool = reader("GetBool"), Number = reader("GetFloat"), String = reader("GetString") }

-- Lists of { func, id }, by name in lower case.
local watchers = {}

function cvars.RemoveChangeCallback(name, id)
	local list = watchers[string.lower(name)] or {}
	for index = #list, 1, -1 do
		if list[index].id == id then table.remove(list, index) end
	end
end

function cvars.AddChangeCallback(name, func, id)
	if id then cvars.RemoveChangeCallback(name, id) end
	local key = string.lower(name)
	GetConVar_Internal(key)
	watchers[key] = watchers[key] or {}
	table.insert(watchers[key], { func = func, id = id })
end

function cvars.OnConVarChanged(name, old, new)
	for _, watcher in ipairs(watchers[string.lower(name)] or {}) do engine.invoke(watcher.func, name, old, new) end
end
