-- Effects by name, scripted or built in; decals; and shaking and fading the screen.
local engine = ...
local ENTITY, PLAYER = engine.new_class("Entity", 9), engine.new_class("Player", 9)
local util, game, effects = engine.library("util"), engine.library("game"), engine.library("effects")
local object_of, handle_of, table_of, call = engine.object_of, engine.handle_of, engine.table_of, engine.call_method
local vector, angle, xyz, number, text = engine.new_vector, engine.new_angle, engine.unpack_vector, engine.number, engine.text
local set_pos, set_angles, set_no_draw, remove = ENTITY.SetPos, ENTITY.SetAngles, ENTITY.SetNoDraw, engine.remove_entity
local trace_line, is_first_time, material_name = util.TraceLine, IsFirstTimePredicted, FindMetaTable("IMaterial").GetName
local ipairs, max, pairs, type = ipairs, math.max, pairs, engine.raw_type

local EFFECT_LIMIT, WORLD_ONLY = 2048, MASK_SOLID_BRUSHONLY
local running = {}

local function start_scripted(name, data, fields)
	local template = engine.call_library("effects", "Create", name)
	if type(template) ~= "table" then return false end
	local effect = #running < EFFECT_LIMIT and engine.create_entity("class CLuaEffect", "")
	if not table_of(effect) then return true end
	local own = table_of(effect)
	for key, value in pairs(template) do own[key] = value end
	own.Entity = effect
	set_no_draw(effect, true)
	set_pos(effect, fields.Origin)
	set_angles(effect, fields.Angles)
	running[#running + 1] = effect
	call(effect, "Init", data)
	return true
end

local function play_built_in(name, it)
	local origin, start, normal, angles = it.Origin, it.Start, it.Normal, it.Angles
	return (engine.play_effect(name, handle_of(it.Entity), origin.x, origin.y, origin.z, start.x, start.y, start.z,
		normal.x, normal.y, normal.z, angles.x, angles.y, angles.z, it.Scale, it.Magnitude, it.Radius,
		it.Attachment, it.Flags, it.Color, it.DamageType, it.HitBox))
end

-- A script's effect hides the built-in one of its name, unless `is_final`.
local function play(name, data, is_final)
	local fields = engine.effect_fields(data)
	if is_final and play_built_in(name, fields) or start_scripted(name, data, fields) or play_built_in(name, fields) then return end
	engine.miss_effect(name)
end
engine.play_any_effect = play

function util.Effect(name, data, allows_override, ignores_prediction)
	engine.expect(data, "CEffectData", 2)
	if ignores_prediction or is_first_time() then play(text(name, 1), data, allows_override == false) end
end

function engine.on_effect(name, entity, x, y, z, sx, sy, sz, nx, ny, nz, pitch, yaw, roll, ...)
	local data, it = engine.new_effect_data()
	it.Entity, it.Origin, it.Start = object_of(entity), vector(x, y, z), vector(sx, sy, sz)
	it.Normal, it.Angles = vector(nx, ny, nz), angle(pitch, yaw, roll)
	it.Scale, it.Magnitude, it.Radius, it.Attachment, it.Flags, it.Color, it.DamageType, it.HitBox, it.MaterialIndex,
		it.SurfaceProp = ...
	play(name, data)
end

function engine.think_effects()
	local kept, count = 0, #running
	for index = 1, count do
		local effect = running[index]
		if table_of(effect) and call(effect, "Think") then
			kept = kept + 1
			running[kept] = effect
		elseif table_of(effect) then
			remove(effect)
		end
	end
	-- Some may have started others.
	local all = #running
	for index = kept + 1, all do running[index] = running[index + count - kept] end
	engine.think_particles()
end

function engine.draw_effects()
	for _, effect in ipairs(running) do
		local fields = table_of(effect)
		if fields and fields.Render then
			engine.scoped(call, effect, "Render")
		elseif fields then
			engine.draw_entity_model(effect)
		end
	end
	engine.draw_physgun_beams()
	engine.draw_motes()
end

local function later(seconds, func, ...)
	if seconds <= 0 then return func(...) end
	local arguments = { ... }
	timer.Simple(seconds, function() func(unpack(arguments)) end)
end

function effects.BeamRingPoint(at, life, first, last, width, noise, color, extra)
	extra = extra or {}
	local x, y, z = xyz(at, 1)
	later(number(extra.delay, 8, 0), engine.ring, extra.material or "sprites/lgtning", x, y, z, number(life, 2), number(first, 3),
		number(last, 4), number(width, 5), number(noise, 6), engine.unpack_color(color, 7))
end

for name, is_trail in pairs({ Bubbles = false, BubbleTrail = true }) do
	effects[name] = function(from, to, count, height, _, delay)
		local x, y, z = xyz(from, 1)
		later(number(delay, 6, 0), engine.bubbles, is_trail, number(count, 3), z + number(height, 4), x, y, z, xyz(to, 2))
	end
end

function game.AddDecal(name, materials)
	for _, material in ipairs(type(materials) == "table" and materials or { materials }) do
		engine.add_decal_material(text(name, 1), text(material, 2))
	end
end

function util.DecalMaterial(name) return (engine.decal_material(text(name, 1))) end

function util.Decal(name, from, to, filter)
	local trace = trace_line({ start = from, endpos = to, filter = filter, mask = MASK_SOLID })
	local material = trace.HitWorld and not trace.HitSky and engine.decal_material(text(name, 1))
	if material then engine.add_decal(material, 1, xyz(trace.HitPos)) end
end

function util.DecalEx(material, entity, at, normal, _, wide, tall)
	engine.expect(material, "IMaterial", 1)
	if ENTITY.EntIndex(entity) ~= 0 then return engine.missing("util.DecalEx (on an entity)") end
	local trace = trace_line({ start = at + normal * 4, endpos = at - normal * 8, mask = WORLD_ONLY })
	engine.add_decal(material_name(material), max(number(wide, 6), number(tall, 7)), xyz(trace.Hit and trace.HitPos or at, 3))
end

function util.RemoveDecalsAt(at, reach, most) return (engine.remove_decals(number(reach, 2), number(most, 3, 0), xyz(at, 1))) end

-- Only the map has decals.
function ENTITY:RemoveAllDecals()
	engine.checked_handle(self)
	if ENTITY.EntIndex(self) == 0 then engine.remove_decals(1e6, 0, 0, 0, 0) end
end

-- On a client it is felt wherever it is.
function util.ScreenShake(_, amplitude, frequency, seconds)
	engine.shake(number(amplitude, 2), number(frequency, 3), number(seconds, 4))
end

function PLAYER:ScreenFade(flags, color, seconds, hold)
	if self ~= engine.own_player() then return end
	local white = { r = 255, g = 255, b = 255 }
	engine.fade(number(flags, 1), number(seconds, 3), number(hold, 4), engine.unpack_color(color or white, 2))
end
