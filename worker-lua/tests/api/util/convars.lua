-- with: both
local width = CreateConVar("Test_Width", 1.5, { FCVAR_ARCHIVE, FCVAR_USERINFO }, "How wide", 1, 10)
assert(width == GetConVar("test_width") and width == CreateClientConVar("test_width", "9") and width:GetName() == "Test_Width")
assert(width:GetInt() == 1 and width:GetFloat() == 1.5 and width:IsFlagSet(FCVAR_USERINFO) and not width:IsFlagSet(FCVAR_CHEAT))

local changes = {}
cvars.AddChangeCallback("Test_Width", function(_, old, new) changes[#changes + 1] = old .. ">" .. new end)
width:SetInt(50)
width:SetString("10")
width:SetString("2 metres")
test.equal(width:GetFloat(), 2)
width:Revert()
test.equal(table.concat(changes, ","), "1.5>10,10>2 metres,2 metres>1.5")

local volume = GetConVar("volume")
assert(volume:GetMax() == 1 and volume:GetDefault() == "1" and volume == CreateConVar("volume", "0"))
test.fails("not created by Lua", volume.SetInt, volume, 0)
assert(GetConVar("password") == nil and not ConVarExists("absent") and GetConVarNumber("absent") == 0)
assert(IsConCommandBlocked("quit") and IsConCommandBlocked("lua_watchdog_ms") and not IsConCommandBlocked("say"))
