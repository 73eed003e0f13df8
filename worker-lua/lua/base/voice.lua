-- Shows who is speaking, where no gamemode does.
local WIDTH, HEIGHT, MARGIN = 220, 30, 8
local speaking = {}

hook.Add("PlayerStartVoice", "BuiltInVoice", function(speaker) table.insert(speaking, speaker) end)

hook.Add("PlayerEndVoice", "BuiltInVoice", function(speaker)
	for index = #speaking, 1, -1 do
		if speaking[index] == speaker then table.remove(speaking, index) end
	end
end)

hook.Add("HUDPaint", "BuiltInVoice", function()
	if #speaking == 0 or hook.Run("HUDShouldDraw", "CHudVoiceStatus") == false then return end
	for row, speaker in ipairs(speaking) do
		if IsValid(speaker) then
			local x, y = ScrW() - WIDTH - 2 * MARGIN, ScrH() * 0.8 - row * (HEIGHT + MARGIN)
			draw.RoundedBox(4, x, y, WIDTH, HEIGHT, Color(20, 40 + 160 * speaker:VoiceVolume(), 30, 220))
			draw.SimpleText(speaker:Nick(), "DermaDefaultBold", x + MARGIN, y + HEIGHT / 2, color_white, TEXT_ALIGN_LEFT,
				TEXT_ALIGN_CENTER)
		end
	end
end)
