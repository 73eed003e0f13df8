-- with: game
test.equal(language.GetPhrase("#spawnmenu.content_tab"), "Spawnlists")
test.equal(presets.GetTable("face").Joker.faceposer_flex12, 0.656863)
local lists = {}
spawnmenu.PopulateFromTextFiles(function(_, name, contents) lists[name] = contents end)
test.equal(lists["Construction Props"][1].model, "models/Cranes/crane_frame.mdl")
assert(file.Exists("includes/init.lua", "LUA") and file.IsDir("sandbox/gamemode", "LUA") and #file.Find("vgui/*.lua", "LUA") > 50)
assert(file.Exists("cfg/mount.cfg", "GAME") and file.Read("cfg/mount.cfg", "GAME") == nil)
