-- The game realm's dealings with its guests: isolated addons, hooks that they hear, and their answers.
local engine = ...
engine.guest = engine.guest_kind()

-- The hooks that guests are told of, a frame late. What they return is lost.
engine.relayed_hooks = {
	"ChatText", "FinishChat", "HUDAmmoPickedUp", "HUDItemPickedUp", "HUDWeaponPickedUp", "KeyPress", "KeyRelease",
	"OnContextMenuClose", "OnContextMenuOpen", "OnPlayerChat", "OnSpawnMenuClose", "OnSpawnMenuOpen", "PlayerBindPress",
	"PlayerButtonDown", "PlayerButtonUp", "PlayerEndVoice", "PlayerStartVoice", "ScoreboardHide", "ScoreboardShow", "StartChat",
}
-- Those for which a guest's last answer stands in, until it is too old.
engine.answered_hooks = {
	"CalcView", "DrawDeathNotice", "HUDDrawPickupHistory", "HUDDrawTargetID", "HUDShouldDraw", "SetupSkyboxFog",
	"SetupWorldFog", "ShouldDrawLocalPlayer",
}
if engine.guest then return end

local call_library, pack, real_time, globals = engine.call_library, engine.pack, RealTime, _G
local ipairs, pcall, rawget, select, tonumber, type = ipairs, pcall, rawget, select, tonumber, engine.raw_type
local frame_number, is_angle, is_first_time = FrameNumber, isangle, IsFirstTimePredicted

local HOOK_NAME, ELEMENT_LIMIT = "other realms", 256
-- A guest answers once for each of our frames, so an answer outlasts this many, however slow they are.
local LEAST_FRAMES = 4
-- By number, and in order of invitation.
local by_id, guests = {}, {}
-- The elements of the HUD that have been asked about.
local elements, element_count = {}, 0
local has_hooks = false

-- For each kind of message, `function(guest, ...)`.
local heard = {}
engine.guest_messages = heard

local function tell(guest, ...) return guest.is_ready and engine.post_to_guest(guest.id, pack(...)) end
engine.tell_guest = tell

local function tell_all(...)
	for _, guest in ipairs(guests) do tell(guest, ...) end
end

local function answer(name, key)
	local oldest = real_time() - tonumber(engine.convar("lua_guest_deadline_ms")) / 1000
	for _, guest in ipairs(guests) do
		local is_fresh = guest.answers and (guest.answered_at >= oldest or guest.answered_in + LEAST_FRAMES >= frame_number())
		local given = is_fresh and guest.answers[name] or nil
		if type(given) == "table" and given[key] ~= nil then return given[key] end
	end
end

local function flag(name, key)
	local given = answer(name, key)
	if given ~= nil then return given and true or false end
end

local askers = {}

function askers.HUDShouldDraw(element)
	if type(element) == "string" and not elements[element] and element_count < ELEMENT_LIMIT then
		elements[element], element_count = true, element_count + 1
		tell_all("elements", elements)
	end
	return (flag("HUDShouldDraw", element))
end

function askers.CalcView(_, origin, angles, fov)
	local view = answer("CalcView", 1)
	if type(view) ~= "table" then return end
	return {
		origin = engine.is_vector(view.origin) and engine.new_vector(view.origin[1], view.origin[2], view.origin[3]) or origin,
		angles = is_angle(view.angles) and engine.new_angle(view.angles[1], view.angles[2], view.angles[3]) or angles,
		fov = type(view.fov) == "number" and view.fov or fov,
		drawviewer = view.drawviewer == true,
	}
end

for _, name in ipairs({ "SetupSkyboxFog", "SetupWorldFog" }) do
	askers[name] = function()
		local fog = answer(name, 1)
		return type(fog) == "table" and pcall(engine.set_fog, unpack(fog, 1, 8)) or nil
	end
end

local function set_hooks(are_wanted)
	if has_hooks == are_wanted then return end
	has_hooks = are_wanted
	local change = are_wanted and "Add" or "Remove"
	for _, name in ipairs(engine.relayed_hooks) do
		call_library("hook", change, name, HOOK_NAME, function(...)
			-- Prediction fires the hooks of keys again.
			if is_first_time() then tell_all("hook", name, ...) end
		end)
	end
	for _, name in ipairs(engine.answered_hooks) do
		call_library("hook", change, name, HOOK_NAME, askers[name] or function() return (flag(name, 1)) end)
	end
end

-- `guest` may have the functions `on_ready`, `on_gone` and `may_send`.
function engine.add_guest(id, guest)
	if not id then return end
	guest.id, by_id[id], guests[#guests + 1] = id, guest, guest
	set_hooks(true)
	return guest
end

function engine.remove_guest(guest)
	engine.dismiss_guest(guest.id)
	by_id[guest.id], guest.is_ready = nil, false
	for place = #guests, 1, -1 do
		if guests[place] == guest then table.remove(guests, place) end
	end
	set_hooks(guests[1] ~= nil)
end

function engine.composite(layer)
	if guests[1] then engine.draw_guests(layer) end
end

function heard.ready(guest)
	-- Its Lua boots again after a script has used up its memory, and each boot is work for us.
	guest.boots = (guest.boots or 0) + 1
	if guest.boots > 64 then return end
	guest.is_ready = true
	tell(guest, "elements", elements)
	if guest.on_ready then guest:on_ready() end
end

function heard.answers(guest, answers)
	guest.answers, guest.answered_at, guest.answered_in = type(answers) == "table" and answers, real_time(), frame_number()
end

function heard.cost(guest, ms, mb)
	guest.ms, guest.mb = tonumber(ms) or 0, tonumber(mb) or 0
end

-- A line a guest may add to the chat box, each so many seconds, after a burst.
local CHAT_SECONDS, CHAT_BURST, CHAT_BYTES = 0.2, 10, 1024

function heard.chat(guest, ...)
	local parts, bytes, now = {}, 0, real_time()
	local due = guest.chat_due and guest.chat_due > now and guest.chat_due or now
	if due > now + CHAT_SECONDS * CHAT_BURST then return end
	guest.chat_due = due + CHAT_SECONDS
	for index = 1, select("#", ...) do
		local part = select(index, ...)
		if type(part) == "table" then
			part = engine.new_color(tonumber(part.r) or 255, tonumber(part.g) or 255, tonumber(part.b) or 255, 255)
		end
		bytes = bytes + (type(part) == "string" and #part or 1)
		if bytes <= CHAT_BYTES then parts[#parts + 1] = part end
	end
	call_library("chat", "AddText", unpack(parts))
end

local function dispatch(guest, is_sound, kind, ...)
	if is_sound and heard[kind] then heard[kind](guest, ...) end
end

function engine.on_guest_message(id, parcel)
	if by_id[id] then dispatch(by_id[id], pcall(engine.unpack_parcel, parcel)) end
end

function engine.on_guest_net(id, bytes, length, is_reliable)
	local guest = by_id[id]
	if not guest or not pcall(engine.set_incoming_net, bytes, length) then return end
	local is_allowed = not guest.may_send or guest:may_send()
	engine.set_incoming_net()
	if is_allowed then engine.pass_net(bytes, length, is_reliable) end
end

function engine.on_guest_gone(id)
	local guest = by_id[id]
	if not guest then return end
	guest.is_ready, guest.answers, guest.boots = false, nil, nil
	if guest.on_gone then guest:on_gone() end
end

engine.on("loaded", function()
	if not rawget(globals, "hook") then return end
	for _, name in ipairs({ engine.isolated_addons() }) do engine.add_guest(engine.invite_addon(name), {}) end
end)
