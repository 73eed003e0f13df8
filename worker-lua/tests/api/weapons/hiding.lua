-- with: server
local asked = {}
hook.Add("HUDShouldDraw", "test", function(name) asked[name] = true end)
test.frames(10)
assert(asked.CHudHealth and asked.CHudCrosshair and asked.CHudChat)
test.server("practice_set " .. LocalPlayer():EntIndex() .. " m_iHideHUD=" .. 8 + 256)
test.frames(10)
asked = {}
test.frames(2)
assert(not asked.CHudHealth and not asked.CHudCrosshair and asked.CHudChat)
