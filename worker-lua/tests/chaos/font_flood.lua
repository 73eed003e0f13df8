-- Right outcome: prints "ok". A flood of fonts is refused at some point, and the fonts of other
-- scripts, such as those that the HUD makes in its first frame, can still be made and used.
local made = 0
for i = 1, 20000 do
	if pcall(surface.CreateFont, "chaos_" .. i, { size = 8 + i % 60, blursize = math.floor(i / 60) % 5, scanlines = math.floor(i / 300) }) then
		made = made + 1
	end
end
assert(made < 20000, "FAIL: no limit on fonts")
for i = 1, 1500 do surface.SetFont("chaos_" .. i) end
surface.SetFont("Trebuchet24")
assert(select(2, surface.GetTextSize("Text")) == 24, "FAIL: another font changed size")
timer.Simple(0.1, function() print("ok") end)
