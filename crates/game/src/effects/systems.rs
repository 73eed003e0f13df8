//! Particle systems that a script or a server starts, whose control points follow entities.

use std::collections::BTreeMap;

use glam::{Quat, Vec3};
use shm_protocol::effects::{CONTROL_POINT_LIMIT, Effect, EffectId, Particles};

use super::fleeting::Anchor;
use super::named::EffectData;
use crate::{EntityHandle, Game};

/// The realm cannot tell when a system has played out, so the oldest makes room.
const SYSTEM_LIMIT: usize = 512;
/// How long the particles of a system that has stopped may live on.
const AFTERMATH_SECONDS: f32 = 10.0;
const FROM_ENTITY: u32 = 1;
const STOPS_OTHERS: u32 = 2;

#[derive(Debug, Clone, Copy, Default)]
pub struct ControlPoint {
    /// From the anchor, if there is one.
    pub origin: Vec3,
    pub rotation: Quat,
    pub anchor: Option<Anchor>,
    /// Another point, from which `origin` counts.
    pub parent: Option<usize>,
}

#[derive(Debug)]
pub struct System {
    pub name: std::sync::Arc<str>,
    pub owner: Option<EntityHandle>,
    pub is_emitting: bool,
    pub is_hidden: bool,
    points: Vec<ControlPoint>,
    shown: Option<EffectId>,
    idle_seconds: f32,
}

impl System {
    pub fn point(&mut self, number: usize) -> Option<&mut ControlPoint> {
        if (self.points.len()..CONTROL_POINT_LIMIT).contains(&number) {
            self.points.resize(number + 1, ControlPoint::default());
        }
        self.points.get_mut(number)
    }

    pub fn highest_point(&self) -> usize {
        self.points.len() - 1
    }
}

#[derive(Debug, Default)]
pub struct Systems {
    pub all: BTreeMap<u32, System>,
    started: u32,
}

impl Game {
    /// A point on an entity, by Source's `PATTACH_*`. Those that do not follow it are fixed now.
    pub fn control_point(
        &mut self,
        entity: EntityHandle,
        how: u32,
        attachment: u8,
        offset: Vec3,
    ) -> ControlPoint {
        let anchor = (entity, if matches!(how, 3 | 4) { attachment } else { 0 });
        let mut point = ControlPoint {
            origin: offset,
            anchor: matches!(how, 1 | 4 | 6).then_some(anchor),
            ..ControlPoint::default()
        };
        if let Some(pose) = self.anchor_pose(anchor).filter(|_| matches!(how, 0 | 3)) {
            (point.origin, point.rotation) = (pose.origin + offset, pose.rotation);
        }
        point
    }

    /// It shows from the next frame on.
    pub fn start_system(
        &mut self,
        name: &str,
        owner: Option<EntityHandle>,
        first: ControlPoint,
    ) -> u32 {
        if let Some(&oldest) = self.fleeting.systems.all.keys().nth_back(SYSTEM_LIMIT - 1) {
            self.destroy_system(oldest);
        }
        let systems = &mut self.fleeting.systems;
        systems.started = systems.started.wrapping_add(1);
        let system = System {
            name: name.into(),
            owner,
            is_emitting: true,
            is_hidden: false,
            points: vec![first],
            shown: None,
            idle_seconds: 0.0,
        };
        systems.all.insert(systems.started, system);
        systems.started
    }

    /// Its particles vanish, and it starts again if it is emitting.
    pub fn clear_system(&mut self, number: u32) {
        let system = self.fleeting.systems.all.get_mut(&number);
        if let Some(id) = system.and_then(|it| it.shown.take()) {
            self.scene.effects.remove(id);
        }
    }

    pub fn destroy_system(&mut self, number: u32) {
        self.clear_system(number);
        self.fleeting.systems.all.remove(&number);
    }

    /// Stops an entity's systems: all, or those of one name.
    pub fn stop_systems(&mut self, owner: EntityHandle, name: Option<&str>, at_once: bool) {
        let mut doomed = Vec::new();
        for (&number, system) in &mut self.fleeting.systems.all {
            if system.owner == Some(owner)
                && name.is_none_or(|it| it.eq_ignore_ascii_case(&system.name))
            {
                system.is_emitting = false;
                doomed.extend(at_once.then_some(number));
            }
        }
        doomed.into_iter().for_each(|it| self.destroy_system(it));
    }

    /// The effects by which a server starts and stops them. `hit_box` numbers the system.
    pub(super) fn dispatch_system(&mut self, effect: &str, data: &EffectData) {
        let owner = data.entity.filter(|_| data.flags & FROM_ENTITY != 0);
        let name = self
            .string("ParticleEffectNames", data.hit_box)
            .map(str::to_owned);
        match (effect, name, data.entity) {
            ("particleeffectstop", name, Some(entity)) => {
                self.stop_systems(entity, name.as_deref().filter(|_| data.hit_box > 0), false);
            }
            ("particletracer", Some(name), _) => {
                let from = self.shot_start(data);
                self.burst(&name, [from, data.origin], aim(data.origin - from));
            }
            ("particleeffect", Some(name), _) => match owner.filter(|_| data.damage_type != 2) {
                Some(owner) => {
                    if data.flags & STOPS_OTHERS != 0 {
                        self.stop_systems(owner, None, false);
                    }
                    let point =
                        self.control_point(owner, data.damage_type, data.attachment, Vec3::ZERO);
                    self.start_system(&name, Some(owner), point);
                }
                None => self.burst(
                    &name,
                    [data.origin, data.start],
                    collision::rotation(data.angles),
                ),
            },
            _ => {}
        }
    }

    /// Plays a system once, with two control points.
    pub fn burst(&mut self, name: &str, points: [Vec3; 2], rotation: Quat) {
        self.scene.effects.burst(Particles {
            name: name.into(),
            points: points.map(|it| (it, rotation)).into(),
            is_emitting: true,
            is_under_way: false,
        });
    }

    pub(super) fn move_systems(&mut self, seconds: f32) {
        let mut all = std::mem::take(&mut self.fleeting.systems.all);
        all.retain(|_, system| {
            let is_orphan = system.owner.is_some_and(|it| self.entity(it).is_none());
            system.is_emitting &= !is_orphan;
            system.idle_seconds = if system.is_emitting {
                0.0
            } else {
                system.idle_seconds + seconds
            };
            let lives = system.idle_seconds < AFTERMATH_SECONDS;
            if !lives || system.is_hidden {
                (system.shown.take().into_iter()).for_each(|id| self.scene.effects.remove(id));
            } else {
                self.show_system(system);
            }
            lives
        });
        self.fleeting.systems.all = all;
    }

    fn show_system(&mut self, system: &mut System) {
        let mut placed = [(Vec3::ZERO, Quat::IDENTITY); CONTROL_POINT_LIMIT];
        let before = system
            .shown
            .and_then(|id| match self.scene.effects.get(id)? {
                Effect::Particles(it) => {
                    placed[..it.points.len()].copy_from_slice(&it.points);
                    Some((it.points.len(), it.is_emitting))
                }
                _ => None,
            });
        let mut has_changed = before != Some((system.points.len(), system.is_emitting));
        for (number, point) in system.points.iter().enumerate() {
            let parent = point
                .parent
                .and_then(|it| placed.get(it))
                .map_or(Vec3::ZERO, |it| it.0);
            let now = match point.anchor.map(|it| self.anchor_pose(it)) {
                Some(Some(pose)) => (pose.origin + pose.rotation * point.origin, pose.rotation),
                // It stays where its entity was last.
                Some(None) => placed[number],
                None => (parent + point.origin, point.rotation),
            };
            has_changed |= std::mem::replace(&mut placed[number], now) != now;
        }
        if !has_changed {
            return;
        }
        let effect = Effect::Particles(Particles {
            name: system.name.clone(),
            points: placed[..system.points.len()].into(),
            is_emitting: system.is_emitting,
            is_under_way: false,
        });
        match system.shown {
            Some(id) => self.scene.effects.set(id, effect),
            None => system.shown = self.scene.effects.add(effect),
        }
    }
}

/// The rotation that points +x this way.
pub fn aim(direction: Vec3) -> Quat {
    Quat::from_rotation_arc(Vec3::X, direction.normalize_or(Vec3::X)).normalize()
}
