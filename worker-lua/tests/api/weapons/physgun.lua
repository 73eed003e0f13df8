-- with: server
local me, is_on, held = LocalPlayer(), nil, nil
hook.Add("DrawPhysgunBeam", "test", function(player, _, enabled, target)
	if player == me then is_on, held = enabled, target end
end)
test.console("setang 20 0")
test.frames(30)
test.server("practice_spawn crate")
test.frames(60)
assert(is_on == false and held == NULL)
test.console("+attack")
test.wait(function() return IsValid(held) end)
test.equal(held:GetModel(), "models/practice/crate.mdl")
test.console("setang -20 0")
test.wait(function() return held:GetPos().z > me:EyePos().z end)
test.console("-attack")
test.frames(2)
assert(is_on == false and held == NULL)
