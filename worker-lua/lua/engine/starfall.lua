-- Runs the chips of StarfallEx, which is not modified, in their owners' realms. Each file of `starfall/` adds a part: its
-- `forward` is called in the game realm, and its `run` in an owner's.
local engine = ...
local call_library, field, globals, handle_of, table_of = engine.call_library, engine.field, _G, engine.handle_of, engine.table_of
local find, ipairs, next, rawget, tostring, type = string.find, ipairs, next, rawget, tostring, engine.raw_type
local register, ENTITY = chips.Register, FindMetaTable("Entity")

local SCRIPTS = { "autorun/netstream.lua", "autorun/client/sf_init.lua", "starfall/", "entities/starfall_" }
-- What the adapter relies on, as it stands in the source.
local MARKS = {
	["entities/starfall_processor/shared.lua"] = {
		"SF.Instance.Compile(sfdata.files, sfdata.mainfile, self.owner, self, sfdata.superuser)", "function ENT:Destroy()",
		'hook.Run("StarfallError"', '"componentlinked"', '"hudconnected"', "function SF.LinkEnt(", "function SF.EnableHud(",
	},
	["entities/starfall_processor/cl_init.lua"] = { "sfdata.proc:Compile(sfdata)" },
	["entities/starfall_screen/cl_init.lua"] = { "function ENT:DrawTranslucent(", "self.link.instance" },
	["starfall/instance.lua"] = { '"StarfallPostInstanceCompile"', "self.run = SF.Instance.runWithOps", "metatable.sf2sensitive" },
	["starfall/libs_sh/input.lua"] = { "instance.data.input.controlsLocked" },
	["starfall/libs_sh/net.lua"] = { 'net.Receive("SF_netmessage"' },
	["starfall/permissions/core.lua"] = { "function P.savePermissions()", "instance.permissionOverrides[self.id]" },
}
local HOOK_NAME, REPORT_SECONDS, STATE_SECONDS = "chip realms", 1, 0.1

local function class_of(name) return field(call_library("scripted_ents", "GetStored", name), "t") end
local function nothing() return {} end

local function is_known()
	for path, marks in next, MARKS do
		local source = engine.read_script(path) or ""
		for _, mark in ipairs(marks) do
			if not find(source, mark, 1, true) then return false end
		end
	end
	return class_of("starfall_processor") and class_of("starfall_screen")
end

-- Starfall's quota counts instructions, which compiled code does not.
local function fall_back()
	local is_told = false
	function engine.on_chip_code(func)
		engine.jit.off(func, true)
		if not is_told then
			is_told = true
			call_library("chat", "AddText", "This version of Starfall is not known, so its chips are not isolated from the game.")
		end
	end
	engine.write("this version of Starfall is not known: its chips run in the game realm, without the JIT\n")
end

-- What a chip is known by in the quarantine.
local function identity(data)
	local names, parts = {}, { engine.pack(data.mainfile) }
	for name in next, data.files do names[#names + 1] = name end
	table.sort(names)
	for _, name in ipairs(names) do parts[#parts + 1] = engine.pack(name, data.files[name]) end
	return (table.concat(parts))
end

local function components_of(processor)
	local found = {}
	for _, class in ipairs({ "starfall_screen", "starfall_hud" }) do
		for _, component in ipairs(ents.FindByClass(class)) do
			if component.link == processor then found[#found + 1] = component end
		end
	end
	return found
end

-- What the parts share. `on` adds a listener to an event, and `heard` has a function for each kind of message.
local function new_side(side)
	local listeners = {}
	function side.on(event, func)
		listeners[event] = listeners[event] or {}
		table.insert(listeners[event], func)
	end
	function side.fire(event, ...)
		for _, func in ipairs(listeners[event] or {}) do func(...) end
	end
	side.heard = {}
	return side
end

local function new_game_side(SF)
	local game = new_side({ stand_ins = {}, hooks = {}, outward = {} })

	function game.stand_in_of(entity)
		local stand_in = field(table_of(entity), "instance")
		return game.stand_ins[stand_in or false] and stand_in or nil
	end

	-- By owner, one of their chips that runs.
	function game.realms()
		local found = {}
		for stand_in in next, game.stand_ins do
			if stand_in.chip:IsRunning() then found[stand_in.player] = stand_in.chip end
		end
		return found
	end

	-- A realm is not taken at its word.
	function game.may(stand_in, privilege, target)
		return stand_in.is_superuser or SF.Permissions.hasAccess(stand_in, target, privilege)
	end
	return game
end

-- Takes the place of the instance in the game realm, for Starfall's displays and commands.
local function stand_in_for(SF, game, processor)
	local stand_in = {
		entity = processor, player = processor.owner, data = { light = { lights = {} } }, permissionOverrides = {},
		RunHook = nothing, runScriptHookForResult = nothing, perf = { cpuAverage = 0, cpuLimit = 1, stop = nothing },
		is_superuser = processor.sfdata.superuser or processor.owner:IsWorld(), state = {}, clips = {},
	}
	function stand_in.WrapObject(object) return object end
	function stand_in.Error(_, problem) processor:Error(problem) end

	function stand_in:runScriptHook(name, ...)
		if self.chip and self.chip:IsRunning() and game.hooks[name] then game.hooks[name](self, ...) end
		return {}
	end

	local list = rawget(SF.playerInstances, stand_in.player) or {}
	SF.playerInstances[stand_in.player], list[stand_in] = list, true

	function stand_in:deinitialize()
		list[self], game.stand_ins[self], self.error = nil, nil, true
		if self.chip then self.chip:Remove() end
	end
	return stand_in
end

local function replace_classes(SF, host, game)
	local processors, screens = class_of("starfall_processor"), class_of("starfall_screen")
	local compile, draw_screen = processors.Compile, screens.DrawTranslucent

	function processors:Compile(given)
		local data = given or self.sfdata
		local is_whole = data and data.files and data.files[data.mainfile] and handle_of(data.owner)
		-- Starfall refuses these itself, before it runs anything.
		if not is_whole or not SF.CvarEnabled:GetBool() or not data.superuser and data.owner:IsPlayer()
			and SF.BlockedUsers:contains(data.owner:SteamID()) then
			return compile(self, given)
		end
		self:Destroy()
		self.sfdata, self.owner, self.error, data.proc = data, data.owner, nil, self
		local is_allowed, reason = engine.fire("StarfallCanCompile", data.files, data.mainfile, data.owner, self)
		if is_allowed == false then return self:Error({ message = reason or "not allowed", traceback = "" }) end
		local stand_in = stand_in_for(SF, game, self)
		self.instance = stand_in
		stand_in.chip = host:Run({ Owner = data.owner, Entity = self, Name = data.mainfile, Source = identity(data) })
		if stand_in.error then stand_in.chip:Remove() else game.stand_ins[stand_in] = true end
	end

	function screens:DrawTranslucent(...)
		if handle_of(self.link) and self.link.instance then return self:DrawModel() end
		return draw_screen(self, ...)
	end
end

local function forward(SF, host, game)
	function host.Describe(chip)
		local processor = chip.Entity
		local data, huds = processor.sfdata, processor.ActiveHuds
		local about = {
			mainfile = data.mainfile, files = data.files, superuser = data.superuser,
			components = components_of(processor), has_hud = huds and huds[engine.own_player()],
		}
		processor.instance.state = {}
		game.fire("describe", processor.instance, about)
		return about
	end

	function host.OnHalt(chip, reason)
		if handle_of(chip.Entity) then chip.Entity:Error({ message = "This chip " .. reason, traceback = "" }) end
	end

	local heard = game.heard
	function host.OnMessage(chip, kind, ...)
		local stand_in = game.stand_in_of(chip.Entity)
		if stand_in and heard[kind] then heard[kind](stand_in, ...) end
	end

	function heard.error(stand_in, message, traceback)
		stand_in:Error({ message = tostring(message):sub(1, 1024), traceback = tostring(traceback):sub(1, 4096) })
	end

	function heard.named(stand_in, name, author)
		stand_in.entity.name, stand_in.entity.author = tostring(name):sub(1, 64), tostring(author):sub(1, 64)
	end

	function heard.time(stand_in, average, limit)
		if type(average) ~= "number" or type(limit) ~= "number" then return end
		if average < limit then stand_in.perf.cpuAverage, stand_in.perf.cpuLimit = average, limit end
	end

	function heard.hud(stand_in, is_on)
		local own = engine.own_player()
		local is_passenger = handle_of(own:GetVehicle()) and SF.Permissions.getOwner(own:GetVehicle()) == stand_in.player
		if is_on ~= true or is_passenger or game.may(stand_in, "enablehud") then
			SF.EnableHud(own, stand_in.entity, nil, is_on == true)
		end
	end

	function heard.state(stand_in, state)
		stand_in.state = type(state) == "table" and state or {}
		game.fire("state", stand_in, stand_in.state)
	end

	for name, is_on in next, { componentlinked = true, componentunlinked = false } do
		game.hooks[name] = function(stand_in, component) stand_in.chip:Send("link", component, is_on) end
	end
	for name, is_on in next, { hudconnected = true, huddisconnected = false } do
		game.hooks[name] = function(stand_in, activator)
			stand_in.chip:Send("hud", activator, is_on)
			game.fire("hud", stand_in)
		end
	end

	local function is_own(chip) return net.ReadEntity() == chip.Entity end
	game.outward.sf_netmessage, game.outward.starfall_processor_clinit = is_own, is_own

	function host.AllowNet(chip, name)
		local test = game.outward[tostring(name):lower()]
		return test and test(chip)
	end

	net.Receive("SF_netmessage", function()
		local stand_in = game.stand_in_of(net.ReadEntity())
		if not stand_in then return end
		game.fire("net")
		stand_in.chip:RelayNet()
	end)

	for _, part in ipairs(engine.starfall_parts) do part.forward(SF, game) end
end

local function adjust_quota(perf)
	local average, check, cpu_time, now, counted = perf.getAverageCpu, perf.check, engine.cpu_time, SysTime, 0

	-- It goes by the clock, and would charge a chip for the time in which other realms had the processor.
	function perf.start() counted = cpu_time() end
	function perf:check(...)
		local time = cpu_time()
		self.lastSampleTime, counted = now() - (time - counted), time
		return check(self, ...)
	end

	-- Chips pace their drawing by it, so it also rises as the frame fills.
	function perf:getAverageCpu()
		local limit = self.cpuLimit < math.huge and self.cpuLimit or 0
		return math.max(average(self), math.min(self.cpuSoftLimit, limit) * math.min(0.95, 1.2 * engine.drawing_spent()))
	end
end

local function instance_of(chip) return field(table_of(chip.Entity), "instance") end

local function run(SF, host)
	local by_entity, own = {}, engine.own_player
	local realm = new_side({ chips = by_entity })
	local screens, enable_aloud, draw_model, bare = class_of("starfall_screen"), SF.EnableHud, ENTITY.DrawModel, nil
	local draw_screen = screens.DrawTranslucent

	-- The game realm draws a screen's model.
	function ENTITY:DrawModel(...)
		if self ~= bare then return draw_model(self, ...) end
	end
	screens.Draw = nothing
	function screens:DrawTranslucent(...)
		bare = self
		draw_screen(self, ...)
		bare = nil
	end

	-- The game realm tells the player, and the server.
	local function enable_hud(player, processor, activator, is_on)
		local PLAYER = FindMetaTable("Player")
		local print_line = PLAYER.ChatPrint
		PLAYER.ChatPrint = nothing
		pcall(enable_aloud, player, processor, activator, is_on, true)
		PLAYER.ChatPrint = print_line
	end

	function SF.EnableHud(player, processor, activator, is_on)
		if by_entity[processor] then by_entity[processor]:Send("hud", is_on == true) end
		enable_hud(player, processor, activator, is_on)
	end

	SF.SendError = nothing
	call_library("hook", "Remove", "StarfallError", "StarfallErrorReport")
	call_library("hook", "Add", "StarfallError", HOOK_NAME, function(processor, _, _, _, message, traceback)
		if by_entity[processor] then by_entity[processor]:Send("error", message:sub(1, 1024), tostring(traceback):sub(1, 4096)) end
	end)

	call_library("hook", "Add", "StarfallPostInstanceCompile", HOOK_NAME, function(instance)
		local chip, run_own = by_entity[instance.entity], instance.run
		if not chip then return end
		adjust_quota(instance.perf)
		realm.fire("compiled", chip, instance)
		function instance:run(...)
			local depth, checks = self.stackn, #self.cpustatestack
			local has_returned, results = chip:Call(run_own, self, ...)
			if has_returned then return results end
			-- It was cut short, and has left Starfall's bookkeeping open.
			self.stackn = depth
			for _ = checks + 1, #self.cpustatestack do self:popCpuCheck() end
			return { false, SF.MakeError("This chip was stopped", 1) }
		end
	end)

	local function link(chip, component, is_linked)
		if not handle_of(component) then return end
		chip:Claim(component, is_linked)
		if is_linked or component.link == chip.Entity then SF.LinkEnt(component, is_linked and chip.Entity or nil) end
	end

	-- What the game realm needs to know of a chip, whenever it has changed.
	function realm.report(chip)
		local instance, state = instance_of(chip), {}
		if instance then realm.fire("state", instance, state) end
		local parcel = engine.pack(state)
		if parcel ~= chip.reported and chip:Send("state", state) then chip.reported = parcel end
	end

	function host.OnStart(chip)
		local processor, data = chip.Entity, chip.Data
		if not (handle_of(processor) and processor.Compile) then return end
		realm.owner, by_entity[processor], processor.ActiveHuds[own()] = chip.Owner, chip, data.has_hud
		realm.fire("start", chip)
		for _, component in ipairs(data.components) do link(chip, component, true) end
		processor:Compile({ files = data.files, mainfile = data.mainfile, owner = chip.Owner, superuser = data.superuser })
		chip:Send("named", processor.name, processor.author or "")
		realm.report(chip)
	end

	function host.OnStop(chip)
		if by_entity[chip.Entity] ~= chip then return end
		by_entity[chip.Entity] = nil
		if handle_of(chip.Entity) then chip.Entity:Destroy() end
	end

	function host.OnMessage(chip, kind, ...) realm.heard[kind](chip, instance_of(chip), ...) end
	function realm.heard.link(chip, _, component, is_on) link(chip, component, is_on) end
	function realm.heard.hud(chip, _, activator, is_on) enable_hud(own(), chip.Entity, activator, is_on) end

	timer.Create(HOOK_NAME, REPORT_SECONDS, 0, function()
		for _, chip in next, by_entity do
			local instance = instance_of(chip)
			if instance then chip:Send("time", instance.perf.cpuAverage, instance.perf.cpuLimit) end
		end
	end)
	timer.Create(HOOK_NAME .. " states", STATE_SECONDS, 0, function()
		for _, chip in next, by_entity do realm.report(chip) end
	end)

	for _, part in ipairs(engine.starfall_parts) do part.run(SF, realm) end
end

-- Starfall loads its libraries, with their net messages and permissions, only after the classes.
local once_loaded
engine.on("loaded", function()
	if once_loaded then once_loaded() end
end)

engine.on("classes", function()
	local SF = rawget(globals, "SF")
	if not field(SF, "Instance") or engine.guest == "addon" then return end
	-- Its usual editor is a web page. Without that it takes the other, which is made of panels.
	local editors = field(field(SF, "Editor"), "TabHandlers")
	if field(editors, "wire") then editors.monaco = nil end
	if not is_known() then return fall_back() end
	local host = register("starfall", unpack(SCRIPTS))
	if engine.guest then return run(SF, host) end
	local game = new_game_side(SF)
	replace_classes(SF, host, game)
	function once_loaded() forward(SF, host, game) end
end)
