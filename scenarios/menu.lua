-- A menu that shows while the scoreboard's key is held.
CreateClientConVar("weld_forcelimit", "0", false, true)

local menu = vgui.Create("EditablePanel")
menu:SetSize(ScrW(), ScrH())
menu:SetWorldClicker(true)
menu:MakePopup()
menu:SetKeyboardInputEnabled(false)
menu:SetVisible(false)

local icon = vgui.Create("ModelImage", menu)
icon:SetSize(64, 64)
icon:SetModel("models/practice/crate.mdl")
function icon.OnMousePressed() RunConsoleCommand("gm_spawn", "models/practice/crate.mdl") end

local tool = vgui.Create("Label", menu)
tool:SetPos(0, 80)
tool:SetText("Weld")
function tool.OnMousePressed()
	RunConsoleCommand("gmod_tool", "weld")
	RunConsoleCommand("weld_forcelimit", "900")
end

hook.Add("ScoreboardShow", "menu", function() menu:SetVisible(true) end)
hook.Add("ScoreboardHide", "menu", function() menu:SetVisible(false) end)
