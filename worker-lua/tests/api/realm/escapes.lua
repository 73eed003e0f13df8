-- Ways to memory, or to the engine's own values, that must stay shut.

-- LuaJIT keeps other types among the NaNs.
for _, case in ipairs({
	{ "ReadDouble", "\8\0\0\0\0\128\253\255" }, { "ReadDouble", "\255\255\255\255\255\255\255\255" },
	{ "ReadDouble", "\1\0\0\0\0\0\240\127" }, { "ReadFloat", "\0\0\240\255" }, { "ReadFloat", "\255\255\255\255" },
	{ "ReadDouble", "\0\0\0\0\0\0\240\255", -math.huge }, { "ReadFloat", "\0\0\128\127", math.huge },
}) do
	file.Write("number.dat", case[2])
	local opened = file.Open("number.dat", "rb", "DATA")
	local value = opened[case[1]](opened)
	opened:Close()
	assert(isnumber(value) and (value == case[3] or not case[3] and value ~= value), case[1])
end

-- A level just short of a whole number rounds up or down with what is added to it.
local length, looks = FindMetaTable("Vector").Length, 0
local function pry(depth)
	if depth > 0 then return (pry(depth - 1)) end
	for level = 1, 8 do
		local _, name = pcall(debug.getlocal, level - 2 ^ -50, 1)
		assert(name ~= "self", "a local of the engine")
	end
	looks = looks + 1
	return 0
end
for depth = 0, 4 do length(setmetatable({ y = 0, z = 0 }, { __index = function() return (pry(depth)) end })) end
assert(looks >= 5)

-- A hook moves a thread from a script's frame into the engine's, at each instruction in turn.
local function pause() return (coroutine.yield() or 0) end
local function walk()
	pause()
	length(setmetatable({ y = 0, z = 0 }, { __index = pause }))
end
local function raced(moment, look, ...)
	local thread, count = coroutine.create(walk), 0
	coroutine.resume(thread)
	debug.sethook(function()
		count = count + 1
		if count == moment then coroutine.resume(thread) end
	end, "", 1)
	local _, found = pcall(look, thread, ...)
	debug.sethook()
	return found
end
for moment = 1, 200 do
	assert(raced(moment, debug.getlocal, 2, 1) ~= "self", "a local of the engine")
	assert(raced(moment, debug.getinfo, 2, "f").func ~= length, "a function of the engine")
end

-- Coroutines that were made side by side nest when they are resumed.
local wrapped, threads = {}, {}
for at = 1, 2e4 do
	wrapped[at] = coroutine.wrap(function() wrapped[at + 1]() end)
	threads[at] = coroutine.create(function() error(select(2, coroutine.resume(threads[at + 1])), 0) end)
end
test.fails("C stack overflow", wrapped[1])
assert(select(2, coroutine.resume(threads[1])):find("C stack overflow"))
