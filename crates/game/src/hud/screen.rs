//! Shaking and fading the screen.

use glam::{Vec3, Vec4};
use shm_protocol::scene::Camera;

use super::Display;
use crate::effects::Fleeting;
use crate::entities::sane;

const AT_ONCE_LIMIT: usize = 32;
const AMPLITUDE_LIMIT: f32 = 1024.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Shake {
    pub amplitude: f32,
    pub frequency: f32,
    pub seconds: f32,
}

#[derive(Debug)]
pub(super) struct Shaking {
    shake: Shake,
    age: f32,
    /// The age at which it takes a new direction.
    next_turn: f32,
    /// A displacement and a roll, at full strength.
    direction: Vec4,
}

impl Shaking {
    pub fn advance(&mut self, seconds: f32, chance: &mut Fleeting) -> bool {
        self.age += seconds;
        if self.age >= self.next_turn {
            self.next_turn = self.age + 1.0 / self.shake.frequency;
            self.direction = chance.jitter().extend(chance.between(-0.25, 0.25));
        }
        self.age < self.shake.seconds
    }

    /// It dies away with the square of the time left, and quickens as it does.
    fn offset(&self) -> Vec4 {
        let left = (1.0 - self.age / self.shake.seconds).max(1e-3);
        let swing = (1.0 + self.age * self.shake.frequency / left).sin();
        self.direction * self.shake.amplitude * left * left * swing
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Fade {
    /// Source's `FFADE_*`.
    pub flags: u16,
    pub color: [u8; 4],
    pub seconds: f32,
    pub hold: f32,
    pub age: f32,
}

impl Fade {
    const OUT: u16 = 2;
    const STAYS: u16 = 8;
    const PURGES: u16 = 0x10;

    pub(super) fn advance(&mut self, seconds: f32) -> bool {
        self.age += seconds;
        self.flags & Self::STAYS != 0 || self.age < self.seconds + self.hold
    }

    /// A fade out holds at its end, and a fade in at its start.
    fn cover(&self) -> f32 {
        let left = self.seconds + self.hold - self.age;
        let along = if self.flags & Self::OUT != 0 {
            self.age
        } else {
            left
        };
        (along / self.seconds.max(1e-3)).clamp(0.0, 1.0) * f32::from(self.color[3])
    }
}

impl Display {
    /// `command` is Source's `SHAKE_*`.
    pub fn shake(&mut self, command: u8, shake: Shake) {
        let shake = Shake {
            amplitude: sane(shake.amplitude).min(AMPLITUDE_LIMIT),
            frequency: sane(shake.frequency),
            seconds: sane(shake.seconds),
        };
        let is_felt = shake.amplitude.min(shake.frequency).min(shake.seconds) > 0.0;
        match (command, self.shakes.len(), self.shakes.last_mut()) {
            (0 | 5, ..AT_ONCE_LIMIT, _) if is_felt => self.shakes.push(Shaking {
                shake,
                age: 0.0,
                next_turn: 0.0,
                direction: Vec4::ZERO,
            }),
            (1, ..) => self.shakes.clear(),
            (2, _, Some(last)) => last.shake.amplitude = shake.amplitude,
            (3, _, Some(last)) => last.shake.frequency = shake.frequency,
            _ => {}
        }
    }

    pub fn shaken(&self, camera: Camera) -> Camera {
        let offset: Vec4 = self.shakes.iter().map(Shaking::offset).sum();
        Camera {
            origin: camera.origin + offset.truncate(),
            angles: camera.angles + Vec3::Z * offset.w,
            ..camera
        }
    }

    pub fn fade(&mut self, fade: Fade) {
        if fade.flags & Fade::PURGES != 0 {
            self.fades.clear();
        }
        if self.fades.len() == AT_ONCE_LIMIT {
            self.fades.remove(0);
        }
        self.fades.push(fade);
    }

    /// What covers the world now: the fades' colours add up, and the strongest gives the opacity.
    pub fn veil(&self) -> Option<[u8; 4]> {
        let cover = self.fades.iter().map(Fade::cover).reduce(f32::max)?;
        let channel =
            |at: usize| (self.fades.iter()).fold(0, |sum, it| it.color[at].saturating_add(sum));
        Some([channel(0), channel(1), channel(2), cover as u8])
    }
}
