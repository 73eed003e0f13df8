-- Where an entity is, what it hangs from, its own space and its bounds.
local engine = ...
local ENTITY, ANGLE = engine.new_class("Entity"), engine.new_class("Angle")
local current, handle, handle_of = engine.row, engine.checked_handle, engine.handle_of
local vector, angle, parts, angle_parts = engine.new_vector, engine.new_angle, engine.unpack_vector, engine.unpack_angle
local forward, right, up, axes, angles_of_axes = ANGLE.Forward, ANGLE.Right, ANGLE.Up, engine.axes, engine.angles_of_axes
local to_world, to_local, is_player = LocalToWorld, WorldToLocal, ENTITY.IsPlayer
local abs, max, min, sqrt, rawget = math.abs, math.max, math.min, math.sqrt, rawget

local function position(self)
	local row = current(self)
	return (vector(row.x, row.y, row.z))
end

local function angles(self)
	local row = current(self)
	return (angle(row.pitch, row.yaw, row.roll))
end

local function velocity(self)
	local row = current(self)
	return (vector(row.speed_x, row.speed_y, row.speed_z))
end
ENTITY.GetPos, ENTITY.GetAngles, ENTITY.GetVelocity, ENTITY.GetAbsVelocity = position, angles, velocity, velocity

function ENTITY:EyePos()
	local row = current(self)
	return (vector(row.eye_x, row.eye_y, row.eye_z))
end

function ENTITY:EyeAngles()
	local row = current(self)
	return (angle(row.eye_pitch, row.eye_yaw, row.eye_roll))
end

function ENTITY:GetForward() return (forward(angles(self))) end
function ENTITY:GetRight() return (right(angles(self))) end
function ENTITY:GetUp() return (up(angles(self))) end

function ENTITY:SetPos(to) engine.set_origin(handle(self), parts(to, 1)) end
function ENTITY:SetAngles(to) engine.set_angles(handle(self), angle_parts(to, 1)) end
function ENTITY:SetAbsVelocity(to) engine.set_velocity(handle(self), parts(to, 1)) end
ENTITY.SetLocalVelocity = ENTITY.SetAbsVelocity

-- A player's is added to.
function ENTITY:SetVelocity(to)
	engine.set_velocity(handle(self), parts(is_player(self) and velocity(self) + to or to, 1))
end

local function place(x, y, z, pitch, yaw, roll) return vector(x, y, z), (angle(pitch, yaw, roll)) end
local function second(_, value) return value end
local parent_of = engine.prop("moveparent", "entity")

local function local_place(self)
	if not handle_of(parent_of(self)) then return position(self), (angles(self)) end
	return place(engine.local_place(handle(self)))
end

function ENTITY:GetLocalPos() return (local_place(self)) end
function ENTITY:GetLocalAngles() return (second(local_place(self))) end
function ENTITY:GetNetworkOrigin() return (place(engine.networked_place(handle(self)))) end
function ENTITY:GetNetworkAngles() return (second(place(engine.networked_place(handle(self))))) end

local set_local_origin = engine.prop_setter("m_vecOrigin", "vector")
local set_local_angles = engine.prop_setter("m_angRotation", "angle")

function ENTITY:SetLocalPos(to)
	if handle_of(parent_of(self)) then set_local_origin(self, to) else engine.set_origin(handle(self), parts(to, 1)) end
end

function ENTITY:SetLocalAngles(to) set_local_angles(self, to) end
ENTITY.SetNetworkOrigin, ENTITY.SetNetworkAngles = ENTITY.SetLocalPos, ENTITY.SetLocalAngles
ENTITY.GetBaseVelocity = engine.prop("m_vecBaseVelocity", "vector")
engine.accessors(ENTITY, { LocalAngularVelocity = { "m_vecAngVelocity", "angle" } })

-- The game's SetRenderOrigin and SetRenderAngles only set these fields.
local function overrule(self)
	local fields, x, y, z, pitch, yaw, roll = engine.table_of(self), nil, nil, nil, nil, nil, nil
	local origin, turn = rawget(fields, "m_RenderOrigin"), rawget(fields, "m_RenderAngles")
	if engine.is_vector(origin) then x, y, z = parts(origin) end
	if engine.is_angle(turn) then pitch, yaw, roll = angle_parts(turn) end
	engine.overrule_place(handle(self), x, y, z, pitch, yaw, roll)
end
engine.watch_field("m_RenderOrigin", overrule)
engine.watch_field("m_RenderAngles", overrule)

function ENTITY:GetParent() return (parent_of(self)) end
function ENTITY:GetChildren() return (engine.objects_of(engine.children(handle(self)))) end
local attachment_of = engine.prop("m_iParentAttachment", "int")
function ENTITY:GetParentAttachment() return (attachment_of(self)) end

local function set_parent(self, parent, attachment)
	if parent ~= nil and not engine.is_entity(parent) then engine.refuse(parent, "Entity", 1) end
	attachment = engine.number(attachment, 2, -1)
	if attachment < 0 then attachment = handle_of(parent) and attachment_of(self) or 0 end
	engine.set_parent(handle(self), handle_of(parent), attachment)
end
ENTITY.SetParent, ENTITY.SetMoveParent, ENTITY.GetMoveParent = set_parent, set_parent, ENTITY.GetParent

function ENTITY:FollowBone(parent, bone)
	ENTITY[handle_of(parent) and "AddEffects" or "RemoveEffects"](self, EF_FOLLOWBONE)
	set_parent(self, parent, bone or 0)
end

local function point_to_world(self, point)
	local row, x, y, z = current(self), parts(point, 1)
	local ahead, left, above = axes(angles(self))
	return ahead * x + left * y + above * z + vector(row.x, row.y, row.z)
end

local function point_to_local(self, point)
	local row, x, y, z = current(self), parts(point, 1)
	local ahead, left, above = axes(angles(self))
	x, y, z = x - row.x, y - row.y, z - row.z
	return (vector(x * ahead.x + y * ahead.y + z * ahead.z, x * left.x + y * left.y + z * left.z,
		x * above.x + y * above.y + z * above.z))
end
ENTITY.LocalToWorld, ENTITY.WorldToLocal = point_to_world, point_to_local

local ZERO = vector(0, 0, 0)
function ENTITY:LocalToWorldAngles(turn) return (second(to_world(ZERO, turn, ZERO, angles(self)))) end
function ENTITY:WorldToLocalAngles(turn) return (second(to_local(ZERO, turn, ZERO, angles(self)))) end

-- Its angles, after the turn that takes `from` to `to`.
function ENTITY:AlignAngles(from, to)
	local relative = second(to_local(ZERO, angles(self), ZERO, from))
	return (angles_of_axes(axes(second(to_world(ZERO, relative, ZERO, to)))))
end

local function matrix(origin, turn)
	local a, b, c = axes(turn)
	return (engine.new_matrix(a.x, b.x, c.x, origin.x, a.y, b.y, c.y, origin.y, a.z, b.z, c.z, origin.z, 0, 0, 0, 1))
end

function ENTITY:GetWorldTransformMatrix() return (matrix(position(self), angles(self))) end
function ENTITY:GetParentWorldTransformMatrix() return (matrix(place(engine.parent_place(handle(self))))) end

local function corners(x, y, z, u, v, w) return vector(x, y, z), (vector(u, v, w)) end

local boxes = engine.remembered(function(known) return { engine.bounds(known) } end)
local function bounds(self)
	local box = boxes(self)
	return corners(box[1], box[2], box[3], box[4], box[5], box[6])
end

local function center(self)
	local least, most = bounds(self)
	return (least + most) * 0.5
end

local function length(v) return (sqrt(v.x * v.x + v.y * v.y + v.z * v.z)) end

ENTITY.GetCollisionBounds, ENTITY.OBBCenter = bounds, center
function ENTITY:OBBMins() return (bounds(self)) end
function ENTITY:OBBMaxs() return (second(bounds(self))) end
function ENTITY:WorldSpaceAABB() return corners(engine.world_bounds(handle(self))) end
ENTITY.GetSurroundingBounds = ENTITY.WorldSpaceAABB

-- A player's box does not turn.
function ENTITY:WorldSpaceCenter()
	return is_player(self) and position(self) + center(self) or point_to_world(self, center(self))
end

function ENTITY:BoundingRadius()
	local least, most = bounds(self)
	return length(most - least) / 2
end

local function nearest(self, point)
	local least, most = bounds(self)
	local own = is_player(self) and point - position(self) or point_to_local(self, point)
	local x, y, z = min(max(own.x, least.x), most.x), min(max(own.y, least.y), most.y), min(max(own.z, least.z), most.z)
	return vector(x, y, z), x == own.x and y == own.y and z == own.z
end

function ENTITY:NearestPoint(point)
	local own = nearest(self, point)
	return is_player(self) and position(self) + own or point_to_world(self, own)
end

function ENTITY:IsPointInBounds(point) return (second(nearest(self, point))) end

local function unsigned(v) return (vector(abs(v.x), abs(v.y), abs(v.z))) end

function ENTITY:GetRotatedAABB(least, most)
	local ahead, left, above = axes(angles(self))
	local middle, half = (least + most) * 0.5, unsigned(most - least) * 0.5
	middle = ahead * middle.x + left * middle.y + above * middle.z
	half = unsigned(ahead) * half.x + unsigned(left) * half.y + unsigned(above) * half.z
	return middle - half, middle + half
end

local set_least, set_most = engine.prop_setter("m_vecMins", "vector"), engine.prop_setter("m_vecMaxs", "vector")

local function set_bounds(self, a, b)
	local x, y, z = parts(a, 1)
	local u, v, w = parts(b, 2)
	set_least(self, vector(min(x, u), min(y, v), min(z, w)))
	set_most(self, vector(max(x, u), max(y, v), max(z, w)))
end
ENTITY.SetCollisionBounds = set_bounds
function ENTITY:SetCollisionBoundsWS(a, b) set_bounds(self, point_to_local(self, a), point_to_local(self, b)) end

function ENTITY:GetRenderBounds() return corners(engine.render_bounds(handle(self))) end

local function set_render_bounds(self, a, b, margin)
	local x, y, z = parts(a, 1)
	local u, v, w = parts(b, 2)
	local i, j, k = parts(margin or ZERO, 3)
	engine.set_render_bounds(handle(self), min(x, u) - i, min(y, v) - j, min(z, w) - k,
		max(x, u) + i, max(y, v) + j, max(z, w) + k)
end
ENTITY.SetRenderBounds = set_render_bounds

function ENTITY:SetRenderBoundsWS(a, b, margin)
	local ahead, left, above = axes(angles(self))
	local middle, half = point_to_local(self, (a + b) * 0.5), unsigned(b - a) * 0.5
	local function reach(axis) return abs(axis.x) * half.x + abs(axis.y) * half.y + abs(axis.z) * half.z end
	half = vector(reach(ahead), reach(left), reach(above))
	set_render_bounds(self, middle - half, middle + half, margin)
end
