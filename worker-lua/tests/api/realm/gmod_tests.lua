-- The cases of CFC-Servers/gmod_tests that a client can run, under their own runner. Prints those that fail.
-- with: game
-- with: practice
-- with: public GLuaTest
-- with: public gmod_tests
local engine = ...
local PASS_MARK = 0.95
-- What a case mentions if it needs a server.
local SERVER_ONLY = { "ents.Create(", "MakeTestEntity", "MakeTestBot", "RecipientFilter", "BroadcastLua" }

local function for_server(group)
	for _, case in ipairs(group.cases) do case.needs_server = true end
	return group
end
WithTestEntity, WithBotTestTools = for_server, for_server

local function needs_server(func)
	local info = func and debug.getinfo(func, "S")
	local source = info and engine.read_script(info.source:match("lua/(.*)") or "") or ""
	local lines = string.Split(source, "\n")
	local text = source ~= "" and table.concat(lines, "\n", info.linedefined, info.lastlinedefined) or ""
	for _, mark in ipairs(SERVER_ONLY) do
		if text:find(mark, 1, true) then return true end
	end
end

hook.Add("GLuaTest_TestGroupLoaded", "client", function(group)
	local is_servers = needs_server(group.beforeEach) or needs_server(group.beforeAll)
	is_servers = is_servers or (group.groupName or ""):find("RecipientFilter")
	for _, case in ipairs(group.cases) do
		case.clientside = not (is_servers or case.needs_server or needs_server(case.func))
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

local passed, failed = 0, 0
for _, result in ipairs(results) do
	if result.success then passed = passed + 1 end
	if result.success == false then
		failed = failed + 1
		say(("%s: %s: %s\n"):format(result.testGroup.groupName, result.case.name, tostring(result.errInfo.reason)))
	end
end
say(("%d of %d cases pass\n"):format(passed, passed + failed))
test.forgive()
assert(passed + failed > 600 and passed / (passed + failed) >= PASS_MARK)
