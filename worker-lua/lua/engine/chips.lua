-- The `chips` library in the game realm: it keeps each owner's chips running in that owner's realm.
local engine = ...
if engine.guest then return end
local expect, handle_of, invoke, owners, tell = engine.expect, engine.handle_of, engine.invoke, engine.owners, engine.tell_guest
local concat, remove, sort = table.concat, table.remove, table.sort
local real_time, position_of = RealTime, FindMetaTable("Entity").GetPos
local error, huge, ipairs, min, next, select, setmetatable, tonumber, tostring, unpack =
	error, math.huge, ipairs, math.min, next, select, setmetatable, tonumber, tostring, unpack
local read_header, pooled_name = net.ReadHeader, util.NetworkIDToString

local REVIEW_SECONDS, WAITING_LIMIT = 0.5, 256
-- A realm that runs counts as this much nearer, so that two owners do not keep trading places.
local HOLD = 0.8
local HOST, CHIP = {}, {}
HOST.__index, CHIP.__index = HOST, CHIP

-- The paths of every host's scripts; the owners in order of arrival; the chips by number.
local paths, realms, numbered, last_number, review_due = {}, {}, {}, 0, 0

local function start(chip)
	local guest, host = chip.realm.guest, chip.host
	if chip.halt or not (guest and guest.is_ready) then return end
	local data = host.Describe and invoke(host.Describe, chip) or chip.Data
	chip.is_started = tell(guest, "start", chip.number, host.Name, chip.title, chip.Source, chip.Owner, chip.Entity, data)
	local waiting = chip.waiting
	chip.waiting = {}
	for _, parcel in ipairs(waiting) do engine.post_to_guest(guest.id, parcel) end
	if not chip.is_started then return "is too large to send to its realm" end
end

local function forget(chip)
	for entity in next, chip.loans do engine.lend(entity, -1) end
	chip.is_started, chip.loans = false, {}
end

local function stop(chip)
	if chip.is_started then tell(chip.realm.guest, "stop", chip.number) end
	forget(chip)
end

local function halt(chip, reason)
	if not reason then return end
	if chip.halt then
		chip.halt = reason
		return
	end
	stop(chip)
	chip.halt, review_due = reason, 0
	invoke(chip.host.OnHalt, chip, reason)
end

local function each_chip(realm) return ipairs({ unpack(realm.chips) }) end

local function forget_started(realm)
	for _, chip in ipairs(realm.chips) do forget(chip) end
end

local function close(realm)
	if realm.guest then engine.remove_guest(realm.guest) end
	realm.guest = nil
	forget_started(realm)
end

local function may_send(realm)
	local name = pooled_name(read_header())
	local bytes, length = engine.incoming_net()
	for _, chip in each_chip(realm) do
		engine.set_incoming_net(bytes, length)
		read_header()
		if chip.is_started and invoke(chip.host.AllowNet, chip, name) then return true end
	end
end

local function open(realm)
	local id = engine.invite_chips(owners.name_of(realm.owner), owners.key_of(realm.owner), concat(paths, "\n"))
	realm.guest = engine.add_guest(id, {
		realm = realm,
		on_ready = function()
			-- Its Lua may have booted again, and then has nothing of what it was told.
			forget_started(realm)
			for _, chip in each_chip(realm) do halt(chip, start(chip)) end
		end,
		on_gone = function() forget_started(realm) end,
		may_send = function() return (may_send(realm)) end,
	})
end

-- To the nearest chip that may run; nil if there is none.
local function distance_of(realm, eye)
	local least
	for _, chip in ipairs(realm.chips) do
		local where = handle_of(chip.Entity) and chip.Entity or handle_of(realm.owner) and realm.owner
		if not chip.halt then least = min(least or huge, where and position_of(where):Distance(eye) or huge) end
	end
	return least and (realm.owner == engine.own_player() and -1 or realm.guest and least * HOLD or least)
end

local function review()
	local own, wanted = engine.own_player(), {}
	local eye = handle_of(own) and position_of(own) or engine.new_vector(0, 0, 0)
	for place = #realms, 1, -1 do
		local realm = realms[place]
		realm.distance = not owners.is_blocked(realm.owner) and distance_of(realm, eye)
		if realm.distance then wanted[#wanted + 1] = realm else close(realm) end
		if not realm.chips[1] then remove(realms, place) end
	end
	sort(wanted, function(a, b) return a.distance < b.distance or a.distance == b.distance and a.number < b.number end)
	local limit = math.floor(tonumber(engine.convar("lua_chip_realms")))
	for place = limit + 1, #wanted do close(wanted[place]) end
	for place = 1, min(limit, #wanted) do
		if not wanted[place].guest then open(wanted[place]) end
	end
end

engine.on("think", function()
	if not realms[1] or real_time() < review_due then return end
	review_due = real_time() + REVIEW_SECONDS
	review()
end)

local QUARANTINED = "is quarantined"

function engine.on_quarantine()
	for _, realm in ipairs(realms) do
		for _, chip in each_chip(realm) do
			if engine.is_quarantined(chip.Source) then
				halt(chip, QUARANTINED)
			elseif chip.halt == QUARANTINED then
				chip.halt, review_due = nil, 0
				halt(chip, start(chip))
			end
		end
	end
end

local function realm_of(owner)
	for _, realm in ipairs(realms) do
		if rawequal(realm.owner, owner) then return realm end
	end
end

function HOST:Run(about)
	expect(about, "table", 1)
	if not handle_of(about.Owner) then error("a chip needs an Owner: a player, or the world", 2) end
	expect(about.Source, "string", 1)
	last_number = last_number + 1
	local realm = realm_of(about.Owner) or { owner = about.Owner, chips = {}, number = last_number }
	if not realm_of(about.Owner) then realms[#realms + 1] = realm end
	local chip = setmetatable({
		Name = tostring(about.Name or "unnamed"):sub(1, 100), Owner = about.Owner, Entity = about.Entity, Source = about.Source,
		Data = about.Data, host = self, realm = realm, number = last_number, waiting = {}, loans = {},
	}, CHIP)
	chip.title = chip.Name .. " (a chip of " .. owners.name_of(chip.Owner) .. ")"
	realm.chips[#realm.chips + 1], numbered[chip.number], review_due = chip, chip, 0
	halt(chip, engine.is_quarantined(chip.Source) and QUARANTINED or start(chip))
	return chip
end

function CHIP:Remove()
	stop(self)
	numbered[self.number] = nil
	for place, other in each_chip(self.realm) do
		if other == self then remove(self.realm.chips, place) end
	end
end

local function post(chip, ...)
	if chip.is_started then return tell(chip.realm.guest, ...) end
	if chip.halt or #chip.waiting >= WAITING_LIMIT then return false end
	chip.waiting[#chip.waiting + 1] = engine.pack(...)
	return true
end

function CHIP:Send(...) return (post(self, "message", self.number, ...)) end
function CHIP:RelayNet() return (post(self, "net", self.number, engine.incoming_net())) end
function CHIP:IsRunning() return self.is_started == true end

function CHIP:Lend(entity)
	if not (self.is_started and handle_of(entity)) or self.loans[entity] then return end
	self.loans[entity] = true
	engine.lend(entity, 1)
end

local function own_chip(guest, number)
	local chip = numbered[number]
	return chip and chip.realm == guest.realm and chip.is_started and chip
end

function engine.guest_messages.message(guest, number, ...)
	local chip = own_chip(guest, number)
	if chip then invoke(chip.host.OnMessage, chip, ...) end
end

function engine.guest_messages.halted(guest, number, lacks_host)
	local chip = own_chip(guest, number)
	if chip then halt(chip, lacks_host and "has no host in its realm" or QUARANTINED) end
end

chips = {}
function chips.IsRealm() return false end

function chips.Register(name, ...)
	for index = 1, select("#", ...) do paths[#paths + 1] = engine.text((select(index, ...)), index + 1):lower() end
	return (setmetatable({ Name = engine.text(name, 1) }, HOST))
end

local function row_of(realm)
	local guest, halted = realm.guest or {}, 0
	for _, chip in ipairs(realm.chips) do halted = halted + (chip.halt and 1 or 0) end
	local state = guest.is_ready and "running" or realm.guest and "starting" or halted < #realm.chips and "paused" or "stopped"
	local detail = #realm.chips .. (#realm.chips == 1 and " chip" or " chips") .. (halted > 0 and ", " .. halted .. " stopped" or "")
	return { player = realm.owner, state = state, ms = guest.ms, mb = guest.mb, detail = detail }
end

owners.add_kind("chips", {
	list = function()
		local rows = {}
		for place, realm in ipairs(realms) do rows[place] = row_of(realm) end
		return rows
	end,
	apply = function() review_due = 0 end,
	restart = function(owner)
		local realm = realm_of(owner)
		if not realm then return end
		close(realm)
		for _, chip in ipairs(realm.chips) do
			if not engine.is_quarantined(chip.Source) then chip.halt = nil end
		end
		review_due = 0
	end,
})
