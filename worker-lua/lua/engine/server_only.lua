-- Functions that Garry's Mod gives to both realms, and that by its wiki do nothing on a client.
local engine = ...
local ENTITY, PLAYER, checked = engine.new_class("Entity"), engine.new_class("Player"), engine.checked_handle

function BroadcastLua(source) engine.text(source, 1) end
function PLAYER:LagCompensation() checked(self) end
function ENTITY:SetAttachment() checked(self) end
function ENTITY:Weapon_TranslateActivity(activity) return checked(self) and activity end
