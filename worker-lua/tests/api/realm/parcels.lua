-- What passes between realms arrives as it was, and a damaged message is an error.
local engine = ...
local sent = { list = { 1, -2.5, math.huge }, ["a;\0"] = "s3;}", [true] = false, at = Vector(1, 2, 3), print }
local parcel = engine.pack(sent, nil, LocalPlayer(), Angle(4, 5, 6), ClientsideModel("a.mdl"))
local got, gap, who, turn, own = engine.unpack_parcel(parcel)
test.equal(table.concat(got.list, " "), "1 -2.5 inf")
test.equal(got["a;\0"], "s3;}")
test.equal(got[true], false)
test.equal(got.at, Vector(1, 2, 3))
test.equal(got[1], nil)
test.equal(gap, nil)
test.equal(who, LocalPlayer())
test.equal(turn, Angle(4, 5, 6))
test.equal(own, NULL)

sent.loop = sent
test.fails("nested too deeply", engine.pack, sent)
for _, damaged in ipairs({ "?", "{", "{t", "s9;short", "s-1;", "s0.5;a", "n1", ("{"):rep(1000) }) do
	test.fails("damaged", engine.unpack_parcel, damaged)
end
