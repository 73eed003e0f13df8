-- with: practice
local engine = ...
local start = LocalPlayer():GetPos() + Vector(0, 0, 40)

local emitter, hit, thoughts = ParticleEmitter(start), nil, 0
local particle = emitter:Add("effects/spark", start)
particle:SetDieTime(1)
particle:SetVelocity(Vector(0, 0, -200))
particle:SetCollide(true)
particle:SetBounce(0.5)
particle:SetCollideCallback(function(_, at, normal) hit = { at, normal } end)
particle:SetThinkFunction(function() thoughts = thoughts + 1 end)
particle:SetNextThink(CurTime())
test.wait(function() return hit end)
test.near(hit[2], Vector(0, 0, 1))
test.near(particle:GetVelocity(), Vector(0, 0, 100))
test.equal(thoughts .. " " .. emitter:GetNumActiveParticles(), "1 1")
test.wait(function() return emitter:GetNumActiveParticles() == 0 end)

for _ = 1, 9000 do
	particle = emitter:Add("effects/spark", Vector(0 / 0, 1e30, 0))
	particle:SetDieTime(0.05)
	particle:SetAirResistance(-1 / 0)
	particle:SetCollide(true)
end
test.equal(emitter:GetNumActiveParticles(), 8192)
emitter:Finish()
test.fails("NULL CLuaEmitter", emitter.Add, emitter, "effects/spark", start)
test.frames(10)

local NAMES = "Explosion Sparks BloodImpact Impact WaterSplash ThumperDust Tracer MuzzleEffect cball_explode"
for _, size in ipairs({ 1, 0 / 0, -1e30, 1e30 }) do
	local data = EffectData()
	data:SetOrigin(start * size)
	data:SetScale(size)
	data:SetMagnitude(size)
	data:SetRadius(size)
	data:SetEntity(LocalPlayer())
	for name in NAMES:gmatch("%S+") do
		local before = engine.count_motes(0)
		util.Effect(name, data)
		assert(size ~= 1 or engine.count_motes(0) > before, name)
	end
	effects.BeamRingPoint(start, size, 0, 100 * size, size, size, color_white)
	util.ScreenShake(start, size, size, 0.05, size)
	test.frames(2)
end

game.AddDecal("Mine", "practice/target")
test.equal(util.DecalMaterial("mine"), "practice/target")
util.Decal("Scorch", start, start - Vector(0, 0, 80), LocalPlayer())
test.equal(util.RemoveDecalsAt(start, 48), 1)

local prop = ClientsideModel("models/practice/crate.mdl")
local system = prop:CreateParticleEffect("practice_fire", 0)
system:SetControlPoint(3, start)
test.frames(1)
assert(system:IsValid() and not system:IsFinished() and system:GetHighestControlPoint() == 3 and system:GetOwner() == prop)
prop:Remove()
test.frames(3)
assert(system:IsFinished())
system:StopEmissionAndDestroyImmediately()
assert(not system:IsValid())

LocalPlayer():ScreenFade(SCREENFADE.OUT, Color(10, 20, 30, 200), 0.1, 0.2)
test.frames(10)
test.equal(table.concat({ engine.veil() }, " "), "10 20 30 200")
test.wait(function() return not engine.veil() end)
