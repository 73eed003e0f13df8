-- CTakeDamageInfo and CEffectData: records whose methods get and set typed fields.
local engine = ...
local vector, angle, table_of = engine.new_vector, engine.new_angle, engine.table_of
local band, error, pairs, select, tonumber, type, NULL = bit.band, error, pairs, select, tonumber, type, NULL
local modf, tobit = math.modf, bit.tobit

local function as_float(number) return vector(number, 0, 0).x end
-- As in C, what does not fit is the lowest integer.
local function as_int(number) return number > -2 ^ 31 and number < 2 ^ 32 and tobit((modf(number))) or -2 ^ 31 end

-- For each kind: the type that scripts are told of, its first value, and what makes a value one of it.
local KINDS = {
	float = { "number", 0, function(value) return tonumber(value) and as_float(tonumber(value)) end },
	int = { "number", 0, function(value) return tonumber(value) and as_int(tonumber(value)) end },
	vector = { "Vector", vector(0, 0, 0), function(value) return engine.is_vector(value) and vector(value.x, value.y, value.z) end },
	angle = { "Angle", angle(0, 0, 0), function(value) return engine.is_angle(value) and angle(value.x, value.y, value.z) end },
	entity = { "Entity", NULL, function(value) return engine.is_entity(value) and value end },
}
KINDS.someone = KINDS.entity

local function argument(kind, method, ...)
	local value = KINDS[kind][3]((...))
	if not value then
		local got = select("#", ...) == 0 and "no value" or type((...))
		error("bad argument #1 to '" .. method .. "' (" .. KINDS[kind][1] .. " expected, got " .. got .. ")", 3)
	end
	if kind == "someone" and not table_of(value) then error("Tried to use a NULL entity!", 3) end
	return value
end

-- Returns the class, a function that makes an object and its fields, and one that finds those again.
local function record(class, id, kinds)
	local meta, all = engine.new_class(class, id), setmetatable({}, { __mode = "k" })
	local function fields_of(object) return all[object] or error("Tried to use a NULL " .. class .. "!", 3) end
	for name, kind in pairs(kinds) do
		local setter, copy = "Set" .. name, KINDS[kind][3]
		meta[setter] = function(self, ...) fields_of(self)[name] = argument(kind, setter, ...) end
		meta["Get" .. name] = function(self) return (copy(fields_of(self)[name])) end
	end
	return meta, function()
		local object, fields = engine.new_object(meta), {}
		for name, kind in pairs(kinds) do fields[name] = KINDS[kind][2] end
		all[object] = fields
		return object, fields
	end, fields_of
end

local DAMAGE, new_damage, damage_of = record("CTakeDamageInfo", TYPE_DAMAGEINFO, {
	AmmoType = "int", Attacker = "someone", BaseDamage = "float", Damage = "float", DamageBonus = "float", DamageCustom = "int",
	DamageForce = "vector", DamagePosition = "vector", DamageType = "int", Inflictor = "someone", MaxDamage = "float",
	ReportedPosition = "vector", Weapon = "someone",
})

function engine.new_damage()
	local object, fields = new_damage()
	fields.AmmoType, fields.BaseDamage = -1, nil
	return object, fields
end
function DamageInfo() return (engine.new_damage()) end

function DAMAGE:GetBaseDamage() return damage_of(self).BaseDamage or damage_of(self).Damage end

for method, combine in pairs({
	AddDamage = function(a, b) return a + b end,
	SubtractDamage = function(a, b) return a - b end,
	ScaleDamage = function(a, b) return a * b end,
}) do
	DAMAGE[method] = function(self, ...)
		local fields = damage_of(self)
		fields.Damage = as_float(combine(fields.Damage, argument("float", method, ...)))
	end
end

function DAMAGE:IsDamageType(...) return band(damage_of(self).DamageType, argument("int", "IsDamageType", ...)) ~= 0 end
for method, bits in pairs({ IsBulletDamage = DMG_BULLET, IsExplosionDamage = DMG_BLAST, IsFallDamage = DMG_FALL }) do
	DAMAGE[method] = function(self) return band(damage_of(self).DamageType, bits) ~= 0 end
end

local _, new_effect_data, effect_fields = record("CEffectData", TYPE_EFFECTDATA, {
	Angles = "angle", Attachment = "int", Color = "int", DamageType = "int", Entity = "entity", Flags = "int", HitBox = "int",
	Magnitude = "float", MaterialIndex = "int", Normal = "vector", Origin = "vector", Radius = "float", Scale = "float",
	Start = "vector", SurfaceProp = "int",
})
engine.effect_fields = effect_fields

function engine.new_effect_data()
	local object, fields = new_effect_data()
	fields.Scale = 1
	return object, fields
end
function EffectData() return (engine.new_effect_data()) end
