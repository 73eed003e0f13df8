-- with: practice
-- with: both
local me, heard = LocalPlayer(), {}
test.frames(30)

local ORDER = { "CreateMove", "StartCommand", "KeyPress", "SetupMove", "PlayerTick", "Move", "OnPlayerJump", "FinishMove",
	"PlayerPostThink", "PlayerStepSoundTime", "PlayerFootstep" }
for _, name in ipairs(ORDER) do
	hook.Add(name, "order", function() heard[#heard + 1] = name end)
end
hook.Add("Tick", "order", function() heard[#heard + 1] = "Tick" end)
test.console("+jump")
test.frames(2)
assert(table.concat(heard, " "):find(table.concat(ORDER, " "), 1, true), table.concat(heard, " "))
assert(me:KeyDown(IN_JUMP) and not me:KeyDown(IN_DUCK))
test.console("-jump")
test.during("OnPlayerHitGround", function(player, is_wet, _, speed) assert(player == me and not is_wet and speed > 170) end)

local function speed_after(name, func)
	hook.Add(name, "speed", func)
	test.frames(40)
	hook.Remove(name, "speed")
	return me:GetVelocity():Length()
end
test.near(speed_after("CreateMove", function(command) command:SetForwardMove(120) end), 120, 0.01)
test.console("+forward")
test.near(speed_after("SetupMove", function(_, move) move:SetMaxClientSpeed(50) end), 50, 5)
test.near(speed_after("Move", function(_, move)
	move:SetMaxSpeed(300)
	move:SetMaxClientSpeed(300)
end), 300, 0.01)
test.near(speed_after("StartCommand", function(_, command) command:ClearMovement() end), 0, 3)
test.console("-forward")

local start = me:GetPos()
test.during("Move", function(player, move)
	assert(GetPredictionPlayer() == player and IsFirstTimePredicted())
	test.near(FrameTime(), engine.TickInterval(), 1e-6)
	assert(player:GetCurrentCommand():CommandNumber() > 0 and type(move) == "CMoveData")
	move:SetOrigin(start + Vector(0, 0, 500))
	move:SetVelocity(Vector(0 / 0, 1 / 0, 0))
	return true
end)
assert(GetPredictionPlayer() == NULL)
test.frames(2)
test.near(me:GetPos(), start + Vector(0, 0, 500), 3)

hook.Add("PlayerNoClip", "test", function(_, is_wanted) return not is_wanted end)
test.console("noclip")
test.frames(10)
assert(me:GetVelocity().z < -50)
hook.Remove("PlayerNoClip", "test")
test.console("noclip")
test.frames(120)
assert(me:GetPos().z > start.z + 300 and me:GetVelocity():IsZero())

test.during("CreateMove", function(command)
	command:SetViewAngles(Angle(10, 20, 0))
	command:SetButtons(bit.bor(IN_USE, 0x80000000))
	command:RemoveKey(IN_USE)
	assert(command:GetButtons() == 0x80000000 and not command:KeyDown(IN_USE))
end)
test.equal(me:EyeAngles(), Angle(10, 20, 0))

assert(not me:ShouldDrawLocalPlayer() and GetViewEntity() == me)
hook.Add("CalcView", "test", function(_, origin, angles, fov)
	assert(origin == me:EyePos() and angles == Angle(10, 20, 0) and fov == me:GetFOV())
	return { origin = Vector(1, 2, 300), angles = Angle(4, 5, 6), fov = 50, drawviewer = true }
end)
test.frames(2)
assert(EyePos() == Vector(1, 2, 300) and EyeAngles() == Angle(4, 5, 6) and me:ShouldDrawLocalPlayer())
test.equal(render.GetViewSetup().fov_unscaled, 50)
hook.Remove("CalcView", "test")
hook.Add("ShouldDrawLocalPlayer", "test", function() return true end)
test.frames(2)
assert(EyePos() == me:EyePos() and me:ShouldDrawLocalPlayer())

me:ViewPunch(Angle(-10, 0, 0))
test.frames(6)
assert(me:GetViewPunchAngles().p < -5 and EyeAngles().p < 5)
me:ViewPunchReset()
test.equal(me:GetViewPunchAngles(), Angle())
