-- The `chips` library in an owner's realm, where each chip is blamed for its own code.
local engine = ...
if not engine.guest then return end
local call, invoke, heard, tell = engine.call, engine.invoke, engine.game_messages, engine.tell_game
local next, setmetatable, type = next, setmetatable, engine.raw_type

local CHIP = {}
CHIP.__index = CHIP
-- By name, and by number.
local hosts, running = {}, {}

-- True and the function's results; or false after an error, and nothing once the chip is stopped.
function CHIP:Call(func, ...) return call(self.principal, self.is_loading, func, ...) end
function CHIP:Send(...) return (tell("message", self.number, ...)) end

function CHIP:Claim(entity, is_claimed)
	self.claims[entity] = is_claimed ~= false or nil
	engine.claim(entity, is_claimed ~= false)
end

local function stop(chip)
	running[chip.number] = nil
	for entity in next, chip.claims do engine.claim(entity, false) end
	invoke(chip.host.OnStop, chip)
	engine.retire_chip(chip.principal)
end

function heard.start(number, host_name, title, source, owner, entity, data)
	local host = hosts[host_name]
	local principal = host and engine.add_chip(title, source)
	if not host then engine.report_error("no script of this realm has registered the chip host " .. host_name) end
	if not principal then return tell("halted", number, not host) end
	local chip = setmetatable({
		Name = title, Source = source, Owner = owner, Entity = entity, Data = data,
		host = host, number = number, principal = principal, claims = {}, is_loading = true,
	}, CHIP)
	running[number] = chip
	if type(host.OnStart) == "function" then chip:Call(host.OnStart, chip) end
	chip.is_loading = false
end

function heard.stop(number)
	if running[number] then stop(running[number]) end
end

function heard.message(number, ...)
	local chip = running[number]
	if chip and type(chip.host.OnMessage) == "function" then chip:Call(chip.host.OnMessage, chip, ...) end
end

function heard.net(number, bytes, length)
	if not (running[number] and bytes) then return end
	engine.set_incoming_net(bytes, length)
	engine.on_net_message(length)
	engine.set_incoming_net()
end

table.insert(engine.sweepers, function(is_doomed)
	for number, chip in next, running do
		if is_doomed(chip.principal) then
			tell("halted", number)
			stop(chip)
		end
	end
end)

chips = {}
function chips.IsRealm() return engine.guest == "chips" end

function chips.Register(name)
	hosts[engine.text(name, 1)] = { Name = name }
	return hosts[name]
end
