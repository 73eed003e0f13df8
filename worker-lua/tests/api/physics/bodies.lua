-- with: practice
-- A script's bodies, against figures from mechanics.
local CRATE = "models/practice/crate.mdl"
local function made(at)
	local entity = ClientsideModel(CRATE)
	entity:SetPos(at)
	return entity
end

local box = made(Vector(0, 0, 400))
test.equal(box:GetPhysicsObject():IsValid(), false)
test.equal(box:GetPhysicsObjectNum(0), nil)
test.equal(box:PhysicsInitBox(Vector(-10, -20, -5), Vector(10, 20, 5)), true)
local body = box:GetPhysicsObject()
test.equal(body, box:GetPhysicsObjectNum(0))
test.equal(type(body), "PhysObj")
test.equal(body:GetEntity(), box)
test.equal(body:IsAsleep(), true)
test.near(body:GetVolume(), 8000, 1)
test.near(body:GetSurfaceArea(), 2800, 1)
test.equal(#body:GetMeshConvexes()[1], 36)

body:SetMass(12)
test.near(body:GetInertia().z, 12 * (20 ^ 2 + 40 ^ 2) / 12 * 0.0254 ^ 2, 0.01)
body:SetAngles(Angle(0, 90, 0))
test.near(body:LocalToWorld(Vector(10, 0, 0)):Distance(Vector(0, 10, 400)), 0, 0.01)
test.near(body:AlignAngles(Angle(0, 10, 0), Angle(0, 40, 0)).y, 120, 0.01)

-- An impulse off the centre, as predicted and as applied.
local impulse, at = Vector(0, 0, 120), Vector(0, 10, 400)
local linear, angular = body:CalculateVelocityOffset(impulse, at)
body:ApplyForceOffset(impulse, at)
test.near(linear.z, 10, 0.01)
test.near(angular.y, -math.deg(120 * 10 / (20 ^ 2 + 10 ^ 2)), 0.5)
test.near(body:GetVelocity():Distance(linear) + body:GetAngleVelocity():Distance(angular), 0, 0.1)
test.near(body:GetVelocityAtPoint(at).z, 10 + 24, 0.1)

body:EnableMotion(false)
test.frames(5)
test.equal(body:IsMoveable(), false)
test.near(box:GetPos().z, 400, 0.01)
box:SetPos(Vector(0, 0, 100))
test.frames(2)
test.near(body:GetPos().z, 100, 0.01)

-- It falls, tells of the landing, and takes its entity along.
local landing
box:AddCallback("PhysicsCollide", function(_, data) landing = landing or data end)
body:EnableMotion(true)
body:Wake()
test.wait(function() return body:IsAsleep() end)
test.frames(3)
test.near(box:GetPos().z, 5, 0.5)
test.near(landing.Speed, math.sqrt(2 * 600 * 95), 15)
test.near(landing.HitNormal.z, -1, 0.01)
test.equal(landing.HitEntity:IsWorld(), true)

function box.PhysicsSimulate() return Vector(), Vector(0, 0, 1200), SIM_GLOBAL_ACCELERATION end
box:StartMotionController()
body:Wake()
test.wait(function() return box:GetPos().z > 50 end)

box:PhysicsInitSphere(4)
test.equal(body:IsValid(), false)
test.fails("NULL physics object", body.GetPos, body)

local shadow = box:GetPhysicsObject()
box:StopMotionController()
box:MakePhysicsObjectAShadow()
shadow:UpdateShadow(Vector(30, 0, 80), Angle(0, 45, 0), 0.1)
test.frames(60)
test.near(box:GetPos():Distance(Vector(30, 0, 80)), 0, 0.1)
box:Remove()
test.frames(2)
test.equal(shadow:IsValid(), false)

local prop = ents.CreateClientProp(CRATE)
prop:SetPos(Vector(0, 0, 100))
prop:Spawn()
test.equal(prop:GetPhysicsObject():GetMass(), 30)
physenv.SetGravity(Vector(0, 0, 600))
test.wait(function() return prop:GetPos().z > 120 end)

-- Nothing that a script passes gets as far as the solver.
local nan = Vector(0 / 0, 1 / 0, 1e30)
test.equal(prop:PhysicsInitConvex({ Vector(), Vector(), Vector(), Vector() }), false)
test.equal(prop:PhysicsInitMultiConvex({ {}, { Vector(), Vector(1, 0, 0), Vector(0, 1, 0), nan } }), false)
test.equal(prop:PhysicsInitSphere(-1), false)
test.equal(prop:PhysicsInitConvex({ Vector(), Vector(9, 0, 0), Vector(0, 9, 0), Vector(0, 0, 9) }), true)
body = prop:GetPhysicsObject()
test.near(body:GetMassCenter().x, 9 / 4, 0.01)
for name, method in pairs(FindMetaTable("PhysObj")) do
	if isfunction(method) and name ~= "OutputDebugInfo" then
		pcall(method, body, nan, nan, 0 / 0)
		pcall(method, body, 0 / 0, -1 / 0)
	end
end
test.frames(5)
test.equal(body:GetPos():Length() < 1e6, true)
