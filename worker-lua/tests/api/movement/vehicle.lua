-- with: server
-- with: both
local me = LocalPlayer()
local function tap(button)
	test.console("+" .. button)
	test.console("-" .. button)
	test.frames(20)
end
test.server("setpos -900 0 1")
test.frames(20)
me:SetEyeAngles(Angle(40, 0, 0))
test.frames(10)
test.server("gm_spawnvehicle buggy")
test.frames(60)
local buggy = me:GetEyeTrace().Entity
assert(buggy:IsVehicle() and buggy:IsValidVehicle())

tap("use")
assert(me:GetVehicle() == buggy and buggy:GetDriver() == me and not me:ShouldDrawLocalPlayer())
test.near(me:LocalEyeAngles(), Angle(0, 90, 0), 0.01)
test.near(me:GetAimVector(), buggy:GetAngles():Right() * -1, 0.01)
test.near(EyePos(), buggy:GetVehicleViewPosition(), 0.1)
test.during("VehicleMove", function(player, vehicle) assert(player == me and vehicle == buggy) end)

local start = buggy:GetPos()
test.console("+forward")
test.console("+moveleft")
test.frames(50)
local seat = Vector(0, 0, 49)
for _ = 1, 30 do
	test.during("PreDrawOpaqueRenderables", function() test.near(buggy:WorldToLocal(EyePos()), seat, 0.02) end)
end
test.console("-forward")
test.console("-moveleft")
assert(buggy:GetPos():Distance(start) > 100 and me:EyeAngles().y > 20)

tap("duck")
assert(me:ShouldDrawLocalPlayer() and EyePos():Distance(me:EyePos()) > 80)
tap("duck")
test.frames(60)
tap("use")
assert(not me:InVehicle() and not me:ShouldDrawLocalPlayer() and me:GetPos():Distance(buggy:GetPos()) > 50)

test.server("spectate in_eye")
test.frames(20)
test.during("PreDrawOpaqueRenderables", function() test.near(EyePos(), me:GetObserverTarget():EyePos(), 0.01) end)
test.server("spectate chase")
test.frames(20)
test.during("PreDrawOpaqueRenderables", function() test.near(EyePos():Distance(me:GetObserverTarget():EyePos()), 96, 0.1) end)
