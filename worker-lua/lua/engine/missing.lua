-- The one registry of what is not implemented: each function of api.txt that the engine's Lua has
-- not defined. Such a function reports itself when first called, and returns nothing.
local engine = ...
local missing = engine.missing

-- By name: how such a function tells its caller that it failed, where returning nothing does not.
engine.failures = {}

local function stub(name)
	local is_reported, fail = false, engine.failures[name]
	return function(...)
		if not is_reported then missing(name) end
		is_reported = true
		if fail then fail(...) end
	end
end

local function holder_of(prefix)
	if prefix:sub(-1) == ":" then return engine.new_class(prefix:sub(1, -2)) end
	local holder = _G
	for part in prefix:gmatch("[^.]+") do
		holder[part] = holder[part] or {}
		holder = holder[part]
	end
	return holder
end

local function is_defined(holder, name)
	local base = rawget(holder, "MetaBaseClass")
	return rawget(holder, name) ~= nil or base and is_defined(base, name)
end

-- Leaves the names in `engine.unimplemented`.
function engine.declare_missing()
	local names = { unpack(engine.out_of_scope) }
	engine.each_listed(engine["api.txt"], function(prefix, word)
		if prefix:sub(-1) == "#" or word:sub(-1) == "!" then return end
		local holder, name = holder_of(prefix), word:match("[%w_]+")
		if is_defined(holder, name) then return end
		names[#names + 1] = (prefix == "_G." and "" or prefix) .. name
		rawset(holder, name, stub(names[#names]))
	end)
	engine.unimplemented = names
end
