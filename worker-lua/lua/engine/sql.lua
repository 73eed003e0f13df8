-- The sql library.
local engine = ...
local query, take_tree, text = engine.query, engine.take_tree, engine.text
local error, select, type, unpack = error, select, engine.raw_type, unpack

local sql = engine.library("sql")
local BINDABLE = { ["nil"] = true, boolean = true, number = true, string = true }

local function rows(problem)
	if not problem then return (take_tree()) end
	sql.m_strError = problem
	return false
end

function sql.Query(statements)
	local found = rows(query(text(statements, 1), false))
	if found and #found == 0 then return nil end
	return found
end

function sql.QueryTyped(statement, ...)
	local values, count, parameters = { ... }, select("#", ...), {}
	for index = 1, count do
		local kind = type(values[index])
		if not BINDABLE[kind] then error("bad argument #" .. index + 1 .. " (a " .. kind .. " cannot be bound)", 2) end
		parameters[index * 2 - 1], parameters[index * 2] = kind, values[index] or false
	end
	return (rows(query(text(statement, 1), true, unpack(parameters, 1, count * 2))))
end
