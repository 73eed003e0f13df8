-- The `input` library: the state of keys, the cursor, and what keys are bound to.
local engine = ...
local input, upper = engine.library("input"), string.upper

local LAST_KEY = 106
local SHIFTS, CONTROLS = { KEY_LSHIFT, KEY_RSHIFT }, { KEY_LCONTROL, KEY_RCONTROL }

local down, trapped, is_trapping = {}, nil, false
-- By kind and code: what happened before this tick, and what has happened since.
local past, recent = {}, {}
local keys = { down = down, wheel = 0 }
engine.keys = keys

function keys.note(kind, code) recent[kind * 256 + code] = true end
keys.PRESSED, keys.RELEASED, keys.TYPED, keys.DOUBLED = 0, 1, 2, 3

engine.on("tick", function()
	if next(past) or next(recent) then past, recent = recent, {} end
end)

for name, kind in pairs({
	KeyPressed = keys.PRESSED, KeyReleased = keys.RELEASED, KeyTyped = keys.TYPED,
	MousePressed = keys.PRESSED, MouseReleased = keys.RELEASED, MouseDoublePressed = keys.DOUBLED,
}) do
	input["Was" .. name] = function(code) return past[kind * 256 + engine.number(code, 1)] == true end
end

function keys.shift() return down[SHIFTS[1]] or down[SHIFTS[2]] or false end
function keys.control() return down[CONTROLS[1]] or down[CONTROLS[2]] or false end
input.IsShiftDown, input.IsControlDown = keys.shift, keys.control

function input.IsButtonDown(code) return down[code] == true end
function input.IsKeyDown(code) return down[code] == true and code <= LAST_KEY end
function input.IsMouseDown(code) return down[code] == true and code > LAST_KEY end

input.GetCursorPos = engine.cursor
function input.SetCursorPos(x, y)
	engine.warp_cursor(x, y)
	engine.panels.settle_later()
end

-- The cursor's x and y, nothing, then the wheel. There is no joystick.
function input.GetAnalogValue(axis)
	local x, y = engine.cursor()
	return axis == 0 and x or axis == 1 and y or axis == 3 and keys.wheel or 0
end

-- Letters and signs are in lower case, and names in upper.
local function key_name(code)
	local name = engine.key_name(code)
	return name and (#name > 1 and upper(name) or name)
end
input.GetKeyName, input.GetKeyCode = key_name, engine.key_code

function input.LookupKeyBinding(code)
	local command = engine.key_bind(code)
	return command ~= "" and command or nil
end

function input.LookupBinding(command, is_exact)
	local code = engine.bound_key(engine.text(command, 1), is_exact)
	return code and key_name(code) or nil
end

function input.StartKeyTrapping() is_trapping, trapped = true, nil end
function input.IsKeyTrapping() return is_trapping end

function input.CheckKeyTrapping()
	local code = trapped
	if code then is_trapping, trapped = false, nil end
	return code
end

-- Whether a script was waiting for this press.
function keys.trap(code)
	if not is_trapping or trapped then return false end
	trapped = code
	return true
end
