-- Label and URLLabel, and the methods that every class with text shares.
local engine = ...
local panels, PANEL = engine.panels, FindMetaTable("Panel")
local ids, classes, state_of, flag = panels.ids, panels.classes, panels.state_of, panels.flag
local label_size, label_paint, size = engine.label_size, engine.label_paint, engine.panel_size
local floor, max, min, pcall, sub, tostring = math.floor, math.max, math.min, pcall, string.sub, tostring

local TEXT_LIMIT = 16383
local PLAIN = { 220, 220, 220, 255 }

local function invalidate(panel) engine.panel_set(ids[panel], flag.NEEDS_LAYOUT, true) end

local function text_size(state, width) return label_size(state.text, state.font, width - state.inset_x, state.wraps) end

local function create(_, state)
	state.text, state.font, state.alignment, state.inset_x, state.inset_y = "Label", "Default", 4, 0, 0
end

local function set_text(panel, state, text)
	text = sub(engine.localised(text), 1, TEXT_LIMIT)
	if text ~= state.text then invalidate(panel) end
	state.text = text
end

-- The alignment is a digit of the number pad.
local function paint(_, state, width, height)
	if state.text == "" then return end
	local text_width, text_height = text_size(state, width)
	local column, row, inset = (state.alignment - 1) % 3, floor((state.alignment - 1) / 3), state.inset_x
	local x = column == 2 and max(width - text_width - inset, 0) or inset
	if column == 1 and not state.wraps then x = max(floor((width - text_width) / 2), inset) end
	local y = floor((height - text_height) * (2 - row) / 2) + state.inset_y
	if state.wraps then x, y = inset, max(y, state.inset_y) end
	local room, color, shadow = width - inset, state.foreground or PLAIN, state.shadow
	if shadow then
		label_paint(state.text, state.font, room, state.wraps, x + shadow[5], y + shadow[5], shadow[1], shadow[2], shadow[3],
			shadow[4])
	end
	label_paint(state.text, state.font, room, state.wraps, x, y, color[1], color[2], color[3], color[4])
end

local function get_text(_, state) return state.text end

classes.label = { name = "Label", create = create, paint = paint, set_text = set_text, get_text = get_text }
classes.urllabel = {
	name = "URLLabel", paint = paint, set_text = set_text, get_text = get_text,
	create = function(panel, state)
		create(panel, state)
		state.font = "DefaultUnderline"
		engine.panel_set_cursor(ids[panel], "hand")
	end,
	press = function(_, state, code)
		if code == MOUSE_LEFT and state.url then panels.offer_link(state.url) end
	end,
}

function PANEL:SetURL(url) state_of(self).url = engine.text(url, 1) end

function PANEL:SetText(text)
	local state = state_of(self)
	if state.class.set_text then state.class.set_text(self, state, text == nil and "" or tostring(text)) end
end

function PANEL:GetText()
	local state = state_of(self)
	return state.class.get_text and state.class.get_text(self, state) or ""
end
PANEL.GetValue = PANEL.GetText

-- One that does not exist is reported.
function panels.is_font(name)
	local exists, complaint = pcall(label_size, "", name)
	if not exists then engine.call_library(nil, "ErrorNoHalt", "a panel keeps its font: " .. complaint .. "\n") end
	return exists
end

function PANEL:SetFontInternal(name)
	local state = state_of(self)
	if name == state.font or not panels.is_font(name) then return end
	state.font = name
	invalidate(self)
end

function PANEL:GetFont() return state_of(self).font or "" end
function PANEL:SetWrap(wanted) state_of(self).wraps = wanted and true or false end
function PANEL:GetContentAlignment() return state_of(self).alignment end

function PANEL:SetContentAlignment(digit)
	state_of(self).alignment = max(1, min(9, floor(engine.number(digit, 1))))
end

function PANEL:SetTextInset(x, y)
	local state = state_of(self)
	state.inset_x, state.inset_y = floor(engine.number(x, 1, 0)), floor(engine.number(y, 2, 0))
end

function PANEL:GetTextInset()
	local state = state_of(self)
	return state.inset_x or 0, state.inset_y or 0
end

function PANEL:SetExpensiveShadow(distance, color)
	local state = state_of(self)
	if engine.number(distance, 1, 0) == 0 then
		state.shadow = nil
	else
		local r, g, b, a = engine.unpack_color(color, 2)
		state.shadow = { r, g, b, a, engine.number(distance, 1) }
	end
end

function PANEL:GetTextSize()
	local state = state_of(self)
	if state.text then return text_size(state, (size(ids[self]))) end
end

local function content_size(panel)
	local state = state_of(panel)
	if not state.text then return end
	local width, height = text_size(state, (size(ids[panel])))
	return width + state.inset_x, height + state.inset_y
end
PANEL.GetContentSize = content_size

function PANEL:SizeToContents()
	local width, height = content_size(self)
	if width then panels.set_size(self, width, height) end
end
