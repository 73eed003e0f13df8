//! The client's own physics: ragdolls, gibs and the bodies that scripts make.

mod debris;
mod limbs;
mod objects;
mod ragdolls;

use std::collections::VecDeque;
use std::rc::Rc;

use formats::surfaces::Surfaces;
use glam::Vec3;
use physics::{Body, Model, Pose, World};
use rustc_hash::FxHashMap;

use crate::entities::{self, News, PerEntity};
use crate::{EntityHandle, Game};

pub use debris::Gib;
pub use objects::{Build, Collision};

/// Of all ragdolls, gibs and scripts together.
const BODY_LIMIT: usize = 2048;
const MODEL_LIMIT: usize = 4096;
/// Impacts that are slower make no sound; those faster than the second sound hard.
const IMPACT_SPEEDS: [f32; 2] = [70.0, 300.0];
const SOUNDS_PER_FRAME: usize = 2;

/// The bodies of one entity. Their owner is its handle.
#[derive(Debug)]
struct Object {
    bodies: Vec<Body>,
    /// If they are those of its model.
    model: Option<Rc<Model>>,
    /// Tells them from those that the entity had before.
    generation: u32,
    /// Where physics last put the entity, so that a script's move can be told from that.
    placed: entities::Pose,
}

#[derive(Debug, Default)]
pub struct Physics {
    /// Made for the first body.
    world: Option<World>,
    has_complained: bool,
    models: FxHashMap<String, Option<Rc<Model>>>,
    surfaces: Option<Surfaces>,
    objects: PerEntity<Object>,
    generation: u32,
    /// Oldest first.
    debris: VecDeque<debris::Debris>,
    deaths: ragdolls::Deaths,
    networked: limbs::Networked,
    /// The game's time at the last step.
    time: f64,
    /// A script's, in place of `sv_gravity`.
    pub gravity: Option<Vec3>,
    pub is_paused: bool,
    /// Kept from frame to frame for their memory.
    moved: Vec<EntityHandle>,
    poses: Vec<Pose>,
    bones: Vec<(usize, glam::Affine3A)>,
}

fn rigid(pose: entities::Pose) -> Pose {
    Pose::new(pose.origin, pose.rotation)
}

fn shown(pose: Pose) -> entities::Pose {
    let (origin, rotation) = (pose.position, pose.rotation);
    entities::Pose { origin, rotation }
}

impl Game {
    pub fn physics(&mut self) -> Option<&mut Physics> {
        Some(&mut self.level.as_mut()?.physics)
    }

    /// `None` until something has had a body.
    pub fn bodies(&mut self) -> Option<&mut World> {
        self.physics()?.world.as_mut()
    }

    /// Makes the world if there is none. Says once why, if there can be none.
    pub fn need_bodies(&mut self) -> Option<&mut World> {
        let level = self.level.as_mut()?;
        if level.physics.world.is_none() {
            match World::new(BODY_LIMIT, level.about.tick_interval) {
                Ok(world) => level.physics.world = Some(world),
                Err(_) if std::mem::replace(&mut level.physics.has_complained, true) => {}
                Err(reason) => self.print(reason.to_string()),
            }
        }
        self.bodies()
    }

    /// The surface properties that bodies are made of.
    pub fn body_surfaces(&mut self) -> Option<&mut Surfaces> {
        let load = || Surfaces::load(|path| self.models.vfs().read(path).ok()).0;
        Some(
            self.level
                .as_mut()?
                .physics
                .surfaces
                .get_or_insert_with(load),
        )
    }

    pub fn physics_model(&mut self, path: &str) -> Option<Rc<Model>> {
        if let Some(known) = self.physics()?.models.get(path) {
            return known.clone();
        }
        self.body_surfaces();
        let (physics, vfs) = (&mut self.level.as_mut()?.physics, self.models.vfs());
        let model =
            Model::load(path, |it| vfs.read(it).ok(), physics.surfaces.as_ref()?).map(Rc::new);
        if physics.models.len() >= MODEL_LIMIT {
            physics.models.clear();
        }
        // One that is absent may yet be downloaded.
        if vfs.exists(path) {
            physics.models.insert(path.to_owned(), model.clone());
        }
        model
    }

    pub fn physics_model_of(&mut self, handle: EntityHandle) -> Option<Rc<Model>> {
        let entities = self.entities()?;
        let path = entities.model_of(entities.get(handle)?)?.to_owned();
        self.physics_model(&path)
    }

    pub fn gravity(&self) -> Vec3 {
        let own = self.level.as_ref().and_then(|level| level.physics.gravity);
        own.unwrap_or_else(|| Vec3::NEG_Z * self.convars.number("sv_gravity"))
    }

    pub(crate) fn follow_physics(&mut self, news: &[(EntityHandle, News)]) {
        for &(handle, news) in news {
            match news {
                News::Deleted => self.forget_physics(handle),
                News::Created | News::Changed => {
                    self.follow_death(handle);
                    self.follow_limbs(handle);
                    self.follow_script(handle);
                }
                News::Left | News::Returned => {}
            }
        }
    }

    fn forget_physics(&mut self, handle: EntityHandle) {
        self.destroy_bodies(handle);
        if let Some(physics) = self.physics() {
            physics.deaths.owners.remove(handle);
            physics.deaths.fallen.remove(handle);
            physics.networked.all.remove(handle);
        }
    }

    /// Once a frame, before entities are posed.
    pub(crate) fn simulate_physics(&mut self) -> Option<()> {
        self.show_networked_limbs();
        let (gravity, now) = (self.gravity(), self.time());
        let physics = self.physics()?;
        // A replay can pause and go back.
        let seconds = (now - std::mem::replace(&mut physics.time, now)).max(0.0) as f32;
        if physics.objects.is_empty() && physics.debris.is_empty() {
            return None;
        }
        let seconds = if physics.is_paused { 0.0 } else { seconds };
        if let Some(mut world) = physics.world.take() {
            world.set_gravity(gravity);
            world.advance(seconds, self.space());
            self.physics()?.world = Some(world);
        }
        self.show_objects();
        self.sound_impacts();
        self.fade_debris(seconds)
    }

    fn sound_impacts(&mut self) -> Option<()> {
        let physics = self.physics()?;
        let (world, surfaces) = (physics.world.as_ref()?, physics.surfaces.as_ref()?);
        let loud = world
            .impacts()
            .iter()
            .filter(|it| it.speed > IMPACT_SPEEDS[0]);
        let mut sounds = loud.filter_map(|impact| {
            let (object, limb) = impact.bodies.iter().find_map(|&it| physics.limb_of(it))?;
            let surface = &physics.objects.get(object)?.model.as_ref()?.limbs[limb].surface;
            let sounds = &surfaces.get(surface)?.sounds;
            let is_hard = impact.speed > IMPACT_SPEEDS[1];
            let name = if is_hard {
                &sounds.impact_hard
            } else {
                &sounds.impact_soft
            };
            (!name.is_empty()).then(|| (name.clone(), impact.position))
        });
        for (name, origin) in [(); SOUNDS_PER_FRAME]
            .map(|()| sounds.next())
            .into_iter()
            .flatten()
        {
            self.emit_sound(&name, None, origin);
        }
        Some(())
    }
}
