-- with: practice
local brick, seconds = Material("Practice\\Brick")
assert(seconds >= 0 and brick == Material("materials/practice/brick.vmt") and not brick:IsError())
test.equal(brick:GetName(), "practice/brick")
test.equal(brick:GetShader(), "LightmappedGeneric")
test.equal(brick:Width(), 256)
test.equal(brick:GetTexture("$BumpMap"):GetName(), "practice/brick_normal")
test.equal(brick:GetFloat("$alpha"), 1)
test.equal(brick:GetFloat("$nothing"), nil)

-- The first swatch of the palette starts at 0xF4F4F0.
local corner = Material("models/practice/palette"):GetColor(0, 0)
test.near(corner.r, 0xF4, 1)
test.near(corner.b, 0xF0, 1)
test.equal(brick:GetColor(-1, 1e9).a, 0)

local missing = Material("no/such.png", "smooth")
assert(missing:IsError() and missing:Width() == 32 and missing:GetName() == "___error")

local made = CreateMaterial("Made", "UnlitGeneric", {
	["$Color"] = "{255 0 51}", ["$translucent"] = 1, ["$basetexturetransform"] = "center 0 0 scale 2 3 rotate 0 translate 4 5",
})
assert(made == Material("!made"))
test.equal(made:GetVector("$color"), Vector(1, 0, 0.2))
test.equal(made:GetInt("$flags"), 2097152)
made:SetInt("$flags", 16 + 128)
assert(made:GetInt("$additive") == 1 and made:GetInt("$translucent") == 0)
local matrix = made:GetMatrix("$basetexturetransform")
test.equal(matrix:GetField(2, 2), 3)
test.equal(matrix:GetTranslation(), Vector(4, 5, 0))
matrix:SetField(1, 2, 0.5)
made:SetMatrix("$basetexturetransform", matrix)
test.equal(made:GetMatrix("$basetexturetransform"), matrix)
made:SetUndefined("$translucent")
test.equal(made:GetInt("$translucent"), nil)
test.equal(made:GetKeyValues()["$color"], Vector(1, 0, 0.2))
test.fails("IMaterial expected", render.SetMaterial, 5)

local binds = 0
matproxy.Add({
	name = "Counting",
	init = function(self, _, values) self.into, self.step = values.resultvar, values.step end,
	bind = function(self, material)
		binds = binds + self.step
		material:SetFloat(self.into, binds)
	end,
})
local proxied = CreateMaterial("proxied", "UnlitGeneric", { Proxies = { Counting = { resultVar = "$alpha", step = 0.25 } } })
test.during("HUDPaint", function()
	render.SetMaterial(proxied)
	surface.SetMaterial(proxied)
end)
test.equal(proxied:GetFloat("$alpha"), 0.5)
