-- with: practice
local RED = "data:image/png;base64,"
	.. "iVBORw0KGgoAAAANSUhEUgAAAAQAAAACCAIAAADwyuo0AAAAEElEQVR42mP8z4AATEhsBgAZNQED8y7knQAAAABJRU5ErkJggg=="
local heard = {}

local function page()
	local panel = vgui.Create("HTML")
	panel:SetSize(64, 64)
	panel:SetVisible(false)
	function panel.OnCallback(_, object, name, arguments) heard = { object .. "." .. name, unpack(arguments) } end
	function panel.ConsoleMessage(_, word) heard = { word } end
	return panel
end

local function hears(start)
	test.wait(function() return table.concat(heard, " "):sub(1, #start) == start end)
	heard = {}
end

local picture = page()
picture:SetHTML("<script>setInterval(function() { console.log('TICK'); }, 50)</script>"
	.. '<body> <img src="' .. RED .. '"> </body>')
hears("TICK")
local texture = picture:GetHTMLMaterial():GetTexture("$basetexture")
assert(texture:Width() == 4 and texture:GetColor(1, 1).r == 255 and not picture:IsLoading())
picture:SetHTML("<p>Words</p>")
assert(picture:GetHTMLMaterial() == nil)

local canvas = page()
canvas:SetHTML("<script>host.ready(img.width, img.height); img.onerror = function (){host.failed();}</script>")
canvas:RunJavascript('img.src="data:image/png;base64,AAAA";')
hears("host.failed")
canvas:RunJavascript('img.src="' .. RED .. '";')
hears("host.ready 4 2")
canvas:RunJavascript("img.style.left='8px';img.width=16;img.height=32; renderImage();")
hears("host.ready 16 32")
test.during("PreRender", function() canvas:UpdateHTMLTexture() end)
test.equal(canvas:GetHTMLMaterial():Width(), 64)

local mixer = page()
mixer:OpenURL("asset://garrysmod/data/blank.txt")
mixer:RunJavascript("function CreateStream(url, id) {}")
hears("lua.message initialized 44100")
mixer:Remove()
test.frames(2)

local old = page()
old:SetHTML("<script>function createStream(url, id, skip_cache) {}</script>")
hears("lua.message initialized 44100")
test.console("lua_http 0")
old:RunJavascript('createStream("http://127.0.0.1/tone.ogg", 7)')
hears("lua.message stream call 7 OnError")
