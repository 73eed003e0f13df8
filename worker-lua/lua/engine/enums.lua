-- The engine's constants, from enums.txt.
local engine = ...

-- Calls `visit(prefix, word)` for each word of a data file, whose lines start a group with its
-- prefix unless they are indented or comments.
function engine.each_listed(text, visit)
	local prefix
	for start, rest in text:gmatch("([^#%s]?%S*)([^\n]*)\n") do
		if start ~= "#" then
			local is_first = start ~= ""
			prefix = is_first and start or prefix
			for word in rest:gmatch("%S+") do
				visit(prefix, word, is_first)
				is_first = false
			end
		end
	end
end

local last
engine.each_listed(engine["enums.txt"], function(prefix, word, is_first)
	local name, value = word:match("([^=]+)=?(.*)")
	last = tonumber(value) or is_first and 0 or last + 1
	if prefix:sub(-1) == "." then
		engine.library(prefix:sub(1, -2))[name] = last
	else
		_G[prefix == "-" and name or prefix .. name] = last
	end
end)
