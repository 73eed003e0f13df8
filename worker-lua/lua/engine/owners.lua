-- The players whose chips and outfits run here: what each costs, and blocking, allowing and restarting them.
local engine = ...
if engine.guest then return end
local PLAYER, convar, write = FindMetaTable("Player"), engine.convar, engine.write
local all_players, nick_of, steam_id_of, is_bot = player.GetAll, PLAYER.Nick, PLAYER.SteamID, PLAYER.IsBot
local concat, find, format, gmatch, gsub, lower =
	table.concat, string.find, string.format, string.gmatch, string.gsub, string.lower
local ipairs, next, tostring = ipairs, next, tostring

local BLOCKED, LONGEST_LIST = "lua_blocked_owners", 1024
local owners, kinds = {}, {}
engine.owners = owners

-- `kind` has `list()`, `apply(player, is_blocked)` and `restart(player)`.
function owners.add_kind(name, kind) kind.name, kinds[#kinds + 1] = name, kind end

local function is_player(owner) return engine.handle_of(owner) and owner:IsPlayer() end
function owners.name_of(owner) return is_player(owner) and nick_of(owner) or "world" end

-- What names an owner from one game to the next.
function owners.key_of(owner)
	if not is_player(owner) then return "world" end
	local id = not is_bot(owner) and steam_id_of(owner)
	return id and find(id, "^STEAM_%d:%d:[1-9]") and id or "name:" .. gsub(lower(nick_of(owner)), "[^%w]", "_")
end

-- The broker's word on a change comes some frames later.
local blocked, read_from = {}, ""

local function catch_up()
	local text = convar(BLOCKED)
	if text == read_from then return end
	blocked, read_from = {}, text
	for key in gmatch(text, "%S+") do blocked[key] = true end
end

function owners.is_blocked(owner)
	catch_up()
	return blocked[owners.key_of(owner)] == true
end

function owners.set_blocked(owner, is_blocked)
	catch_up()
	blocked[owners.key_of(owner)] = is_blocked or nil
	local keys = {}
	for key in next, blocked do keys[#keys + 1] = key end
	table.sort(keys)
	if #concat(keys, " ") > LONGEST_LIST then
		write(BLOCKED .. " is full, so this lasts only until the next level\n")
	else
		engine.run_command(BLOCKED, concat(keys, " "))
	end
	for _, kind in ipairs(kinds) do kind.apply(owner, is_blocked) end
end

function owners.restart(owner)
	for _, kind in ipairs(kinds) do kind.restart(owner) end
end

-- Each row has `player`, `name`, `kind`, `state`, `ms`, `mb` and `detail`.
function owners.rows()
	local rows = {}
	for _, kind in ipairs(kinds) do
		for _, row in ipairs(kind.list()) do
			row.name, row.kind, rows[#rows + 1] = owners.name_of(row.player), kind.name, row
			if owners.is_blocked(row.player) then row.state = "blocked" end
		end
	end
	return rows
end

function owners.describe(row)
	local cost = format("%8.2f %7.1f", row.ms or 0, row.mb or 0)
	return (format("%-20.20s %-7s %-9s %s  %s", row.name, row.kind, row.state or "", cost, row.detail or ""))
end
owners.HEADING = format("%-20s %-7s %-9s %8s %7s", "owner", "of", "state", "ms/frame", "MB")

-- By the whole name, the SteamID, or a part of only one name.
local function named(text)
	local wanted, partial = lower(text), {}
	if wanted == "world" then return engine.world() end
	for _, owner in ipairs(all_players()) do
		if lower(nick_of(owner)) == wanted or lower(owners.key_of(owner)) == wanted then return owner end
		if find(lower(nick_of(owner)), wanted, 1, true) then partial[#partial + 1] = owner end
	end
	if #partial == 1 then return partial[1] end
	write(format("%s players have a name like %q; owners lists them\n", #partial == 0 and "no" or tostring(#partial), text))
end

local ACTIONS = {
	owner_allow = { "allowed", owners.set_blocked, false },
	owner_block = { "blocked", owners.set_blocked, true },
	owner_restart = { "restarted", owners.restart },
}

function engine.on_owners_command(name, text)
	if name == "owners_panel" then return owners.toggle_panel() end
	if name == "owners" then
		write(owners.HEADING .. "\n")
		for _, row in ipairs(owners.rows()) do write(owners.describe(row) .. "\n") end
		return
	end
	local owner, action = named(text), ACTIONS[name]
	if not owner then return end
	action[2](owner, action[3])
	write(format("%s the chips and outfits of %s\n", action[1], owners.name_of(owner)))
end
