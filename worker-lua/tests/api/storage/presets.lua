SavePresets({ ["My Tool"] = { ['Say "hi"'] = { size = "2.5", path = "a\\b" }, Other = { size = "1" } } })
SavePresets({ ["My Tool"] = { ['Say "hi"'] = { size = "2.5", path = "a\\b" } } })
local group = LoadPresets()["My Tool"]
assert(group.Other == nil and group['Say "hi"'].size == 2.5 and group['Say "hi"'].path == "a\\b")

local list = { name = "Chairs", id = 4, parentid = 1, icon = "icon16/page.png",
	contents = { { type = "model", model = "models/a.mdl" } } }
spawnmenu.SaveToTextFiles({ ["004-Chairs"] = util.TableToKeyValues(list) })
local seen = {}
spawnmenu.PopulateFromTextFiles(function(_, name, contents, icon, id, parent)
	seen[#seen + 1] = table.concat({ name, contents[1].model, icon, id, parent }, " ")
end)
test.equal(table.concat(seen), "Chairs models/a.mdl icon16/page.png 4 1")

achievements.BalloonPopped()
achievements.BalloonPopped()
assert(achievements.GetCount(18) == 2 and not achievements.IsAchieved(18))
