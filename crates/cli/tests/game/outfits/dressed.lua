-- Says when every bot's hat has its downloaded model and picture.
timer.Create("dressed", 0.2, 0, function()
	local names = {}
	for place, bot in ipairs(player.GetBots()) do
		local hat = _G.pac.GetPartFromUniqueID("bot " .. bot:EntIndex(), "hat")
		local material = IsValid(hat) and hat.material_override_self and hat.material_override_self[0]
		if not (material and material:GetTexture("$basetexture"):Width() == 64) then return end
		if not (hat:GetOwner():GetModel():find("pac3_cache") and hat:GetOwner():GetBoneCount() == 1) then return end
		names[place] = bot:Nick()
	end
	if #names < 8 then return end
	print("all are dressed: " .. table.concat(names, ", "))
	timer.Remove("dressed")
end)
