-- ITexture, and render targets.
local engine = ...
local expect, new_color, number, text = engine.expect, engine.new_color, engine.number, engine.text
local texture_size = engine.texture_size
local band, lower, setmetatable = bit.band, string.lower, setmetatable

-- The size of the checkerboard.
local MISSING_SIDE = 32
local meta = engine.new_class("ITexture", TYPE_TEXTURE)
local names, textures = setmetatable({}, { __mode = "k" }), setmetatable({}, { __mode = "v" })
-- Of files alone: a target may follow the screen's size.
local sizes = setmetatable({}, { __mode = "k" })

local function texture(name)
	local object = textures[name] or engine.new_object(meta)
	textures[name], names[object] = object, name
	return object
end
engine.texture = texture

-- `position` is that of the argument. Without one, what is no texture has no name.
function engine.texture_name(object, position)
	if position then expect(object, "ITexture", position) end
	return names[object]
end

local function measure(self)
	local known = sizes[self]
	if known then return known[1], known[2], known[3] end
	local width, height, frames = texture_size(engine.texture_name(self, 1))
	if width and not engine.is_target(names[self]) then sizes[self] = { width, height, frames } end
	return width, height, frames
end

function meta:GetName() return engine.texture_name(self, 1) end
function meta:Width() return measure(self) or MISSING_SIDE end
function meta:Height() return select(2, measure(self)) or MISSING_SIDE end
function meta:GetNumAnimationFrames() return select(3, measure(self)) or 1 end
function meta:IsError() return not measure(self) end
function meta:GetColor(x, y) return (new_color(engine.texel(engine.texture_name(self, 1), x, y))) end
function meta:__tostring() return "Texture [" .. names[self] .. "]" end
meta.GetMappingWidth, meta.GetMappingHeight, meta.IsErrorTexture = meta.Width, meta.Height, meta.IsError

-- The renderer loads a texture when a material names it.
function meta:Download() sizes[self] = nil end

local FULL_FRAME_BUFFER, ROUNDED_UP, POINT_SAMPLE, CLAMP_S, CLAMP_T = 4, 6, 1, 4, 8
-- RGB888, BGR888, RGB565 and BGRX8888.
local OPAQUE_FORMATS = { [2] = true, [3] = true, [4] = true, [16] = true }

local function render_target(name, width, height, size_mode, depth_mode, flags, _, image_format)
	name, flags = lower(text(name, 1)), number(flags, 6, 0)
	if size_mode == FULL_FRAME_BUFFER or size_mode == ROUNDED_UP then width, height = engine.screen_size() end
	engine.create_target(name, width, height, depth_mode or 1, not OPAQUE_FORMATS[image_format],
		band(flags, POINT_SAMPLE) ~= 0, band(flags, CLAMP_S) ~= 0, band(flags, CLAMP_T) ~= 0)
	return (texture(name))
end
GetRenderTargetEx = render_target

function GetRenderTarget(name, width, height) return (render_target(name, width, height)) end
