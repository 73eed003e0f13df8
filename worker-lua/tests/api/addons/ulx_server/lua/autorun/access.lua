-- What ULib's server half sends to a player who joins.
hook.Add("Initialize", "access", function()
	local authed = {}
	for _, other in ipairs(player.GetAll()) do authed[other:UniqueID()] = { allow = {}, deny = {} } end
	ULib.ucl.initClientUCL(authed, { user = { allow = { "ulx who", "ulx psay" } } })
end)
