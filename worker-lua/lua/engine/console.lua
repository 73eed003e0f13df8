-- Printing, and console commands both ways.
local engine = ...
local write, text, type = engine.write, engine.text, engine.raw_type
local concat, getinfo, lower = table.concat, engine.debug.getinfo, string.lower
local rawget, remove, traceback = rawget, table.remove, engine.debug.traceback
local select, tostring, unpack = select, tostring, unpack

local function strings(...)
	local texts = { ... }
	for index = 1, select("#", ...) do texts[index] = tostring(texts[index]) end
	return texts
end

function print(...) write(concat(strings(...), "\t") .. "\n") end
function Msg(...) write(concat(strings(...))) end
function MsgN(...) write(concat(strings(...)) .. "\n") end
MsgAll = MsgN

-- The console has no colours, so they are left out.
function MsgC(...)
	local values = { ... }
	for index = 1, select("#", ...) do
		local value = values[index]
		local is_color = type(value) == "table" and rawget(value, "r") and rawget(value, "g") and rawget(value, "b")
		if not is_color then write(tostring(value)) end
	end
end

-- Reported once for each line that calls it.
local function report(message)
	local caller = getinfo(3, "l")
	engine.report_error(message, caller and caller.currentline)
end

function ErrorNoHalt(...) report(concat(strings(...))) end
function ErrorNoHaltWithStack(...) report(traceback(concat(strings(...)), 2)) end
Error = ErrorNoHalt

function IsConCommandBlocked(name) return (engine.is_command_blocked(lower(text(name, 1)))) end

function RunConsoleCommand(name, ...)
	local words = { ... }
	for index = 1, select("#", ...) do
		local word = words[index]
		if word == nil then break end
		words[index] = word == true and "1" or word == false and "0" or tostring(word)
	end
	engine.run_command(text(name, 1), unpack(words))
end

function engine.on_command(words)
	local name = remove(words, 1)
	engine.refresh_convars()
	engine.call_library("concommand", "Run", engine.own_player(), name, words, concat(words, " "))
end
