-- with: both
-- with: server
local me = LocalPlayer()
local function plays(stem) test.wait(function() return me:GetSequenceName(me:GetSequence()):find("^" .. stem) end) end
local function gestures(slot, stem)
	test.wait(function() return me:IsValidLayer(slot) and me:GetSequenceName(me:GetLayerSequence(slot)):find(stem) end)
end

-- The engine and the base gamemode choose alike.
test.wait(function() return me:IsOnGround() end)
plays("idle_")
test.console("+back")
plays("run_")
assert(me:GetPoseParameter("move_x") < 0.3 and me:GetPlaybackRate() > 0.5)
test.console("+duck")
plays("cwalk_")
test.console("-back")
plays("cidle_")
test.console("-duck")
plays("idle_")
test.frames(30)
test.console("+jump")
plays("jump_")
test.console("-jump")
gestures(GESTURE_SLOT_JUMP, "jump_land")
plays("idle_")

me:SetAnimation(PLAYER_RELOAD)
gestures(GESTURE_SLOT_ATTACK_AND_RELOAD, "reload_")
me:DoAnimationEvent(ACT_GMOD_GESTURE_WAVE)
gestures(GESTURE_SLOT_CUSTOM, "gesture_wave")
test.wait(function() return not me:IsValidLayer(GESTURE_SLOT_CUSTOM) end)

hook.Add("DoAnimationEvent", "test", function(_, event) return event == PLAYERANIMEVENT_ATTACK_PRIMARY and ACT_INVALID or nil end)
me:DoAttackEvent()
test.frames(3)
assert(not me:IsValidLayer(GESTURE_SLOT_ATTACK_AND_RELOAD))

local speeds = {}
hook.Add("CalcMainActivity", "test", function(player) return player == me and ACT_MP_SWIM or nil, -1 end)
hook.Add("TranslateActivity", "test", function(_, activity) return activity == ACT_MP_SWIM and ACT_HL2MP_SIT_PISTOL or nil end)
hook.Add("UpdateAnimation", "test", function(player, velocity, speed)
	if velocity:Length2D() > 100 and player:IsOnGround() then speeds[player] = speed end
end)
plays("sit_pistol")
hook.Add("CalcMainActivity", "test", function(player) return player == me and ACT_MP_SWIM or nil,
	me:LookupSequence("drive_jeep") end)
plays("drive_jeep")
test.wait(function() return (speeds[player.GetBots()[1]] or 0) > 50 end)

-- What a tool has done to a server's entity arrives in an entity of its own.
local function find(class)
	return test.wait(function()
		for _, it in ipairs(ents.GetAll()) do
			if it:GetPos() == Vector(class, 0, 500) then return it end
		end
	end)
end
local wave = me:LookupSequence("gesture_wave")
test.server("practice_create CDynamicProp m_nModelIndex=model:models/practice/bot.mdl m_vecOrigin=1,0,500 m_nSequence=" .. wave)
test.server("practice_create CBoneManipulate m_vecOrigin=2,0,500 BonePos.006=5,0,0 BoneScale.006=1,1,1")
local prop, tool = find(1), find(2)
test.server("practice_set " .. prop:EntIndex() .. " m_flCycle=0.5 BoneManipulator=entity:" .. tool:EntIndex())
test.wait(function() return prop:GetSequence() == wave and math.abs(prop:GetCycle() - 0.5) < 0.01 end)
test.near(prop:GetManipulateBonePosition(6), Vector(5, 0, 0), 0.1)
test.near(prop:GetManipulateBoneScale(6), Vector(1, 1, 1), 0.1)
test.server("practice_set " .. tool:EntIndex() .. " BoneScale.006=2,2,2")
test.wait(function() return math.abs(prop:GetBoneMatrix(6):GetScale().x - 2) < 0.1 end)
