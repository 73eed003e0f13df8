-- HTTP. A request's callbacks run in a later frame, even when it fails at once.
local engine = ...
local invoke, next_answer, text, type = engine.invoke, engine.next_answer, engine.text, engine.raw_type
local byte, concat, find, format, gsub, upper = string.byte, table.concat, string.find, string.format, string.gsub, string.upper
local next, sort, tonumber, tostring, unpack = next, table.sort, tonumber, tostring, unpack

local HEADER_LIMIT = 128
local running, refused = {}, {}

local function escape(letter) return (format("%%%02X", byte(letter))) end

local function form(parameters)
	local fields = {}
	for name, value in next, type(parameters) == "table" and parameters or {} do
		fields[#fields + 1] = gsub(tostring(name), "[^%w._~-]", escape) .. "=" .. gsub(tostring(value), "[^%w._~-]", escape)
	end
	sort(fields)
	return (concat(fields, "&"))
end

-- Browsers let pass what is not allowed in a URL, and scripts count on that.
function engine.tidy_url(url) return (gsub(url, '[%c "<>\\^`{|}\127-\255]', escape)) end

-- Called after each request is made. Outfits have a budget of downloads.
function engine.on_request() end

function HTTP(request)
	engine.expect(request, "table", 1)
	local method, url = upper(text(request.method, 1, "GET")), text(request.url, 1, "")
	local body, kind, fields = request.body, request.type or "text/plain; charset=utf-8", form(request.parameters)
	if method == "GET" or method == "HEAD" then
		body = nil
		if fields ~= "" then url = url .. (find(url, "?", 1, true) and "&" or "?") .. fields end
	elseif body == nil and fields ~= "" then
		body, kind = fields, "application/x-www-form-urlencoded"
	end
	local headers = body and { "Content-Type", text(kind, 1) } or {}
	for name, value in next, type(request.headers) == "table" and request.headers or {} do
		local place = body and upper(tostring(name)) == "CONTENT-TYPE" and 1 or #headers + 1
		if place < HEADER_LIMIT * 2 then headers[place], headers[place + 1] = tostring(name), tostring(value) end
	end
	local callbacks = { success = engine.inherit(request.success), failed = engine.inherit(request.failed) }
	local id = engine.request(method, engine.tidy_url(url), text(body, 1, ""), tonumber(request.timeout) or 60, unpack(headers))
	if type(id) == "number" then
		running[id] = callbacks
		engine.on_request()
	else
		callbacks.problem, refused[#refused + 1] = id, callbacks
	end
	return true
end

engine.on("frame", function()
	for id, status, body in next_answer do
		local callbacks = running[id] or {}
		running[id] = nil
		if body then invoke(callbacks.success, status, body, engine.take_tree()) else invoke(callbacks.failed, status) end
	end
	if #refused == 0 then return end
	local due = refused
	refused = {}
	for index = 1, #due do invoke(due[index].failed, due[index].problem) end
end)
