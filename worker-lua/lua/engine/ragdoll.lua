-- Ragdolls, and which bones their limbs move.
local engine = ...
local number, text, handle, object_of = engine.number, engine.text, engine.checked_handle, engine.object_of
local ENTITY, PLAYER, ipairs, select = engine.new_class("Entity"), engine.new_class("Player"), ipairs, select

local function limb_bones(self) return engine.limb_bones(handle(self) and self:GetModel() or "") end

function ClientsideRagdoll(model)
	local made = engine.create_ragdoll(text(model, 1))
	if not made then return NULL end
	local ragdoll = object_of(made)
	ragdoll:SetNoDraw(true)
	return ragdoll
end

function ENTITY:BecomeRagdollOnClient() return (object_of(engine.become_ragdoll(handle(self)))) end
function ENTITY:IsRagdoll() return (engine.is_ragdoll(engine.handle_of(self))) end
function ENTITY:GetRagdollOwner() return (object_of(engine.ragdoll_owner(handle(self)))) end
PLAYER.GetRagdollEntity = engine.prop("m_hRagdoll", "entity")
function ENTITY:GetModelPhysBoneCount() return (select("#", limb_bones(self))) end
function ENTITY:TranslatePhysBoneToBone(limb) return ({ limb_bones(self) })[number(limb, 1) + 1] or -1 end

-- The limb that moves a bone is that of the nearest bone above it that has one.
function ENTITY:TranslateBoneToPhysBone(bone)
	local bones = { limb_bones(self) }
	bone = number(bone, 1)
	if not (bone >= 0 and bone < self:GetBoneCount()) then return -1 end
	for _ = 1, 256 do
		for index, own in ipairs(bones) do
			if own == bone then return index - 1 end
		end
		bone = self:GetBoneParent(bone)
		if bone < 0 then break end
	end
	return 0
end

function ENTITY:GetParentPhysNum() return engine.private(self).parent_limb or 0 end

function ENTITY:SetParentPhysNum(limb)
	local parent, at, turn = self:GetParent(), self:GetPos(), self:GetAngles()
	engine.private(self).parent_limb = number(limb, 1)
	local bone = parent:IsRagdoll() and parent:TranslatePhysBoneToBone(limb) or -1
	if bone < 0 then return end
	self:FollowBone(parent, bone)
	local bone_at, bone_turn = parent:GetBonePosition(bone)
	if not bone_at then return end
	at, turn = WorldToLocal(at, turn, bone_at, bone_turn)
	self:SetLocalPos(at)
	self:SetLocalAngles(turn)
end

engine.library("game").RemoveRagdolls = function() engine.remove_ragdolls() end

engine.on("think", function()
	for owner, ragdoll in engine.take_death do engine.fire("CreateClientsideRagdoll", object_of(owner), object_of(ragdoll)) end
end)
