//! One sound that is playing. Its gains place it.

use std::sync::Arc;

use formats::sound::Prefixes;
use glam::{Mat2, Vec2};
use kira::Frame;
use kira::command::{CommandReader, CommandWriter, command_writer_and_reader};
use kira::info::Info;
use kira::sound::{Sound, SoundData};
use shm_protocol::sound::Emitter;

use crate::clips::{Clips, Playing};
use crate::content::Clip;
use crate::output::Engine;
use crate::space::{Listener, Placement};
use crate::track::{Reader, Recording, Track};

/// How long a soundscape takes to give way to the next.
const FADE_SECONDS: f32 = 3.0;

/// A sound to play, with its script's choices made and every number in range.
#[derive(Debug, Clone)]
pub struct Cue {
    /// The file or the script, as the game realm named it.
    pub name: Arc<str>,
    pub path: Arc<str>,
    /// As the game realm gave it, and will name it to stop it.
    pub emitter: Emitter,
    /// The emitter's channel, or else the script's.
    pub channel: u8,
    pub placement: Placement,
    /// 1 is the recorded pitch.
    pub rate: f32,
    /// Whether the realm asked for a loop, or the file has turned out to be one.
    pub looping: bool,
    pub stereo: bool,
    /// It began before this mixer did, and is over unless it loops.
    pub resumed: bool,
    /// For a soundscape's loop.
    pub fade: Option<Fade>,
    /// The realm that asked for it, if not the game's.
    pub guest: Option<shm_protocol::guest::GuestId>,
}

#[derive(Debug, Clone, Copy)]
pub struct Fade {
    /// Of its volume.
    pub part: f32,
    pub is_rising: bool,
}

impl Cue {
    pub fn is_on(&self, emitter: Emitter) -> bool {
        self.emitter.entity == emitter.entity
            && [self.emitter.channel, self.channel].contains(&emitter.channel)
    }

    /// By the name of its script or of its file.
    pub fn is_named(&self, entity: u16, name: &str, path: &str) -> bool {
        self.emitter.entity == entity
            && (self.name.eq_ignore_ascii_case(name) || *self.path == *path)
    }

    /// Its claim to a voice: its loudness, and more for a loop, which starts over if it loses one.
    pub fn worth(&self, listener: &Listener) -> f32 {
        let loudness = (self.placement.gains(listener, self.stereo) * Vec2::ONE).max_element();
        loudness
            + if self.looping && loudness > 0.0 {
                0.25
            } else {
                0.0
            }
    }

    fn gains(&self, listener: &Listener, music_volume: f32) -> Mat2 {
        let is_music = self.placement.prefixes.contains(Prefixes::DRY)
            || self.path.starts_with("sound/music/");
        let part = self.fade.map_or(1.0, |fade| fade.part);
        self.placement.gains(listener, self.stereo)
            * part
            * if is_music { music_volume } else { 1.0 }
    }

    pub fn advance(&mut self, seconds: f32) {
        if let Some(Fade { part, is_rising }) = &mut self.fade {
            let (goal, step) = (f32::from(*is_rising), seconds / FADE_SECONDS);
            *part += (goal - *part).clamp(-step, step);
        }
    }

    pub fn has_faded(&self) -> bool {
        (self.fade).is_some_and(|fade| !fade.is_rising && fade.part <= 0.0)
    }
}

pub enum Source {
    Clip(Clip),
    Stream(Recording, Reader),
}

enum Playback {
    Clip(Playing),
    Stream(Box<Track>),
}

pub struct Voice {
    pub cue: Cue,
    playback: Playback,
}

impl Voice {
    /// `None` if the mixer has no room.
    pub fn start(
        (engine, clips): (&mut Engine, &mut Clips),
        cue: Cue,
        source: Source,
        listener: &Listener,
        music_volume: f32,
    ) -> Option<Self> {
        let initial = cue.gains(listener, music_volume);
        let playback = match source {
            Source::Clip(clip) => {
                Playback::Clip(clips.play(clip, cue.looping, initial, cue.rate)?)
            }
            Source::Stream(recording, reader) => {
                let mut track = Track::start(engine, reader, 0, initial).ok()?;
                (track.recording, track.is_looping) = (Some(recording), cue.looping);
                Playback::Stream(Box::new(track))
            }
        };
        Some(Self { cue, playback })
    }

    pub fn follow(&mut self, listener: &Listener, music_volume: f32) {
        let (wanted, rate) = (self.cue.gains(listener, music_volume), self.cue.rate);
        match &mut self.playback {
            Playback::Clip(playing) => playing.steer(wanted, rate),
            Playback::Stream(track) => {
                track.pump(|| true);
                track
                    .flow
                    .steer(true, rate * track.reader.sample_rate() as f32, wanted);
            }
        }
    }

    pub fn has_ended(&self) -> bool {
        match &self.playback {
            Playback::Clip(playing) => playing.has_ended(),
            Playback::Stream(track) => track.has_ended(),
        }
    }

    /// Whether it needs the main thread as time passes.
    pub fn is_busy(&self) -> bool {
        let is_fading = (self.cue.fade).is_some_and(|it| it.part != f32::from(it.is_rising));
        is_fading || matches!(self.playback, Playback::Stream(_))
    }
}

/// A sound with its first gains.
pub struct PlacedData<D>(pub D, pub Mat2);

impl<D: SoundData> SoundData for PlacedData<D> {
    type Error = D::Error;
    type Handle = (D::Handle, CommandWriter<Mat2>);

    fn into_sound(self) -> Result<(Box<dyn Sound>, Self::Handle), Self::Error> {
        let Self(data, gains) = self;
        let (inner, handle) = data.into_sound()?;
        let (writer, changes) = command_writer_and_reader();
        Ok((
            Box::new(Placed {
                inner,
                gains,
                changes,
            }),
            (handle, writer),
        ))
    }
}

/// kira's own panning only turns one channel down, and cannot move it to the other ear.
struct Placed {
    inner: Box<dyn Sound>,
    gains: Mat2,
    changes: CommandReader<Mat2>,
}

impl Sound for Placed {
    fn on_start_processing(&mut self) {
        self.inner.on_start_processing();
    }

    fn process(&mut self, out: &mut [Frame], dt: f64, info: &Info) {
        self.inner.process(out, dt, info);
        let target = self.changes.read().unwrap_or(self.gains);
        let step = (target - self.gains) / out.len() as f32;
        for frame in out {
            self.gains += step;
            let ears = self.gains * Vec2::new(frame.left, frame.right);
            *frame = Frame::new(ears.x, ears.y);
        }
        self.gains = target;
    }

    fn finished(&self) -> bool {
        self.inner.finished()
    }
}
