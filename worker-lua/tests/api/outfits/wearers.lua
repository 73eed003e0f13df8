-- with: server
-- The least of PAC3 that its adapter needs. An outfit here draws a model so many times, and runs some code.
local engine = ...
local roots, drawn = {}, {}
local greedy, modest = unpack(test.wait(function() return player.GetBots()[2] and player.GetBots() end))
local ball = ClientsideModel("models/practice/ball.mdl")
ball:SetNoDraw(true)

local PART = {}
function PART:IsValid() return roots[self.UniqueID] == self end
function PART:Remove() roots[self.UniqueID] = nil end

function PART:CallRecursive()
	drawn[self.UniqueID] = (drawn[self.UniqueID] or 0) + 1
	for _ = 1, self.Copies or 0 do ball:DrawModel() end
	if self.Each then ProtectedCall(CompileString(self.Each, "each")) end
end

_G.pac = { GetPartFromUniqueID = function(_, id) return roots[id] or NULL end, resource = {} }
function _G.pac.resource.Download(_, on_success) on_success("none.dat") end
_G.pace = { RemovePartFromServer = function() end }

function _G.pace.WearPartFromServer(_, root)
	roots[root.self.UniqueID] = setmetatable(table.Copy(root.self), { __index = PART })
	if root.self.Once then CompileString(root.self.Once, "once")() end
end

hook.Add("PostDrawOpaqueRenderables", "outfits", function()
	for _, root in pairs(roots) do root:CallRecursive("Draw") end
end)
test.frames()

local function wear(wearer, settings, children)
	_G.pace.WearPartFromServer(wearer, { self = settings, children = children }, {}, true)
	test.frames(2)
end

local function row_of(wearer)
	for _, row in ipairs(engine.owners.rows()) do
		if row.player == wearer then return row end
	end
end

local function loses_only_its_own(state, settings, children)
	settings.UniqueID = "greedy"
	wear(greedy, settings, children)
	test.frames(20)
	assert(row_of(greedy).state == state and not roots.greedy)
	local before = drawn.modest
	test.frames(2)
	assert(drawn.modest > before and row_of(modest).state == "running")
end

wear(modest, { UniqueID = "modest", Copies = 1 })
local each = tonumber(row_of(modest).detail:match("(%d+) triangles"))
test.equal(each, #util.GetModelMeshes(ball:GetModel())[1].triangles / 3)
test.console("outfit_max_triangles " .. 3 * each)
wear(greedy, { UniqueID = "greedy", Copies = 10 })
assert(row_of(greedy).detail:find(3 * each .. " triangles") and row_of(modest).detail:find(each .. " triangles"))

engine.owners.set_blocked(greedy, true)
assert(not roots.greedy and roots.modest)
engine.owners.set_blocked(greedy, false)
assert(roots.greedy)

_G.fetched = 0
local flood = "for n = 1, 500 do pac.resource.Download(n, function() fetched = fetched + 1 end) end"
wear(greedy, { UniqueID = "greedy", Once = flood })
test.equal(_G.fetched, 128)

test.console("lua_watchdog_ms 400")
local crowd = {}
for place = 1, 4000 do crowd[place] = {} end
loses_only_its_own("hidden", {}, crowd)
loses_only_its_own("stopped", { Each = "while true do end" })
loses_only_its_own("stopped", { Once = "timer.Simple(0, function() while true do end end)" })
_G.cpu_time = engine.cpu_time
loses_only_its_own("hidden", { Each = "local start = cpu_time() while cpu_time() < start + 0.07 do end" })

_G.pace.RemovePartFromServer(modest, "__ALL__", {})
assert(not roots.modest and not row_of(modest))
