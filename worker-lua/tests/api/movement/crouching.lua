-- with: server
-- The game's Lua picks the crouching animations by this flag alone.
local me = test.wait(function() return IsValid(LocalPlayer()) and LocalPlayer():OnGround() and LocalPlayer() end)
local is_held = true
hook.Add("CreateMove", "test", function(command) if is_held then command:AddKey(IN_DUCK) end end)
test.wait(function() return me:IsFlagSet(FL_ANIMDUCKING) end)
assert(not me:Crouching(), "the animation starts before the hull shrinks")
test.wait(function() return me:Crouching() end)
assert(me:IsFlagSet(FL_ANIMDUCKING))
is_held = false
test.wait(function() return not me:IsFlagSet(FL_ANIMDUCKING) and not me:Crouching() end)
