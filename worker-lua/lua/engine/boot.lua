-- The order in which a level's scripts load, and the gamemodes, weapons, entities and effects.
local engine = ...
local call_library, field, fire, has_script = engine.call_library, engine.field, engine.fire, engine.has_script
local globals, sort = _G, table.sort
local gmatch, ipairs, lower, match, next, rawget, rawset, type =
	string.gmatch, ipairs, string.lower, string.match, next, rawget, rawset, engine.raw_type

local function lines(text)
	local list = {}
	for line in gmatch(text, "[^\n]+") do list[#list + 1] = line end
	return list
end

-- The names of the files and of the folders in the merged tree that match a pattern, in order.
local function find(pattern)
	local files, folders = engine.find_scripts(pattern)
	return lines(files), lines(folders)
end
engine.find_in_tree = find

local function run(name)
	engine.run_file(name)
	engine.note_dispatchers()
end

local function run_if_present(name)
	if has_script(name) then run(name) end
end

local function run_folder(folder)
	for _, name in ipairs((find(folder .. "/*.lua"))) do run(folder .. "/" .. name) end
end

-- Runs a file with a table as a global, and returns what that global then is.
local function define(global, subject, name)
	local outer = rawget(globals, global)
	rawset(globals, global, subject)
	run_if_present(name)
	subject = rawget(globals, global)
	rawset(globals, global, outer)
	return type(subject) == "table" and subject or nil
end

-- Gamemodes. One that is still loading is false.
local gamemodes, active = {}, "base"

local function entry_of(name) return name .. "/gamemode/cl_init.lua" end

-- The settings in a gamemode's description are convars, which the server replicates.
local create_convar, REPLICATED = CreateConVar, FCVAR_REPLICATED

local function create_settings(name)
	local settings = field(engine.read_key_values(engine.read_script(name .. "/" .. name .. ".txt") or ""), "settings")
	for _, it in next, type(settings) == "table" and settings or {} do
		if type(field(it, "name")) == "string" and it.replicate ~= 0 then
			engine.invoke(create_convar, it.name, it.default or "", REPLICATED, it.help)
		end
	end
end

local function load_gamemode(name)
	gamemodes[name] = false
	create_settings(name)
	if name ~= "base" then engine.merge_gamemode(name) end
	local mode = define("GM", { Folder = "gamemodes/" .. name, FolderName = name }, entry_of(name)) or {}
	call_library("gamemode", "Register", mode, name, field(mode, "DerivedFrom") or "base")
	gamemodes[name] = mode
end

function DeriveGamemode(name)
	name = lower(engine.text(name, 1))
	local heir = rawget(globals, "GM")
	if type(heir) ~= "table" then error("DeriveGamemode is for a gamemode that is loading", 2) end
	if gamemodes[name] == nil and has_script(entry_of(name)) then load_gamemode(name) end
	if not gamemodes[name] then return engine.report_error("cannot derive from the gamemode " .. name .. ": it is absent") end
	for key, value in next, gamemodes[name] do
		if heir[key] == nil then heir[key] = value end
	end
	heir.DerivedFrom, heir.BaseClass = name, gamemodes[name]
end

engine.library("gmod").GetGamemode = function() return engine.gamemode end
engine.library("engine").ActiveGamemode = function() return active end

engine.library("engine").GetGamemodes = function()
	local list, _, folders = {}, find("*")
	for _, name in ipairs(folders) do
		local about = engine.read_script(name .. "/" .. name .. ".txt")
		local function value(key) return match(about, '"' .. key .. '"%s*"([^"]*)"') or "" end
		if about then
			list[#list + 1] = {
				name = name, title = value("title"), maps = value("maps"), menusystem = value("menusystem") == "1",
				workshopid = value("workshopid"),
			}
		end
	end
	return list
end

-- The scripted classes, in the order they load.
local KINDS = {
	{ folder = "weapons", global = "SWEP", library = "weapons", entries = { "cl_init.lua", "shared.lua" } },
	{ folder = "entities", global = "ENT", library = "scripted_ents", entries = { "cl_init.lua", "shared.lua" } },
	{ folder = "effects", global = "EFFECT", library = "effects", entries = { "init.lua" } },
}

local function load_class(kind, class)
	local folder = kind.folder .. "/" .. class
	local name = folder .. ".lua"
	for index = #kind.entries, 1, -1 do
		if has_script(folder .. "/" .. kind.entries[index]) then name = folder .. "/" .. kind.entries[index] end
	end
	if not has_script(name) then return end
	local fresh = kind.global == "SWEP" and { Base = "weapon_base", Primary = {}, Secondary = {} } or {}
	fresh.Folder = folder
	local subject = define(kind.global, fresh, name)
	if subject then call_library(kind.library, "Register", subject, class) end
end

local function load_classes(kind)
	local files, classes = find(kind.folder .. "/*")
	local is_listed = {}
	for _, class in ipairs(classes) do is_listed[class] = true end
	for _, file in ipairs(files) do
		local class = match(file, "^(.+)%.lua$")
		if class and not is_listed[class] then classes[#classes + 1] = class end
	end
	sort(classes)
	for _, class in ipairs(classes) do load_class(kind, class) end
end

function engine.load_library(has_games_lua)
	-- The widths of an entity's index, and of a player's, in a net message.
	rawset(globals, "MAX_EDICT_BITS", 13)
	rawset(globals, "MAX_PLAYER_BITS", select(2, math.frexp(game.MaxPlayers())))
	local name, is_chosen = engine.choose_gamemode()
	if has_script(entry_of(name)) then
		active = name
	elseif is_chosen then
		engine.report_error("cannot boot the gamemode " .. name .. ": no mount has gamemodes/" .. entry_of(name))
	end
	engine.merge_gamemode(active)
	if has_games_lua then engine.with_plain_type(function() engine.run_file("includes/init.lua") end) end
	engine.note_dispatchers()
	engine.run_stage("library")
end

function engine.load_scripts(has_games_lua)
	-- The game loads its scripts before any entity exists, and addons tell a reload by `Entity(1)`.
	engine.are_entities_unborn = has_games_lua
	if has_games_lua then
		run_if_present("derma/init.lua")
		run_if_present("includes/modules/notification.lua")
	end
	load_gamemode("base")
	if engine.guest then engine.disarm(gamemodes.base) end
	for folder in gmatch("autorun autorun/client postprocess vgui matproxy", "%S+") do run_folder(folder) end
	run_if_present("skins/default.lua")
	if engine.guest then engine.merge_gamemode("sandbox") elseif active ~= "base" then load_gamemode(active) end
	engine.gamemode = gamemodes[engine.guest and "base" or active]
	rawset(globals, "GAMEMODE", engine.gamemode)
	rawset(globals, "GAMEMODE_NAME", active)
	engine.merge_gamemode("base")
	for _, kind in ipairs(KINDS) do load_classes(kind) end
	for _, kind in ipairs(KINDS) do call_library(kind.library, "OnLoaded") end
	engine.run_stage("classes")
	for _, hook in ipairs({ "CreateTeams", "PreGamemodeLoaded", "OnGamemodeLoaded", "PostGamemodeLoaded", "Initialize" }) do
		fire(hook)
	end
	engine.are_entities_unborn = false
	engine.run_stage("loaded")
end

function engine.enter_level() fire("InitPostEntity") end

-- The server has changed a file. A part of a class or of a gamemode loads all of that again.
function engine.on_refresh(name)
	local folder, class = match(name, "^([^/]+)/([^/.]+)")
	for _, kind in ipairs(KINDS) do
		if folder == kind.folder then return load_class(kind, class) end
	end
	if class == "gamemode" and gamemodes[folder] then return load_gamemode(folder) end
	run(name)
end
