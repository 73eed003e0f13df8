table.insert(Order, SWEP.Folder)
include("shared.lua")
