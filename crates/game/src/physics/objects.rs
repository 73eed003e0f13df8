//! Giving an entity bodies, and keeping the two together.

use std::rc::Rc;

use glam::Vec3;
use physics::{Body, Layer, Model, Motion, Properties, Shape};

use super::{Object, Physics, rigid, shown};
use crate::{EntityHandle, Game};

/// Kilograms in a cubic unit of the default surface, which is twice as dense as water.
const DENSITY: f32 = 0.0328;

/// What an entity's one body is made from.
#[derive(Debug, Clone)]
pub enum Build {
    /// Its model's first solid.
    Model,
    Shape(Shape),
}

/// An impact, as one of the two entities felt it.
#[derive(Debug, Clone, Copy)]
pub struct Collision {
    pub entity: EntityHandle,
    pub limb: usize,
    /// The world's for the map.
    pub other: EntityHandle,
    pub position: Vec3,
    /// Towards the other.
    pub normal: Vec3,
    pub speed: f32,
}

impl Physics {
    pub(super) fn limb_of(&self, body: Body) -> Option<(EntityHandle, usize)> {
        let owner = EntityHandle(self.world.as_ref()?.properties(body)?.owner);
        let limb = self
            .objects
            .get(owner)?
            .bodies
            .iter()
            .position(|it| *it == body)?;
        Some((owner, limb))
    }

    /// An entity's bodies, and a number that changes when they are replaced.
    pub fn bodies_of(&self, handle: EntityHandle) -> Option<(&[Body], u32)> {
        let object = self.objects.get(handle)?;
        Some((&object.bodies, object.generation))
    }

    /// The model that an entity's bodies are of.
    pub fn model_of(&self, handle: EntityHandle) -> Option<&Model> {
        self.objects.get(handle)?.model.as_deref()
    }
}

impl Game {
    /// Replaces an entity's bodies with one, asleep. A server's entity does not follow it.
    pub fn give_body(&mut self, handle: EntityHandle, build: Build) -> Option<Body> {
        let pose = rigid(self.entities()?.get(handle)?.pose());
        let (shape, mut properties, model) = match build {
            Build::Model => {
                let model = self.physics_model_of(handle)?;
                (
                    model.limbs[0].shape.clone()?,
                    model.limbs[0].properties,
                    Some(model),
                )
            }
            Build::Shape(shape) => {
                let mass = shape.volume() * DENSITY;
                (
                    shape,
                    Properties {
                        mass,
                        ..Properties::default()
                    },
                    None,
                )
            }
        };
        properties.owner = handle.0;
        self.destroy_bodies(handle);
        let body = self.need_bodies()?.add(&shape, pose, properties)?;
        self.keep_bodies(handle, vec![body], model.filter(|it| !it.is_ragdoll()))?;
        Some(body)
    }

    pub(super) fn keep_bodies(
        &mut self,
        handle: EntityHandle,
        bodies: Vec<Body>,
        model: Option<Rc<Model>>,
    ) -> Option<()> {
        let (placed, now) = (self.entities()?.get(handle)?.pose(), self.time());
        let physics = self.physics()?;
        physics.generation += 1;
        if physics.objects.is_empty() {
            physics.time = now;
        }
        let generation = physics.generation;
        physics.objects.insert(
            handle,
            Object {
                bodies,
                model,
                generation,
                placed,
            },
        );
        Some(())
    }

    /// The entity stays as it was last shown.
    pub fn destroy_bodies(&mut self, handle: EntityHandle) {
        if let Some(Physics {
            objects,
            world: Some(world),
            ..
        }) = self.physics()
        {
            let bodies = objects.remove(handle).into_iter().flat_map(|it| it.bodies);
            bodies.for_each(|body| world.remove(body));
        }
    }

    /// Takes a body along when a script or the server moves its entity.
    pub(crate) fn follow_script(&mut self, handle: EntityHandle) -> Option<()> {
        let level = self.level.as_mut()?;
        let object = level.physics.objects.get_mut(handle)?;
        let entity = level.entities.get(handle)?;
        let pose = match handle.is_client() {
            true => entity.pose(),
            false => level.entities.networked_pose(entity),
        };
        if let [body] = object.bodies[..]
            && std::mem::replace(&mut object.placed, pose) != pose
            && level.physics.deaths.owners.get(handle).is_none()
        {
            level.physics.world.as_mut()?.place(body, rigid(pose));
        }
        Some(())
    }

    /// Moves the entities whose bodies have moved.
    pub(super) fn show_objects(&mut self) -> Option<()> {
        let physics = self.physics()?;
        let (mut moved, world) = (std::mem::take(&mut physics.moved), physics.world.as_ref()?);
        let owners = world.moved().iter().filter_map(|&it| physics.limb_of(it));
        moved.extend(owners.map(|(owner, _)| owner));
        moved.sort_unstable();
        moved.dedup();
        moved
            .drain(..)
            .for_each(|handle| _ = self.show_object(handle));
        self.physics()?.moved = moved;
        Some(())
    }

    pub(super) fn show_object(&mut self, handle: EntityHandle) -> Option<()> {
        let level = self.level.as_mut()?;
        let Physics {
            objects,
            world,
            poses,
            deaths,
            ..
        } = &mut level.physics;
        let (object, world) = (objects.get_mut(handle)?, world.as_ref()?);
        poses.clear();
        poses.extend(object.bodies.iter().filter_map(|&body| world.shown(body)));
        let ragdoll = object.model.clone().filter(|model| model.is_ragdoll());
        let mut pose = shown(*poses.first()?);
        if let Some(model) = &ragdoll {
            model.close_joints(poses);
            pose.rotation = object.placed.rotation;
        }
        if handle.is_client() {
            level.entities.place(handle, pose);
            object.placed = level.entities.get(handle)?.pose();
        } else if deaths.owners.get(handle).is_some() {
            level.entities.pin(handle, Some(pose));
        }
        self.pose_limbs(handle, &*ragdoll?)
    }

    /// Has a body moved by [`physics::World::steer`] alone.
    pub fn make_shadow(&mut self, handle: EntityHandle) -> Option<()> {
        let body = *self.physics()?.bodies_of(handle)?.0.first()?;
        self.bodies()
            .map(|world| world.configure(body, |it| it.motion = Motion::Driven))
    }

    /// One side of one of the last frame's impacts, counted from 0. `Some(None)` if that side has
    /// no entity of ours.
    pub fn collision(&mut self, number: usize) -> Option<Option<Collision>> {
        let level = self.level.as_ref()?;
        let (world, side) = (level.physics.world.as_ref()?, number % 2);
        let impact = world
            .impacts()
            .get(number / 2)
            .filter(|_| !level.physics.objects.is_empty())?;
        let other = world
            .properties(impact.bodies[1 - side])
            .filter(|it| it.layer != Layer::Map);
        let other = other.and_then(|it| level.entities.at(EntityHandle(it.owner).index()));
        Some(
            level
                .physics
                .limb_of(impact.bodies[side])
                .map(|(entity, limb)| Collision {
                    entity,
                    limb,
                    other: other.map(|it| it.handle).unwrap_or_default(),
                    position: impact.position,
                    normal: impact.normal * [1.0, -1.0][side],
                    speed: impact.speed,
                }),
        )
    }
}
