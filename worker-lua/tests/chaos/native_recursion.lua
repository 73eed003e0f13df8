-- Right outcome: prints "ok". Recursion through any native function, and any deeply nested input,
-- ends in a Lua error or a result, and never overflows the native stack.
local function index(self, key) return 1 + self[key] end
local function text() return "" .. tostring(setmetatable({}, { __tostring = text })) end
local function sort() table.sort({ 1, 2, 3 }, sort) end
local function replace() string.gsub("a", "a", replace) end
local function resume() assert((coroutine.resume(coroutine.create(resume)))) end
for place, endless in ipairs({ text, sort, replace, resume, function() return setmetatable({}, { __index = index }).x end }) do
	assert(!pcall(endless), "FAIL: recursion " .. place .. " returned")
end

assert(isstring(CompileString(string.rep("(", 100000), "nested", false)))
assert(!pcall(string.find, string.rep("a", 300000), string.rep("a?", 300000)))
pcall(util.KeyValuesToTable, string.rep('"a"{', 200000))
local ring = {}
ring.next = ring
assert(!pcall(util.TableToKeyValues, ring), "FAIL: serialised a cycle")
print("ok")
