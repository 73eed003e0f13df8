//! Voice chat through the whole game, with a file for a microphone.

use crate::harness::*;
use crate::window::Display;

const X: &str = "53";
const SCRIPT: &str = r#"
    hook.Add("PlayerStartVoice", "test", function(speaker) print("starts", speaker:Nick()) end)
    hook.Add("PlayerEndVoice", "test", function(speaker) print("ends", speaker:Nick()) end)
    hook.Add("Think", "test", function()
        for _, speaker in ipairs(player.GetAll()) do
            if math.abs(speaker:VoiceVolume() - 0.5) < 0.1 and not speaker.told then
                speaker.told = print("loud", speaker:Nick()) or true
            end
        end
    end)
"#;

fn has_open(status: &serde_json::Value, name: &str) -> bool {
    let descriptors = format!("/proc/{}/fd", worker(status, "audio")["pid"]);
    let mut open = std::fs::read_dir(descriptors).unwrap().flatten();
    open.any(|entry| {
        entry
            .path()
            .read_link()
            .is_ok_and(|file| file.ends_with(name))
    })
}

#[test]
fn a_voice_reaches_another_player_while_the_key_is_held() {
    let (display, speaker_home, listener_home) = (Display::new(), Home::warm(), Home::warm());
    let (_host, address) = listener_home.host("--bots 0 --props 0");
    listener_home.write("addon/lua/autorun/voices.lua", SCRIPT);
    let listener = listener_home.start(&format!(
        "connect {address} --headless --addon addon +fps_max 30"
    ));

    // Two minutes of a tone at half of full scale, in the format that the game asks for.
    let wave = (0..48).map(|at| 0.5 * (std::f32::consts::TAU * at as f32 / 48.0).sin());
    speaker_home.write("addon/microphone.raw", "");
    let microphone = speaker_home.path("addon/microphone.raw");
    std::fs::write(
        &microphone,
        Vec::from_iter(wave.flat_map(f32::to_le_bytes)).repeat(60_000),
    )
    .unwrap();
    let mut command = speaker_home.command(&format!(
        "connect {address} --addon addon +name Alto +fps_max 10"
    ));
    (command
        .env("DISPLAY", &display.name)
        .env("SDL_AUDIO_DRIVER", "disk"))
    .env("SDL_AUDIO_DISK_INPUT_FILE", &microphone);
    let speaker = speaker_home.start_command(command);
    display.focus(&speaker);

    speaker.ctl("lua_run_cl RunConsoleCommand('+voicerecord')");
    speaker.until_logged("a script may not run +voicerecord");
    assert!(!has_open(&speaker.status(), "microphone.raw"));

    display.xdotool(&["keydown", X]);
    listener.until_logged("starts\tAlto");
    listener.until_logged("loud\tAlto");
    assert!(has_open(&speaker.status(), "microphone.raw"));

    listener.ctl("mute alt");
    listener.until_logged("Alto is muted");
    listener.until_logged("ends\tAlto");
    display.xdotool(&["keyup", X]);
    speaker.until("the microphone is closed", |status| {
        !has_open(status, "microphone.raw")
    });
}

#[test]
fn the_mixer_alone_plays_a_file_or_refuses_it() {
    let home = Home::new();
    home.write("noise.wav", "RIFF....WAVE");
    let output = home.run("worker audio --input noise.wav");
    assert!(
        text(&output.stderr).contains("audio refused noise.wav"),
        "{output:?}"
    );
    if let Some(sound) = corpus::path("sound/buy.mp3") {
        let output = home.run(&format!("worker audio --input {}", sound.display()));
        assert!(
            output.status.success() && !text(&output.stdout).contains("peak 0.0"),
            "{output:?}"
        );
    }
}
