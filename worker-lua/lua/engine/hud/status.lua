-- Health, armour, ammunition and the crosshair.
local engine = ...
local ENTITY, PLAYER, WEAPON = engine.new_class("Entity", 9), engine.new_class("Player", 9), engine.new_class("Weapon", 9)
local hud, call, table_of, is_stowed = engine.hud, engine.call_method, engine.table_of, engine.is_stowed
local px, box, text, elements = hud.px, hud.box, hud.text, hud.elements
local health_of, max_health_of, armour_of, is_alive = ENTITY.Health, ENTITY.GetMaxHealth, PLAYER.Armor, PLAYER.Alive
local clip_of, clip_size, ammo_count = WEAPON.Clip1, WEAPON.GetMaxClip1, PLAYER.GetAmmoCount
local primary_type, secondary_type = WEAPON.GetPrimaryAmmoType, WEAPON.GetSecondaryAmmoType
local max_armour_of = engine.prop("m_iMaxArmor", "int")
local floor, ipairs, max, min, tonumber, type, NULL = math.floor, ipairs, math.max, math.min, tonumber, engine.raw_type, NULL

local HIDES_WEAPONS, HIDES_HEALTH, HIDES_CROSSHAIR = 1, 8, 256
local DOTS = { { 0, 0 }, { -1, 0 }, { 1, 0 }, { 0, -1 }, { 0, 1 } }

-- The bottom of the screen has places from the left, from 1, and from the right, from -1.
function hud.gauge(place, label, value, fullness, color, suffix)
	local w, h, pad = px(200), px(72), px(14)
	local x = place > 0 and px(20) + (place - 1) * px(212) or hud.width - px(8) + place * px(212)
	local y, right = hud.height - px(20) - h, x + w - pad
	-- Where the two ends of the screen would meet, the second of each goes above the first.
	if hud.width < px(880) and place % 2 == 0 then
		local shift = place > 0 and -px(212) or px(212)
		x, y, right = x + shift, y - h - px(8), right + shift
	end
	box(px(8), x, y, w, h, hud.PANEL)
	text(label, "HudLabel", x + pad, y + px(42), hud.DIM, 0, 1)
	if suffix then right = right - text(suffix, "HudTitle", right, y + px(43), hud.DIM, 1, 1) end
	text(value, "HudNumber", right, y + px(47), hud.BRIGHT, 1, 1)
	box(px(3), x + pad, y + px(53), w - 2 * pad, px(6), hud.TRACK)
	box(px(3), x + pad, y + px(53), (w - 2 * pad) * max(min(fullness, 1), 0), px(6), color)
end
local gauge = hud.gauge

elements[#elements + 1] = { "CHudHealth", HIDES_HEALTH, function(me)
	local fullness = health_of(me) / max(max_health_of(me), 100)
	gauge(1, "HEALTH", max(health_of(me), 0), fullness, fullness > 0.25 and hud.GREEN or hud.RED)
end }

elements[#elements + 1] = { "CHudBattery", HIDES_HEALTH, function(me)
	local armour = armour_of(me)
	if armour > 0 and is_alive(me) then gauge(2, "ARMOUR", armour, armour / max(max_armour_of(me), 100), hud.BLUE) end
end }

local function is_armed(me, weapon) return weapon ~= NULL and is_alive(me) and not is_stowed(me) end

-- The rounds in the clip, the spare ones, and those of the second kind. Each is nil if there is no such thing.
function hud.ammo(me, weapon)
	if not is_armed(me, weapon) or table_of(weapon).DrawAmmo == false then return end
	local custom = call(weapon, "CustomAmmoDisplay")
	if type(custom) == "table" then
		if not custom.Draw then return end
		return tonumber(custom.PrimaryClip), tonumber(custom.PrimaryAmmo), tonumber(custom.SecondaryAmmo)
	end
	local first, second = primary_type(weapon), secondary_type(weapon)
	return first > 0 and clip_of(weapon) >= 0 and clip_of(weapon) or nil, first > 0 and ammo_count(me, first) or nil,
		second > 0 and ammo_count(me, second) or nil
end

elements[#elements + 1] = { "CHudAmmo", HIDES_WEAPONS, function(me, weapon)
	local clip, spare = hud.ammo(me, weapon)
	if not (clip or spare) or not table_of(weapon) then return end
	local fullness = clip and clip_size(weapon) > 0 and clip / clip_size(weapon) or min(clip or spare, 1)
	gauge(-1, "AMMO", clip or spare, fullness, fullness > 0.25 and hud.GOLD or hud.RED, clip and spare and " / " .. spare)
end }

elements[#elements + 1] = { "CHudSecondaryAmmo", HIDES_WEAPONS, function(me, weapon)
	local _, _, rounds = hud.ammo(me, weapon)
	if rounds then gauge(-2, "ALT", rounds, min(rounds, 1), hud.GOLD) end
end }

elements[#elements + 1] = { "CHudCrosshair", HIDES_CROSSHAIR, function(me, weapon)
	local x, y, gap = floor(hud.width / 2), floor(hud.height / 2), px(9)
	if engine.convar("crosshair") == "0" or not is_alive(me) or is_stowed(me) then return end
	if weapon ~= NULL and (table_of(weapon).DrawCrosshair == false or call(weapon, "DoDrawCrosshair", x, y) == true) then return end
	for _, dot in ipairs(DOTS) do
		box(0, x + dot[1] * gap - 2, y + dot[2] * gap - 2, 4, 4, hud.SHADE)
		box(0, x + dot[1] * gap - 1, y + dot[2] * gap - 1, 2, 2, hud.BRIGHT)
	end
end }
