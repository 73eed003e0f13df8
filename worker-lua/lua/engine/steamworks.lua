-- The steamworks library. The realm cannot reach Steam, so it knows only what is mounted and who is on the server.
local engine = ...
local steamworks, addons, ipairs, text = engine.library("steamworks"), engine.library("engine").GetAddons, ipairs, engine.text
local open_url, soon, players = gui.OpenURL, timer.Simple, player.GetAll

function steamworks.IsSubscribed(id)
	for _, addon in ipairs(addons()) do
		if addon.wsid == text(id, 1) then return true end
	end
	return false
end
steamworks.ShouldMountAddon = steamworks.IsSubscribed

local function name_of(id)
	for _, other in ipairs(players()) do
		if other:SteamID64() == id then return (other:Nick()) end
	end
	return "[unknown]"
end
steamworks.GetPlayerName = name_of

function steamworks.RequestPlayerInfo(id, callback) engine.invoke(callback, name_of(id)) end
function steamworks.ViewFile(id) open_url("https://steamcommunity.com/sharedfiles/filedetails/?id=" .. text(id, 1)) end
function steamworks.OpenWorkshop() open_url("https://steamcommunity.com/app/4000/workshop/") end

engine.new_class("Player").ShowProfile = function(who)
	if not who:IsBot() then open_url("https://steamcommunity.com/profiles/" .. who:SteamID64()) end
end

-- These are not implemented. Their callbacks hear of a failure, so that no script waits for ever.
for name, place in pairs({ Download = 3, DownloadUGC = 2, FileInfo = 2, GetList = 7, VoteInfo = 2 }) do
	engine.failures["steamworks." .. name] = function(...)
		local callback = select(place, ...)
		if engine.raw_type(callback) == "function" then soon(0, callback) end
	end
end
