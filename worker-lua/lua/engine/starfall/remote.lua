-- `hook.runRemote` between owners. The call arrives some frames later, and what it returns is lost.
local engine = ...
local handle_of, next, real_time, type = engine.handle_of, next, RealTime, engine.raw_type

local part = {}
table.insert(engine.starfall_parts, part)

-- What one owner may have delivered in a second, and the least that a delivery counts as.
local BYTES_A_SECOND, LEAST_BYTES = 256 * 1024, 256

function part.forward(_, game)
	local spent, renewal = {}, 0

	function game.heard.remote(sender, recipient, parcel)
		if type(parcel) ~= "string" then return end
		if real_time() > renewal then spent, renewal = {}, real_time() + 1 end
		local owner = sender.player
		for other in next, game.stand_ins do
			if other.state.remote and other.player ~= owner and (recipient == nil or recipient == other.entity) then
				spent[owner] = (spent[owner] or 0) + math.max(#parcel, LEAST_BYTES)
				if spent[owner] > BYTES_A_SECOND then return end
				if other.chip:IsRunning() then other.chip:Send("remote", sender.entity, owner, parcel) end
			end
		end
	end
end

function part.run(_, realm)
	realm.on("state", function(instance, state) state.remote = instance.hooks.remote and true end)

	realm.on("compiled", function(chip, instance)
		local library = instance.Libraries.hook
		local run_here = library.runRemote
		function library.runRemote(recipient, ...)
			local entity = recipient and instance.Types.Entity.Unwrap(recipient) or nil
			local is_elsewhere = handle_of(entity) and entity:GetClass() == "starfall_processor" and not realm.chips[entity]
			if is_elsewhere or not entity then
				-- A table that holds itself cannot be copied, but the owner's own chips can still have it.
				local is_packed, parcel = pcall(engine.pack, select("#", ...), instance.Unsanitize({ ... }))
				if is_packed then chip:Send("remote", entity, parcel) elseif is_elsewhere then error(parcel, 0) end
			end
			if is_elsewhere then return {} end
			return run_here(recipient, ...)
		end
	end)

	function realm.heard.remote(_, instance, sender, owner, parcel)
		local is_sound, count, values = pcall(engine.unpack_parcel, parcel)
		if not (instance and is_sound and type(count) == "number" and count < 256 and type(values) == "table") then return end
		local types = instance.Types
		instance:runScriptHookForResult("remote", types.Entity.Wrap(sender), types.Player.Wrap(owner),
			unpack(instance.Sanitize(values), 1, math.max(count, 0)))
	end
end
