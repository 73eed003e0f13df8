-- Material proxies written in Lua. They run when their material is about to be drawn.
local engine = ...
local call_library, globals, lower, next, rawget, type = engine.call_library, _G, string.lower, next, rawget, engine.raw_type

-- The renderer has these for every entity, so no entity needs a script to draw it for their sake.
local BUILT_IN = { playercolor = true, playerweaponcolor = true, skypaint = true }
local NONE, MAP_MATERIALS_A_FRAME = {}, 16
-- The names of those that scripts have added, by their lower case.
local written, has_custom, instances, is_running = {}, false, 0, false

function engine.find_proxies()
	local library = rawget(globals, "matproxy")
	local list = type(library) == "table" and rawget(library, "ProxyList")
	for name in next, type(list) == "table" and list or NONE do
		if type(name) == "string" then
			written[lower(name)], has_custom = name, has_custom or not BUILT_IN[lower(name)]
		end
	end
	is_running = false
	return has_custom
end

function engine.run_proxies(material, proxies, entity)
	if is_running then return end
	is_running = true
	for index = 1, #proxies do
		local proxy = proxies[index]
		local name = proxy.name ~= "playercolor" and written[proxy.name]
		if name and not proxy.instance then
			instances = instances + 1
			proxy.instance = name .. " " .. instances
			call_library("matproxy", "Init", name, proxy.instance, material, proxy.values)
		end
		if name then call_library("matproxy", "Call", proxy.instance, material, entity) end
	end
	is_running = false
end

local proxies_in = {}

-- The material of this name if a script has one of its proxies, and whether that is the only way to run it.
function engine.proxied_material(name)
	if proxies_in[name] == nil then proxies_in[name] = engine.proxies_in(name) or false end
	local is_proxied, is_custom = false, false
	for _, proxy in next, proxies_in[name] or NONE do
		if written[proxy.name] and proxy.name ~= "playercolor" then
			is_proxied, is_custom = true, is_custom or not BUILT_IN[proxy.name]
		end
	end
	if is_proxied then return engine.material(name, ""), is_custom end
end

local of_map, next_of_map = {}, 0

-- The map's materials are looked through a few at a time, over and over.
function engine.run_map_proxies()
	for _ = 1, has_custom and MAP_MATERIALS_A_FRAME or 0 do
		local name = engine.map_material(next_of_map)
		next_of_map = name and next_of_map + 1 or 0
		local material = name and engine.proxied_material(name)
		if material and not of_map[material] then of_map[material], of_map[#of_map + 1] = true, material end
	end
	for index = 1, #of_map do engine.material_id(of_map[index]) end
end
