-- Weapon, the methods of those who carry one, and the predicted callbacks of scripted weapons.
local engine = ...
local ENTITY, PLAYER, NPC = engine.new_class("Entity", 9), engine.new_class("Player", 9), engine.new_class("NPC", 9)
local WEAPON = engine.new_class("Weapon", 9)
local object_of, handle, table_of = engine.object_of, engine.checked_handle, engine.table_of
local call, fire, prop, prop_setter = engine.call_method, engine.fire, engine.prop, engine.prop_setter
local class_of, ammo_count, now = ENTITY.GetClass, PLAYER.GetAmmoCount, CurTime
local band, ipairs, lower, pairs, tonumber, type, NULL = bit.band, ipairs, string.lower, pairs, tonumber, engine.raw_type, NULL

local ATTACK, ATTACK2, RELOAD, NOTHING = IN_ATTACK, IN_ATTACK2, IN_RELOAD, {}
local owner_of, active_weapon = prop("m_hOwner", "entity"), prop("m_hActiveWeapon", "entity")
local view_model_index, world_model_index = prop("m_iViewModelIndex", "int"), prop("m_iWorldModelIndex", "int")
local stated_hold_type, set_hold_type = prop("HoldType", "text"), prop_setter("HoldType", "text")

local function is_scripted(weapon) return (engine.has_table(weapon, "DT_WeaponSWEP")) end

-- What serves where the game's `scripts/weapons` is not installed.
local STAND_INS = {
	weapon_physgun = { printname = "Physics Gun", bucket = 0, bucket_position = 5 },
	weapon_pistol = { printname = "Pistol", bucket = 1, clip_size = 18 },
	gmod_tool = { printname = "Tool Gun", bucket = 5, bucket_position = 6 },
}
local scripts = {}

-- A scripted weapon's field, or else a key of the class's script.
local function fact(weapon, field, key, part)
	local fields, class = table_of(weapon) or NOTHING, class_of(weapon)
	if part then fields = type(fields[part]) == "table" and fields[part] or NOTHING end
	if fields[field] ~= nil then return fields[field] end
	if not scripts[class] then
		local list, keys = { engine.weapon_script(class) }, {}
		for index = 1, #list, 2 do keys[lower(list[index])] = list[index + 1] end
		scripts[class] = list[1] and keys or STAND_INS[class] or keys
	end
	return scripts[class][key]
end

for method, about in pairs({
	GetSlot = { 0, "Slot", "bucket" },
	GetSlotPos = { 0, "SlotPos", "bucket_position" },
	GetWeight = { 0, "Weight", "weight" },
	GetMaxClip1 = { -1, "ClipSize", "clip_size", "Primary" },
	GetMaxClip2 = { -1, "ClipSize", "clip2_size", "Secondary" },
}) do
	WEAPON[method] = function(self) return tonumber(fact(self, about[2], about[3], about[4])) or about[1] end
end
for _, field in ipairs({ "AutoSwitchTo", "AutoSwitchFrom" }) do
	WEAPON["Allows" .. field] = function(self)
		local allows = fact(self, field, lower(field))
		return allows ~= false and allows ~= "0"
	end
end
local max_clips = { WEAPON.GetMaxClip1, WEAPON.GetMaxClip2 }

function WEAPON:GetPrintName() return fact(self, "PrintName", "printname") or class_of(self) end
function WEAPON:GetWeaponViewModel() return (engine.precached_model(view_model_index(self))) end
function WEAPON:GetWeaponWorldModel() return (engine.precached_model(world_model_index(self))) end
function WEAPON:IsCarriedByLocalPlayer() return owner_of(self) == engine.own_player() end
function WEAPON:GetHoldType() return (engine.hold_type(handle(self))) end
WEAPON.IsScripted = is_scripted

function WEAPON:SetHoldType(name)
	if not is_scripted(self) then return end
	set_hold_type(self, engine.text(name, 1))
	call(self, "SetWeaponHoldType", name)
end

local clips, ammo_types, next_fires = {}, {}, {}
for number, word in ipairs({ "Primary", "Secondary" }) do
	-- Clips are sent one higher than they are, and only to the weapon's owner.
	local clip, set_clip = prop("m_iClip" .. number, "int"), prop_setter("m_iClip" .. number, "int")
	clips[number] = function(self) return clip(self) - 1 end
	ammo_types[number] = prop("m_i" .. word .. "AmmoType", "int")
	next_fires[number] = prop("m_flNext" .. word .. "Attack", "double")
	WEAPON["Clip" .. number], WEAPON["Get" .. word .. "AmmoType"] = clips[number], ammo_types[number]
	WEAPON["GetNext" .. word .. "Fire"] = next_fires[number]
	WEAPON["SetClip" .. number] = function(self, rounds) set_clip(self, engine.number(rounds, 1) + 1) end
	WEAPON["SetNext" .. word .. "Fire"] = prop_setter("m_flNext" .. word .. "Attack", "double")
end

function WEAPON:HasAmmo()
	local owner, needs_any = owner_of(self), false
	for number = 1, 2 do
		local kind = ammo_types[number](self)
		if kind > 0 and (clips[number](self) > 0 or owner ~= NULL and ammo_count(owner, kind) > 0) then return true end
		needs_any = needs_any or kind > 0
	end
	return not needs_any
end

-- What no server sends.
local function memory(weapon)
	local private = engine.private(weapon)
	private.weapon = private.weapon or { activity = 0, last_shot = 0, deploy_speed = 4 }
	return private.weapon
end

function WEAPON:GetActivity() return memory(self).activity end
function WEAPON:SetActivity(activity) memory(self).activity = engine.number(activity, 1) end
function WEAPON:LastShootTime() return memory(self).last_shot end
function WEAPON:SetLastShootTime(time) memory(self).last_shot = engine.number(time, 1, now()) end
function WEAPON:GetDeploySpeed() return tonumber(table_of(self).m_WeaponDeploySpeed) or memory(self).deploy_speed end
function WEAPON:SetDeploySpeed(speed) memory(self).deploy_speed = engine.number(speed, 1) end
local deploy_speed = WEAPON.GetDeploySpeed

function WEAPON:SendWeaponAnim(activity)
	memory(self).activity = engine.number(activity, 1)
	engine.play_weapon_activity(handle(self), engine.activity_name(activity) or "")
end

function WEAPON:DefaultReload(activity)
	local name = engine.activity_name(engine.number(activity, 1)) or ""
	return (engine.reload(handle(self), max_clips[1](self), max_clips[2](self), name))
end

-- Only a server's call does anything, as in the game.
function WEAPON:CallOnClient() handle(self) end

local function weapons_of(holder)
	local list = { engine.carried_weapons(handle(holder)) }
	for index, weapon in ipairs(list) do list[index] = object_of(weapon) end
	return list
end

local function weapon_named(holder, class)
	class = lower(engine.text(class, 1))
	for _, weapon in ipairs(weapons_of(holder)) do
		if lower(class_of(weapon)) == class then return weapon end
	end
	return NULL
end

PLAYER.GetActiveWeapon, NPC.GetActiveWeapon = active_weapon, active_weapon
PLAYER.GetWeapons, PLAYER.GetWeapon = weapons_of, weapon_named
PLAYER.GetPreviousWeapon = prop("m_hLastWeapon", "entity")
PLAYER.GetAllowWeaponsInVehicle = prop("m_bUseWeaponsInVehicle", "bool")
PLAYER.GetWeaponColor, PLAYER.SetWeaponColor = prop("m_WeaponColor", "vector"), prop_setter("m_WeaponColor", "vector")
function PLAYER:HasWeapon(class) return weapon_named(self, class) ~= NULL end

local is_seated, is_armed_in_vehicles = PLAYER.InVehicle, PLAYER.GetAllowWeaponsInVehicle
-- Whether a seat has made a player put their weapon away.
function engine.is_stowed(player) return is_seated(player) and not is_armed_in_vehicles(player) end

function engine.translate_fov(fov)
	local me = engine.own_player()
	return me ~= NULL and tonumber((call(active_weapon(me), "TranslateFOV", fov))) or fov
end

engine.library("input").SelectWeapon = function(weapon) engine.select_weapon(handle(weapon)) end

function PLAYER:TranslateWeaponActivity(activity)
	local weapon = active_weapon(self)
	if weapon == NULL then return activity end
	local translated = call(weapon, "TranslateActivity", activity) or engine.hold_activity(activity, WEAPON.GetHoldType(weapon))
	return translated ~= -1 and translated or activity
end

-- Tells a scripted weapon what the server has changed. Returns its owner.
function engine.follow_weapon(weapon)
	local known, owner, hold_type = memory(weapon), owner_of(weapon), stated_hold_type(weapon)
	if hold_type ~= "" and hold_type ~= known.hold_type then call(weapon, "SetWeaponHoldType", hold_type) end
	if owner ~= (known.owner or NULL) then call(weapon, "OwnerChanged") end
	known.owner, known.hold_type = owner, hold_type
	return owner
end

-- The scripted weapon that has last been told to deploy.
local deployed = NULL

function engine.on_holster(old, new)
	old, new = object_of(old), object_of(new)
	local is_refused = fire("PlayerSwitchWeapon", engine.own_player(), old, new) == true
	if not is_refused and old ~= NULL and table_of(old).Holster then
		-- One that raises an error is put away all the same.
		local holster = table_of(old).Holster
		local has_run, allows = engine.run(engine.owner_of(holster), holster, old, new)
		is_refused = has_run and not allows
	end
	engine.set_deploy_speed(not is_refused and table_of(new) and deploy_speed(new))
end

function engine.on_deploy(weapon)
	deployed = object_of(weapon)
	call(deployed, "Deploy")
end

-- A switch that the server makes by itself is not predicted.
function engine.follow_own_weapon(weapon)
	if weapon == deployed then return end
	if table_of(deployed) then call(deployed, "Holster", weapon) end
	deployed = weapon
	if weapon ~= NULL then call(weapon, "Deploy") end
end

local function attacks(weapon, number, part, button, held, pressed)
	local fields = table_of(weapon)
	local is_automatic = fields and type(fields[part]) == "table" and fields[part].Automatic
	return fields and band(is_automatic and held or pressed, button) ~= 0 and next_fires[number](weapon) <= now()
end

function engine.on_weapon_step(weapon, held, pressed)
	weapon = object_of(weapon)
	call(weapon, "Think")
	call(weapon, "Tick")
	if attacks(weapon, 1, "Primary", ATTACK, held, pressed) then call(weapon, "PrimaryAttack") end
	if attacks(weapon, 2, "Secondary", ATTACK2, held, pressed) then call(weapon, "SecondaryAttack") end
	if band(held, RELOAD) ~= 0 then call(weapon, "Reload") end
end

engine.on_entity("created", function(object)
	local fields = table_of(object)
	if ENTITY.IsWeapon(object) and (fields.DrawWorldModel or fields.DrawWorldModelTranslucent) then engine.script_entity(object) end
end)

function engine.draw_weapon(weapon, flags)
	local fields = table_of(weapon)
	local method = band(flags, STUDIO_TRANSPARENCY) ~= 0 and "DrawWorldModelTranslucent" or "DrawWorldModel"
	if fields[method] then call(weapon, method, flags) else engine.draw_entity_model(weapon) end
end
