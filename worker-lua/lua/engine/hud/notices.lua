-- What the server has the HUD say for a while: texts, pickups, deaths and where damage came from.
local engine = ...
local ENTITY, PLAYER, WEAPON = engine.new_class("Entity", 9), engine.new_class("Player", 9), engine.new_class("Weapon", 9)
local hud, object_of, fire, vector = engine.hud, engine.object_of, engine.fire, engine.new_vector
local px, box, text, elements, now = hud.px, hud.box, hud.text, hud.elements, RealTime
local eyes_of, facing_of, nick, name_of = ENTITY.EyePos, ENTITY.EyeAngles, PLAYER.Nick, WEAPON.GetPrintName
local atan2, cos, gmatch, max, min, rad, sin = math.atan2, math.cos, string.gmatch, math.max, math.min, math.rad, math.sin
local gsub, ipairs, pairs, remove, NULL = string.gsub, ipairs, pairs, table.remove, NULL

local HIDES_HEALTH, HIDES_NOTICES, CHANNELS = 8, 64, 6
local feeds, titles = {}, {}

-- A list whose entries each last for a time, drawn by `draw(entry, its number, the player, whether it is the newest)`.
-- Returns what adds to it.
local function feed(name, hiding, most, seconds, draw)
	local entries = {}
	feeds[#feeds + 1] = entries
	elements[#elements + 1] = { name, hiding, function(me)
		while entries[1] and entries[1].ends < now() do remove(entries, 1) end
		for number, entry in ipairs(entries) do
			hud.fade(entry.ends - now())
			draw(entry, number, me, number == #entries)
		end
	end }
	return function(entry)
		entry.ends, entries[#entries + 1] = now() + seconds, entry
		if #entries > most then remove(entries, 1) end
	end
end

-- The part of the screen, and the part of the text, that come before a `game_text`'s position.
local function aligned(part)
	if part == -1 then return 0.5, 0.5 end
	return part < 0 and 1 + part or part, part < 0 and 1 or 0
end

-- Lines of text, placed as a `game_text` is.
local function draw_lines(words, x, y, color)
	local left, across = aligned(x)
	local top, down = aligned(y)
	local _, breaks = gsub(words, "\n", "")
	top = top * hud.height - down * (breaks + 1) * px(24)
	for line in gmatch(words .. "\n", "(.-)\n") do
		text(line, "HudChat", left * hud.width, top, color, across)
		top = top + px(24)
	end
end

local centre = feed("CHudMessage", 0, 1, 4, function(it) draw_lines(it[1], -1, 0.33, hud.BRIGHT) end)
local corner = feed("CHudMessage", 0, 5, 6, function(it, number)
	text(it[1], "HudChat", px(12), px(20) * number - px(10), hud.BRIGHT)
end)

elements[#elements + 1] = { "CHudMessage", 0, function()
	for channel = 0, CHANNELS - 1 do
		local it = titles[channel]
		local age = it and now() - it.born
		if it and age < it.life then
			hud.fade(min(age / max(it.fade_in, 1e-3), (it.life - age) / max(it.fade_out, 1e-3)))
			draw_lines(it.text, it.x, it.y, it.color)
		end
	end
end }

-- A row of words and their colours on a panel, against the right edge.
local function draw_row(row, y)
	local w, pad = 0, px(10)
	for index = 1, #row, 2 do w = w + hud.measure(row[index], "HudText") + pad end
	local x = hud.width - px(20) - w
	box(px(6), x - pad, y, w + pad, px(26), hud.PANEL)
	for index = 1, #row, 2 do x = x + text(row[index], "HudText", x, y + px(13), row[index + 1], 0, 0.5) + pad end
end

local pickup = feed("CHudHistoryResource", HIDES_NOTICES, 8, 5, function(it, number)
	draw_row(it, hud.height * 0.42 + number * px(30))
end)
local death = feed("CHudDeathNotice", HIDES_NOTICES, 6, 6, function(it, number) draw_row(it, number * px(30) + px(26)) end)

local wedge, EDGES = { {}, {}, {} }, { { -0.28, 1 }, { 0, 1.28 }, { 0.28, 1 } }
local wound = feed("CHudDamageIndicator", HIDES_HEALTH, 8, 1, function(it, _, me, is_newest)
	if is_newest then box(0, 0, 0, hud.width, hud.height, { 200, 10, 0, min(16 + it.amount, 70) }) end
	local way = it.from - eyes_of(me)
	if it.from:IsZero() or way:Length2D() < 24 then return end
	local bearing = rad(facing_of(me).y) - atan2(way.y, way.x)
	for index, edge in ipairs(EDGES) do
		wedge[index].x = hud.width / 2 + sin(bearing + edge[1]) * px(120) * edge[2]
		wedge[index].y = hud.height / 2 - cos(bearing + edge[1]) * px(120) * edge[2]
	end
	hud.polygon(wedge, hud.RED)
end)

-- The gamemode keeps the history of pickups if it has the hook.
local function picked_up(hook, row, ...)
	if fire(hook, ...) == nil and not hud.is_scripted(hook) then pickup(row) end
end

local function named(player) return nick(player), player == engine.own_player() and hud.GOLD or hud.BRIGHT end

local notices = {}
function engine.on_notice(kind, ...) notices[kind](...) end
hud.notices = notices

function notices.centred(words) centre({ hud.translate(words) }) end
function notices.corner(words) corner({ (gsub(hud.translate(words), "\n", " ")) }) end
function notices.hurt(amount, x, y, z) wound({ amount = amount, from = vector(x, y, z) }) end
function notices.ammo_changed(kind, old, new) fire("PlayerAmmoChanged", engine.own_player(), kind, old, new) end
function notices.call(weapon, method, data) engine.call_method(object_of(weapon), method, data) end

function notices.title(words, channel, x, y, red, green, blue, fade_in, fade_out, hold)
	titles[channel % CHANNELS] = {
		text = hud.translate(words), x = x, y = y, color = { red, green, blue, 255 }, born = now(), fade_in = fade_in,
		fade_out = fade_out, life = fade_in + hold + fade_out,
	}
end

function notices.item(class)
	local name = hud.translate("#" .. class)
	if name == "#" .. class then name = gsub(gsub(class, "^item_", ""), "^%l", string.upper) end
	picked_up("HUDItemPickedUp", { name, hud.GREEN }, class)
end

function notices.weapon(weapon)
	weapon = object_of(weapon)
	if weapon ~= NULL then picked_up("HUDWeaponPickedUp", { hud.translate(name_of(weapon)), hud.BLUE }, weapon) end
end

function notices.ammo(kind, amount)
	local data = engine.ammo_data(kind)
	if data then picked_up("HUDAmmoPickedUp", { data.name, hud.BRIGHT, "+" .. amount, hud.GOLD }, data.name, amount) end
end

function notices.killed(victim, attacker, weapon)
	if hud.is_scripted("DrawDeathNotice") then return end
	if not attacker or attacker == victim then
		local name, color = named(object_of(victim))
		return death({ name, color, "died", hud.DIM })
	end
	local name, color = named(object_of(attacker))
	death({ name, color, (gsub(weapon, "^weapon_", "")), hud.RED, named(object_of(victim)) })
end

function notices.reset()
	titles = {}
	for _, entries in ipairs(feeds) do
		for index in pairs(entries) do entries[index] = nil end
	end
end
