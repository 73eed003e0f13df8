-- What an entity looks like: its model and body groups, colour, materials, scale and effects.
local engine = ...
local ENTITY = engine.new_class("Entity")
local handle, number, text, vector = engine.checked_handle, engine.number, engine.text, engine.new_vector
local prop, prop_setter, now = engine.prop, engine.prop_setter, CurTime
local band, bnot, bor, lshift, rshift = bit.band, bit.bnot, bit.bor, bit.lshift, bit.rshift
local floor, lower, max, min, sqrt, sub = math.floor, string.lower, math.max, math.min, math.sqrt, string.sub
local ipairs, next, select, tonumber = ipairs, next, select, tonumber

local SUBMATERIALS = 32

engine.accessors(ENTITY, {
	RenderMode = { "m_nRenderMode", "int" }, RenderFX = { "m_nRenderFX", "int" }, Skin = { "m_nSkin", "int" },
})

local model_of = engine.remembered(function(known) return engine.model_of(known) or false end)
function ENTITY:GetModel() return model_of(self) or nil end
function ENTITY:SetModel(name) engine.set_model(handle(self), text(name, 1)) end
ENTITY.SetModelName = ENTITY.SetModel

local function facts(self) return { engine.model_facts(handle(self)) } end

local function corners(list, first)
	if not list[first] then return nil end
	return vector(list[first], list[first + 1], list[first + 2]), vector(list[first + 3], list[first + 4], list[first + 5])
end

function ENTITY:SkinCount() return facts(self)[1] or 0 end
function ENTITY:GetNumBodyGroups() return facts(self)[2] or 0 end
function ENTITY:GetModelContents() return facts(self)[3] or 0 end

function ENTITY:GetModelBounds()
	local least, most = corners(facts(self), 4)
	if least then return least, most end
	return ENTITY.GetCollisionBounds(self)
end

function ENTITY:GetModelRenderBounds()
	local least, most = corners(facts(self), 10)
	if least then return least, most end
	return ENTITY.GetCollisionBounds(self)
end

function ENTITY:GetModelRadius()
	local least, most = corners(facts(self), 4)
	if not least then return 0 end
	return (sqrt(max(-least.x, most.x) ^ 2 + max(-least.y, most.y) ^ 2 + max(-least.z, most.z) ^ 2))
end

function ENTITY:GetSubModels()
	local list = { engine.included_models(handle(self)) }
	for place, name in ipairs(list) do list[place] = { id = place - 1, name = name } end
	return list
end

local function body_part(self, id) return engine.body_part(handle(self), number(id, 1)) end

function ENTITY:GetBodygroupName(id) return body_part(self, id) or "" end
function ENTITY:GetBodygroupCount(id) return max(select("#", body_part(self, id)) - 2, 0) end

function ENTITY:GetBodygroup(id)
	local _, shown = body_part(self, id)
	return shown or 0
end

function ENTITY:SetBodygroup(id, submodel) engine.select_submodel(handle(self), number(id, 1), number(submodel, 2)) end

function ENTITY:SetBodyGroups(digits)
	digits = text(digits, 1)
	for place = 1, min(#digits, facts(self)[2] or 0) do
		engine.select_submodel(handle(self), place - 1, tonumber(sub(digits, place, place), 36) or 0)
	end
end

function ENTITY:FindBodygroupByName(name)
	for id = 0, (facts(self)[2] or 0) - 1 do
		if lower((body_part(self, id))) == lower(text(name, 1)) then return id end
	end
	return -1
end

function ENTITY:GetBodyGroups()
	local list = {}
	for id = 0, (facts(self)[2] or 0) - 1 do
		local part, submodels = { body_part(self, id) }, {}
		for place = 3, #part do submodels[place - 3] = part[place] end
		list[id + 1] = { id = id, name = part[1], num = #part - 2, submodels = submodels }
	end
	return list
end

local color_of, set_color = prop("m_clrRender", "int"), prop_setter("m_clrRender", "int")

function ENTITY:GetColor4Part()
	local color = color_of(self)
	if color == 0 and not engine.has_prop(self, "m_clrRender") then color = -1 end
	return band(color, 255), band(rshift(color, 8), 255), band(rshift(color, 16), 255), (rshift(color, 24))
end

local function channel(value, position)
	return (lshift(floor(min(max(number(value, position, 255), 0), 255)), 8 * position - 8))
end

function ENTITY:SetColor4Part(red, green, blue, alpha)
	set_color(self, bor(channel(red, 1), channel(green, 2), channel(blue, 3), channel(alpha, 4)))
end

local material_of, set_material = prop("m_OverrideMaterial", "text"), prop_setter("m_OverrideMaterial", "text")
local submaterial_of, set_submaterial = prop("m_OverrideSubMaterials", "text"), prop_setter("m_OverrideSubMaterials", "text")

function ENTITY:GetMaterial() return (material_of(self)) end
function ENTITY:SetMaterial(name) set_material(self, name or "") end

local function is_slot(slot) return slot >= 0 and slot < SUBMATERIALS end
function ENTITY:GetSubMaterial(slot) return is_slot(number(slot, 1)) and submaterial_of(self, floor(slot)) or "" end

function ENTITY:SetSubMaterial(slot, name)
	if slot ~= nil then
		if is_slot(number(slot, 1)) then set_submaterial(self, name or "", floor(slot)) end
		return
	end
	for each = 0, SUBMATERIALS - 1 do
		if submaterial_of(self, each) ~= "" then set_submaterial(self, "", each) end
	end
end

local scale_of = engine.remembered(function(known) return tonumber((engine.read_prop(known, "m_flModelScale"))) or 1 end)
local set_scale, growing = prop_setter("m_flModelScale", "float"), {}
function ENTITY:GetModelScale() return (scale_of(self)) end

function ENTITY:SetModelScale(scale, seconds)
	scale, seconds = number(scale, 1), number(seconds, 2, 0)
	growing[self] = seconds > 0 and { from = scale_of(self), to = scale, start = now(), seconds = seconds } or nil
	if not growing[self] then set_scale(self, scale) end
end

engine.on("frame", function()
	for object, growth in next, growing do
		local part = min((now() - growth.start) / growth.seconds, 1)
		local is_there = engine.living_row(object)
		if is_there then set_scale(object, growth.from + (growth.to - growth.from) * max(part, 0)) end
		if part == 1 or not is_there then growing[object] = nil end
	end
end)

function ENTITY:EnableMatrix(kind, matrix)
	if text(kind, 1) == "RenderMultiply" then engine.set_entity_matrix(handle(self), engine.unpack_matrix(matrix, 2)) end
end

function ENTITY:DisableMatrix(kind)
	if text(kind, 1) == "RenderMultiply" then engine.set_entity_matrix(handle(self)) end
end

local effects_of, set_effects = prop("m_fEffects", "int"), prop_setter("m_fEffects", "int")

local function switch(self, effects, is_on)
	set_effects(self, is_on and bor(effects_of(self), effects) or band(effects_of(self), bnot(effects)))
end

function ENTITY:GetEffects() return (effects_of(self)) end
function ENTITY:AddEffects(effects) switch(self, number(effects, 1), true) end
function ENTITY:RemoveEffects(effects) switch(self, number(effects, 1), false) end
function ENTITY:IsEffectActive(effects) return band(effects_of(self), number(effects, 1)) ~= 0 end
function ENTITY:GetNoDraw() return band(effects_of(self), EF_NODRAW) ~= 0 end
function ENTITY:SetNoDraw(is_hidden) switch(self, EF_NODRAW, is_hidden) end
function ENTITY:DrawShadow(is_cast) switch(self, EF_NOSHADOW, not is_cast) end
function ENTITY:CreateShadow() switch(self, EF_NOSHADOW, false) end
function ENTITY:DestroyShadow() switch(self, EF_NOSHADOW, true) end

-- Shadows are made anew in each frame, so none is ever out of date.
function ENTITY:MarkShadowAsDirty() handle(self) end
ENTITY.UpdateShadow = ENTITY.MarkShadowAsDirty
