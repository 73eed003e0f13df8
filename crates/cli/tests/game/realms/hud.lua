-- A HUD that uses a little of all that an isolated addon has.
local shade = CreateClientConVar("test_hud_green", "255")
local target = GetRenderTarget("test_hud", 16, 16)
local shown = CreateMaterial("test_hud", "UnlitGeneric", { ["$basetexture"] = target:GetName() })
TEST_HUD_IS_HERE = true

hook.Add("HUDPaint", "test_hud", function()
	render.PushRenderTarget(target)
	render.Clear(0, shade:GetInt(), 0, 255)
	render.PopRenderTarget()
	surface.SetMaterial(shown)
	surface.SetDrawColor(255, 255, 255, 255)
	surface.DrawTexturedRect(0, 0, ScrW() / 2 * LocalPlayer():Health() / 100, ScrH() / 2)
end)
hook.Add("HUDShouldDraw", "test_hud", function(name)
	if name == "CHudHealth" then return false end
end)

net.Receive("echo", function() print("echoed " .. net.ReadString()) end)
concommand.Add("test_hud_report", function()
	file.Write("hud.txt", "kept")
	surface.PlaySound("player/footsteps/concrete1.wav")
	print("hud sees", #player.GetAll(), tostring(OTHER_IS_HERE), tostring(file.Read("other.txt")), GetGlobalString("motto"))
	net.Start("echo")
	net.WriteString("by way of the game realm")
	net.SendToServer()
end)

-- No watchdog can interrupt a plain search.
concommand.Add("test_hud_hang", function() print(string.find(("a"):rep(4e6), ("a"):rep(2e6) .. "b", 1, true)) end)
