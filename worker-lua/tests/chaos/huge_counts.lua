-- Right outcome: prints "ok" at once. A count or a place of billions is a Lua error or is cut down,
-- and starts no native loop of that length.
for _, place in ipairs({ -2 ^ 31, -2 ^ 30, 2 ^ 31, 2 ^ 53, 0 / 0, -math.huge, "-2000000000" }) do
	assert(!pcall(table.insert, {}, place, 1), "FAIL: inserted at " .. place)
end
assert(!pcall(unpack, {}, 1, 2 ^ 31 - 1) && !pcall(table.concat, {}, "", 1, 2 ^ 31 - 1))

file.Write("chaos_small.txt", "small")
local handle = file.Open("chaos_small.txt", "rb", "DATA")
assert(handle:Read(2 ^ 40) == "small")
handle:Close()
handle = file.Open("chaos_small.txt", "wb", "DATA")
pcall(handle.Seek, handle, 2 ^ 40)
pcall(handle.Write, handle, "x")
handle:Close()
assert(file.Size("chaos_small.txt", "DATA") < 2 ^ 27, "FAIL: a hole in a file passed the quota")

assert(sql.Query("SELECT length(hex(zeroblob(900000000)))") == false)
assert(sql.Query("ATTACH DATABASE 'chaos.db' AS other") == false && sql.Query("VACUUM INTO 'chaos.db'") == false)
print("ok")
