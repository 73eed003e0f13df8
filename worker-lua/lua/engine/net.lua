-- The parts of the net library that deal in vectors.
local engine = ...
local expect, vector, angle = engine.expect, engine.new_vector, engine.new_angle

local function writer(native, kind)
	return function(value)
		expect(value, kind, 1)
		native(value[1], value[2], value[3])
	end
end

net.WriteVector = writer(engine.write_coords, "Vector")
net.WriteAngle = writer(engine.write_coords, "Angle")
net.WriteNormal = writer(engine.write_direction, "Vector")
function net.ReadVector() return (vector(engine.read_coords())) end
function net.ReadAngle() return (angle(engine.read_coords())) end
function net.ReadNormal() return (vector(engine.read_direction())) end
