-- The achievements that scripts count. They are kept on this machine, and Steam is not told.
local engine = ...
local min, number, pairs, tonumber = math.min, engine.number, pairs, tonumber

local achievements = engine.library("achievements")
local FILE = "achievements.txt"
-- By id: the function that counts it, its goal, its name and what it takes.
local COUNTED = {
	[7] = { "IncBaddies", 1000, "War Zone", "Kill 1000 enemies" },
	[15] = { "IncBystander", 1000, "Innocent Bystander", "Kill 1000 harmless animals" },
	[16] = { "EatBall", 200, "Ball Eater", "Eat 200 balls" },
	[17] = { "SpawnedProp", 5000, "Creator", "Spawn 5000 props" },
	[18] = { "BalloonPopped", 1000, "Popper", "Burst 1000 balloons" },
	[19] = { "Remover", 5000, "Destroyer", "Remove 5000 things" },
	[20] = { "SpawnMenuOpen", 100000, "Menu User", "Open the spawn menu 100000 times" },
	[22] = { "SpawnedNPC", 1000, "Procreator", "Spawn 1000 NPCs" },
	[23] = { "SpawnedRagdoll", 2000, "Dollhouse", "Spawn 2000 ragdolls" },
	[24] = { "IncGoodies", 1000, "Bad Friend", "Kill 1000 friendly NPCs" },
}
local ID_COUNT = 29
local counts, has_changed

local function count_of(id)
	counts = counts or engine.read_key_values(engine.read_file(FILE, false) or "")
	return tonumber(counts[number(id, 1)]) or 0
end

local function about(id) return COUNTED[number(id, 1)] or { nil, 1, "Achievement " .. id, "" } end

for id, entry in pairs(COUNTED) do
	achievements[entry[1]] = function()
		local count = min(count_of(id) + 1, entry[2])
		counts[id], has_changed = count, true
	end
end

achievements.GetCount = count_of
function achievements.Count() return ID_COUNT end
function achievements.GetGoal(id) return about(id)[2] end
function achievements.GetName(id) return about(id)[3] end
function achievements.GetDesc(id) return about(id)[4] end
function achievements.IsAchieved(id) return count_of(id) >= about(id)[2] end

engine.on("shutdown", function()
	if has_changed then engine.write_file(FILE, false, engine.write_key_values(counts, "achievements")) end
end)
