-- The chat: its lines on the HUD, the box to type in, and the `chat` library.
local engine = ...
local chat, PLAYER, hud, fire = engine.library("chat"), engine.new_class("Player", 9), engine.hud, engine.fire
local px, now, play_sound, create_panel, nick = hud.px, RealTime, surface.PlaySound, vgui.Create, PLAYER.Nick
local concat, gmatch, gsub, remove, sub = table.concat, string.gmatch, string.gsub, table.remove, string.sub
local max, min = math.max, math.min
local ipairs, select, tonumber, tostring, type, class_of = ipairs, select, tonumber, tostring, engine.raw_type, type

local KEPT, ROWS, SECONDS, HIDES, TYPED_LIMIT, SHOWN_BYTES = 200, 8, 12, 128, 127, 1024
local PLAIN, CHARACTER = { 151, 211, 255, 255 }, "[%z\1-\127\194-\255][\128-\191]*"
-- Each line is a list of texts and their colours, and keeps its rows as they were last wrapped.
local lines, scroll = {}, 0
local box, entry, is_open, is_for_team, is_ours, is_echoed = nil, nil, false, false, false, true

local function bounds()
	hud.fit_screen()
	local h = ROWS * px(22) + px(50)
	return px(20), hud.height - px(hud.width < px(880) and 184 or 144) - h, min(px(520), hud.width - px(40)), h
end

local function add_line(line)
	line.ends, lines[#lines + 1] = now() + SECONDS, line
	if #lines > KEPT then remove(lines, 1) end
end

local function rows_of(line, width)
	if line.width == width then return line.rows end
	local rows, x = { {} }, 0
	local function put(piece, color)
		local w, row = hud.measure(piece, "HudChat"), rows[#rows]
		if x > 0 and x + w > width then
			row, x = {}, 0
			rows[#rows + 1] = row
		end
		local last = row[#row]
		if last and last.color == color then last.text = last.text .. piece else row[#row + 1] = { text = piece, color = color } end
		x = x + w
	end
	for index = 1, #line, 2 do
		for word, gap in gmatch(line[index], "(%S*)(%s?)") do
			local is_long = hud.measure(word, "HudChat") > width
			for piece in gmatch(word, is_long and CHARACTER or ".+") do put(piece, line[index + 1]) end
			if gap == "\n" then x = x > 0 and width + 1 or 0 elseif gap ~= "" and x <= width - px(6) then put(" ", line[index + 1]) end
		end
	end
	line.width, line.rows = width, rows
	return rows
end

hud.elements[#hud.elements + 1] = { "CHudChat", HIDES, function()
	local x, y, w, h = bounds()
	local shows_all, passed = is_open and is_ours, 0
	if shows_all then hud.box(px(8), x, y, w, h, hud.PANEL) end
	for number = #lines, 1, -1 do
		local line = lines[number]
		if passed >= ROWS + scroll or not shows_all and line.ends < now() then return end
		local rows = rows_of(line, w - px(20))
		hud.fade(shows_all and 1 or line.ends - now())
		for row = #rows, 1, -1 do
			local left, place = x + px(10), ROWS - 1 - passed + scroll
			passed = passed + 1
			if place >= 0 and place < ROWS then
				for _, piece in ipairs(rows[row]) do
					left = left + hud.text(piece.text, "HudChat", left, y + px(8) + place * px(22), piece.color)
				end
			end
		end
	end
end }

local function color_of(it) return { tonumber(it.r) or 255, tonumber(it.g) or 255, tonumber(it.b) or 255, 255 } end

-- A player must not begin a line that looks like somebody else's.
local function one_line(text) return (gsub(text, "[\r\n]+", " ")) end

local function add_text(...)
	local line, plain, color, room = {}, {}, PLAIN, SHOWN_BYTES
	for index = 1, select("#", ...) do
		local it, own = select(index, ...), nil
		if class_of(it) == "Player" and engine.table_of(it) then
			local team = engine.call_library("team", "GetColor", PLAYER.Team(it))
			it, own = one_line(nick(it)), type(team) == "table" and color_of(team) or hud.GOLD
		end
		if type(it) == "table" and it.r then
			color = color_of(it)
		elseif it ~= nil then
			plain[#plain + 1] = sub(tostring(it), 1, room)
			line[#line + 1], line[#line + 2], room = plain[#plain], own or color, room - #plain[#plain]
		end
	end
	add_line(line)
	if is_echoed then engine.write(concat(plain) .. "\n") end
end
chat.AddText = add_text

function chat.PlaySound() play_sound("HudChat.Message") end
function chat.GetChatBoxPos() return (bounds()), (select(2, bounds())) end
function chat.GetChatBoxSize() return select(3, bounds()) end

local function print_line(line, kind)
	if fire("ChatText", 0, "Console", line, kind) ~= true then add_line({ sub(hud.translate(line), 1, SHOWN_BYTES), PLAIN }) end
end

function engine.on_chat(line)
	engine.show_chat(line)
	print_line(line, "none")
end
hud.notices.event = print_line

local WHITE, RED, GREEN = { r = 255 }, { r = 245, g = 92, b = 82 }, { r = 104, g = 220, b = 140 }

function hud.notices.said(player, words, team_only, is_dead, line)
	words = one_line(words)
	engine.show_chat(line)
	-- The console has the line already.
	player, is_echoed = engine.object_of(player), false
	if fire("OnPlayerChat", player, words, team_only, is_dead) ~= true then
		add_text(RED, is_dead and "*DEAD* " or "", GREEN, team_only and "(TEAM) " or "", player, WHITE, ": " .. words)
	end
	is_echoed = true
end

local function print_message(player, place, words)
	if player ~= engine.own_player() then return end
	words = engine.text(words, 2)
	if place == HUD_PRINTCENTER then return hud.notices.centred(words) end
	if place == HUD_PRINTTALK then print_line(words, "none") end
	if place == HUD_PRINTNOTIFY then hud.notices.corner(words) end
	engine.write(gsub(words, "\n$", "") .. "\n")
end
PLAYER.PrintMessage = print_message
function PLAYER:ChatPrint(words) print_message(self, HUD_PRINTTALK, words) end

local function close()
	if not is_open then return end
	is_open, scroll = false, 0
	engine.set_typing(false)
	if box:IsValid() then box:SetVisible(false) end
	fire("FinishChat")
	fire("ChatTextChanged", "")
end
chat.Close = close

engine.on("frame", function()
	if is_open and not (box:IsValid() and entry:IsValid()) then close() end
end)

local function take_key(_, key)
	if key == KEY_TAB then
		local completed = fire("OnChatTab", entry:GetText())
		if type(completed) == "string" then
			entry:SetText(completed)
			entry:SetCaretPos(#completed)
			fire("ChatTextChanged", completed)
		end
	elseif key == KEY_ENTER or key == KEY_PAD_ENTER or key == KEY_ESCAPE then
		local words = entry:GetText()
		if key ~= KEY_ESCAPE and words ~= "" then engine.say(words, is_for_team) end
		close()
	else
		return
	end
	return true
end

local function make_box()
	box = create_panel("EditablePanel")
	entry = create_panel("TextEntry", box)
	entry:SetFontInternal("HudChat")
	entry:SetMaximumCharCount(TYPED_LIMIT)
	entry:SetAllowNonAsciiCharacters(true)
	entry.OnKeyCodeTyped = take_key
	function entry.OnTextChanged() fire("ChatTextChanged", entry:GetText()) end
	function box.OnMouseWheeled(_, notches) scroll = max(min(scroll + notches, #lines - 1), 0) end
	function box.OnMousePressed() entry:RequestFocus() end
	function box.Paint(_, w, h)
		if not is_ours then return true end
		hud.box(px(6), px(6), h - px(36), w - px(12), px(30), hud.TRACK)
		hud.text(is_for_team and "TEAM" or "SAY", "HudLabel", px(16), h - px(21), hud.DIM, 0, 0.5)
		return true
	end
	function entry.Paint()
		if is_ours then entry:DrawTextEntryText(WHITE, { r = 84, g = 170, b = 255, a = 120 }, WHITE) end
		return true
	end
end

-- The box takes the keys even when a script hides it to draw its own.
local function open(mode)
	if is_open then return end
	local x, y, w, h = bounds()
	if not (box and box:IsValid() and entry:IsValid()) then make_box() end
	box:SetPos(x, y)
	box:SetSize(w, h)
	entry:SetPos(px(60), h - px(36))
	entry:SetSize(w - px(72), px(30))
	entry:SetText("")
	box:SetVisible(true)
	box:MakePopup()
	entry:RequestFocus()
	is_open, is_for_team = true, mode ~= 1
	engine.set_typing(true)
	is_ours = fire("StartChat", is_for_team) ~= true
end
chat.Open = open

function engine.on_hud_command(name)
	if sub(name, 1, 11) == "messagemode" then open(name == "messagemode" and 1 or 2) else engine.on_selection_command(name) end
end
