-- Stand-ins for the hidden HTML panels through which addons fetch pictures and play sounds. No page is run: one is known by
-- its text, and the few lines of JavaScript that its addon then sends are matched.
local engine = ...
local panels, PANEL, invoke, text = engine.panels, FindMetaTable("Panel"), engine.invoke, engine.text
local create_material, create_target, http, play_file, now = CreateMaterial, GetRenderTargetEx, HTTP, sound.PlayFile, RealTime
local decode, sha1, get_size, state_of, tell = util.Base64Decode, util.SHA1, PANEL.GetSize, panels.state_of, panels.tell
local clear, pop_target, push_target = render.Clear, render.PopRenderTarget, render.PushRenderTarget
local draw_rect, end_2d, set_color, set_material, start_2d =
	surface.DrawTexturedRect, cam.End2D, surface.SetDrawColor, surface.SetMaterial, cam.Start
local find, gmatch, gsub, match, max, min = string.find, string.gmatch, string.gsub, string.match, math.max, math.min
local next, tonumber = next, tonumber

local LONGEST_SIDE, TICK_SECONDS, SAMPLE_RATE, MOST_SOUNDS = 4096, 0.05, 44100, 256
local pages, canvases = setmetatable({}, { __mode = "k" }), 0

local function call(panel, object, name, ...)
	if panels.ids[panel] then tell(panel, "OnCallback", object, name, { ... }) end
end

-- Whether a picture from this address may take so much memory. Outfits have a budget.
function engine.may_show_picture() return true end

local function show_picture(page, url, bytes)
	local width, height = engine.picture_size(bytes or "")
	if not width or max(width, height) > LONGEST_SIDE or not engine.may_show_picture(url, width * height * 4, #bytes) then return end
	local name = "web/" .. sha1(bytes) .. ".png"
	engine.add_picture(name, bytes)
	page.picture = create_material(name, "UnlitGeneric", { ["$basetexture"] = name, ["$translucent"] = 1, ["$vertexcolor"] = 1 })
	page.width, page.height = width, height
end

local function load_picture(page, url, on_end)
	local function finish(status, bytes)
		if page.url ~= url then return end
		if bytes and status < 300 then invoke(show_picture, page, url, bytes) end
		page.is_loading = false
		if on_end then page.due = on_end end
	end
	page.url, page.picture, page.is_loading = url, nil, true
	local inline = match(url, "^data:[^,]*;base64,(.*)")
	if inline then return finish(200, decode(inline)) end
	http({ url = url, success = finish, failed = finish })
end

-- PAC3's: a page that is one picture, and logs a word on a timer.
local function picture_page(html)
	local url = match(html, '<body>%s*<img src="([^"]*)"[^>]*>%s*</body>')
	if not url then return end
	local page = { word = match(html, "setInterval%(function%(%) {%s*console%.log%('([%w_]+)'%)") }
	load_picture(page, url)
	function page.material() return page.picture end
	return page
end

local ESCAPES = { n = "\n", r = "\r", t = "\t", b = "\b", f = "\f", v = "\v", ["0"] = "\0" }

-- Starfall's: an image that is given a source and then a place on the panel, and says when it is ready.
local function canvas_page(html, panel)
	local object, loaded = match(html, "([%w_]+)%.([%w_]+)%(img%.width, img%.height%)")
	local failed = match(html, "img%.onerror = function ?%(%){[%w_]+%.([%w_]+)%(")
	if not (object and failed) then return end
	local page, left, top = {}, 0, 0
	local function report() call(panel, object, page.picture and loaded or failed, page.width, page.height) end
	function page.run(code)
		local function setting(pattern, default) return tonumber(match(code, pattern) or "") or default end
		left, top = setting("img%.style%.left=.(%-?[%d.]+)px", left), setting("img%.style%.top=.(%-?[%d.]+)px", top)
		local source = match(code, 'img%.src="(.*)";')
		if source then return load_picture(page, (gsub(source, "\\(.)", function(it) return ESCAPES[it] or it end)), report) end
		page.width, page.height = setting("img%.width=([%d.]+)", page.width), setting("img%.height=([%d.]+)", page.height)
		if find(code, "renderImage()", 1, true) then page.due = report end
	end
	function page.update()
		if not page.target then
			canvases = canvases + 1
			local name, width, height = "web/canvas" .. canvases, get_size(panel)
			page.target = create_target(name, width, height, 0, 2, 12)
			page.canvas = create_material(name, "UnlitGeneric", { ["$basetexture"] = name, ["$translucent"] = 1, ["$vertexcolor"] = 1 })
		end
		push_target(page.target)
		clear(0, 0, 0, 0)
		if page.picture then
			start_2d({ type = "2D" })
			set_material(page.picture)
			set_color(255, 255, 255, 255)
			draw_rect(left, top, page.width, page.height)
			end_2d()
		end
		pop_target()
	end
	function page.material() return page.canvas end
	return page
end

local function steer(stream)
	local channel, left, right = stream.channel, stream.vol_left, stream.vol_right
	channel:SetVolume(stream.vol_both * max(left, right))
	channel:SetPan(max(left, right) > 0 and (right - left) / max(left, right) or 0)
	channel:SetPlaybackRate(min(stream.speed, 16))
	channel:EnableLooping(stream.max_loop < 0)
end

-- PAC3's mixer, which plays files of the game or of `data`.
local function sound_page(panel)
	local streams, count = {}, 0
	local page = { due = function() call(panel, "lua", "message", "initialized", SAMPLE_RATE) end }
	local function destroy(id)
		if streams[id] and streams[id].channel then streams[id].channel:Stop() end
		count, streams[id] = count - (streams[id] and 1 or 0), nil
	end
	local function create(path, id)
		destroy(id)
		if count == MOST_SOUNDS then return call(panel, "lua", "message", "stream", "call", id, "OnError", "too many sounds") end
		local stream = { vol_both = 1, vol_left = 1, vol_right = 1, speed = 1, max_loop = 1 }
		count, streams[id] = count + 1, stream
		play_file(path, "noplay noblock", function(channel, _, problem)
			if streams[id] ~= stream then return channel and channel:Stop() end
			if not channel then return call(panel, "lua", "message", "stream", "call", id, "OnError", "decoding failed", problem) end
			stream.channel = channel
			call(panel, "lua", "message", "stream", "loaded", id, math.floor(channel:GetLength() * SAMPLE_RATE))
		end)
	end
	local function change(stream, code)
		local key, value = match(code, "^([%w_]+) ?= ?(%-?[%d.]+)")
		local plays, position = match(code, "^play%((%a+),? ?(%d*)")
		position = tonumber(key == "position" and value or position or "")
		if key and key ~= "channel" and stream[key] then stream[key] = tonumber(value) or stream[key] end
		steer(stream)
		if position then stream.channel:SetTime(position / SAMPLE_RATE) end
		if plays then stream.is_playing = plays == "true" end
		if plays == "true" then stream.channel:Play() elseif plays then stream.channel:Pause() end
	end
	function page.run(code)
		for path, id in gmatch(code, 'CreateStream%("%.%./([^"]*)", (%d+)%)') do create(path, tonumber(id)) end
		for id, action in gmatch(code, "var id = (%d+); try { if %(streams%[id%]%) { streams%[id%]%.([^}]*)") do
			local stream = streams[tonumber(id)]
			if stream and stream.channel then change(stream, action) end
		end
		for id in gmatch(code, "DestroyStream%((%d+)%)") do destroy(tonumber(id)) end
	end
	function page.think()
		for id, stream in next, streams do
			if stream.is_playing and stream.channel:GetState() == GMOD_CHANNEL_STOPPED then
				stream.is_playing = false
				call(panel, "lua", "message", "stream", "stop", id)
			end
		end
	end
	function page.close()
		for id in next, streams do destroy(id) end
	end
	return page
end

local function open(panel, page, url)
	if pages[panel] and pages[panel].close then pages[panel].close() end
	pages[panel] = page
	if page then page.address = url end
end

local set_html, open_url = PANEL.SetHTML, PANEL.OpenURL

function PANEL:SetHTML(html)
	set_html(self)
	if state_of(self).history then open(self, picture_page(text(html, 1)) or canvas_page(html, self), "about:blank") end
end

-- An empty page of the addon's own, which its script then fills.
function PANEL:OpenURL(url)
	open_url(self, url)
	if state_of(self).history then open(self, find(text(url, 1), "^asset://garrysmod/data/") and {} or nil, url) end
end

function PANEL:RunJavascript(code)
	local page = state_of(self) and pages[self]
	if page and page.run then return page.run(text(code, 1)) end
	if page and find(text(code, 1), "function CreateStream(url, id", 1, true) then open(self, sound_page(self)) end
end

function PANEL:IsLoading() return state_of(self) and pages[self] and pages[self].is_loading or false end
function PANEL:GetHTMLMaterial()
	return state_of(self) and pages[self] and pages[self].material and pages[self].material() or nil
end

function PANEL:UpdateHTMLTexture()
	if state_of(self) and pages[self] and pages[self].update then pages[self].update() end
end

local function think(panel, page)
	local address, due = page.address, page.due
	if address and not page.is_loading then
		page.address = nil
		tell(panel, "OnFinishLoadingDocument", address)
	end
	if due then
		page.due = nil
		due()
	end
	if page.word and not page.is_loading and now() >= (page.next_word or 0) and panels.ids[panel] then
		page.next_word = now() + TICK_SECONDS
		tell(panel, "ConsoleMessage", page.word)
	end
	if page.think then page.think() end
end

engine.on("frame", function()
	if not next(pages) then return end
	local present = {}
	for panel, page in next, pages do present[panel] = page end
	for panel, page in next, present do
		if panels.ids[panel] then invoke(think, panel, page) else open(panel) end
	end
end)
