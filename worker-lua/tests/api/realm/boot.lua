-- Gamemodes, weapons, entities and effects load in order from one tree.
-- with: addon mode
local private = ...
test.equal(table.concat(Order, " "), "autorun vgui gamemodes/sandbox parent weapons/gun entities/both effects/spark Initialize")
assert(GM == nil and SWEP == nil and ENT == nil and gmod.GetGamemode() == GAMEMODE)
assert(GAMEMODE.Name == "Child" and GAMEMODE.Motto == "inherited" and GAMEMODE.BaseClass == gamemode.Get("parent"))
test.equal(engine.GetGamemodes()[1].title, "Stand-in")
test.equal(GetConVar("most_things"):GetInt(), 20)
test.equal(scripted_ents.Get("both").From, "child")
local gun = weapons.Get("gun")
assert(gun.Primary.Ammo == "pistol" and gun.Primary.ClipSize == 7 and weapons.IsBasedOn("gun", "old_gun"))

local files, folders = private.find_in_tree("Weapons/*")
test.equal(table.concat(files, " ") .. "|" .. table.concat(folders, " "), "old_gun.lua|gun")
test.equal(include("gamemodes/sandbox/gamemode/parts/name.lua"), "Child")
test.equal(CompileFile("sandbox/gamemode/parts/name.lua")(), "Child")

require("Counter")
require("counter")
assert(tools.counter.Get() == "1" and Get == nil)
test.fails("binary modules are not loaded", require, "mysqloo")

local finalized
private.new_object({}, function(id) finalized = id end, 7)
collectgarbage()
collectgarbage()
test.frames(1)
test.equal(finalized, 7)
assert(ACT_MP_STAND_IDLE == 990 and KEY_A == 11 and TEXFILTER.LINEAR == 2 and kRenderFxHologram == 16 and FILL == 1)
