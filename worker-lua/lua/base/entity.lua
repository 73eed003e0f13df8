-- What the game's Lua adds to entities and players: colours, NetworkVar, proxies and user groups.
local ENTITY, PLAYER = FindMetaTable("Entity"), FindMetaTable("Player")

local SLOTS = 32

function ENTITY:GetColor() return (Color(self:GetColor4Part())) end

function ENTITY:SetColor(color)
	color = color or color_white
	self:SetColor4Part(color.r, color.g, color.b, color.a)
end

AccessorFunc(ENTITY, "m_RenderOrigin", "RenderOrigin")
AccessorFunc(ENTITY, "m_RenderAngles", "RenderAngles")

function ents.Iterator() return ipairs(ents.GetAll()) end
function player.Iterator() return ipairs(player.GetAll()) end

function PLAYER:GetUserGroup() return (self:GetNWString("UserGroup", "user")) end
function PLAYER:IsUserGroup(name) return self:GetUserGroup() == name end
function PLAYER:IsSuperAdmin() return (self:IsUserGroup("superadmin")) end
function PLAYER:IsAdmin() return self:IsSuperAdmin() or self:IsUserGroup("admin") end

-- A table among an entity's fields, made if it is absent.
local function shelf(entity, name)
	entity[name] = entity[name] or {}
	return entity[name]
end

function ENTITY:CallOnRemove(name, func, ...) shelf(self, "farewells")[name] = { func, select("#", ...), ... } end
function ENTITY:RemoveCallOnRemove(name) shelf(self, "farewells")[name] = nil end

hook.Add("EntityRemoved", "CallOnRemove", function(entity)
	for _, farewell in pairs(entity.farewells or {}) do
		ProtectedCall(farewell[1], entity, unpack(farewell, 3, farewell[2] + 2))
	end
end)

function ENTITY:SetNW2VarProxy(name, func) shelf(self, "nw2_proxies")[name] = func end
function ENTITY:GetNW2VarProxy(name) return shelf(self, "nw2_proxies")[name] end

hook.Add("EntityNetworkedVarChanged", "SetNW2VarProxy", function(entity, name, old, new)
	local proxy = entity.nw2_proxies and entity.nw2_proxies[name]
	if proxy then proxy(entity, name, old, new) end
end)

-- An entity's variables are filed under their names, and under their types with their slots.
function DTVar_ReceiveProxyGL(entity, kind, slot, new)
	local variable = entity.network_vars and entity.network_vars[kind .. " " .. slot]
	for _, listener in ipairs(variable and variable.listeners or {}) do
		listener(entity, variable.name, entity["GetDT" .. kind](entity, slot), new)
	end
end

-- Without a slot, the first that is free is taken.
function ENTITY:NetworkVar(kind, slot, name)
	local variables = shelf(self, "network_vars")
	if not isnumber(slot) then
		name, slot = slot or name, 0
		while slot < SLOTS and variables[kind .. " " .. slot] do slot = slot + 1 end
	end
	variables[name] = { name = name, listeners = {} }
	variables[kind .. " " .. slot] = variables[name]
	local get, set = ENTITY["GetDT" .. kind], ENTITY["SetDT" .. kind]
	self["Get" .. name] = function() return (get(self, slot)) end
	self["Set" .. name] = function(_, value)
		DTVar_ReceiveProxyGL(self, kind, slot, value)
		set(self, slot, value)
	end
end

function ENTITY:NetworkVarNotify(name, func)
	table.insert((shelf(self, "network_vars")[name] or error("there is no NetworkVar named " .. name, 2)).listeners, func)
end
