-- with: server
-- with: lag
-- with: game
local me, shots, sounds = LocalPlayer(), 0, 0
hook.Add("EntityEmitSound", "test", function(it) sounds = sounds + (it.OriginalSoundName == "Weapon_AR2.Single" and 1 or 0) end)
hook.Add("PostEntityFireBullets", "test", function() shots = shots + (IsFirstTimePredicted() and 1 or 0) end)
test.frames(30)
test.server("gm_giveswep weapon_base")
local weapon = test.wait(function() return me:GetActiveWeapon():GetClass() == "weapon_base" and me:GetActiveWeapon() end)
test.frames(40)
test.equal(weapon:Clip1() .. "/" .. weapon:GetMaxClip1(), "8/8")

-- It is not automatic.
test.console("+attack")
test.frames(3)
test.equal(weapon:Clip1(), 7)
test.frames(30)
test.console("-attack")
test.equal(weapon:Clip1() .. " " .. shots .. " " .. sounds, "7 1 1")
