-- An entity's health, owner, flags, solidity and origins, and its props as key values.
local engine = ...
local ENTITY = engine.new_class("Entity")
local current, handle, private, number, text = engine.row, engine.checked_handle, engine.private, engine.number, engine.text
local prop, prop_setter = engine.prop, engine.prop_setter
local band, bnot, bor, lower, match = bit.band, bit.bnot, bit.bor, string.lower, string.match
local next, tonumber, tostring = next, tonumber, tostring

local function reader(name, kind)
	local get = prop(name, kind)
	return function(self) return (get(self)) end
end

engine.accessors(ENTITY, {
	Solid = { "m_nSolidType", "int" }, SolidFlags = { "m_usSolidFlags", "int" }, CollisionGroup = { "m_CollisionGroup", "int" },
	MoveCollide = { "movecollide", "int" }, Elasticity = { "m_flElasticity", "float" }, Friction = { "m_flFriction", "float" },
	Gravity = { "m_flGravity", "float" }, GroundEntity = { "m_hGroundEntity", "entity" }, Owner = { "m_hOwnerEntity", "entity" },
})
-- Which bits of m_iGModFlags hold these is not publicly known, so they are the client's own.
engine.private_accessors(ENTITY, {
	Persistent = false, SpawnEffect = false, TransmitWithParent = false, ShouldServerRagdoll = false,
})

ENTITY.GetSpawnFlags, ENTITY.IsOnFire = reader("m_spawnflags", "int"), reader("m_bOnFire", "bool")
ENTITY.GetCreationID, ENTITY.GetCreationTime = reader("m_iCreationID", "int"), reader("m_CreationTime", "float")
ENTITY.GetBloodColor, ENTITY.SetHealth = reader("m_bloodColor", "int"), prop_setter("m_iHealth", "int")

function ENTITY:Health() return current(self).health end
function ENTITY:GetMaxHealth() return current(self).max_health end
function ENTITY:IsDormant() return current(self).is_dormant end
function ENTITY:GetMoveType() return current(self).move_type end
function ENTITY:SetMoveType(kind) engine.set_move_type(handle(self), number(kind, 1)) end

local life_state, bot_life_state = prop("m_lifeState", "int"), prop("LifeState", "int")
function ENTITY:Alive() return life_state(self) == 0 and bot_life_state(self) == 0 end

local owner_of, holder_of, is_weapon = ENTITY.GetOwner, prop("m_hOwner", "entity"), ENTITY.IsWeapon
local null, rawequal = NULL, rawequal

-- Weapons and view models have a prop of their own for it.
function ENTITY:GetOwner()
	local owner = owner_of(self)
	if not is_weapon(self) and not rawequal(owner, null) then return owner end
	local holder = holder_of(self)
	return rawequal(holder, null) and owner or holder
end

local spawn_flags, map_id = ENTITY.GetSpawnFlags, prop("m_iMapCreatedID", "int")
function ENTITY:HasSpawnFlags(flags) return band(spawn_flags(self), number(flags, 1)) ~= 0 end
function ENTITY:CreatedByMap() return map_id(self) > 0 end
function ENTITY:MapCreationID() return map_id(self) > 0 and map_id(self) or -1 end

-- Defines `Add<name>` and `Remove<name>`.
local function bit_set(name, get, set)
	ENTITY["Add" .. name] = function(self, bits) set(self, bor(get(self), number(bits, 1))) end
	ENTITY["Remove" .. name] = function(self, bits) set(self, band(get(self), bnot(number(bits, 1)))) end
end

local function flags_of(self) return current(self).flags end

local function engine_flags(self) return private(self).flags or 0 end
local solid_flags, set_solid_flags, solid_of = ENTITY.GetSolidFlags, ENTITY.SetSolidFlags, ENTITY.GetSolid
bit_set("Flags", flags_of, prop_setter("m_fFlags", "int"))
bit_set("EFlags", engine_flags, function(self, flags) private(self).flags = flags end)
bit_set("SolidFlags", solid_flags, set_solid_flags)
ENTITY.GetFlags, ENTITY.GetEFlags = flags_of, engine_flags

function ENTITY:IsFlagSet(flags) return band(flags_of(self), number(flags, 1)) ~= 0 end
function ENTITY:IsEFlagSet(flags) return band(engine_flags(self), number(flags, 1)) ~= 0 end
function ENTITY:IsOnGround() return band(flags_of(self), FL_ONGROUND) ~= 0 end
ENTITY.OnGround = ENTITY.IsOnGround

function ENTITY:IsSolid() return solid_of(self) ~= SOLID_NONE and band(solid_flags(self), FSOLID_NOT_SOLID) == 0 end

function ENTITY:SetNotSolid(is_hollow)
	set_solid_flags(self, bor(band(solid_flags(self), bnot(FSOLID_NOT_SOLID)), is_hollow and FSOLID_NOT_SOLID or 0))
end

function ENTITY:EnableCustomCollisions()
	set_solid_flags(self, bor(solid_flags(self), FSOLID_CUSTOMRAYTEST, FSOLID_CUSTOMBOXTEST))
end

local water_level, ground_of = prop("m_nWaterLevel", "int"), ENTITY.GetGroundEntity

function ENTITY:WaterLevel()
	if rawequal(self, engine.own_player()) then return (engine.own_footing()) end
	return (water_level(self))
end

function ENTITY:GetGroundEntity()
	if not rawequal(self, engine.own_player()) then return (ground_of(self)) end
	local _, ground = engine.own_footing()
	return (engine.object_of(ground))
end

function ENTITY:SetEntity(name, other)
	local fields = engine.table_of(self)
	if fields and engine.is_entity(other) then fields[text(name, 1)] = other end
end

-- The keys of a map's entities that a client knows, and the props that they set.
local KEYS = {
	spawnflags = "m_spawnflags", rendermode = "m_nRenderMode", renderfx = "m_nRenderFX", skin = "m_nSkin", body = "m_nBody",
	effects = "m_fEffects", health = "m_iHealth", max_health = "m_iMaxHealth", solid = "m_nSolidType",
}

function ENTITY:SetKeyValue(key, value)
	key, value = lower(text(key, 1)), tostring(value)
	local x, y, z = match(value, "^%s*(%S+)%s+(%S+)%s+(%S+)")
	x, y, z = tonumber(x) or 0, tonumber(y) or 0, tonumber(z) or 0
	local red, green, blue, alpha = ENTITY.GetColor4Part(self)
	if KEYS[key] then
		engine.write_int(handle(self), KEYS[key], 0, tonumber(value) or 0)
	elseif key == "origin" or key == "angles" then
		engine["set_" .. key](handle(self), x, y, z)
	elseif key == "rendercolor" then
		ENTITY.SetColor4Part(self, x, y, z, alpha)
	elseif key == "renderamt" then
		ENTITY.SetColor4Part(self, red, green, blue, tonumber(value) or 0)
	elseif key == "model" then
		engine.set_model(handle(self), value)
	end
end

function ENTITY:GetInternalVariable(name)
	local value, y, z = engine.read_prop(handle(self), KEYS[name] or text(name, 1))
	return z and engine.new_vector(value, y, z) or value
end

function ENTITY:GetSaveTable()
	local values = { classname = ENTITY.GetClass(self), model = ENTITY.GetModel(self), m_vecAbsOrigin = ENTITY.GetPos(self) }
	for key, name in next, KEYS do values[key] = engine.read_prop(handle(self), name) or 0 end
	return values
end

local VEHICLE, driver_of = engine.new_class("Vehicle"), prop("m_hPlayer", "entity")
function VEHICLE:GetDriver() return (driver_of(self)) end
function VEHICLE:GetPassenger(seat) return number(seat, 1, 0) <= 1 and driver_of(self) or null end
