-- Starfall's net streams. Each realm has its own queues, and the game realm routes their messages by the stream's number.
local engine = ...
local field, floor, ipairs, now, rawget = engine.field, math.floor, ipairs, RealTime, rawget

local part = {}
engine.starfall_parts = { part }

-- What an owner's realm sends is numbered from a multiple of this, above the game realm's numbers.
local SPAN = 65536
-- How long a stream stays its reader's, who asks again within half of this. The server reuses numbers.
local CLAIM_SECONDS = 30
local REQUEST, DATA = "netstreamwrite", "netstreamread"

local function first_of(owner) return (owner:EntIndex() + 1) * SPAN end

local function is_games(id)
	for _, stream in ipairs(rawget(net.Stream.ReadStreams.queues, NULL) or {}) do
		if stream.identifier == id then return true end
	end
end

function part.forward(_, game)
	if not net.Stream then return end
	-- The stream that each owner asked for last. Starfall lets them read one at a time.
	local reading, asked_at = setmetatable({}, { __mode = "k" }), setmetatable({}, { __mode = "k" })

	local function is_anothers(asker, id)
		for owner, read in next, reading do
			if read == id and owner ~= asker then
				if now() - asked_at[owner] < CLAIM_SECONDS then return true end
				reading[owner] = nil
			end
		end
	end

	game.outward[REQUEST] = function(chip)
		local id = net.ReadUInt(32)
		reading[chip.Owner] = not (is_games(id) or is_anothers(chip.Owner, id)) and id or nil
		asked_at[chip.Owner] = now()
		return reading[chip.Owner] ~= nil
	end
	game.outward[DATA] = function(chip) return floor(net.ReadUInt(32) / SPAN) * SPAN == first_of(chip.Owner) end

	local function route(name, is_for)
		local receive = field(net.Receivers, name)
		net.Receive(name, function(...)
			local id, is_relayed = net.ReadUInt(32), false
			for owner, chip in next, game.realms() do
				if is_for(owner, id) then is_relayed = chip:RelayNet() or is_relayed end
			end
			if is_relayed or not receive then return end
			engine.set_incoming_net(engine.incoming_net())
			net.ReadHeader()
			return receive(...)
		end)
	end
	route(DATA, function(owner, id) return reading[owner] == id and not is_games(id) end)
	route(REQUEST, function(owner, id) return floor(id / SPAN) * SPAN == first_of(owner) end)
end

function part.run(_, realm)
	if not net.Stream then return end
	local write, count = net.WriteStream, 0
	function net.WriteStream(...)
		count = (count + 1) % SPAN
		net.Stream.WriteStreams.curidentifier = first_of(realm.owner) + count
		return write(...)
	end
end
