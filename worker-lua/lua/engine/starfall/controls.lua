-- What chips have of the player's controls besides keys: use, the mouse, and locking them.
local engine = ...
local call_library, next, real_time = engine.call_library, next, RealTime

local part = {}
table.insert(engine.starfall_parts, part)

local HOOK_NAME = "chip controls"
-- For so long after Alt, no chip locks the controls again. It is Starfall's own default.
local FREE_SECONDS = 10

function part.forward(_, game)
	local free_until, hooks, added = 0, {}, {}

	local function each(wish)
		local all = {}
		for stand_in in next, game.stand_ins do all[stand_in] = stand_in.state[wish] and stand_in.chip:IsRunning() or nil end
		return next, all
	end

	local function tell(name, ...)
		for stand_in in each(name) do
			if game.may(stand_in, "input") then stand_in.chip:Send("hook", name, ...) end
		end
	end

	function hooks.InputMouseApply(_, x, y)
		if x ~= 0 or y ~= 0 then tell("mousemoved", x, y) end
	end

	function hooks.StartCommand(_, command)
		if command:GetMouseWheel() ~= 0 and IsFirstTimePredicted() then tell("mousewheeled", command:GetMouseWheel()) end
	end

	function hooks.PlayerBindPress(_, bind)
		if bind == "+attack" or bind == "+attack2" or real_time() < free_until then return end
		for stand_in in each("is_locking") do
			if stand_in.is_lock_ordered or game.may(stand_in, "input.lockcontrols") then return true end
		end
	end

	function hooks.PlayerButtonDown(_, key)
		if key ~= KEY_LALT and key ~= KEY_RALT then return end
		for stand_in in each("is_locking") do free_until, stand_in.state.is_locking = real_time() + FREE_SECONDS, nil end
	end

	-- The game realm pays for a hook only once a chip has wanted it.
	local WISHES = {
		InputMouseApply = "mousemoved", StartCommand = "mousewheeled", PlayerBindPress = "is_locking", PlayerButtonDown = "is_locking",
	}
	game.on("state", function(_, state)
		for event, wish in next, WISHES do
			if state[wish] and not added[event] then
				added[event] = true
				call_library("hook", "Add", event, HOOK_NAME, hooks[event])
			end
		end
	end)

	net.Receive("starfall_lock_control", function()
		local stand_in = game.stand_in_of(net.ReadEntity())
		if not stand_in then return end
		stand_in.is_lock_ordered = net.ReadBool()
		if stand_in.is_lock_ordered then free_until = 0 end
		stand_in.chip:RelayNet()
	end)

	function game.hooks.starfallused(stand_in, ...) stand_in.chip:Send("hook", "starfallused", ...) end
end

function part.run(_, realm)
	realm.on("state", function(instance, state)
		state.mousemoved, state.mousewheeled = instance.hooks.mousemoved and true, instance.hooks.mousewheeled and true
		state.is_locking = instance.data.input.controlsLocked or nil
	end)

	function realm.heard.hook(_, instance, name, ...)
		if instance then instance:runScriptHook(name, unpack(instance.Sanitize({ ... }), 1, select("#", ...))) end
	end
end
