//! Plays the soundscape: loops that fade in and out, and sounds that come now and then.

use formats::sound::{Rule, Spot};
use glam::{Vec2, Vec3};
use shm_protocol::sound::{Emitter, Soundscape, SoundscapeName};

use crate::mixer::Mixer;
use crate::voice::{Cue, Fade};

/// No entity has this index.
const EMITTER: Emitter = Emitter {
    entity: u16::MAX,
    channel: 0,
};
const RANDOM_DISTANCE: f32 = 36.0;
/// However short a rule's pause is.
const LEAST_PAUSE: f32 = 0.05;

#[derive(Default)]
pub struct Ambience {
    chosen: Option<Soundscape>,
    /// The rules that do not loop, with the seconds until each plays.
    occasional: Vec<(Rule, f32)>,
}

impl Ambience {
    pub fn is_busy(&self) -> bool {
        !self.occasional.is_empty()
    }
}

impl Mixer {
    pub(crate) fn set_soundscape(&mut self, chosen: Option<Soundscape>) {
        if chosen == self.ambience.chosen {
            return;
        }
        let rules = chosen.as_ref().map_or_else(Vec::new, |chosen| {
            let all = self.library.soundscapes();
            let index = match &chosen.which {
                SoundscapeName::Index(index) => Some(*index as usize),
                SoundscapeName::Text(name) => all.index_of(name),
            };
            index.map_or_else(Vec::new, |index| all.background(index))
        });
        self.ambience = Ambience {
            chosen,
            occasional: Vec::new(),
        };
        for fade in self.cues().filter_map(|cue| cue.fade.as_mut()) {
            fade.is_rising = false;
        }
        for rule in rules {
            match rule.pause {
                Some(pause) => {
                    let first = pause.at(self.random.f32()) / 2.0;
                    self.ambience.occasional.push((rule, first));
                }
                None => self.start_loop(&rule),
            }
        }
    }

    /// A loop that the last soundscape had too plays on.
    fn start_loop(&mut self, rule: &Rule) {
        let Some(mut new) = self.cue_of(rule) else {
            return;
        };
        let same = self.cues().find(|old| {
            let is_leaving = old.fade.is_some_and(|fade| !fade.is_rising);
            is_leaving && (&old.path, old.placement.origin) == (&new.path, new.placement.origin)
        });
        let loudness = (same.as_ref()).and_then(|it| Some(it.fade?.part * it.placement.volume));
        let part = loudness.unwrap_or(0.0) / new.placement.volume.max(0.001);
        new.fade = Some(Fade {
            part,
            is_rising: true,
        });
        match same {
            Some(old) => *old = new,
            None => self.play(new),
        }
    }

    pub(crate) fn advance_soundscape(&mut self, seconds: f32) {
        let mut occasional = std::mem::take(&mut self.ambience.occasional);
        for (rule, wait) in &mut occasional {
            *wait -= seconds;
            if let Some(pause) = rule.pause.filter(|_| *wait <= 0.0) {
                *wait = pause.at(self.random.f32()).max(LEAST_PAUSE);
                self.cue_of(rule).into_iter().for_each(|cue| self.play(cue));
            }
        }
        self.ambience.occasional = occasional;
    }

    /// `None` for a rule whose place the map does not give.
    fn cue_of(&mut self, rule: &Rule) -> Option<Cue> {
        let positions = &self.ambience.chosen.as_ref()?.positions;
        let origin = match rule.spot {
            Spot::Everywhere => None,
            Spot::Numbered(number) => Some((*positions.get(number)?)?),
            Spot::At(origin) => Some(origin),
            Spot::Random => {
                let way = Vec2::from_angle(self.random.f32() * std::f32::consts::TAU);
                Some(self.listener.origin + Vec3::from((way, 0.0)) * RANDOM_DISTANCE)
            }
        };
        let (script, random) = (&rule.sound, &mut self.random);
        let sound = shm_protocol::sound::Sound {
            name: random.choice(&script.waves)?.clone(),
            emitter: EMITTER,
            origin,
            volume: script.volume.at(random.f32()),
            level: script.level.at(random.f32()) as u16,
            pitch: script.pitch.at(random.f32()) as u8,
            looping: rule.pause.is_none(),
        };
        self.cue(&sound)
    }
}
