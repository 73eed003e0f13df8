-- Says what has arrived for the parts of the first bot's outfit.
local said = {}

local function say(...)
	local line = table.concat({ ... }, "\t")
	if not said[line] then print(line) end
	said[line] = true
end

local function part(id) return _G.pac.GetPartFromUniqueID("bot 17", id) end
local function texture(material) return material and material:GetTexture("$basetexture") end

-- The stand-in mixers' channels are not to be had in any other way.
local CHANNEL, channels = FindMetaTable("IGModAudioChannel"), {}
local play = CHANNEL.Play

function CHANNEL:Play()
	channels[self] = true
	play(self)
end

timer.Create("downloads", 0.2, 0, function()
	if not IsValid(part("ogg")) then return end
	local hat, png, vtf = part("hat"), texture(part("png"):GetRawMaterial()), texture(part("vtf"):GetRawMaterial())
	local picture, _, stream = texture(hat.material_override_self and hat.material_override_self[0]), next(part("hum").streams)
	local model = hat:GetOwner()
	if picture then say("hat", model:GetModel():match("pac3_cache") or "", model:GetBoneCount(), picture:Width()) end
	if part("wedge").obj_mesh then say("wedge", tostring(part("wedge").obj_mesh:IsValid())) end
	if png then say("png", png:Width(), png:GetColor(1, 1).r) end
	if vtf then say("vtf", vtf:Width()) end
	if stream then say("hum", stream:GetLength()) end
	for channel in pairs(channels) do
		if channel:IsValid() and channel:IsOnline() and channel:GetVolume() > 0 and channel:GetLevel() > 0 then say("ogg is heard") end
	end
end)
