-- Closed captions that scripts add, in a box near the bottom of the screen.
local engine = ...
local label_size, label_paint, rect, now = engine.label_size, engine.label_paint, surface.DrawRect, RealTime
local gsub, match, sub, remove, tonumber = string.gsub, string.match, string.sub, table.remove, tonumber

local FONT, CAPTION_LIMIT, TEXT_LIMIT, PADDING = "CloseCaption_Normal", 6, 1024, 8
local captions = {}

engine.on("library", function() engine.create_convar("closecaption", "0", "Show the captions that scripts add", true, false) end)

-- Of the tags, a line break and the first colour count.
function gui.AddCaption(text, seconds)
	text, seconds = sub(engine.text(text, 1), 1, TEXT_LIMIT), engine.number(seconds, 2)
	if (tonumber((engine.convar("closecaption"))) or 0) == 0 then return end
	local r, g, b = match(text, "<clr:(%d+),(%d+),(%d+)>")
	if #captions == CAPTION_LIMIT then remove(captions, 1) end
	captions[#captions + 1] = {
		text = gsub(gsub(text, "<cr>", "\n"), "%b<>", ""), ends = now() + seconds,
		r = tonumber(r) or 255, g = tonumber(g) or 255, b = tonumber(b) or 255,
	}
end

function engine.draw_captions()
	local screen_width, screen_height = engine.screen_size()
	local left, width, bottom = screen_width / 5, screen_width * 3 / 5, math.floor(screen_height * 0.85)
	for index = #captions, 1, -1 do
		local caption = captions[index]
		if now() < caption.ends then
			local _, height = label_size(caption.text, FONT, width - 2 * PADDING, true)
			bottom = bottom - height - PADDING
			engine.set_draw_color(0, 0, 0, 180)
			rect(left, bottom, width, height + PADDING)
			label_paint(caption.text, FONT, width - 2 * PADDING, true, left + PADDING, bottom + PADDING / 2, caption.r, caption.g,
				caption.b, 255)
		else
			remove(captions, index)
		end
	end
end
