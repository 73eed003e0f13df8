-- Runs the chips of StarfallEx, which is not modified, in their owners' realms.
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
	["starfall/instance.lua"] = { '"StarfallPostInstanceCompile"', "self.run = SF.Instance.runWithOps" },
}
-- The net messages that begin with their chip's entity: from the server, and to it.
local INWARD = { "sf_netmessage", "starfall_processor_used", "starfall_lock_control" }
local OUTWARD = { sf_netmessage = true, starfall_processor_clinit = true }
local HOOK_NAME, REPORT_SECONDS = "chip realms", 1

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

-- The player's permissions and list of allowed URLs, which lie in the game realm's `data/`.
local function settings_of(SF)
	local files = {}
	for _, name in ipairs({ SF.Permissions.filename, "starfall/cl_url_whitelist.txt" }) do
		files[name] = file.Read(name, "DATA")
	end
	return files
end

-- Takes the place of the instance in the game realm, for Starfall's displays and commands.
local function stand_in_for(SF, processor)
	local stand_in = {
		entity = processor, player = processor.owner, data = {}, RunHook = nothing, runScriptHookForResult = nothing,
		perf = { cpuAverage = 0, cpuLimit = 1, stop = nothing },
	}
	function stand_in.WrapObject(object) return object end
	function stand_in.Error(_, problem) processor:Error(problem) end

	function stand_in:runScriptHook(name, subject)
		if self.chip and self.chip:IsRunning() then self.chip:Send(name, subject) end
		return {}
	end

	local list = rawget(SF.playerInstances, stand_in.player) or {}
	SF.playerInstances[stand_in.player], list[stand_in] = list, true

	function stand_in:deinitialize()
		list[self], self.error = nil, true
		if self.chip then self.chip:Remove() end
	end
	return stand_in
end

local function forward(SF, host)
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
		local stand_in = stand_in_for(SF, self)
		self.instance = stand_in
		stand_in.chip = host:Run({ Owner = data.owner, Entity = self, Name = data.mainfile, Source = identity(data) })
		if stand_in.error then stand_in.chip:Remove() end
	end

	function screens:DrawTranslucent(...)
		if handle_of(self.link) and self.link.instance then return self:DrawModel() end
		return draw_screen(self, ...)
	end

	function host.Describe(chip)
		local processor = chip.Entity
		local data, huds = processor.sfdata, processor.ActiveHuds
		return {
			mainfile = data.mainfile, files = data.files, superuser = data.superuser, settings = settings_of(SF),
			components = components_of(processor), has_hud = huds and huds[engine.own_player()],
		}
	end

	function host.OnHalt(chip, reason)
		if handle_of(chip.Entity) then chip.Entity:Error({ message = "This chip " .. reason, traceback = "" }) end
	end

	function host.OnMessage(chip, kind, first, second)
		local processor = chip.Entity
		if not (handle_of(processor) and processor.instance) then return end
		if kind == "error" then
			processor:Error({ message = tostring(first):sub(1, 1024), traceback = tostring(second):sub(1, 4096) })
		elseif kind == "named" then
			processor.name, processor.author = tostring(first):sub(1, 64), tostring(second):sub(1, 64)
		elseif kind == "time" and type(first) == "number" and type(second) == "number" and first < second then
			processor.instance.perf.cpuAverage, processor.instance.perf.cpuLimit = first, second
		elseif kind == "hud" then
			SF.EnableHud(engine.own_player(), processor, nil, first == true)
		end
	end

	function host.AllowNet(chip, name) return OUTWARD[tostring(name):lower()] and net.ReadEntity() == chip.Entity end

	for _, name in ipairs(INWARD) do
		net.Receive(name, function()
			local stand_in = field(table_of(net.ReadEntity()), "instance")
			if field(stand_in, "chip") then stand_in.chip:RelayNet() end
		end)
	end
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

local function run(SF, host)
	local by_entity, own = {}, engine.own_player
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

	function host.OnStart(chip)
		local processor, data, has_changed = chip.Entity, chip.Data, false
		if not (handle_of(processor) and processor.Compile) then return end
		for name, text in next, data.settings do
			if file.Read(name, "DATA") ~= text then
				has_changed = true
				file.Write(name, text)
			end
		end
		if has_changed then
			SF.Permissions.loadPermissions()
			if SF.ReloadUrlWhitelist then SF.ReloadUrlWhitelist() end
		end
		by_entity[processor], processor.ActiveHuds[own()] = chip, data.has_hud
		for _, component in ipairs(data.components) do link(chip, component, true) end
		processor:Compile({ files = data.files, mainfile = data.mainfile, owner = chip.Owner, superuser = data.superuser })
		chip:Send("named", processor.name, processor.author or "")
	end

	function host.OnStop(chip)
		if by_entity[chip.Entity] ~= chip then return end
		by_entity[chip.Entity] = nil
		if handle_of(chip.Entity) then chip.Entity:Destroy() end
	end

	function host.OnMessage(chip, name, subject)
		if name == "componentlinked" or name == "componentunlinked" then
			link(chip, subject, name == "componentlinked")
		elseif name == "hudconnected" or name == "huddisconnected" then
			enable_hud(own(), chip.Entity, subject, name == "hudconnected")
		end
	end

	timer.Create(HOOK_NAME, REPORT_SECONDS, 0, function()
		for processor, chip in next, by_entity do
			local instance = field(table_of(processor), "instance")
			if instance then chip:Send("time", instance.perf.cpuAverage, instance.perf.cpuLimit) end
		end
	end)
end

engine.on("classes", function()
	local SF = rawget(globals, "SF")
	if not field(SF, "Instance") or engine.guest == "addon" then return end
	-- Its usual editor is a web page. Without that it takes the other, which is made of panels.
	local editors = field(field(SF, "Editor"), "TabHandlers")
	if field(editors, "wire") then editors.monaco = nil end
	if not is_known() then return fall_back() end
	local host = register("starfall", unpack(SCRIPTS))
	if engine.guest then run(SF, host) else forward(SF, host) end
end)
