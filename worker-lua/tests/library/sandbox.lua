-- What a script must not reach. Prints "ok" last.
local _ = CompileString("return 1LL", "loads the FFI in stock LuaJIT")()
for _, name in ipairs({ "io", "ffi", "load", "loadstring", "loadfile", "dofile" }) do
	assert(_G[name] == nil and package.loaded[name] == nil and not pcall(require, name), name)
end
assert(engine.call == nil and engine.ffi == nil and package.loadlib == nil and package.preload == nil)
for library, names in pairs({
	os = "clock date difftime time",
	debug = "getfenv gethook getinfo getlocal getmetatable getupvalue setfenv sethook setmetatable traceback",
}) do
	local found = table.GetKeys(_G[library])
	table.sort(found)
	assert(table.concat(found, " ") == names, library)
end
assert(string.dump == nil and jit.attach == nil and jit.util.tracemc == nil and jit.status())
for _, prefix in ipairs({ "", "\239\187\191", "#!\n" }) do
	assert(isstring(CompileString(prefix .. "\27LJ\2\10\7\0\0\1\0\0\0\1K\0\1\0\0", "bytecode", false)))
end
assert(debug.getinfo(1, "l").currentline == 19 and debug.getinfo(1).func)
for level = 0, 12 do
	local info = level ~= 1 and debug.getinfo(level)
	assert(not info or info.what == "C" and info.func == nil and debug.getlocal(level, 1) == nil)
end
assert(debug.getupvalue(Vector, 1) == nil and not pcall(setfenv, Vector, {}) and not pcall(jit.util.funck, Vector, -1))
assert(debug.getmetatable(Vector()) == FindMetaTable("Vector") and not pcall(debug.setmetatable, Vector(), {}))
assert(GetConVar("password") == nil)
assert(not pcall(function() return Vector() + 4096 end) and Vector()[4096] == nil)
print("ok")
