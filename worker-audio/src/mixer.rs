//! Turns the game realm's messages into voices: scripts, channels and the voice budget.

use anyhow::Result;
use formats::sound::SoundName;
use glam::Vec3;
use kira::{Decibels, Tween};
use shm_protocol::sound::{Emitter, Sound, ToAudio};
use shm_protocol::status::Counter;

use crate::content::Clip;
use crate::library::{Library, Lookup};
use crate::output::Engine;
use crate::space::{Listener, Placement};
use crate::voice::{Cue, Voice};

pub const MAX_VOICES: usize = 128;
const MAX_NAME: usize = 260;
/// Sounds on these channels pile up. On any other, an entity plays one at a time.
const AUTO_CHANNEL: u8 = 0;
const STATIC_CHANNEL: u8 = 6;

pub struct Mixer {
    engine: Engine,
    pub library: Library,
    listener: Listener,
    /// The oldest first.
    voices: Vec<Voice>,
    /// Cues whose file is with the decoder.
    waiting: Vec<Cue>,
    volume: Option<f32>,
    random: fastrand::Rng,
}

impl Mixer {
    pub fn new(engine: Engine, library: Library, seed: u64) -> Self {
        Self {
            engine,
            library,
            listener: Listener::new(Vec3::ZERO, Vec3::ZERO),
            voices: Vec::new(),
            waiting: Vec::new(),
            volume: None,
            random: fastrand::Rng::with_seed(seed),
        }
    }

    /// The loudness of everything, from 0 to 1.
    pub fn set_volume(&mut self, volume: f32) {
        if self.volume.replace(volume) != Some(volume) {
            let decibels = (20.0 * volume.min(1.0).log10()).max(Decibels::SILENCE.0);
            self.engine
                .main_track()
                .set_volume(Decibels(decibels), Tween::default());
        }
    }

    pub fn is_decoding(&self) -> bool {
        self.library.is_decoding()
    }

    pub fn stop_all(&mut self) {
        self.voices.clear();
        self.waiting.clear();
    }

    pub fn update(&mut self, messages: impl IntoIterator<Item = ToAudio>) -> Result<()> {
        self.voices.retain(|voice| !voice.has_ended());
        for message in messages {
            self.handle(message)?;
        }
        while let Some((path, clip)) = self.library.collect() {
            let cues: Vec<Cue> = self
                .waiting
                .extract_if(.., |cue| cue.path == path)
                .collect();
            if let Some(clip) = clip {
                cues.into_iter().for_each(|cue| self.start(cue, &clip));
            }
        }
        self.voices
            .iter_mut()
            .for_each(|voice| voice.follow(&self.listener));
        Ok(())
    }

    fn handle(&mut self, message: ToAudio) -> Result<()> {
        match message {
            ToAudio::Reset { map } => {
                self.stop_all();
                self.library.set_map(map)?;
            }
            ToAudio::Listener { origin, angles } => {
                if origin.is_finite() && angles.is_finite() {
                    self.listener = Listener::new(origin, angles);
                }
            }
            ToAudio::Play(sound) => {
                if let Some(cue) = self.cue(&sound) {
                    self.play(cue);
                }
            }
            ToAudio::Resume(sound) => {
                if let Some(cue) = self.cue(&sound) {
                    self.play(Cue {
                        resumed: true,
                        ..cue
                    });
                }
            }
            ToAudio::Stop(emitter) => self.stop(emitter),
            _ => {}
        }
        Ok(())
    }

    /// A script's volume and pitch multiply the message's, and its level replaces it.
    fn cue(&mut self, sound: &Sound) -> Option<Cue> {
        let (mut name, mut channel) = (sound.name.as_str(), sound.emitter.channel);
        let (mut volume, mut level) = (sound.volume, f32::from(sound.level));
        let mut rate = f32::from(sound.pitch) / 100.0;
        if let Some(script) = self.library.script(name) {
            name = self.random.choice(&script.waves)?;
            volume *= script.volume.at(self.random.f32());
            rate *= script.pitch.at(self.random.f32()) / 100.0;
            level = script.level.at(self.random.f32());
            if channel == AUTO_CHANNEL {
                channel = u8::try_from(script.channel).unwrap_or(AUTO_CHANNEL);
            }
        }
        let SoundName { prefixes, path } =
            SoundName::parse(&name[..name.floor_char_boundary(MAX_NAME)]);
        let placement = Placement {
            origin: sound.origin,
            volume: volume.clamp(0.0, 1.0),
            level: level.clamp(0.0, 255.0),
            prefixes,
        };
        let (emitter, looping) = (sound.emitter, sound.looping);
        let cue = Cue {
            path,
            emitter,
            channel,
            placement,
            rate: rate.clamp(0.01, 2.55),
            looping,
            resumed: false,
        };
        // Lua passes on whatever its arithmetic gave.
        (!(volume + level + rate).is_nan()).then_some(cue)
    }

    fn play(&mut self, cue: Cue) {
        if ![AUTO_CHANNEL, STATIC_CHANNEL].contains(&cue.channel) {
            self.stop(Emitter {
                channel: cue.channel,
                ..cue.emitter
            });
        }
        match self.library.clip(&cue.path) {
            Lookup::Ready(clip) => self.start(cue, &clip),
            Lookup::Decoding if self.waiting.len() < MAX_VOICES => self.waiting.push(cue),
            Lookup::Decoding | Lookup::Unplayable => {}
        }
    }

    fn stop(&mut self, emitter: Emitter) {
        self.voices.retain(|voice| !voice.cue.is_on(emitter));
        self.waiting.retain(|cue| !cue.is_on(emitter));
    }

    /// With every voice taken, the one worth least gives way, and of equals the oldest.
    fn start(&mut self, cue: Cue, clip: &Clip) {
        if cue.resumed && !cue.looping && clip.loop_start.is_none() {
            return;
        }
        let mut replaced = None;
        if self.voices.len() >= MAX_VOICES {
            let ranked = self
                .voices
                .iter()
                .map(|voice| voice.cue.worth(&voice.clip, &self.listener));
            let least = ranked.enumerate().min_by(|a, b| a.1.total_cmp(&b.1));
            match least {
                Some((place, worth)) if worth <= cue.worth(clip, &self.listener) => {
                    replaced = Some(place)
                }
                _ => return,
            }
        }
        if let Some(voice) = Voice::start(&mut self.engine, cue, clip, &self.listener) {
            runtime::count(Counter::SoundsStarted);
            self.voices.push(voice);
            if let Some(place) = replaced {
                self.voices.remove(place);
            }
        }
    }
}
