-- What building.json checks in the client.
-- luacheck: globals Building, read globals undo
Building = {}

local function prop(name)
	for _, entity in ipairs(ents.FindByClass("prop_physics")) do
		if entity:EntIndex() > 0 and entity:GetModel() == "models/practice/" .. name .. ".mdl" then return entity end
	end
	error("there is no " .. name)
end

local function tool() return LocalPlayer():GetActiveWeapon():GetToolObject() end

function Building.has_made(count) assert(#undo.GetTable() == count, #undo.GetTable() .. " things can be undone") end
function Building.is_at_stage(stage) assert(tool():GetStage() == stage, "the tool is at stage " .. tool():GetStage()) end

function Building.point_at(name)
	local place = prop(name):WorldSpaceCenter():ToScreen()
	input.SetCursorPos(place.x, place.y)
end

function Building.shows_ghost_and_screen()
	Building.is_at_stage(1)
	local ghost = tool().GhostEntity
	assert(ghost:GetModel() == prop("crate"):GetModel())
	assert(ghost:GetPos():Distance(LocalPlayer():GetEyeTrace().HitPos) < 48, "the ghost is not where the player looks")
	local screen = Material("models/weapons/v_toolgun/screen"):GetTexture("$basetexture")
	assert(screen:GetName():lower() == "gmodtoolgunscreen", "the tool's screen has not been drawn")
end
