-- with: server
local BODY = "models/practice/bot.mdl"
local me = LocalPlayer()
local floor = me:GetPos().z

local function head_height(entity)
	return entity:GetBonePosition(entity:LookupBone("ValveBiped.Bip01_Head1")).z - floor
end

test.equal(util.IsValidRagdoll(BODY), true)
test.equal(util.IsValidRagdoll("models/practice/crate.mdl"), false)
test.equal(ClientsideRagdoll("models/absent.mdl"), NULL)
local own = ClientsideRagdoll(BODY)
test.equal(own:IsRagdoll() and own:GetNoDraw(), true)
test.equal(own:GetPhysicsObjectCount(), 15)
local hand = own:LookupBone("ValveBiped.Bip01_R_Hand")
test.equal(own:TranslatePhysBoneToBone(own:TranslateBoneToPhysBone(hand)), hand)
own:Remove()

-- The server's ragdoll falls in small steps, though snapshots are all that comes.
test.server("practice_spawn ragdoll")
test.wait(function() return ents.FindByClass("prop_ragdoll")[1] end)
local networked = ents.FindByClass("prop_ragdoll")[1]
test.equal(networked:IsRagdoll(), true)
test.equal(networked:GetPhysicsObjectCount(), 0)
test.frames(2)
local first = head_height(networked)
test.wait(function() return head_height(networked) < first - 30 end)

-- A death starts from the player's pose.
local told = {}
hook.Add("CreateClientsideRagdoll", "test", function(owner, ragdoll) told[ragdoll] = owner end)
floor = me:GetPos().z
local standing = head_height(me)
test.server("kill")
test.wait(function() return me:GetRagdollEntity():IsValid() end)
local corpse = me:GetRagdollEntity()
test.frames(1)
test.equal(told[corpse], me)
test.equal(corpse:GetRagdollOwner(), me)
test.near(head_height(corpse), standing, 3)
test.wait(function() return head_height(corpse) < 30 end)
test.wait(function() return not corpse:IsValid() end)

-- Beyond the budget, the oldest fades.
test.console("g_ragdoll_maxcount 1")
local old, new = me:BecomeRagdollOnClient(), me:BecomeRagdollOnClient()
test.wait(function() return old:GetColor().a < 200 end)
test.wait(function() return not old:IsValid() end)
test.equal(new:GetColor().a, 255)
game.RemoveRagdolls()
test.frames(1)
test.equal(new:IsValid(), false)
