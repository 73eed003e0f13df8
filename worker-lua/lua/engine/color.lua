-- Colours as the engine makes and reads them. Their metatable is the business of scripts.
local engine = ...
local classes, number, refuse = engine.classes, engine.number, engine.refuse
local abs, floor, max, min = math.abs, math.floor, math.max, math.min
local setmetatable, tonumber, type = setmetatable, tonumber, engine.raw_type

local function new(r, g, b, a) return (setmetatable({ r = r, g = g, b = b, a = a or 255 }, classes.Color)) end

local function channels(color, position)
	if type(color) ~= "table" then refuse(color, "table", position) end
	return tonumber(color.r) or 255, tonumber(color.g) or 255, tonumber(color.b) or 255, tonumber(color.a) or 255
end
engine.new_color, engine.unpack_color = new, channels

-- The hue in degrees, then the greatest and the least channel from 0 to 1.
local function hue_and_range(color)
	local r, g, b = channels(color, 1)
	r, g, b = r / 255, g / 255, b / 255
	local high, low = max(r, g, b), min(r, g, b)
	if high == low then return 0, high, low end
	local span = high - low
	local sixths = high == r and (g - b) / span or high == g and 2 + (b - r) / span or 4 + (r - g) / span
	return sixths * 60 % 360, high, low
end

function ColorToHSV(color)
	local hue, high, low = hue_and_range(color)
	return hue, high > 0 and 1 - low / high or 0, high
end

function ColorToHSL(color)
	local hue, high, low = hue_and_range(color)
	return hue, high > low and (high - low) / (1 - abs(high + low - 1)) or 0, (high + low) / 2
end

local function from_hsv(hue, saturation, value)
	local function level(offset)
		local sixths = (offset + hue / 60) % 6
		return floor(255 * value * (1 - saturation * max(0, min(sixths, 4 - sixths, 1))))
	end
	return new(level(5), level(3), level(1))
end

function HSVToColor(hue, saturation, value) return from_hsv(number(hue, 1), number(saturation, 2), number(value, 3)) end

function HSLToColor(hue, saturation, lightness)
	local value = number(lightness, 3) + number(saturation, 2) * min(lightness, 1 - lightness)
	return from_hsv(number(hue, 1), value > 0 and 2 * (1 - lightness / value) or 0, value)
end
