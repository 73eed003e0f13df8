SWEP.Primary.ClipSize = 7
