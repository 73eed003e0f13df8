-- with: server
-- Every function of the API is given what no honest script passes. Each may fail, but only with a
-- Lua error, and frames must go on afterwards.
local engine = ...
local NAN, CRATE = 0 / 0, "models/practice/crate.mdl"

-- They leave the test, or have tests of their own in which they may do their work.
local SPARED = {}
for name in ([[
	error assert print Msg MsgC MsgN MsgAll Error ErrorNoHalt ErrorNoHaltWithStack include require module setfenv setmetatable rawset
	collectgarbage RunString RunStringEx RunConsoleCommand ProtectedCall HTTP sound.PlayURL Player:ConCommand
	coroutine. debug. jit. jit.opt. jit.util. string. table. math. bit. package. os.
]]):gmatch("%S+") do SPARED[name] = true end

local loop = {}
loop.loop, loop[1] = loop, loop
local function values()
	return {
		NAN, math.huge, -math.huge, -1, 0, 2 ^ 31, 1e38, 1, "", "\0\255%s../", ("x"):rep(5000), CRATE, true, loop, NULL, LocalPlayer(),
		Vector(NAN, math.huge, -1e38), Vector(), Vector(1e30, 1e30, 1e30), Angle(NAN, math.huge, 1e38), Color(NAN, -1, 1e38),
	}
end

local function made(maker, ...)
	local arguments = { ... }
	return function() return _G[maker](unpack(arguments)) end
end

local function panel(class) return function() return vgui.Create(class) end end

-- What a class's methods are tried on.
local SUBJECTS = {
	Entity = { made("ClientsideModel", "models/practice/bot.mdl"), LocalPlayer }, Player = { LocalPlayer },
	Vector = { Vector }, Angle = { Angle }, VMatrix = { Matrix }, IMesh = { Mesh }, ProjectedTexture = { ProjectedTexture },
	IMaterial = { made("CreateMaterial", "hostile", "UnlitGeneric", {}) }, ITexture = { made("GetRenderTarget", "hostile", 8, 8) },
	Panel = { panel("Label"), panel("TextEntry"), panel("RichText"), panel("ModelImage") },
	File = { function() return file.Open("hostile.txt", "wb", "DATA") end },
	CSoundPatch = { function() return CreateSound(LocalPlayer(), "absent.wav") end },
	CEffectData = { EffectData }, CTakeDamageInfo = { DamageInfo },
	CLuaEmitter = { function() return ParticleEmitter(Vector()) end },
	CLuaParticle = { function() return ParticleEmitter(Vector()):Add("absent", Vector()) end },
	Weapon = { function() return LocalPlayer():GetActiveWeapon() end },
	PhysObj = { function() return ClientsideRagdoll("models/practice/bot.mdl"):GetPhysicsObject() end },
}

-- Which argument has which type is learnt from the errors, so that calls get past the checks.
local function typed(all, kind)
	local list = {}
	for _, value in ipairs(all) do
		if type(value) == kind or kind == "Entity" and isentity(value) then list[#list + 1] = value end
	end
	return list[1] and list
end

local function try(func, subject)
	local all, choices = values(), {}
	for _ = 1, 24 do
		local arguments = {}
		for place = 1, 10 do
			local list = choices[place] or all
			arguments[place] = list[math.random(#list)]
		end
		local _, problem
		if subject then _, problem = pcall(func, subject, unpack(arguments)) else _, problem = pcall(func, unpack(arguments)) end
		local place, kind = (isstring(problem) and problem or ""):match("bad argument #(%d+) .-%((%w+) expected")
		if place then choices[tonumber(place)] = typed(all, kind) end
	end
end

local absent, calls = {}, {}
for _, name in ipairs(engine.unimplemented) do absent[name] = true end
engine.each_listed(engine["api.txt"], function(prefix, word)
	local name, class = word:match("[%w_]+"), prefix:match("(.*):")
	local path = (prefix == "_G." and "" or prefix) .. name
	if SPARED[prefix] or SPARED[path] or absent[path] or prefix:find("#") then return end
	local holder = class and FindMetaTable(class) or _G
	for part in (class and "" or prefix):gmatch("[^.]+") do holder = holder[part] or {} end
	if not isfunction(holder[name]) then return end
	for _, subject in ipairs(class and (SUBJECTS[class] or {}) or { false }) do
		calls[#calls + 1] = { holder[name], subject, path }
	end
end)
assert(#calls > 1000)

test.console("lua_watchdog_ms 20000")
math.randomseed(1)
local drawn = 0
hook.Add("HUDPaint", "hostile", function()
	drawn = drawn + 1
	for _ = 1, 8 do
		local call = table.remove(calls)
		if not call then return end
		local is_made, subject = pcall(call[2] or type, false)
		if is_made and subject then try(call[1], call[2] and subject) end
		if ispanel(subject) then subject:Remove() elseif isentity(subject) and subject:EntIndex() < 0 then subject:Remove() end
	end
end)
test.wait(function() return not calls[1] end)
test.frames(3)
test.forgive()
local before = drawn
test.frames(3)
test.equal(drawn, before + 3)
