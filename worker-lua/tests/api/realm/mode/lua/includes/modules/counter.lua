Loads = (Loads or 0) + 1
module("tools.counter", package.seeall)
function Get() return tostring(Loads) end
