-- A server's help window: a green sheet with an icon and a text entry.
local icon = Material("icon16/exclamation.png")

function ShowHelp() -- luacheck: globals ShowHelp
	local window = vgui.Create("EditablePanel")
	window:SetSize(ScrW() / 2, ScrH())
	function window.Paint(_, width, height)
		surface.SetDrawColor(0, 255, 0)
		surface.DrawRect(0, 0, 4 * width, height)
		surface.SetDrawColor(255, 255, 255)
		surface.SetMaterial(icon)
		surface.DrawTexturedRect(0, 0, 48, 48)
	end

	local entry = vgui.Create("TextEntry", window, "question")
	entry:Dock(BOTTOM)
	function entry:OnTextChanged() print("holds", "<" .. self:GetText() .. ">") end
	function entry.OnGetFocus() print("focused") end
	window:MakePopup()
	print("opened")
end
