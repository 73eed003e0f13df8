-- A small chip host. `chip BOT NAME` gives a bot the chip of that name; `beats` says who still runs.
local host = chips.Register("test", "autorun/host.lua")

if chips.IsRealm() then
	function host.OnStart(chip) CompileString(chip.Source, chip.Name)(chip) end
	return
end

local SOURCES = {
	-- A screen in a row ahead of the player.
	screen = [[
		local chip = ...
		local place, frames = chip.Data, 0
		local ahead, right, turned = Vector(1, 0, 0), Vector(0, -1, 0), Angle(0, -90, 90)
		hook.Add("PostDrawOpaqueRenderables", "screen", function()
			cam.Start3D2D(EyePos() + ahead * 30 + right * (place * 6 - 30) + Vector(0, 0, 3), turned, 1)
			surface.SetDrawColor(255, 0, 0, 255)
			surface.DrawRect(0, 0, 5, 6)
			cam.End3D2D()
			frames = frames + 1
			if frames % 4 == 0 then chip:Send() end
		end)
	]],
	loop = "hook.Add('Think', 'bad', function() while true do pcall(function() while true do end end) end end)",
	pattern = "hook.Add('Think', 'bad', function() string.find(('a'):rep(200), ('a*'):rep(30) .. 'b') end)",
	memory = "local all = {} hook.Add('Think', 'bad', function() for _ = 1, 8 do all[#all + 1] = ('x'):rep(1e6) .. #all end end)",
	draws = "hook.Add('HUDPaint', 'bad', function() for _ = 1, 1e5 do pcall(surface.DrawRect, 0, 0, 1, 1) end end)",
	targets = "for number = 1, 100 do pcall(GetRenderTarget, 'giant' .. number, 8192, 8192) end",
	meshes = [[
		local corners, all = {}, {}
		for number = 1, 30000 do corners[number] = { pos = vector_origin or Vector() } end
		for number = 1, 100 do all[number] = Mesh() all[number]:BuildFromTriangles(corners) end
	]],
	search = "hook.Add('Think', 'bad', function() string.find(('a'):rep(4e6), ('a'):rep(2e6) .. 'b', 1, true) end)",
}

local beats = {}
function host.OnMessage(chip) beats[chip.Data] = chip end
function host.OnHalt(chip, reason) print("halted " .. chip.Name .. ": " .. reason) end

concommand.Add("chip", function(_, _, words)
	local place = tonumber(words[1])
	host:Run({ Owner = player.GetBots()[place], Name = words[2], Source = SOURCES[words[2]], Data = place })
end)

-- Prints the word once that many screens have been drawn anew.
concommand.Add("beats", function(_, _, words)
	beats = {}
	hook.Add("Think", "beats", function()
		if table.Count(beats) < tonumber(words[2]) then return end
		hook.Remove("Think", "beats")
		print("all beat " .. words[1])
	end)
end)

-- Lends an entity to a chip whose screen has been drawn, and says whenever the game realm starts or stops drawing it.
concommand.Add("lend", function()
	local thing, is_drawn, was_drawn = ClientsideModel("models/practice/crate.mdl"), false, nil
	function thing.RenderOverride() is_drawn = true end
	local changes = 0
	hook.Add("PreRender", "lend", function() thing:SetPos(EyePos()) end)
	hook.Add("PostRender", "lend", function()
		if is_drawn ~= was_drawn and (is_drawn or changes > 0) then
			changes, was_drawn = changes + 1, is_drawn
			print("change " .. changes .. ", drawn: " .. tostring(is_drawn))
		end
		local _, chip = next(beats)
		if chip and changes == 1 then chip:Lend(thing) end
		is_drawn = false
	end)
end)

-- The game's own walls: one before the right half of the row, and one behind its left half.
hook.Add("PreDrawOpaqueRenderables", "wall", function()
	render.OverrideDepthEnable(true, true)
	render.SetColorMaterial()
	render.DrawQuadEasy(EyePos() + Vector(20, -20, 0), Vector(-1, 0, 0), 40, 20, Color(0, 0, 255), 0)
	render.DrawQuadEasy(EyePos() + Vector(35, 20, 0), Vector(-1, 0, 0), 40, 20, Color(0, 255, 0), 0)
	render.OverrideDepthEnable(false)
end)
