-- Without a gamemode, the built-in HUD is a hook that scripts can remove. It adds the speed, the server and first hints.
local engine = ...
local hud = engine.hud
local px, box, text, measure = hud.px, hud.box, hud.text, hud.measure

local HINT_SECONDS, FULL_SPEED, CONSOLE_WIDTH = 12, 400, 140
local HINTS = {
	{ "Move", "+forward", "+moveleft", "+back", "+moveright" },
	{ "Jump", "+jump" },
	{ "Run", "+speed" },
	{ "Crouch", "+duck" },
	{ "Fly", "noclip" },
	{ "Light", "impulse 100" },
	{ "Weapons", "slot1", "slot2", "slot6" },
	{ "Chat", "messagemode" },
}
local started = RealTime()

local function draw_speed(me, weapon)
	local clip, spare = hud.ammo(me, weapon)
	local speed = me:GetVelocity():Length2D()
	if not (clip or spare) then hud.gauge(-1, "SPEED", math.floor(speed + 0.5), speed / FULL_SPEED, hud.BLUE) end
end

local function draw_server()
	local count, map, pad = player.GetCount(), game.GetMap(), px(14)
	local players = count .. (count == 1 and " player" or " players")
	local map_width = measure(map, "HudTitle")
	local w, h = map_width + measure(players, "HudText") + 4 * pad, px(36)
	local x, middle = (hud.width - w) / 2, px(16) + h / 2
	box(px(8), x, px(16), w, h, hud.PANEL)
	text(map, "HudTitle", x + pad, middle, hud.BRIGHT, 0, 0.5)
	box(0, x + map_width + 2 * pad, middle - px(9), 1, px(18), hud.TRACK)
	text(players, "HudText", x + w - pad, middle, hud.DIM, 1, 0.5)
end

-- The keys and labels of the hints that are bound and fit, each with its place and width, and the total.
local function lay_out_hints()
	local parts, x = {}, 0
	local function add(words, is_key)
		local w = is_key and math.max(measure(words, "HudLabel") + px(10), px(20)) or measure(words, "HudText")
		parts[#parts + 1] = { words = words, is_key = is_key, x = x, w = w }
		x = x + w + px(is_key and 3 or 16)
	end
	for _, hint in ipairs(HINTS) do
		local before, start = #parts, x
		for index = 2, #hint do
			local key = input.LookupBinding(hint[index])
			if key then add(string.upper(key), true) end
		end
		if #parts > before then add(" " .. hint[1], false) end
		if x > hud.width - px(CONSOLE_WIDTH) then
			for index = #parts, before + 1, -1 do parts[index] = nil end
			x = start
		end
	end
	-- This key is no bind: the window itself opens the console.
	add("~", true)
	add(" Console", false)
	return parts, x - px(16)
end

local function draw_hints()
	local seconds_left = started + HINT_SECONDS - RealTime()
	if seconds_left <= 0 then return end
	local parts, w = lay_out_hints()
	-- Between the gauges if there is room, and otherwise above them.
	local left, middle = (hud.width - w) / 2, hud.height - px(w + px(500) < hud.width and 38 or 120)
	hud.fade(seconds_left)
	box(px(8), left - px(10), middle - px(18), w + px(24), px(36), hud.PANEL)
	for _, part in ipairs(parts) do
		local font, color = part.is_key and "HudLabel" or "HudText", part.is_key and hud.BRIGHT or hud.DIM
		if part.is_key then box(px(4), left + part.x, middle - px(10), part.w, px(20), hud.TRACK) end
		text(part.words, font, left + part.x + part.w / 2, middle, color, 0.5, 0.5)
	end
end

table.insert(hud.elements, { "CHudSpeed", 0, draw_speed })
table.insert(hud.elements, { "CHudServer", 0, draw_server })
table.insert(hud.elements, { "CHudHintDisplay", 0, draw_hints })

hud.is_hooked = true
hook.Add("HUDPaint", "BuiltInHUD", hud.draw_elements)
