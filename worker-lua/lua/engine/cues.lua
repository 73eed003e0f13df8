-- Where chat and the server's messages enter Lua.
local engine = ...
local call_library, fire, globals = engine.call_library, engine.fire, _G

local pcall = pcall
local function health_as_scripts_get_it() return (globals.LocalPlayer():Health()) end

function engine.on_audit()
	local ok, health = pcall(health_as_scripts_get_it)
	engine.show_health(ok and health)
end

function engine.on_net_message(length) call_library("net", "Incoming", length) end

local heard, next = {}, next
gameevent = {}
function gameevent.Listen(name) heard[name] = true end

function engine.on_game_event(name, texts, numbers)
	if not heard[name] then return end
	for key, number in next, numbers do texts[key] = number end
	fire(name, texts)
end
