-- Entities that scripts draw: DrawModel, and the callbacks that stand in for it.
local engine = ...
local ENTITY = engine.new_class("Entity", 9)
local begin_scope, end_scope, fire, invoke = engine.begin_scope, engine.end_scope, engine.fire, engine.invoke
local handle_of, object_of, metatable_of = engine.handle_of, engine.object_of, engine.debug.getmetatable
local table_of, draw_mesh, is_player = engine.table_of or ENTITY.GetTable, engine.new_class("IMesh").Draw, ENTITY.IsPlayer
local enable_clipping, push_matrix, set_material = render.EnableClipping, cam.PushModelMatrix, render.SetMaterial
local bor, error, ipairs, next, select, type, unpack = bit.bor, error, ipairs, next, select, engine.raw_type, unpack

local OPAQUE, TRANSLUCENT, BOTH, OTHER = RENDERGROUP_OPAQUE, RENDERGROUP_TRANSLUCENT, RENDERGROUP_BOTH, RENDERGROUP_OTHER
local SOLID_FLAGS, TRANSLUCENT_FLAGS = STUDIO_RENDER, bor(STUDIO_RENDER, STUDIO_TRANSPARENCY)
local WEAPON, SWEPT_A_FRAME, NONE = engine.new_class("Weapon", 9, "Entity"), 32, {}
-- How far the drawing of an entity has got, so that DrawModel in a callback goes on from there.
local IN_OVERRIDE, IN_CALLBACK = 1, 2
local progress, clips, render_groups = {}, setmetatable({}, { __mode = "k" }), setmetatable({}, { __mode = "k" })

local function handle(entity) return handle_of(entity) or error("Tried to use a NULL entity!", 3) end

function engine.script_entity(entity) engine.leave_to_scripts(handle(entity)) end
-- The one that a client's entity was made with.
function engine.set_render_group(entity, group) render_groups[entity] = group end

local function render_group(entity)
	local group = (table_of(entity) or NONE).RenderGroup or render_groups[entity]
	return type(group) == "number" and group or engine.is_faded(handle(entity)) and TRANSLUCENT or OPAQUE
end
ENTITY.GetRenderGroup = render_group

-- The names of each model's materials.
local materials_of = setmetatable({}, { __index = function(known, model)
	known[model] = { engine.model_materials(model) }
	return known[model]
end })

function ENTITY:GetMaterials() return { unpack(materials_of[engine.drawn_names(handle(self))]) } end

local function visit_material(name, entity, is_drawn)
	local material, is_custom = engine.proxied_material(name)
	if material and is_drawn then engine.run_proxies(material, engine.proxies_of(material), entity) end
	if is_custom and not is_drawn then engine.script_entity(entity) end
end

-- Runs the proxies that scripts have for its materials, or else leaves it to scripts if there are any.
local function visit_materials(entity, is_drawn, model, ...)
	for _, name in ipairs(model and materials_of[model] or NONE) do visit_material(name, entity, is_drawn) end
	for index = 1, select("#", ...) do visit_material((select(index, ...)), entity, is_drawn) end
end

local function draw_render_mesh(entity, given)
	local scope = begin_scope()
	engine.push_entity_matrix(handle(entity))
	if given.Matrix then push_matrix(given.Matrix, true) end
	set_material(given.Material)
	draw_mesh(given.Mesh)
	end_scope(scope)
end

-- Outfits have a budget of triangles.
function engine.may_draw_model() return true end
function engine.may_draw_triangles() return true end

local function draw_model(entity, has_own_color)
	local fields = table_of(entity)
	local given = fields and fields.GetRenderMesh and invoke(fields.GetRenderMesh, entity)
	if type(given) == "table" then return draw_render_mesh(entity, given) end
	engine.note_model_drawn()
	if not handle_of(entity) or not engine.may_draw_model(handle_of(entity)) then return end
	engine.build_bones(handle_of(entity))
	if not handle_of(entity) then return end
	visit_materials(entity, true, engine.drawn_names(handle_of(entity)))
	local color = fields and fields.GetPlayerColor and invoke(fields.GetPlayerColor, entity)
	if not engine.is_vector(color) then color = NONE end
	if handle_of(entity) then engine.draw_entity(handle_of(entity), has_own_color, color.x, color.y, color.z) end
end
function engine.draw_entity_model(entity) draw_model(entity, not progress[entity]) end

local function draw_player(player, flags)
	if fire("PrePlayerDraw", player, flags) then return end
	draw_model(player)
	fire("PostPlayerDraw", player, flags)
end

local function draw(entity, flags, is_translucent)
	local fields, before = table_of(entity), progress[entity]
	if not fields then return end
	progress[entity] = IN_CALLBACK
	if not before and fields.RenderOverride then
		progress[entity] = IN_OVERRIDE
		invoke(fields.RenderOverride, entity, flags)
	elseif before ~= IN_CALLBACK and is_player(entity) then
		invoke(draw_player, entity, flags)
	elseif not before and metatable_of(entity) == WEAPON and engine.draw_weapon then
		invoke(engine.draw_weapon, entity, flags)
	elseif not before and fields.Draw then
		invoke(is_translucent and fields.DrawTranslucent or fields.Draw, entity, flags)
	else
		progress[entity] = before
		return draw_model(entity)
	end
	progress[entity] = before
end

function ENTITY:DrawModel(flags)
	handle(self)
	draw(self, flags or SOLID_FLAGS, not progress[self] and render_group(self) == TRANSLUCENT)
end

function ENTITY:SetLOD(level) engine.set_lod(handle(self), level) end

local function clip_of(entity)
	engine.script_entity(entity)
	clips[entity] = clips[entity] or { 0, 0, 1, 0 }
	return clips[entity]
end

function ENTITY:SetRenderClipPlaneEnabled(is_on) clip_of(self).is_on = is_on end

function ENTITY:SetRenderClipPlane(normal, distance)
	local clip = clip_of(self)
	clip[4], clip[1], clip[2], clip[3] = engine.number(distance, 2), engine.unpack_vector(normal, 1)
end

local swept = 0

-- Once a frame. Entities are looked through for scripts' proxies a few at a time, over and over.
function engine.find_scripted_entities(has_proxies)
	for entity in next, progress do progress[entity] = nil end
	if engine.is_hooked("PrePlayerDraw") or engine.is_hooked("PostPlayerDraw") then engine.script_players() end
	for _ = 1, has_proxies and SWEPT_A_FRAME or 0 do
		local found, index = engine.next_entity(swept)
		swept = index or 0
		if not found then break end
		visit_materials(object_of(found), false, engine.drawn_names(found))
	end
end

-- The nearest first. The list is not kept, since a view may begin inside another.
function engine.entities_in_sight(shows_viewer)
	local count = engine.list_in_sight()
	local list = (count > 0 or shows_viewer) and {} or NONE
	for place = 1, count do list[place] = object_of(engine.in_sight(place - 1)) end
	local own = shows_viewer and engine.own_player()
	for _, entity in ipairs(list) do own = entity ~= own and own end
	if own and handle_of(own) then list[#list + 1] = own end
	return list
end

-- By entity, how many chips draw it in place of this realm.
local loans = setmetatable({}, { __mode = "k" })

function engine.lend(entity, change)
	local count = (loans[entity] or 0) + change
	loans[entity] = count > 0 and count or nil
	if handle_of(entity) then engine.script_entity(entity) end
end

local function draw_in_view(entity, is_translucent)
	if loans[entity] then return end
	local group, clip = render_group(entity), clips[entity]
	if group == OTHER or group ~= BOTH and (group == TRANSLUCENT) ~= is_translucent then return end
	engine.tint_as_entity(handle(entity))
	if clip and clip.is_on then
		enable_clipping(true)
		engine.push_clip_plane(clip[1], clip[2], clip[3], clip[4])
	end
	draw(entity, is_translucent and TRANSLUCENT_FLAGS or SOLID_FLAGS, is_translucent)
end

function engine.draw_entities(list, is_translucent)
	for place = 1, #list do
		local entity = list[is_translucent and #list + 1 - place or place]
		-- A view that an entity draws, such as a mirror's, does not show that entity.
		if table_of(entity) and not progress[entity] then
			local scope = begin_scope()
			invoke(draw_in_view, entity, is_translucent)
			end_scope(scope)
		end
	end
end

-- A model gets the light of projected textures in its one pass, so there is no other to draw it in.
function render.RenderFlashlights(draw_again) engine.expect(draw_again, "function", 1) end
