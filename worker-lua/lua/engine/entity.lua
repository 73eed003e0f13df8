-- Entity and Player. An entity has one object, which stays callable but invalid once it is gone.
local engine = ...
local is_valid, is_player, vector, angle = engine.is_valid, engine.is_player, engine.new_vector, engine.new_angle
local ipairs, pairs = ipairs, pairs

local entity_meta, player_meta = engine.new_class("Entity", 9), engine.new_class("Player", 9, "Entity")
local objects, handles, tables = {}, setmetatable({}, { __mode = "k" }), {}
local null = engine.new_object(entity_meta)
NULL = null

local function object_of(handle)
	if not handle then return null end
	local object = objects[handle]
	if not object then
		object = engine.new_object(is_player(handle) and player_meta or entity_meta)
		objects[handle], handles[object], tables[object] = object, handle, {}
	end
	return object
end

engine.object_of = object_of
function engine.handle_of(object) return handles[object] end

function engine.forget_entities()
	for handle, object in pairs(objects) do
		if not is_valid(handle) then objects[handle], handles[object], tables[object] = nil, nil, nil end
	end
end

function entity_meta:__index(key)
	local method, fields = entity_meta[key], tables[self]
	if method == nil and fields then return fields[key] end
	return method
end

function player_meta:__index(key)
	local method = player_meta[key]
	if method == nil then return (entity_meta.__index(self, key)) end
	return method
end

function entity_meta:__newindex(key, value)
	if tables[self] then tables[self][key] = value end
end

function entity_meta:__tostring()
	if not is_valid(handles[self]) then return "[NULL Entity]" end
	if not self:IsPlayer() then return "Entity [" .. self:EntIndex() .. "]" end
	return "Player [" .. self:EntIndex() .. "][" .. self:Nick() .. "]"
end
player_meta.__newindex, player_meta.__tostring = entity_meta.__newindex, entity_meta.__tostring

function entity_meta:EntIndex() return handles[self] and engine.entity_index(handles[self]) or 0 end
function entity_meta:DrawModel() engine.draw_entity(handles[self]) end
function entity_meta:GetTable() return tables[self] end
function entity_meta:IsPlayer() return (is_player(handles[self])) end
-- The world exists, but is not valid.
function entity_meta:IsValid() return is_valid(handles[self]) and self:EntIndex() ~= 0 end

local function getter(native)
	return function(self) return (native(handles[self])) end
end

local function struct_getter(native, new)
	return function(self) return (new(native(handles[self]))) end
end

entity_meta.GetPos = struct_getter(engine.origin, vector)
entity_meta.GetVelocity = struct_getter(engine.velocity, vector)
entity_meta.GetAngles = struct_getter(engine.angles, angle)
entity_meta.EyePos = struct_getter(engine.eyes, vector)
entity_meta.EyeAngles = struct_getter(engine.eye_angles, angle)
entity_meta.Health = getter(engine.health)
entity_meta.GetMaxHealth = getter(engine.max_health)
player_meta.Nick = getter(engine.nick)
player_meta.Name, player_meta.GetName = player_meta.Nick, player_meta.Nick
player_meta.UserID = getter(engine.user_id)
player_meta.IsBot = getter(engine.is_bot)

function Entity(index) return (object_of(engine.entity_at(index))) end
function engine.own_player() return (object_of(engine.local_player())) end
LocalPlayer = engine.own_player

player = {}

function player.GetAll()
	local players = { engine.players() }
	for index, handle in ipairs(players) do players[index] = object_of(handle) end
	return players
end

function player.GetCount() return (select("#", engine.players())) end

engine.on("frame", engine.forget_entities)
