-- Tool presets and spawn lists. The player's own replace the game's, which are never written.
local engine = ...
local find_files, read_file, write_file = engine.find_files, engine.read_file, engine.write_file
local gsub, ipairs, lower = string.gsub, ipairs, string.lower
local next, sub, tostring, type = next, string.sub, tostring, engine.raw_type

-- The path id of the settings folder.
local OWN = false
-- In a folder that the player has saved, even with nothing in it.
local MARK = "/saved.dat"
-- An id that none of the game's spawn lists has.
local PRACTICE_LIST, is_elsewhere = 9000, game.IsDedicated

local function file_name(name) return (gsub(lower(sub(tostring(name), 1, 100)), "[^%w_\128-\255-]", "_")) end

local function each_file(folder, id, visit)
	for _, name in ipairs(find_files(folder .. "/*.txt", id) or {}) do
		local content, title = engine.read_key_values(read_file(folder .. "/" .. name, id) or "", id == OWN, true)
		if title then visit(content, title, name) end
	end
end

local function is_saved(folder) return engine.file_about(folder .. MARK, OWN) ~= nil end

-- Files that are no longer wanted go only once all the others are written.
local function save_folder(folder, texts)
	engine.file_create_folder(folder, OWN)
	for name, content in next, texts do
		if not write_file(folder .. "/" .. name, OWN, content) then return end
	end
	for _, name in ipairs(find_files(folder .. "/*.txt", OWN) or {}) do
		if not texts[name] then engine.file_delete(folder .. "/" .. name, OWN) end
	end
	return write_file(folder .. MARK, OWN, "")
end

function LoadPresets()
	local groups = {}
	local function load(name, folder, id)
		groups[name] = {}
		each_file(folder, id, function(content, title) groups[name][title] = content end)
	end
	local _, stock = find_files("settings/presets/*", "GAME")
	for _, name in ipairs(stock) do load(name, "settings/presets/" .. name, "GAME") end
	local _, own = find_files("presets/*", OWN)
	for _, name in ipairs(own) do
		local title = read_file("presets/" .. name .. "/name.dat", OWN)
		if title then load(title, "presets/" .. name, OWN) end
	end
	return groups
end

function SavePresets(groups)
	engine.expect(groups, "table", 1)
	for group, presets in next, groups do
		local folder, texts, count = "presets/" .. file_name(group), {}, 0
		for title, values in next, presets do
			count = count + 1
			texts[count .. "-" .. file_name(title) .. ".txt"] = engine.write_key_values(values, tostring(title))
		end
		if save_folder(folder, texts) then write_file(folder .. "/name.dat", OWN, tostring(group)) end
	end
end

local spawnmenu = engine.library("spawnmenu")

-- The game's lists name none of the models that the practice server can spawn without an install.
local function add_practice_list(add, folder)
	local contents = {}
	for index, name in ipairs(find_files("models/practice/*.mdl", "GAME") or {}) do
		contents[index] = { type = "model", model = "models/practice/" .. name }
	end
	if contents[1] then add(folder .. "/000-practice.txt", "Practice", contents, "icon16/box.png", PRACTICE_LIST, 0, "") end
end

function spawnmenu.PopulateFromTextFiles(add)
	engine.expect(add, "function", 1)
	local folder, id = "spawnlist", OWN
	if not is_saved(folder) then
		folder, id = "settings/spawnlist", "MOD"
		if #find_files(folder .. "/*.txt", id) == 0 then folder, id = "settings/spawnlist_default", "GAME" end
		if not is_elsewhere() then add_practice_list(add, folder) end
	end
	each_file(folder, id, function(list, _, name)
		local contents = type(list.contents) == "table" and list.contents or {}
		for _, item in next, contents do
			-- Texts of digits, which were read as numbers.
			if type(item) == "table" then item.body, item.text = item.body and tostring(item.body), item.text and tostring(item.text) end
		end
		add(folder .. "/" .. name, tostring(list.name), contents, list.icon or "", list.id, list.parentid, list.needsapp or "")
	end)
end

function spawnmenu.SaveToTextFiles(lists)
	engine.expect(lists, "table", 1)
	local texts = {}
	for name, list in next, lists do
		-- The game's Lua hands over each list as text already.
		texts[file_name(name) .. ".txt"] = type(list) == "string" and list or engine.write_key_values(list)
	end
	save_folder("spawnlist", texts)
end
