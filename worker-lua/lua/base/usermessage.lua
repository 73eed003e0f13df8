-- Receivers of the messages of a server's umsg library.
local engine = ...
local hooks = {}

usermessage = {}

function usermessage.GetTable() return hooks end
function usermessage.Hook(name, func, ...) hooks[name] = { Function = func, PreArgs = { ... } } end

function usermessage.IncomingMessage(name, reader)
	local entry = hooks[name]
	if not entry then return engine.write("Nothing receives the user message " .. name .. "\n") end
	engine.invoke(entry.Function, reader, unpack(entry.PreArgs))
end
