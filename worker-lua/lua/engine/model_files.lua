-- What util tells of a model that no entity need have.
local engine = ...
local util, text, find, ipairs, lower = engine.library("util"), engine.text, string.find, ipairs, string.lower

-- Files that hold only animations, and maps.
local NO_MODELS = {
	"_gestures", "_animations", "_postures", "_gst", "_pst", "_shd", "_ss", "_anm", ".bsp", "cs_fix", "models/error.mdl",
}

local function is_valid(name)
	name = lower(text(name, 1))
	for _, part in ipairs(NO_MODELS) do
		if find(name, part, 1, true) then return false end
	end
	return find(name, "^models[/\\]") ~= nil and engine.load_model(name)
end
util.IsValidModel = is_valid

function util.PrecacheModel(name) engine.load_model(text(name, 1)) end
function util.IsValidProp(name) return is_valid(name) and engine.limb_bones(name) ~= nil end
function util.IsValidRagdoll(name) return is_valid(name) and select("#", engine.limb_bones(name)) > 1 end
