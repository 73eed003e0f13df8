-- with: both
-- Fonts, labels and rich text.
local engine = ...
surface.CreateFont("Test_Mono", { font = "Courier New", size = 20 })
surface.SetFont("test_mono")
local letter = surface.GetTextSize("a")
test.fails("isn't a valid font", surface.SetFont, "no such font")

local label = vgui.Create("Label")
label:SetFontInternal("Test_Mono")
label:SetText("one two three")
label:SetTextInset(4, 0)
label:SizeToContents()
assert(label:GetWide() == 13 * letter + 4 and label:GetTall() == 20)
label:SetWrap(true)
label:SetWide(7 * letter + 4)
test.equal(select(2, label:GetContentSize()), 40)
function language.GetPhrase(key) return key == "test_phrase" and "Hello" or key end
label:SetText("#test_phrase")
test.equal(label:GetText(), "Hello")
test.equal(surface.GetTextSize("#test_phrase"), 5 * letter)

local log, followed = vgui.Create("RichText"), nil
log:SetFontInternal("Test_Mono")
log:SetSize(16 + 10 * letter, 50)
log:InsertColorChange(255, 0, 0, 255)
log:AppendText("a red line that wraps\n")
log:InsertClickableTextStart("target")
log:AppendText("link")
log:InsertClickableTextEnd()
test.equal(log:GetNumLines(), 3)
test.equal(select(2, log:GetScrollStartIndexes()), 1)
function log.OnTextClicked(_, value) followed = value end
log:MakePopup()
engine.warp_cursor(2 * letter, 30)
engine.on_key(MOUSE_LEFT, true)
engine.on_key(MOUSE_LEFT, false)
test.equal(followed, "target")

log:SetMaximumCharCount(100)
for line = 1, 500 do log:AppendText("line " .. line .. "\n") end
assert(#log:GetText() <= 100 and log:GetText():find("line 500\n$"))
test.frames(1)
