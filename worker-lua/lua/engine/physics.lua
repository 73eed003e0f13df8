-- What entities do with bodies: getting them, hearing of them, and being client props.
local engine = ...
local vector, unpack_vector = engine.new_vector, engine.unpack_vector
local number, text, handle = engine.number, engine.text, engine.checked_handle
local object_of, body_of = engine.object_of, engine.body_of
local ffi, min, max, remove = engine.ffi, math.min, math.max, table.remove
local error, ipairs, pairs, select, setmetatable = error, ipairs, pairs, select, setmetatable
local frame_time, tick_interval = FrameTime, engine.library("engine").TickInterval

local ENTITY = engine.new_class("Entity")
local get_solid, set_solid, set_move_type = ENTITY.GetSolid, ENTITY.SetSolid, ENTITY.SetMoveType
local set_bounds, next = ENTITY.SetCollisionBounds, next
local SOLID_NONE, SOLID_BBOX, SOLID_OBB, SOLID_VPHYSICS, MOVETYPE_VPHYSICS = 0, 2, 3, 6, 6
local MOST_POINTS = 3 * 2 ^ 16

-- The entities that scripts have given a body, oldest first, and what each has asked for.
local simulated, wishes = {}, setmetatable({}, { __mode = "k" })

local function wishes_of(self)
	wishes[self] = wishes[self] or {}
	return wishes[self]
end

function ENTITY:GetPhysicsObject() return body_of(handle(self), 0) or engine.null_body end
function ENTITY:GetPhysicsObjectNum(limb) return (body_of(handle(self), number(limb, 1))) end
function ENTITY:GetPhysicsObjectCount() return select(2, engine.bodies(handle(self))) or 0 end
function ENTITY:PhysicsDestroy() engine.destroy_bodies(handle(self)) end

local function finish(self, is_made, surface, solidity)
	if not is_made then return false end
	local body, wish = body_of(handle(self), 0), wishes_of(self)
	if surface then body:SetMaterial(surface) end
	engine.update_drag(body)
	engine.hold_if_networked(self)
	set_solid(self, solidity or SOLID_VPHYSICS)
	set_move_type(self, MOVETYPE_VPHYSICS)
	simulated[#simulated + 1] = not wish.is_listed and self or nil
	wish.is_listed = true
	return true
end

local function init_box(self, low, high, surface, solidity)
	local x, y, z = unpack_vector(low, 1)
	return finish(self, engine.give_box_body(handle(self), x, y, z, unpack_vector(high, 2)), surface, solidity)
end

local function init(self, solidity)
	solidity = number(solidity, 1)
	if solidity == SOLID_NONE then
		engine.destroy_bodies(handle(self))
		return false
	elseif solidity == SOLID_BBOX or solidity == SOLID_OBB then
		return init_box(self, self:OBBMins(), self:OBBMaxs(), nil, solidity)
	end
	return finish(self, engine.give_model_body(handle(self)), nil, solidity)
end

ENTITY.PhysicsInit = init

function ENTITY:PhysicsInitBox(low, high, surface)
	if engine.is_vector(low) and low == high then low, high = vector(-1, -1, -1), vector(1, 1, 1) end
	local is_made = init_box(self, low, high, surface, SOLID_BBOX)
	if is_made then set_bounds(self, low, high) end
	return is_made
end

function ENTITY:PhysicsInitSphere(radius, surface)
	return (finish(self, engine.give_sphere_body(handle(self), number(radius, 1)), surface, SOLID_BBOX))
end

function ENTITY:PhysicsInitStatic(solidity)
	if not init(self, solidity) then return false end
	body_of(handle(self), 0):EnableMotion(false)
	return true
end

function ENTITY:MakePhysicsObjectAShadow() engine.make_shadow(handle(self)) end

function ENTITY:PhysicsInitShadow()
	if not init(self, get_solid(self)) then return nil end
	engine.make_shadow(handle(self))
	return true
end

-- Lists of Vectors, or of vertices, as two strings of floats: every point, and each list's length.
local function pack(lists)
	local floats, counts = {}, {}
	for index, list in ipairs(lists) do
		engine.expect(list, "table", 1)
		local before = #floats
		for _, point in ipairs(list) do
			local at = #floats
			if at >= MOST_POINTS * 3 then error("bad argument #1 (too many points)", 3) end
			floats[at + 1], floats[at + 2], floats[at + 3] = unpack_vector(engine.raw_type(point) == "table" and point.pos or point, 1)
		end
		counts[index] = (#floats - before) / 3
	end
	local function packed(numbers) return (ffi.string(ffi.new("float[?]", #numbers + 1, numbers), #numbers * 4)) end
	return packed(floats), packed(counts)
end

function ENTITY:PhysicsInitConvex(points, surface)
	return (finish(self, engine.give_hull_body(handle(self), pack({ points })), surface))
end

function ENTITY:PhysicsFromMesh(corners, surface)
	return (finish(self, engine.give_mesh_body(handle(self), pack({ corners })), surface))
end

function ENTITY:PhysicsInitMultiConvex(pieces, surface)
	engine.expect(pieces, "table", 1)
	return (finish(self, engine.give_hull_body(handle(self), pack(pieces)), surface))
end

-- Traces ask scripts anew each time, so only a sleeping body has to be told.
function ENTITY:CollisionRulesChanged()
	local body = body_of(handle(self), 0)
	if body then body:RecheckCollisionFilter() end
end

function ENTITY:StartMotionController() wishes_of(self).is_controlled = handle(self) end
function ENTITY:StopMotionController() wishes_of(self).is_controlled = nil end

-- Client props and gibs

engine.library("ents").CreateClientProp = function(model)
	local prop = engine.create_entity("class C_PhysPropClientside", text(model, 1, "models/error.mdl"))
	if engine.handle_of(prop) then wishes_of(prop).is_prop = true end
	return prop
end

engine.on_entity("spawned", function(self)
	if wishes[self] and wishes[self].is_prop and init(self, SOLID_VPHYSICS) then body_of(handle(self), 0):Wake() end
end)

function ENTITY:GibBreakClient(velocity)
	local at, turn = self:GetPos(), self:GetAngles()
	engine.break_model(self:GetModel() or "", at.x, at.y, at.z, turn.x, turn.y, turn.z, unpack_vector(velocity, 1))
end

-- Each frame

-- A scripted entity's own PhysicsCollide is for the server, and is not called.
local function tell_collision(owner, limb, other, speed, x, y, z, normal_x, normal_y, normal_z)
	local entity, body = object_of(owner), body_of(owner, limb)
	local callbacks = body and engine.callbacks_of(entity, "PhysicsCollide")
	if not (callbacks and next(callbacks)) then return end
	local wish, now, normal = wishes_of(entity), CurTime(), vector(normal_x, normal_y, normal_z)
	local other_body, velocity, spin = body_of(other, 0), body:GetVelocity(), body:GetAngleVelocity()
	local theirs = other_body and other_body:GetVelocity() or vector(0, 0, 0)
	local data = {
		HitPos = vector(x, y, z), HitNormal = normal, HitEntity = object_of(other), HitSpeed = normal * speed, Speed = speed,
		PhysObject = body, HitObject = other_body or engine.null_body, DeltaTime = min(now - (wish.last_hit or -1), 1),
		OurNewVelocity = velocity, OurOldVelocity = velocity + normal * (speed - (velocity - theirs):Dot(normal)),
		TheirOldVelocity = theirs, TheirNewVelocity = theirs, OurOldAngularVelocity = spin,
		TheirOldAngularVelocity = other_body and other_body:GetAngleVelocity() or vector(0, 0, 0),
	}
	wish.last_hit = now
	for _, callback in pairs(callbacks) do engine.invoke(callback, entity, data) end
end

local function tell_collisions(count, owner, ...)
	if owner == nil then return end
	if owner then tell_collision(owner, ...) end
	return tell_collisions(count + 1, engine.collision(count + 1))
end

-- Modes 1 and 2 are in the body's space, 3 and 4 in the world's. The even ones are forces.
local function control(entity, body, seconds)
	local turn, push, mode = engine.call_method(entity, "PhysicsSimulate", body, seconds)
	if not (engine.is_vector(turn) and engine.is_vector(push) and body:IsValid()) then return end
	if mode == 1 or mode == 2 then push = body:LocalToWorldVector(push) end
	if mode == 1 or mode == 3 then
		body:AddVelocity(push * seconds)
		body:AddAngleVelocity(turn * seconds)
	elseif mode == 2 or mode == 4 then
		body:ApplyForceCenter(push * seconds)
		body:ApplyTorqueCenter(body:LocalToWorldVector(turn) * seconds)
	end
end

engine.on("think", function()
	tell_collisions(0, engine.collision(0))
	local seconds = frame_time()
	engine.steer_shadows(seconds, max(seconds, tick_interval()) * 2)
	for index = #simulated, 1, -1 do
		local entity = simulated[index]
		local body = body_of(engine.handle_of(entity), 0)
		if not body then
			wishes_of(remove(simulated, index)).is_listed = false
		elseif not engine.is_physics_paused and not body:IsAsleep() then
			if wishes[entity].is_controlled then control(entity, body, seconds) end
			if body:IsValid() then engine.call_method(entity, "PhysicsUpdate", body) end
		end
	end
end)
