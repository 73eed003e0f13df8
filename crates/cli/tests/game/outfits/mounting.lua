-- Mounts two archives of a model, of which one is cut short.
local function mount(name, damage)
	local out, contents = file.Open(name .. ".dat", "wb", "DATA"), {}
	out:Write("GMAD\3" .. ("\0"):rep(17) .. name .. "\0\0\0")
	out:WriteLong(1)
	for number, kind in ipairs({ "mdl", "vvd", "dx90.vtx" }) do
		local content = file.Read("models/practice/ball." .. kind, "GAME")
		contents[number] = kind == damage and content:sub(1, 200) or content
		out:WriteLong(number)
		out:Write("models/" .. name .. "." .. kind .. "\0")
		for _, field in ipairs({ #contents[number], 0, 0 }) do out:WriteLong(field) end
	end
	out:WriteLong(0)
	out:Write(table.concat(contents))
	out:Close()
	local is_archive, files = game.MountGMA("data/" .. name .. ".dat")
	assert(is_archive and #files == 3 and files[1] == "models/" .. name .. ".mdl")
	file.Delete(name .. ".dat")
	return ClientsideModel(files[1])
end

file.Write("words.dat", "no archive")
assert(not game.MountGMA("data/words.dat") and not game.MountGMA("data/absent.dat") and not game.MountGMA("../config.cfg"))
local broken, whole = mount("broken", "vvd"), mount("whole")
hook.Add("Think", "mounting", function()
	if whole:GetBoneCount() == 0 or #file.Find("mounting/*", "DATA") > 0 then return end
	hook.Remove("Think", "mounting")
	print("mounted", whole:GetBoneCount(), broken:GetBoneCount(), file.Exists("models/broken.mdl", "GAME"))
end)
