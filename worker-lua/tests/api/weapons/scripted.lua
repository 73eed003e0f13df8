-- with: server
-- with: lag
-- with: both
-- with: addon rifle
local me = LocalPlayer()
local tracers, picked = {}, nil
hook.Add("TracerStarted", "test", function(effect, data) tracers[#tracers + 1] = { effect, data:GetEntity() } end)
hook.Add("HUDWeaponPickedUp", "test", function(weapon) picked = weapon end)
test.frames(30)
test.server("give test_rifle")
local rifle = test.wait(function() return picked end)
test.equal(rifle, me:GetWeapon("test_rifle"))
local facts = { rifle:GetPrintName(), rifle:GetSlot(), rifle:Clip1(), rifle:GetMaxClip1(), me:GetAmmoCount("smg1") }
test.equal(table.concat(facts, " "), "Rifle 2 5 5 7")

-- The switch does not wait for the server.
input.SelectWeapon(rifle)
test.frames(3)
test.equal(me:GetActiveWeapon(), rifle)
test.equal(me:GetViewModel():GetModel(), "models/weapons/c_pistol.mdl")
test.wait(function() return rifle.calls.Think end)
assert(rifle.calls.Deploy and rifle.calls.DrawHUD and rifle.calls.ViewModelDrawn)

test.console("+attack")
test.frames(3)
test.equal(rifle:Clip1(), 4)
test.frames(60)
test.console("-attack")
test.frames(20)

-- Each round is fired once, and every replay of it comes out the same.
local first, replays = {}, 0
for _, shot in ipairs(rifle.shots) do
	if shot.is_first then
		assert(not first[shot.clip], "a round was fired twice")
		first[shot.clip] = shot
	else
		replays = replays + 1
		test.near(shot.time, first[shot.clip].time)
		test.equal(shot.luck, first[shot.clip].luck)
		test.near(shot.direction, first[shot.clip].direction)
	end
end
assert(first[0] and #first == 4 and replays >= 5, replays)
assert(first[0].luck ~= first[1].luck and first[0].direction ~= first[1].direction)
test.near(first[0].time - first[1].time, 0.105)
test.equal(#tracers, 5)
assert(tracers[1][2] == rifle and not IsValid(tracers[1][1]))

test.console("+reload")
test.frames(2)
test.console("-reload")
test.wait(function() return rifle:Clip1() > 0 end)
for _ = 1, 20 do
	test.equal(rifle:Clip1() .. "/" .. me:GetAmmoCount(rifle:GetPrimaryAmmoType()), "5/2")
	test.frames(1)
end

rifle.may_holster = false
test.console("lastinv")
test.frames(2)
assert(rifle.calls.Holster and me:GetActiveWeapon() == rifle)
