-- What Starfall and PAC3 ask of `debug`, `jit` and environments.
local function spin(turns)
	local sum = 0
	for turn = 1, turns do sum = sum + turn % 7 end
	return sum
end
spin(1e5)

-- A count hook stops a loop that is already compiled, and sees the chip as its caller.
local chip = CompileString("local spin, secret = ... spin(1e12)", "SF:chip")
local function quota()
	local level = 2
	while debug.getinfo(level, "S").short_src ~= "SF:chip" do level = level + 1 end
	error(table.concat({ debug.getlocal(level, 2) }, "="), 0)
end
local finished, message = pcall(function()
	debug.sethook(quota, "", 2000)
	test.equal(debug.gethook(), quota)
	chip(spin, "kept")
end)
debug.sethook()
assert(not finished and message == "secret=kept" and debug.gethook() == nil, message)

local environment = { value = 3 }
test.equal(setfenv(CompileString("return value", "chip"), environment)(), 3)
local function moves()
	setfenv(1, environment)
	return value
end
assert(moves() == 3 and getfenv(moves) == environment and debug.getfenv(moves) == environment and getfenv(1) == _G)

local thread = coroutine.create(function(given) coroutine.yield(given) end)
coroutine.resume(thread, 5)
test.equal(select(2, debug.getlocal(thread, 1, 1)), 5)
assert(debug.getinfo(thread, 1, "l").currentline == 32 and debug.traceback(thread):find("debug.lua:32"))

local strings = debug.getmetatable("")
debug.setmetatable("", { __index = { size = string.len } })
local size, parsed = ("four"):size(), Vector("1 2 3")
debug.setmetatable("", strings)
assert(size == 4 and parsed == Vector(1, 2, 3))

-- An expression's loop shows in its bytecode: FORL is 79.
local loop, has_loop = CompileString("for i = 1, 2 do end", "expression"), false
for position = 1, jit.util.funcinfo(loop).bytecodes - 1 do
	has_loop = has_loop or bit.band(jit.util.funcbc(loop, position), 255) == 79
end
assert(has_loop and jit.version_num >= 20100)

local function nest() return (coroutine.wrap(nest)()) end
local function replace(text) return (text:gsub(".", replace)) end
assert(not pcall(nest) and not pcall(replace, "a"), "the native stack has an end")
