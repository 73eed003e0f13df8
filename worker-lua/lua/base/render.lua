-- What the game's own Lua adds to `render`.

local function material_setter(name)
	return function() render.SetMaterial(Material(name)) end
end
render.SetColorMaterial, render.SetColorMaterialIgnoreZ = material_setter("color"), material_setter("color_ignorez")

function cam.Start2D() cam.Start({ type = "2D" }) end

function cam.Start3D(origin, angles, fov, x, y, w, h, znear, zfar)
	cam.Start({ origin = origin, angles = angles, fov = fov, x = x, y = y, w = w, h = h, znear = znear, zfar = zfar })
end

function render.Model(settings, reused)
	local entity = reused or ClientsideModel(settings.model or "models/error.mdl")
	entity:SetModel(settings.model or "models/error.mdl")
	entity:SetNoDraw(true)
	entity:SetPos(settings.pos or Vector())
	entity:SetAngles(settings.angle or Angle())
	entity:DrawModel()
	if not reused then entity:Remove() end
end

local native_material = Material

function Material(name, words)
	local function digit(word) return words:find(word, 1, true) and "1" or "0" end
	local known = "vertexlitgeneric nocull alphatest mips noclamp smooth ignorez "
	return native_material(name, words and (known:gsub("(%a+) ", digit)))
end

function render.ClearRenderTarget(target, color)
	render.PushRenderTarget(target)
	render.Clear(color.r, color.g, color.b, color.a)
	render.PopRenderTarget()
end

function render.CopyTexture(source, destination)
	render.PushRenderTarget(source)
	render.CopyRenderTargetToTexture(destination)
	render.PopRenderTarget()
end

local function blur(name, source, destination, size)
	local material = Material(name)
	material:SetTexture("$basetexture", source)
	material:SetFloat("$size", size)
	render.SetRenderTarget(destination)
	render.SetMaterial(material)
	render.DrawScreenQuad()
end

-- Leaves the target in use.
function render.BlurRenderTarget(target, across, down, passes)
	for _ = 0, passes do
		blur("pp/blurx", target, render.GetBloomTex1(), across)
		blur("pp/blury", render.GetBloomTex1(), target, down)
	end
end
