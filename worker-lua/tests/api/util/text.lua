-- with: both
test.equal(util.TableToJSON({ 1, 2.5, "a\n", true, {} }), '[1.0,2.5,"a\\n",true,[]]')
test.equal(util.TableToJSON({ [2] = Vector(1, 2, 3), turn = Angle(0, 90, 0), skipped = print }),
	'{"2":"[1 2 3]","turn":"{0 90 0}"}')
test.equal(util.TableToJSON({ a = { 1 } }, true), '{\n\t"a": [\n\t\t1.0\n\t]\n}')
local read = util.JSONToTable('{"2":"[1 2 3]","list":[null,{"x":0.1}],"no":false,"0x1":"[a b c]"}')
assert(read[2] == Vector(1, 2, 3) and read.list[1] == nil and read.list[2].x == 0.1 and read.no == false
	and read["0x1"] == "[a b c]")
test.equal(util.JSONToTable('{"2":1}', false, true)["2"], 1)
test.equal(util.JSONToTable(util.TableToJSON({ 1 / 3 }))[1], 1 / 3)
for _, broken in ipairs({ "", "7", "[1,", '{"a":1}}', "{1:2}" }) do test.equal(util.JSONToTable(broken), nil) end
local wide = "[" .. string.rep("0,", 15000) .. "0]"
assert(util.JSONToTable(wide) == nil and #util.JSONToTable(wide, true) == 15001)

local values = util.KeyValuesToTable('"root" { "Size" "2" "id" "76561197960287930" "inner" { "1" "a" } }')
assert(values.size == 2 and values.id == "76561197960287930" and values.inner[1] == "a")
local ordered = util.KeyValuesToTablePreserveOrder("root { B 1 B 2 }", false, true)
assert(ordered[2].Key == "B" and ordered[2].Value == 2)
test.equal(util.TableToKeyValues({ a = { 5 } }, "root"), '"root"\n{\n\t"a"\n\t{\n\t\t"1"\t\t"5"\n\t}\n}\n')

test.equal(util.SteamIDTo64("STEAM_0:1:5"), "76561197960265739")
test.equal(util.SteamIDFrom64("76561197960265739"), "STEAM_0:1:5")
test.equal(util.SteamIDTo64("BOT"), "0")
-- Packed by xz, in its "alone" format, with the size filled in.
test.equal(util.Decompress(util.Base64Decode("XQAAgAAPAAAAAAAAAAA5mEog90988X91QtLj///4HcAA")), "sandbox sandbox")

language.Add("Tool.Test.name", "Test")
assert(language.GetPhrase("#tool.test.NAME") == "Test" and language.GetPhrase("#absent") == "#absent")
