std = "luajit"
max_line_length = 130
-- The cases in GLua's own syntax, which luacheck cannot parse.
exclude_files = { "target", "*/target", "worker-lua/tests/glua", "worker-lua/tests/chaos", "**/http_loopback.lua" }

local function words(text)
	local list = {}
	for word in text:gmatch("%S+") do list[#list + 1] = word end
	return list
end

-- What scripts have besides the names in api.txt and enums.txt, and those of the base library.
local api = words([[
	BRANCH CLIENT CLIENT_DLL EFFECT ENT GAMEMODE GM NETVERSIONSTR NULL SERVER SWEP VERSION VERSIONSTR
	CreateClientConVar GetConVar IsEntity TypeID isangle isbool isentity isfunction ismatrix isnumber ispanel isstring istable isvector
	HSLToColor HSVToColor chips MAX_EDICT_BITS MAX_PLAYER_BITS
]])

for _, file in ipairs({ "api", "enums" }) do
	local prefix
	for line in io.lines("worker-lua/lua/" .. file .. ".txt") do
		local start, rest = line:match("^(%S*)(.*)")
		prefix = start ~= "" and start or prefix
		api[#api + 1] = prefix:match("^([%w_]+)%.")
		if prefix == "_G." or not prefix:find("[.:#]") then
			for name in rest:gmatch("%s([%w_]+)") do api[#api + 1] = (prefix:find("^[%a]") and prefix or "") .. name end
		end
	end
end

-- The base library's globals are those that it sets at the start of a line.
for line in io.popen("cat worker-lua/lua/base/*.lua"):lines() do
	local names = line:match("^function ([%w_]+)%(") or line:match("^([%w_, ]+) =") or ""
	for name in names:gmatch("[%w_]+") do api[#api + 1] = not names:find("^local ") and name or nil end
end
read_globals = api

-- What a dedicated server gives to the stress addon.
files["crates/practice/addon"] = { read_globals = words("SafeRemoveEntity constraint") }

-- The engine's own Lua defines all that, and replaces parts of the standard libraries.
files["worker-lua/lua/base"] = { globals = api }
files["worker-lua/lua/engine"] = { globals = api }
files["worker-lua/lua/engine/sandbox.lua"] = { globals = words("dofile ffi load loadfile loadstring") }

-- Tests also use what the game's own Lua defines, and leave globals for each other.
files["crates/cli/tests/game/realms"] = { ignore = { "11." } }
files["worker-lua/tests"] = { ignore = { "11.", "12.", "14." } }
