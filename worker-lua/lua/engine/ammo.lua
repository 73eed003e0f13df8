-- The kinds of ammunition, and how much of each a player has.
local engine = ...
local game, PLAYER = engine.library("game"), engine.new_class("Player", 9)
local rounds_of, set_rounds, convar = engine.prop("m_iAmmo", "int"), engine.prop_setter("m_iAmmo", "int"), engine.convar
local floor, gmatch, lower, max = math.floor, string.gmatch, string.lower, math.max
local ipairs, pairs, tonumber, type = ipairs, pairs, tonumber, engine.raw_type

local KIND_LIMIT, NUMBERS = 256, { "plydmg", "npcdmg", "maxcarry" }
local DEFAULTS = {
	dmgtype = DMG_BULLET, force = 1000, minsplash = 0, maxsplash = 0, npcdmg = 10, plydmg = 10, tracer = 0, maxcarry = 9999,
	flags = 0,
}

-- In the order of their ids: name, kind of damage, damage to players and to NPCs, the most carried, and force.
local BUILT_IN = [[
	AR2 BULLET 8 3 60 667  AR2AltFire DISSOLVE 0 0 3 0  Pistol BULLET 5 3 150 667  SMG1 BULLET 4 3 225 667
	357 BULLET 40 30 12 10884  XBowBolt BULLET 100 10 10 17414  Buckshot BUCKSHOT 8 3 30 1306  RPG_Round BURN 100 50 3 0
	SMG1_Grenade BURN 100 50 3 0  Grenade BURN 150 75 5 0  slam BURN 0 0 5 0  AlyxGun BULLET 5 3 150 667
	SniperRound BULLET 20 100 30 10612  SniperPenetratedRound BULLET 10 100 30 2449  Thumper SONIC 10 10 2 0
	Gravity CLUB 0 0 8 0  Battery CLUB 0 0 0 0  GaussEnergy SHOCK 15 15 0 14149  CombineCannon BULLET 3 40 0 13500
	AirboatGun AIRBOAT 3 3 0 16  StriderMinigun BULLET 5 15 15 9000  HelicopterGun BULLET 3 6 225 1333
	9mmRound BULLET 8 5 250 1000  357Round BULLET 40 0 36 1000  BuckshotHL1 BUCKSHOT 5 0 125 1000
	XBowBoltHL1 BULLET 10 0 50 1000  MP5_Grenade BLAST 100 0 10 0  RPG_Rocket BLAST 100 0 5 0  Uranium ENERGYBEAM 0 0 100 0
	GrenadeHL1 BLAST 100 0 10 0  Hornet BULLET 7 5 8 1000  Snark SLASH 10 0 15 0  TripMine BLAST 150 0 5 0
	Satchel BLAST 150 0 5 0  12mmRound BULLET 0 10 0 1000  StriderMinigunDirect BULLET 2 2 15 9000
	CombineHeavyCannon BULLET 40 40 0 90000
]]

local built_in, kinds, ids, is_complete = {}, {}, {}, false
for name, damage, to_players, to_npcs, most, force in gmatch(BUILT_IN, "(%S+) (%u+) (%d+) (%d+) (%d+) (%d+)") do
	built_in[#built_in + 1] = {
		name = name, dmgtype = _G["DMG_" .. damage] + (damage == "BUCKSHOT" and DMG_BULLET or 0), plydmg = to_players + 0,
		npcdmg = to_npcs + 0, maxcarry = most + 0, force = force + 0, tracer = damage == "BULLET" and 1 or 0,
	}
end

-- Scripts' kinds are numbered by name after the built-in ones, so an id is final only when all have loaded.
local function gather()
	kinds, ids = {}, {}
	for _, list in ipairs({ built_in, engine.call_library("game", "BuildAmmoTypes") }) do
		for _, kind in ipairs(type(list) == "table" and list or {}) do
			local key = type(kind) == "table" and type(kind.name) == "string" and lower(kind.name)
			if key and not ids[key] and #kinds < KIND_LIMIT - 1 then kinds[#kinds + 1], ids[key] = kind, #kinds + 1 end
		end
	end
end

engine.on("loaded", function()
	gather()
	is_complete = true
end)

local function id_of(name)
	if type(name) == "number" then return name >= 0 and name < KIND_LIMIT and floor(name) or -1 end
	if not is_complete then gather() end
	return ids[lower(engine.text(name, 1))] or -1
end

local function data_of(id)
	if not is_complete then gather() end
	local kind = kinds[id]
	if not kind then return nil end
	local data = { name = kind.name }
	for key, default in pairs(DEFAULTS) do data[key] = kind[key] or default end
	for _, key in ipairs(NUMBERS) do
		if type(data[key]) == "string" then data[key] = tonumber(convar(data[key]) or "") or 0 end
	end
	return data
end
engine.ammo_id, engine.ammo_data = id_of, data_of

game.GetAmmoData = data_of
function game.GetAmmoID(name) return (id_of(engine.text(name, 1))) end

for name, key in pairs({
	Name = "name", Max = "maxcarry", Force = "force", DamageType = "dmgtype", PlayerDamage = "plydmg", NPCDamage = "npcdmg",
}) do
	game["GetAmmo" .. name] = function(id)
		local data = data_of(engine.number(id, 1))
		return data and data[key] or key ~= "name" and 0 or nil
	end
end

function game.GetAmmoTypes()
	if not is_complete then gather() end
	local names = {}
	for id, kind in ipairs(kinds) do names[id] = kind.name end
	return names
end

local function count(player, kind)
	local id = id_of(kind)
	return id >= 0 and rounds_of(player, id) or 0
end

local function set_count(player, amount, kind)
	local id = id_of(kind)
	if id >= 0 then set_rounds(player, max(engine.number(amount, 1), 0), id) end
end

PLAYER.GetAmmoCount, PLAYER.SetAmmo = count, set_count
function PLAYER:RemoveAmmo(amount, kind) set_count(self, count(self, kind) - engine.number(amount, 1), kind) end

function PLAYER:GetAmmo()
	local counts = {}
	for id = 1, KIND_LIMIT - 1 do counts[id] = count(self, id) > 0 and count(self, id) or nil end
	return counts
end
