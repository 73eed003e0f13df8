-- with: server
-- with: game
-- The game's own tool gun and camera.
local me, calls = LocalPlayer(), {}
local function count(weapon, method)
	local original = weapon[method]
	calls[method] = 0
	weapon[method] = function(...)
		calls[method] = calls[method] + 1
		return original(...)
	end
end
local tool = test.wait(function() return me:HasWeapon("gmod_tool") and me:GetWeapon("gmod_tool") end)
for _, method in ipairs({ "Deploy", "Think", "DrawHUD", "RenderScreen", "DrawWeaponSelection", "DoShootEffect" }) do
	count(tool, method)
end
local hands_drawn
hook.Add("PostDrawPlayerHands", "test", function(_, _, _, weapon) hands_drawn = weapon end)
test.console("gmod_toolmode remover")
test.console("setang 20 0")
test.frames(5)
test.server("practice_spawn crate")
test.console("slot6")
test.frames(2)
test.console("+attack")
test.console("-attack")
test.frames(60)
test.console("+attack")
test.console("-attack")
test.frames(30)
for method, times in pairs(calls) do assert(times > 0, method) end
assert(me:GetActiveWeapon() == tool and hands_drawn == tool)
test.equal(tool:GetHoldType() .. " " .. tool:GetMode(), "revolver remover")

local fov, roll
hook.Add("RenderScene", "test", function(_, angles) fov, roll = render.GetViewSetup().fov_unscaled, angles.r end)
test.server("gm_giveswep gmod_camera")
local camera = test.wait(function() return me:GetActiveWeapon():GetClass() == "gmod_camera" and me:GetActiveWeapon() end)
test.frames(10)
test.equal(camera:GetHoldType(), "camera")
test.equal(hook.Run("HUDShouldDraw", "CHudHealth"), false)
camera.TranslateFOV = function(_, usual) return usual / 2 end
camera.GetRoll = function() return 20 end
test.frames(2)
test.near({ fov, roll }, { camera:GetZoom() / 2, 20 })
