-- Material proxies.
local active = {}
matproxy = { ProxyList = {} }

function matproxy.Add(proxy)
	if proxy.name and proxy.bind then matproxy.ProxyList[proxy.name] = proxy end
end

function matproxy.Init(name, instance, material, values)
	local proxy = setmetatable({}, { __index = matproxy.ProxyList[name] })
	active[instance] = proxy
	if proxy.init then proxy:init(material, values) end
end

function matproxy.Call(instance, material, entity) active[instance]:bind(material, entity) end
