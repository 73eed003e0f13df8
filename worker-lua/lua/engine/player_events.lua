-- The hooks that tell of changes in a player's networked state: their class, and what they drive.
local engine = ...
local PLAYER, fire, private, ipairs, NULL = engine.new_class("Player"), engine.fire, engine.private, ipairs, NULL
local class_of, driven_by, is_valid = PLAYER.GetClassID, PLAYER.GetDrivingEntity, engine.new_class("Entity").IsValid

local function follow(who)
	local known, class, driven = private(who), class_of(who), driven_by(who)
	local old_class, old_driven = known.told_class or 0, known.told_driven or NULL
	known.told_class, known.told_driven = class, driven
	if class ~= old_class then fire("PlayerClassChanged", who, class) end
	if not rawequal(driven, old_driven) then
		if not rawequal(old_driven, NULL) then fire("EndEntityDriving", old_driven, who) end
		if is_valid(driven) then fire("StartEntityDriving", driven, who) end
	end
	if is_valid(driven) then fire("PlayerDriveAnimate", who) end
end

engine.on("frame", function()
	for _, who in ipairs(engine.objects_of(engine.eventful_players())) do
		if is_valid(who) then follow(who) end
	end
end)
