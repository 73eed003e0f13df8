//! Turns the game realm's messages into voices: scripts, channels and the voice budget.

use std::collections::BTreeMap;

use anyhow::Result;
use formats::sound::SoundName;
use glam::Vec3;
#[cfg(feature = "device")]
use kira::{Decibels, Tween};
use shm_protocol::guest::GuestId;
use shm_protocol::sound::{Emitter, FromAudio, Sound, ToAudio};
use shm_protocol::status::Counter;

use crate::channels::{Channels, Stage};
use crate::clips::Clips;
use crate::library::{Library, Lookup};
use crate::names::Names;
use crate::output::Engine;
use crate::soundscape::Ambience;
use crate::space::{Listener, Placement};
use crate::speech::Speakers;
use crate::voice::{Cue, Source, Voice};

pub const MAX_VOICES: usize = 128;
const MAX_PARKED: usize = 1024;
/// By how much a parked loop must be worth more than a voice to take it, so that two do not trade.
const MARGIN: f32 = 0.02;
/// Sounds on these channels pile up. On any other, an entity plays one at a time.
const AUTO_CHANNEL: u8 = 0;
const STATIC_CHANNEL: u8 = 6;

pub struct Mixer {
    pub library: Library,
    pub music_volume: f32,
    /// For the game realm.
    pub news: Vec<FromAudio>,
    pub(crate) listener: Listener,
    pub(crate) random: fastrand::Rng,
    pub(crate) ambience: Ambience,
    engine: Engine,
    clips: Clips,
    names: Names,
    /// The oldest first.
    voices: Vec<Voice>,
    /// Cues whose file is with the decoder.
    waiting: Vec<Cue>,
    /// Loops that have no voice for now.
    parked: Vec<Cue>,
    pub(crate) channels: Channels,
    /// Those of the other realms.
    pub(crate) guests: BTreeMap<GuestId, Channels>,
    /// The one whose message is in hand. It can name only its own sounds.
    pub(crate) guest: Option<GuestId>,
    speakers: Speakers,
    /// As the game realm was last told, in order.
    sounding: Vec<u16>,
    volume: Option<f32>,
}

impl Mixer {
    pub fn new(mut engine: Engine, library: Library, seed: u64) -> Self {
        Self {
            library,
            music_volume: 1.0,
            news: Vec::new(),
            listener: Listener::new(Vec3::ZERO, Vec3::ZERO),
            random: fastrand::Rng::with_seed(seed),
            ambience: Ambience::default(),
            clips: Clips::new(&mut engine),
            engine,
            names: Names::default(),
            voices: Vec::with_capacity(MAX_VOICES + 1),
            waiting: Vec::new(),
            parked: Vec::new(),
            channels: Channels::default(),
            guests: BTreeMap::new(),
            guest: None,
            speakers: Speakers::default(),
            sounding: Vec::new(),
            volume: None,
        }
    }

    /// The loudness of everything, from 0 to 1.
    #[cfg(feature = "device")]
    pub fn set_volume(&mut self, volume: f32) {
        if self.volume.replace(volume) != Some(volume) {
            let decibels = (20.0 * volume.min(1.0).log10()).max(Decibels::SILENCE.0);
            self.engine
                .main_track()
                .set_volume(Decibels(decibels), Tween::default());
        }
    }

    /// Whether there is work to do even if no message comes.
    pub fn is_busy(&self) -> bool {
        self.library.is_decoding()
            || self.channels.is_busy()
            || self.guests.values().any(Channels::is_busy)
            || self.ambience.is_busy()
            || self.voices.iter().any(Voice::is_busy)
    }

    pub fn stop_all(&mut self) {
        self.stop_where(|cue| cue.guest.is_none());
        self.channels = Channels::default();
        self.speakers = Speakers::default();
        self.ambience = Ambience::default();
    }

    pub fn advance(&mut self, seconds: f32) {
        self.channels.seconds += seconds;
        (self.guests.values_mut()).for_each(|it| it.seconds += seconds);
        self.speakers.advance(seconds);
        self.cues().for_each(|cue| cue.advance(seconds));
        self.stop_where(Cue::has_faded);
        self.advance_soundscape(seconds);
    }

    pub fn update(&mut self, messages: impl IntoIterator<Item = ToAudio>) -> Result<()> {
        self.voices.retain(|voice| !voice.has_ended());
        self.clips.tidy();
        for message in messages {
            self.handle(message)?;
            runtime::beat();
        }
        while let Some((path, clip)) = self.library.collect() {
            for cue in Vec::from_iter(self.waiting.extract_if(.., |cue| *cue.path == *path)) {
                (clip.iter()).for_each(|clip| self.start(cue.clone(), Source::Clip(clip.clone())));
            }
        }
        self.unpark();
        for voice in &mut self.voices {
            voice.follow(&self.listener, self.music_volume);
        }
        self.speakers.follow(&self.listener);
        let (channels, mut stage) = self.stage();
        channels.tend(&mut stage);
        self.tell_sounding();
        Ok(())
    }

    pub(crate) fn stage(&mut self) -> (&mut Channels, Stage<'_>) {
        let stage = Stage {
            engine: &mut self.engine,
            library: &self.library,
            listener: &self.listener,
            news: &mut self.news,
        };
        (&mut self.channels, stage)
    }

    fn tell_sounding(&mut self) {
        let placed = self.cues().filter(|cue| cue.placement.origin.is_some());
        let mut sounding = shm_protocol::spare::collect(placed.map(|cue| cue.emitter.entity));
        sounding.sort_unstable();
        sounding.dedup();
        if sounding != self.sounding {
            self.sounding.clone_from(&sounding);
            self.news.push(FromAudio::Sounding(sounding));
        } else {
            shm_protocol::spare::give(sounding);
        }
    }

    pub(crate) fn handle(&mut self, message: ToAudio) -> Result<()> {
        let guest = self.guest;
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
            ToAudio::Play(ref sound) | ToAudio::Resume(ref sound) => {
                let resumed = matches!(message, ToAudio::Resume(_));
                if let Some(cue) = self.cue(sound) {
                    self.play(Cue { resumed, ..cue });
                }
                message.recycle();
            }
            ToAudio::Stop(emitter) => {
                self.stop_where(|cue| cue.guest == guest && cue.is_on(emitter))
            }
            ToAudio::StopNamed(entity, name) => {
                let path = SoundName::parse(&name).path;
                self.stop_where(|cue| cue.guest == guest && cue.is_named(entity, &name, &path));
            }
            ToAudio::Alter {
                sound,
                volume,
                pitch,
            } => self.alter(&sound, volume, pitch),
            ToAudio::Move(entity, to) => {
                let own = self
                    .cues()
                    .filter(|cue| (cue.guest, cue.emitter.entity) == (guest, entity));
                own.flat_map(|cue| &mut cue.placement.origin)
                    .for_each(|at| *at = to);
                if guest.is_none() {
                    self.speakers.move_to(entity, to);
                }
            }
            ToAudio::Soundscape(chosen) => self.set_soundscape(chosen),
            ToAudio::Channel(id, order) => {
                let (channels, mut stage) = self.stage();
                channels.obey(id, order, &mut stage);
            }
            ToAudio::Voice {
                player,
                origin,
                volume,
                packet,
            } => {
                let heard =
                    (self.speakers).hear(player, (origin, volume), &packet, &mut self.engine);
                (self.news).extend(heard.map(|loudness| FromAudio::Loudness(player, loudness)));
            }
        }
        Ok(())
    }

    /// A script's volume and pitch multiply the message's, and its level replaces it.
    pub(crate) fn cue(&mut self, sound: &Sound) -> Option<Cue> {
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
        let file = self.names.get(name);
        let placement = Placement {
            origin: sound.origin,
            volume: volume.clamp(0.0, 1.0),
            level: level.clamp(0.0, 255.0),
            prefixes: file.prefixes,
        };
        let (emitter, looping) = (sound.emitter, sound.looping);
        let cue = Cue {
            name: self.names.get(&sound.name).text,
            path: file.path,
            emitter,
            channel,
            placement,
            rate: rate.clamp(0.01, 2.55),
            looping,
            stereo: false,
            resumed: false,
            fade: None,
            guest: self.guest,
        };
        // Lua passes on whatever its arithmetic gave.
        (!(volume + level + rate).is_nan()).then_some(cue)
    }

    /// Every sound that is playing or about to.
    pub(crate) fn cues(&mut self) -> impl Iterator<Item = &mut Cue> {
        let playing = self.voices.iter_mut().map(|voice| &mut voice.cue);
        playing.chain(&mut self.waiting).chain(&mut self.parked)
    }

    fn alter(&mut self, sound: &Sound, has_volume: bool, has_pitch: bool) {
        let Some(new) = self.cue(sound) else {
            return;
        };
        let is_same = |old: &&mut Cue| {
            old.guest == new.guest && old.is_named(new.emitter.entity, &new.name, &new.path)
        };
        let mut is_playing = false;
        for old in self.cues().filter(is_same) {
            is_playing = true;
            if has_volume {
                old.placement.volume = new.placement.volume;
            }
            if has_pitch {
                old.rate = new.rate;
            }
        }
        // One that has ended is not to start over at each step of a fade.
        if !is_playing {
            self.play(Cue {
                resumed: true,
                ..new
            });
        }
    }

    pub(crate) fn play(&mut self, cue: Cue) {
        if ![AUTO_CHANNEL, STATIC_CHANNEL].contains(&cue.channel) {
            let emitter = Emitter {
                channel: cue.channel,
                ..cue.emitter
            };
            self.stop_where(|old| old.guest == cue.guest && old.is_on(emitter));
        }
        if !self.has_room_for(&cue) {
            return;
        }
        match self.library.clip(&cue.path) {
            Lookup::Ready(clip) => self.start(cue, Source::Clip(clip)),
            Lookup::Streamed(whole, reader) => self.start(cue, Source::Stream(whole, reader)),
            Lookup::Decoding if self.waiting.len() < MAX_VOICES => self.waiting.push(cue),
            Lookup::Decoding | Lookup::Unplayable => {}
        }
    }

    pub(crate) fn stop_where(&mut self, is_stopped: impl Fn(&Cue) -> bool) {
        self.voices.retain(|voice| !is_stopped(&voice.cue));
        self.waiting.retain(|cue| !is_stopped(cue));
        self.parked.retain(|cue| !is_stopped(cue));
    }

    /// With every voice taken, the one worth least, and of equals the oldest.
    fn weakest(&self) -> Option<(usize, f32)> {
        let ranked = self.voices.iter().map(|it| it.cue.worth(&self.listener));
        let is_full = self.voices.len() >= MAX_VOICES;
        is_full.then(|| ranked.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)))?
    }

    fn start(&mut self, mut cue: Cue, source: Source) {
        (cue.stereo, cue.looping) = match &source {
            Source::Clip(clip) => (clip.stereo, cue.looping || clip.loop_start.is_some()),
            Source::Stream(_, reader) => (reader.is_stereo(), cue.looping),
        };
        let weakest = self.weakest();
        if cue.resumed && !cue.looping {
            return;
        } else if weakest.is_some_and(|(_, worth)| worth > cue.worth(&self.listener)) {
            return self.park(cue);
        }
        let (outputs, listener) = ((&mut self.engine, &mut self.clips), &self.listener);
        if let Some(voice) = Voice::start(outputs, cue, source, listener, self.music_volume) {
            runtime::count(Counter::SoundsStarted);
            self.voices.push(voice);
            if let Some((place, _)) = weakest {
                let replaced = self.voices.remove(place);
                self.park(replaced.cue.clone());
            }
        }
    }

    fn park(&mut self, cue: Cue) {
        if cue.looping && self.parked.len() < MAX_PARKED {
            self.parked.push(cue);
        }
    }

    /// Gives the most audible of the parked loops a voice, if one is free or worth less.
    fn unpark(&mut self) {
        let ranked = self.parked.iter().map(|cue| cue.worth(&self.listener));
        if let Some((place, worth)) = ranked.enumerate().max_by(|a, b| a.1.total_cmp(&b.1))
            && worth > self.weakest().map_or(0.0, |(_, least)| least + MARGIN)
        {
            let cue = self.parked.remove(place);
            self.play(cue);
        }
    }
}
