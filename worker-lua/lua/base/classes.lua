-- The registers of gamemodes, weapons, entities and effects, and the named lists.
local copy, merge = table.Copy, table.Merge

local lists = {}
list = {}

function list.GetForEdit(name)
	lists[name] = lists[name] or {}
	return lists[name]
end

function list.Get(name) return copy(list.GetForEdit(name)) end
function list.Set(name, key, value) list.GetForEdit(name)[key] = value end
function list.Add(name, value) return table.insert(list.GetForEdit(name), value) end
function list.HasEntry(name, key) return list.GetForEdit(name)[key] ~= nil end

-- A class can be asked for before it is defined: its table is filled in later.
local bases = {}
baseclass = {}

function baseclass.Get(name)
	local loading = ENT or SWEP
	if loading then loading.Base = name end
	bases[name] = bases[name] or {}
	return bases[name]
end

function baseclass.Set(name, class)
	bases[name] = bases[name] and merge(bases[name], class) or class
	bases[name].ThisClass = name
end

local gamemodes = {}
gamemode = {}

function gamemode.Get(name) return gamemodes[name] end

function gamemode.Register(mode, name, parent)
	if name ~= "base" and gamemodes[parent] then table.Inherit(mode, gamemodes[parent]) end
	gamemodes[name] = gamemodes[name] and merge(gamemodes[name], mode) or mode
	baseclass.Set("gamemode_" .. name, mode)
end

function gamemode.Call(name, ...)
	local mode = gmod.GetGamemode()
	if mode and mode[name] == nil then return false end
	return hook.Call(name, mode, ...)
end

-- A library of classes, each of which inherits what it lacks from the one that its `Base` names.
local function new_register(entry_of)
	local library, classes = {}, {}

	local function lineage(name)
		local line = {}
		while classes[name] and not table.HasValue(line, classes[name]) do
			line[#line + 1], name = classes[name], classes[name].Base
		end
		return line
	end

	function library.Register(class, name) classes[name], class.ClassName = class, name end
	function library.GetStored(name) return classes[name] and entry_of(classes[name]) end

	function library.Get(name)
		local line, whole = lineage(name), nil
		for index = #line, 1, -1 do
			local base = whole
			whole = merge(copy(base) or {}, copy(line[index]))
			whole.BaseClass = base
		end
		return whole
	end

	function library.IsBasedOn(name, base)
		for _, class in ipairs(lineage(name)) do
			if class.Base == base and name ~= base then return true end
		end
		return false
	end

	function library.OnLoaded()
		for name in pairs(classes) do baseclass.Set(name, library.Get(name)) end
	end
	return library, classes
end

local weapon_classes, entity_classes
weapons, weapon_classes = new_register(function(class) return class end)
scripted_ents, entity_classes = new_register(function(class) return { t = class, type = class.Type, Base = class.Base } end)

function weapons.GetList()
	local all = {}
	for _, class in pairs(weapon_classes) do all[#all + 1] = class end
	return all
end

function scripted_ents.GetList()
	local all = {}
	for name in pairs(entity_classes) do all[name] = scripted_ents.GetStored(name) end
	return all
end

function scripted_ents.GetMember(name, key) return (scripted_ents.Get(name) or {})[key] end
function scripted_ents.GetType(name) return scripted_ents.GetMember(name, "Type") end

local effect_classes = {}
effects = effects or {}

function effects.Register(class, name) effect_classes[name:lower()] = class end

function effects.Create(name, into)
	local class = effect_classes[name:lower()]
	return class and merge(into or {}, copy(class))
end
