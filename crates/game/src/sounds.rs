//! What the mixer is asked to play: the server's sounds, footsteps and the sounds of scripts.

use collision::movement::Footstep;
use rustc_hash::FxHashMap;
use shm_protocol::feed::ServerSound;
use shm_protocol::sound::{CHANNEL_STATIC, Emitter, Sound, ToAudio};

use crate::entities::sane;

const CHANNEL_AUTO: u8 = 0;
const CHANNEL_BODY: u8 = 4;
const AMBIENT_LIMIT: usize = 128;

#[derive(Debug, Default)]
pub(crate) struct Sounds {
    /// `soundprecache`.
    pub names: FxHashMap<u16, String>,
    /// Ambient sounds that the server has not stopped, for a new mixer.
    pub ambient: Vec<Sound>,
}

impl Sounds {
    /// `None` for a sound that the server has not named.
    pub fn translate(&mut self, sound: &ServerSound) -> Option<ToAudio> {
        let emitter = Emitter {
            entity: sound.entity,
            channel: sound.channel,
        };
        if sound.stop {
            self.ambient.retain(|playing| playing.emitter != emitter);
            return Some(ToAudio::Stop(emitter));
        }
        let sound = Sound {
            name: self.names.get(&sound.sound)?.clone(),
            emitter,
            origin: Some(sound.origin.map(sane)),
            volume: sane(sound.volume).clamp(0.0, 1.0),
            level: sound.level,
            pitch: sound.pitch,
            looping: false,
        };
        let has_room = self.ambient.len() < AMBIENT_LIMIT;
        if emitter.channel == CHANNEL_STATIC && has_room && !self.ambient.contains(&sound) {
            self.ambient.push(sound.clone());
        }
        Some(ToAudio::Play(sound))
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
    let number = 1 + u32::from(step.left_foot) + tick % 2 * 2;
    Sound {
        emitter: Emitter {
            entity: player,
            channel: CHANNEL_BODY,
        },
        volume: step.volume,
        ..interface(format!("player/footsteps/concrete{number}.wav"))
    }
}

impl crate::Game {
    /// Plays a file or a sound script at a place. It follows the entity, if there is one.
    pub fn emit_sound(
        &mut self,
        name: &str,
        entity: Option<crate::EntityHandle>,
        origin: glam::Vec3,
    ) {
        let mut sound = interface(name.to_owned());
        (sound.origin, sound.level) = (Some(origin), 75);
        sound.emitter.entity = entity.map_or(0, |it| it.index() as u16);
        self.outbox.audio.push(ToAudio::Play(sound));
    }
}
