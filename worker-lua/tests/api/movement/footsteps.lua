-- with: server
-- with: addon surfaces
local me, steps = LocalPlayer(), {}
test.equal(util.GetSurfaceData(util.GetSurfaceIndex("TILE")).density, 2700)
hook.Add("PlayerFootstep", "test", function(player, _, foot, sound, volume)
	assert(string.EndsWith(sound, foot == 0 and ".Left" or ".Right"))
	steps[player] = steps[player] or {}
	table.insert(steps[player], { sound = sound, volume = volume })
end)

local function walk(from, frames)
	test.server("setpos " .. from)
	test.frames(40)
	steps[me] = {}
	test.console("+forward")
	test.frames(frames)
	test.console("-forward")
	return steps[me]
end

local tiled = walk("-900 0 1", 100)
assert(#tiled == 4 and tiled[1].sound:StartsWith("Tile.") and tiled[1].sound ~= tiled[2].sound, #tiled .. " steps")
test.near(tiled[2].volume, 0.2)
assert(walk("120 320 -100", 30)[1].sound:StartsWith("Wade."))

hook.Add("PlayerStepSoundTime", "test", function() return 100 end)
-- 100 ms take seven ticks, and these frames have 108.
test.equal(#walk("-900 0 1", 100), 16)
test.wait(function() return table.Count(steps) == 3 end)
