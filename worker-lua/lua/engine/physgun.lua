-- The beams and glows of physics guns.
local engine = ...
local ENTITY, PLAYER = engine.new_class("Entity", 9), engine.new_class("Player", 9)
local prop, vector, fire, table_of = engine.prop, engine.new_vector, engine.fire, engine.table_of
local active_weapon, aim_of, eyes_of, is_down = PLAYER.GetActiveWeapon, PLAYER.GetAimVector, ENTITY.EyePos, PLAYER.KeyDown
local class_of, is_dormant, is_alive, to_world = ENTITY.GetClass, ENTITY.IsDormant, PLAYER.Alive, ENTITY.LocalToWorld
local bone_of, bone_matrix = ENTITY.TranslatePhysBoneToBone, ENTITY.GetBoneMatrix
local set_material, draw_sprite = render.SetMaterial, render.DrawSprite
local start_beam, add_beam, end_beam = render.StartBeam, render.AddBeam, render.EndBeam
local ipairs, min, now, sin, trace_line, Material, NULL = ipairs, math.min, CurTime, math.sin, util.TraceLine, Material, NULL

local REACH, GLOW_REACH, SEGMENTS, ATTACK, WHITE = 4096, 640, 20, IN_ATTACK, { r = 255, g = 255, b = 255, a = 255 }
local beam_of, is_beam_on, solid_of = prop("m_hPhysBeam", "entity"), prop("m_bIsOn", "bool"), prop("m_iPhysBone", "int")
local grabbed_by, grip_of = prop("m_hGrabbedEntity", "entity"), prop("m_vHitPosLocal", "vector")
local target_of, end_of = prop("m_hTargetEnt", "entity"), prop("m_HoldPos", "vector")
local tint_of = PLAYER.GetWeaponColor
local camera_at, camera_way = EyePos, EyeVector
local BEAM, GLOW

-- Finding a muzzle poses its holder, which the glow of an idle gun is worth only nearby and in view.
local function is_near(player)
	local way = eyes_of(player) - camera_at()
	return way:LengthSqr() < GLOW_REACH ^ 2 and way:Dot(camera_way()) > -64
end

-- A point on one solid of an entity.
local function held_point(target, solid, offset)
	local matrix = solid > 0 and bone_matrix(target, bone_of(target, solid))
	return matrix and matrix * offset or to_world(target, offset)
end

-- It leaves the gun the way the player aims, and bends to its end.
local function draw_beam(from, aim, to, width, color, scroll)
	local length = from:Distance(to)
	local bend = from + aim * (length / 2)
	start_beam(SEGMENTS + 1)
	for segment = 0, SEGMENTS do
		local along = segment / SEGMENTS
		local at = from * (1 - along) ^ 2 + bend * (2 * along * (1 - along)) + to * along ^ 2
		add_beam(at, width * min(0.35 + along * 3, 1), along * length / 96 - now() * scroll, color)
	end
	end_beam()
end

local function draw(player, gun)
	local beam, target, is_on, solid, offset = beam_of(gun), grabbed_by(gun), false, 0, grip_of(gun)
	if beam ~= NULL then
		is_on, solid = is_beam_on(beam), solid_of(beam)
		if target == NULL then target, offset = target_of(beam), end_of(beam) end
	end
	-- The player's own goes out without waiting for the server.
	if player == engine.own_player() then is_on = is_on and is_down(player, ATTACK) end
	if not is_on then target = NULL end
	if fire("DrawPhysgunBeam", player, gun, is_on, target, solid, offset * 1) == false or not table_of(gun) then return end
	if not is_on and not is_near(player) then return end

	BEAM, GLOW = BEAM or Material("sprites/physbeama"), GLOW or Material("sprites/physg_glow1")
	local tint, from = tint_of(player) * 255, vector(engine.muzzle(engine.checked_handle(gun)))
	local color = { r = min(tint.x, 255), g = min(tint.y, 255), b = min(tint.z, 255), a = 255 }
	local pulse = 1 + 0.15 * sin(now() * 23)
	set_material(GLOW)
	draw_sprite(from, (is_on and 26 or 12) * pulse, (is_on and 26 or 12) * pulse, color)
	if not is_on or engine.convar("physgun_drawbeams") == "0" then return end

	local aim, eyes = aim_of(player), eyes_of(player)
	local to = table_of(target) and held_point(target, solid, offset)
		or trace_line({ start = eyes, endpos = eyes + aim * REACH, filter = player }).HitPos
	local size = (target ~= NULL and 30 or 16) * pulse
	draw_sprite(to - aim * 4, size, size, color)
	draw_sprite(to - aim * 4, size / 2, size / 2, WHITE)
	set_material(BEAM)
	draw_beam(from, aim, to, (target ~= NULL and 6 or 3) * pulse, color, 3)
	draw_beam(from, aim, to, 1.5, WHITE, -5)
end

function engine.draw_physgun_beams()
	for _, player in ipairs(engine.objects_of(engine.physgun_holders(engine.is_hooked("DrawPhysgunBeam")))) do
		local gun = table_of(player) and not is_dormant(player) and active_weapon(player) or NULL
		local is_stowed = gun == NULL or engine.is_stowed(player)
		if not is_stowed and class_of(gun) == "weapon_physgun" and is_alive(player) then draw(player, gun) end
	end
end
