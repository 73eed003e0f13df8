-- Entities that scripts draw.
local engine = ...

function engine.find_scripted_entities() end
function engine.entities_in_sight() end
function engine.draw_entities() end
