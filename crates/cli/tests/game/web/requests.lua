-- Each kind of web request, against the test's listener.
local root = "http://127.0.0.1:" .. _G.PORT

local function has(text, part) assert(string.find(text, part, 1, true), text) end

http.Post(root .. "/form", { name = "a b&c" }, function(body, _, headers, status)
	assert(status == 201 and headers["X-Served-By"] == "test")
	has(body, "POST /form ")
	has(body, "content-type: application/x-www-form-urlencoded")
	has(body, "x-key: 7")
	has(body, "\r\n\r\nname=a%20b%26c")
	assert(not string.find(body, "elsewhere"))
	print("posted")
end, error, { ["X-Key"] = 7, Host = "elsewhere" })

HTTP({ url = root .. "/find me?a=1", parameters = { b = 2 }, failed = error, success = function(_, body)
	has(body, "GET /find%20me?a=1&b=2 ")
	print("queried")
end })

http.Fetch(root .. "/large", error, function(problem)
	has(problem, "lua_http_mb")
	print("refused the large one")
end)

sound.PlayURL(root .. "/tone.wav", "noblock", function(channel)
	assert(channel:GetLength() == 1 and channel:GetSamplingRate() == 44100 and channel:IsOnline())
	channel:EnableLooping(true)
	local bins = {}
	hook.Add("Think", "tone", function()
		assert(channel:FFT(bins, FFT_256) == 128)
		-- A square wave's fundamental is 4/pi of its height.
		if math.abs(bins[17] - 0.5 * 4 / math.pi) < 0.02 and channel:GetLevel() == 0.5 then channel:EnableLooping(false) end
		if channel:GetState() == GMOD_CHANNEL_STOPPED and channel:GetTime() == 1 then
			hook.Remove("Think", "tone")
			print("heard the tone to its end")
		end
	end)
end)
