-- with: game
-- with: server
-- with: public holohud
-- A HUD, which replaces the hook library's functions and the native HUD.
local draw_text, drawn = surface.DrawText, {}
function surface.DrawText(text)
	drawn[tostring(text)] = true
	draw_text(text)
end

test.wait(function() return drawn["100"] end)
test.equal(hook.Run("HUDShouldDraw", "CHudHealth"), false)
test.server("use weapon_pistol")
test.wait(function() return drawn["150"] end)
test.server("kill")
test.wait(function() return not LocalPlayer():Alive() end)
test.frames(30)

test.console("holohud_menu")
test.frames(5)
assert(vgui.CursorVisible())
