-- with: practice
local box = CreatePhysCollideBox(Vector(-10, -10, -10), Vector(10, 10, 10))
local function trace(solid, angles, radius)
	local corner = Vector(radius, radius, radius)
	return solid:TraceBox(Vector(100, 0, 0), angles, Vector(), Vector(200, 0, 0), -corner, corner)
end

local at, normal, fraction = trace(box, Angle(), 2)
test.near(at.x, 88, 0.1)
test.near(fraction, 0.44, 0.001)
test.near(normal.x, -1, 0.001)
test.near(trace(box, Angle(0, 45, 0), 0).x, 100 - 10 * math.sqrt(2), 0.1)
test.equal(box:TraceBox(Vector(0, 50, 0), Angle(), Vector(), Vector(200, 0, 0), Vector(), Vector()), false)
box:Destroy()
test.equal(box:IsValid(), false)
test.fails("invalid PhysCollide", trace, box, Angle(), 0)

local barrel = CreatePhysCollidesFromModel("models/practice/barrel.mdl")
test.equal(#barrel, 1)
test.near(trace(barrel[1], Angle(), 0).x, 100 - 14, 0.1)
test.equal(CreatePhysCollidesFromModel("models/absent.mdl"), nil)
