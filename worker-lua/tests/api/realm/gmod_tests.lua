-- The cases of CFC-Servers/gmod_tests that a client can run, under their own runner. Prints those that fail.
-- with: game
-- with: practice
-- with: public GLuaTest
-- with: public gmod_tests
local engine = ...
local PASS_MARK = 0.95
-- A case is left out if it, or its group's set-up, names something that only a server has: making
-- entities or bots, recipient filters, sending Lua, or setting the skill level.
local SERVER_ONLY = {
	"ents.Create(", "MakeTestEntity", "state.ent", "MakeTestBot", "addBot", "RecipientFilter", "BroadcastLua", "game.SetSkillLevel",
}

-- These add an entity or the making of bots to a group's state, and only a server defines them.
local function unchanged(group) return group end
WithTestEntity, WithBotTestTools = unchanged, unchanged

local function needs_server(func)
	local info = func and debug.getinfo(func, "S")
	local source = info and engine.read_script(info.source:match("lua/(.*)") or "") or ""
	local lines = string.Split(source, "\n")
	local text = source ~= "" and table.concat(lines, "\n", info.linedefined, info.lastlinedefined) or ""
	for _, mark in ipairs(SERVER_ONLY) do
		if text:find(mark, 1, true) then return true end
	end
end

local left_out = 0
hook.Add("GLuaTest_TestGroupLoaded", "client", function(group)
	local is_servers = needs_server(group.beforeEach) or needs_server(group.beforeAll)
	is_servers = is_servers or (group.groupName or ""):find("RecipientFilter")
	for _, case in ipairs(group.cases) do
		case.clientside = not (is_servers or needs_server(case.func) or needs_server(case.cleanup))
		left_out = left_out + (case.clientside and 0 or 1)
	end
end)

local results
hook.Add("GLuaTest_Finished", "client", function(_, all) results = all end)
test.console("gluatest_client_enable 1")

local say, kept = engine.write, { print, Msg, MsgC }
print, Msg, MsgC = Either, Either, Either
GLuaTest.runAllTests()
test.wait(function() return results end)
print, Msg, MsgC = unpack(kept)

local passed, failed, skipped = 0, 0, 0
for _, result in ipairs(results) do
	if result.success then passed = passed + 1 end
	if result.skipped then skipped = skipped + 1 end
	if result.success == false then
		failed = failed + 1
		say(("%s: %s: %s\n"):format(result.testGroup.groupName, result.case.name, tostring(result.errInfo.reason)))
	end
end
say(("%d of %d cases pass; %d skip themselves, and %d need a server\n"):format(passed, passed + failed, skipped, left_out))
test.forgive()
assert(passed + failed > 600 and passed / (passed + failed) >= PASS_MARK)
