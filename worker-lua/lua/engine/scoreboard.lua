-- Tells the gamemode when the player holds +showscores, and when they let go.
local engine = ...
local is_shown = false

engine.on("frame", function()
	if engine.asks_for_scores() == is_shown then return end
	is_shown = not is_shown
	engine.fire(is_shown and "ScoreboardShow" or "ScoreboardHide")
end)
