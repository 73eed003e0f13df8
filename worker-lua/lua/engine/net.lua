-- The parts of the net library that deal in vectors and matrices.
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

local read_float, write_float = net.ReadFloat, net.WriteFloat

-- Sixteen floats, row by row.
function net.WriteMatrix(matrix)
	expect(matrix, "VMatrix", 1)
	for cell = 0, 15 do write_float(matrix["e" .. (cell - cell % 4) / 4 + 1 .. cell % 4 + 1]) end
end

function net.ReadMatrix()
	local cells = {}
	for cell = 1, 16 do cells[cell] = read_float() end
	return (engine.new_matrix(unpack(cells)))
end

-- The bits that an entity's index takes in a net message, and a player's on this server.
MAX_EDICT_BITS, MAX_PLAYER_BITS = 13, select(2, math.frexp(game.MaxPlayers()))
