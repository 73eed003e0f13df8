-- The life of entities: the hooks of their coming and going, scripted entities, and the client's own.
local engine = ...
local ENTITY, CSENT = engine.new_class("Entity"), engine.new_class("CSEnt")
local call_library, call_method, fire, invoke = engine.call_library, engine.call_method, engine.fire, engine.invoke
local handle_of, living, object_of, private, table_of =
	engine.handle_of, engine.living_row, engine.object_of, engine.private, engine.table_of
local angles_of, index_of, is_player, is_weapon = ENTITY.GetAngles, ENTITY.EntIndex, ENTITY.IsPlayer, ENTITY.IsWeapon
local ipairs, next, now, rawget, rawset, type = ipairs, next, CurTime, rawget, rawset, engine.raw_type

local SWEPT_A_FRAME = 16
local listeners = { created = {}, spawned = {}, removed = {} }
-- By object: how far its life has got.
local ARRIVED, ANNOUNCED, LEAVING = 1, 2, 3
local stages = {}
local thinkers, doomed, turn_watchers = {}, {}, {}

function engine.on_entity(event, func) listeners[event][#listeners[event] + 1] = func end

local function tell(event, object)
	for _, listener in ipairs(listeners[event]) do
		if handle_of(object) then engine.call(0, true, listener, object) end
	end
end

local function leave_to_scripts(object, func)
	if func and living(object) then engine.script_entity(object) end
end
for _, name in ipairs({ "Draw", "DrawTranslucent", "RenderOverride" }) do engine.watch_field(name, leave_to_scripts) end

function engine.start_script(object, class)
	local fields = table_of(object)
	for key, value in next, class do rawset(fields, key, value) end
	leave_to_scripts(object, rawget(class, "Draw") or rawget(class, "DrawTranslucent") or rawget(class, "RenderOverride"))
end

local function become_scripted(object, class)
	if type(class) ~= "table" then return end
	engine.start_script(object, class)
	rawset(table_of(object), is_weapon(object) and "Weapon" or "Entity", object)
	private(object).is_scripted = true
	call_method(object, "InstallDataTable")
	call_method(object, "SetupDataTables")
end

local function is_scripted(object) return living(object) ~= nil and private(object).is_scripted == true end
ENTITY.IsScripted = is_scripted

local function initialize(object)
	if not is_scripted(object) or private(object).is_initialized then return end
	private(object).is_initialized = true
	if not is_weapon(object) then thinkers[#thinkers + 1] = object end
	call_method(object, "Initialize")
end

local function arrive(object)
	if stages[object] or not living(object) then return end
	stages[object] = ARRIVED
	local name = engine.script_of(handle_of(object))
	if name then become_scripted(object, call_library(is_weapon(object) and "weapons" or "scripted_ents", "Get", name)) end
end

local function announce(object)
	if stages[object] ~= ARRIVED or not living(object) then return end
	stages[object] = ANNOUNCED
	call_library(nil, "InvalidateInternalEntityCache", is_player(object))
	tell("created", object)
	fire("OnEntityCreated", object)
	if not living(object) or index_of(object) < 0 then return end
	initialize(object)
	fire("NetworkEntityCreated", object)
	if not living(object).is_dormant then fire("NotifyShouldTransmit", object, true) end
end

local function take_leave(object)
	if stages[object] ~= ANNOUNCED or not living(object) then return end
	stages[object] = LEAVING
	fire("EntityRemoved", object, false)
	if is_scripted(object) then call_method(object, "OnRemove", false) end
end

local function mourn(object)
	if private(object).is_mourned then return end
	private(object).is_mourned = true
	tell("removed", object)
end

local function forget(object)
	if handle_of(object) then mourn(object) end
	local handle, was_player = handle_of(object), is_player(object)
	if not handle then return end
	engine.discard_entity(handle)
	engine.forget_object(object)
	stages[object], turn_watchers[object] = nil, nil
	call_library(nil, "InvalidateInternalEntityCache", was_player)
end

local function remove(object)
	if stages[object] == LEAVING or not handle_of(object) or index_of(object) >= 0 then return end
	-- In case the script is stopped meanwhile.
	doomed[#doomed + 1] = object
	take_leave(object)
	forget(object)
end
engine.remove_entity = remove

-- What to do with each notice. variables.lua has more.
local notices = { arrived = arrive, created = announce }
engine.entity_notices = notices

function notices.leaving(object)
	take_leave(object)
	mourn(object)
end

function notices.transmitted(object, is_on)
	if stages[object] == ANNOUNCED then fire("NotifyShouldTransmit", object, is_on) end
end

local function hear(handle, kind, ...)
	if not handle then return false end
	local object = kind == "gone" and engine.known_object(handle) or kind ~= "gone" and object_of(handle)
	if not handle_of(object) then return true end
	if kind == "gone" then
		take_leave(object)
		forget(object)
	else
		notices[kind](object, ...)
	end
	return true
end

function engine.on_entities()
	repeat until not hear(engine.next_notice())
end

engine.on("loaded", function()
	local all = engine.objects_of(engine.all_entities())
	for _, object in ipairs(all) do arrive(object) end
	for _, object in ipairs(all) do announce(object) end
end)

local function create(class, model, meta, script)
	local object = engine.new_entity_object(engine.make_entity(class, model or ""), meta)
	if not handle_of(object) then return object end
	stages[object] = ARRIVED
	engine.write_float(handle_of(object), "m_CreationTime", 0, now())
	become_scripted(object, script)
	announce(object)
	return object
end
engine.create_entity = create

function ClientsideModel(model, group)
	local object = create("class C_BaseFlex", engine.text(model, 1), CSENT)
	if not handle_of(object) then return nil end
	if group ~= nil then engine.set_render_group(object, engine.number(group, 2)) end
	return object
end

engine.library("ents").CreateClientside = function(class)
	local script = call_library("scripted_ents", "Get", engine.text(class, 1))
	return script and create(class, nil, nil, script) or NULL
end

function ENTITY:Spawn()
	engine.checked_handle(self)
	tell("spawned", self)
	initialize(self)
end

-- On a client all that it starts has been started by Spawn.
function ENTITY:Activate() engine.checked_handle(self) end

function ENTITY:Remove()
	if index_of(self) >= 0 and engine.checked_handle(self) then
		return engine.write("Trying to remove server entity on the client!\n")
	end
	if not private(self).is_doomed then doomed[#doomed + 1], private(self).is_doomed = self, true end
end

function CSENT:Remove()
	engine.checked_handle(self)
	remove(self)
end

function ENTITY:IsMarkedForDeletion() return stages[self] == LEAVING or private(self).is_doomed == true end

function ENTITY:SetNextClientThink(time) private(self).next_think = engine.number(time, 1) end
-- As in Garry's Mod, it times only the server's thinking.
function ENTITY:NextThink(time) engine.number(engine.checked_handle(self) and time, 1) end

local CALLBACKS = { BuildBonePositions = true, OnAngleChange = true, PhysicsCollide = true }
engine.on_callback = {}

function engine.callbacks_of(object, name)
	local all = handle_of(object) and private(object).callbacks
	return all and all[name] or nil
end

local function note_callbacks(object, name, is_wanted)
	if engine.on_callback[name] then engine.on_callback[name](object, is_wanted) end
end

function ENTITY:AddCallback(name, func)
	local state = private(self)
	if not CALLBACKS[name] or type(func) ~= "function" then return end
	state.callbacks, state.last_callback = state.callbacks or {}, state.last_callback or {}
	local list, id = state.callbacks[name] or {}, (state.last_callback[name] or 0) + 1
	local is_first = next(list) == nil
	state.callbacks[name], state.last_callback[name], list[id] = list, id, engine.inherit(func)
	if is_first then note_callbacks(self, name, true) end
	return id
end

function ENTITY:RemoveCallback(name, id)
	local list = private(self).callbacks and private(self).callbacks[name]
	if not list or list[id] == nil then return end
	list[id] = nil
	if next(list) == nil then note_callbacks(self, name, false) end
end

local function copy_callbacks(self, name)
	local found = {}
	for id, func in next, engine.callbacks_of(self, name) or found do found[id] = func end
	return found
end
ENTITY.GetCallbacks = copy_callbacks

function engine.on_callback.OnAngleChange(object, is_wanted)
	turn_watchers[object] = is_wanted and angles_of(object) or nil
end

local function notice_turns()
	if next(turn_watchers) == nil then return end
	for _, object in ipairs(engine.objects_of(engine.all_entities())) do
		local before = turn_watchers[object]
		if before and living(object) and before ~= angles_of(object) then
			turn_watchers[object] = angles_of(object)
			for _, func in next, copy_callbacks(object, "OnAngleChange") do invoke(func, object, angles_of(object)) end
		end
	end
end

-- Those that start meanwhile think from the next frame on.
local function think()
	local time, count, kept = now(), #thinkers, 0
	for place = 1, count do
		local object = thinkers[place]
		if living(object) and (private(object).next_think or time) <= time and (not engine.guest or engine.is_ours(object)) then
			call_method(object, "Think")
		end
	end
	for place = 1, #thinkers do
		local object = thinkers[place]
		thinkers[place] = nil
		if handle_of(object) then thinkers[kept + 1], kept = object, kept + 1 end
	end
end

-- A field that is put straight into an entity's table is heard of by nobody.
local swept = 0
local function find_overrides()
	for _ = 1, SWEPT_A_FRAME do
		local handle, index = engine.next_entity(swept)
		swept = index or 0
		if not handle then return end
		local object = engine.known_object(handle)
		if object then leave_to_scripts(object, rawget(table_of(object), "RenderOverride")) end
	end
end

engine.on("think", function()
	think()
	notice_turns()
	find_overrides()
	local going = doomed
	if going[1] then doomed = {} end
	for _, object in ipairs(going) do
		take_leave(object)
		forget(object)
	end
end)

table.insert(engine.sweepers, function(is_doomed)
	for _, handle in ipairs({ engine.all_entities() }) do
		local maker = engine.maker_of(handle)
		if maker and is_doomed(maker) then remove(object_of(handle)) end
	end
end)

engine.on("shutdown", function()
	for _, handle in ipairs({ engine.all_entities() }) do
		if engine.maker_of(handle) then engine.discard_entity(handle) end
	end
end)
