-- with: server
-- The least of PAC3 that its adapter needs. An outfit here draws a model so many times, and runs some code.
local engine = ...
local roots, drawn = {}, {}
local greedy, modest = unpack(test.wait(function() return player.GetBots()[2] and player.GetBots() end))
local ball = ClientsideModel("models/practice/ball.mdl")
ball:SetNoDraw(true)

local pair = Mesh()
mesh.Begin(pair, MATERIAL_QUADS, 1)
mesh.QuadEasy(Vector(), Vector(0, 0, 1), 8, 8)
mesh.End()

local PART = {}
function PART:IsValid() return roots[self.UniqueID] == self end
function PART:Remove() roots[self.UniqueID] = nil end

function PART:CallRecursive()
	render.SetColorMaterial()
	drawn[self.UniqueID] = (drawn[self.UniqueID] or 0) + 1
	for _ = 1, self.Copies or 0 do ball:DrawModel() end
	for _ = 1, self.Meshes or 0 do pair:Draw() end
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

test.console("outfit_max_ms 1000")
wear(modest, { UniqueID = "modest", Copies = 1 })
local each = tonumber(row_of(modest).detail:match("(%d+) triangles"))
test.equal(each, #util.GetModelMeshes(ball:GetModel())[1].triangles / 3)
test.console("outfit_max_triangles " .. 3 * each)
wear(greedy, { UniqueID = "greedy", Copies = 10 })
assert(row_of(greedy).detail:find(3 * each .. " triangles") and row_of(modest).detail:find(each .. " triangles"))
wear(greedy, { UniqueID = "greedy", Meshes = 5 })
assert(row_of(greedy).detail:find(" 10 triangles"))
wear(greedy, { UniqueID = "greedy", Meshes = 2 * each })
assert(row_of(greedy).detail:find(" " .. 3 * each - 3 * each % 2 .. " triangles"))

engine.owners.set_blocked(greedy, true)
assert(not roots.greedy and roots.modest)
engine.owners.set_blocked(greedy, false)
assert(roots.greedy)

-- Particles and lights are left for the others.
function _G.sparkle(first_key)
	local emitter, lit = ParticleEmitter(Vector()), 0
	for _ = 1, 9000 do emitter:Add("practice/glow", Vector()):SetDieTime(1e3) end
	local may_add = engine.may_add_light
	function engine.may_add_light(...) return may_add(...) and rawset(_G, "is_lit", true) end
	for key = first_key, first_key + 99 do
		_G.is_lit = false
		DynamicLight(key).size = 100
		lit = lit + (_G.is_lit and 1 or 0)
	end
	engine.may_add_light, _G.had = may_add, emitter:GetNumActiveParticles() .. " " .. lit
end
for place, wearer in ipairs({ greedy, modest }) do
	_G.had = nil
	wear(wearer, { UniqueID = "sparks", Once = "sparkle(" .. 100 * place .. ")" })
	test.equal(_G.had, "1024 8")
	_G.pace.RemovePartFromServer(wearer, "sparks", {})
end

_G.fetched = 0
local flood = "for n = 1, 500 do pac.resource.Download(n, function() fetched = fetched + 1 end) end"
wear(greedy, { UniqueID = "greedy", Once = flood })
test.equal(_G.fetched, 128)

_G.pace.RemovePartFromServer(greedy, "__ALL__", {})
test.frames(2)
engine.owners.restart(greedy)
engine.owners.restart(modest)
test.console("outfit_max_ms 8")
test.console("lua_watchdog_ms 400")
local crowd = {}
for place = 1, 4000 do crowd[place] = {} end
loses_only_its_own("hidden", {}, crowd)
loses_only_its_own("stopped", { Each = "while true do end" })
loses_only_its_own("stopped", { Once = "timer.Simple(0, function() while true do end end)" })
_G.cpu_time = engine.cpu_time
loses_only_its_own("hidden", { Each = "local start = cpu_time() while cpu_time() < start + 0.07 do end" })

-- After a third stop, even a harmless outfit needs the player's word.
loses_only_its_own("stopped", { Each = "local _ = ('a'):rep(4e6):find(('a'):rep(2e6) .. 'b', 1, true)" })
loses_only_its_own("hidden", { Copies = 1 })
engine.owners.restart(greedy)
assert(roots.greedy and row_of(greedy).state == "running")

_G.pace.RemovePartFromServer(modest, "__ALL__", {})
assert(not roots.modest and not row_of(modest))
