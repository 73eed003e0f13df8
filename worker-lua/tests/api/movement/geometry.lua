local box, none = Vector(10, 20, 30), Angle()
-- Turned a quarter, the box's 20 lie along X.
local at, normal, fraction = util.IntersectRayWithOBB(Vector(), Vector(200, 0, 0), Vector(100, 0, 0), Angle(0, 90, 0), -box, box)
test.near(at, Vector(80, 0, 0))
test.near(normal, Vector(-1, 0, 0))
test.near(fraction, 0.4)
assert(not util.IntersectRayWithOBB(Vector(), Vector(79, 0, 0), Vector(100, 0, 0), Angle(0, 90, 0), -box, box))
assert(not util.IntersectRayWithOBB(Vector(0, 21, 0), Vector(200, 0, 0), Vector(100, 0, 0), none, -box, box))

test.near(util.IntersectRayWithPlane(Vector(0, 0, 10), Vector(1, 0, -1), Vector(), Vector(0, 0, 1)), Vector(10, 0, 0))
assert(not util.IntersectRayWithPlane(Vector(0, 0, 10), Vector(1, 0, 1), Vector(), Vector(0, 0, 1)))
assert(not util.IntersectRayWithPlane(Vector(0, 0, 10), Vector(1, 0, 0), Vector(), Vector(0, 0, 1)))

test.near({ util.IntersectRayWithSphere(Vector(), Vector(100, 0, 0), Vector(50, 3, 0), 5) }, { 0.46, 0.54 })
assert(not util.IntersectRayWithSphere(Vector(), Vector(100, 0, 0), Vector(50, 6, 0), 5))

assert(util.IsBoxIntersectingSphere(-box, box, Vector(13, 24, 0), 5.1))
assert(not util.IsBoxIntersectingSphere(-box, box, Vector(13, 24, 0), 4.9))
assert(util.IsSphereIntersectingSphere(Vector(), 2, Vector(3, 4, 0), 3))
assert(not util.IsSphereIntersectingSphere(Vector(), 2, Vector(3, 4, 0), 2.9))

-- A cube's corner reaches sqrt(2) times as far as its side.
local cube = Vector(1, 1, 1)
assert(util.IsOBBIntersectingOBB(Vector(), none, -cube, cube, Vector(2.4, 0, 0), Angle(0, 45, 0), -cube, cube, 0))
assert(not util.IsOBBIntersectingOBB(Vector(), none, -cube, cube, Vector(2.42, 0, 0), Angle(0, 45, 0), -cube, cube, 0))

local ahead = Vector(1, 0, 0)
assert(util.IsPointInCone(Vector(4, 2.9, 0), Vector(), ahead, 0.8, 5))
assert(not util.IsPointInCone(Vector(4, 3.1, 0), Vector(), ahead, 0.8, 5))
assert(util.IsSphereIntersectingCone(Vector(0, 10, 0), 8.1, Vector(), ahead, 0.6, 0.8))
assert(not util.IsSphereIntersectingCone(Vector(0, 10, 0), 7.9, Vector(), ahead, 0.6, 0.8))

local meets, first, second = util.IsRayIntersectingRay(Vector(), Vector(10, 0, 0), Vector(4, -3, 0), Vector(4, 5, 0))
assert(meets and first == 4 and second == 3)

local distance, nearest, along = util.DistanceToLine(Vector(), Vector(10, 0, 0), Vector(6, 0, 8))
assert(distance == 8 and nearest == Vector(6, 0, 0) and along == 6)
test.near(util.AimVector(none, 90, 640, 240, 640, 480), Vector(1, -1, 0):GetNormalized())
