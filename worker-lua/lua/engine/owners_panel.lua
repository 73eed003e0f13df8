-- The window of `owners_panel`. It is made of native panels, so that it needs none of the game's Lua.
local engine = ...
if engine.guest then return end
local owners, create, real_time = engine.owners, vgui.Create, RealTime
local set_color, rect, set_font, set_text_color, set_text_pos, draw_text, text_size =
	engine.set_draw_color, surface.DrawRect, surface.SetFont, surface.SetTextColor, surface.SetTextPos,
	surface.DrawText, surface.GetTextSize
local floor, max, min = math.floor, math.max, math.min

local FONT, ROW, MARGIN, BUTTON, WIDEST, REFRESH_SECONDS = "gmod-rs owners", 22, 8, 64, 820, 0.5
local window

local function text(line, x, y, shade)
	set_font(FONT)
	set_text_color(shade, shade, shade, 255)
	set_text_pos(x, y + 4)
	draw_text(line)
end

-- `label()` is nil while it is not to be shown.
local function add_button(x, y, label, press)
	local button = create("Panel", window)
	button:SetPos(x, y + 1)
	button:SetSize(BUTTON - 4, ROW - 2)
	button:SetCursor("hand")
	function button:Paint(width, height)
		local caption, name = label()
		self:SetName(name or caption or "")
		if not caption then return end
		set_color(60, self.Hovered and 120 or 90, 150, 255)
		rect(0, 0, width, height)
		set_font(FONT)
		text(caption, floor((width - text_size(caption)) / 2), -1, 255)
	end
	function button.OnMousePressed()
		if label() then press() end
	end
end

function owners.toggle_panel()
	if window and window:IsValid() then return window:Remove() end
	surface.CreateFont(FONT, { font = "Courier New", size = 14 })
	local screen_width, screen_height = engine.screen_size()
	local width, count = min(WIDEST, screen_width), max(1, min(16, floor(screen_height / ROW) - 3))
	local rows, first, due = {}, 0, 0
	window = create("EditablePanel")
	window:SetSize(width, (count + 2) * ROW + 2 * MARGIN)
	window:SetPos((screen_width - width) / 2, (screen_height - window:GetTall()) / 2)
	window:MakePopup()
	window:SetKeyboardInputEnabled(false)

	function window.Think()
		if real_time() >= due then rows, due = owners.rows(), real_time() + REFRESH_SECONDS end
		first = max(0, min(first, #rows - count))
	end
	function window.OnMouseWheeled(_, notches) first = first - notches end
	function window.Paint(_, _, height)
		set_color(24, 26, 30, 240)
		rect(0, 0, width, height)
		text(rows[1] and "Chips and outfits" or "Nobody has chips or outfits here", MARGIN, MARGIN, 255)
		text(owners.HEADING, MARGIN + 2 * BUTTON, MARGIN + ROW, 150)
		for place = 1, min(count, #rows - first) do
			text(owners.describe(rows[first + place]), MARGIN + 2 * BUTTON, MARGIN + (place + 1) * ROW, 230)
		end
	end

	add_button(width - MARGIN - BUTTON, MARGIN, function() return "Close" end, owners.toggle_panel)
	for place = 1, count do
		local function row() return rows[first + place] end
		local function labelled(caption) return row() and caption, row() and caption .. " " .. row().name end
		local y = MARGIN + (place + 1) * ROW
		add_button(MARGIN, y, function() return labelled(row() and row().state == "blocked" and "Allow" or "Block") end, function()
			owners.set_blocked(row().player, row().state ~= "blocked")
			due = 0
		end)
		add_button(MARGIN + BUTTON, y, function() return labelled("Restart") end, function() owners.restart(row().player) end)
	end
end
