-- `follow INDEX` has the view go before a bot, and to its side.
local followed = NULL
concommand.Add("follow", function(_, _, words)
	followed = Entity(tonumber(words[1]))
	timer.Simple(1, function() print("following " .. words[1]) end)
end)

hook.Add("HUDShouldDraw", "follow", function() return false end)
hook.Add("CalcView", "follow", function()
	if not IsValid(followed) then return end
	local chest, angles = followed:GetPos() + Vector(0, 0, 52), Angle(10, followed:EyeAngles().y + 140, 0)
	local hit = util.TraceLine({ start = chest, endpos = chest - angles:Forward() * 130, mask = MASK_SOLID_BRUSHONLY })
	return { origin = hit.HitPos + angles:Forward() * 8, angles = angles, fov = 70, drawviewer = true }
end)
