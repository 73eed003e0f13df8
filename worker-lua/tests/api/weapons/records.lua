local damage = DamageInfo()
test.equal(type(damage) .. damage:GetAmmoType(), "CTakeDamageInfo-1")
damage:SetDamage("10")
damage:ScaleDamage(1.5)
damage:SubtractDamage(1)
assert(damage:GetDamage() == 14 and damage:GetBaseDamage() == 14)
damage:SetDamageType(DMG_BLAST + DMG_CLUB)
assert(damage:IsExplosionDamage() and not damage:IsBulletDamage() and not damage:IsDamageType(DMG_GENERIC))
damage:SetAmmoType(math.huge)
test.equal(damage:GetAmmoType(), -2 ^ 31)
test.fails("bad argument #1 to 'SetDamage' (number expected, got no value)", damage.SetDamage, damage)
test.fails("Tried to use a NULL entity!", damage.SetAttacker, damage, NULL)

local data, origin = EffectData(), Vector(1, 2, 3)
data:SetOrigin(origin)
origin.x = 9
data:GetOrigin().y = 9
test.equal(data:GetOrigin(), Vector(1, 2, 3))

test.equal(game.GetAmmoID("pistol") .. game.GetAmmoName(37) .. game.GetAmmoID("none"), "3CombineHeavyCannon-1")
test.equal(game.GetAmmoDamageType(7), DMG_BULLET + DMG_BUCKSHOT)
assert(game.GetAmmoName(38) == nil and game.GetAmmoMax(38) == 0)
