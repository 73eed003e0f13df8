-- The particle systems of `.pcf` files: CNewParticleEffect, and the functions that start and stop them.
local engine = ...
local ENTITY, SYSTEM = engine.new_class("Entity", 9), engine.new_class("CNewParticleEffect", TYPE_PARTICLESYSTEM)
local util, handle, handle_of, table_of = engine.library("util"), engine.checked_handle, engine.handle_of, engine.table_of
local xyz, number, text = engine.unpack_vector, engine.number, engine.text
local error, ipairs, pairs, type, NULL = error, ipairs, pairs, engine.raw_type, NULL

local FOLLOW, AT_POINT, CUSTOM = PATTACH_ABSORIGIN_FOLLOW, PATTACH_POINT_FOLLOW, PATTACH_CUSTOMORIGIN
local ZERO = engine.new_vector(0, 0, 0)
local states = setmetatable({}, { __mode = "k" })

local function state_of(system) return states[system] or error("Tried to use a NULL CNewParticleEffect!", 3) end

local function attach(system, point, entity, how, attachment, offset)
	if type(attachment) == "string" then attachment = ENTITY.LookupAttachment(entity, attachment) end
	engine.attach_point(state_of(system).id, number(point, 1), handle(entity), number(how, 3, FOLLOW), number(attachment, 4, 0),
		xyz(offset or ZERO, 5))
end

local function place(system, point, at) engine.place_point(state_of(system).id, number(point, 1), xyz(at, 2)) end

local function turn(system, point, facing)
	engine.turn_point(state_of(system).id, number(point, 1), engine.unpack_angle(facing, 2))
end

local function start(name, owner)
	local system = engine.new_object(SYSTEM)
	states[system] = { id = engine.start_system(text(name, 1), handle_of(owner)), name = name, owner = owner, axes = {} }
	return system
end

engine.library("game").AddParticles = function(path) engine.add_particle_file(text(path, 1)) end
-- Every system of the files that were added can play at once.
function PrecacheParticleSystem(name) text(name, 1) end

function CreateParticleSystem(entity, name, how, attachment, offset)
	handle(entity)
	local system = start(name, entity)
	attach(system, 0, entity, how, attachment, offset)
	return system
end
local create = CreateParticleSystem

function CreateParticleSystemNoEntity(name, at, facing)
	local system = start(name, NULL)
	place(system, 0, at)
	place(system, 1, at)
	if facing then turn(system, 0, facing) end
	return system
end

function ParticleEffectAttach(name, how, entity, attachment) create(entity, name, how, attachment) end

function ParticleEffect(name, at, facing, parent)
	local x, y, z = xyz(at, 2)
	if not table_of(parent) then return engine.burst(text(name, 1), x, y, z, x, y, z, engine.unpack_angle(facing, 3)) end
	local system = create(parent, name, CUSTOM, 0, at)
	turn(system, 0, facing)
end

function ENTITY:CreateParticleEffect(name, attachment, points)
	if type(attachment) == "table" then attachment, points = 0, attachment end
	local system = create(self, name, (attachment or 0) > 0 and AT_POINT or FOLLOW, attachment)
	for point, it in ipairs(points or {}) do
		if table_of(it.entity) then
			attach(system, point - 1, it.entity, it.attachtype or FOLLOW, attachment, it.position)
		elseif it.position then
			place(system, point - 1, it.position)
		end
	end
	return system
end

function util.ParticleTracerEx(name, from, to, _, index, attachment)
	local entity = number(attachment, 6, 0) > 0 and engine.object_of(engine.entity_at(number(index, 5))) or NULL
	if entity ~= NULL then from = engine.new_vector(engine.muzzle(handle(entity), attachment)) end
	local x, y, z = xyz(from, 2)
	local facing = (to - from):Angle()
	engine.burst(text(name, 1), x, y, z, to.x, to.y, to.z, facing.x, facing.y, facing.z)
end
util.ParticleTracer = util.ParticleTracerEx

function ENTITY:StopParticles() engine.stop_systems(handle(self), false) end
function ENTITY:StopAndDestroyParticles() engine.stop_systems(handle(self), true) end
function ENTITY:StopParticlesNamed(name) engine.stop_systems(handle(self), false, text(name, 1)) end
ENTITY.StopParticleEmission = ENTITY.StopParticles

SYSTEM.AddControlPoint, SYSTEM.SetControlPoint = attach, place
function SYSTEM:SetControlPointEntity(point, entity) attach(self, point, entity, FOLLOW) end

function SYSTEM:SetControlPointParent(child, parent)
	engine.parent_point(state_of(self).id, number(child, 1), number(parent, 2))
end

local function set_axis(system, point, axis, direction)
	local axes = state_of(system).axes
	local it = axes[point] or { Forward = engine.new_vector(1, 0, 0) }
	axes[point], it[axis] = it, engine.new_vector(xyz(direction, 2))
	if axis == "Right" then it.Up = direction:Cross(it.Forward) end
	turn(system, point, it.Up and it.Forward:AngleEx(it.Up) or it.Forward:Angle())
end

for axis in pairs({ Forward = true, Right = true, Up = true }) do
	SYSTEM["SetControlPoint" .. axis .. "Vector"] = function(self, point, direction) set_axis(self, point, axis, direction) end
end

function SYSTEM:SetControlPointOrientation(point, forward, _, up)
	if engine.is_angle(forward) then return turn(self, point, forward) end
	set_axis(self, point, "Forward", forward)
	set_axis(self, point, "Up", up)
end

function SYSTEM:GetEffectName() return state_of(self).name end
function SYSTEM:GetOwner() return state_of(self).owner end
function SYSTEM:GetHighestControlPoint() return (select(2, engine.system_state(state_of(self).id))) or 0 end
function SYSTEM:IsValid() return states[self] ~= nil and engine.system_state(states[self].id) ~= nil end
function SYSTEM:IsFinished() return not engine.system_state(state_of(self).id) end
function SYSTEM:StartEmission() engine.run_system(state_of(self).id, true, false) end
function SYSTEM:Restart() engine.run_system(state_of(self).id, true, true) end
function SYSTEM:StopEmission(_, clears) engine.run_system(state_of(self).id, false, clears) end
function SYSTEM:StopEmissionAndDestroyImmediately() engine.destroy_system(state_of(self).id) end
function SYSTEM:SetShouldDraw(is_drawn) engine.hide_system(state_of(self).id, not is_drawn) end
function SYSTEM:SetIsViewModelEffect(is_in_view) state_of(self).is_in_view = is_in_view == true end
function SYSTEM:IsViewModelEffect() return state_of(self).is_in_view == true end
