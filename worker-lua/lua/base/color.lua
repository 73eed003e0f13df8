-- Colours.
local engine = ...
local min = math.min
local getmetatable, setmetatable, tonumber = getmetatable, setmetatable, tonumber

local meta = engine.new_class("Color", 255)

local function channel(value) return min(tonumber(value) or 255, 255) end

local function new(r, g, b, a)
	return setmetatable({ r = channel(r), g = channel(g), b = channel(b), a = channel(a) }, meta)
end
Color = new

function meta:Unpack() return self.r, self.g, self.b, self.a end
function meta:__tostring() return self.r .. " " .. self.g .. " " .. self.b .. " " .. self.a end
function meta:__eq(other) return self.r == other.r and self.g == other.g and self.b == other.b and self.a == other.a end

function IsColor(value) return getmetatable(value) == meta end
function ColorAlpha(color, alpha) return new(color.r, color.g, color.b, alpha) end

color_white, color_black, color_transparent = new(255, 255, 255), new(0, 0, 0), new(255, 255, 255, 0)
