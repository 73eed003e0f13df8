-- Shows who is speaking, where no gamemode does.
local engine = ...
local hud = engine.hud
local px, speaking = hud.px, {}

hook.Add("PlayerStartVoice", "BuiltInVoice", function(speaker) table.insert(speaking, speaker) end)

hook.Add("PlayerEndVoice", "BuiltInVoice", function(speaker)
	for index = #speaking, 1, -1 do
		if speaking[index] == speaker then table.remove(speaking, index) end
	end
end)

hook.Add("HUDPaint", "BuiltInVoice", function()
	if #speaking == 0 or not engine.hud_should_draw("CHudVoiceStatus") then return end
	hud.fit_screen()
	local w, h, pad = px(200), px(32), px(12)
	for row, speaker in ipairs(speaking) do
		if IsValid(speaker) then
			local x, y = px(20), px(110) + row * (h + px(6))
			hud.box(px(6), x, y, w, h, hud.PANEL)
			for bar, part in ipairs({ 0.6, 1, 0.75 }) do
				local tall = px(4) + px(18) * part * math.sqrt(speaker:VoiceVolume())
				hud.box(0, x + pad + (bar - 1) * px(6), y + (h - tall) / 2, px(4), tall, hud.GREEN)
			end
			hud.text(speaker:Nick(), "HudText", x + px(38), y + h / 2, hud.BRIGHT, 0, 0.5)
		end
	end
end)
