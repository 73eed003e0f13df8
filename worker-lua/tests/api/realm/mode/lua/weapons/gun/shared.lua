SWEP.Base, SWEP.Primary.Ammo = "old_gun", "pistol"
