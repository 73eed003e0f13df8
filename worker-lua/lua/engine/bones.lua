-- An entity's bones, attachments and hitboxes, and the callbacks through which scripts bend each pose.
local engine = ...
local ENTITY = engine.new_class("Entity")
local handle, object_of, invoke = engine.checked_handle, engine.object_of, engine.invoke
local about_bone, about_hitbox, about_set = engine.about_bone, engine.about_hitbox, engine.about_hitbox_set
local bone_count, bone_matrix, bone_place, hold = engine.bone_count, engine.bone_matrix, engine.bone_place, engine.hold_bones
local manipulate, manipulation, next_unheard = engine.manipulate, engine.manipulation, engine.next_unheard
local angle, matrix, vector, number, text = engine.new_angle, engine.new_matrix, engine.new_vector, engine.number, engine.text
local unpack_angle, unpack_matrix, unpack_vector = engine.unpack_angle, engine.unpack_matrix, engine.unpack_vector
local band, ipairs, next, select, sort, type = bit.band, ipairs, next, select, table.sort, engine.raw_type

local NONE = {}
-- Models merged onto each other in a row, with room for one more.
local MOST_LINKS = 10

-- The entities whose poses scripts hear of.
local watched = {}

function engine.on_callback.BuildBonePositions(entity, is_wanted)
	watched[entity] = is_wanted or nil
	engine.watch_bones(handle(entity), is_wanted)
end

engine.on_entity("removed", function(entity) watched[entity] = nil end)

function engine.on_bones(posed)
	local entity, ids = object_of(posed), {}
	local list = engine.callbacks_of(entity, "BuildBonePositions") or NONE
	for id in next, list do ids[#ids + 1] = id end
	sort(ids)
	hold(posed, true)
	for _, id in ipairs(ids) do invoke(list[id], entity, bone_count(posed) or 0) end
	hold(posed, false)
end

-- Has scripts bend an entity's pose, and those that it is merged onto, if they have yet to.
local function build(posed)
	if next(watched) then
		for _ = 1, MOST_LINKS do
			local unheard = next_unheard(posed)
			if not unheard then break end
			engine.on_bones(unheard)
		end
	end
	return posed
end
engine.build_bones = build

function ENTITY:InvalidateBoneCache() engine.invalidate_bones(handle(self)) end

function ENTITY:SetupBones()
	local posed = handle(self)
	engine.hang(posed)
	-- A model that was missing when the callbacks were added has not been told of them.
	if watched[self] then engine.watch_bones(posed, true) else engine.invalidate_bones(posed) end
	build(posed)
end

function ENTITY:GetBoneCount() return bone_count(handle(self)) or 0 end
function ENTITY:LookupBone(name) return (engine.find_bone(handle(self), text(name, 1))) end

local function bone_fact(place, default)
	return function(self, bone) return select(place, about_bone(handle(self), number(bone, 1))) or default end
end

local flags_of = bone_fact(3, 0)
ENTITY.GetBoneName, ENTITY.GetBoneParent = bone_fact(1, "__INVALIDBONE__"), bone_fact(2, -1)
ENTITY.GetBoneContents, ENTITY.GetBoneSurfaceProp, ENTITY.BoneLength = bone_fact(4, 0), bone_fact(5, ""), bone_fact(6, 0)
function ENTITY:BoneHasFlag(bone, flag) return band(flags_of(self, bone), number(flag, 2)) ~= 0 end

local function matrix_of(a, b, c, d, e, f, g, h, i, j, k, l)
	return a and matrix(a, b, c, d, e, f, g, h, i, j, k, l, 0, 0, 0, 1)
end
engine.matrix_of_rows = matrix_of

function ENTITY:GetBoneMatrix(bone) return (matrix_of(bone_matrix(build(handle(self)), number(bone, 1)))) end
function ENTITY:SetBoneMatrix(bone, value)
	engine.set_bone_matrix(build(handle(self)), number(bone, 1), unpack_matrix(value, 2))
end

function ENTITY:GetBonePosition(bone)
	local x, y, z, pitch, yaw, roll = bone_place(build(handle(self)), number(bone, 1))
	if x then return vector(x, y, z), angle(pitch, yaw, roll) end
end

local MATRIX = engine.new_class("VMatrix")
local identity, set_angles, set_translation, set_bone = Matrix, MATRIX.SetAngles, MATRIX.SetTranslation, ENTITY.SetBoneMatrix

function ENTITY:SetBonePosition(bone, position, angles)
	local value = identity()
	set_angles(value, angles)
	set_translation(value, position)
	set_bone(self, bone, value)
end

for part, name in next, { [0] = "Position", "Angles", "Scale" } do
	local new, parts = name == "Angles" and angle or vector, name == "Angles" and unpack_angle or unpack_vector
	ENTITY["GetManipulateBone" .. name] = function(self, bone) return (new(manipulation(handle(self), number(bone, 1), part))) end
	ENTITY["ManipulateBone" .. name] = function(self, bone, value)
		manipulate(handle(self), number(bone, 1), part, parts(value, 2))
	end
end

function ENTITY:GetManipulateBoneJiggle(bone) return (manipulation(handle(self), number(bone, 1), 3)) end
function ENTITY:ManipulateBoneJiggle(bone, kind) manipulate(handle(self), number(bone, 1), 3, number(kind, 2), 0, 0) end
function ENTITY:HasBoneManipulations() return (engine.is_manipulated(handle(self))) end

function ENTITY:LookupAttachment(name) return engine.find_attachment(handle(self), text(name, 1)) or -1 end

function engine.list_attachments(...)
	local list = { ... }
	for id, name in ipairs(list) do list[id] = { id = id, name = name } end
	return list
end

function ENTITY:GetAttachments() return (engine.list_attachments(engine.attachment_names(handle(self)))) end

function ENTITY:GetAttachment(id)
	local x, y, z, pitch, yaw, roll, bone = engine.attachment(build(handle(self)), number(id, 1))
	return x and { Pos = vector(x, y, z), Ang = angle(pitch, yaw, roll), Bone = bone }
end

local hitbox_set, set_hitbox_set = engine.prop("m_nHitboxSet", "int"), engine.prop_setter("m_nHitboxSet", "int")

function ENTITY:GetHitboxSetCount() return (engine.hitbox_set_count(handle(self))) end
ENTITY.GetHitBoxGroupCount = ENTITY.GetHitboxSetCount
function ENTITY:GetHitBoxCount(set) return (select(2, about_set(handle(self), number(set, 1)))) end
function ENTITY:GetHitBoxBone(hitbox, set) return (about_hitbox(handle(self), number(hitbox, 1), number(set, 2))) end
function ENTITY:GetHitBoxHitGroup(hitbox, set)
	return (select(2, about_hitbox(handle(self), number(hitbox, 1), number(set, 2))))
end

function ENTITY:GetHitBoxBounds(hitbox, set)
	local bone, _, a, b, c, x, y, z = about_hitbox(handle(self), number(hitbox, 1), number(set, 2))
	if bone then return vector(a, b, c), vector(x, y, z) end
end

function ENTITY:GetHitboxSet()
	local name = about_set(handle(self), hitbox_set(self))
	if name then return hitbox_set(self), name end
end

function ENTITY:SetHitboxSet(wanted)
	for set = 0, (engine.hitbox_set_count(handle(self)) or 0) - 1 do
		local is_named = type(wanted) == "string" and about_set(handle(self), set):lower() == wanted:lower()
		if is_named or set == wanted then return set_hitbox_set(self, set) end
	end
end

-- Only today's way of scaling a model is there, which is what PAC3 asks for.
function ENTITY:SetLegacyTransform(is_on)
	if handle(self) and is_on then engine.missing("Entity:SetLegacyTransform(true)") end
end
