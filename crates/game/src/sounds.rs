//! What the mixer is asked to play: the server's sounds, the game's own and those of scripts.

mod channels;
mod soundscapes;
mod voices;

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use collision::movement::Footstep;
use formats::sound::{SoundScript, SoundScripts};
use glam::Vec3;
use rustc_hash::FxHashMap;
use shm_protocol::feed::ServerSound;
use shm_protocol::sound::{CHANNEL_STATIC, Emitter, FromAudio, Sound, ToAudio};
use shm_protocol::spare;

use crate::entities::sane;
use crate::{EntityHandle, Game};
pub use channels::{Channel, ChannelState};
pub(crate) use soundscapes::Zone;
pub(crate) use voices::Voices;

const CHANNEL_AUTO: u8 = 0;
const CHANNEL_BODY: u8 = 4;
const NORMAL_LEVEL: u16 = 75;
const AMBIENT_LIMIT: usize = 256;
const SCRIPT_LIMIT: usize = 1 << 16;
/// For the waves' names of all the scripts that Lua adds.
const SCRIPT_BYTES: usize = 64 << 20;
/// Sounds that may be started in one frame. No mixer has more voices.
const FRAME_LIMIT: usize = 256;
/// For how long an entity is followed without the mixer's word that it has a sound.
const FOLLOW_GRACE: Duration = Duration::from_secs(1);
/// A sound further than this from its entity's origin, as a door's is, keeps that offset.
const NEAR_ORIGIN: f32 = 128.0;

/// An entity whose sounds move with it.
#[derive(Debug)]
struct Followed {
    handle: EntityHandle,
    offset: Vec3,
    told: Vec3,
    until: Duration,
}

#[derive(Debug, Default)]
pub struct Sounds {
    /// `soundprecache`.
    pub(crate) names: FxHashMap<u16, String>,
    /// The sound scripts that Lua has added. Those of files are the mixer's business.
    added: SoundScripts,
    added_bytes: usize,
    /// Whether the game's own sounds wait for [`Self::next_emitted`], for a hook to see them.
    pub are_hooked: bool,
    emitted: VecDeque<Sound>,
    /// Ambient sounds that were not stopped, for a new mixer.
    ambient: VecDeque<Sound>,
    followed: BTreeMap<u16, Followed>,
    /// As the mixer last said, in order.
    sounding: Vec<u16>,
    started: usize,
    /// What picks a script's wave.
    draws: u64,
    channels: channels::Channels,
    soundscape: soundscapes::Choice,
}

impl Sounds {
    pub fn script(&self, name: &str) -> Option<&SoundScript> {
        self.added.get(name)
    }

    pub fn script_names(&self) -> impl Iterator<Item = &str> {
        self.added.names()
    }

    /// False if there are too many.
    pub fn add_script(&mut self, name: &str, script: SoundScript) -> bool {
        let size = |wave: &String| size_of::<String>() + wave.len();
        let replaced = self.added.get(name).map_or(&[][..], |it| &it.waves);
        let bytes = self.added_bytes - replaced.iter().map(size).sum::<usize>()
            + script.waves.iter().map(size).sum::<usize>();
        let has_room = self.added.names().len() < SCRIPT_LIMIT && bytes <= SCRIPT_BYTES;
        if has_room {
            self.added_bytes = bytes;
        }
        has_room.then(|| self.added.insert(name, script)).is_some()
    }

    /// A sound of the game's that is not yet played.
    pub fn next_emitted(&mut self) -> Option<Sound> {
        self.emitted.pop_front()
    }

    /// Makes the choices of a script, as the mixer does for its own. False if it has no waves.
    pub fn apply(&mut self, script: &SoundScript, sound: &mut Sound) -> bool {
        self.draws += 1;
        let mut random = fastrand::Rng::with_seed(self.draws);
        sound.volume *= script.volume.at(random.f32());
        sound.pitch = (f32::from(sound.pitch) * script.pitch.at(random.f32()) / 100.0) as u8;
        sound.level = script.level.at(random.f32()) as u16;
        if sound.emitter.channel == CHANNEL_AUTO {
            sound.emitter.channel = u8::try_from(script.channel).unwrap_or(CHANNEL_AUTO);
        }
        let wave = random.choice(&script.waves);
        wave.map(|wave| sound.name.clone_from(wave)).is_some()
    }
}

/// A sound in the player's head.
pub(crate) fn interface(name: String) -> Sound {
    Sound {
        name,
        emitter: Emitter {
            entity: 0,
            channel: CHANNEL_AUTO,
        },
        origin: None,
        volume: 1.0,
        level: 0,
        pitch: 100,
        looping: false,
    }
}

/// Each foot has two sounds, between which `tick` chooses.
pub(crate) fn footstep(step: Footstep, player: u16, tick: u32) -> Sound {
    const NAMES: [&str; 4] = [
        "player/footsteps/concrete1.wav",
        "player/footsteps/concrete2.wav",
        "player/footsteps/concrete3.wav",
        "player/footsteps/concrete4.wav",
    ];
    let name = NAMES[usize::from(step.left_foot) + tick as usize % 2 * 2];
    Sound {
        emitter: Emitter {
            entity: player,
            channel: CHANNEL_BODY,
        },
        volume: step.volume,
        ..interface(spare::text(name))
    }
}

impl Game {
    pub fn sounds(&mut self) -> Option<&mut Sounds> {
        Some(&mut self.level.as_mut()?.sounds)
    }

    /// Plays a sound in the player's head.
    pub fn play_sound(&mut self, name: String) {
        self.start_sound(interface(name));
    }

    /// Plays a file or a sound script at a place. It follows the entity, if there is one.
    pub fn emit_sound(&mut self, name: &str, entity: Option<EntityHandle>, origin: Vec3) {
        let mut sound = interface(name.to_owned());
        (sound.origin, sound.level) = (Some(origin), NORMAL_LEVEL);
        sound.emitter.entity = entity.map_or(0, |it| it.index() as u16);
        self.emit(sound);
    }

    /// Plays a sound of the game's own, once scripts have had their say.
    pub fn emit(&mut self, sound: Sound) {
        match self.sounds().filter(|sounds| sounds.are_hooked) {
            Some(sounds) if sounds.emitted.len() < FRAME_LIMIT => sounds.emitted.push_back(sound),
            Some(_) => {}
            None => self.start_sound(sound),
        }
    }

    /// Plays it at once. A command that is predicted again makes no sound.
    pub fn start_sound(&mut self, mut sound: Sound) {
        let is_replayed = self.predicted().is_some_and(|it| !it.is_first_time);
        let Some(sounds) = self
            .sounds()
            .filter(|it| !is_replayed && it.started < FRAME_LIMIT)
        else {
            return;
        };
        sounds.started += 1;
        let script = sounds.script(&sound.name).cloned();
        if script.is_some_and(|script| !sounds.apply(&script, &mut sound)) {
            return;
        }
        (sound.volume, sound.origin) = (sane(sound.volume), sound.origin.map(|it| it.map(sane)));
        if sound.emitter.channel == CHANNEL_STATIC && !sounds.ambient.contains(&sound) {
            sounds.ambient.truncate(AMBIENT_LIMIT - 1);
            sounds.ambient.push_front(sound.clone());
        }
        self.follow_sound(sound.emitter.entity, sound.origin);
        self.outbox.audio.push(ToAudio::Play(sound));
    }

    /// Gives a playing sound a new volume or pitch. One that loops is started if need be.
    pub fn alter_sound(&mut self, mut sound: Sound, volume: bool, pitch: bool) {
        let Some(sounds) = self.sounds().filter(|it| it.started < 2 * FRAME_LIMIT) else {
            return;
        };
        sounds.started += 1;
        sound.volume = sane(sound.volume);
        let is_same = |old: &&mut Sound| (old.emitter, &old.name) == (sound.emitter, &sound.name);
        for old in sounds.ambient.iter_mut().filter(is_same) {
            old.volume = if volume { sound.volume } else { old.volume };
            old.pitch = if pitch { sound.pitch } else { old.pitch };
        }
        self.follow_sound(sound.emitter.entity, sound.origin);
        (self.outbox.audio).push(ToAudio::Alter {
            sound,
            volume,
            pitch,
        });
    }

    pub fn stop_sound(&mut self, entity: u16, name: String) {
        let Some(sounds) = self.sounds().filter(|it| it.started < 4 * FRAME_LIMIT) else {
            return;
        };
        let waves = sounds.script(&name).map(|script| script.waves.clone());
        let names = waves.unwrap_or_else(|| vec![name]);
        sounds.started += names.len();
        let is_kept = |it: &Sound| it.emitter.entity != entity || !names.contains(&it.name);
        sounds.ambient.retain(is_kept);
        sounds.emitted.retain(is_kept);
        let stops = names
            .into_iter()
            .map(|name| ToAudio::StopNamed(entity, name));
        self.outbox.audio.extend(stops);
    }

    /// `stopsound`.
    pub(crate) fn stop_all_sounds(&mut self) {
        if let Some(sounds) = self.sounds() {
            sounds.ambient.clear();
            sounds.channels.stop_all();
        }
        self.lose_web_channels();
        let keyframe = self.audio_keyframe();
        self.outbox.audio.extend(keyframe);
    }

    pub(crate) fn hear_server(&mut self, sent: &ServerSound) {
        let (entity, channel) = (sent.entity, sent.channel);
        let Some(sounds) = self.sounds() else {
            return;
        };
        let (emitter, name) = (
            Emitter { entity, channel },
            sounds.names.get(&sent.sound).map(|it| spare::text(it)),
        );
        let sound = |name| Sound {
            name,
            emitter,
            origin: Some(sent.origin.map(sane)),
            volume: sane(sent.volume).clamp(0.0, 1.0),
            level: sent.level,
            pitch: sent.pitch,
            looping: false,
        };
        match name {
            // Many sounds share these channels.
            Some(name) if sent.stop && [CHANNEL_AUTO, CHANNEL_STATIC].contains(&channel) => {
                self.stop_sound(entity, name);
            }
            _ if sent.stop => {
                sounds.ambient.retain(|playing| playing.emitter != emitter);
                self.outbox.audio.push(ToAudio::Stop(emitter));
            }
            Some(name) if sent.new_volume || sent.new_pitch => {
                let is_known = |old: &Sound| (old.emitter, &old.name) == (emitter, &name);
                match channel == CHANNEL_STATIC && !sounds.ambient.iter().any(is_known) {
                    true => self.start_sound(sound(name)),
                    false => self.alter_sound(sound(name), sent.new_volume, sent.new_pitch),
                }
            }
            Some(name) => self.start_sound(sound(name)),
            None => {}
        }
    }

    fn follow_sound(&mut self, index: u16, origin: Option<Vec3>) -> Option<()> {
        let handle = self.entity_at(index.into()).filter(|_| index != 0)?;
        let (told, until) = (origin?, self.now + FOLLOW_GRACE);
        let offset = told - self.entity(handle)?.origin;
        let offset = if offset.length() > NEAR_ORIGIN {
            offset
        } else {
            Vec3::ZERO
        };
        let followed = Followed {
            handle,
            offset,
            told,
            until,
        };
        self.sounds()?.followed.insert(index, followed).map(drop)
    }

    /// Once a frame, after the entities have moved and scripts have thought.
    pub(crate) fn mix(&mut self) {
        while let Some(sound) = self.sounds().and_then(Sounds::next_emitted) {
            self.start_sound(sound);
        }
        self.choose_soundscape();
        self.tend_channels();
        let Some(level) = &mut self.level else {
            return;
        };
        let (sounds, now) = (&mut level.sounds, self.now);
        sounds.started = 0;
        sounds.followed.retain(|&index, followed| {
            let entity = level.entities.get(followed.handle);
            let origin = entity
                .filter(|it| !it.dormant)
                .map(|it| it.pose().origin + followed.offset);
            if let Some(origin) = origin.filter(|it| it.distance_squared(followed.told) > 1.0) {
                followed.told = origin;
                self.outbox.audio.push(ToAudio::Move(index, origin));
            }
            entity.is_some()
                && (now < followed.until || sounds.sounding.binary_search(&index).is_ok())
        });
    }

    /// Takes in what the mixer says, none of which is trusted.
    pub fn hear_mixer(&mut self, message: FromAudio) {
        match message {
            FromAudio::Sounding(entities) => {
                self.sounds()
                    .into_iter()
                    .for_each(|it| it.sounding.clone_from(&entities));
                spare::give(entities);
            }
            FromAudio::Channel(id, news) => self.hear_channel(id, news),
            FromAudio::Loudness(player, loudness) => self.voices.measure(player, loudness),
            FromAudio::Microphone(is_open) => self.voices.is_recording = is_open,
            FromAudio::Speech(packet, loudness) => self.speak(packet, loudness),
        }
    }

    /// All that a new mixer needs to know.
    pub fn audio_keyframe(&self) -> Vec<ToAudio> {
        let map = self.level.as_ref().map(|level| level.about.map.clone());
        let mut messages = vec![ToAudio::Reset { map }];
        if let Some(sounds) = self.level.as_ref().map(|level| &level.sounds) {
            messages.extend(sounds.ambient.iter().rev().cloned().map(ToAudio::Resume));
            messages
                .extend((sounds.followed.iter()).map(|(&index, it)| ToAudio::Move(index, it.told)));
            messages.extend(sounds.soundscape.keyframe());
            messages.extend(sounds.channels.keyframe());
        }
        messages
    }
}
