-- with: practice
sound.Add({ name = "Test.Step", channel = CHAN_BODY, volume = 0.5, level = 60, pitch = { 90, 95 },
	sound = "player/footsteps/concrete1.wav" })
local script = sound.GetProperties("test.step")
assert(script.channel == CHAN_BODY and script.level == 60 and script.pitch[2] == 95
	and script.sound == "player/footsteps/concrete1.wav")
assert(table.HasValue(sound.GetTable(), "test.step") and sound.GetProperties("absent") == nil)
test.equal(SoundDuration("Test.Step"), 0.25)
test.equal(SoundDuration("absent.wav"), 0)

local heard
hook.Add("EntityEmitSound", "test", function(data) heard = data end)
LocalPlayer():EmitSound("Test.Step", 75, 200, 0.5)
assert(heard.Entity == LocalPlayer() and heard.OriginalSoundName == "Test.Step" and heard.SoundName == script.sound)
assert(heard.Volume == 0.25 and heard.SoundLevel == 60 and heard.Channel == CHAN_BODY and heard.Pitch >= 180
	and heard.Pitch <= 190)
sound.Play("a.wav", Vector(1, 2, 3), 80)
assert(heard.Pos == Vector(1, 2, 3) and heard.SoundLevel == 80)

local patch = CreateSound(LocalPlayer(), "Test.Step")
patch:PlayEx(0.8, 120)
assert(patch:IsPlaying() and heard.Channel == CHAN_STATIC and heard.Pitch == 120)
patch:FadeOut(0.32)
test.frames(10)
test.near(patch:GetVolume(), 0.4, 0.1)
test.frames(12)
assert(not patch:IsPlaying())

LocalPlayer():SetMuted(true)
LocalPlayer():SetVoiceVolumeScale(0.5)
assert(LocalPlayer():IsMuted() and LocalPlayer():GetVoiceVolumeScale() == 0.5 and not LocalPlayer():IsSpeaking())
