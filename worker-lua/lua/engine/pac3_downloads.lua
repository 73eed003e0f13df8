-- What PAC3 fetches for an outfit: its wearer pays for it, and it holds up nobody else's.
local engine = ...
if engine.guest then return end
local field, globals, inherit, outfits = engine.field, _G, engine.inherit, engine.outfits
local find_files, open, size_of, running = file.Find, file.Open, file.Size, outfits.running
local create, resume, status, yield = coroutine.create, coroutine.resume, coroutine.status, coroutine.yield
local error, ipairs, next, remove, type = error, ipairs, next, table.remove, engine.raw_type

local OVER_BUDGET = "the wearer's downloads are over their budget"
-- The streams of one outfit's `ogg` parts: those that are opened, of the realm's 64 channels, and those that it may ask for.
local OPEN_OGGS, MOST_OGGS = 32, 1024
-- As the renderer counts it.
local VERTEX_BYTES = 64

local function call(func, ...) return true, func(...) end

-- By address, for what PAC3 fetches later from a queue: for each outfit that has asked, a `call` that runs as it.
local askers = {}

-- They take turns, so that a download that is cut off with one's budget is tried again on another's.
function engine.as_asker(url, func, ...)
	local list = askers[url]
	if not list then return call(func, ...) end
	for _ = 1, #list do
		local as_outfit = remove(list, 1)
		list[#list + 1] = as_outfit
		local _, is_sated = as_outfit(outfits.is_sated)
		if not is_sated and as_outfit(func, ...) then return true end
	end
end

local function ask_for(url)
	local outfit, is_allowed = running(), outfits.may_fetch(url)
	local list = outfit and (askers[url] or {})
	if list and is_allowed and not list[outfit] then list[outfit], list[#list + 1] = true, inherit(call) end
	askers[url] = list
	return is_allowed
end

local function may_show(url, bytes)
	local width, height = engine.picture_size(bytes)
	return not width or outfits.may_keep(url, width * height * 4)
end

local function may_use_file(url, path)
	local source = running() and open(path, "rb", "DATA")
	if not source then return true end
	local bytes = source:Read(source:Size())
	source:Close()
	return may_show(url, bytes or "")
end

-- PAC3 has all who want an address wait for the first one's request, which is cut off with that wearer's budget.
local under_way, copies = {}, 0

local function download(original, url, on_success, on_failure, name, ...)
	local function fail(problem) return on_failure and on_failure(problem) end
	if not outfits.may_fetch(url) then return true, fail(OVER_BUDGET) end
	local outfit = running()
	if not outfit then return original(url, on_success, on_failure, name, ...) end
	under_way[url] = under_way[url] or outfit
	if under_way[url] ~= outfit and not outfit.notes[url] then copies, outfit.notes[url] = copies + 1, "copy" .. copies end
	return original(url, inherit(function(path, ...)
		if under_way[url] == outfit then under_way[url] = nil end
		if may_use_file(url, path) then return on_success(path, ...) end
		fail("it is over the wearer's budget of textures")
	end), inherit(on_failure), outfit.notes[url] and util.CRC(url) .. outfit.notes[url] or name, ...)
end

local function texture_bytes(model)
	local folder, bytes = "materials/" .. (model:match("^models/(.*/)") or ""), 0
	for _, name in ipairs(find_files(folder .. "*.vtf", "GAME")) do bytes = bytes + size_of(folder .. name, "GAME") end
	return bytes
end

-- PAC3 takes its archive to be mounted at once.
local function download_model(original, url, on_success, on_failure, ...)
	if not outfits.may_fetch(url) then return on_failure(OVER_BUDGET) end
	return original(url, inherit(function(model)
		engine.when_mounted(model, inherit(function(is_mounted, is_damaged)
			if is_damaged then outfits.condemn("brought a damaged model") end
			if not is_mounted then return on_failure(is_damaged and "the model is damaged" or "the model could not be mounted") end
			if outfits.may_keep(url, texture_bytes(model)) then return on_success(model) end
			on_failure("its textures are over the wearer's budget")
		end))
	end), inherit(on_failure), ...)
end

-- PAC3's queue loads one picture at a time, and spends half a minute on one that fails. An outfit's go straight to its cache.
local function download_picture(original, url, callback, skips_cache, ...)
	local outfit, cache = running(), field(field(globals.pac, "urltex"), "Cache")
	if not outfit then return original(url, callback, skips_cache, ...) end
	if engine.convar("pac_enable_urltex") == "0" or type(cache) ~= "table" or type(callback) ~= "function" then return end
	url = globals.pac.FixUrl((url:gsub("^_", ""):gsub(" noclamp[st]?", ""):gsub("noclamp[st]? ", "")), "image")
	local key, settings = "picture " .. url, { n = select("#", ...), ... }
	local function deliver() original(url, callback, false, unpack(settings, 1, settings.n)) end
	if cache[url] and not skips_cache then return deliver() end
	if outfit.notes[key] then return table.insert(outfit.notes[key], deliver) end
	if not outfits.may_fetch(url) then return end
	local notes = outfit.notes
	notes[key] = { deliver }
	engine.fetch_picture(url, function(bytes)
		local name, waiting = bytes and may_show(url, bytes) and engine.add_web_picture(bytes), notes[key]
		if not name then return end
		cache[url], notes[key] = engine.texture(name), nil
		for _, func in ipairs(waiting) do func() end
	end)
end

-- The addresses for which PAC3 has cached an empty mesh, since nobody who had asked could have it.
local unread = {}

local function download_mesh(original, url, reload, has_normals, callback, on_status)
	if ask_for(url) then return original(url, reload or unread[url], has_normals, inherit(callback), inherit(on_status)) end
end

local function get(original, url, on_success, on_failure)
	if running() then return original(url, on_success, on_failure) end
	if not engine.as_asker(url, original, url, on_success, on_failure) then on_failure(OVER_BUDGET, true) end
end

-- By the text of an .obj file that waits in PAC3's queue.
local readers = {}

local function queue_mesh(original, text, ...)
	if running() then readers[text] = inherit(call) end
	return original(text, ...)
end

-- PAC3 reads a little in each frame, in a coroutine. Each step is the outfit's. Returns nothing if that is stopped.
local function read_as(as_outfit, original, ...)
	local thread = create(original)
	local function step(_, went_on, ...)
		if went_on and status(thread) == "dead" then return (...) end
		if not went_on then return nil, as_outfit(outfits.condemn, "brought a damaged model") end
		yield(...)
		return step(as_outfit(resume, thread))
	end
	return (step(as_outfit(resume, thread, ...)))
end

local function address_of(text)
	for url, item in next, field(field(globals.pac, "urlobj"), "Queue") or {} do
		if field(item, "Data") == text then return url end
	end
end

-- All who have asked for the address share the mesh. If one is stopped or has no room for it, the next takes over.
local function read_mesh(original, text, ...)
	if not readers[text] then return original(text, ...) end
	local url, key = address_of(text), util.CRC(text)
	local vertices, is_kept
	for _, as_outfit in ipairs({ readers[text], unpack(url and askers[url] or {}) }) do
		vertices = vertices or read_as(as_outfit, original, text, ...)
		is_kept = vertices and select(2, as_outfit(outfits.may_keep, key, #vertices * VERTEX_BYTES))
		if is_kept then break end
	end
	readers[text] = nil
	if url then unread[url] = not is_kept or nil end
	return is_kept and vertices or {}
end

local function create_ogg(original, url)
	local outfit = running()
	local count = outfit and (outfit.notes[create_ogg] or 0) + 1 or 0
	if outfit then outfit.notes[create_ogg] = count end
	if count > MOST_OGGS then
		outfits.condemn("asked for more than " .. MOST_OGGS .. " sounds")
		error("too many sounds")
	end
	url = count > OPEN_OGGS and "none" or url
	ask_for(url)
	return original(url)
end

function engine.adapt_pac_downloads(pac, wrap)
	wrap(pac, "DownloadMDL", download_model)
	wrap(pac, "HTTPGet", get)
	wrap(field(pac, "resource"), "Download", download)
	wrap(field(pac, "urltex"), "GetMaterialFromURL", download_picture)
	wrap(field(pac, "urlobj"), "GetObjFromURL", download_mesh)
	wrap(field(pac, "urlobj"), "CreateModelFromObjData", queue_mesh)
	wrap(field(pac, "urlobj"), "ParseObj", read_mesh)
	wrap(field(field(pac, "webaudio"), "Streams"), "CreateStream", create_ogg)
end
