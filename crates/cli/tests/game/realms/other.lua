-- Stays in the game realm, with a render target of the same name as the isolated HUD's.
local target = GetRenderTarget(TEST_HUD_IS_HERE and "test_other" or "test_hud", 16, 16)
local shown = CreateMaterial("test_other", "UnlitGeneric", { ["$basetexture"] = target:GetName() })
OTHER_IS_HERE = true
file.Write("other.txt", "secret")

hook.Add("HUDPaint", "other", function()
	render.PushRenderTarget(target)
	render.Clear(0, 0, 255, 255)
	render.PopRenderTarget()
	surface.SetMaterial(shown)
	surface.SetDrawColor(255, 255, 255, 255)
	surface.DrawTexturedRect(ScrW() / 2, 0, ScrW() / 2, ScrH() / 2)
end)

concommand.Add("other_report", function(_, _, words)
	print("other sees " .. words[1], tostring(TEST_HUD_IS_HERE), tostring(hook.Run("HUDShouldDraw", "CHudHealth") == false))
end)
