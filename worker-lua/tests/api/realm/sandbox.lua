-- Base and sandbox boot and play with no error, and call nothing that is missing.
-- with: game
-- with: server
assert(GAMEMODE.IsSandboxDerived and GAMEMODE.BaseClass.FolderName == "base" and engine.ActiveGamemode() == "sandbox")
assert(weapons.Get("gmod_tool").Tool.weld and scripted_ents.Get("gmod_thruster") and effects.Create("ToolTracer"))
assert(vgui.GetControlTable("DFrame") and derma.GetDefaultSkin().PaintFrame and notification.AddLegacy)
local start = LocalPlayer():GetPos()
test.console("+forward")
test.frames(60)
assert(LocalPlayer():GetPos():Distance(start) > 50)
