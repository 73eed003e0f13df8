-- PhysObj: one body of an entity. It stays callable, but invalid, once the body is gone.
local engine = ...
local vector, angle, unpack_vector, unpack_angle = engine.new_vector, engine.new_angle, engine.unpack_vector, engine.unpack_angle
local number, property, ffi = engine.number, engine.body_property, engine.ffi
local band, bor, bnot, max, abs = bit.band, bit.bor, bit.bnot, math.max, math.abs
local error, ipairs, pairs, print, setmetatable, tostring = error, ipairs, pairs, print, setmetatable, tostring
local to_world, to_local = LocalToWorld, WorldToLocal

local SQUARE_METRES, DEGREES = 0.0254 ^ 2, 180 / math.pi
local PHYS = engine.new_class("PhysObj", 12)
local states = setmetatable({}, { __mode = "k" })
-- By entity handle: the objects of its present bodies, by limb, and their generation.
local families = {}
local null = engine.new_object(PHYS)
engine.null_body, engine.air_density = null, 2

-- An entity's body, counted from 0, or nil.
function engine.body_of(handle, limb)
	local generation, count = engine.bodies(handle)
	if not (generation and limb >= 0 and limb < count and limb % 1 == 0) then return nil end
	local family = families[handle]
	if not family or family.generation ~= generation then
		family = { generation = generation }
		families[handle] = family
	end
	if not family[limb] then
		family[limb] = engine.new_object(PHYS)
		states[family[limb]] = { handle, generation, limb, flags = 0, contents = 1, drag = 1, spin_drag = 1, has_drag = true }
	end
	return family[limb]
end

engine.on_entity("removed", function(entity) families[engine.handle_of(entity) or false] = nil end)

local function is_valid(self)
	local state = states[self]
	return state ~= nil and engine.bodies(state[1]) == state[2]
end

local function state_of(self)
	if not is_valid(self) then error("Tried to use a NULL physics object!", 3) end
	return states[self]
end

local function call(native, self, ...)
	local state = state_of(self)
	return native(state[1], state[2], state[3], ...)
end

local function getter(native, new)
	return function(self) return (new(call(native, self))) end
end

PHYS.IsValid = is_valid

function PHYS:__tostring()
	return is_valid(self) and "PhysObject [" .. tostring(self:GetEntity()) .. "]" or "[NULL PhysObject]"
end

function PHYS:GetEntity() return (engine.object_of(state_of(self)[1])) end
function PHYS:GetIndex() return state_of(self)[3] end
function PHYS:GetName() return self:GetEntity():GetModel() or "" end

-- Pose

local position, angles = getter(engine.body_position, vector), getter(engine.body_angles, angle)
local center = getter(engine.body_center, vector)
local function outward(self, way) return (vector(call(engine.body_to_world, self, unpack_vector(way, 1)))) end
local function inward(self, way) return (vector(call(engine.body_to_local, self, unpack_vector(way, 1)))) end
local function place(self, at, turn) call(engine.place_body, self, at.x, at.y, at.z, turn.x, turn.y, turn.z) end
local function checked(value, place_in_call) return (vector(unpack_vector(value, place_in_call))) end

PHYS.GetPos, PHYS.GetAngles, PHYS.LocalToWorldVector, PHYS.WorldToLocalVector = position, angles, outward, inward
function PHYS:SetPos(at) place(self, checked(at, 1), angles(self)) end
function PHYS:SetAngles(turn) place(self, position(self), angle(unpack_angle(turn, 1))) end
function PHYS:LocalToWorld(point) return position(self) + outward(self, point) end
function PHYS:WorldToLocal(point) return (inward(self, checked(point, 1) - position(self))) end
function PHYS:GetMassCenter() return (inward(self, center(self) - position(self))) end

function PHYS:GetPositionMatrix()
	local matrix = engine.new_matrix(1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1)
	matrix:SetAngles(angles(self))
	matrix:SetTranslation(position(self))
	return matrix
end

function PHYS:RotateAroundAxis(axis, degrees)
	local turn = angles(self)
	turn:RotateAroundAxis(axis, degrees)
	return turn
end

function PHYS:AlignAngles(from, to)
	local zero = vector(0, 0, 0)
	local _, relative = to_local(zero, angles(self), zero, from)
	local _, aligned = to_world(zero, relative, zero, to)
	return aligned
end

-- Motion. Scripts count spin about a body's own axes.

local velocity, spin = getter(engine.body_velocity, vector), getter(engine.body_spin, vector)
local function move(self, by, turn) call(engine.move_body, self, by.x, by.y, by.z, turn.x, turn.y, turn.z) end

PHYS.GetVelocity = velocity
function PHYS:GetAngleVelocity() return (inward(self, spin(self))) end
function PHYS:SetVelocity(to) move(self, checked(to, 1), spin(self)) end
function PHYS:AddVelocity(by) move(self, velocity(self) + checked(by, 1), spin(self)) end
function PHYS:SetAngleVelocity(to) move(self, velocity(self), outward(self, to)) end
function PHYS:AddAngleVelocity(by) move(self, velocity(self), spin(self) + outward(self, by)) end
PHYS.SetVelocityInstantaneous, PHYS.SetAngleVelocityInstantaneous = PHYS.SetVelocity, PHYS.SetAngleVelocity
function PHYS:GetVelocityAtPoint(at) return velocity(self) + spin(self):Cross(checked(at, 1) - center(self)) / DEGREES end
function PHYS:ApplyForceCenter(impulse) call(engine.push_body, self, unpack_vector(impulse, 1)) end
function PHYS:ApplyTorqueCenter(impulse) call(engine.twist_body, self, unpack_vector(impulse, 1)) end

function PHYS:ApplyForceOffset(impulse, at)
	local x, y, z = unpack_vector(impulse, 1)
	call(engine.push_body, self, x, y, z, unpack_vector(at, 2))
end

local function force_offset(self, impulse, at)
	impulse = checked(impulse, 1)
	return impulse, (checked(at, 2) - center(self)):Cross(impulse) * (SQUARE_METRES * DEGREES)
end
PHYS.CalculateForceOffset = force_offset

function PHYS:CalculateVelocityOffset(impulse, at)
	local linear, torque = force_offset(self, impulse, at)
	local turn = vector(call(engine.body_response, self, torque.x, torque.y, torque.z))
	return linear / call(property, self, "mass"), inward(self, turn)
end

function PHYS:Wake() call(engine.wake_body, self, true) end
function PHYS:Sleep() call(engine.wake_body, self, false) end
function PHYS:IsAsleep() return not call(engine.body_is_awake, self) end
function PHYS:IsPenetrating() return (call(engine.body_is_penetrating, self)) end
-- Every step asks anew what collides, once a body is awake.
PHYS.RecheckCollisionFilter = PHYS.Wake

-- Shadows, and steering

local function steer(self, at, turn, seconds)
	call(engine.steer_body, self, at.x, at.y, at.z, turn.x, turn.y, turn.z, seconds)
end

-- The bodies that are on their way to where UpdateShadow sent them.
local chasing = {}

function PHYS:UpdateShadow(at, turn, seconds)
	local state = state_of(self)
	state.goal, state.goal_angles, state.seconds = checked(at, 1), angle(unpack_angle(turn, 2)), number(seconds, 3, 0)
	chasing[#chasing + 1] = not state.is_chasing and self or nil
	state.is_chasing = true
end

function PHYS:GetShadowPos() return (checked(state_of(self).goal or position(self), 1)) end
function PHYS:GetShadowAngles() return (angle(unpack_angle(state_of(self).goal_angles or angles(self), 1))) end

-- `least` is the shortest time in which a body can be stopped again.
function engine.steer_shadows(seconds, least)
	for index = #chasing, 1, -1 do
		local self = chasing[index]
		local state = states[self]
		state.is_chasing = is_valid(self)
		if state.is_chasing then
			steer(self, state.goal, state.goal_angles, max(state.seconds, least))
			state.seconds = state.seconds - seconds
			state.is_chasing = velocity(self):Length() + spin(self):Length() > 0.1
			if not state.is_chasing then move(self, vector(0, 0, 0), vector(0, 0, 0)) end
		end
		if not state.is_chasing then
			chasing[index] = chasing[#chasing]
			chasing[#chasing] = nil
		end
	end
end

local function limited(way, most)
	local length = way:Length()
	return length > most and way * (max(most, 0) / length) or way
end

function PHYS:ComputeShadowControl(wish)
	engine.expect(wish, "table", 1)
	local at, turn = checked(wish.pos or vector(0, 0, 0), 1), angle(unpack_angle(wish.angle or angle(0, 0, 0), 1))
	local far, damping = number(wish.teleportdistance, 1, 0), number(wish.dampfactor, 1, 1)
	if far > 0 and at:Distance(position(self)) > far then place(self, at, turn) end
	local old_velocity, old_spin = velocity(self), spin(self)
	steer(self, at, turn, max(number(wish.secondstoarrive, 1, 0.03), number(wish.delta or wish.deltatime, 1, 0.1)))
	local function change(old, wanted, most, most_damping)
		return old - limited(old * damping, number(most_damping, 1, 1)) + limited(wanted, number(most, 1, 1))
	end
	move(self, change(old_velocity, velocity(self), wish.maxspeed, wish.maxspeeddamp),
		change(old_spin, spin(self), wish.maxangular, wish.maxangulardamp))
end

-- Properties

for name, key in pairs({ Gravity = "gravity", Motion = "motion", Collision = "collisions" }) do
	PHYS["Is" .. name .. "Enabled"] = function(self) return call(property, self, key) == 1 end
	PHYS["Enable" .. (name == "Collision" and "Collisions" or name)] = function(self, is_on)
		call(property, self, key, is_on and 1 or 0)
	end
end

-- Shared code gives a server's entity a body and wakes it. Set free, it would fall out of its entity.
function engine.hold_if_networked(entity)
	if entity:EntIndex() >= 0 and not entity:IsRagdoll() then engine.make_shadow(engine.handle_of(entity)) end
end

function PHYS:EnableMotion(is_on)
	call(property, self, "motion", is_on and 1 or 0)
	if is_on then engine.hold_if_networked(engine.object_of(states[self][1])) end
end

PHYS.IsMoveable = PHYS.IsMotionEnabled

function PHYS:GetMass() return (call(property, self, "mass")) end
function PHYS:GetInvMass() return 1 / call(property, self, "mass") end
function PHYS:SetMass(mass) call(property, self, "mass", number(mass, 1)) end
function PHYS:GetSpeedDamping() return (call(property, self, "damping")) end
function PHYS:GetRotDamping() return (call(property, self, "rotation_damping")) end
function PHYS:GetDamping() return call(property, self, "damping"), (call(property, self, "rotation_damping")) end

function PHYS:SetDamping(linear, angular)
	call(property, self, "damping", number(linear, 1))
	call(property, self, "rotation_damping", number(angular, 2))
end

local inertia = getter(engine.body_inertia, vector)
PHYS.GetInertia = inertia
function PHYS:SetInertia(to) call(engine.set_body_inertia, self, unpack_vector(to, 1)) end

function PHYS:GetInvInertia()
	local it = inertia(self)
	return (vector(1 / it.x, 1 / it.y, 1 / it.z))
end

function PHYS:GetEnergy()
	local turn = inward(self, spin(self)) / DEGREES
	return (call(property, self, "mass") * velocity(self):LengthSqr() + (inertia(self) * turn):Dot(turn) / SQUARE_METRES) / 2
end

-- 1 lifts what it displaces, as water does.
function PHYS:SetBuoyancyRatio(ratio)
	call(property, self, "buoyancy", number(ratio, 1) * call(engine.body_measures, self) * 0.0164 / call(property, self, "mass"))
end

local function set_drag(self, key, value)
	local state = state_of(self)
	state[key] = value
	local air = state.has_drag and engine.air_density / 2 or 0
	call(property, self, "drag", state.drag * air)
	call(property, self, "spin_drag", state.spin_drag * air)
end

function PHYS:IsDragEnabled() return state_of(self).has_drag end
function PHYS:EnableDrag(is_on) set_drag(self, "has_drag", not not is_on) end
function PHYS:SetDragCoefficient(drag) set_drag(self, "drag", abs(number(drag, 1))) end
function PHYS:SetAngleDragCoefficient(drag) set_drag(self, "spin_drag", abs(number(drag, 1))) end

-- Applies the air's density to one body, or to all that scripts know.
function engine.update_drag(only)
	for self, state in pairs(only and { [only] = states[only] } or states) do
		if is_valid(self) then set_drag(self, "drag", state.drag) end
	end
end

function PHYS:GetMaterial()
	local _, surface = call(engine.body_limb, self)
	return states[self].surface or surface or "default"
end

function PHYS:SetMaterial(name)
	name = engine.text(name, 1)
	if call(engine.set_body_surface, self, name) then states[self].surface = name end
end

function PHYS:GetContents() return state_of(self).contents end
function PHYS:SetContents(contents) state_of(self).contents = number(contents, 1) end
function PHYS:HasGameFlag(flags) return band(state_of(self).flags, number(flags, 1)) ~= 0 end
function PHYS:AddGameFlag(flags) state_of(self).flags = bor(state_of(self).flags, number(flags, 1)) end
function PHYS:ClearGameFlag(flags) state_of(self).flags = band(state_of(self).flags, bnot(number(flags, 1))) end

-- Shape

function PHYS:GetVolume() return (call(engine.body_measures, self)) end

function PHYS:GetAABB()
	local _, x, y, z, far_x, far_y, far_z = call(engine.body_measures, self)
	return vector(x, y, z), (vector(far_x, far_y, far_z))
end

local function convexes(self)
	local pieces = { call(engine.body_triangles, self) }
	for index, packed in ipairs(pieces) do
		local floats, corners = ffi.cast("const float *", packed), {}
		for at = 0, #packed / 4 - 3, 3 do corners[at / 3 + 1] = { pos = vector(floats[at], floats[at + 1], floats[at + 2]) } end
		pieces[index] = corners
	end
	return pieces
end
PHYS.GetMeshConvexes = convexes

local function corners_of(self)
	local all = {}
	for _, piece in ipairs(convexes(self)) do
		for _, corner in ipairs(piece) do all[#all + 1] = corner end
	end
	return all
end
PHYS.GetMesh = corners_of

function PHYS:GetSurfaceArea()
	local all, area = corners_of(self), 0
	for at = 1, #all, 3 do area = area + (all[at + 1].pos - all[at].pos):Cross(all[at + 2].pos - all[at].pos):Length() / 2 end
	return area
end

function PHYS:OutputDebugInfo()
	print(self, self:GetName())
	for _, name in ipairs({ "Mass", "Inertia", "Velocity", "AngleVelocity", "Damping", "Material", "Volume" }) do
		print(name, PHYS["Get" .. name](self))
	end
end
