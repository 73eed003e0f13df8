-- Runs a test of the `api` folder in a coroutine, a step in each frame. src/tests/lua_files.rs
-- reads the lines that start with "test:".
local engine = ...
local FRAME_LIMIT = 3000

local function tell(...) engine.write("test:" .. table.concat({ ... }, " ") .. "\n") end

test = {}

function test.frames(count)
	for _ = 1, count or 1 do coroutine.yield() end
end

function test.wait(is_done)
	for _ = 1, FRAME_LIMIT do
		local result = is_done()
		if result then return result end
		coroutine.yield()
	end
	error("waited in vain", 2)
end

-- A line as the player would type it, and one for the server's console. Each takes a frame.
function test.console(line) coroutine.yield(tell("console", line)) end
function test.server(line) coroutine.yield(tell("server", line)) end

-- Errors and missing functions up to here do not fail the test.
function test.forgive() tell("forgive") end

function test.equal(got, wanted)
	if got ~= wanted then error("got " .. tostring(got) .. ", wanted " .. tostring(wanted), 2) end
end

local function numbers(value) return isnumber(value) and { value } or istable(value) and value or { value:Unpack() } end

function test.near(got, wanted, tolerance)
	local is_near = type(got) == type(wanted)
	for key, number in pairs(numbers(wanted)) do
		is_near = is_near and math.abs(numbers(got)[key] - number) <= (tolerance or 0.001)
	end
	if not is_near then error("got " .. tostring(got) .. ", wanted about " .. tostring(wanted), 2) end
end

function test.fails(part, func, ...)
	local finished, message = pcall(func, ...)
	if finished or not tostring(message):find(part, 1, true) then
		error("wanted an error with '" .. part .. "', got " .. (finished and "none" or tostring(message)), 2)
	end
end

function test.during(event, func)
	local has_run = false
	hook.Add(event, "test.during", function(...)
		hook.Remove(event, "test.during")
		has_run = true
		return func(...)
	end)
	test.wait(function() return has_run end)
end

-- Moves the cursor: to a place, to the middle of a panel, or as `vgui_point` does.
function test.point(x, y)
	if isstring(x) then return engine.on_point(x) end
	if ispanel(x) then x, y = x:LocalToScreen(x:GetWide() / 2, x:GetTall() / 2) end
	engine.warp_cursor(x, y)
	engine.settle_input()
end

-- These reach panels, and no bind. Without `is_down`, the key is tapped.
function test.key(code, is_down)
	if is_down == nil then test.key(code, true) end
	engine.on_key(code, is_down == true)
	test.frames(1)
end

function test.type(text) coroutine.yield(engine.on_text(text)) end

function test.click(target, button)
	test.point(target)
	test.frames(1)
	test.key(button or MOUSE_LEFT)
end

function engine.start_test(owner, name, source)
	local chunk = engine.compile(source, "@" .. name)
	if isstring(chunk) then return tell("failed", chunk) end
	local thread = coroutine.create(chunk)
	local function step()
		local went_on, problem = coroutine.resume(thread, engine)
		if not went_on then return tell("failed", debug.traceback(thread, tostring(problem))) end
		if coroutine.status(thread) == "dead" then tell("done") end
	end
	engine.on("think", function()
		if coroutine.status(thread) == "suspended" then engine.run_loading(owner, step) end
	end)
end
