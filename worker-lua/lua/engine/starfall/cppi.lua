-- Who owns what. Prop protection runs only in the game realm, so its answers are copied to the others, into the networked
-- variable that Starfall reads where there is none.
local engine = ...
local ENTITY, handle_of, invoke, next, real_time = FindMetaTable("Entity"), engine.handle_of, engine.invoke, next, RealTime

local part = {}
table.insert(engine.starfall_parts, part)

-- A new entity is asked about in every frame for so long. The others take turns.
local NEW_SECONDS, SWEPT_A_FRAME = 2, 16

function part.forward(_, game)
	local known, new, swept = {}, {}, 0
	local function is_protected() return rawget(_G, "CPPI") ~= nil and ENTITY.CPPIGetOwner ~= nil end

	local function ask(entity, changes)
		if not handle_of(entity) or entity:EntIndex() < 0 then return end
		local owner = invoke(ENTITY.CPPIGetOwner, entity)
		owner = handle_of(owner) and owner or nil
		if known[entity] ~= owner then known[entity], changes[entity] = owner, owner or false end
	end

	local function publish(changes)
		if not next(changes) then return end
		for _, chip in next, game.realms() do chip:Send("owners", changes) end
	end

	local function follow(count)
		local changes = {}
		for entity, since in next, new do
			ask(entity, changes)
			if real_time() > since + NEW_SECONDS or known[entity] then new[entity] = nil end
		end
		for _ = 1, count do
			local found, index = engine.next_entity(swept)
			swept = index or 0
			if found then ask(engine.object_of(found), changes) end
		end
		publish(changes)
	end

	engine.on_entity("created", function(entity)
		if next(game.stand_ins) and is_protected() then new[entity] = real_time() end
	end)
	engine.on_entity("removed", function(entity) known[entity], new[entity] = nil, nil end)
	engine.on("think", function()
		if next(game.stand_ins) and is_protected() then follow(SWEPT_A_FRAME) end
	end)
	-- A message often names an entity that has only just come.
	game.on("net", function()
		if next(new) then follow(0) end
	end)

	game.on("describe", function(stand_in, data)
		if not is_protected() or game.realms()[stand_in.player] then return end
		local changes = {}
		for _, entity in ipairs(ents.GetAll()) do ask(entity, changes) end
		publish(changes)
		data.owners = known
	end)
end

function part.run(_, realm)
	local function adopt(owners)
		for entity, owner in next, owners or {} do
			if handle_of(entity) then entity:SetNWEntity("SFPP", owner or NULL) end
		end
	end
	realm.on("start", function(chip) adopt(chip.Data.owners) end)
	function realm.heard.owners(_, _, owners) adopt(owners) end
end
