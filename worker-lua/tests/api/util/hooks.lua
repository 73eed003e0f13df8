-- with: server
-- Hooks that follow from the server's word or from another call.
local CRATE, me, told = "models/practice/crate.mdl", LocalPlayer(), {}
for _, name in ipairs({ "PlayerClassChanged", "StartEntityDriving", "EndEntityDriving", "PreCleanupMap", "PostCleanupMap" }) do
	hook.Add(name, "test", function(first, second) told[name] = { first, second } end)
end
local function heard(name) return unpack(test.wait(function() return told[name] end)) end

test.frames(2)
told.PlayerClassChanged = nil
test.server(("practice_set %d m_PlayerClass=77"):format(me:EntIndex()))
local who, class = heard("PlayerClassChanged")
test.equal(who == me and class, 77)

local at = me:EyePos() + Vector(0, 0, 200)
test.server(("practice_create CSENT_anim m_nModelIndex=model:%s m_nSolidType=6 m_vecOrigin=%d,%d,%d"):format(CRATE, at:Unpack()))
local thing = test.wait(function() return ents.FindInSphere(at, 2)[1] end)
test.server(("practice_set %d m_Driving=entity:%d"):format(me:EntIndex(), thing:EntIndex()))
test.equal(heard("StartEntityDriving"), thing)
test.during("PlayerDriveAnimate", function(driver) told.driver = driver end)
test.equal(told.driver, me)
me:SetDrivingEntity(NULL)
test.equal(heard("EndEntityDriving"), thing)

-- A scripted entity decides where traces meet it.
local function upward() return util.TraceLine({ start = me:EyePos(), endpos = me:EyePos() + Vector(0, 0, 300), filter = me }) end
local answer
function thing.TestCollision(_, from, by, is_box)
	test.equal(from == me:EyePos() and not is_box and by.z, 300)
	return answer
end
local plain = upward()
test.equal(plain.Entity, thing)
thing:EnableCustomCollisions()
test.equal(upward().Hit, false)
answer = true
test.equal(upward().Fraction, plain.Fraction)
answer = { Fraction = 0.9, HitPos = Vector(1, 2, 3), Normal = Vector(1, 0, 0) }
local custom = upward()
test.equal(custom.Entity == thing and custom.HitNonWorld and custom.Fraction, 0.9)
test.equal(custom.HitPos + custom.HitNormal, Vector(2, 2, 3))

local prop, model = ents.CreateClientProp(CRATE), ClientsideModel(CRATE)
game.CleanUpMap()
test.equal(told.PreCleanupMap and told.PostCleanupMap and prop:IsValid(), false)
test.equal(model:IsValid() and thing:IsValid(), true)

-- What a weapon's shared code calls, and a link that is only offered.
me:LagCompensation(true)
test.equal(me:Weapon_TranslateActivity(ACT_IDLE), ACT_IDLE)
local panels = #vgui.GetAll()
steamworks.ViewFile("1")
assert(#vgui.GetAll() > panels)
