-- with: practice
local CRATE = "models/practice/crate.mdl"
test.equal(util.IsValidModel(CRATE) and util.IsValidProp(CRATE), true)
for _, name in ipairs({ "", "models/absent.mdl", "models/error.mdl", "maps/practice.bsp", " " .. CRATE }) do
	test.equal(util.IsValidModel(name) or util.IsValidProp(name), false)
end

local frame = FrameNumber()
test.frames(3)
test.equal(FrameNumber(), frame + 3)

language.Add("known", "Known")
test.equal(Localize("known", "other") .. Localize("unknown", "other"), "Knownother")

local data = util.Compress("{}")
test.equal(engine.WriteDupe(data, "picture"), true)
test.equal(engine.OpenDupe("dupes/" .. util.MD5(data) .. ".dupe").data, data)
test.equal(engine.OpenDupe("dupes/0.dupe") or engine.OpenDupe(CRATE) or engine.OpenDupe("../dupes"), nil)

-- The Workshop is out of reach, and says so to whoever waits.
local answer
steamworks.FileInfo("1", function(...) answer = { ... } end)
test.equal(answer, nil)
test.equal(#test.wait(function() return answer end), 0)
test.forgive()
