//! The whole mixer, offline: messages in, samples out.

mod streams;

use std::path::Path;

use formats::sound::Sound as Decoded;
use glam::{Vec2, Vec3};
use shm_protocol::sound::{Emitter, Sound, ToAudio};
use tier::mounts::{Mount, MountChange, MountKind, MountTable, Provenance};
use vfs::Vfs;

use crate::library::{LARGE_FILE, Library};
use crate::mixer::{MAX_VOICES, Mixer};
use crate::output::{self, BLOCK_FRAMES, Blocks, SAMPLE_RATE};

/// The value of every sample of the written sounds. Small, so that many voices do not clip.
const LEVEL: f32 = 1.0 / 256.0;
const SHORT_BLOCKS: usize = 10;

struct Rig {
    mixer: Mixer,
    blocks: Blocks,
}

impl Rig {
    fn mounting(folder: &Path) -> Self {
        let mount = Mount {
            kind: MountKind::Folder,
            path: folder.canonicalize().unwrap(),
            path_ids: vec!["GAME".into()],
            provenance: Provenance::Addon("test".into()),
        };
        let vfs = Vfs::open(&MountTable {
            mounts: vec![mount],
            ..Default::default()
        });
        let (engine, blocks) = output::engine().unwrap();
        Self {
            mixer: Mixer::new(engine, Library::new(vfs).unwrap(), 1),
            blocks,
        }
    }

    fn send(&mut self, message: ToAudio) {
        self.mixer.update([message]).unwrap();
    }

    fn play(&mut self, sound: Sound) {
        self.send(ToAudio::Play(sound));
    }

    fn finish_decoding(&mut self) {
        while self.mixer.library.is_decoding() {
            std::thread::yield_now();
            self.mixer.update([]).unwrap();
        }
    }

    fn mix(&self, blocks: usize) -> Vec<f32> {
        (0..blocks).flat_map(|_| self.blocks.mix()).collect()
    }

    /// How many written sounds each ear hears, to two places, once fades are over.
    fn ears(&self) -> [f32; 2] {
        let last = *self.mix(3).last_chunk().unwrap();
        ((Vec2::from(last) / LEVEL * 100.0).round() / 100.0).to_array()
    }

    fn blocks_until_silent(&self) -> usize {
        (0..1000)
            .take_while(|_| self.blocks.mix()[BLOCK_FRAMES] != 0.0)
            .count()
    }
}

/// A rig with `short.wav`, `large.wav`, `broken.wav` and some scripts.
fn written() -> (Rig, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let write = |path: &str, content: &str| {
        let path = folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    };
    write("sound/broken.wav", "RIFF....WAVE");
    write(
        "scripts/sounds/test.txt",
        r#"Test.Hum { channel CHAN_BODY volume .5 pitch 200 wave "*Short.wav" } Test.Empty { }"#,
    );
    write(
        "maps/quiet_level_sounds.txt",
        "Test.Hum { volume .25 wave short.wav }",
    );
    for (name, frames) in [
        ("short", SHORT_BLOCKS * BLOCK_FRAMES),
        ("large", LARGE_FILE as usize),
    ] {
        let sample_format = hound::SampleFormat::Float;
        let format = hound::WavSpec {
            channels: 1,
            sample_rate: SAMPLE_RATE,
            bits_per_sample: 32,
            sample_format,
        };
        let mut wav =
            hound::WavWriter::create(folder.path().join(format!("sound/{name}.wav")), format)
                .unwrap();
        (0..frames).for_each(|_| wav.write_sample(LEVEL).unwrap());
    }
    (Rig::mounting(folder.path()), folder)
}

fn once(name: &str) -> Sound {
    let emitter = Emitter {
        entity: 1,
        channel: 0,
    };
    Sound {
        name: name.into(),
        emitter,
        origin: None,
        volume: 1.0,
        level: 75,
        pitch: 100,
        looping: false,
    }
}

fn hum(entity: u16, channel: u8) -> Sound {
    Sound {
        emitter: Emitter { entity, channel },
        looping: true,
        ..once("short.wav")
    }
}

#[test]
fn a_sound_and_a_script_that_were_missing_play_once_they_are_mounted() {
    let (empty, (_, folder)) = (tempfile::tempdir().unwrap(), written());
    let mut rig = Rig::mounting(empty.path());
    rig.play(hum(1, 0));
    assert_eq!(rig.ears(), [0.0; 2]);
    let mut table = MountTable::default();
    table.apply(MountChange::Downloads(Mount {
        kind: MountKind::Folder,
        path: folder.path().into(),
        path_ids: vec!["GAME".into()],
        provenance: Provenance::Download,
    }));
    rig.mixer.library.remount(&table);
    rig.play(hum(1, 0));
    assert!(rig.ears()[0] > 0.5 && rig.mixer.library.script("Test.Hum").is_some());
}

#[test]
fn a_sound_moves_between_the_ears_and_fades_as_the_listener_moves() {
    let (mut rig, _folder) = written();
    rig.play(Sound {
        origin: Some(Vec3::new(0.0, 100.0, 0.0)),
        ..hum(1, 0)
    });
    assert_eq!(rig.ears(), [1.0, 0.0]);
    let mut ears_at = |y, yaw| {
        rig.send(ToAudio::Listener {
            origin: Vec3::Y * y,
            angles: Vec3::Y * yaw,
        });
        rig.ears()
    };
    assert_eq!(ears_at(0.0, 90.0), [0.71, 0.71]);
    assert_eq!(ears_at(0.0, 180.0), [0.0, 1.0]);
    assert_eq!(ears_at(-900.0, 0.0), [0.14, 0.0]);
    assert_eq!(ears_at(f32::NAN, 0.0), [0.14, 0.0]);
    assert_eq!(ears_at(-9000.0, 0.0), [0.0, 0.0]);
    rig.play(Sound {
        origin: Some(Vec3::X),
        level: 0,
        ..hum(2, 0)
    });
    assert_eq!(rig.ears(), [1.0, 1.0]);
}

#[test]
fn pitch_changes_how_long_a_sound_lasts() {
    for (pitch, blocks) in [
        (100, SHORT_BLOCKS),
        (200, SHORT_BLOCKS / 2),
        (50, SHORT_BLOCKS * 2),
    ] {
        let (mut rig, _folder) = written();
        rig.play(Sound {
            pitch,
            ..once("SHORT.wav")
        });
        assert_eq!(rig.blocks_until_silent(), blocks);
    }
}

#[test]
fn a_channel_holds_one_sound_except_auto_and_static() {
    for (second, heard) in [(hum(1, 2), 1.0), (hum(1, 3), 2.0), (hum(2, 2), 2.0)] {
        let (mut rig, _folder) = written();
        rig.play(hum(1, 2));
        rig.play(second);
        assert_eq!(rig.ears()[0], heard);
    }
    let (mut rig, _folder) = written();
    [0, 0, 6, 6, 6]
        .into_iter()
        .for_each(|channel| rig.play(hum(1, channel)));
    assert_eq!(rig.ears()[0], 5.0);
    rig.send(ToAudio::Stop(Emitter {
        entity: 1,
        channel: 6,
    }));
    assert_eq!(rig.ears()[0], 2.0);
    rig.send(ToAudio::Reset { map: None });
    assert_eq!(rig.ears()[0], 0.0);
}

#[test]
fn the_quietest_voice_gives_way_when_all_are_taken() {
    let (mut rig, _folder) = written();
    rig.play(Sound {
        volume: 0.5,
        ..hum(0, 0)
    });
    (1..MAX_VOICES).for_each(|_| rig.play(hum(1, 0)));
    rig.play(Sound {
        volume: 0.25,
        ..hum(2, 0)
    });
    assert_eq!(rig.ears()[0], MAX_VOICES as f32 - 0.5);
    (0..10).for_each(|_| rig.play(hum(3, 0)));
    assert_eq!(rig.ears()[0], MAX_VOICES as f32);
}

#[test]
fn a_script_chooses_the_file_the_channel_and_the_volume_and_a_map_overrides_it() {
    let (mut rig, _folder) = written();
    rig.play(hum(1, 4));
    rig.play(once("test.hum"));
    assert_eq!(rig.ears()[0], 0.5);
    assert_eq!(rig.blocks_until_silent(), SHORT_BLOCKS / 2 - 3);
    rig.send(ToAudio::Reset {
        map: Some("quiet".into()),
    });
    rig.play(once("Test.Hum"));
    assert_eq!(rig.ears()[0], 0.25);
}

#[test]
fn the_volume_setting_scales_everything() {
    let (mut rig, _folder) = written();
    rig.play(hum(1, 0));
    for volume in [0.5, 0.0, 1.0] {
        rig.mixer.set_volume(volume);
        assert_eq!(rig.ears(), [volume; 2]);
    }
}

#[test]
fn bad_sounds_and_numbers_leave_the_others_playing() {
    let (mut rig, _folder) = written();
    rig.play(hum(1, 0));
    for name in [
        "missing.wav",
        "broken.wav",
        "Test.Empty",
        "",
        "!SENTENCE",
        "../../sound/short.wav",
        &"é".repeat(999),
    ] {
        rig.play(once(name));
    }
    rig.play(Sound {
        volume: f32::NAN,
        ..hum(2, 0)
    });
    for far in [f32::NAN, f32::INFINITY, f32::MAX] {
        rig.play(Sound {
            origin: Some(Vec3::splat(far)),
            level: u16::MAX,
            pitch: 0,
            ..hum(2, 0)
        });
    }
    assert_eq!(rig.ears(), [1.0, 1.0]);
}

#[test]
fn a_large_file_plays_once_decoded_unless_it_was_stopped_meanwhile() {
    let (mut rig, _folder) = written();
    let stopped = Sound {
        name: "large.wav".into(),
        ..hum(2, 1)
    };
    let stop = ToAudio::Stop(stopped.emitter);
    rig.mixer
        .update([
            ToAudio::Play(once("large.wav")),
            ToAudio::Play(stopped),
            stop,
        ])
        .unwrap();
    rig.finish_decoding();
    assert_eq!(rig.ears(), [1.0, 1.0]);
}

fn rms(samples: &[f32]) -> f64 {
    let squares: f64 = samples
        .iter()
        .map(|&sample| f64::from(sample).powi(2))
        .sum();
    (squares / samples.len() as f64).sqrt()
}

#[test]
fn real_sounds_come_out_at_their_own_loudness() {
    for sample in corpus::samples("sound") {
        let mut rig = Rig::mounting(&corpus::path("").unwrap());
        rig.play(once(sample.name.trim_start_matches("sound/")));
        rig.finish_decoding();
        let value = |key: &str| sample.values[key].as_f64().unwrap();
        let frames =
            (value("sample_frames") / value("sample_rate") * f64::from(SAMPLE_RATE)) as usize;
        let mixed = rig.mix(frames.div_ceil(BLOCK_FRAMES));
        let ratio = rms(&mixed[..frames * 2]) / value("rms");
        assert!((ratio - 1.0).abs() < 0.05, "{}: {ratio}", sample.name);
        rig.mix(10);
        // The listed values leave out loops in a sampler chunk, which this file has.
        let loops =
            sample.name.ends_with("saw.wav") || sample.values.get("looped") == Some(&true.into());
        assert_eq!(rms(&rig.mix(100)) > 0.0, loops, "{}", sample.name);
    }
}

#[test]
fn a_real_loop_returns_to_its_cue_without_a_gap() {
    let Some(root) = corpus::path("") else { return };
    let file = Decoded::decode(&std::fs::read(root.join("sound/sound_loop.wav")).unwrap()).unwrap();
    let mut rig = Rig::mounting(&root);
    rig.play(once("sound_loop.wav"));
    let expected = file
        .samples
        .iter()
        .chain(file.samples[0x3300..].iter().cycle());
    let mixed = rig.mix(300);
    assert!(
        mixed
            .iter()
            .step_by(2)
            .zip(expected)
            .all(|(left, expected)| (left - expected).abs() < 1e-4)
    );
}

#[test]
fn a_sound_packed_into_the_map_plays_until_the_map_changes() {
    // Two samples of twice `LEVEL`, at 22,050 Hz.
    let wav = "RIFF\0\0\0\0WAVEfmt \x10\0\0\0\x01\0\x01\0\x22\x56\0\0\0\0\0\0\x02\0\x10\0\
               data\x04\0\0\0\0\x01\0\x01";
    let (mut rig, folder) = written();
    let map = fixtures::map::Map::new(&[("sound/packed.wav", wav)]);
    std::fs::write(folder.path().join("maps/packed.bsp"), map.file()).unwrap();
    for (map, heard) in [(None, 0.0), (Some("packed".into()), 2.0), (None, 0.0)] {
        rig.send(ToAudio::Reset { map });
        rig.play(Sound {
            looping: true,
            ..once("packed.wav")
        });
        assert_eq!(rig.ears()[0], heard);
    }
}

#[test]
fn only_loops_are_resumed() {
    let Some(root) = corpus::path("") else { return };
    for (name, is_heard) in [("sound_loop.wav", true), ("hi_hat.wav", false)] {
        let mut rig = Rig::mounting(&root);
        rig.send(ToAudio::Resume(once(name)));
        rig.finish_decoding();
        assert_eq!(
            rig.mix(20).iter().any(|&sample| sample != 0.0),
            is_heard,
            "{name}"
        );
    }
}

#[test]
fn a_guest_has_a_few_voices_and_names_only_its_own() {
    let (mut rig, _folder) = written();
    let guest = shm_protocol::guest::GuestId::try_from(1).unwrap();
    rig.play(hum(1, 2));
    rig.finish_decoding();
    let stop = ToAudio::Stop(hum(1, 2).emitter);
    let hums = (1..40).map(|entity| ToAudio::Play(hum(entity, 2)));
    let messages = [ToAudio::Reset { map: None }, stop].into_iter().chain(hums);
    rig.mixer.serve(guest, messages.collect()).unwrap();
    assert_eq!(rig.ears(), [17.0; 2]);
    rig.mixer.dismiss(guest);
    assert_eq!(rig.ears(), [1.0; 2]);
}

#[test]
fn starting_and_mixing_known_sounds_allocates_nothing() {
    let (mut rig, _folder) = written();
    let mut round = || {
        let steps = Vec::from_iter((0..40).map(|it| once(["Test.Hum", "short.wav"][it % 2])));
        let counted = allocation_counter::measure(|| {
            for step in steps {
                rig.play(step);
                rig.blocks.mix();
            }
        });
        // As the link does, which gets their names' memory back.
        (0..40).for_each(|_| drop(shm_protocol::spare::text("")));
        counted.count_total
    };
    assert!(round() > 0);
    // Other tests share the list of that memory, and may make it grow.
    assert_eq!((0..8).map(|_| round()).min(), Some(0));
}
