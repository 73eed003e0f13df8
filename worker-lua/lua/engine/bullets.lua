-- Bullets, whoever fires them: their spread, the hooks and callbacks on their way, and their effects.
local engine = ...
local ENTITY, util = engine.new_class("Entity", 9), engine.library("util")
local object_of, table_of, call, fire = engine.object_of, engine.table_of, engine.call_method, engine.fire
local vector, number, play, is_first_time = engine.new_vector, engine.number, engine.play_any_effect, IsFirstTimePredicted
local trace_line, trace_hull, active_weapon = util.TraceLine, util.TraceHull, FindMetaTable("Player").GetActiveWeapon
local note_shot, is_weapon, eyes_of = FindMetaTable("Weapon").SetLastShootTime, ENTITY.IsWeapon, ENTITY.EyePos
local min, pairs, random, type, NULL = math.min, pairs, math.random, engine.raw_type, NULL

local SHOT, WATER, PELLET_LIMIT, USES_ATTACHMENT = MASK_SHOT, CONTENTS_WATER + CONTENTS_SLIME, 255, 2
local DEFAULTS = {
	Damage = 1, Force = 1, Distance = 56756, HullSize = 0, Num = 1, Tracer = 1, AmmoType = "", TracerName = "Tracer",
}
local VECTORS, BULLET = { Src = true, Dir = true, Spread = true }, { dmgtype = DMG_BULLET, force = 0, plydmg = 0 }
local blood_of, fired = engine.prop("m_bloodColor", "int"), 0

function util.SharedRandom(name, low, high, extra)
	return (engine.shared_random(engine.text(name, 1), number(low, 2), number(high, 3), number(extra, 4, 0)))
end

function ENTITY:MuzzleFlash()
	local at = eyes_of(self)
	if is_first_time() then engine.muzzle_light(at.x, at.y, at.z) end
end

local function effect(name, origin, start, entity)
	local data, fields = engine.new_effect_data()
	fields.Origin, fields.Start, fields.Entity, fields.Scale = origin, start, entity, 0
	return name, data, fields
end

local function show_tracer(name, weapon, from, to)
	local _, data, fields = effect(name, to, from, weapon)
	local origin = call(weapon, "GetTracerOrigin")
	if engine.is_vector(origin) then
		fields.Start = origin * 1
	else
		fields.Attachment, fields.Flags = 1, USES_ATTACHMENT
	end
	play(name, data)
end

local function show_impact(weapon, trace, damage, kind)
	local water = trace_line({ start = trace.StartPos, endpos = trace.HitPos, mask = WATER })
	if water.Hit and not water.StartSolid then return play(effect("gunshotsplash", water.HitPos, trace.StartPos, NULL)) end
	local target = trace.Entity
	if not trace.Hit or trace.HitSky or not table_of(target) then return end
	if engine.is_creature(engine.checked_handle(target)) then
		if target:IsPlayer() and (fire("PlayerTraceAttack", target, damage, trace.Normal, trace) == true
			or fire("ScalePlayerDamage", target, trace.HitGroup, damage) == true) then
			return
		end
		local name, data, fields = effect("BloodImpact", trace.HitPos, trace.StartPos, target)
		fields.Color, fields.Normal = blood_of(target), trace.HitNormal
		if fields.Color >= 0 then play(name, data) end
	end
	if call(weapon, "DoImpactEffect", trace, kind) == true then return end
	local name, data, fields = effect("Impact", trace.HitPos, trace.StartPos, target)
	fields.SurfaceProp, fields.DamageType, fields.HitBox = trace.SurfaceProps or 0, kind, trace.HitBox or 0
	play(name, data)
end

-- `shot.is_watched` for one that the server has dealt with, and that only has to be shown.
local function shoot(shooter, shot, seed)
	local weapon = shooter ~= NULL and (is_weapon(shooter) and shooter or active_weapon(shooter)) or NULL
	local id, is_shown = engine.ammo_id(shot.AmmoType), is_first_time()
	local ammo, half = engine.ammo_data(id) or BULLET, number(shot.HullSize, 1)
	local from, aim, spread, every = shot.Src, shot.Dir, shot.Spread, number(shot.Tracer, 1)
	if weapon ~= NULL then note_shot(weapon) end
	for pellet = 0, min(number(shot.Num, 1), PELLET_LIMIT) - 1 do
		local direction = vector(engine.scatter(aim.x, aim.y, aim.z, spread.x, spread.y, seed, pellet))
		local trace = (half > 0 and trace_hull or trace_line)({
			start = from, endpos = from + direction * shot.Distance, mask = SHOT, mins = vector(-half, -half, -half),
			maxs = vector(half, half, half), filter = { shooter, shot.Attacker, shot.IgnoreEntity },
		})
		local damage, fields = engine.new_damage()
		fields.Damage, fields.DamageType, fields.AmmoType = shot.Damage ~= 0 and shot.Damage or ammo.plydmg, ammo.dmgtype, id
		fields.Attacker, fields.Inflictor, fields.Weapon = shot.Attacker, shot.Inflictor or weapon, weapon
		fields.DamagePosition, fields.ReportedPosition, fields.MaxDamage = trace.HitPos * 1, from, fields.Damage
		fields.DamageForce = direction * (ammo.force * shot.Force)
		local is_stopped = not shot.is_watched and fire("PostEntityFireBullets", shooter, {
			Attacker = shot.Attacker, Damage = fields.Damage, Force = shot.Force, Tracer = every, AmmoType = shot.AmmoType,
			TracerName = shot.TracerName, Trace = trace,
		}) == false
		local answer = not is_stopped and shot.Callback and shot.Callback(shot.Attacker, trace, damage)
		if is_shown and not is_stopped then
			if not table_of(weapon) then weapon = NULL end
			if every >= 1 and fired % every == 0 then show_tracer(shot.TracerName, weapon, from, trace.HitPos) end
			fired = fired + 1
			local is_bare = shot.is_bare or type(answer) == "table" and answer.effects == false
			if not is_bare then show_impact(weapon, trace, damage, ammo.dmgtype) end
		end
	end
end

local function completed(info, shooter)
	local shot = {
		Attacker = info.Attacker or shooter, Inflictor = info.Inflictor, Callback = info.Callback, IgnoreEntity = info.IgnoreEntity,
	}
	for key, default in pairs(DEFAULTS) do shot[key] = info[key] or default end
	for key in pairs(VECTORS) do shot[key] = engine.is_vector(info[key]) and info[key] * 1 or vector(0, 0, 0) end
	return shot
end

local function fire_bullets(shooter, info)
	engine.checked_handle(shooter)
	engine.expect(info, "table", 1)
	local edited = completed(info, shooter)
	local answer = fire("EntityFireBullets", shooter, edited)
	if answer == false or not table_of(shooter) then return end
	shoot(shooter, completed(answer == true and edited or info, shooter), engine.prediction_seed() or random(0, 255))
end
ENTITY.FireBullets = fire_bullets

function engine.on_bullets(shooter, seed, tracer, has_impacts, count, ammo, across, up, x, y, z, dx, dy, dz)
	shooter = object_of(shooter)
	local info = {
		Src = vector(x, y, z), Dir = vector(dx, dy, dz), Spread = vector(across, up, 0), Num = count, Damage = 0,
		AmmoType = (engine.ammo_data(ammo) or BULLET).name, Tracer = tracer and 1 or 0, TracerName = tracer ~= "" and tracer or nil,
	}
	if not seed then return count > 0 and fire_bullets(shooter, info) end
	local shot = completed(info, shooter)
	shot.is_watched, shot.is_bare = true, not has_impacts
	shoot(shooter, shot, seed)
end
