-- CUserCmd and CMoveData. There is one of each, a window on the command and the move in progress.
local engine = ...
local get, set, number, handle_of = engine.exchanged, engine.exchange, engine.number, engine.handle_of
local angle, vector, unpack_angle, unpack_vector = engine.new_angle, engine.new_vector, engine.unpack_angle, engine.unpack_vector
local band, bnot, bor, pairs = bit.band, bit.bnot, bit.bor, pairs

-- The first number of each in natives/movement.rs.
local FIELDS = {
	view_angles = 1, forward = 4, side = 5, up = 6, buttons = 7, impulse = 8, weapon = 9, tick = 10, mouse_x = 11, mouse_y = 12,
	wheel = 13, origin = 14, velocity = 17, move_angles = 20, forward_speed = 23, side_speed = 24, up_speed = 25,
	move_buttons = 26, old_buttons = 27, max_speed = 28, camera = 29, camera_angles = 32, fov = 35, sensitivity = 36,
	step_seconds = 37,
}

local function set_three(field, x, y, z)
	set(field, x)
	set(field + 1, y)
	set(field + 2, z)
end

local exchange = { fields = FIELDS }
engine.exchanging = exchange
function exchange.get_vector(field) return (vector(get(field), get(field + 1), get(field + 2))) end
function exchange.get_angle(field) return (angle(get(field), get(field + 1), get(field + 2))) end
function exchange.set_vector(field, value) set_three(field, unpack_vector(value, 1)) end
function exchange.set_angle(field, value) set_three(field, unpack_angle(value, 1)) end

local function add_fields(class, getter, setter, fields)
	for name, field in pairs(fields) do
		class["Get" .. name] = function() return (getter(field)) end
		class["Set" .. name] = function(_, value) setter(field, value) end
	end
end

local function set_number(field, value) set(field, number(value, 1)) end
local function holds(field, key) return band(get(field), number(key, 1)) ~= 0 end

local COMMAND = engine.new_class("CUserCmd", TYPE_USERCMD)
add_fields(COMMAND, exchange.get_angle, exchange.set_angle, { ViewAngles = FIELDS.view_angles })
add_fields(COMMAND, get, set_number, {
	ForwardMove = FIELDS.forward, SideMove = FIELDS.side, UpMove = FIELDS.up, Buttons = FIELDS.buttons, Impulse = FIELDS.impulse,
	MouseX = FIELDS.mouse_x, MouseY = FIELDS.mouse_y, MouseWheel = FIELDS.wheel,
})

function COMMAND.KeyDown(_, key) return (holds(FIELDS.buttons, key)) end
function COMMAND.AddKey(_, key) set(FIELDS.buttons, bor(get(FIELDS.buttons), number(key, 1))) end
function COMMAND.RemoveKey(_, key) set(FIELDS.buttons, band(get(FIELDS.buttons), bnot(number(key, 1)))) end
function COMMAND.ClearButtons() set(FIELDS.buttons, 0) end
function COMMAND.ClearMovement() set_three(FIELDS.forward, 0, 0, 0) end
function COMMAND.CommandNumber() return (engine.command_number()) end
function COMMAND.TickCount() return (get(FIELDS.tick)) end
-- Only a server makes commands up.
function COMMAND.IsForced() return false end
function COMMAND.SelectWeapon(_, weapon) set(FIELDS.weapon, handle_of(weapon) and weapon:EntIndex() or 0) end
function COMMAND.__tostring() return "CUserCmd" end

local MOVE = engine.new_class("CMoveData", TYPE_MOVEDATA)
add_fields(MOVE, exchange.get_vector, exchange.set_vector, { Origin = FIELDS.origin, Velocity = FIELDS.velocity })
add_fields(MOVE, exchange.get_angle, exchange.set_angle, { MoveAngles = FIELDS.move_angles })
add_fields(MOVE, get, set_number, {
	ForwardSpeed = FIELDS.forward_speed, SideSpeed = FIELDS.side_speed, UpSpeed = FIELDS.up_speed, Buttons = FIELDS.move_buttons,
	OldButtons = FIELDS.old_buttons, MaxSpeed = FIELDS.max_speed, ImpulseCommand = FIELDS.impulse,
})

-- What only scripts read, and the limit that is put on the speed when they have had their say.
local notes = { client_speed = 0 }
local function note(name) return notes[name] end
local function noted_angle(name) return (angle(unpack_angle(notes[name] or exchange.get_angle(FIELDS.view_angles)))) end
add_fields(MOVE, note, function(name, value) notes[name] = number(value, 1) end, { MaxClientSpeed = "client_speed" })
add_fields(MOVE, noted_angle, function(name, value) notes[name] = angle(unpack_angle(value, 1)) end,
	{ Angles = "angles", AbsMoveAngles = "absolute_angles", OldAngles = "old_angles" })

function MOVE.KeyDown(_, key) return (holds(FIELDS.move_buttons, key)) end
function MOVE.KeyWasDown(_, key) return (holds(FIELDS.old_buttons, key)) end
function MOVE.KeyPressed(_, key) return holds(FIELDS.move_buttons, key) and not holds(FIELDS.old_buttons, key) end
function MOVE.KeyReleased(_, key) return holds(FIELDS.old_buttons, key) and not holds(FIELDS.move_buttons, key) end
function MOVE.AddKey(_, key) set(FIELDS.move_buttons, bor(get(FIELDS.move_buttons), number(key, 1))) end
function MOVE.__tostring() return "CMoveData" end

exchange.command, exchange.move = engine.new_object(COMMAND), engine.new_object(MOVE)

function exchange.begin_move()
	notes.client_speed, notes.angles, notes.absolute_angles, notes.old_angles = get(FIELDS.max_speed), nil, nil, nil
end

function exchange.limit_speed()
	if notes.client_speed ~= 0 and notes.client_speed < get(FIELDS.max_speed) then set(FIELDS.max_speed, notes.client_speed) end
end
