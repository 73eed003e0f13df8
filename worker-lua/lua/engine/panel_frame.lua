-- The panels' part of a frame: deletion, schemes, layout and thinking, and then painting.
local engine = ...
local panels, invoke, PANEL = engine.panels, engine.invoke, FindMetaTable("Panel")
local ids, tables, states, objects, flag = panels.ids, panels.tables, panels.states, panels.objects, panels.flag
local state_of, tell = panels.state_of, panels.tell
local is, size, visible_child = engine.panel_is, engine.panel_size, engine.panel_visible_child
local enter, enter_child, resume = engine.panel_enter, engine.panel_enter_child, engine.panel_resume
local set_color, rect, outlined_rect = engine.set_draw_color, surface.DrawRect, surface.DrawOutlinedRect
local textured_rect, ipairs, select = surface.DrawTexturedRect, ipairs, select

local NEEDS_LAYOUT, NEEDS_SCHEME = flag.NEEDS_LAYOUT, flag.NEEDS_SCHEME
-- Of canvases, when panels paint each other by hand.
local DEPTH_LIMIT = 512

local function catch_up(id, panel)
	if is(id, NEEDS_SCHEME) then
		engine.panel_set(id, NEEDS_SCHEME, false)
		tell(panel, "ApplySchemeSettings")
	end
	states[panel].is_ready = true
	if is(id, NEEDS_LAYOUT) then panels.lay_out(panel) end
end

local function think(id, is_due)
	local panel = objects[id]
	if is_due then catch_up(id, panel) end
	local own = tables[panel]
	if own.Think then invoke(own.Think, panel) end
	if own.AnimationThink then invoke(own.AnimationThink, panel) end
	local place, child, is_child_due = visible_child(id, 0)
	while place do
		think(child, is_child_due)
		place, child, is_child_due = visible_child(id, place)
	end
end

-- Its canvas is at `depth`, and is the present one.
local function paint(id, depth)
	local panel = objects[id]
	local own, state = tables[panel], states[panel]
	if state.is_marked then return end
	if not state.is_ready then catch_up(id, panel) end
	local width, height = size(id)
	local background = state.has_background and state.background
	if background then
		set_color(background[1], background[2], background[3], background[4])
		rect(0, 0, width, height)
	end
	local is_done = own.Paint and invoke(own.Paint, panel, width, height)
	if not is_done and state.class.paint then
		resume(depth)
		state.class.paint(panel, state, width, height)
	end
	local place, child = enter_child(id, depth, 0)
	while place do
		paint(child, depth + 1)
		place, child = enter_child(id, depth, place)
	end
	if own.PaintOver then
		resume(depth)
		invoke(own.PaintOver, panel, width, height)
	end
end

local function paint_at(id, x, y, is_unbounded)
	local state = states[objects[id]]
	if state.painted_in == panels.frame_number then return end
	local outer = engine.panel_begin_painting(is_unbounded)
	if outer < DEPTH_LIMIT and enter(id, outer + 1, x, y) then
		state.painted_in = panels.frame_number
		paint(id, outer + 2)
		state.painted_in = nil
	end
	resume(outer, true)
end

local function paint_layer(id)
	local scope = engine.begin_scope()
	paint_at(id, engine.panel_origin(id))
	engine.end_scope(scope)
end

function PANEL:PaintManual(is_unbounded)
	local x, y = engine.panel_origin(ids[self])
	if is(ids[self], flag.VISIBLE) then paint_at(ids[self], x, y, is_unbounded) end
end

function PANEL:PaintAt(x, y)
	state_of(self)
	paint_at(ids[self], x, y)
end

local function tell_screen(panel, ...)
	tell(panel, "OnScreenSizeChanged", ...)
	for _, child in ipairs(panels.children_of(panel)) do tell_screen(child, ...) end
end

local screen_width, screen_height

local function follow_screen()
	local old_width, old_height = screen_width, screen_height
	screen_width, screen_height = engine.screen_size()
	if screen_width == old_width and screen_height == old_height then return end
	for _, root in ipairs({ panels.world, panels.hud }) do
		panels.set_size(root, screen_width, screen_height)
		if old_width then tell_screen(root, old_width, old_height, screen_width, screen_height) end
	end
	if not old_width then return engine.warp_cursor(screen_width / 2, screen_height / 2) end
	engine.load_scheme_fonts(screen_height)
	engine.fire("OnScreenSizeChanged", old_width, old_height, screen_width, screen_height)
end

panels.frame_number = 0
follow_screen()

-- Panels live on while frames are not drawn.
engine.on("think", function()
	panels.frame_number = panels.frame_number + 1
	panels.forget_nesting()
	engine.panel_end_walks()
	panels.delete_doomed()
	follow_screen()
	think(1, true)
	think(0, true)
	panels.end_input_frame()
end)

function engine.paint_hud_panels()
	paint_layer(1)
	engine.draw_captions()
end

local function paint_layers(...)
	for index = 1, select("#", ...) do paint_layer((select(index, ...))) end
end

function engine.on_panels()
	panels.render_icons()
	paint_layers(0, engine.panel_layers())
end

for name, field in pairs({ FGColor = "foreground", BGColor = "background" }) do
	PANEL["Set" .. name] = function(self, r, g, b, a)
		local state = state_of(self)
		local color = state[field] or {}
		color[1], color[2] = engine.number(r, 1, 255), engine.number(g, 2, 255)
		state[field], color[3], color[4] = color, engine.number(b, 3, 255), engine.number(a, 4, 255)
	end
	PANEL["Get" .. name] = function(self)
		local color = state_of(self)[field] or { 255, 255, 255, field == "foreground" and 255 or 0 }
		return (engine.new_color(color[1], color[2], color[3], color[4]))
	end
end

function PANEL:SetPaintBackgroundEnabled(wanted) state_of(self).has_background = wanted and true or false end
function PANEL:SetPaintBorderEnabled(wanted) state_of(self).lacks_border = not wanted end
function PANEL:DrawFilledRect() rect(0, 0, size(ids[self])) end
function PANEL:DrawOutlinedRect() outlined_rect(0, 0, size(ids[self])) end
function PANEL:DrawTexturedRect() textured_rect(0, 0, size(ids[self])) end
