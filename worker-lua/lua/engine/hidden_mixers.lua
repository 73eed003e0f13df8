-- Stand-ins for PAC3's two hidden mixers. That of `sound` parts plays files, and that of `ogg` parts addresses too.
local engine = ...
local play_file, play_url = sound.PlayFile, sound.PlayURL
local find, gmatch, match, floor, max, min = string.find, string.gmatch, string.match, math.floor, math.max, math.min
local next, tonumber = next, tonumber

local SAMPLE_RATE, MOST_SOUNDS, FLAGS = 44100, 256, "noplay noblock"

-- Runs a function as whoever asked for an address, and says whether it did. See pac3_downloads.lua.
function engine.as_asker(_, func, ...) return true, func(...) end

local function play(source, on_open)
	local path = match(source, "^%.%./(.*)") or match(source, "^asset://garrysmod/(.*)")
	if path then return play_file(path, FLAGS, on_open) end
	if not engine.as_asker(source, play_url, source, FLAGS, on_open) then on_open(nil, nil, "it is not allowed") end
end

local function steer(stream)
	local channel, left, right = stream.channel, stream.vol_left, stream.vol_right
	channel:SetVolume(stream.vol_both * max(left, right))
	channel:SetPan(max(left, right) > 0 and (right - left) / max(left, right) or 0)
	channel:SetPlaybackRate(min(stream.speed, 16))
	channel:EnableLooping(stream.max_loop <= 0)
end

local SETTINGS = { vol_both = true, vol_left = true, vol_right = true, speed = true, max_loop = true }

local function change(stream, code)
	local key, value = match(code, "^([%w_]+) *= *(%-?[%d.]+)")
	local plays, position = match(code, "^play%((%a+),? ?(%d*)")
	position = tonumber(key == "position" and value or position or "")
	if SETTINGS[key] then stream[key] = tonumber(value) or stream[key] end
	steer(stream)
	if position then
		stream.channel:SetTime(position / SAMPLE_RATE)
		stream.rounds = 0
	end
	if plays then stream.is_playing = plays == "true" end
	if plays == "true" then stream.channel:Play() elseif plays then stream.channel:Pause() end
end

-- The page, if `script` is that of a mixer. `message` reaches the addon.
function engine.mixer_page(script, message)
	if not find(script, "function [Cc]reateStream%(url, id") then return end
	local streams, count = {}, 0
	local page = { due = function() message("initialized", SAMPLE_RATE) end }
	local function destroy(id)
		if streams[id] and streams[id].channel then streams[id].channel:Stop() end
		count, streams[id] = count - (streams[id] and 1 or 0), nil
	end
	local function create(source, id)
		destroy(id)
		if count == MOST_SOUNDS then return message("stream", "call", id, "OnError", "too many sounds") end
		local stream = { vol_both = 1, vol_left = 1, vol_right = 1, speed = 1, max_loop = 1, rounds = 0 }
		count, streams[id] = count + 1, stream
		play(source, function(channel, _, problem)
			if streams[id] ~= stream then return channel and channel:Stop() end
			if not channel then return message("stream", "call", id, "OnError", "decoding failed", problem) end
			stream.channel = channel
			message("stream", "loaded", id, floor(max(channel:GetLength(), 0) * SAMPLE_RATE))
		end)
	end
	local function obey(id, action)
		local stream = streams[tonumber(id)]
		if stream and stream.channel then change(stream, action) end
	end
	function page.run(code)
		for source, id in gmatch(code, '[Cc]reateStream%("([^"]*)", (%d+)%)') do create(source, tonumber(id)) end
		for id, action in gmatch(code, "var id = (%d+); try { if %(streams%[id%]%) { streams%[id%]%.([^}]*)") do obey(id, action) end
		for id, action in gmatch(code, "try { streams%[(%d+)%]%.([^}]*)") do obey(id, action) end
		for id in gmatch(code, "[Dd]estroyStream%((%d+)%)") do destroy(tonumber(id)) end
	end
	function page.think()
		for id, stream in next, streams do
			if stream.is_playing and stream.channel:GetState() == GMOD_CHANNEL_STOPPED then
				stream.rounds = stream.rounds + 1
				stream.is_playing = stream.rounds < stream.max_loop
				if stream.is_playing then stream.channel:Play() else message("stream", "stop", id) end
			end
		end
	end
	function page.close()
		for id in next, streams do destroy(id) end
	end
	return page
end
