-- Playing sounds, sound scripts and CSoundPatch.
local engine = ...
local choose, start, stop, number, text = engine.choose_sound, engine.start_sound, engine.stop_sound, engine.number, engine.text
local handle_of, object_of, vector, type, now = engine.handle_of, engine.object_of, engine.new_vector, engine.raw_type, RealTime
local band, concat, error, ipairs = bit.band, table.concat, error, ipairs
local min, next, tonumber, unpack = math.min, next, tonumber, unpack

local sound, ENTITY = engine.library("sound"), engine.new_class("Entity", 9)
local entity_at, position_of = Entity, ENTITY.GetPos
local AUTO, STATIC, NORMAL_LEVEL, WAVE_LIMIT = CHAN_AUTO, CHAN_STATIC, 75, 1000
local CHANGES, STOPS = SND_CHANGE_VOL + SND_CHANGE_PITCH, SND_STOP + SND_STOP_LOOPING
local is_in_hook, is_first_time = false, IsFirstTimePredicted

local function living(entity) return handle_of(entity) or error("Tried to use a NULL entity!", 3) end

local function with_place(origin, ...)
	if not origin then return ... end
	local name, handle, channel, volume, level, pitch = ...
	return name, handle, channel, volume, level, pitch, origin.x, origin.y, origin.z
end

-- Plays a sound unless EntityEmitSound refuses it, or a command is being replayed. The arguments are the natives'.
local function emit(original, ...)
	if not is_first_time() then return end
	if is_in_hook or not engine.is_hooked("EntityEmitSound") then return start(original, ...) end
	local name, handle, channel, volume, level, pitch, x, y, z = choose(original, ...)
	local data = {
		OriginalSoundName = original, SoundName = name, Entity = object_of(handle), Channel = channel, Volume = volume,
		SoundLevel = level, Pitch = pitch, Pos = x and vector(x, y, z), SoundTime = 0, DSP = 0, Flags = 0, Ambient = false,
	}
	is_in_hook = true
	local verdict = engine.fire("EntityEmitSound", data)
	is_in_hook = false
	if verdict == false then return end
	if verdict ~= true then return start(name, handle, channel, volume, level, pitch, x, y, z) end
	start(with_place(engine.is_vector(data.Pos) and data.Pos, type(data.SoundName) == "string" and data.SoundName or name, handle,
		tonumber(data.Channel) or channel, tonumber(data.Volume) or volume, tonumber(data.SoundLevel) or level,
			tonumber(data.Pitch) or pitch))
end

local function emit_next(is_hooked, name, ...)
	if name then emit(name, ...) end
	return name and is_hooked
end

engine.on("frame", function()
	is_in_hook = false
	local is_hooked = engine.is_hooked("EntityEmitSound")
	for _ = 1, 256 do
		if not emit_next(true, engine.next_emitted(is_hooked)) then break end
	end
end)

local function play(name, entity, origin, channel, volume, level, pitch, flags)
	local handle = entity and handle_of(entity)
	flags = number(flags, 6, 0)
	if band(flags, STOPS) ~= 0 then return stop(text(name, 1), handle) end
	local act = band(flags, CHANGES) ~= 0 and engine.alter_sound or emit
	act(with_place(origin, text(name, 1), handle or 0, number(channel, 5, AUTO), number(volume, 4, 1),
		number(level, 2, NORMAL_LEVEL), number(pitch, 3, 100)))
end

function ENTITY:EmitSound(name, level, pitch, volume, channel, flags)
	play(name, self, position_of(self), channel, volume, level, pitch, flags)
end

function ENTITY:StopSound(name) stop(text(name, 1), living(self)) end

-- The entities -1 and -2 stand for the listener.
function EmitSound(name, origin, index, channel, volume, level, flags, pitch)
	engine.expect(origin, "Vector", 2)
	index = number(index, 3, 0)
	play(name, index > 0 and entity_at(index), index >= 0 and origin, channel, volume, level, pitch, flags)
end

function sound.Play(name, origin, level, pitch, volume)
	engine.expect(origin, "Vector", 2)
	play(name, nil, origin, AUTO, volume, level, pitch)
end

local function interval(value, default)
	if type(value) == "table" then return concat({ number(value[1], 1, default), number(value[2], 1, value[1] or default) }, ",") end
	return value or default
end

function sound.Add(script)
	engine.expect(script, "table", 1)
	local pitch = script.pitchstart and { script.pitchstart, script.pitchend } or script.pitch
	local fields = {
		"channel", script.channel or AUTO, "volume", interval(script.volume, 1), "pitch", interval(pitch, 100),
		"soundlevel", interval(script.level or script.soundlevel, NORMAL_LEVEL),
	}
	for index, wave in ipairs(type(script.sound) == "table" and script.sound or { script.sound }) do
		if index <= WAVE_LIMIT then fields[#fields + 1], fields[#fields + 2] = "wave", wave end
	end
	engine.add_sound(text(script.name, 1), unpack(fields))
end

function sound.GetProperties(name) return engine.describe_sound(name) and engine.take_tree() or nil end

function sound.GetTable()
	engine.list_sounds()
	return (engine.take_tree())
end

-- Only a server precaches: the mixer reads a sound when it is first played.
engine.library("util").PrecacheSound = function(name) text(name, 1) end

local PATCH = engine.new_class("CSoundPatch", 26)
local patches, playing = setmetatable({}, { __mode = "k" }), {}

local function patch_of(object) return patches[object] or error("bad argument #1 (CSoundPatch expected)", 3) end

local function tell(patch, act)
	act(with_place(position_of(patch.entity), patch.wave, handle_of(patch.entity), STATIC, patch.volume, patch.level, patch.pitch))
end

local function silence(patch)
	if playing[patch] then stop(patch.wave, patch.handle) end
	playing[patch], patch.ramps, patch.fades_out = nil, {}, false
end

function CreateSound(entity, name)
	local object, handle = engine.new_object(PATCH), living(entity)
	local wave, _, _, _, level = choose(text(name, 2), handle, STATIC, 1, NORMAL_LEVEL, 100)
	patches[object] = { entity = entity, handle = handle, name = name, wave = wave, level = level, volume = 1, pitch = 100,
		dsp = 0, ramps = {} }
	return object
end

local function play_patch(object, volume, pitch)
	local patch = patch_of(object)
	if not handle_of(patch.entity) then return end
	patch.volume, patch.pitch, patch.ramps, patch.fades_out = number(volume, 1), number(pitch, 2), {}, false
	tell(patch, playing[patch] and engine.alter_sound or emit)
	-- The object is held, so that a sound whose script has let go of it plays on.
	playing[patch] = object
end

local function ramp(object, field, goal, seconds)
	local patch = patch_of(object)
	patch.ramps[field] = { from = patch[field], goal = number(goal, 1), start = now(), seconds = number(seconds, 2, 0) }
	if not (playing[patch] and patch.ramps[field].seconds > 0) then patch[field] = patch.ramps[field].goal end
	return patch
end

PATCH.PlayEx = play_patch
function PATCH:Play() play_patch(self, 1, 100) end
function PATCH:Stop() silence(patch_of(self)) end
function PATCH:IsPlaying() return playing[patch_of(self)] ~= nil end
function PATCH:ChangeVolume(volume, seconds) ramp(self, "volume", volume, seconds).fades_out = false end
function PATCH:ChangePitch(pitch, seconds) ramp(self, "pitch", pitch, seconds) end
function PATCH:FadeOut(seconds) ramp(self, "volume", 0, seconds).fades_out = true end
function PATCH:GetVolume() return patch_of(self).volume end
function PATCH:GetPitch() return patch_of(self).pitch end
function PATCH:GetSoundLevel() return patch_of(self).level end
function PATCH:SetSoundLevel(level) patch_of(self).level = number(level, 1) end
function PATCH:GetDSP() return patch_of(self).dsp end
function PATCH:__tostring() return "CSoundPatch [" .. patch_of(self).name .. "]" end

function PATCH:SetDSP(preset)
	patch_of(self).dsp = number(preset, 1)
	if preset > 1 then engine.missing("CSoundPatch:SetDSP (room effects)") end
end

local function advance(patch, time)
	for field, change in next, patch.ramps do
		local part = change.seconds > 0 and min((time - change.start) / change.seconds, 1) or 1
		patch[field] = change.from + (change.goal - change.from) * part
		if part == 1 then patch.ramps[field] = nil end
	end
	if patch.fades_out and not patch.ramps.volume then silence(patch) else tell(patch, engine.alter_sound) end
end

engine.on("think", function()
	for patch in next, playing do
		if not handle_of(patch.entity) then
			silence(patch)
		elseif next(patch.ramps) then
			advance(patch, now())
		end
	end
end)

local loops, loop_count = {}, 0

function ENTITY:StartLoopingSound(name)
	loop_count = loop_count + 1
	loops[loop_count] = CreateSound(self, name)
	play_patch(loops[loop_count], 1, 100)
	return loop_count
end

function ENTITY.StopLoopingSound(_, id)
	if loops[id] then silence(patches[loops[id]]) end
	loops[number(id, 1)] = nil
end
