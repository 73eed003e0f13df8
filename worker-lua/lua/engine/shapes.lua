-- The functions of `render` that draw sprites, quads, beams, boxes, spheres and lines.
local engine = ...
local bound, unpack_angle = engine.bound_material, engine.unpack_angle
local unpack_color, unpack_vector = engine.unpack_color, engine.unpack_vector
local add_beam, begin_beam, end_beam, render = engine.add_beam, engine.begin_beam, engine.end_beam, render

local WHITE = {}

local function v(value, position)
	unpack_vector(value, position)
	return value
end

local function pen(is_hidden_by_depth) return (engine.name_material(is_hidden_by_depth and "color" or "color_ignorez")) end

function render.DrawSprite(at, width, height, color)
	local r, g, b, a = unpack_color(color or WHITE, 4)
	engine.draw_sprite(bound(), r, g, b, a, v(at, 1).x, at.y, at.z, width, height)
end

function render.DrawQuadEasy(at, normal, width, height, color, degrees)
	local r, g, b, a = unpack_color(color or WHITE, 5)
	engine.draw_facing_quad(bound(), r, g, b, a, v(at, 1).x, at.y, at.z, v(normal, 2).x, normal.y, normal.z,
		width, height, degrees or 0)
end

function render.DrawQuad(one, two, three, four, color)
	local r, g, b, a = unpack_color(color or WHITE, 5)
	engine.draw_quad(bound(), r, g, b, a, v(one, 1).x, one.y, one.z, v(two, 2).x, two.y, two.z,
		v(three, 3).x, three.y, three.z, unpack_vector(four, 4))
end

function render.DrawLine(from, to, color, is_hidden_by_depth)
	local r, g, b, a = unpack_color(color or WHITE, 3)
	engine.draw_line(pen(is_hidden_by_depth), r, g, b, a, v(from, 1).x, from.y, from.z, unpack_vector(to, 2))
end

local function box(material, is_wire, at, angles, least, most, color)
	local r, g, b, a = unpack_color(color or WHITE, 5)
	local pitch, yaw, roll = unpack_angle(angles, 2)
	engine.draw_box(material, r, g, b, a, is_wire, v(at, 1).x, at.y, at.z, pitch, yaw, roll,
		v(least, 3).x, least.y, least.z, unpack_vector(most, 4))
end

local function sphere(material, is_wire, at, radius, around, down, color)
	local r, g, b, a = unpack_color(color or WHITE, 5)
	engine.draw_sphere(material, r, g, b, a, is_wire, v(at, 1).x, at.y, at.z, radius, around, down)
end

function render.DrawBox(...) box(bound(), false, ...) end
function render.DrawSphere(...) sphere(bound(), false, ...) end
function render.DrawWireframeBox(at, angles, least, most, color, depth) box(pen(depth), true, at, angles, least, most, color) end
function render.DrawWireframeSphere(at, radius, around, down, color, depth)
	sphere(pen(depth), true, at, radius, around, down, color)
end

local function add(at, width, along, color)
	local r, g, b, a = unpack_color(color or WHITE, 4)
	add_beam(r, g, b, a, v(at, 1).x, at.y, at.z, width, along)
end

render.StartBeam, render.AddBeam = begin_beam, add
function render.EndBeam() end_beam(bound()) end

function render.DrawBeam(from, to, width, first, last, color)
	begin_beam()
	add(from, width, first, color)
	add(to, width, last, color)
	end_beam(bound())
end
