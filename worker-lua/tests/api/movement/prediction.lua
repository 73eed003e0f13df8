-- with: server
-- with: lag
local me, times, replays = LocalPlayer(), {}, 0
test.frames(30)

-- The server knows nothing of this counter, so each snapshot takes it back to the commands still on their way.
local most, first = 0, nil
hook.Add("SetupMove", "test", function(player, _, command)
	local number = command:CommandNumber()
	first = first or IsFirstTimePredicted() and number
	if not first or number < first then return end
	assert(IsFirstTimePredicted() == (times[number] == nil))
	if times[number] then
		replays = replays + 1
		test.equal(CurTime(), times[number])
	elseif times[number - 1] then
		test.near(CurTime() - times[number - 1], engine.TickInterval(), 1e-6)
	end
	times[number] = CurTime()
	player:SetDTInt(7, player:GetDTInt(7) + 1)
	most = math.max(most, player:GetDTInt(7))
end)
test.frames(100)
hook.Remove("SetupMove", "test")
assert(replays > 300 and most >= 10 and most < 16, replays .. " replays counted to " .. most)
test.frames(20)
test.equal(me:GetDTInt(7), 0)
