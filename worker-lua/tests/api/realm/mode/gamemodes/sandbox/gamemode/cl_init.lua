table.insert(Order, GM.Folder)
DeriveGamemode("Parent")
GM.Name = include("parts/Name.lua")
function GM.Initialize() table.insert(Order, "Initialize") end
