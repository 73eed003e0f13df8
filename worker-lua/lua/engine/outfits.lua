-- Outfits and their wearers. An outfit's code runs as a principal of its own, within its wearer's budgets.
local engine = ...
if engine.guest then return end
local begin_scope, current_owner, end_scope, owners = engine.begin_scope, engine.current_owner, engine.end_scope, engine.owners
local cpu_time, format, next, pcall, run, write = engine.cpu_time, string.format, next, pcall, engine.run, engine.write

local BUDGETS = {
	ms = { "outfit_max_ms", 8, "Milliseconds a frame, on average, above which a player's outfits are hidden" },
	parts = { "outfit_max_parts", 4000, "Parts in a player's outfits" },
	triangles = { "outfit_max_triangles", 500000, "Triangles a frame, beyond which the rest of a player's outfits is not drawn" },
	textures = { "outfit_max_texture_mb", 64, "Megabytes of textures that a player's outfits may bring" },
	downloads = { "outfit_max_download_mb", 64, "Megabytes that a player's outfits may download" },
}
-- In one level, for one wearer.
local MOST_OUTFITS, MOST_ADDRESSES = 128, 128
-- How much of the average a frame makes, and the most that it counts for, in budgets: putting an outfit on is slow once.
local FRAME_SHARE, WORST_FRAME = 1 / 30, 8

local outfits, wearers, by_address, active = {}, {}, {}, nil
engine.outfits = outfits

local function budget(name) return tonumber(engine.convar(BUDGETS[name][1]) or "") or BUDGETS[name][2] end

local function wearer_of(player)
	wearers[player] = wearers[player] or {
		player = player, worn = {}, principals = {}, addresses = {}, told = {},
		most_triangles = budget("triangles"), made = 0, asked = 0, ms = 0, spent = 0, triangles = 0, drawn = 0, textures = 0,
			downloads = 0,
	}
	return wearers[player]
end

local function tell(wearer, what)
	if not wearer.told[what] then write(format("The outfit of %s %s\n", owners.name_of(wearer.player), what)) end
	wearer.told[what] = true
end

local function activate(outfit)
	active = outfit
	engine.set_running_outfit(outfit and outfit.principal)
end

local function settle(outfit, before, scope, start, status, ...)
	activate(before)
	end_scope(scope)
	if not before then outfit.wearer.spent = outfit.wearer.spent + cpu_time() - start end
	if status == nil and engine.is_disabled(outfit.principal) then outfit.state = "stopped" end
	if status then return ... end
end

local function call(func, ...) return func(...) end

local function run_as(outfit, func, ...)
	if outfit == active and current_owner() == outfit.principal then return func(...) end
	local before, scope, start = active, begin_scope(), cpu_time()
	activate(outfit)
	return settle(outfit, before, scope, start, engine.call(outfit.principal, false, call, func, ...))
end

-- The outfit whose code is running.
local function running() return active and current_owner() == active.principal and active or nil end

-- A function that runs as the outfit that is running now, whenever it is called. Without one, `func` itself.
function engine.inherit(func)
	local outfit = running()
	if not outfit or engine.raw_type(func) ~= "function" then return func end
	return function(...)
		if outfit.state ~= "stopped" then return run_as(outfit, func, ...) end
	end
end

local function principal_for(wearer, content)
	if wearer.principals[content] == nil and wearer.made < MOST_OUTFITS then
		wearer.made = wearer.made + 1
		wearer.principals[content] = engine.add_principal("the outfit of " .. owners.name_of(wearer.player), content) or false
	end
	return wearer.principals[content]
end

local function take_off(outfit)
	if not outfit.is_on then return end
	outfit.is_on = false
	-- One that was stopped may run no more, and its addon is still not to answer for it.
	local principal = outfit.state ~= "stopped" and outfit.principal or principal_for(outfit.wearer, "taking off " .. outfit.content)
	if principal then run(principal, call, outfit.take_off) else engine.invoke(outfit.take_off) end
end

local function put_on(outfit)
	local wearer, parts = outfit.wearer, 0
	for _, other in next, wearer.worn do parts = parts + ((other.is_on or other == outfit) and other.parts or 0) end
	if outfit.is_on or owners.is_blocked(wearer.player) or outfit.state == "stopped" then return end
	outfit.principal = principal_for(wearer, outfit.content)
	if not outfit.principal then
		outfit.state = "stopped"
		return tell(wearer, wearer.made < MOST_OUTFITS and "is quarantined" or "has changed too often in this level")
	end
	outfit.state = parts > budget("parts") and "hidden" or "running"
	if outfit.state == "hidden" then return tell(wearer, "is hidden: it has more parts than outfit_max_parts") end
	outfit.is_on = true
	run_as(outfit, outfit.put_on)
end

function outfits.remove(player, id)
	for key, outfit in next, wearer_of(player).worn do
		if id == nil or key == id then
			take_off(outfit)
			outfit.wearer.worn[key] = nil
		end
	end
end

-- `outfit` has its `content` as text, its number of `parts`, and the functions `put_on` and `take_off`.
function outfits.wear(player, id, outfit)
	outfits.remove(player, id)
	outfit.wearer, outfit.content = wearer_of(player), util.SHA256(outfit.content)
	outfit.wearer.worn[id] = outfit
	put_on(outfit)
end

local function spend(wearer, kind, bytes)
	if wearer[kind] + bytes > budget(kind) * 2 ^ 20 then return false, tell(wearer, "is over " .. BUDGETS[kind][1]) end
	wearer[kind] = wearer[kind] + bytes
	return true
end

-- Whether the outfit that is running, if any, may fetch from an address.
function outfits.may_fetch(url)
	local wearer = running() and active.wearer
	if not wearer or wearer.addresses[url] then return true end
	if wearer.asked == MOST_ADDRESSES then return false, tell(wearer, "asks for too many downloads") end
	if wearer.is_sated then return false end
	wearer.asked, wearer.addresses[url], by_address[url] = wearer.asked + 1, {}, wearer
	return true
end

-- Charges what came from an address, once for each kind: "downloads" or "textures". Says whether it may be used.
function outfits.charge(url, kind, bytes)
	local wearer = running() and active.wearer or by_address[url]
	local verdicts = wearer and wearer.addresses[url]
	if not verdicts then return true end
	if verdicts[kind] == nil then verdicts[kind] = spend(wearer, kind, bytes) end
	wearer.is_sated = wearer.is_sated or verdicts.downloads == false
	return verdicts[kind]
end

function engine.may_show_picture(url, memory, bytes)
	return outfits.charge(url, "downloads", bytes) and outfits.charge(url, "textures", memory)
end

local triangles_of = {}

function engine.may_draw_model(handle)
	local model = active and engine.drawn_names(handle)
	if not model then return true end
	triangles_of[model] = triangles_of[model] or engine.count_triangles(model)
	local wearer, triangles = active.wearer, triangles_of[model] or 0
	if wearer.triangles + triangles > wearer.most_triangles then
		return false, tell(wearer, "is simplified: it is over outfit_max_triangles")
	end
	wearer.triangles = wearer.triangles + triangles
	return true
end

local function review(wearer)
	local limit = budget("ms")
	wearer.ms = wearer.ms + (math.min(wearer.spent * 1000, WORST_FRAME * limit) - wearer.ms) * FRAME_SHARE
	wearer.spent, wearer.drawn, wearer.triangles, wearer.most_triangles = 0, wearer.triangles, 0, budget("triangles")
	for _, outfit in next, wearer.worn do
		if outfit.state == "running" and wearer.ms > limit then
			outfit.state = "hidden"
			tell(wearer, "is hidden: it takes longer than outfit_max_ms")
		end
		if outfit.state ~= "running" then take_off(outfit) end
	end
end

engine.on("frame", function()
	activate(nil)
	for player, wearer in next, wearers do
		if engine.handle_of(player) then
			review(wearer)
		else
			outfits.remove(player)
			wearers[player] = nil
		end
	end
end)

local function apply(player, is_blocked)
	for _, outfit in next, wearers[player] and wearers[player].worn or {} do (is_blocked and take_off or put_on)(outfit) end
end

owners.add_kind("outfit", {
	apply = apply,
	restart = function(player)
		if wearers[player] then wearers[player].ms, wearers[player].told = 0, {} end
		apply(player, true)
		apply(player, false)
	end,
	list = function()
		local rows = {}
		for player, wearer in next, wearers do
			local state, parts = "running", 0
			for _, outfit in next, wearer.worn do
				state, parts = outfit.state ~= "running" and outfit.state or state, parts + outfit.parts
			end
			local detail = format("%d parts, %d triangles, %.1f MB downloaded", parts, wearer.drawn, wearer.downloads / 2 ^ 20)
			rows[#rows + 1] = next(wearer.worn) and { player = player, state = state, ms = wearer.ms, mb = wearer.textures / 2 ^ 20,
				detail = detail }
		end
		return rows
	end,
})

-- For an adapter that has found its addon.
function outfits.declare_budgets()
	for _, it in next, BUDGETS do pcall(CreateConVar, it[1], it[2] .. "", FCVAR_ARCHIVE, it[3]) end
end
