-- A timer exists during its last callback.
local left, again = {}, 0
timer.Create("thrice", 0, 3, function() left[#left + 1] = timer.RepsLeft("thrice") end)
timer.Create("once", 0, 1, function()
	again = again + 1
	if again == 1 then timer.Start("once") end
end)
test.frames(6)
test.equal(table.concat(left, " "), "2 1 0")
test.equal(again, 2)
assert(not timer.Exists("thrice") and not timer.Exists("once"))
