-- with: practice
local BOT = "models/practice/bot.mdl"
local bot = ClientsideModel(BOT)
bot:SetSequence("ragdoll")
bot:SetPos(Vector(100, 0, 0))
bot:SetAngles(Angle(0, 90, 0))

local head, neck = bot:LookupBone("valvebiped.bip01_head1"), bot:LookupBone("ValveBiped.Bip01_Neck1")
test.equal(bot:GetBoneName(head), "ValveBiped.Bip01_Head1")
assert(bot:GetBoneParent(head) == neck and bot:GetBoneParent(0) == -1 and bot:BoneHasFlag(head, BONE_USED_BY_HITBOX))
test.near(bot:BoneLength(head), 3)
test.near(bot:GetBonePosition(head), Vector(100, 0, 63), 0.05)
test.near(select(2, bot:GetBonePosition(head)):Forward(), Vector(0, 0, 1), 0.01)
test.near(bot:GetBoneMatrix(head):GetTranslation(), Vector(100, 0, 63), 0.05)
for _, bone in ipairs({ -1, bot:GetBoneCount(), 0 / 0, 1e99 }) do
	assert(bot:GetBoneMatrix(bone) == nil and bot:GetBoneName(bone) == "__INVALIDBONE__" and bot:GetAttachment(bone + 100) == nil)
	bot:ManipulateBoneScale(bone, Vector())
	bot:SetBoneMatrix(bone, Matrix())
end
assert(bot:LookupBone("tail") == nil and not bot:HasBoneManipulations())
test.fails("NULL", NULL.GetBoneMatrix, NULL, 0)

local eyes = bot:LookupAttachment("eyes")
assert(bot:GetAttachments()[eyes].name == "eyes" and bot:LookupAttachment("horn") == 0 and bot:GetAttachment(0) == nil)
test.near(bot:GetAttachment(eyes).Pos, Vector(100, 3.5, 67), 0.05)
test.near(bot:GetAttachment(eyes).Ang, Angle(0, 90, 0), 0.1)
test.equal(bot:GetAttachment(eyes).Bone, head)

local groups = {}
for hitbox = 0, bot:GetHitBoxCount(bot:GetHitboxSet()) - 1 do
	groups[bot:GetHitBoxBone(hitbox, 0)] = bot:GetHitBoxHitGroup(hitbox, 0)
end
assert(groups[head] == HITGROUP_HEAD and bot:GetHitBoxBounds(99, 0) == nil)
assert(bot:GetHitBoxBounds(0, 0).x < select(2, bot:GetHitBoxBounds(0, 0)).x)

-- The neck's x points up.
bot:ManipulateBonePosition(head, Vector(5, 0, 0))
bot:ManipulateBoneAngles(head, Angle(0, 0, 270))
assert(bot:GetManipulateBoneAngles(head) == Angle(0, 0, 270) and bot:GetManipulateBoneScale(head) == Vector(1, 1, 1))
assert(bot:HasBoneManipulations())
test.near(bot:GetAttachment(eyes).Pos, Vector(103.5, 0, 72), 0.05)
bot:ManipulateBonePosition(head, Vector())
bot:ManipulateBoneAngles(head, Angle())

-- What is merged onto a model, or follows its bone, goes where a callback puts that bone.
local coat, hat, calls = ClientsideModel(BOT), ClientsideModel("models/practice/ball.mdl"), 0
coat:SetParent(bot)
coat:AddEffects(EF_BONEMERGE)
hat:FollowBone(bot, head)
hat:SetLocalPos(Vector(10, 0, 0))
local callback = bot:AddCallback("BuildBonePositions", function(self, count)
	calls = calls + 1
	test.equal(count, self:GetBoneCount())
	self:SetupBones()
	local position, angles = self:GetBonePosition(head)
	self:SetBonePosition(head, position + Vector(0, 0, 20), angles)
end)
test.near(coat:GetBonePosition(head), Vector(100, 0, 83), 0.05)
test.near(bot:GetBonePosition(head), Vector(100, 0, 83), 0.05)
test.equal(calls, 1)
test.frames(3)
test.near(hat:GetPos(), Vector(100, 0, 93), 0.05)
assert(calls >= 4 and calls <= 7, calls)
bot:RemoveCallback("BuildBonePositions", callback)
test.near(coat:GetBonePosition(head), Vector(100, 0, 63), 0.05)

bot:AddCallback("BuildBonePositions", function(self) self:Remove() end)
bot:SetupBones()
test.wait(function() return not IsValid(bot) end)

local info, meshes, bind = util.GetModelInfo(BOT), util.GetModelMeshes(BOT)
assert(info.BoneCount == coat:GetBoneCount() and info.Attachments[eyes].name == "eyes" and info.KeyValues:find("^solid"))
assert(not info.StaticProp)
assert(#meshes == info.MeshCount and #meshes[1].triangles % 3 == 0 and not Material(meshes[1].material):IsError())
assert(util.IsModelLoaded(BOT))
test.near(bind[head].matrix * Vector(0, 0, 65), Vector(2, 0, 0), 0.01)
for _, corner in ipairs(meshes[1].triangles) do
	assert(corner.pos:WithinAABox(info.HullMin - Vector(1, 1, 1), info.HullMax + Vector(1, 1, 1)) and bind[corner.weights[1].bone])
	test.near(corner.normal:Length(), 1, 0.01)
end
assert(util.GetModelInfo("models/none.mdl") == nil and util.GetModelMeshes("models/none.mdl") == nil)
