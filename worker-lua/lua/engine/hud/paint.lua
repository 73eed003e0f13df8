-- The look that the built-in HUD's elements share, and the order in which they are drawn.
local engine = ...
local surface, fire, call, table_of = surface, engine.fire, engine.call_method, engine.table_of
local set_color, draw_rect, draw_poly, create_font = surface.SetDrawColor, surface.DrawRect, surface.DrawPoly, surface.CreateFont
local set_font, text_size, text_color, text_pos = surface.SetFont, surface.GetTextSize, surface.SetTextColor, surface.SetTextPos
local draw_text, set_texture = surface.DrawText, surface.SetTexture
local active_weapon, screen_width, screen_height = FindMetaTable("Player").GetActiveWeapon, ScrW, ScrH
local band, cos, floor, max, min, pi, sin = bit.band, math.cos, math.floor, math.max, math.min, math.pi, math.sin
local ipairs, tostring, NULL = ipairs, tostring, NULL

local HIDES_ALL, CORNER_STEPS, hiding_of = 4, 4, engine.prop("m_iHideHUD", "int")
local LEAST_FONT = 12
local FONTS = { Number = { 38, 700 }, Title = { 20, 700 }, Label = { 14, 700 }, Text = { 15, 500 }, Chat = { 18, 700, true } }

local hud = {
	PANEL = { 14, 18, 26, 200 }, TRACK = { 255, 255, 255, 36 }, SHADE = { 0, 0, 0, 150 }, BRIGHT = { 245, 247, 250, 255 },
	DIM = { 165, 178, 196, 255 }, GREEN = { 104, 220, 140, 255 }, RED = { 245, 92, 82, 255 }, BLUE = { 84, 170, 255, 255 },
	GOLD = { 255, 208, 96, 255 },
	-- Each is a name for HUDShouldDraw, the bits of `m_iHideHUD` that hide it, and a function of the player and their weapon.
	elements = {},
	opacity = 1,
}
engine.hud = hud

local scale
-- Sizes are given in pixels of a 1280 by 720 screen.
function hud.px(size) return (floor(size * scale + 0.5)) end

function hud.fit_screen()
	hud.width, hud.height = screen_width(), screen_height()
	-- In steps, so that dragging the window's corner does not make fonts without end.
	local wanted = floor(max(min(hud.width / 1280, hud.height / 720), 0.7) * 10 + 0.5) / 10
	if wanted == scale then return end
	scale = wanted
	for _, name in ipairs({ "Number", "Title", "Label", "Text", "Chat" }) do
		local font = FONTS[name]
		create_font("Hud" .. name, { font = "Roboto", size = max(hud.px(font[1]), LEAST_FONT), weight = font[2], shadow = font[3] })
	end
end

-- Until the next call, draws as what has this long to live does.
function hud.fade(seconds_left) hud.opacity = max(min(seconds_left, 1), 0) end

function hud.polygon(corners, color)
	set_color(color[1], color[2], color[3], color[4] * hud.opacity)
	set_texture(0)
	draw_poly(corners)
end

local outline = {}
for index = 1, 4 * (CORNER_STEPS + 1) do outline[index] = {} end

function hud.box(radius, x, y, w, h, color)
	radius = min(radius, w / 2, h / 2)
	if radius < 1 then
		set_color(color[1], color[2], color[3], color[4] * hud.opacity)
		return draw_rect(x, y, w, h)
	end
	for index, corner in ipairs(outline) do
		local quarter = floor((index - 1) / (CORNER_STEPS + 1))
		local turn = (index - 1 - quarter) / CORNER_STEPS * pi / 2
		corner.x = (quarter % 3 == 0 and x + radius or x + w - radius) - cos(turn) * radius
		corner.y = (quarter < 2 and y + radius or y + h - radius) - sin(turn) * radius
	end
	hud.polygon(outline, color)
end

function hud.measure(words, font)
	set_font(font)
	return text_size(words)
end

-- `across` and `down` are the parts of its width and height that come before the point. Returns its width.
function hud.text(words, font, x, y, color, across, down)
	local w, h = hud.measure(words, font)
	text_color(color[1], color[2], color[3], color[4] * hud.opacity)
	text_pos(floor(x - w * (across or 0)), floor(y - h * (down or 0)))
	draw_text(words)
	return w
end

function hud.translate(words) return (engine.localised(tostring(words))) end

-- Whether the gamemode has a method, and so draws what the element would.
function hud.is_scripted(method)
	local gamemode = rawget(_G, "GAMEMODE")
	return gamemode and gamemode[method] ~= nil
end

local function own_weapon()
	local me = engine.own_player()
	return me ~= NULL and active_weapon(me) or NULL, me
end

function engine.hud_should_draw(name)
	local answer = fire("HUDShouldDraw", name)
	if answer == nil and not hud.is_scripted("HUDShouldDraw") then answer = call(own_weapon(), "HUDShouldDraw", name) end
	return answer ~= false
end

function hud.draw_elements()
	local weapon, me = own_weapon()
	if me == NULL then return end
	hud.fit_screen()
	local hidden = hiding_of(me)
	for _, element in ipairs(hud.elements) do
		if band(hidden, element[2] + HIDES_ALL) == 0 and engine.hud_should_draw(element[1]) then
			element[3](me, table_of(weapon) and weapon or NULL)
			hud.opacity = 1
		end
	end
end

function engine.draw_hud()
	local red, green, blue, alpha = engine.veil()
	if red then
		set_color(red, green, blue, alpha)
		draw_rect(0, 0, screen_width(), screen_height())
	end
	local weapon = own_weapon()
	if weapon ~= NULL and engine.hud_should_draw("CHudGMod") then
		for _, method in ipairs({ "DrawHUDBackground", "DrawHUD" }) do engine.scoped(call, weapon, method) end
	end
	if not hud.is_hooked then hud.draw_elements() end
end
