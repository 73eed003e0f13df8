-- The parts of `surface` that take tables and objects.
local engine = ...
local draw_polygon, rect, line, expect = engine.draw_polygon, surface.DrawRect, surface.DrawLine, engine.expect
local byte, lower, sub = string.byte, string.lower, string.sub
local abs, ceil, cos, max, min, rad, sin = math.abs, math.ceil, math.cos, math.max, math.min, math.rad, math.sin
local error, ipairs, tonumber, type, unpack = error, ipairs, tonumber, engine.raw_type, unpack
local surface = surface

local CORNER_LIMIT = 1024
local HASH = 35

local function color_setter(native)
	return function(r, g, b, a)
		if type(r) == "table" then r, g, b, a = r.r, r.g, r.b, r.a end
		native(r, g, b, a)
	end
end
local set_draw_color = color_setter(engine.set_draw_color)
surface.SetDrawColor, surface.SetTextColor = set_draw_color, color_setter(engine.set_text_color)
function surface.GetDrawColor() return (engine.new_color(engine.pen_color(false))) end
function surface.GetTextColor() return (engine.new_color(engine.pen_color(true))) end

function surface.ScreenWidth() return (engine.screen_size()) end
function surface.ScreenHeight()
	local _, height = engine.screen_size()
	return height
end

local function scissor_rect()
	local _, _, clips, left, top, right, bottom = engine.canvas()
	if not clips then return false, 0, 0, engine.screen_size() end
	return true, left, top, right, bottom
end
surface.GetScissorRect = scissor_rect

function surface.GetPanelPaintState()
	local x, y = engine.canvas()
	local clips, left, top, right, bottom = scissor_rect()
	return {
		translate_x = x, translate_y = y, scissor_enabled = clips,
		scissor_left = left, scissor_top = top, scissor_right = right, scissor_bottom = bottom,
	}
end

-- Text that starts with # names a phrase of the player's language.
local function localised(text)
	if type(text) ~= "string" or byte(text) ~= HASH then return text end
	local key = sub(text, 2)
	local phrase = engine.call_library("language", "GetPhrase", key)
	return type(phrase) == "string" and phrase ~= key and phrase or text
end
engine.localised = localised

local draw_text, text_size = engine.draw_text, engine.text_size
function surface.DrawText(text) draw_text(localised(text)) end
function surface.GetTextSize(text)
	local width, height = text_size(localised(text))
	return width, height
end

local function outlined_rect(x, y, w, h, thickness)
	local edge = min(thickness or 1, w / 2, h / 2)
	x, y, w, h, edge = x - x % 1, y - y % 1, w - w % 1, h - h % 1, ceil(edge)
	rect(x, y, w, edge)
	rect(x, y + h - edge, w, edge)
	rect(x, y + edge, edge, h - 2 * edge)
	rect(x + w - edge, y + edge, edge, h - 2 * edge)
end
surface.DrawOutlinedRect = outlined_rect

function surface.DrawCircle(x, y, radius, r, g, b, a)
	if r then set_draw_color(r, g, b, a) end
	local sides = max(min(ceil(abs(radius)), 128), 12)
	local last_x, last_y = x + radius, y
	for side = 1, sides do
		local turn = rad(side * 360 / sides)
		local next_x, next_y = x + radius * cos(turn), y + radius * sin(turn)
		line(last_x + 0.5, last_y + 0.5, next_x + 0.5, next_y + 0.5)
		last_x, last_y = next_x, next_y
	end
end

local flat = {}

function surface.DrawPoly(corners)
	local count = #corners
	if count > CORNER_LIMIT then error("a polygon has at most " .. CORNER_LIMIT .. " corners", 2) end
	for index = 1, count do
		local corner, last = corners[index], index * 4
		flat[last - 3], flat[last - 2] = corner.x or 0, corner.y or 0
		flat[last - 1], flat[last] = corner.u or 0, corner.v or 0
	end
	draw_polygon(true, unpack(flat, 1, count * 4))
end

-- Around its centre, anticlockwise.
function surface.DrawTexturedRectRotated(x, y, w, h, degrees)
	local sine, cosine = sin(rad(degrees)) / 2, cos(rad(degrees)) / 2
	local ax, ay, bx, by = w * cosine, -w * sine, h * sine, h * cosine
	draw_polygon(true, x - ax - bx, y - ay - by, 0, 0, x + ax - bx, y + ay - by, 1, 0,
		x + ax + bx, y + ay + by, 1, 1, x - ax + bx, y - ay + by, 0, 1)
end

-- A texture id stands for a material.
local find_material, material_class = Material, FindMetaTable("IMaterial")
local width_of, height_of = material_class.Width, material_class.Height
local set_material, material_id = engine.set_material, engine.material_id
local ids, textures = {}, {}

function surface.SetMaterial(material) set_material(material_id(material)) end

function surface.GetTextureID(name)
	name = lower(engine.text(name, 1))
	if not ids[name] then
		local material = find_material(name)
		textures[#textures + 1] = { name = name, material = material, id = material_id(material) }
		ids[name] = #textures
	end
	return ids[name]
end

function surface.SetTexture(id) set_material(textures[id] and textures[id].id) end
function surface.GetTextureNameByID(id) return textures[id] and textures[id].name or "" end

function surface.GetTextureSize(id)
	if not textures[id] then return 0, 0 end
	return width_of(textures[id].material), (height_of(textures[id].material))
end

local OPTIONS = {
	"size", "weight", "blursize", "scanlines", "antialias", "underline", "italic", "strikeout", "shadow", "additive",
	"outline",
}

local font_names, count_font = {}, engine.ration(8192, "fonts")

local function create_font(name, data)
	expect(data, "table", 2)
	if not font_names[engine.text(name, 1)] then count_font() end
	font_names[name] = true
	local list = {}
	for _, option in ipairs(OPTIONS) do
		local value = data[option]
		value = type(value) == "boolean" and (value and 1 or 0) or tonumber(value)
		if value then list[#list + 1], list[#list + 2] = option, value end
	end
	engine.create_font(name, type(data.font) == "string" and data.font or "Arial", unpack(list))
end
surface.CreateFont = create_font

-- The names that scripts expect to exist: size, weight, family and an effect. The game's scheme replaces them.
for names, font in pairs({
	["Default DefaultSmall DefaultVerySmall HudHintTextSmall"] = { 13, 500, "Verdana" },
	["DermaDefault CloseCaption_Small"] = { 13, 500, "Tahoma" },
	["DefaultUnderline"] = { 13, 500, "Tahoma", "underline" },
	["DermaDefaultBold HudSelectionText HudSelectionNumbers"] = { 13, 700, "Tahoma" },
	["HudDefault HudHintTextLarge HudNumbersSmall"] = { 15, 700, "Verdana" },
	["DermaLarge HudNumbers HudNumbersGlow"] = { 32, 500, "Roboto" },
	["ChatFont"] = { 17, 700, "Verdana", "shadow" },
	["TargetID"] = { 22, 700, "Trebuchet MS", "shadow" },
	["TargetIDSmall"] = { 18, 700, "Trebuchet MS", "shadow" },
	["Trebuchet18 CenterPrintText CreditsText"] = { 18, 700, "Trebuchet MS" },
	["Trebuchet24 CloseCaption_Bold"] = { 24, 700, "Trebuchet MS" },
	["CloseCaption_Normal"] = { 26, 500, "Tahoma" },
	["BudgetLabel DebugOverlay"] = { 14, 400, "Courier New", "outline" },
	["DebugFixed DebugFixedSmall DefaultFixed"] = { 14, 400, "Courier New" },
	["DefaultFixedDropShadow"] = { 14, 400, "Courier New", "shadow" },
	["Marlett"] = { 14, 400, "Marlett" },
}) do
	for name in string.gmatch(names, "%S+") do
		create_font(name, { size = font[1], weight = font[2], font = font[3], [font[4] or "plain"] = true })
	end
end
engine.load_scheme_fonts(surface.ScreenHeight())
surface.SetFont("Default")
