-- Cameras and model matrices, and what the present camera sees.
local engine = ...
local expect, vector, angle = engine.expect, engine.new_vector, engine.new_angle
local unpack_angle, unpack_vector = engine.unpack_angle, engine.unpack_vector
local camera, pop_camera, pop_matrix, push_camera = engine.camera, engine.pop_camera, cam.PopModelMatrix, engine.push_camera
local depth_range, rad, select, tan, util = render.DepthRange, math.rad, select, math.tan, engine.library("util")
local forward, right, up = engine.new_class("Angle").Forward, engine.new_class("Angle").Right, engine.new_class("Angle").Up

local NEAR, FAR, NOTHING = 4, 32768, {}

local function eye()
	local x, y, z = camera()
	return (vector(x, y, z))
end

local function eye_angles()
	local pitch, yaw, roll = select(4, camera())
	return (angle(pitch, yaw, roll))
end

EyePos, EyeAngles, RenderAngles = eye, eye_angles, eye_angles
function EyeVector() return (forward(eye_angles())) end

-- The sides of an orthographic view count downwards.
function engine.start_3d(view)
	local ortho = view.ortho or NOTHING
	if ortho == true then
		ortho = { left = view.ortholeft, right = view.orthoright, top = view.orthotop, bottom = view.orthobottom }
	end
	local x, y, z = unpack_vector(view.origin or eye(), 1)
	local pitch, yaw, roll = unpack_angle(view.angles or eye_angles(), 1)
	push_camera(view.w and (view.x or 0), view.y or 0, view.w, view.h, x, y, z, pitch, yaw, roll,
		view.fov, view.aspect or view.aspectratio, (view.znear or view.zfar) and (view.znear or NEAR), view.zfar or FAR,
		ortho.left, ortho.right, ortho.bottom and -ortho.bottom, ortho.top and -ortho.top)
end

local function leave_panel()
	if engine.suspend_panel_paint then engine.suspend_panel_paint() end
end

local function return_to_panel()
	if engine.resume_panel_paint then engine.resume_panel_paint() end
end

function cam.Start(view)
	expect(view, "table", 1)
	if view.type == "2D" then push_camera(view.w and (view.x or 0), view.y or 0, view.w, view.h) else engine.start_3d(view) end
	leave_panel()
end

function cam.StartOrthoView(left, top, right_side, bottom)
	engine.start_3d({ ortho = { left = left, top = top, right = right_side, bottom = bottom } })
	leave_panel()
end

function cam.End()
	pop_camera()
	return_to_panel()
end
cam.End2D, cam.End3D, cam.EndOrthoView = cam.End, cam.End, cam.End

function engine.end_view_model()
	pop_camera()
	depth_range(0, 1)
end

function cam.Start3D2D(origin, angles, scale)
	unpack_angle(angles, 2)
	local x, y, z = forward(angles) * scale, right(angles) * scale, up(angles)
	engine.push_matrix(false, x.x, x.y, x.z, y.x, y.y, y.z, z.x, z.y, z.z, unpack_vector(origin, 1))
	leave_panel()
end

function cam.End3D2D()
	pop_matrix()
	return_to_panel()
end

function cam.PushModelMatrix(matrix, multiplies)
	local e11, e12, e13, e14, e21, e22, e23, e24, e31, e32, e33, e34 = engine.unpack_matrix(matrix, 1)
	engine.push_matrix(multiplies, e11, e21, e31, e12, e22, e32, e13, e23, e33, e14, e24, e34)
end

function cam.GetModelMatrix()
	local e11, e21, e31, e12, e22, e32, e13, e23, e33, e14, e24, e34 = engine.model_matrix()
	return (engine.new_matrix(e11, e12, e13, e14, e21, e22, e23, e24, e31, e32, e33, e34, 0, 0, 0, 1))
end

function render.GetViewSetup(is_present)
	local x, y, z, pitch, yaw, roll, fov, plain_fov, aspect, left, top, width, height, near, far = camera(not is_present)
	return {
		origin = vector(x, y, z), angles = angle(pitch, yaw, roll), fov = fov, fov_unscaled = plain_fov, aspect = aspect,
		x = left, y = top, width = width, height = height, znear = near or NEAR, zfar = far or FAR, viewid = 0,
		fovviewmodel = 54 * fov / plain_fov, fovviewmodel_unscaled = 54, znearviewmodel = 1, zfarviewmodel = FAR,
		bloomtone = true, subrect = false,
	}
end

function render.ComputePixelDiameterOfSphere(center, radius)
	local fov, _, _, _, _, width = select(7, camera())
	return radius * width / tan(rad(fov / 2)) / (center - eye()):Dot(forward(eye_angles()))
end

engine.new_class("Vector").ToScreen = function(point)
	local x, y, is_ahead = engine.to_screen(unpack_vector(point, 1))
	return { x = x, y = y, visible = is_ahead }
end

local handles = engine.new_class("pixelvis_handle_t", TYPE_PIXELVISHANDLE)
function util.GetPixelVisibleHandle() return (engine.new_object(handles)) end

function util.PixelVisible(center, radius)
	local x, y, z = unpack_vector(center, 1)
	return (engine.pixel_visible(x, y, z, radius))
end

function util.GetSunInfo()
	local x, y, z, is_in_sight = engine.sun()
	if x then return { direction = vector(x, y, z), obstruction = is_in_sight and 1 or 0 } end
end
