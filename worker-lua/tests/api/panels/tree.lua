-- with: both
-- Geometry, docking, the order of callbacks, and deletion.
local log = {}
local function logger(name) return function() log[#log + 1] = name end end
local function logged()
	local text = table.concat(log, " ")
	log = {}
	return text
end
local function bounds(panel) return table.concat({ panel:GetBounds() }, " ") end

local root = vgui.Create("Panel", nil, "root")
test.equal(root:GetParent(), vgui.GetWorldPanel())
test.equal(type(root), "Panel")
root:SetSize(200.9, 100)
root.x, root.y = 5, 7
test.equal(bounds(root), "5 7 200 100")
root:SetPos(0 / 0, math.huge)
assert(root.x == 0 and root.y > 1e6 and root:GetTable().x == nil)
root:SetPos(5, 7)

root:DockPadding(1, 2, 3, 4)
local fill, top, first = vgui.Create("Panel", root), vgui.Create("Panel", root), vgui.Create("Panel", root, "first")
fill:Dock(FILL)
top:Dock(TOP)
first:Dock(TOP)
first:SetZPos(-1)
root:InvalidateLayout(true)
test.equal(bounds(first) .. ", " .. bounds(top) .. ", " .. bounds(fill), "1 2 196 24, 1 26 196 24, 1 50 196 46")
test.equal(root:GetChild(0), root:Find("first"))
test.equal(select(2, fill:LocalToScreen(0, 0)), 57)

for _, name in ipairs({ "ApplySchemeSettings", "PerformLayout", "Think", "Paint", "PaintOver", "OnRemove" }) do
	root[name], fill[name] = logger(name), logger(name:lower())
end
root:InvalidateLayout()
test.frames(1)
test.equal(logged(), "ApplySchemeSettings PerformLayout Paint applyschemesettings performlayout paint paintover PaintOver "
	.. "Think think")
fill:InvalidateLayout()
test.frames(1)
test.equal(logged(), "Paint paint paintover PaintOver Think performlayout think")
root:SetVisible(false)
test.frames(2)
test.equal(logged(), "")

root:Remove()
assert(not root:IsValid() and root:IsMarkedForDeletion() and fill:IsValid())
test.equal(logged(), "OnRemove")
test.frames(1)
test.equal(logged(), "onremove")
assert(not fill:IsValid() and fill.Think == nil)
test.fails("NULL Panel", fill.GetWide, fill)
fill:Remove()

-- A class's callbacks wait until its Init is over.
local list = vgui.CreateFromTable(vgui.RegisterTable({
	Init = function(self)
		self:SetSize(30, 30)
		self:InvalidateLayout(true)
		self.canvas = vgui.Create("Panel", self)
	end,
	PerformLayout = function(self) self.canvas:SetWide(9) end,
	OnSizeChanged = function(self, _, height) self.canvas:SetTall(height) end,
	OnChildAdded = function(self, child) child:SetParent(self.canvas) end,
}))
test.equal(vgui.Create("Panel", list):GetParent(), list.canvas)
test.frames(1)
test.equal(bounds(list.canvas), "0 0 9 30")

-- Painting by hand happens where it is asked for, and cannot feed on itself.
list:SetPaintedManually(true)
function list:Paint()
	log[#log + 1] = surface.GetPanelPaintState().translate_x .. "@" .. surface.GetAlphaMultiplier()
	self:PaintManual()
end
test.during("HUDPaint", function()
	list:SetPos(11, 0)
	list:PaintManual()
	list:PaintAt(40, 0)
	test.equal(surface.GetPanelPaintState().translate_x, 0)
end)
test.equal(logged(), "11@1 40@1")

local clip
list:SetPaintedManually(false)
function list.Paint() clip = { surface.GetScissorRect() } end
test.frames(2)
test.equal(tostring(clip[1]) .. " " .. table.concat(clip, " ", 2), "true 11 0 41 30")

-- A list learns its height in one layout, and sets its scroll bar in the next.
local layouts = 0
function list:PerformLayout()
	layouts = layouts + 1
	if layouts == 1 then self:InvalidateLayout(true) end
end
list:InvalidateLayout(true)
test.frames(3)
test.equal(layouts, 2)
