-- Choosing a weapon by its slot or with the wheel.
local engine = ...
local PLAYER, WEAPON = engine.new_class("Player", 9), engine.new_class("Weapon", 9)
local hud, object_of, handle, table_of = engine.hud, engine.object_of, engine.checked_handle, engine.table_of
local px, box, text, play_sound, now = hud.px, hud.box, hud.text, surface.PlaySound, RealTime
local weapons_of, active_weapon, is_alive, is_down = PLAYER.GetWeapons, PLAYER.GetActiveWeapon, PLAYER.Alive, PLAYER.KeyDown
local slot_of, position_of, name_of, has_ammo = WEAPON.GetSlot, WEAPON.GetSlotPos, WEAPON.GetPrintName, WEAPON.HasAmmo
local floor, ipairs, match, max, min, sort, NULL = math.floor, ipairs, string.match, math.max, math.min, table.sort, NULL

local NAME, HIDES, OPEN_SECONDS, SLOTS, LAST_SLOT, ATTACK = "CHudWeaponSelection", 1, 4, 6, 10, IN_ATTACK
local closes_at = 0

-- By slot, from 1, and then by position.
local function arsenal(me)
	local list = weapons_of(me)
	for index, weapon in ipairs(list) do
		local position = position_of(weapon)
		list[index] = {
			weapon = weapon, slot = min(max(1, floor(slot_of(weapon)) + 1), LAST_SLOT), position = position == position and position or 0,
			index = index,
		}
	end
	sort(list, function(a, b)
		if a.slot ~= b.slot then return a.slot < b.slot end
		if a.position ~= b.position then return a.position < b.position end
		return a.index < b.index
	end)
	return list
end

-- The next weapon after `from` in a direction, in one slot or in any.
local function step(list, from, direction, slot)
	local start = direction > 0 and 0 or 1
	for index, it in ipairs(list) do
		if it.weapon == from and (not slot or it.slot == slot) then start = index end
	end
	for count = 1, #list do
		local it = list[(start - 1 + count * direction) % #list + 1]
		if not slot or it.slot == slot then return it.weapon end
	end
end

function engine.on_selection_command(name)
	local me, slot = engine.own_player(), match(name, "^slot(%d+)$")
	if name == "cancelselect" then return engine.highlight() end
	if me == NULL or not is_alive(me) or not engine.hud_should_draw(NAME) then return end
	-- While the physics gun holds something, the wheel pushes and pulls.
	if not slot and is_down(me, ATTACK) then return end
	local is_fast, highlighted = (engine.convar("hud_fastswitch") or "0") ~= "0", object_of(engine.highlighted())
	local from = highlighted ~= NULL and highlighted or (is_fast or not slot) and active_weapon(me)
	local weapon = step(arsenal(me), from, name == "invprev" and -1 or 1, slot and (slot == "0" and LAST_SLOT or slot + 0))
	if not weapon then return play_sound("Player.DenyWeaponSelection") end
	if is_fast then return engine.select_weapon(handle(weapon)) end
	engine.highlight(handle(weapon))
	closes_at = now() + OPEN_SECONDS
	play_sound("Player.WeaponSelectionMoveSlot")
end

engine.on("frame", function()
	if now() > closes_at or not table_of(object_of(engine.highlighted())) then engine.highlight() end
end)

local function draw_card(weapon, x, y, w, is_chosen)
	local has_picture = is_chosen and table_of(weapon).DrawWeaponSelection
	local h = px(has_picture and 112 or is_chosen and 52 or 30)
	box(px(6), x, y, w, h, hud.PANEL)
	if is_chosen then box(px(2), x + px(6), y + h - px(6), w - px(12), px(3), hud.BLUE) end
	local color = not has_ammo(weapon) and hud.RED or is_chosen and hud.BRIGHT or hud.DIM
	local middle = has_picture and y + h - px(20) or y + h / 2 - (is_chosen and px(2) or 0)
	text(hud.translate(name_of(weapon)), is_chosen and "HudTitle" or "HudText", x + w / 2, middle, color, 0.5, 0.5)
	if has_picture then engine.scoped(engine.call_method, weapon, "DrawWeaponSelection", x, y, w, h, 255 * hud.opacity) end
	return h
end

hud.elements[#hud.elements + 1] = { NAME, HIDES, function(me)
	local chosen = object_of(engine.highlighted())
	if chosen == NULL then return end
	local list, slots, open = arsenal(me), SLOTS, 0
	for _, it in ipairs(list) do slots, open = max(slots, it.slot), it.weapon == chosen and it.slot or open end
	local narrow, wide, gap = px(40), px(190), px(6)
	local x = (hud.width - (slots - 1) * (narrow + gap) - wide) / 2
	hud.fade((closes_at - now()) * 2)
	for slot = 1, slots do
		local w, y = slot == open and wide or narrow, px(64)
		box(px(6), x, y, w, px(30), hud.PANEL)
		text(slot % LAST_SLOT, "HudLabel", x + narrow / 2, y + px(15), slot == open and hud.BRIGHT or hud.DIM, 0.5, 0.5)
		y = y + px(30) + gap
		for _, it in ipairs(list) do
			if it.slot == slot and slot ~= open then
				box(px(3), x, y, w, px(8), hud.PANEL)
				y = y + px(12)
			elseif it.slot == slot and table_of(it.weapon) then
				y = y + draw_card(it.weapon, x, y, w, it.weapon == chosen) + gap
			end
		end
		x = x + w + gap
	end
end }
