-- An outfit host of our own, with the entry points that PAC3's adapter looks for. It knows models, pictures and expressions.
local pac, pace, worn = { resource = {}, urltex = { Cache = {} } }, {}, {}
rawset(_G, "pac", pac)
rawset(_G, "pace", pace)

function pac.FixUrl(url) return url end
function pac.GetPartFromUniqueID(wearer, id) return worn[wearer] and worn[wearer][id] or NULL end

function pac.urltex.GetMaterialFromURL(url, callback)
	callback(CreateMaterial(util.CRC(url), "VertexLitGeneric", { ["$basetexture"] = pac.urltex.Cache[url]:GetName() }))
end

local function long(number) return string.char(number % 256, bit.rshift(number, 8) % 256, bit.rshift(number, 16), 0) end

function pac.DownloadMDL(url, on_success, on_failure)
	HTTP({ url = url, failed = on_failure, success = function(_, zip)
		local name, at, index, contents = util.CRC(url), 1, "", {}
		while zip:sub(at, at + 3) == "PK\3\4" do
			local low, middle, high, _, length = zip:byte(at + 22, at + 26)
			local size, kind = low + middle * 256 + high * 65536, zip:sub(at + 30, at + 29 + length):match("%..*")
			contents[#contents + 1], at = zip:sub(at + 30 + length, at + 29 + length + size), at + 30 + length + size
			index = index .. long(#contents) .. "models/pac3_cache/" .. name .. kind .. "\0" .. long(size) .. long(0) .. long(0)
		end
		file.Write(name .. ".dat", "GMAD\3" .. ("\0"):rep(20) .. long(1) .. index .. long(0) .. table.concat(contents))
		on_success(select(2, game.MountGMA("data/" .. name .. ".dat"))[1])
	end })
end

local PART = {}
function PART:IsValid() return not self.is_removed end
function PART:GetOwner() return self.entity end

function PART:Remove()
	self.is_removed = true
	if IsValid(self.entity) then self.entity:Remove() end
	for _, child in ipairs(self) do child:Remove() end
end

function PART:CallRecursive()
	if self.expression then pcall(self.expression) end
	if IsValid(self.entity) then self.entity:DrawModel() end
	for _, child in ipairs(self) do child:CallRecursive() end
end

local function create(parts, data)
	local settings, part = data.self, setmetatable({}, { __index = PART })
	parts[settings.UniqueID] = part
	part.expression = settings.Expression and CompileString("return " .. settings.Expression, "expression")
	if settings.Model then
		part.entity = ClientsideModel("models/practice/ball.mdl")
		part.entity:SetNoDraw(true)
		local function set_model(model) return part:IsValid() and part.entity:SetModel(model) end
		if settings.Model:find("://") then pac.DownloadMDL(settings.Model, set_model, print) end
	end
	if settings.Material then
		pac.urltex.GetMaterialFromURL(settings.Material, function(it) part.material_override_self = { [0] = it } end)
	end
	for place, child in ipairs(data.children) do part[place] = create(parts, child) end
	return part
end

function pace.WearPartFromServer(_, root, data)
	worn[data.player_uid] = {}
	create(worn[data.player_uid], root)
end

hook.Add("PostDrawOpaqueRenderables", "outfits", function()
	for _, parts in pairs(worn) do
		if parts.outfit:IsValid() then parts.outfit:CallRecursive() end
	end
end)

CreateClientConVar("pac_draw_distance", "0")

-- As from the server, and so once the wearer is here.
concommand.Add("test_outfit", function(_, _, words)
	local name, root = "wear " .. words[1], util.JSONToTable(file.Read("outfits/" .. words[2], "GAME"))
	hook.Add("Think", name, function()
		if not IsValid(Entity(tonumber(words[1]))) then return end
		hook.Remove("Think", name)
		pace.WearPartFromServer(Entity(tonumber(words[1])), root, { player_uid = "bot " .. words[1] }, true)
	end)
end)
