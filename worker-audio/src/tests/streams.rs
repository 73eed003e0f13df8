//! Sounds that change as they play: moved, altered, streamed, spoken and in a soundscape.

use std::f32::consts::TAU;

use protocol::voice::{self, Part};
use shm_protocol::sound::{
    ChannelId, ChannelNews, ChannelOrder, ChannelSettings, FromAudio, Soundscape, SoundscapeName,
};

use super::*;
use crate::microphone::Encoder;
use crate::speech::SPEECH_RATE;

impl Rig {
    /// Mixes as the worker does, with the main thread's turn between the blocks.
    fn run(&mut self, blocks: usize) -> Vec<f32> {
        let block = |_| {
            self.mixer.advance(0.01);
            self.mixer.update([]).unwrap();
            self.blocks.mix()
        };
        (0..blocks).flat_map(block).collect()
    }

    fn order(&mut self, orders: impl IntoIterator<Item = ChannelOrder>) {
        let messages = orders
            .into_iter()
            .map(|it| ToAudio::Channel(ChannelId(1), it));
        self.mixer.update(messages).unwrap();
    }

    fn channel_news(&mut self) -> Vec<ChannelNews> {
        let news = self.mixer.news.drain(..).filter_map(|news| match news {
            FromAudio::Channel(_, news) => Some(news),
            _ => None,
        });
        news.collect()
    }
}

fn playing() -> ChannelSettings {
    ChannelSettings {
        playing: true,
        ..ChannelSettings::default()
    }
}

fn ear(mixed: &[f32], side: usize) -> Vec<f32> {
    mixed.iter().copied().skip(side).step_by(2).collect()
}

/// The amplitude of one frequency.
fn amplitude(samples: &[f32], hertz: f32) -> f32 {
    let turn = |at: usize| Vec2::from_angle(TAU * hertz * at as f32 / SAMPLE_RATE as f32);
    let sum: Vec2 = samples
        .iter()
        .enumerate()
        .map(|(at, &it)| turn(at) * it)
        .sum();
    sum.length() * 2.0 / samples.len() as f32
}

/// The corpus's MP3, repeated until it is a large file, and its left channel.
fn long_mp3() -> Option<(Vec<u8>, Vec<f32>)> {
    let bytes = std::fs::read(corpus::path("sound/thump01e.mp3")?)
        .unwrap()
        .repeat(8);
    let whole = Decoded::decode(&bytes).unwrap();
    assert!(bytes.len() as u64 > LARGE_FILE && whole.sample_rate == SAMPLE_RATE);
    let left = whole.samples.iter().copied().step_by(whole.channels);
    Some((bytes, left.map(|it| it.clamp(-1.0, 1.0)).collect()))
}

/// The flow's interpolation is two frames behind.
fn assert_plays(mixed: &[f32], wanted: &[f32]) {
    let heard = &ear(mixed, 0)[2..];
    assert!(wanted[..heard.len()].iter().any(|it| it.abs() > 0.01));
    // The first block brings the gain up.
    for (at, (heard, wanted)) in heard.iter().zip(wanted).enumerate().skip(BLOCK_FRAMES) {
        assert!(
            (heard - wanted).abs() < 1e-3,
            "frame {at}: {heard} for {wanted}"
        );
    }
}

#[test]
fn a_sound_moves_with_its_entity_and_changes_by_name() {
    let (mut rig, _folder) = written();
    let (origin, level) = (Some(Vec3::Y * 100.0), 140);
    rig.play(Sound {
        origin,
        level,
        ..hum(1, 6)
    });
    assert_eq!(rig.ears(), [1.0, 0.0]);
    assert_eq!(rig.mixer.news, [FromAudio::Sounding(vec![1])]);
    rig.send(ToAudio::Move(2, Vec3::ZERO));
    rig.send(ToAudio::Move(1, Vec3::NEG_Y * 100.0));
    assert_eq!(rig.ears(), [0.0, 1.0]);
    let sound = Sound {
        volume: 0.5,
        ..hum(1, 6)
    };
    rig.send(ToAudio::Alter {
        sound,
        volume: true,
        pitch: false,
    });
    assert_eq!(rig.ears(), [0.0, 0.5]);
    rig.send(ToAudio::StopNamed(1, "other.wav".into()));
    assert_eq!(rig.ears(), [0.0, 0.5]);
    rig.send(ToAudio::StopNamed(1, ")SHORT.wav".into()));
    assert_eq!(rig.ears(), [0.0; 2]);
}

#[test]
fn a_loop_that_lost_its_voice_returns_when_the_listener_comes_near() {
    let (mut rig, _folder) = written();
    let far = Vec3::X * 20_000.0;
    rig.play(Sound {
        origin: Some(far),
        ..hum(1, 0)
    });
    (0..MAX_VOICES).for_each(|_| {
        rig.play(Sound {
            origin: Some(Vec3::ZERO),
            ..hum(2, 0)
        })
    });
    rig.send(ToAudio::Listener {
        origin: far,
        angles: Vec3::ZERO,
    });
    assert_eq!(rig.ears(), [0.71; 2]);
}

#[test]
fn music_is_streamed_sample_for_sample_at_its_own_volume() {
    let Some((bytes, left)) = long_mp3() else {
        return;
    };
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir_all(folder.path().join("sound/music")).unwrap();
    std::fs::write(folder.path().join("sound/music/long.mp3"), bytes).unwrap();
    let mut rig = Rig::mounting(folder.path());
    rig.mixer.music_volume = 0.5;
    rig.play(once("music/long.mp3"));
    assert!(!rig.mixer.library.is_decoding());
    assert_plays(
        &rig.run(150),
        &Vec::from_iter(left.iter().map(|it| it / 2.0)),
    );
}

#[test]
fn a_channel_plays_before_its_end_has_come_and_then_can_seek() {
    let Some((bytes, left)) = long_mp3() else {
        return;
    };
    let (mut rig, _folder) = written();
    let (first, rest) = bytes.split_at(200_000);
    rig.order([
        ChannelOrder::Open(None),
        ChannelOrder::Set(playing()),
        ChannelOrder::Feed(first.into()),
    ]);
    assert_plays(&rig.run(30), &left);
    rig.order([ChannelOrder::Feed(rest.into()), ChannelOrder::EndOfFeed]);
    let opened = rig
        .channel_news()
        .into_iter()
        .filter(|it| matches!(it, ChannelNews::Opened { .. }));
    assert_eq!(opened.count(), 2);

    // To the start of the third copy, where it is loud.
    let frame = left.len() / 4;
    rig.order([ChannelOrder::Seek(
        (frame as f64 + 0.5) / f64::from(SAMPLE_RATE),
        7,
    )]);
    assert_plays(&rig.run(30), &left[frame..]);
    let Some(ChannelNews::Progress(progress)) = rig.channel_news().pop() else {
        panic!("no progress")
    };
    let played = progress.seconds - frame as f64 / f64::from(SAMPLE_RATE);
    assert!(
        progress.seeks == 7 && (0.26..0.31).contains(&played),
        "{progress:?}"
    );
}

#[test]
fn a_channel_pauses_pans_fades_loops_and_ends() {
    let (mut rig, _folder) = written();
    let looping = ChannelSettings {
        looping: true,
        ..playing()
    };
    rig.order([ChannelOrder::Open(Some("sound/short.wav".into()))]);
    let (origin, fade) = (Some(Vec3::NEG_Y * 400.0), [100.0, 10_000.0]);
    for (settings, ears) in [
        (
            ChannelSettings {
                playing: false,
                ..looping
            },
            [0.0; 2],
        ),
        (
            ChannelSettings {
                pan: 0.5,
                ..looping
            },
            [0.5, 1.0],
        ),
        (
            ChannelSettings {
                origin,
                fade,
                ..looping
            },
            [0.0, 0.25],
        ),
        (
            ChannelSettings {
                origin,
                fade: [100.0, 300.0],
                ..looping
            },
            [0.0; 2],
        ),
    ] {
        rig.order([ChannelOrder::Set(settings)]);
        rig.run(3 * SHORT_BLOCKS);
        assert_eq!(rig.ears(), ears, "{settings:?}");
    }
    rig.order([ChannelOrder::Set(playing()), ChannelOrder::Seek(0.0, 1)]);
    rig.run(SHORT_BLOCKS + 2);
    assert_eq!(rig.channel_news().pop(), Some(ChannelNews::Ended(1)));

    rig.order([ChannelOrder::Open(Some("sound/broken.wav".into()))]);
    assert!(matches!(rig.channel_news()[..], [ChannelNews::Failed(_)]));
}

/// Half a second of a 440 Hz tone, a frame to a packet.
fn tone_packets() -> Vec<Vec<u8>> {
    let (mut encoder, mut news) = (Encoder::new().unwrap(), Vec::new());
    let tone = (0..12_000).map(|at| 0.3 * (TAU * 440.0 * at as f32 / SPEECH_RATE as f32).sin());
    for frame in Vec::from_iter(tone).chunks(480) {
        encoder.encode(frame, &mut news).unwrap();
    }
    let packet = |news| match news {
        FromAudio::Speech(packet, loudness) if (0.29..0.31).contains(&loudness) => packet,
        other => panic!("{other:?}"),
    };
    news.into_iter().map(packet).collect()
}

#[test]
fn speech_is_heard_from_the_speakers_side_through_loss_and_repeats() {
    let (mut rig, _folder) = written();
    let mut mixed = Vec::new();
    for (number, packet) in tone_packets().into_iter().enumerate() {
        let copies = [1, 2, 1, 1, 1, 1, 0, 1][number % 8];
        for packet in vec![packet; copies] {
            let origin = Some(Vec3::Y * 200.0);
            rig.send(ToAudio::Voice {
                player: 2,
                origin,
                volume: 0.5,
                packet,
            });
        }
        mixed.extend(rig.run(2));
    }
    let [left, right] = [0, 1].map(|side| ear(&mixed[mixed.len() / 2..], side));
    for block in left.chunks_exact(BLOCK_FRAMES * 2) {
        assert!(
            (0.08..0.18).contains(&amplitude(block, 440.0)),
            "{}",
            amplitude(block, 440.0)
        );
    }
    assert!(amplitude(&left, 660.0) < 0.01 && amplitude(&right, 440.0) < 0.001);
    assert!(matches!(
        rig.mixer.news.last(),
        Some(FromAudio::Loudness(2, 0.2..0.4))
    ));
    // Repeats added nothing, so it ends when the lead has been played.
    rig.run(10);
    assert_eq!(rig.ears(), [0.0; 2]);
}

#[test]
fn damaged_speech_is_silence() {
    let (mut rig, _folder) = written();
    let noise = voice::write(&[Part::Frame {
        sequence: 0,
        opus: &[0xff; 9],
    }]);
    for packet in [Vec::new(), vec![6; 40], noise] {
        rig.send(ToAudio::Voice {
            player: 2,
            origin: None,
            volume: f32::NAN,
            packet,
        });
    }
    assert!(rig.run(20).iter().all(|&sample| sample == 0.0));
}

#[test]
fn one_soundscape_fades_into_the_next() {
    let (_, folder) = written();
    let scapes = r#"left { playlooping { wave short.wav position 0 soundlevel 140 } }
        both { playsoundscape { name left volume 0.5 } playlooping { wave short.wav position 1 soundlevel 140 } }
        drips { playrandom { time 1 rndwave { wave short.wav } } }"#;
    std::fs::write(folder.path().join("scripts/soundscapes_yard.txt"), scapes).unwrap();
    let mut rig = Rig::mounting(folder.path());
    rig.send(ToAudio::Reset {
        map: Some("yard".into()),
    });
    let mut positions = [None; 8];
    positions[..2].copy_from_slice(&[Vec3::Y * 100.0, Vec3::NEG_Y * 100.0].map(Some));
    let mut enter = |which, blocks| {
        rig.send(ToAudio::Soundscape(Some(Soundscape { which, positions })));
        (rig.run(blocks), rig.ears())
    };
    assert_eq!(enter(SoundscapeName::Index(0), 150).1, [0.5, 0.0]);
    assert_eq!(enter(SoundscapeName::Index(0), 160).1, [1.0, 0.0]);
    assert_eq!(
        enter(SoundscapeName::Text("Both".into()), 310).1,
        [0.5, 1.0]
    );
    enter(SoundscapeName::Index(2), 320);
    let drips = ear(&enter(SoundscapeName::Index(2), 300).0, 0);
    let starts = drips
        .windows(2)
        .filter(|two| two[0] < LEVEL / 2.0 && two[1] >= LEVEL / 2.0);
    assert_eq!(starts.count(), 3);
}

#[test]
fn the_games_own_soundscapes_are_read() {
    let Some(game) = corpus::public("garrysmod/garrysmod") else {
        return;
    };
    let read = |path: &str| std::fs::read(game.join(path)).ok();
    let (all, errors) = formats::sound::Soundscapes::load(None, read);
    assert_eq!(errors.len(), 0);
    let rules = Vec::from_iter((0..1000).flat_map(|index| all.background(index)));
    let playable = rules.iter().filter(|rule| !rule.sound.waves.is_empty());
    assert!(
        rules.len() > 1000 && playable.count() * 100 > rules.len() * 99,
        "{}",
        rules.len()
    );
}
