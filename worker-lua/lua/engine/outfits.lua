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
local MOST_OUTFITS, MOST_ADDRESSES, MOST_STOPS = 128, 128, 3
-- For one wearer, of the realm's 8,192 and 64.
local MOST_PARTICLES, MOST_LIGHTS = 1024, 8
-- How much of the average a frame makes, and the most that it counts for, in budgets: putting an outfit on is slow once.
local FRAME_SHARE, WORST_FRAME = 1 / 30, 8

-- In comparisons of 64 bytes.
local LONGEST_SEARCH = 2 ^ 26

local outfits, wearers, active = {}, {}, nil
engine.outfits = outfits

local function budget(name) return tonumber(engine.convar(BUDGETS[name][1]) or "") or BUDGETS[name][2] end

local function wearer_of(player)
	wearers[player] = wearers[player] or {
		player = player, worn = {}, principals = {}, addresses = {}, kept = {}, told = {},
		most_triangles = budget("triangles"), made = 0, asked = 0, ms = 0, spent = 0, triangles = 0, drawn = 0, textures = 0,
		meter = 0, stops = 0, emitters = {}, particles = 0,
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
outfits.running = running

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
	if outfit.state == "stopped" then outfit.wearer.stops = outfit.wearer.stops + 1 end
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
	outfit.state = "hidden"
	if parts > budget("parts") then return tell(wearer, "is hidden: it has more parts than outfit_max_parts") end
	-- Each stop can hold up a frame for as long as the watchdog allows.
	if wearer.stops >= MOST_STOPS then return tell(wearer, "is hidden: " .. MOST_STOPS .. " of theirs have been stopped") end
	outfit.state, outfit.is_on, outfit.notes = "running", true, {}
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

-- `outfit` has its `content` as text, its number of `parts`, and the functions `put_on` and `take_off`. Its `notes` are the
-- adapter's, and last while it is on.
function outfits.wear(player, id, outfit)
	outfits.remove(player, id)
	outfit.wearer, outfit.content = wearer_of(player), util.SHA256(outfit.content)
	outfit.wearer.worn[id] = outfit
	put_on(outfit)
end

-- Stops the outfit that is running, and quarantines it. `deed` follows "it".
function outfits.condemn(deed)
	if not running() then return end
	active.state = "stopped"
	engine.stop_running_owner(deed)
end

local function is_sated(wearer) return engine.metered(wearer.meter) > budget("downloads") * 2 ^ 20 end

-- Whether the wearer of the outfit that is running has downloaded all that they may.
function outfits.is_sated() return running() and is_sated(active.wearer) end

function engine.on_request()
	if running() then active.wearer.meter = engine.meter_last_request(budget("downloads") * 2 ^ 20, active.wearer.meter) end
end

-- Whether the outfit that is running, if any, may fetch from an address.
function outfits.may_fetch(url)
	local wearer = running() and active.wearer
	if not wearer or wearer.addresses[url] then return true end
	if wearer.asked == MOST_ADDRESSES then return false, tell(wearer, "asks for too many downloads") end
	if is_sated(wearer) then return false end
	wearer.asked, wearer.addresses[url] = wearer.asked + 1, true
	return true
end

-- Charges the running outfit's wearer, once, for the video memory of what came from an address. Says whether it may be used.
function outfits.may_keep(url, bytes)
	local wearer, most = running() and active.wearer, budget("textures") * 2 ^ 20
	if not wearer then return true end
	if bytes > most then
		return false, outfits.condemn(format("brought %d MB at once, more than outfit_max_texture_mb", bytes / 2 ^ 20))
	end
	local more = bytes - (wearer.kept[url] or 0)
	if wearer.textures + more > most then return false, tell(wearer, "is simplified: it is over outfit_max_texture_mb") end
	if more > 0 then wearer.textures, wearer.kept[url] = wearer.textures + more, bytes end
	return true
end

function engine.may_draw_triangles(triangles)
	local wearer = active and active.wearer
	if not wearer then return true end
	if wearer.triangles + triangles > wearer.most_triangles then
		return false, tell(wearer, "is simplified: it is over outfit_max_triangles")
	end
	wearer.triangles = wearer.triangles + triangles
	return true
end

local triangles_of = {}

function engine.may_draw_model(handle)
	local model = active and engine.drawn_names(handle)
	if not model then return true end
	triangles_of[model] = triangles_of[model] or engine.count_triangles(model)
	return engine.may_draw_triangles(triangles_of[model] or 0)
end

function engine.may_add_particle(emitter)
	local wearer = active and active.wearer
	if not wearer then return true end
	if wearer.particles >= MOST_PARTICLES and wearer.counted_in ~= engine.frames then
		wearer.particles, wearer.counted_in = 0, engine.frames
		for id in next, wearer.emitters do
			local alive = engine.count_motes(id)
			wearer.particles, wearer.emitters[id] = wearer.particles + alive, alive > 0 or nil
		end
	end
	if wearer.particles >= MOST_PARTICLES then return false, tell(wearer, "is simplified: it has too many particles") end
	wearer.particles, wearer.emitters[emitter] = wearer.particles + 1, true
	return true
end

function engine.may_add_light(light, others)
	if not active then return true end
	local count = 0
	for _, other in ipairs(others) do count = count + (other.wearer == active.wearer and 1 or 0) end
	light.wearer = active.wearer
	return count < MOST_LIGHTS or tell(active.wearer, "is simplified: it has too many lights")
end

local find, type = string.find, engine.raw_type

-- The watchdog can end a pattern match, but not a plain search, which would take the realm down with it.
local function careful_find(text, wanted, ...)
	if active and type(text) == "string" and type(wanted) == "string" and #text * (1 + #wanted / 64) > LONGEST_SEARCH then
		outfits.condemn("began a search that has no end in sight")
		error("the search is too long", 2)
	end
	return find(text, wanted, ...)
end

-- For the libraries whose functions an outfit can have search for it. They may have kept `string.find` in a local.
function outfits.guard_searches(...)
	for _, library in ipairs({ ... }) do
		for name, func in next, library do
			if func == find then library[name] = careful_find end
			for place = 1, type(func) == "function" and func ~= careful_find and engine.debug.getinfo(func, "u").nups or 0 do
				if select(2, engine.debug.getupvalue(func, place)) == find then engine.debug.setupvalue(func, place, careful_find) end
			end
		end
	end
	engine.jit.flush()
end

local function review(wearer)
	local limit = budget("ms")
	wearer.ms = wearer.ms + (math.min(wearer.spent * 1000, WORST_FRAME * limit) - wearer.ms) * FRAME_SHARE
	wearer.spent, wearer.drawn, wearer.triangles, wearer.most_triangles = 0, wearer.triangles, 0, budget("triangles")
	if wearer.meter > 0 and is_sated(wearer) then tell(wearer, "is simplified: it is over outfit_max_download_mb") end
	for _, outfit in next, wearer.worn do
		-- One that used up the memory may have been stopped during another's call.
		if outfit.is_on and engine.is_disabled(outfit.principal) then outfit.state = "stopped" end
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
		if wearers[player] then wearers[player].ms, wearers[player].stops, wearers[player].told = 0, 0, {} end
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
			local detail = format("%d parts, %d triangles, %.1f MB downloaded", parts, wearer.drawn, engine.metered(wearer.meter) / 2 ^ 20)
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
