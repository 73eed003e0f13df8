-- Starfall's permissions. The player grants them in the game realm, whose panels no chip can draw over or answer.
local engine = ...
local ipairs, next, tostring, type = ipairs, next, tostring, engine.raw_type

local part = {}
table.insert(engine.starfall_parts, part)

local DESCRIPTION_BYTES = 400

-- The player's permissions and list of allowed URLs, which lie in the game realm's `data/`.
local function settings_of(SF)
	local files = {}
	for _, name in ipairs({ SF.Permissions.filename, "starfall/cl_url_whitelist.txt" }) do
		files[name] = file.Read(name, "DATA")
	end
	return files
end

local function request_from(SF, given)
	if type(given) ~= "table" or type(given.overrides) ~= "table" then return end
	local overrides = {}
	for name in next, given.overrides do
		overrides[name] = SF.Permissions.privileges[name] and SF.Permissions.privileges[name].overridable or nil
	end
	local description = tostring(given.description):sub(1, DESCRIPTION_BYTES)
	return { overrides = overrides, description = description, showOnUse = given.showOnUse == true }
end

function part.forward(SF, game)
	local function telling(change)
		return change and function(...)
			change(...)
			for _, chip in next, game.realms() do chip:Send("settings", settings_of(SF)) end
		end
	end
	SF.Permissions.savePermissions = telling(SF.Permissions.savePermissions)
	SF.ReloadUrlWhitelist = telling(SF.ReloadUrlWhitelist)

	game.on("describe", function(stand_in, data) data.settings, data.overrides = settings_of(SF), stand_in.permissionOverrides end)
	game.on("state", function(stand_in, state)
		stand_in.permissionRequest = not stand_in.is_superuser and request_from(SF, state.request) or stand_in.permissionRequest
	end)

	function game.hooks.permissionrequest(stand_in) stand_in.chip:Send("overrides", stand_in.permissionOverrides, true) end

	-- `sf_hud_unlink` goes on to take back the right to connect it again.
	game.on("hud", function(stand_in)
		timer.Simple(0, function() stand_in.chip:Send("overrides", stand_in.permissionOverrides) end)
	end)

	function game.heard.ask(stand_in)
		if stand_in.has_asked or not (stand_in.permissionRequest and SF.IsHUDActive(stand_in.entity)) then return end
		if SF.permPanel and SF.permPanel:IsValid() then return end
		stand_in.has_asked, SF.permPanel = true, vgui.Create("SFChipPermissions")
		if SF.permPanel then SF.permPanel:OpenForChip(stand_in.entity) end
	end
end

function part.run(SF, realm)
	local function adopt(settings)
		local has_changed = false
		file.CreateDir("starfall")
		for name, text in next, settings do
			if file.Read(name, "DATA") ~= text then
				has_changed = true
				file.Write(name, text)
			end
		end
		if not has_changed then return end
		SF.Permissions.loadPermissions()
		if SF.ReloadUrlWhitelist then SF.ReloadUrlWhitelist() end
	end
	realm.on("start", function(chip) adopt(chip.Data.settings) end)
	function realm.heard.settings(_, _, settings) adopt(settings) end

	realm.on("compiled", function(chip, instance)
		instance.permissionOverrides = chip.Data.overrides
		local ask = instance.env.sendPermissionRequest
		function instance.env.sendPermissionRequest()
			local create = vgui.Create
			function vgui.Create()
				realm.report(chip)
				chip:Send("ask")
			end
			local is_done, problem = pcall(ask)
			vgui.Create = create
			if not is_done then error(problem, 0) end
		end
	end)
	realm.on("state", function(instance, state) state.request = instance.permissionRequest end)

	function realm.heard.overrides(chip, instance, overrides, is_answer)
		chip.Data.overrides = overrides
		if not instance then return end
		instance.permissionOverrides = overrides
		if is_answer then instance:runScriptHook("permissionrequest") end
	end
end
