//! Effects that end by themselves: particles, flashes, and short-lived beams, sprites and lights.

use std::collections::VecDeque;

use draw_list::Refusal;
use fastrand::Rng;
use glam::{Vec2, Vec3};
use shm_protocol::effects::{Effect, EffectId, Light};
use shm_protocol::scene::{Draw, Mesh};

use super::motes::{Mote, Motes};
use super::{decals, systems, temporary};
use crate::{EntityHandle, Game};

const PASSING_LIMIT: usize = 512;
const FLASH_SECONDS: f32 = 0.05;
const LONGEST_STEP: f64 = 0.25;

/// An entity, and the number of an attachment of its model from 1, or 0 for its origin.
pub type Anchor = (EntityHandle, u8);

#[derive(Debug)]
struct Passing {
    id: EffectId,
    /// As it was at first. It fades from that.
    effect: Effect,
    /// What a beam's ends follow.
    ends: [Option<Anchor>; 2],
    age: f32,
    life: f32,
}

#[derive(Debug)]
pub struct Fleeting {
    pub motes: Motes,
    pub systems: systems::Systems,
    pub(crate) random: Rng,
    pub(super) decals: decals::Groups,
    pub(super) waiting: VecDeque<temporary::Waiting>,
    passing: Vec<Passing>,
    /// Their positions count from the muzzle, along its axes.
    flashes: Vec<(Anchor, Mote)>,
    /// The level's time at the last frame.
    time: f64,
}

impl Default for Fleeting {
    fn default() -> Self {
        Self {
            motes: Motes::default(),
            systems: Default::default(),
            random: Rng::with_seed(0),
            decals: Default::default(),
            waiting: VecDeque::new(),
            passing: Vec::new(),
            flashes: Vec::new(),
            time: 0.0,
        }
    }
}

impl Fleeting {
    pub(crate) fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.random.f32()
    }

    /// Anywhere in a cube from -1 to 1.
    pub(crate) fn jitter(&mut self) -> Vec3 {
        Vec3::from([(); 3].map(|()| self.between(-1.0, 1.0)))
    }
}

impl Passing {
    fn faded(&self) -> Effect {
        let (mut effect, left) = (self.effect.clone(), 1.0 - self.age / self.life);
        let dim = |alpha: &mut u8| *alpha = (f32::from(*alpha) * (left * 3.0).min(1.0)) as u8;
        match &mut effect {
            Effect::Light(light) => light.color *= left,
            Effect::Sprite(sprite) => dim(&mut sprite.color[3]),
            Effect::Beam(beam) => beam.colors.iter_mut().for_each(|it| dim(&mut it[3])),
            _ => {}
        }
        effect
    }
}

impl Game {
    pub(super) fn show_for(&mut self, life: f32, effect: Effect, ends: [Option<Anchor>; 2]) {
        if self.fleeting.passing.len() < PASSING_LIMIT
            && life > 0.0
            && let Some(id) = self.scene.effects.add(effect.clone())
        {
            self.fleeting.passing.push(Passing {
                id,
                effect,
                ends,
                age: 0.0,
                life,
            });
        }
    }

    pub(crate) fn flash_light(&mut self, origin: Vec3, color: Vec3, radius: f32, life: f32) {
        let light = Light {
            origin,
            color,
            radius,
            cone: None,
        };
        self.show_for(life, Effect::Light(light), [None; 2]);
    }

    /// The light of a shot, without its flame.
    pub fn muzzle_light(&mut self, origin: Vec3) {
        self.flash_light(origin, Vec3::new(8.0, 5.0, 2.0), 160.0, FLASH_SECONDS * 1.5);
    }

    /// The flame of a shot. One that is announced in several ways shows once.
    pub(crate) fn muzzle_flash(&mut self, anchor: Anchor, scale: f32) {
        let anchor = (self.as_drawn(anchor.0), anchor.1.max(1));
        let flashes = &self.fleeting.flashes;
        if flashes.len() >= PASSING_LIMIT || flashes.iter().any(|it| it.0 == anchor) {
            return;
        }
        for mote in self.flame(Vec3::ZERO, Vec3::X, scale) {
            self.fleeting.flashes.push((anchor, mote));
        }
        if let Some(muzzle) = self.anchor_pose(anchor) {
            self.muzzle_light(muzzle.origin);
        }
    }

    pub(super) fn flame(&mut self, origin: Vec3, direction: Vec3, scale: f32) -> Vec<Mote> {
        let material = self.scene.material("effects/muzzleflash1");
        let puff = |(along, size): (f32, f32)| {
            Some(Mote {
                life: FLASH_SECONDS,
                size: Vec2::splat(size * scale * self.fleeting.between(0.85, 1.15)),
                alpha: Vec2::new(255.0, 160.0),
                roll: Vec2::X * self.fleeting.between(0.0, 6.3),
                ..Mote::new(material?, origin + direction * along * scale)
            })
        };
        let puffs = [(1.5, 5.0), (5.0, 3.5), (8.0, 2.5)];
        puffs.into_iter().filter_map(puff).collect()
    }

    /// Once a frame, when entities are posed.
    pub(crate) fn advance_fleeting(&mut self) {
        let time = self.time();
        let before = std::mem::replace(&mut self.fleeting.time, time);
        let seconds = (time - before).clamp(0.0, LONGEST_STEP) as f32;
        let world = self.map.as_ref().and_then(|map| map.world.as_ref());
        self.fleeting.motes.advance(seconds, world);
        self.burn(seconds);
        self.fleeting.flashes.retain_mut(|(_, mote)| {
            let is_new = mote.age == 0.0;
            mote.age += seconds;
            is_new || mote.age < mote.life
        });
        let mut passing = std::mem::take(&mut self.fleeting.passing);
        passing.retain_mut(|it| {
            if it.age >= it.life {
                self.scene.effects.remove(it.id);
                return false;
            }
            if let Effect::Beam(beam) = &mut it.effect {
                for (end, anchor) in beam.ends.iter_mut().zip(it.ends) {
                    *end =
                        (anchor.and_then(|it| self.anchor_pose(it))).map_or(*end, |it| it.origin);
                }
            }
            self.scene.effects.set(it.id, it.faded());
            it.age += seconds;
            true
        });
        self.fleeting.passing = passing;
        self.move_systems(seconds);
        self.display.advance(seconds, &mut self.fleeting);
    }

    /// Draws the particles of one emitter, or else all that draw themselves, in the present view.
    pub fn draw_motes(&mut self, emitter: Option<u32>) -> Result<(), Refusal> {
        let camera = self.lens().camera;
        let mut outcome = Ok(());
        self.fleeting.motes.draw(camera, emitter, |material, mesh| {
            outcome = outcome.and(self.scene.record(Draw::Mesh(material, mesh)));
        });
        for place in (0..self.fleeting.flashes.len()).filter(|_| emitter.is_none()) {
            let (anchor, mut mote) = self.fleeting.flashes[place].clone();
            if let Some(muzzle) = self.anchor_pose(anchor) {
                let (mut mesh, facing) = (Mesh::default(), collision::rotation(camera.angles));
                mote.position = muzzle.origin + muzzle.rotation * mote.position;
                mote.draw(camera.origin, facing, &mut mesh.vertices);
                self.scene.record(Draw::Mesh(mote.material, mesh))?;
            }
        }
        outcome
    }
}
