-- The messages of a server's umsg library, and bf_read, through which a script reads one.
local engine = ...
local read_string, read_signed, read_bit, rewind = net.ReadString, net.ReadInt, net.ReadBit, engine.rewind_message
local entity_at, object_of = engine.entity_at, engine.object_of

local READER = engine.new_class("bf_read", TYPE_USERMSG)
local reader = engine.new_object(READER)

for name, read in pairs({
	Angle = net.ReadAngle, Float = net.ReadFloat, String = read_string, Vector = net.ReadVector, VectorNormal = net.ReadNormal,
	Bool = function() return read_bit() == 1 end,
	Char = function() return read_signed(8) end,
	Short = function() return read_signed(16) end,
	Long = function() return read_signed(32) end,
	Entity = function() return object_of(entity_at(read_signed(16))) end,
}) do
	READER["Read" .. name] = function() return (read()) end
end

-- The message's name comes before what scripts read.
function READER.Reset()
	rewind()
	read_string()
end

function engine.on_user_message() engine.call_library("usermessage", "IncomingMessage", read_string(), reader) end
