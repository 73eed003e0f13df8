-- Counts the tracers and the pistol's sounds that a client plays, for fighting.json.
local tracers, sounds = 0, 0
effects.Register({ Init = function() tracers = tracers + 1 end }, "Tracer")
hook.Add("EntityEmitSound", "fight", function(sound)
	if sound.SoundName:find("pistol_shoot") then sounds = sounds + 1 end
end)

local fight = {}
rawset(_G, "fight", fight)

function fight.holds(class, rounds)
	local weapon = LocalPlayer():GetActiveWeapon()
	assert(weapon:GetClass() == class and weapon:Clip1() == rounds, weapon:GetClass() .. " with " .. weapon:Clip1())
end

function fight.saw(shots, bangs) assert(tracers == shots and sounds == bangs, tracers .. " tracers, " .. sounds .. " sounds") end
