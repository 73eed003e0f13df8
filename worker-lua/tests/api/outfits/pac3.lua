-- with: game
-- with: server
-- with: public pac3
-- with: addon wardrobe
local engine = ...
GetConVar("pac_draw_distance"):SetInt(0)
GetConVar("outfit_max_ms"):SetInt(1000)
local first, second = unpack(test.wait(function() return player.GetBots()[2] and player.GetBots() end))

-- PAC3's check of bytecode has loaded, and reads ours rightly.
local luadata = include("pac3/libraries/luadata.lua")
test.equal(luadata.Decode("size = -2, at = Vector(1, 2, 3)").at, Vector(1, 2, 3))
test.equal(select(2, luadata.is_func_ok(function() for _ = 1, 2 do end end)), "non-whitelisted: FORI")

local function part(wearer, id) return pac.GetPartFromUniqueID(pac.Hash(wearer), id) end
local function wear(wearer, name)
	test.server("practice_outfit " .. wearer:EntIndex() .. " " .. name .. ".json")
	test.frames(20)
	assert(part(wearer, name):IsValid() or name == "endless", name)
end

local function state_of(wearer)
	for _, row in ipairs(engine.owners.rows()) do
		if row.player == wearer then return row.state end
	end
end

wear(first, "courier")
wear(first, "wisp")
wear(second, "mascot")
for _ = 1, 2 do
	test.frames(10)
	test.during("PreDrawHUD", function()
		local head = first:GetBoneMatrix(first:LookupBone("ValveBiped.Bip01_Head1"))
		test.near(part(first, "hat"):GetOwner():GetPos(), head * Vector(8, 0, 0), 0.1)
		test.near(part(second, "moon"):GetOwner():GetPos():Distance(second:GetPos() + Vector(0, 0, 50)), 26, 0.5)
		test.near(second:GetBoneMatrix(second:LookupBone("ValveBiped.Bip01_Head1")):GetScale(), Vector(2, 2, 2), 0.01)
	end)
end
test.equal(part(second, "flag"):IsHidden(), second:GetVelocity():Length() <= 20)
assert(state_of(first) == "running" and not first.pac_error and not second.pac_error)

engine.owners.set_blocked(first, true)
assert(not part(first, "hat"):IsValid() and part(second, "moon"):IsValid())
engine.owners.set_blocked(first, false)
assert(part(first, "hat"):IsValid())

test.console("lua_watchdog_ms 600")
wear(second, "endless")
assert(state_of(second) == "stopped" and not part(second, "stone"):IsValid())
test.console("lua_watchdog_ms 10000")
assert(state_of(first) == "running" and part(second, "moon"):IsValid())
test.server("practice_outfit " .. first:EntIndex())
test.frames(20)
assert(not part(first, "hat"):IsValid())

pace.OpenEditor()
test.frames(10)
assert(pace.IsActive() and pace.Editor:IsVisible())
local made = pace.OnCreatePart("model2", "cube", "models/practice/crate.mdl")
pace.Call("VariableChanged", made or pace.current_part, "Size", 0.5)
test.frames(10)
assert(pace.current_part:GetSize() == 0.5 and pace.current_part:GetOwner():GetModel() == "models/practice/crate.mdl")
pace.CloseEditor()
test.frames(3)
