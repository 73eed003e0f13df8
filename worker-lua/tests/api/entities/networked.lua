-- with: both
-- with: server
local log, me = {}, LocalPlayer()
local function note(...) log[#log + 1] = table.concat({ ... }, " ") end

local function expect(wanted)
	test.wait(function() return #log >= #wanted end)
	test.frames(3)
	test.equal(table.concat(log, ", "), table.concat(wanted, ", "))
	log = {}
end

scripted_ents.Register({
	Type = "anim", Base = "test_lamp",
	SetupDataTables = function(self)
		self:NetworkVar("Int", 3, "Watts")
		self:NetworkVar("Entity", 0, "Keeper")
		self:NetworkVar("String", 1, "Label")
		self:NetworkVarNotify("Watts", function(_, name, old, new) note(name, old, new) end)
		self:NetworkVarNotify("Label", function(_, name, old, new) note(name, old, new) end)
	end,
	Initialize = function(self) note("Initialize", self:GetWatts(), self:GetKeeper():Nick()) end,
	OnRemove = function(self) note("OnRemove", self:GetWatts(), self:GetNWInt("Age"), self:GetNW2String("Mood")) end,
}, "test_lamp")

local lamp
for _, event in ipairs({ "OnEntityCreated", "NetworkEntityCreated", "NotifyShouldTransmit", "EntityRemoved" }) do
	hook.Add(event, "test", function(it)
		if it:GetClass() ~= "test_lamp" then return end
		lamp = it
		note(event)
	end)
end
hook.Add("EntityNetworkedVarChanged", "test", function(_, name, old, new) note("NW2", name, tostring(old), tostring(new)) end)

test.server("practice_create CSENT_anim m_strScriptName=test_lamp m_nModelIndex=model:models/practice/crate.mdl "
	.. "m_GMOD_int.003=-40 m_GMOD_EHANDLE.000=entity:1 nw2:Mood=string:calm m_vecOrigin=10,20,300")
expect({ "OnEntityCreated", "Initialize -40 " .. me:Nick(), "NetworkEntityCreated", "NotifyShouldTransmit", "NW2 Mood nil calm" })
assert(lamp:GetPos() == Vector(10, 20, 300) and lamp:GetModel() == "models/practice/crate.mdl" and lamp:GetDTEntity(1) == NULL)

local function set(settings) test.server("practice_set " .. lamp:EntIndex() .. " " .. settings) end
set("m_GMOD_int.003=60 m_GMOD_String1=hall")
expect({ "Watts -40 60", "Label  hall" })

lamp:SetNWVarProxy("Age", function(_, name, old, new) note("NW", name, tostring(old), new) end)
lamp:SetNWInt("Age", 1)
test.equal(lamp:GetNWInt("Age"), 1)
set("nw:Age=int:7 nw:Spot=vector:1,2,3")
expect({ "NW Age nil 1", "NW Age 1 7" })
set("nw2:Mood=string:cross")
expect({ "NW2 Mood calm cross" })
assert(lamp:GetNWVarTable().Spot == Vector(1, 2, 3) and lamp:GetNW2VarTable().Mood.value == "cross")
assert(lamp:GetNWString("absent", "none") == "none" and NULL:GetNWBool("absent") == false)

set("m_clrRender=color:1,2,3,4 m_OverrideMaterial=string:a/b m_OverrideSubMaterials=0+string:c/d m_hOwnerEntity=entity:1")
test.wait(function() return lamp:GetMaterial() == "a/b" end)
assert(select(4, lamp:GetColor4Part()) == 4 and lamp:GetSubMaterial(1) == "c/d" and lamp.Owner == me)

-- It glides, and is put somewhere in one step.
local function places_until(x)
	local seen = {}
	test.wait(function()
		seen[lamp:GetPos().x] = true
		return lamp:GetPos().x == x
	end)
	return table.Count(seen)
end
set("m_vecOrigin=60,20,300")
assert(places_until(60) > 2)
set("m_vecOrigin=10,20,300 m_ubInterpolationFrame=1")
test.equal(places_until(10), 2)

local bot = player.GetBots()[1]
set("moveparent=entity:" .. bot:EntIndex() .. " m_vecOrigin=0,0,80")
test.wait(function() return lamp:GetParent() == bot end)
for _ = 1, 20 do
	test.frames(1)
	test.near(lamp:GetPos(), bot:GetPos() + Vector(0, 0, 80), 0.01)
end

local hand = bot:LookupAttachment("anim_attachment_RH")
set("m_iParentAttachment=" .. hand .. " m_vecOrigin=0,0,0")
test.wait(function() return hand > 0 and lamp:GetParentAttachment() == hand end)
test.during("PostDrawOpaqueRenderables", function() test.near(lamp:GetPos(), bot:GetAttachment(hand).Pos, 0.01) end)

test.server("practice_remove " .. lamp:EntIndex())
expect({ "EntityRemoved", "OnRemove 60 7 cross" })
assert(not lamp:IsValid())

test.server("practice_set 0 nw:Round=int:4")
test.wait(function() return GetGlobalInt("Round") == 4 end)
test.server("practice_set 1 nw:UserGroup=string:admin")
test.wait(function() return me:IsAdmin() end)

assert(#player.GetBots() == 2 and player.GetHumans()[1] == me and me:Team() == 1001 and me:Alive() and me:GetRunSpeed() == 400)
assert(bot:SteamID() == "BOT" and player.GetBots()[2]:SteamID64() == "90071996842377217")
assert(me:SteamID() == "STEAM_ID_LAN" and me:SteamID64() == "0")
test.server("practice_create CPlayerResource m_iPing.001=35 m_iScore.001=-2 m_iDeaths.001=3 m_iArmor.001=50")
test.wait(function() return me:Ping() == 35 end)
assert(me:Frags() == -2 and me:Deaths() == 3 and me:Armor() == 50 and bot:Ping() == 0)

test.server("practice_create CAI_BaseNPC m_RealClassName=string:npc_citizen")
local npc = test.wait(function() return ents.FindByClass("npc_*")[1] end)
assert(type(npc) == "NPC" and npc:IsNPC() and npc:Alive())

local words
concommand.Add("test_words", function(_, _, given) words = table.concat(given, "|") end)
me:ConCommand('test_words first;test_words a "b; c" ""')
test.equal(test.wait(function() return words end), "a|b; c|")
