-- Cameras, model matrices and nested views.
local engine = ...
local expect, vector, angle = engine.expect, engine.new_vector, engine.new_angle
local camera, clear, pop_camera, pop_matrix = engine.camera, render.Clear, cam.End, cam.PopModelMatrix

function EyePos()
	local x, y, z = camera()
	return (vector(x, y, z))
end

function EyeAngles() return (angle(select(4, camera()))) end

local NEAR, FAR, NOTHING = 4, 32768, {}

-- The sides of an orthographic view count downwards.
local function start_3d(view)
	local origin, angles, ortho = view.origin or EyePos(), view.angles or EyeAngles(), view.ortho or NOTHING
	if ortho == true then
		ortho = { left = view.ortholeft, right = view.orthoright, top = view.orthotop, bottom = view.orthobottom }
	end
	engine.push_camera(view.w and (view.x or 0), view.y or 0, view.w, view.h,
		origin.x, origin.y, origin.z, angles.x, angles.y, angles.z, view.fov, view.aspect or view.aspectratio,
		(view.znear or view.zfar) and (view.znear or NEAR), view.zfar or FAR,
		ortho.left, ortho.right, ortho.bottom and -ortho.bottom, ortho.top and -ortho.top)
end

function cam.Start(view)
	expect(view, "table", 1)
	if view.type ~= "2D" then return (start_3d(view)) end
	engine.push_camera(view.w and (view.x or 0), view.y or 0, view.w, view.h)
end

function cam.Start2D() engine.push_camera() end

function cam.Start3D(origin, angles, fov, x, y, w, h, znear, zfar)
	start_3d({ origin = origin, angles = angles, fov = fov, x = x, y = y, w = w, h = h, znear = znear, zfar = zfar })
end

cam.End2D, cam.End3D, cam.End3D2D = pop_camera, pop_camera, pop_matrix

local function push(multiplies, x, y, z, origin)
	engine.push_matrix(multiplies, x.x, x.y, x.z, y.x, y.y, y.z, z.x, z.y, z.z, origin.x, origin.y, origin.z)
end

function cam.Start3D2D(origin, angles, scale)
	push(false, angles:Forward() * scale, angles:Right() * scale, angles:Up(), origin)
end

-- A VMatrix is kept as its three axes and its origin.
local meta, columns = engine.new_class("VMatrix", 29), setmetatable({}, { __mode = "k" })
meta.__index = meta

local function matrix(...)
	local object = engine.new_object(meta)
	columns[object] = { ... }
	return object
end

function Matrix() return (matrix(vector(1, 0, 0), vector(0, 1, 0), vector(0, 0, 1), vector(0, 0, 0))) end

local function turn(by, v) return by[1] * v.x + by[2] * v.y + by[3] * v.z end

function meta:__mul(other)
	local a, b = columns[self], columns[other]
	if not b then return turn(a, other) + a[4] end
	return (matrix(turn(a, b[1]), turn(a, b[2]), turn(a, b[3]), turn(a, b[4]) + a[4]))
end

function meta:GetTranslation() return columns[self][4] * 1 end
function meta:SetTranslation(origin) columns[self][4] = origin * 1 end
function meta:Translate(by) columns[self][4] = self * by end

function meta:Rotate(angles)
	local own = columns[self]
	own[1], own[2], own[3] = turn(own, angles:Forward()), turn(own, -angles:Right()), turn(own, angles:Up())
end

function meta:Scale(by)
	local own = columns[self]
	own[1], own[2], own[3] = own[1] * by.x, own[2] * by.y, own[3] * by.z
end

function cam.PushModelMatrix(model, multiplies)
	expect(model, "VMatrix", 1)
	push(multiplies, unpack(columns[model]))
end

function render.RenderView(view)
	if not engine.begin_view() then return end
	local outer = engine.begin_scope()
	start_3d(view or NOTHING)
	clear(0, 0, 0, 255, true, true)
	engine.draw_world()
	engine.end_scope(outer)
end
