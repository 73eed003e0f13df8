-- with: both
-- with: practice
local ENTITY, me = FindMetaTable("Entity"), LocalPlayer()
assert(rawequal(Entity(1), me) and rawequal(player.GetAll()[1], me) and rawequal(Player(me:UserID()), me))
assert(type(me) == "Player" and isentity(me) and TypeID(me) == TYPE_ENTITY and me:IsPlayer() and not me:IsNPC())
assert(game.GetWorld():IsWorld() and not IsValid(game.GetWorld()) and game.GetWorld() ~= NULL and Entity(9000) == NULL)
assert(not NULL:IsValid() and not NULL:IsPlayer() and NULL:EntIndex() == 0 and NULL:GetTable() == nil and NULL.anything == nil)
test.equal(me:SteamID64(), util.SteamIDTo64(me:SteamID()))
test.equal(tostring(NULL), "[NULL Entity]")
test.equal(tostring(game.GetWorld()), "Entity [0][worldspawn]")
test.fails("objects.lua:11: Tried to use a NULL entity!", function() local _ = NULL:GetPos() end)
test.fails("Entity expected, got number", ENTITY.GetPos, 5)

local heard = {}
hook.Add("OnEntityCreated", "test", function(it) heard[#heard + 1] = "created " .. it:GetModel() end)
hook.Add("EntityRemoved", "test", function(it) heard[#heard + 1] = "removed " .. it:GetModel() end)
local count, crate = ents.GetCount(), ClientsideModel("models/practice/crate.mdl")
assert(type(crate) == "CSEnt" and crate:EntIndex() == -1 and ents.GetCount() == count + 1)
assert(rawequal(select(2, ents.Iterator())[count + 1], crate))
crate.label = "mine"
assert(crate:GetTable().label == "mine" and me.label == nil)
crate:SetTable({ label = "new" })
test.equal(crate.label, "new")

-- A metatable of its own, as Starfall gives a hologram.
local real = getmetatable(crate)
debug.setmetatable(crate, { MetaName = "Entity", MetaID = 9, __index = function(_, key) return ENTITY[key] or key end })
assert(crate.whatever == "whatever" and crate:GetModel() == "models/practice/crate.mdl")
debug.setmetatable(crate, real)

crate:CallOnRemove("test", function(it, word) heard.farewell = it:IsValid() and word end, "bye")
crate:Remove()
assert(not crate:IsValid() and crate == NULL and crate.label == nil and ents.GetCount() == count)
test.frames(2)
test.equal(table.concat(heard, ", "), "created models/practice/crate.mdl, removed models/practice/crate.mdl")
test.equal(heard.farewell, "bye")
hook.Remove("OnEntityCreated", "test")
hook.Remove("EntityRemoved", "test")
test.fails("NULL entity", crate.SetPos, crate, Vector())

-- A compiled loop sees each change.
crate = ClientsideModel("models/practice/crate.mdl")
local sum = 0
for turn = 1, 1000 do
	if turn % 100 == 0 then crate:SetPos(Vector(turn, 0, 0)) end
	sum = sum + crate:GetPos().x
end
test.equal(sum, 100 * 4500 + 1000)
local place = me:GetPos() + Vector(0, 0, 5)
me:SetPos(place)
test.equal(me:GetPos(), place)

local log = {}
scripted_ents.Register({
	Type = "anim", Base = "test_thing",
	SetupDataTables = function(self) self:NetworkVar("Float", "Charge") end,
	Initialize = function(self) self:SetCharge(2e7) end,
	Think = function(self)
		log[#log + 1] = "think"
		self:SetNextClientThink(CurTime() + 100)
	end,
	OnRemove = function(self) log[#log + 1] = self:GetCharge() end,
}, "test_thing")
local thing = ents.CreateClientside("test_thing")
assert(thing:IsScripted() and thing:GetClass() == "test_thing" and thing:GetCharge() == 0 and thing.Entity == thing)
assert(ents.CreateClientside("absent") == NULL and ents.FindByClass("test_*")[1] == thing)
thing:Spawn()
test.frames(3)
thing:Remove()
assert(thing:IsValid() and thing:IsMarkedForDeletion())
test.frames(2)
assert(not thing:IsValid())
test.equal(table.concat(log, " "), "think 20000000")
