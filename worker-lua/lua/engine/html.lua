-- HTML panels. There is no browser, so one shows a card that offers its page's link and can be closed.
local engine = ...
local panels, PANEL = engine.panels, FindMetaTable("Panel")
local ids, objects, state_of = panels.ids, panels.objects, panels.state_of

local HISTORY_LIMIT = 64

-- A page often fills a window that has no other way out, so the window is closed.
local CLOSE = { "Close", function(panel)
	local window = objects[engine.panel_window(ids[panel])] or panel
	if panels.tables[window].Close then return panels.tell(window, "Close") end
	engine.panel_set(ids[window], panels.flag.VISIBLE, false)
end }
local FOLLOW = { "Get the link", function(_, state) panels.offer_link(state.detail) end }

local function show(state, place)
	local url = state.history[place]
	if not url then return end
	local is_link = panels.is_link(url)
	state.place, state.detail, state.buttons = place, is_link and url or "", is_link and { FOLLOW, CLOSE } or { CLOSE }
end

local function open(panel, url)
	local state = state_of(panel)
	if not state.history then return end
	local place = state.place % HISTORY_LIMIT + 1
	state.history[place], state.history[place + 1] = engine.text(url, 1), nil
	show(state, place)
end

local class = {
	name = "HtmlPanel", paint = panels.card.paint, press = panels.card.press,
	create = function(_, state)
		state.title, state.history = "Web pages cannot be shown in the game", { "about:blank" }
		show(state, 1)
	end,
}
panels.classes.html, panels.classes.awesomium, panels.classes.chromium = class, class, class

local function go(panel, offset)
	local state = state_of(panel)
	if state.history then show(state, state.place + engine.number(offset, 1)) end
end

PANEL.OpenURL, PANEL.GoToHistoryOffset = open, go
function PANEL:SetHTML() open(self, "about:blank") end
function PANEL:GoBack() go(self, -1) end
function PANEL:GoForward() go(self, 1) end
function PANEL:Refresh() go(self, 0) end
PANEL.StopLoading = PANEL.Refresh

-- What needs a browser, but for the pages of hidden_pages.lua. These count as unimplemented, but are not reported as missing:
-- the game's own menus call them at every start, and the card tells the player.
engine.out_of_scope = {}
for _, name in ipairs({ "GetHTMLMaterial", "NewObject", "NewObjectCallback", "RunJavascript", "UpdateHTMLTexture" }) do
	table.insert(engine.out_of_scope, "Panel:" .. name)
	PANEL[name] = function(self) state_of(self) end
end
