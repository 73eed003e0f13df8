-- debugoverlay: shapes and text that stay for a while, when `developer` is on.
local engine = ...
local angle, vector, library = engine.new_angle, engine.new_vector, engine.library("debugoverlay")
local draw_box, draw_line, draw_sphere = render.DrawBox, render.DrawLine, render.DrawWireframeSphere
local set_material = render.SetMaterial
local ipairs, now, outline_box, pcall, surface, unpack = ipairs, CurTime, render.DrawWireframeBox, pcall, surface, unpack

local LIMIT, WHITE, LEVEL, LINE_HEIGHT = 4096, { r = 255, g = 255, b = 255, a = 255 }, angle(0, 0, 0), 14
local AXES = { vector(1, 0, 0), vector(0, 1, 0), vector(0, 0, 1) }
local shapes, texts = {}, {}

local function add(list, seconds, draw, ...)
	if #list == LIMIT or not engine.is_developer() then return end
	local item = { ends = now() + engine.number(seconds, 1, 1), draw = draw, ... }
	for index, value in ipairs(item) do
		if engine.raw_type(value) == "cdata" then item[index] = value * 1 end
	end
	list[#list + 1] = item
end

-- Each is drawn at least once.
local function draw_all(list)
	local kept, time = 0, now()
	for index = 1, #list do
		local item = list[index]
		list[index] = nil
		if pcall(item.draw, unpack(item)) and item.ends >= time then
			kept = kept + 1
			list[kept] = item
		end
	end
end

function engine.draw_debug_shapes() draw_all(shapes) end

local function line(from, to, seconds, color, ignores_depth)
	add(shapes, seconds, draw_line, from, to, color or WHITE, not ignores_depth)
end

local function box(at, angles, least, most, color)
	set_material(engine.material("color", ""))
	draw_box(at, angles, least, most, color)
	outline_box(at, angles, least, most, { r = color.r, g = color.g, b = color.b }, true)
end

local function write(x, y, text, color)
	surface.SetFont("BudgetLabel")
	surface.SetTextColor(color)
	surface.SetTextPos(x, y)
	surface.DrawText(text)
end

local function write_at(at, row, text, color)
	local x, y, is_ahead = engine.to_screen(at.x, at.y, at.z)
	if is_ahead then write(x, y + row * LINE_HEIGHT, text, color) end
end

local function write_on_screen(x, y, ...)
	local width, height = engine.screen_size()
	write(x * width, y * height, ...)
end

library.Line = line

function library.BoxAngles(at, least, most, angles, seconds, color)
	add(shapes, seconds, box, at, angles, least, most, color or WHITE)
end

function library.Box(at, least, most, seconds, color) add(shapes, seconds, box, at, LEVEL, least, most, color or WHITE) end

function library.Sphere(at, radius, seconds, color, ignores_depth)
	add(shapes, seconds, draw_sphere, at, radius, 12, 8, color or WHITE, not ignores_depth)
end

function library.Text(at, text, seconds) add(texts, seconds, write_at, at, 0, text, WHITE) end

function library.EntityTextAtPosition(at, row, text, seconds, color)
	add(texts, seconds, write_at, at, row, text, color or WHITE)
end

function library.ScreenText(x, y, text, seconds, color) add(texts, seconds, write_on_screen, x, y, text, color or WHITE) end

function library.Cross(at, size, ...)
	for _, axis in ipairs(AXES) do line(at - axis * size, at + axis * size, ...) end
end

function library.Triangle(one, two, three, ...)
	for _, edge in ipairs({ { one, two }, { two, three }, { three, one } }) do line(edge[1], edge[2], ...) end
end

function library.SweptBox(from, to, least, most, angles, seconds, color)
	for _, at in ipairs({ from, to }) do add(shapes, seconds, outline_box, at, angles, least, most, color or WHITE, true) end
	line(from, to, seconds, color)
end

function library.Axis(at, angles, size, seconds, ignores_depth)
	for index, way in ipairs({ angles:Forward(), angles:Right(), angles:Up() }) do
		local color = AXES[index] * 255
		line(at, at + way * size, seconds, { r = color.x, g = color.y, b = color.z }, ignores_depth)
	end
end

-- Lines at the right of the screen, which show for a while whatever `developer` is.
local INFO_SECONDS, INFO_ROWS, infos = 4, 256, {}

function DebugInfo(row, text)
	row, text = engine.number(row, 1), engine.text(text, 2)
	if row >= 0 and row < INFO_ROWS then infos[row - row % 1] = { text = text, ends = now() + INFO_SECONDS } end
end

function engine.draw_debug_texts()
	draw_all(texts)
	for row, info in next, infos do
		surface.SetFont("BudgetLabel")
		write(engine.screen_size() - surface.GetTextSize(info.text) - LINE_HEIGHT, (row + 1) * LINE_HEIGHT, info.text, WHITE)
		if info.ends < now() then infos[row] = nil end
	end
end
