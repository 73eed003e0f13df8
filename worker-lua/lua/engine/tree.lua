-- Builds the nested tables that a native has left.
local engine = ...
local next_branch = engine.next_branch

local OPEN, CLOSE = 2, 3

function engine.take_tree()
	local open, depth = { {} }, 1
	for step, key, value in next_branch do
		if step == CLOSE then
			depth = depth - 1
		else
			local current = open[depth]
			if step == OPEN then
				value, depth = {}, depth + 1
				open[depth] = value
			end
			current[key or #current + 1] = value
		end
	end
	return open[1]
end
