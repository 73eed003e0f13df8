-- `net_graph`: the frame rate and the connection, with a column for each snapshot.
local engine = ...
local hud, frame_time, format, max, min, tonumber = engine.hud, FrameTime, string.format, math.max, math.min, tonumber
local px, box, text = hud.px, hud.box, hud.text

local COLUMNS, FULL_DELAY = 128, 0.3
local smooth_frame = 0

hud.elements[#hud.elements + 1] = { "NetGraph", 0, function()
	local detail = tonumber(engine.convar("net_graph") or "") or 0
	if detail <= 0 then return end
	smooth_frame = smooth_frame > 0 and smooth_frame + (frame_time() - smooth_frame) * 0.1 or frame_time()
	local column, pad, tall = max(px(2), 1), px(10), detail > 1 and px(56) or 0
	local w, h = max(COLUMNS * column, px(256)) + 2 * pad, tall + px(54)
	local x, y = hud.width - px(20) - w, hud.height - px(hud.width < px(880) and 184 or 144) - h
	box(px(8), x, y, w, h, hud.PANEL)
	local count, delay, ticks, changes, first, last = 0, 0, 0, 0, nil, nil
	for number = 1, COLUMNS do
		local arrival, round_trip, span, changed = engine.net_sample(number)
		if not arrival then break end
		count, delay, ticks, changes = number, delay + round_trip, ticks + span, changes + changed
		first, last = first or arrival, arrival
		local height = max(min(round_trip / FULL_DELAY, 1) * tall, min(tall, 1))
		box(0, x + pad + (number - 1) * column, y + h - px(8) - height, column, height, span > 1 and hud.GOLD or hud.GREEN)
	end
	local seconds, each = count > 1 and max(last - first, 1e-3) or math.huge, max(count, 1)
	text(format("%.0f fps   ping %.0f ms   lerp %.0f ms", 1 / max(smooth_frame, 1e-4), delay / each * 1000,
		(tonumber(engine.convar("cl_interp") or "") or 0) * 1000), "HudText", x + pad, y + px(8), hud.BRIGHT)
	text(format("in %.0f/s   %.1f ticks and %.0f entities each", max(count - 1, 0) / seconds, ticks / each, changes / each),
		"HudText", x + pad, y + px(27), hud.DIM)
end }
