-- Prop protection, as far as Starfall asks: a networked variable of its own names the owner.
-- luacheck: globals CPPI SF
CPPI = {}
FindMetaTable("Entity").CPPIGetOwner = function(entity) return entity.owner or Entity(entity:GetNWInt("owner")) end

concommand.Add("nudge", function() hook.Run("InputMouseApply", nil, 3, 4) end)

concommand.Add("grant", function()
	SF.permPanel.overrides["input.lockcontrols"] = true
	SF.permPanel.changeOverrides()
	SF.permPanel:Remove()
end)

hook.Add("Think", "asking", function()
	if not IsValid(SF.permPanel) or SF.permPanel.is_noticed then return end
	SF.permPanel.is_noticed = true
	print("the player is asked: " .. SF.permPanel.chip.instance.permissionRequest.description)
end)

concommand.Add("try_walking", function(player, _, words)
	print("walking " .. words[1] .. " is blocked: " .. tostring(hook.Run("PlayerBindPress", player, "+forward", true) == true))
end)
