-- The adapter for PAC3. It wraps a few of PAC3's functions, so that each outfit from the server runs as its wearer's.
local engine = ...
if engine.guest then return end
local field, globals, inherit, outfits = engine.field, _G, engine.inherit, engine.outfits
local concat, ipairs, next, sort, tostring, type = table.concat, ipairs, next, table.sort, tostring, engine.raw_type

-- An outfit is decoded before its wearer is known, so a longer one is not.
local LONGEST_OUTFIT, DEEPEST = 8 * 2 ^ 20, 400
-- The methods of an outfit's root through which PAC3's loops over all wearers reach it. No error may end those loops.
local ENTRIES = { "CallRecursive", "ShowFromRendering", "HideFromRendering", "UpdateOwnerName", "HideInvalidOwners" }
local wrappers = setmetatable({}, { __mode = "k" })

-- `wrapper` is given the original, and then the arguments.
local function wrap(holder, name, wrapper)
	local original = field(holder, name)
	if type(original) ~= "function" or wrappers[original] then return end
	holder[name] = function(...) return wrapper(original, ...) end
	wrappers[holder[name]] = true
end

-- An outfit's settings as text, whatever their order, and its number of parts.
local function describe(part, lines, depth)
	local settings, count = {}, 1
	for key, value in next, type(field(part, "self")) == "table" and part.self or {} do
		settings[#settings + 1] = tostring(key) .. "=" .. (type(value) == "table" and "" or tostring(value))
	end
	sort(settings)
	lines[#lines + 1] = concat(settings, "\0")
	if depth == DEEPEST then return math.huge end
	for _, child in next, type(field(part, "children")) == "table" and part.children or {} do
		count = count + describe(child, lines, depth + 1)
	end
	return count
end

local function wear(original, player, root, data, is_now)
	local pac, id, lines = globals.pac, field(field(root, "self"), "UniqueID"), {}
	if id == nil or not engine.handle_of(player) then return end
	local outfit, part = { parts = describe(root, lines, 0) }, nil
	sort(lines)
	outfit.content = concat(lines, "\n")
	function outfit.put_on()
		original(player, root, data, true)
		part = pac.GetPartFromUniqueID(data.player_uid, id)
		for _, name in ipairs(type(part) == "table" and ENTRIES or {}) do part[name] = inherit(part[name]) end
	end
	function outfit.take_off()
		part = part or pac.GetPartFromUniqueID(data.player_uid, id)
		if type(part) == "table" and part:IsValid() then
			for _, name in ipairs(ENTRIES) do part[name] = nil end
			part:Remove()
		end
		part = nil
	end
	local function load() outfits.wear(player, id, outfit) end
	if is_now then load() end
	return load
end

local function remove(original, player, id, data)
	if engine.handle_of(player) then outfits.remove(player, id ~= "__ALL__" and id or nil) end
	return original(player, id, data)
end

local function adapt(pac, pace)
	outfits.declare_budgets()
	outfits.guard_searches(string, pac)
	wrap(pace, "WearPartFromServer", wear)
	wrap(pace, "RemovePartFromServer", remove)
	wrap(pac, "StringStream", function(original, bytes, ...) return original(bytes and #bytes > LONGEST_OUTFIT and "" or bytes,
		...) end)
	wrap(pac, "AddHook", function(original, event, id, func, ...) return original(event, id, inherit(func), ...) end)
	wrap(pac, "RunNextFrame", function(original, id, func) return original(id, inherit(func)) end)
	wrap(pac, "RunNextFrameSimple", function(original, func) return original(inherit(func)) end)
	-- Everybody's mixer is not to go with the outfit that needed it first.
	wrap(field(pac, "webaudio2"), "Initialize", function(original) engine.run(engine.owner_of(original), original) end)
	engine.adapt_pac_downloads(pac, wrap)
end

-- PAC3 can load itself again.
local function look_for_pac()
	local pac, pace = field(globals, "pac"), field(globals, "pace")
	local entry = field(pace, "WearPartFromServer")
	if type(entry) == "function" and not wrappers[entry] and field(pac, "GetPartFromUniqueID") then adapt(pac, pace) end
end
engine.on("loaded", look_for_pac)
engine.on("frame", look_for_pac)
