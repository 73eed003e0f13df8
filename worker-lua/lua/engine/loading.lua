-- Running files, modules and strings.
local engine = ...
local compile, open_script, run_loading, text = engine.compile, engine.open_script, engine.run_loading, engine.text
local getinfo, globals, setfenv = engine.debug.getinfo, _G, engine.debug.setfenv
local error, getmetatable, gmatch, ipairs, lower, match, pcall, rawget, rawset, setmetatable, tostring, type =
	error, getmetatable, string.gmatch, ipairs, string.lower, string.match, pcall, rawget, rawset, setmetatable, tostring, type

local function report_error(...) return engine.report_error(...) end
local function results(_, ...) return ... end

-- `chunk` is a function, or the message of a syntax error.
local function run_chunk(owner, chunk)
	if type(chunk) == "string" then return results(run_loading(owner, report_error, chunk)) end
	return results(run_loading(owner, setfenv(chunk, globals)))
end

function engine.on_source(owner, name, source)
	run_chunk(owner, compile(source, "@" .. name))
	engine.note_dispatchers()
end

-- Without an `asker`, the name starts at the root of the tree.
local function run_file(name, asker)
	local owner, chunk = open_script(name, asker)
	if chunk then return run_chunk(owner, chunk) end
	if owner then report_error(owner) end
end
engine.run_file = run_file

local function asker()
	local info = getinfo(3, "S")
	return info and #info.source < 1024 and info.source or ""
end

function include(name) return run_file(text(name, 1), (asker())) end

-- Only a server sends files, so on a client this has nothing to do.
function AddCSLuaFile() end

function CompileFile(name, shows_error)
	local owner, chunk = open_script(text(name, 1), asker())
	if type(chunk) == "function" then return setfenv(chunk, globals) end
	if owner and shows_error ~= false then report_error(chunk or owner) end
end

-- The chunk names of strings start with "=", so that none can pass for a file, or for the engine.
local function compile_string(code, name)
	local chunk = compile(code, (engine.is_built_in("=" .. name) and "= " or "=") .. name)
	if engine.on_chip_code and type(chunk) == "function" and match(name, "^SF:") then engine.on_chip_code(chunk) end
	return type(chunk) == "function" and setfenv(chunk, globals) or chunk
end

function CompileString(code, name, handle_error)
	local chunk = compile_string(code, text(name, 2, "CompileString"))
	if type(chunk) == "string" and handle_error ~= false then error(chunk, 0) end
	return chunk
end

function RunString(code, name, handle_error)
	local problem = compile_string(code, text(name, 2, "RunString"))
	if type(problem) == "function" then
		local finished, message = pcall(problem)
		if finished then return end
		problem = tostring(message)
	end
	if handle_error == false then return problem end
	report_error(problem, 1)
end
RunStringEx = RunString

local loaded, required, set_scripts_fenv = { _G = globals }, {}, debug.setfenv
package = { loaded = loaded }
for name in gmatch("bit coroutine debug jit math os package string table", "%S+") do loaded[name] = globals[name] end

function package.seeall(subject)
	local meta = getmetatable(subject) or {}
	meta.__index = globals
	setmetatable(subject, meta)
end

function require(name)
	local path = "includes/modules/" .. lower(text(name, 1)) .. ".lua"
	if required[path] then return end
	if not engine.has_script(path) then
		if loaded[name] then return end
		error("module '" .. name .. "' not found: there is no lua/" .. path .. ", and binary modules are not loaded", 2)
	end
	required[path] = true
	run_file(path)
end

function module(name, ...)
	local subject = loaded[text(name, 1)]
	if type(subject) ~= "table" then
		subject = globals
		for part in gmatch(name, "[^.]+") do
			if rawget(subject, part) == nil then rawset(subject, part, {}) end
			subject = rawget(subject, part)
			if type(subject) ~= "table" then error("name conflict for module '" .. name .. "'", 2) end
		end
		loaded[name] = subject
	end
	if rawget(subject, "_NAME") == nil then
		subject._M, subject._NAME, subject._PACKAGE = subject, name, match(name, "^.*%.") or ""
	end
	set_scripts_fenv(getinfo(2, "f").func, subject)
	for _, option in ipairs({ ... }) do option(subject) end
end
