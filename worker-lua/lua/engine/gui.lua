-- The `gui` library, and the question that comes before any link is followed.
local engine = ...
local panels, gui = engine.panels, engine.library("gui")
local ids, states, flag, cursor = panels.ids, panels.states, panels.flag, engine.cursor
local shows_cursor, copy, set_color, rect = vgui.CursorVisible, SetClipboardText, engine.set_draw_color, surface.DrawRect
local find, lower, sub, floor, min = string.find, string.lower, string.sub, math.floor, math.min
local ipairs, rawget, type, PANEL = ipairs, rawget, engine.raw_type, FindMetaTable("Panel")

local URL_LIMIT = 2048

local function mouse_position()
	if not shows_cursor() then return 0, 0 end
	return cursor()
end
gui.MousePos, gui.SetMousePos = mouse_position, input.SetCursorPos
function gui.MouseX() return (mouse_position()) end

function gui.MouseY()
	local _, y = mouse_position()
	return y
end

function engine.screen_to_vector(x, y)
	return (engine.new_vector(engine.direction_through(x, y)))
end
gui.ScreenToVector = engine.screen_to_vector

-- The player's view, whichever is being drawn.
function MainEyePos()
	local x, y, z = engine.camera()
	return (engine.new_vector(x, y, z))
end

function MainEyeAngles()
	local _, _, _, pitch, yaw, roll = engine.camera()
	return (engine.new_angle(pitch, yaw, roll))
end

function gui.InternalKeyTyped(code) engine.on_text(engine.letter(code)) end

-- A card says one thing, with a line under it and buttons under that. Its state has `title`, `detail`, and `buttons`
-- that each have a caption and a function.
local BUTTON_WIDTH, BUTTON_HEIGHT, GAP = 104, 24, 8

local function button_corner(state, index, width, height)
	local left = (width - #state.buttons * (BUTTON_WIDTH + GAP) + GAP) / 2
	return floor(left + (index - 1) * (BUTTON_WIDTH + GAP)), min(floor(height / 2) + 18, height - BUTTON_HEIGHT)
end

local function pointed_button(panel, state)
	local x, y = panels.local_cursor(panel)
	for index, button in ipairs(panels.is_hovered(panel) and state.buttons or {}) do
		local left, top = button_corner(state, index, engine.panel_size(ids[panel]))
		if x >= left and x < left + BUTTON_WIDTH and y >= top and y < top + BUTTON_HEIGHT then return button end
	end
end

local function centred(text, font, left, top, width, shade)
	local x = left + (width - min(engine.label_size(text, font), width)) / 2
	engine.label_paint(text, font, width, false, x, top, shade, shade, shade, 255)
end

panels.card = {
	paint = function(panel, state, width, height)
		set_color(44, 49, 58)
		rect(0, 0, width, height)
		centred(state.title, "DermaDefaultBold", GAP, height / 2 - 36, width - 2 * GAP, 255)
		centred(state.detail, "DermaDefault", GAP, height / 2 - 12, width - 2 * GAP, 190)
		local pointed = pointed_button(panel, state)
		for index, button in ipairs(state.buttons) do
			local left, top = button_corner(state, index, width, height)
			if button == pointed then set_color(66, 139, 224) else set_color(80, 88, 102) end
			rect(left, top, BUTTON_WIDTH, BUTTON_HEIGHT)
			centred(button[1], "DermaDefault", left, top + 5, BUTTON_WIDTH, 255)
		end
	end,
	press = function(panel, state)
		local button = pointed_button(panel, state)
		if button then button[2](panel, state) end
	end,
}

local question
local QUESTION = { name = "LinkQuestion", paint = panels.card.paint, press = panels.card.press }
local ANSWERS = {
	{ "Copy the link", function(panel, state)
		copy(state.detail)
		panels.remove(panel)
	end },
	{ "No thanks", panels.remove },
}
local move, make_popup = engine.panel_move, PANEL.MakePopup

function panels.is_link(url)
	return #url <= URL_LIMIT and find(lower(sub(url, 1, 8)), "^https?://") ~= nil and not find(url, "%c")
end

-- The game starts no browser. The player takes the link there.
function panels.offer_link(url)
	url = engine.text(url, 1)
	if not panels.is_link(url) then return end
	panels.remove(question)
	question = panels.create("EditablePanel", nil, "LinkQuestion")
	local state, screen_width, screen_height = states[question], engine.panel_size(ids[panels.world])
	state.class, state.title, state.detail, state.buttons = QUESTION, "A script offers you this link", url, ANSWERS
	local width = min(screen_width, 480)
	panels.set_size(question, width, 110)
	move(ids[question], (screen_width - width) / 2, (screen_height - 110) / 2)
	make_popup(question)
	engine.panel_set(ids[question], flag.MODAL, true)
end
gui.OpenURL = panels.offer_link

-- The console command vgui_point.
function engine.on_point(wanted)
	local phrase = lower(engine.localised(wanted))
	local function is_called(text)
		return type(text) == "string" and lower(engine.localised(text)) == phrase
	end
	local function is_wanted(panel)
		local state, own = states[panel], panels.tables[panel]
		local text = state.class.get_text and state.class.get_text(panel, state)
		if not (is_called(text) or is_called(state.name) or is_called(state.model)
			or is_called(rawget(own, "strTooltipText"))) then
			return false
		end
		local x, y = engine.panel_origin(ids[panel])
		local width, height = engine.panel_size(ids[panel])
		x, y = x + width / 2, y + height / 2
		-- What is there must be it, a part of it, or what holds it.
		local top = engine.panel_hit(x, y)
		local holder = ids[panel]
		while holder and not engine.panel_is(holder, flag.MOUSE) do holder = engine.panel_parent(holder) end
		if not (top and holder and engine.panel_is_within(top, holder)) then return false end
		engine.warp_cursor(x, y)
		return true
	end
	if panels.find(panels.world, is_wanted, true) then return engine.settle_input() end
	engine.call_library(nil, "ErrorNoHalt", "vgui_point: no panel that can be pointed at is called " .. wanted .. "\n")
end
