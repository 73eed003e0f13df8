-- Classes of panels that scripts define, and the commonest of the panel methods that the game's Lua adds.
local PANEL, create_native, controls = FindMetaTable("Panel"), vgui.Create, {}

function vgui.GetControlTable(name) return controls[name] end

function vgui.RegisterTable(control, base)
	control.Base = base or "Panel"
	return control
end

function vgui.Register(name, control, base)
	controls[name] = vgui.RegisterTable(control, base)
	return control
end

function vgui.CreateFromTable(control, parent, name)
	local panel = vgui.Create(control.Base, parent, name)
	local own = panel:GetTable()
	for key, value in pairs(control) do own[key] = value end
	own.BaseClass = controls[control.Base]
	if control.Init then control.Init(panel) end
	panel:Prepare()
	return panel
end

function vgui.Create(class, parent, name)
	if not controls[class] then return create_native(class, parent, name) end
	return vgui.CreateFromTable(controls[class], parent, name or class)
end

function PANEL:Add(class) return vgui.Create(class, self) end
function PANEL:SetWide(width) self:SetSize(width, self:GetTall()) end
function PANEL:SetTall(height) self:SetSize(self:GetWide(), height) end
function PANEL:IsHovered() return vgui.GetHoveredPanel() == self end
function PANEL:InvalidateParent(now) self:GetParent():InvalidateLayout(now) end

function PANEL:Center()
	local width, height = self:GetParent():GetSize()
	self:SetPos((width - self:GetWide()) / 2, (height - self:GetTall()) / 2)
end
