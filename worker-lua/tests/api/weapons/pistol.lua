-- with: server
-- with: lag
local engine = ...
local me, shots = LocalPlayer(), 0
local function held() return me:GetActiveWeapon():GetClass() end
local function tap(button)
	test.console("+" .. button)
	test.console("-" .. button)
end
hook.Add("EntityFireBullets", "test", function() shots = shots + (IsFirstTimePredicted() and 1 or 0) end)
test.wait(function() return #me:GetWeapons() == 3 end)
test.equal(held(), "weapon_physgun")
test.equal(me:GetViewModel():GetColor().r, 255)

-- The click that answers the selection is not the weapon's.
test.console("slot2")
test.equal(held(), "weapon_physgun")
test.console("+attack")
test.frames(40)
test.console("-attack")
local pistol = me:GetActiveWeapon()
test.equal(held() .. " " .. pistol:GetHoldType() .. " " .. pistol:Clip1(), "weapon_pistol pistol 18")

test.console("setang 60 0")
for round = 17, 15, -1 do
	tap("attack")
	-- The count never goes back while the server catches up.
	for _ = 1, 15 do
		test.frames(1)
		test.equal(pistol:Clip1(), round)
	end
end
test.equal(shots, 3)
local floor = util.TraceLine({ start = me:EyePos(), endpos = me:EyePos() + me:GetAimVector() * 500, filter = me }).HitPos
assert(util.RemoveDecalsAt(floor, 12) >= 1 and engine.count_motes(0) > 0)

tap("reload")
test.wait(function() return pistol:Clip1() == 18 end)
test.frames(20)
test.equal(pistol:Clip1() .. "/" .. me:GetAmmoCount("Pistol"), "18/147")

local gained
hook.Add("HUDAmmoPickedUp", "test", function(name, amount) gained = name .. amount end)
test.server("give weapon_pistol")
test.equal(test.wait(function() return gained end), "Pistol150")

test.console("lastinv")
test.frames(20)
test.equal(held(), "weapon_physgun")
test.console("invprev")
tap("attack")
test.frames(20)
test.equal(held(), "gmod_tool")

hook.Add("HUDShouldDraw", "test", function(name) if name == "CHudWeaponSelection" then return false end end)
test.console("slot2")
tap("attack")
test.frames(20)
test.equal(held(), "gmod_tool")
for _, bot in ipairs(player.GetBots()) do assert(bot:GetActiveWeapon():GetOwner() == bot) end
