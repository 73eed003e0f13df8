-- with: practice
test.during("HUDPaint", function()
	local middle = (EyePos() + EyeVector() * 100):ToScreen()
	assert(middle.visible and not (EyePos() - EyeVector()):ToScreen().visible)
	test.near(middle.x, ScrW() / 2, 0.1)
	test.near(middle.y, ScrH() / 2, 0.1)

	-- At 90 degrees, what is as far aside as ahead is on the edge.
	cam.Start3D(Vector(0, 0, 64), Angle(0, 90, 0), 90, 10, 10, 200, 100)
	local corner = Vector(-50, 50, 89):ToScreen()
	test.near(corner.x, 0, 0.01)
	test.near(corner.y, 0, 0.01)
	test.near(render.ComputePixelDiameterOfSphere(Vector(0, 100, 64), 10), 20, 0.01)
	test.near(render.GetViewSetup(true).fov, 90, 0.01)
	test.equal(render.GetViewSetup().width, 640)
	cam.End3D()

	local handle = util.GetPixelVisibleHandle()
	cam.Start3D(Vector(-900, 0, 64), Angle(89, 0, 0), 90)
	test.equal(util.PixelVisible(Vector(-900, 0, 0), 4, handle), 1)
	test.equal(util.PixelVisible(Vector(-900, 0, -40), 4, handle), 0)
	test.equal(util.PixelVisible(Vector(-900, 0, 200), 4, handle), 0)
	cam.End3D()

	local matrix = Matrix({ { 1, 2, 3, 4 }, { 5, 6, 7, 8 }, { 9, 10, 11, 12 }, { 0, 0, 0, 1 } })
	cam.PushModelMatrix(matrix)
	cam.PushModelMatrix(matrix, true)
	test.equal(cam.GetModelMatrix(), matrix * matrix)

	-- A nested view leaves the caller's clip planes alone.
	render.EnableClipping(true)
	render.RenderView({ w = 32, h = 32 })
	test.equal(render.EnableClipping(false), true)
end)

local yard, up = Vector(-900, 0, 64), Vector(0, 0, 1)
assert(render.ComputeLighting(yard, up).x > 2 * render.ComputeLighting(yard, -up).x)
assert(render.GetLightColor(yard).z > render.GetAmbientLightColor().z / 2 and render.GetAmbientLightColor().z > 0)
