-- Once a chip changes the look of one of the server's entities, the game realm lends it to that chip's realm to draw.
local engine = ...
local handle_of, next, real_time = engine.handle_of, next, RealTime

local part = {}
table.insert(engine.starfall_parts, part)

local CHANGES = {
	Entity = [[setMesh setMeshMaterial setSheetColor setLOD setIK setColor setColor4Part setNoDraw setMaterial setSubMaterial
		setBodygroup setSkin setRenderMode setRenderFX setPose setFlexWeight setFlexScale setEyeTarget setBoneMatrix
		manipulateBonePosition manipulateBoneScale manipulateBoneAngles manipulateBoneJiggle]],
	Hologram = [[setPos setAngles setLocalPos setLocalAngles setFilterMag setFilterMin setRenderMatrix setPlayerColor setClip
		setScale setSize suppressEngineLighting setModel setAnimation setCullMode setRenderGroup addEffects removeEffects]],
}
local RETRY_SECONDS = 1

-- The other realm lacks what players, weapons and other addons' entities are drawn with.
local function can_be_lent(entity)
	if not handle_of(entity) or entity:EntIndex() <= 0 or entity:IsPlayer() or entity:IsWeapon() then return false end
	return entity.IsSFHologram or entity.IsSFProp or not entity:IsScripted()
end

function part.forward(_, game)
	function game.heard.borrow(stand_in, entity)
		if not can_be_lent(entity) then return end
		if not game.may(stand_in, entity.IsSFHologram and "hologram.setRenderProperty" or "entities.setRenderProperty", entity) then
			return
		end
		stand_in.chip:Lend(entity)
		stand_in.clips[entity] = entity.clips
		stand_in.chip:Send("lent", entity, entity.clips)
	end
	game.on("describe", function(stand_in) stand_in.clips = {} end)

	-- The server sends a hologram's clip planes to the game realm, where each message makes a new table.
	engine.on("think", function()
		for stand_in in next, game.stand_ins do
			for entity, clips in next, stand_in.clips do
				stand_in.clips[entity] = handle_of(entity) and entity.clips or nil
				if handle_of(entity) and entity.clips ~= clips then stand_in.chip:Send("lent", entity, entity.clips) end
			end
		end
	end)
end

function part.run(_, realm)
	realm.on("start", function(chip) chip.asked = setmetatable({}, { __mode = "k" }) end)

	realm.on("compiled", function(chip, instance)
		local entities = instance.Types.Entity.sf2sensitive
		local function borrow(entity, name)
			if not can_be_lent(entity) or (chip.asked[entity] or 0) > real_time() then return end
			-- A custom prop's own shape is known only to the game realm.
			if entity.IsSFProp and name ~= "setMesh" then return end
			chip.asked[entity] = real_time() + RETRY_SECONDS
			chip:Send("borrow", entity)
		end
		for kind, names in next, CHANGES do
			local methods = instance.Types[kind].Methods
			for name in names:gmatch("%S+") do
				local change = rawget(methods, name)
				methods[name] = change and function(object, ...)
					borrow(entities[object], name)
					return change(object, ...)
				end
			end
		end
	end)

	function realm.heard.lent(chip, _, entity, clips)
		if not handle_of(entity) then return end
		chip.asked[entity] = math.huge
		chip:Claim(entity)
		if not (entity.IsSFHologram and clips and (next(clips) or entity.has_servers_clips)) then return end
		entity.clips, entity.has_servers_clips = clips, true
		entity.renderstack:makeDirty()
	end
end
