-- An entity's face: flex controllers and eyes.
local engine = ...
local ENTITY = engine.new_class("Entity")
local about, handle, number, select = engine.about_flex, engine.checked_handle, engine.number, select

local pulled, manipulator = setmetatable({}, { __mode = "k" }), engine.prop("FlexManipulator", "entity")

function ENTITY:GetFlexNum() return engine.flex_count(handle(self)) or 0 end
function ENTITY:GetFlexIDByName(name) return (engine.find_flex(handle(self), engine.text(name, 1))) end
function ENTITY:GetFlexName(flex) return (about(handle(self), number(flex, 1))) end
function ENTITY:GetFlexType(flex) return (select(2, about(handle(self), number(flex, 1)))) end
function ENTITY:GetFlexWeight(flex) return engine.flex_weight(handle(self), number(flex, 1)) or 0 end
function ENTITY:GetFlexScale() return engine.flex_scale(handle(self)) or 1 end
function ENTITY:HasFlexManipulatior() return pulled[self] or engine.handle_of(manipulator(self)) ~= nil end

function ENTITY:GetFlexBounds(flex)
	local _, _, least, most = about(handle(self), number(flex, 1))
	return least or 0, most or 0
end

function ENTITY:SetFlexWeight(flex, weight)
	engine.set_flex_weight(handle(self), number(flex, 1), number(weight, 2))
	pulled[self] = true
end

function ENTITY:SetFlexScale(scale)
	engine.set_flex_scale(handle(self), number(scale, 1))
	pulled[self] = true
end

-- A ragdoll's target is relative to its eyes.
function ENTITY:SetEyeTarget(target)
	engine.set_eye_target(handle(self), engine.has_table(self, "DT_Ragdoll"), engine.unpack_vector(target, 1))
end
