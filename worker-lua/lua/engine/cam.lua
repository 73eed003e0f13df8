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

function cam.PushModelMatrix(m, multiplies)
	expect(m, "VMatrix", 1)
	push(multiplies, m:GetForward(), -m:GetRight(), m:GetUp(), m:GetTranslation())
end

function render.RenderView(view)
	if not engine.begin_view() then return end
	local outer = engine.begin_scope()
	start_3d(view or NOTHING)
	clear(0, 0, 0, 255, true, true)
	engine.draw_world()
	engine.end_scope(outer)
end
