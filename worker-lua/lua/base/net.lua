-- Receivers of net messages, and the values that are built from the engine's primitives.
local engine = ...
local expect, run = engine.expect, engine.run
local lower = string.lower
local error, pairs, type = error, pairs, type

local ENTITY_BITS, PLAYER_BITS = MAX_EDICT_BITS, MAX_PLAYER_BITS

net.Receivers = {}

function net.Receive(name, func)
	expect(name, "string", 1)
	net.Receivers[lower(name)] = func
end

-- `length` counts the 16 bits that name the message.
function net.Incoming(length)
	local name = util.NetworkIDToString(net.ReadHeader())
	local receiver = name and net.Receivers[lower(name)]
	if type(receiver) == "function" then run(engine.owner_of(receiver), receiver, length - 16) end
end

local receivers = net.Receivers
table.insert(engine.sweepers, function(is_doomed)
	for name, receiver in pairs(receivers) do
		if type(receiver) == "function" and is_doomed(engine.owner_of(receiver), receiver) then receivers[name] = nil end
	end
end)

net.WriteBool = net.WriteBit
function net.ReadBool() return net.ReadBit() == 1 end

local function index_of(entity) return IsValid(entity) and entity:EntIndex() or 0 end

function net.WriteEntity(entity) net.WriteUInt(index_of(entity), ENTITY_BITS) end
function net.ReadEntity() return (Entity(net.ReadUInt(ENTITY_BITS))) end
function net.WritePlayer(who) net.WriteUInt(IsValid(who) and who:IsPlayer() and index_of(who) or 0, PLAYER_BITS) end
function net.ReadPlayer() return (Entity(net.ReadUInt(PLAYER_BITS))) end

function net.WriteColor(color, with_alpha)
	for _, channel in ipairs({ "r", "g", "b", with_alpha ~= false and "a" or nil }) do net.WriteUInt(color[channel], 8) end
end

function net.ReadColor(with_alpha)
	local r, g, b = net.ReadUInt(8), net.ReadUInt(8), net.ReadUInt(8)
	return (Color(r, g, b, with_alpha ~= false and net.ReadUInt(8) or 255))
end

-- By type: the number that precedes a value, and the name of its writer and reader.
local codecs = {
	["nil"] = { 0 },
	boolean = { 1, "Bool" },
	number = { 3, "Double" },
	string = { 4, "String" },
	table = { 5, "Table" },
	Entity = { 9, "Entity" },
	Player = { 9, "Entity" },
	Vector = { 10, "Vector" },
	Angle = { 11, "Angle" },
	VMatrix = { 29, "Matrix" },
	Color = { 255, "Color" },
}
local codecs_by_id = {}
for _, codec in pairs(codecs) do codecs_by_id[codec[1]] = codec end

function net.WriteType(value)
	local codec = codecs[IsColor(value) and "Color" or type(value)] or error("cannot send a " .. type(value), 2)
	net.WriteUInt(codec[1], 8)
	if codec[2] then net["Write" .. codec[2]](value) end
end

function net.ReadType(id)
	id = id or net.ReadUInt(8)
	local codec = codecs_by_id[id] or error("cannot read a value of type " .. id, 2)
	if codec[2] then return (net["Read" .. codec[2]]()) end
	return nil
end

-- A list is its length and its values. Any other table is keys and values, ended by nil.
function net.WriteTable(values, is_list)
	if is_list then
		net.WriteUInt(#values, 32)
		for index = 1, #values do net.WriteType(values[index]) end
		return
	end
	for key, value in pairs(values) do
		net.WriteType(key)
		net.WriteType(value)
	end
	net.WriteType(nil)
end

function net.ReadTable(is_list)
	local values = {}
	if is_list then
		local count = net.ReadUInt(32)
		-- Each value takes a byte at least.
		for index = 1, math.min(count, net.BytesLeft() or 0) do values[index] = net.ReadType() end
	else
		for key in function() return (net.ReadType()) end do values[key] = net.ReadType() end
	end
	return values
end
