-- with: game
-- with: server
-- with: public wire

local me = LocalPlayer()
local function find(class) return test.wait(function() return ents.FindByClass("gmod_wire_" .. class)[1] end) end
local function aim(entity)
	me:SetEyeAngles((entity:WorldSpaceCenter() - me:EyePos()):Angle())
	test.wait(function() return me:GetEyeTrace().Entity == entity end)
	test.frames(5)
end
local function tap(button)
	test.console("+" .. button)
	test.console("-" .. button)
	test.frames(10)
end

test.server("setpos -900 0 1")
test.frames(20)
test.server("practice_wire")
local screen, value, egp, chip = find("textscreen"), find("value"), find("egp"), find("expression2")
test.wait(function() return screen.text == "Hello, Wire" and screen.WirePaths and screen.WirePaths.String end)
assert(screen.WirePaths.String.Path[2].Entity == value and screen.bgcolor.b == 160)
test.wait(function() return #egp.RenderTable == 3 end)
assert(egp.RenderTable[2].Name == "Circle" and egp.RenderTable[2].w == 140 and egp.RenderTable[3].text == "EGP")

local holograms = ents.FindByClass("gmod_wire_hologram")
test.wait(function() return holograms[3].scale end)
assert(holograms[3].scale == Vector(2, 2, 2) and holograms[3]:GetDisableShading() and holograms[2].clips[1].enabled)

aim(chip)
test.equal(test.wait(function() return chip.OverlayData end).txt, "Practice chip")

-- The wiring tool: from the chip's input to the value's only output, and off again.
test.server("gmod_tool wire_adv")
test.console("gmod_toolmode wire_adv")
test.wait(function() return WireToolHelpers.GetActiveTOOL("wire_adv", me) end)
test.frames(80)
tap("attack")
aim(value)
tap("attack")
test.equal(test.wait(function() return chip.WirePaths.Text end).Path[1].Entity, value)
assert(WireLib.GetPorts(chip)[1][4])
aim(chip)
tap("reload")
test.wait(function() return not chip.WirePaths.Text end)

test.server("practice_wire editor")
local editor = test.wait(function() return wire_expression2_editor end)
test.frames(10)
editor:SetCode("")
editor:GetCurrentEditor():RequestFocus()
test.frames(2)
test.type("@name Typed")
test.frames(2)
test.equal(editor:GetCode():Trim(), "@name Typed")
