SWEP.Base = "test_rifle"
SWEP.PrintName, SWEP.Slot = "Rifle", 2
SWEP.ViewModel = "models/weapons/c_pistol.mdl"
SWEP.Primary.ClipSize = 5
SWEP.Primary.DefaultClip = 12
SWEP.Primary.Automatic = true
SWEP.Primary.Ammo = "SMG1"

local function note(weapon, name) weapon.calls[name] = (weapon.calls[name] or 0) + 1 end

function SWEP:Initialize() self.calls, self.shots, self.may_holster = {}, {}, true end
function SWEP:Deploy() note(self, "Deploy") end
function SWEP:Think() note(self, "Think") end
function SWEP:DrawHUD() note(self, "DrawHUD") end
function SWEP:ViewModelDrawn() note(self, "ViewModelDrawn") end
function SWEP:Reload() self:DefaultReload(ACT_VM_RELOAD) end

function SWEP:Holster()
	note(self, "Holster")
	return self.may_holster
end

function SWEP:PrimaryAttack()
	if self:Clip1() <= 0 then return end
	self:SetNextPrimaryFire(CurTime() + 0.1)
	self:SetClip1(self:Clip1() - 1)
	self:SendWeaponAnim(ACT_VM_PRIMARYATTACK)
	local owner = self:GetOwner()
	local shot = { is_first = IsFirstTimePredicted(), time = CurTime(), clip = self:Clip1(), luck = util.SharedRandom("luck", 0, 1) }
	owner:FireBullets({
		Src = owner:GetShootPos(), Dir = owner:GetAimVector(), Spread = Vector(0.1, 0.1, 0), TracerName = "test_tracer",
		Callback = function(_, trace) shot.direction = trace.Normal end,
	})
	table.insert(self.shots, shot)
end
