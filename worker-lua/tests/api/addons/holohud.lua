-- with: game
-- with: server
-- with: public holohud
-- A HUD, which replaces the hook library's functions and the native HUD.
local draw_text, drawn = surface.DrawText, {}
function surface.DrawText(text)
	drawn[tostring(text)] = true
	draw_text(text)
end

HOLOHUD.ELEMENTS:ToggleElement("welcome", false)
test.equal(hook.Run("HUDShouldDraw", "CHudHealth"), false)
test.server("use weapon_pistol")

-- Its menu brings out the elements that hide while nothing changes.
test.console("holohud_menu")
test.frames(150)
assert(vgui.CursorVisible())
assert(drawn["100"] and drawn["150"], table.concat(table.GetKeys(drawn), " "))

test.server("kill")
test.wait(function() return not LocalPlayer():Alive() end)
test.frames(30)
