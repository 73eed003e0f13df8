-- game.CleanUpMap, which a server has its clients run when it starts the map afresh.
local engine = ...
local fire, find, ipairs = engine.fire, ents.FindByClass, ipairs

engine.library("game").CleanUpMap = function()
	fire("PreCleanupMap")
	engine.remove_ragdolls()
	engine.remove_decals(1e6, 0, 0, 0, 0)
	for _, class in ipairs({ "class C_PhysPropClientside", "class C_Gib" }) do
		for _, entity in ipairs(find(class)) do engine.remove_entity(entity) end
	end
	fire("PostCleanupMap")
end
