-- The duplicator's files: those that the player saves, and those that are mounted.
local engine = ...
local library, text, md5, match, sub = engine.library("engine"), engine.text, util.MD5, string.match, string.sub

-- The path id of the settings folder, and what comes before a dupe's compressed JSON.
local OWN, MAGIC = false, "DUP3"

function library.WriteDupe(data, picture)
	local name = "dupes/" .. md5(text(data, 1))
	engine.file_create_folder("dupes", OWN)
	if not (engine.write_file(name .. ".dat", OWN, MAGIC .. data) and engine.write_file(name .. ".jpg", OWN, text(picture, 2))) then
		return false
	end
	engine.write("The dupe is saved. To paste it: dupe_arm " .. name .. ".dupe\n")
	return true
end

function library.OpenDupe(path)
	local own = match(text(path, 1), "^(dupes/%x+)%.dupe$")
	local content = own and engine.read_file(own .. ".dat", OWN) or engine.read_file(path, "GAME")
	if content and sub(content, 1, #MAGIC) == MAGIC then return { data = sub(content, #MAGIC + 1) } end
end
