-- TextEntry and RichText.
local engine = ...
local panels, keys, PANEL = engine.panels, engine.keys, FindMetaTable("Panel")
local ids, states, classes, flag = panels.ids, panels.states, panels.classes, panels.flag
local state_of, tell, now, unpack_color = panels.state_of, panels.tell, SysTime, engine.unpack_color
local concat, find, gmatch, gsub, sub = table.concat, string.find, string.gmatch, string.gsub, string.sub
local set_color, rect, outlined_rect = engine.set_draw_color, surface.DrawRect, surface.DrawOutlinedRect

local KEY_TAB, KEY_Z, MOUSE_LEFT = KEY_TAB, KEY_Z, MOUSE_LEFT
local LINES_IN_A_NOTCH, END = 3, 2 ^ 22
local LETTER = "[%z\1-\127\194-\244][\128-\191]*"
local BLACK, WHITE, HIGHLIGHT = { 0, 0, 0, 255 }, { 255, 255, 255, 255 }, { 80, 150, 235, 150 }

-- Calls a native of text boxes. For another class of panel it does nothing, as in Garry's Mod.
local function box(native, panel, ...)
	local state = state_of(panel)
	if state.class.is_box then return engine[native](ids[panel], state.font, ...) end
end

local function configure(panel, state)
	box("box_configure", panel, state.is_multiline, state.has_scrollbar, state.limit or -1, state.line_height or -1)
end

local function is_editable(panel, state)
	return state.class.is_entry and not engine.panel_is(ids[panel], flag.DISABLED)
end

local function paint_text(panel, state, r, g, b, a, hr, hg, hb, ha, cr, cg, cb, ca)
	local has_focus = engine.panel_focus() == ids[panel]
	local shows_caret = has_focus and is_editable(panel, state) and (now() - state.touched) % 1 < 0.5
	state.painted = panels.frame_number
	box("box_paint", panel, not state.holds_fades and now(), shows_caret, r, g, b, a, hr, hg, hb, has_focus and ha or 0,
		cr or r, cg or g, cb or b, ca or a, state.link_font)
end

function PANEL:DrawTextEntryText(text, highlight, caret)
	if not (text and highlight and caret and state_of(self).class.is_box) then return end
	local r, g, b, a = unpack_color(text, 1)
	local hr, hg, hb, ha = unpack_color(highlight, 2)
	paint_text(self, states[self], r, g, b, a, hr, hg, hb, ha, unpack_color(caret, 3))
end

local function paint(panel, state, width, height)
	local is_entry, is_bare = state.class.is_entry, not panels.tables[panel].Paint
	if is_entry and (state.painted == panels.frame_number or not state.has_background) then return end
	if is_entry and is_bare and not state.background then
		set_color(255, 255, 255)
		rect(0, 0, width, height)
		set_color(120, 125, 135)
		if not state.lacks_border then outlined_rect(0, 0, width, height) end
	end
	local color = state.foreground or is_entry and is_bare and not state.background and BLACK or WHITE
	local highlight = state.highlight or HIGHLIGHT
	paint_text(panel, state, color[1], color[2], color[3], color[4], highlight[1], highlight[2], highlight[3], highlight[4])
end

local function press(panel, state, code)
	if code ~= MOUSE_LEFT or engine.panel_is(ids[panel], flag.DISABLED) then return end
	local x, y = panels.local_cursor(panel)
	local selects_all = state.selects_on_focus and engine.panel_focus() ~= ids[panel]
	state.touched, state.is_dragging, state.link = now(), not selects_all, box("box_link", panel, x, y)
	if not state.link then engine.panel_request_focus(ids[panel]) end
	box("box_click", panel, x, y, selects_all and 3 or panels.click_count(), keys.shift())
	panels.capture(panel, true)
end

local function move(panel, state, x, y)
	if state.is_dragging and keys.down[MOUSE_LEFT] then
		box("box_click", panel, x, y, 0)
	elseif not state.class.is_entry then
		engine.panel_set_cursor(ids[panel], box("box_link", panel, x, y) and "hand" or "arrow")
	end
end

local function release(panel, state)
	local link = state.link
	state.is_dragging, state.link = false, nil
	panels.capture(panel, false)
	if not link or link ~= box("box_link", panel, panels.local_cursor(panel)) then return end
	local own = panels.tables[panel]
	if own.OnTextClicked then return tell(panel, "OnTextClicked", link) end
	if own.ActionSignal then return tell(panel, "ActionSignal", "TextClicked", link) end
	if find(link, "^https?://") then panels.offer_link(link) end
end

local function key(panel, state, code, control)
	if state.is_composing or state.class.is_entry and not is_editable(panel, state) then return end
	state.touched = now()
	if code == KEY_TAB and state.class.is_entry and not panels.tables[panel].m_bDisableTabbing then
		if engine.panel_tab_neighbour(ids[panel], false, true) then panels.tab(panel, keys.shift(), true) end
		return true
	end
	local has_changed = box("box_press", panel, code, keys.shift() and not control, control or keys.control())
	if has_changed then tell(panel, "OnTextChanged") end
	return has_changed ~= nil
end

-- AllowInput refuses a letter by returning true.
local function insert(panel, state, text)
	if not is_editable(panel, state) then return end
	if not state.allows_non_ascii then text = gsub(text, "[\128-\255]", "") end
	if panels.tables[panel].AllowInput then
		local kept = {}
		for letter in gmatch(text, LETTER) do
			if not tell(panel, "AllowInput", letter) then kept[#kept + 1] = letter end
		end
		text = concat(kept)
	end
	state.touched, state.is_composing = now(), false
	box("box_compose", panel, "")
	if text ~= "" and box("box_insert", panel, text) then tell(panel, "OnTextChanged") end
end

local function compose(panel, state, text)
	state.is_composing = text ~= ""
	box("box_compose", panel, text)
end

local function new_class(class)
	class.is_box, class.paint, class.press, class.move, class.release, class.key = true, paint, press, move, release, key
	function class.get_text(panel) return (box("box_text", panel)) end
	function class.set_text(panel, _, text) box("box_set_text", panel, text) end
	function class.wheel(panel, _, notches) return (box("box_scroll", panel, -notches * LINES_IN_A_NOTCH)) end

	function class.create(panel, state)
		state.font, state.touched, state.allows_non_ascii = "Default", now(), true
		state.is_multiline, state.has_scrollbar = not class.is_entry, not class.is_entry
		engine.box_create(ids[panel], not class.is_entry)
		engine.panel_set(ids[panel], flag.TAKES_TEXT, class.is_entry)
		engine.panel_set_cursor(ids[panel], class.is_entry and "beam" or "arrow")
	end
	return class
end

classes.richtext = new_class({ name = "RichText" })
classes.textentry = new_class({
	name = "TextEntry", is_entry = true, text = insert, compose = compose,
	focus = function(panel, state, gained)
		compose(panel, state, "")
		state.touched = now()
		if gained and state.selects_on_focus then box("box_select", panel, 0, END) end
		tell(panel, gained and "OnGetFocus" or "OnLoseFocus")
	end,
})

for name, field in pairs({
	SetMultiline = "is_multiline", SetVerticalScrollbarEnabled = "has_scrollbar", SetMaximumCharCount = "limit",
	SetLineHeight = "line_height", SetAllowNonAsciiCharacters = "allows_non_ascii",
}) do
	PANEL[name] = function(self, value)
		local state = state_of(self)
		if field ~= "is_multiline" or state.class.is_entry then state[field] = value end
		configure(self, state)
	end
end

function PANEL:IsMultiline() return state_of(self).is_multiline and true or false end
function PANEL:GetMaximumCharCount() return state_of(self).limit or -1 end
function PANEL:SelectAllOnFocus(wanted) state_of(self).selects_on_focus = wanted ~= false end
function PANEL:GetCaretPos() return box("box_places", self) or 0 end
function PANEL:SetCaretPos(place) box("box_select", self, place, place) end
function PANEL:SelectAll() box("box_select", self, 0, END) end
PANEL.SelectAllText = PANEL.SelectAll
function PANEL:SaveUndoState() box("box_remember", self) end

function PANEL:SelectNone()
	local caret = box("box_places", self)
	box("box_select", self, caret, caret)
end

function PANEL:GetSelectedTextRange()
	local _, first, last = box("box_places", self)
	return first or 0, last or 0
end

for name, code in pairs({ Undo = KEY_Z, CopySelected = KEY_C, CutSelected = KEY_X }) do
	PANEL[name] = function(self) key(self, state_of(self), code, true) end
end

for name, sign in pairs({ GotoTextStart = -1, GotoTextEnd = 1 }) do
	PANEL[name] = function(self)
		if state_of(self).class.is_entry then box("box_select", self, sign * END, sign * END) end
		box("box_scroll", self, sign * END)
	end
end

function PANEL:GetNumLines() return box("box_measures", self) or 0 end

function PANEL:GetLineHeight()
	local _, height = box("box_measures", self)
	return height or 0
end

function PANEL:SetToFullHeight()
	local _, _, height = box("box_measures", self)
	if height then panels.set_size(self, (engine.panel_size(ids[self])), height) end
end

function PANEL:GetScrollStartIndexes()
	local _, _, _, column, line = box("box_measures", self)
	return column or 0, line or 0
end

function PANEL:AppendText(text) box("box_append", self, engine.localised(text)) end
function PANEL:InsertColorChange(r, g, b, a) box("box_set_color", self, r, g, b, a) end
function PANEL:InsertClickableTextStart(value) box("box_set_link", self, value) end
function PANEL:InsertClickableTextEnd() box("box_set_link", self) end
function PANEL:InsertFade(sustain, length) box("box_set_fade", self, now(), sustain, length) end
function PANEL:SetTextSelectionColors(_, color) state_of(self).highlight = { unpack_color(color, 2) } end

function PANEL:SetUnderlineFont(name) state_of(self).link_font = panels.is_font(name) and name or nil end

function PANEL:ResetAllFades(holds, only_ended, sustain)
	state_of(self).holds_fades = holds
	box("box_reset_fades", self, now(), only_ended, sustain)
end

function PANEL:AppendTextWithURLs(text)
	local from = 1
	for first, url, after in gmatch(engine.text(text, 1), "()(https?://%S+)()") do
		box("box_append", self, sub(text, from, first - 1))
		box("box_set_link", self, url)
		box("box_append", self, url)
		box("box_set_link", self)
		from = after
	end
	box("box_append", self, sub(text, from))
end
