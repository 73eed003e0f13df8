-- ModelImage and AvatarImage. A model's icon is the install's picture, or is drawn once into a shared target.
local engine = ...
local panels, PANEL, vector, angle = engine.panels, FindMetaTable("Panel"), engine.new_vector, engine.new_angle
local state_of, set_color, set_material = panels.state_of, engine.set_draw_color, engine.set_material
local picture, picture_part, rect = surface.DrawTexturedRect, surface.DrawTexturedRectUV, surface.DrawRect
local find_material, create_material, create_target = Material, CreateMaterial, GetRenderTargetEx
local byte, gsub, lower, upper, match = string.byte, string.gsub, string.lower, string.upper, string.match
local floor, min, pairs, tostring, type = math.floor, math.min, pairs, tostring, engine.raw_type
local globals, render, cam = _G, render, cam

-- Twice the usual size of an icon, which smooths its edges.
local CELL, PAGE, PAGE_LIMIT = 128, 1024, 16
local ACROSS = PAGE / CELL
local ICONS_IN_A_FRAME = 3
local ABSENT = "gui/absent_model.png"
local CLAMPED, LITERAL_SIZE, SEPARATE_DEPTH, RGBA8888 = 4 + 8, 8, 1, 0
-- From the front, the back, the right, the left, above and below.
local LIGHT = { 1.3, 0.4, 0.5, 0.8, 1.9, 0.25 }

-- A cell has a `key`, and the frame in which it was last `used`.
local pages, cells, by_key, wanted = {}, {}, {}, {}

function engine.forget_icons()
	for key, cell in pairs(by_key) do by_key[key], cell.key, cell.used = nil, nil, 0 end
end

local function new_cell()
	local number, place = floor(#cells / ACROSS ^ 2) + 1, #cells % ACROSS ^ 2
	if not pages[number] then
		local name = "_rt_model_icons" .. number
		local target = create_target(name, PAGE, PAGE, LITERAL_SIZE, SEPARATE_DEPTH, CLAMPED, 0, RGBA8888)
		local values = { ["$basetexture"] = name, ["$translucent"] = 1, ["$vertexcolor"] = 1, ["$vertexalpha"] = 1 }
		pages[number] = { target = target, id = engine.material_id(create_material(name, "UnlitGeneric", values)) }
	end
	cells[#cells + 1] = { page = pages[number], x = place % ACROSS * CELL, y = floor(place / ACROSS) * CELL, used = 0 }
	return cells[#cells]
end

-- A new cell, or the one unseen for longest. Nothing if all are on the screen.
local function free_cell()
	local oldest = cells[1]
	for index = 2, #cells do
		if cells[index].used < oldest.used then oldest = cells[index] end
	end
	if (not oldest or oldest.key) and #cells < PAGE_LIMIT * ACROSS ^ 2 then return (new_cell()) end
	if oldest.used >= panels.frame_number - 1 then return end
	if oldest.key then by_key[oldest.key] = nil end
	return oldest
end

-- The game's Lua knows good views of many models.
local function view_of(model)
	local view = engine.call_library(nil, "PositionSpawnIcon", model, vector(0, 0, 0))
	if type(view) == "table" and view.origin and view.angles then return view end
	local low, high = model:GetRenderBounds()
	local angles, radius = angle(25, 220, 0), (high - low):Length() / 2
	return { origin = (low + high) / 2 - angles:Forward() * (radius * 4 + 1), angles = angles, fov = 30 }
end

local function draw_model(cell, model, view)
	render.PushRenderTarget(cell.page.target, cell.x, cell.y, CELL, CELL)
	render.Clear(0, 0, 0, 0, true)
	cam.Start({
		type = "3D", x = cell.x, y = cell.y, w = CELL, h = CELL, aspect = 1, origin = view.origin, angles = view.angles,
		fov = view.fov or 30, znear = view.znear or 1, zfar = view.zfar or 30000,
	})
	render.SuppressEngineLighting(true)
	for side, light in ipairs(LIGHT) do render.SetModelLighting(side - 1, light, light, light) end
	model:DrawModel()
end

local function draw_icon(cell, state)
	local own = state.view and state.view.ent
	local model = own and own:IsValid() and own or globals.ClientsideModel(state.model)
	if not model then return end
	if model ~= own then
		model:SetNoDraw(true)
		model:SetSkin(state.skin)
		if state.body ~= "" then model:SetBodyGroups(state.body) end
	end
	local scope = engine.begin_scope()
	engine.invoke(draw_model, cell, model, state.view or view_of(model))
	engine.end_scope(scope)
	if model ~= own then model:Remove() end
end

function panels.render_icons()
	for index = 1, #wanted do
		local state = wanted[index]
		local cell = by_key[state.key] or free_cell()
		wanted[index] = nil
		if cell and (not cell.key or cell.key ~= state.key or state.is_stale) then
			by_key[state.key], cell.key, cell.used, state.is_stale = cell, state.key, panels.frame_number, false
			engine.invoke(draw_icon, cell, state)
		end
	end
end

local function paint_model(_, state, width, height)
	set_color(255, 255, 255)
	if state.picture == nil and state.model then
		local name = "spawnicons/" .. gsub(state.model, "%.mdl$", "") .. (state.skin > 0 and "_skin" .. state.skin or "")
		state.picture = state.body == "" and engine.has_picture(name .. ".png") and name .. ".png"
		if not state.picture and engine.file_about(state.model, "GAME") == nil then state.picture = ABSENT end
	end
	if state.picture then
		state.material = state.material or engine.material_id((find_material(state.picture, "smooth")))
		set_material(state.material)
		return picture(0, 0, width, height)
	end
	local cell, side = by_key[state.key], min(width, height)
	if state.key and (not cell or state.is_stale) and #wanted < ICONS_IN_A_FRAME then wanted[#wanted + 1] = state end
	if not cell then
		set_color(128, 128, 128, 40)
		return rect(4, 4, width - 8, height - 8)
	end
	cell.used = panels.frame_number
	set_material(cell.page.id)
	picture_part((width - side) / 2, (height - side) / 2, side, side, cell.x / PAGE, cell.y / PAGE, (cell.x + CELL) / PAGE,
		(cell.y + CELL) / PAGE)
end

panels.classes.modelimage = { name = "ModelImage", paint = paint_model }

function PANEL:SetModel(model, skin, body)
	local state = state_of(self)
	state.model, state.skin = gsub(lower(engine.text(model, 1)), "\\", "/"), floor(engine.number(skin, 2, 0))
	state.body = type(body) == "string" and match(body, "^%w*[1-9]") or ""
	state.key = state.model .. " " .. state.skin .. " " .. state.body
	state.picture, state.material, state.view = nil, nil, nil
end

function PANEL:SetSpawnIcon(name)
	local state = state_of(self)
	state.picture, state.material = gsub(engine.text(name, 1), "^materials/", ""), nil
end

local function rebuild(panel, view)
	local state = state_of(panel)
	state.is_stale, state.picture, state.view = true, false, view
end
function PANEL:RebuildSpawnIcon() rebuild(self) end

function PANEL:RebuildSpawnIconEx(data)
	engine.expect(data, "table", 1)
	rebuild(self, { origin = data.cam_pos, angles = data.cam_ang, fov = data.cam_fov, ent = data.ent })
end

-- No avatar is fetched. A player gets their initial, on a colour that comes from their name.
local TINTS = { { 66, 133, 214 }, { 58, 158, 108 }, { 206, 118, 52 }, { 150, 98, 196 }, { 196, 78, 98 }, { 46, 150, 166 } }
for size = 8, 128, 8 do surface.CreateFont("Avatar" .. size, { size = size, weight = 700 }) end

local function paint_avatar(_, state, width, height)
	local tint, initial = state.tint or TINTS[1], state.initial or "?"
	set_color(tint[1], tint[2], tint[3])
	rect(0, 0, width, height)
	local font = "Avatar" .. min(128, 8 + floor(min(width, height) / 12) * 8)
	local text_width, text_height = engine.label_size(initial, font)
	engine.label_paint(initial, font, width, false, (width - text_width) / 2, (height - text_height) / 2, 255, 255, 255)
end

panels.classes.avatarimage = { name = "AvatarImage", paint = paint_avatar }

local function name_avatar(panel, name, initial)
	local state, sum = state_of(panel), 0
	for index = 1, min(#name, 64) do sum = sum + byte(name, index) end
	state.tint, state.initial = TINTS[sum % #TINTS + 1], initial and upper(initial)
end

function PANEL:SetPlayer(player)
	local name = player and player:IsValid() and player.Nick and tostring(player:Nick()) or ""
	name_avatar(self, name, match(name, "[%w\194-\244][\128-\191]*"))
end

function PANEL:SetSteamID(id) name_avatar(self, tostring(id)) end
