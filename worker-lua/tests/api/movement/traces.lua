-- with: server
-- with: both
local me, down = LocalPlayer(), Vector(0, 0, -500)
test.frames(20)
local above = me:GetPos() + Vector(0, 0, 200)

local floor = util.TraceLine({ start = above, endpos = above + down, filter = me })
assert(floor.Hit and floor.HitWorld and not floor.HitNonWorld and floor.Entity == Entity(0) and not floor.StartSolid)
test.near(floor.HitPos, me:GetPos(), 0.1)
test.near(floor.Fraction, 0.4)
assert(floor.HitNormal == Vector(0, 0, 1) and floor.Normal == Vector(0, 0, -1) and floor.StartPos == above)
assert(floor.HitTexture:lower():find("^practice/") and floor.Contents == CONTENTS_SOLID and not floor.HitSky)
test.equal(util.GetSurfaceData(floor.SurfaceProps).material, floor.MatType)
test.equal(util.GetSurfaceIndex(util.GetSurfacePropName(floor.SurfaceProps)), floor.SurfaceProps)
assert(util.GetSurfaceIndex("cheese") == -1 and util.GetSurfacePropName(9999) == "" and not util.GetSurfaceData(-1))

local output = { HitBoxBone = 3 }
assert(util.TraceLine({ start = above, endpos = above + down, filter = me, ignoreworld = true, output = output }) == output)
assert(not output.Hit and output.Entity == NULL and output.Fraction == 1)
assert(output.HitPos == above + down and not output.HitBoxBone)
assert(util.TraceLine({ start = above, endpos = above + Vector(0, 0, 9999) }).HitSky)
local buried = util.TraceLine({ start = me:GetPos() - Vector(0, 0, 2), endpos = me:GetPos() - Vector(0, 0, 3) })
assert(buried.Hit and buried.StartSolid and buried.AllSolid)

local half = Vector(4, 4, 10)
local box = util.TraceHull({ start = above, endpos = above + down, mins = -half, maxs = half, filter = me })
test.near(box.HitPos.z, me:GetPos().z + 10, 0.1)
test.near(util.TraceEntity({ start = above, endpos = above + down }, me).HitPos, me:GetPos(), 0.1)

local pool = Vector(120, 320, -50)
test.equal(bit.band(util.PointContents(pool), CONTENTS_WATER), CONTENTS_WATER)
test.equal(util.PointContents(above), CONTENTS_EMPTY)
assert(util.TraceLine({ start = pool + Vector(0, 0, 200), endpos = pool, mask = MASK_WATER }).Hit)

-- Filters, from above onto the player's own box.
local function met(filter, is_whitelist)
	return util.TraceLine({ start = above, endpos = above + down, filter = filter, whitelist = is_whitelist }).Entity
end
local head, asked = util.TraceLine({ start = above, endpos = above + down }), {}
assert(head.Entity == me and head.HitNonWorld and head.MatType == MAT_METAL)
test.near(head.HitPos.z, me:GetPos().z + 72, 0.1)
assert(met({ me }) == Entity(0) and met({ "player" }) == Entity(0) and met({ NULL, 7, "prop_physics" }) == me and met(NULL) == me)
assert(met({ me }, true) == me and met({}, true) == Entity(0) and met(function() return true end) == me)
assert(met(function(entity) asked[#asked + 1] = entity end) == Entity(0) and #asked == 1 and asked[1] == me)
test.equal(util.TraceLine({ start = above, endpos = above + down, mask = MASK_SOLID_BRUSHONLY }).Entity, Entity(0))

local shot = util.TraceLine({ start = above, endpos = above + down, mask = MASK_SHOT })
assert(shot.Entity == me and shot.HitGroup == HITGROUP_HEAD and shot.HitBoxBone and shot.HitPos.z ~= head.HitPos.z)

me:SetEyeAngles(Angle(45, 0, 0))
test.near(me:GetEyeTrace().HitPos, me:GetPos() + Vector(64, 0, 0), 0.2)
assert(me:IsLineOfSightClear(above) and not me:IsLineOfSightClear(above + down))

local wild = Vector(0 / 0, 1 / 0, -1e30)
assert(util.TraceHull({ start = wild, endpos = -wild, mins = wild, maxs = wild, mask = -1 }).Fraction <= 1)
test.fails("table expected", util.TraceLine)
test.fails("Vector expected", util.TraceLine, { start = 1 })
