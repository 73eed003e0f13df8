-- with: game
-- with: server
-- with: public wire
-- with: public pac3
-- with: public StarfallEx
-- with: public ulib
-- with: public ulx
test.frames(150)
assert(WireLib.GetPorts and E2Lib.EGP and pac.CreatePart and pace.OpenEditor and SF.Instance and ULib.ucl and ulx.command)
for _, class in ipairs({ "gmod_wire_expression2", "starfall_processor" }) do assert(scripted_ents.Get(class), class) end
assert(not pace.IsActive())
