-- Vectors behave like objects, whether the code is compiled or interpreted.
-- with: both
local meta = FindMetaTable("Vector")
assert(type(Vector()) == "Vector" and TypeID(Angle()) == TYPE_ANGLE and isvector(Vector()) and not isvector(Angle()))
assert(type(NULL) == "Entity" and isentity(NULL) and isentity(LocalPlayer()) and not isentity(Vector()))

local function work()
	local sum, step = Vector(), Vector(0.1, 0.2, 0.3)
	for turn = 1, 500 do
		sum = (sum + step * turn - 0.3 * step) / 1.01
		sum.x, sum[2] = tostring(turn), "2"
	end
	return sum
end
local compiled = work()
jit.flush()
jit.off()
test.equal(work(), compiled)
jit.on()
test.equal(compiled.x, 500)
test.equal(Vector(0.1).x, 0.10000000149011612)

local length, seen = meta.Length, 0
for turn = 1, 400 do
	if turn == 301 then meta.Length = function() return 1 end end
	seen = seen + Vector():Length()
end
meta.Length = length
test.equal(seen, 100)

local keys = {}
for turn = 1, 300 do keys[Vector(1, 2, 3)] = turn end
test.equal(table.Count(keys), 300)

function meta.__concat(a, b) return tostring(a) .. tostring(b) end
test.equal("at " .. Vector(1, 2, 3), "at 1.000000 2.000000 3.000000")
test.fails("Vector expected, got Angle", function() return Vector():Dot(Angle()) end)
assert(Vector() ~= Angle() and Vector() ~= nil and Vector() ~= 0)
