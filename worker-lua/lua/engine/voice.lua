-- Voice chat: who is speaking, and muting.
local engine = ...
local choice, handle, speakers, entity_at = engine.voice_choice, engine.handle_of, engine.speakers, Entity
local select, sort, next = select, table.sort, next

local PLAYER = engine.new_class("Player", 9, "Entity")
local index_of = engine.new_class("Entity", 9).EntIndex
-- Loudness by entity index, and the objects that PlayerStartVoice was told.
local loudness, announced = {}, {}

local function take(...)
	if ... == nil and next(loudness) == nil then return end
	local current, changed = {}, {}
	for place = 1, select("#", ...), 2 do
		local index, volume = select(place, ...)
		current[index] = volume
		if not loudness[index] then changed[#changed + 1] = index end
	end
	for index in next, loudness do
		if not current[index] then changed[#changed + 1] = index end
	end
	loudness = current
	sort(changed)
	for place = 1, #changed do
		local index = changed[place]
		if current[index] then
			announced[index] = entity_at(index)
			engine.fire("PlayerStartVoice", announced[index], index)
		else
			engine.fire("PlayerEndVoice", announced[index])
		end
	end
end

engine.on("frame", function() take(speakers()) end)

function PLAYER:IsSpeaking() return loudness[index_of(self)] ~= nil end
function PLAYER:VoiceVolume() return loudness[index_of(self)] or 0 end
function PLAYER:IsMuted() return (choice(handle(self))) end
function PLAYER:IsVoiceAudible() return not choice(handle(self)) end
function PLAYER:GetVoiceVolumeScale() return (select(2, choice(handle(self)))) end
function PLAYER:SetMuted(is_muted) choice(handle(self), is_muted, select(2, choice(handle(self)))) end
function PLAYER:SetVoiceVolumeScale(scale) choice(handle(self), (choice(handle(self))), engine.number(scale, 1)) end
