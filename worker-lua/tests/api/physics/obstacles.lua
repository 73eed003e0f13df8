-- with: server
-- A client's prop lies on a server's, and falls when that is taken away.
local CRATE = "models/practice/crate.mdl"
local at = LocalPlayer():GetPos() + Vector(0, 0, 200)
local line = "practice_create CPhysicsProp m_nModelIndex=model:%s m_nSolidType=6 m_vecOrigin=%d,%d,%d"
test.server(line:format(CRATE, at:Unpack()))
local shelf = test.wait(function() return ents.FindInSphere(at, 2)[1] end)

-- The body that shared code gives it stays where it is.
test.equal(shelf:PhysicsInit(SOLID_VPHYSICS), true)
local twin = shelf:GetPhysicsObject()
twin:EnableMotion(true)
twin:Wake()
test.wait(function() return twin:IsAsleep() end)
test.near(twin:GetPos(), shelf:GetPos(), 0.01)
shelf:PhysicsDestroy()

local prop = ents.CreateClientProp(CRATE)
prop:SetPos(shelf:GetPos() + Vector(0, 0, 80))
prop:Spawn()
test.wait(function() return prop:GetPhysicsObject():IsAsleep() end)
test.near(prop:GetPos().z - shelf:GetPos().z, shelf:OBBMaxs().z - shelf:OBBMins().z, 1)

test.server("practice_remove " .. shelf:EntIndex())
test.wait(function() return prop:GetPos().z < at.z - 100 end)
