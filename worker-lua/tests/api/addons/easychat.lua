-- with: game
-- with: server
-- with: public EasyChat
-- with: echo EASY_CHAT_RECEIVE_MSG EASY_CHAT_BROADCAST_MSG EASY_CHAT_START_CHAT EASY_CHAT_SYNC_BLOCKED
-- with: echo EASY_CHAT_SEND_SERVER_CONFIG EASY_CHAT_MODULE_JOIN_LEAVE EASY_CHAT_MODULE_CMDS_AUTO_COMPLETION
-- with: echo EasyChatModuleIndicate
-- A chat box. The server sends its messages back, and this script does with them what the addon's server half would.
for _, name in ipairs({ "SEND_SERVER_CONFIG", "MODULE_JOIN_LEAVE", "MODULE_CMDS_AUTO_COMPLETION" }) do
	net.Receive("EASY_CHAT_" .. name, nil)
end
net.Receive("EasyChatModuleIndicate", nil)
net.Receive("EASY_CHAT_RECEIVE_MSG", function()
	local text = net.ReadString()
	net.Start("EASY_CHAT_BROADCAST_MSG")
	net.WriteUInt(LocalPlayer():UserID(), 16)
	net.WriteString(LocalPlayer():Nick())
	net.WriteString(text)
	net.WriteUInt(0, 3)
	net.SendToServer()
end)

test.frames(20)
assert(hook.Run("PlayerBindPress", LocalPlayer(), "messagemode", true))
test.frames(3)
assert(EasyChat.GUI.TextEntry:HasFocus())
test.type("Grüße, everyone")
test.key(KEY_ENTER)
assert(not EasyChat.IsOpened() and not vgui.CursorVisible())
test.wait(function() return EasyChat.GUI.RichText:GetText():find(LocalPlayer():Nick() .. ": Grüße, everyone", 1, true) end)
test.frames(10)

EasyChat.Open()
test.frames(2)
EasyChat.OpenSettings()
test.frames(5)
assert(EasyChat.Settings:IsVisible())
test.key(KEY_ESCAPE)
test.key(KEY_ESCAPE)
assert(not EasyChat.IsOpened() and not gui.IsGameUIVisible())
