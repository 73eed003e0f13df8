-- Stand-ins for the hidden HTML panels through which addons fetch pictures and play sounds. No page is run: one is known by
-- its text, and the few lines of JavaScript that its addon then sends are matched.
local engine = ...
local panels, PANEL, invoke, text = engine.panels, FindMetaTable("Panel"), engine.invoke, engine.text
local create_material, create_target, http, now = CreateMaterial, GetRenderTargetEx, HTTP, RealTime
local decode, sha1, get_size, state_of, tell = util.Base64Decode, util.SHA1, PANEL.GetSize, panels.state_of, panels.tell
local clear, pop_target, push_target = render.Clear, render.PopRenderTarget, render.PushRenderTarget
local draw_rect, end_2d, set_color, set_material, start_2d =
	surface.DrawTexturedRect, cam.End2D, surface.SetDrawColor, surface.SetMaterial, cam.Start
local find, gsub, match, max = string.find, string.gsub, string.match, math.max
local next, tonumber = next, tonumber

local LONGEST_SIDE, TICK_SECONDS = 4096, 0.05
local pages, canvases = setmetatable({}, { __mode = "k" }), 0

local function call(panel, object, name, ...)
	if panels.ids[panel] then tell(panel, "OnCallback", object, name, { ... }) end
end

-- Makes a texture of a picture's file. Returns its name, width and height, or nothing.
function engine.add_web_picture(bytes)
	local width, height = engine.picture_size(bytes)
	local name = width and max(width, height) <= LONGEST_SIDE and "web/" .. sha1(bytes) .. ".png"
	if name and engine.add_picture(name, bytes) then return name, width, height end
end

local function show_picture(page, bytes)
	local name, width, height = engine.add_web_picture(bytes)
	if not name then return end
	page.picture = create_material(name, "UnlitGeneric", { ["$basetexture"] = name, ["$translucent"] = 1, ["$vertexcolor"] = 1 })
	page.width, page.height = width, height
end

-- Calls `on_end` with the file, or with nothing.
function engine.fetch_picture(url, on_end)
	local inline = match(url, "^data:[^,]*;base64,(.*)")
	if inline then return on_end(decode(inline)) end
	local function finish(status, bytes) on_end(bytes and status < 300 and bytes or nil) end
	http({ url = url, success = finish, failed = finish })
end

local function load_picture(page, url, on_end)
	page.url, page.picture, page.is_loading = url, nil, true
	engine.fetch_picture(url, function(bytes)
		if page.url ~= url then return end
		if bytes then invoke(show_picture, page, bytes) end
		page.is_loading = false
		if on_end then page.due = on_end end
	end)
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

local function mixer_page(code, panel) return engine.mixer_page(code, function(...) call(panel, "lua", "message", ...) end) end

local function open(panel, page, url)
	if pages[panel] and pages[panel].close then pages[panel].close() end
	pages[panel] = page
	if page then page.address = url end
end

local set_html, open_url = PANEL.SetHTML, PANEL.OpenURL

function PANEL:SetHTML(html)
	set_html(self)
	if not state_of(self).history then return end
	open(self, picture_page(text(html, 1)) or canvas_page(html, self) or mixer_page(html, self), "about:blank")
end

-- An empty page of the addon's own, which its script then fills.
function PANEL:OpenURL(url)
	open_url(self, url)
	if state_of(self).history then open(self, find(text(url, 1), "^asset://garrysmod/data/") and {} or nil, url) end
end

function PANEL:RunJavascript(code)
	local page = state_of(self) and pages[self]
	if page and page.run then return page.run(text(code, 1)) end
	local mixer = page and mixer_page(text(code, 1), self)
	if mixer then open(self, mixer) end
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
