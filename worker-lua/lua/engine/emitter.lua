-- CLuaEmitter and CLuaParticle. The realm moves the particles, and only their callbacks run here.
local engine = ...
local EMITTER, PARTICLE = engine.new_class("CLuaEmitter", TYPE_PARTICLEEMITTER), engine.new_class("CLuaParticle", TYPE_PARTICLE)
local get, set, vector, angle, number = engine.mote, engine.set_mote, engine.new_vector, engine.new_angle, engine.number
local error, ipairs, now, pairs, type, Material = error, ipairs, CurTime, pairs, engine.raw_type, Material
local light_at, remove = render.GetLightColor, table.remove

local WEAK = { __mode = "k" }
local emitters, ids, materials = setmetatable({}, WEAK), setmetatable({}, WEAK), setmetatable({}, WEAK)
-- The particles that have callbacks, in order and by id.
local watched, callbacks, last_emitter = {}, {}, 0

local function state_of(emitter) return emitters[emitter] or error("Tried to use a NULL CLuaEmitter!", 3) end
local function id_of(particle) return ids[particle] or error("Tried to use a NULL CLuaParticle!", 3) end

function ParticleEmitter(at, is_3d)
	last_emitter = last_emitter + 1
	local emitter = engine.new_object(EMITTER, engine.hide_emitter, last_emitter)
	emitters[emitter] = { id = last_emitter, at = vector(engine.unpack_vector(at, 1)), is_3d = is_3d == true, near = 0, far = 0 }
	return emitter
end

local function as_material(material) return type(material) == "string" and Material(material) or material end

-- Outfits have a share of the particles.
function engine.may_add_particle() return true end

function EMITTER:Add(material, at)
	local state, particle = state_of(self), engine.new_object(PARTICLE)
	material = as_material(material)
	-- Beyond the budget, a particle is dead from the start.
	local id = engine.may_add_particle(state.id)
		and engine.add_mote(engine.material_id(material), state.id, state.is_3d, engine.unpack_vector(at, 2)) or 0
	set(id, "NearClip", state.near, state.far)
	ids[particle], materials[particle] = id, material
	return particle
end

function EMITTER:Draw() engine.draw_motes(state_of(self).id) end
function EMITTER:Finish() emitters[self] = nil end
function EMITTER:IsValid() return emitters[self] ~= nil end
function EMITTER:Is3D() return state_of(self).is_3d end
function EMITTER:GetNumActiveParticles() return (engine.count_motes(state_of(self).id)) end
function EMITTER:GetPos() return state_of(self).at * 1 end
function EMITTER:SetPos(at) state_of(self).at = vector(engine.unpack_vector(at, 1)) end
function EMITTER:SetNoDraw(is_hidden) engine.hide_emitter(state_of(self).id, is_hidden) end
function EMITTER:SetNearClip(near, far) state_of(self).near, state_of(self).far = number(near, 1), number(far, 2) end
-- These only keep an emitter from being culled too soon, and none is ever culled.
function EMITTER:SetBBox() state_of(self) end
EMITTER.SetParticleCullRadius = EMITTER.SetBBox

for _, name in ipairs({
	"AirResistance", "Bounce", "DieTime", "EndAlpha", "EndLength", "EndSize", "LifeTime", "Roll", "RollDelta", "StartAlpha",
	"StartLength", "StartSize",
}) do
	PARTICLE["Get" .. name] = function(self) return (get(id_of(self), name)) end
	PARTICLE["Set" .. name] = function(self, value) set(id_of(self), name, number(value, 1)) end
end

for name, new in pairs({ Pos = vector, Velocity = vector, Gravity = vector, Angles = angle, AngleVelocity = angle }) do
	local parts = new == vector and engine.unpack_vector or engine.unpack_angle
	PARTICLE["Get" .. name] = function(self) return (new(get(id_of(self), name))) end
	PARTICLE["Set" .. name] = function(self, value) set(id_of(self), name, parts(value, 1)) end
end

function PARTICLE:GetColor() return get(id_of(self), "Color") end
function PARTICLE:SetColor(red, green, blue)
	if type(red) == "table" then red, green, blue = engine.unpack_color(red, 1) end
	set(id_of(self), "Color", number(red, 1, 255), number(green, 2, 255), number(blue, 3, 255))
end

function PARTICLE:SetCollide(collides) set(id_of(self), "Collide", collides and 1 or 0) end
function PARTICLE:SetVelocityScale(scales) set(id_of(self), "VelocityScale", scales and 1 or 0) end
function PARTICLE:GetMaterial() return materials[self] end

function PARTICLE:SetMaterial(material)
	materials[self] = as_material(material)
	engine.set_mote_material(id_of(self), engine.material_id(materials[self]))
end

-- It keeps the light of the place where this is called.
function PARTICLE:SetLighting(is_lit)
	local id = id_of(self)
	local light = is_lit and light_at and light_at(vector(get(id, "Pos"))) or vector(1, 1, 1)
	set(id, "Light", light.x ^ (1 / 2.2), light.y ^ (1 / 2.2), light.z ^ (1 / 2.2))
end

for method, key in pairs({ SetThinkFunction = "think", SetNextThink = "due", SetCollideCallback = "collide" }) do
	PARTICLE[method] = function(self, value)
		local id = id_of(self)
		if id == 0 then return end
		if not callbacks[id] then watched[#watched + 1], callbacks[id] = id, { particle = self } end
		callbacks[id][key] = key == "due" and number(value, 1) or value
	end
end

function engine.think_particles()
	if not watched[1] then return end
	local hits = { engine.mote_collisions() }
	for index = 1, #hits, 4 do
		local it = callbacks[hits[index]]
		if it then
			local normal = vector(hits[index + 1], hits[index + 2], hits[index + 3])
			engine.invoke(it.collide, it.particle, vector(get(hits[index], "Pos")), normal)
		end
	end
	for index = #watched, 1, -1 do
		local id = watched[index]
		local it = callbacks[id]
		if get(id, "LifeTime") >= get(id, "DieTime") then
			callbacks[remove(watched, index)] = nil
		elseif it.due and it.due <= now() then
			it.due = nil
			engine.invoke(it.think, it.particle)
		end
	end
end
