-- with: server
-- with: both
local heard = {}
for _, name in ipairs({ "StartChat", "FinishChat", "OnPlayerChat", "ChatText" }) do
	hook.Add(name, "test", function(...) heard[name] = { ... } end)
end
test.frames(10)
test.console("messagemode2")
assert(heard.StartChat[1] == true and not heard.FinishChat)
test.frames(2)
local entry = vgui.GetKeyboardFocus()
entry:SetText('well"; kill')
entry:OnKeyCodeTyped(KEY_ENTER)
assert(heard.FinishChat)
local said = test.wait(function() return heard.OnPlayerChat end)
assert(said[1] == LocalPlayer() and said[2] == "well'; kill" and said[3] == true and said[4] == false)
assert(not heard.ChatText and LocalPlayer():Alive())

LocalPlayer():ChatPrint("plain")
test.equal(heard.ChatText[3], "plain")
chat.AddText(Color(255, 0, 0), string.rep("long", 900), "\n\n", LocalPlayer(), 7, nil, {})
test.frames(2)

-- A script may remove the box while it is open.
heard.FinishChat = nil
chat.Open(1)
test.frames(2)
vgui.GetKeyboardFocus():Remove()
test.wait(function() return heard.FinishChat end)
chat.Open(1)
test.frames(2)
test.equal(vgui.GetKeyboardFocus():GetText(), "")
