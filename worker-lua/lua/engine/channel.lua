-- sound.PlayFile, sound.PlayURL and IGModAudioChannel.
local engine = ...
local close, state_of, number, vector = engine.close_channel, engine.channel_state, engine.number, engine.new_vector
local error, find, ipairs = error, string.find, ipairs
local lower, match, select, type = string.lower, string.match, select, engine.raw_type

local sound, meta = engine.library("sound"), engine.new_class("IGModAudioChannel", 38)
local STATES = { playing = GMOD_CHANNEL_PLAYING, paused = GMOD_CHANNEL_PAUSED, stalled = GMOD_CHANNEL_STALLED }
local channels, opening = setmetatable({}, { __mode = "k" }), {}

local function channel_of(object) return channels[object] or error("Tried to use a NULL IGModAudioChannel!", 3) end

local function tell(it)
	local origin, facing = it.origin, it.facing
	engine.set_channel(it.id, it.is_playing, it.is_looping, it.is_3d and it.is_placed, it.volume, it.rate, it.pan,
		origin.x, origin.y, origin.z, facing.x, facing.y, facing.z, it.near, it.far, it.inner, it.outer, it.outside)
end

local function open(source, is_url, flags, callback)
	engine.expect(callback, "function", 3)
	flags = lower(engine.text(flags, 2))
	local function has(flag) return find(flags, flag, 1, true) ~= nil end
	opening[#opening + 1] = {
		id = engine.open_channel(source, is_url), source = source, callback = callback, is_online = is_url,
		is_playing = not has("noplay"), is_3d = has("3d"), is_placed = true, is_in_blocks = is_url and not has("noblock"),
		is_looping = false, volume = 1, rate = 1, pan = 0, origin = vector(0, 0, 0), facing = vector(0, 0, 0),
		near = 200, far = 1e9, inner = 360, outer = 360, outside = 0,
	}
	if is_url and type(opening[#opening].id) == "number" then engine.on_request() end
end

function sound.PlayFile(path, flags, callback) open(engine.text(path, 1), false, flags, callback) end
function sound.PlayURL(url, flags, callback) open(engine.tidy_url(engine.text(url, 1)), true, flags, callback) end

-- Scripts know these as the errors of BASS, which the retail game plays streams with.
local function failure(problem)
	if find(problem, "too many", 1, true) then return 18, "BASS_ERROR_NOCHAN" end
	if match(problem, "^signature") or find(problem, "decod", 1, true) then return 41, "BASS_ERROR_FILEFORM" end
	return 2, "BASS_ERROR_FILEOPEN"
end

local told = {}

local function is_settled(it)
	local state, problem = "failed", it.id
	if type(it.id) == "number" then state, problem = state_of(it.id) end
	if state == "opening" then return false end
	if state == "failed" then
		if type(it.id) == "number" then close(it.id) end
		if not told[it.source] then engine.warn("cannot play " .. it.source .. ": " .. problem) end
		told[it.source] = true
		engine.invoke(it.callback, nil, failure(problem))
	else
		local object = engine.new_object(meta, close, it.id)
		channels[object] = it
		tell(it)
		-- The callback may hold the object, which must be collected once the script lets go of it.
		local callback = it.callback
		it.callback = nil
		engine.invoke(callback, object)
	end
	return true
end

engine.on("frame", function()
	if #opening == 0 then return end
	local due = opening
	opening = {}
	for _, it in ipairs(due) do
		if not is_settled(it) then opening[#opening + 1] = it end
	end
end)

-- One of the numbers that the native returns after the state.
local function reading(object, place)
	local id = channel_of(object).id
	return state_of(id) ~= "failed" and select(place + 1, state_of(id)) or 0
end

for method, field in pairs({
	Get3DEnabled = "is_placed", GetFileName = "source", GetPan = "pan", GetPlaybackRate = "rate", GetVolume = "volume",
	Is3D = "is_3d", IsBlockStreamed = "is_in_blocks", IsLooping = "is_looping", IsOnline = "is_online",
}) do
	meta[method] = function(self) return channel_of(self)[field] end
end

for method, fields in pairs({
	Set3DCone = { "inner", "outer", "outside" }, Set3DFadeDistance = { "near", "far" },
	SetPan = { "pan" }, SetPlaybackRate = { "rate" }, SetVolume = { "volume" },
}) do
	meta[method] = function(self, ...)
		local it = channel_of(self)
		for place, field in ipairs(fields) do it[field] = number(select(place, ...), place) end
		tell(it)
	end
end

local function switch(object, field, is_on)
	local it = channel_of(object)
	it[field] = is_on and true or false
	tell(it)
end

function meta:EnableLooping(is_on) switch(self, "is_looping", is_on) end
function meta:Set3DEnabled(is_on) switch(self, "is_placed", is_on) end
function meta:Pause() switch(self, "is_playing", false) end

function meta:Play()
	if state_of(channel_of(self).id) == "ended" then engine.seek_channel(channels[self].id, 0) end
	switch(self, "is_playing", true)
end

function meta:Stop()
	if channels[self] then close(channels[self].id) end
	channels[self] = nil
end

function meta:SetPos(origin, facing)
	local it = channel_of(self)
	it.origin = vector(engine.unpack_vector(origin, 1))
	if facing then it.facing = vector(engine.unpack_vector(facing, 2)) end
	tell(it)
end

function meta:IsValid() return channels[self] ~= nil end
function meta:GetState() return STATES[state_of(channel_of(self).id)] or GMOD_CHANNEL_STOPPED end
function meta:SetTime(seconds) engine.seek_channel(channel_of(self).id, number(seconds, 1)) end
function meta:GetTime() return (reading(self, 1)) end
function meta:GetLength() return (reading(self, 2)) end
function meta:GetSamplingRate() return (reading(self, 3)) end
function meta:GetLevel() return reading(self, 4), (reading(self, 5)) end
function meta:GetPos() return (vector(engine.unpack_vector(channel_of(self).origin, 1))) end
function meta:Get3DFadeDistance() return channel_of(self).near, channels[self].far end
function meta:Get3DCone() return channel_of(self).inner, channels[self].outer, channels[self].outside end
function meta:GetBufferedTime() return (reading(self, reading(self, 2) >= 0 and 2 or 1)) end
function meta:__tostring()
	return channels[self] and "IGModAudioChannel [" .. channels[self].source .. "]" or "IGModAudioChannel [NULL]"
end

function meta:FFT(into, size)
	engine.expect(into, "table", 1)
	engine.channel_spectrum(channel_of(self).id, number(size, 2))
	local magnitudes = engine.take_tree()
	for index = 1, #magnitudes do into[index] = magnitudes[index] end
	return #magnitudes
end
