//! Gibs, and the budgets that make them and old ragdolls fade away.

use collision::Bounds;
use glam::Vec3;
use physics::{Layer, Shape};

use super::Build;
use crate::entities::{Pose, props};
use crate::{EntityHandle, Game};

const CLASS: &str = "class C_Gib";
const RENDER_TRANSLUCENT: u32 = 4;
/// Units a second at which the pieces of a broken model part.
const BURST: f32 = 100.0;

#[derive(Debug, Clone, Copy)]
pub struct Gib<'a> {
    pub model: &'a str,
    pub origin: Vec3,
    pub angles: Vec3,
    pub velocity: Vec3,
    /// Degrees a second, about the world's axes.
    pub spin: Vec3,
    /// Until it fades.
    pub seconds: f32,
    pub skin: u8,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Gib,
    Ragdoll,
}

#[derive(Debug)]
pub(super) struct Debris {
    handle: EntityHandle,
    kind: Kind,
    /// Seconds until it fades, and then, below zero, since it began to.
    left: f32,
}

impl Game {
    /// A model with no `.phy` collides as its box.
    pub fn gib(&mut self, gib: Gib<'_>) -> Option<EntityHandle> {
        self.need_bodies()?;
        let build = match self.physics_model(gib.model).filter(|it| !it.is_ragdoll()) {
            Some(_) => Build::Model,
            None => {
                let (min, max) = self.models.get(gib.model)?.hull;
                Build::Shape(Shape::cuboid(Bounds::new(min - 0.1, max + 0.1))?)
            }
        };
        self.make_room(1);
        let entities = self.entities_mut()?;
        let handle = entities.create(CLASS, gib.model)?;
        entities.place(handle, Pose::new(gib.origin, gib.angles));
        entities.set(handle, props::SKIN, gib.skin.into());
        let Some(body) = self.give_body(handle, build) else {
            self.entities_mut()?.remove(handle);
            return None;
        };
        let world = self.bodies()?;
        world.configure(body, |it| it.layer = Layer::Debris);
        world.set_awake(body, true);
        world.set_velocity(body, gib.velocity, gib.spin.map(f32::to_radians));
        self.add_debris(handle, Kind::Gib, gib.seconds.max(0.0));
        Some(handle)
    }

    /// Scatters the pieces that a model's `.phy` lists, and returns how many there were.
    pub fn break_model(
        &mut self,
        model: &str,
        origin: Vec3,
        angles: Vec3,
        velocity: Vec3,
    ) -> usize {
        let whole = self.physics_model(model);
        let scatter = |(model, seconds): &&(String, f32)| {
            // A piece is modelled where it lay in the whole.
            let piece = self.physics_model(model);
            let center = piece.and_then(|it| Some(it.limbs[0].shape.as_ref()?.center_of_mass()));
            let outward =
                collision::rotation(angles) * center.unwrap_or_default().normalize_or_zero();
            let (velocity, spin) = (velocity + outward * BURST, outward.cross(Vec3::Z) * -200.0);
            // No time means for ever.
            let seconds = Some(*seconds)
                .filter(|it| *it > 0.0)
                .unwrap_or(f32::INFINITY);
            self.gib(Gib {
                model,
                origin,
                angles,
                velocity,
                spin,
                seconds,
                skin: 0,
            })
            .is_some()
        };
        whole.iter().flat_map(|it| &it.gibs).filter(scatter).count()
    }

    /// A shot along a line, in kilogram units a second.
    pub fn push_debris(&mut self, from: Vec3, to: Vec3, impulse: f32) {
        if let Some(world) = self.bodies()
            && let Some(hit) = world.ray(from, to)
        {
            let at = from.lerp(to, hit.fraction);
            world.push(
                hit.body,
                (to - from).normalize_or_zero() * impulse,
                Some(at),
            );
        }
    }

    pub fn blast_debris(&mut self, center: Vec3, radius: f32, impulse: f32) {
        if let Some(world) = self.bodies() {
            world.blast(center, radius, impulse);
        }
    }

    /// Has every ragdoll that a budget covers go at once, but for players' corpses.
    pub fn remove_ragdolls(&mut self) {
        if let Some(level) = &mut self.level {
            let ragdolls = level
                .physics
                .debris
                .iter()
                .filter(|it| it.kind == Kind::Ragdoll);
            ragdolls.for_each(|it| level.entities.remove(it.handle));
        }
    }

    /// Starts the fading of the oldest of its kind, if that makes too many.
    pub(super) fn add_debris(&mut self, handle: EntityHandle, kind: Kind, left: f32) -> Option<()> {
        let limit = self.convars.number(match kind {
            Kind::Gib => "cl_phys_props_max",
            Kind::Ragdoll => "g_ragdoll_maxcount",
        });
        let debris = &mut self.physics()?.debris;
        debris.push_back(Debris { handle, kind, left });
        let lasting = debris
            .iter_mut()
            .rev()
            .filter(|it| it.kind == kind && it.left > 0.0);
        lasting.skip(limit as usize).for_each(|it| it.left = 0.0);
        Some(())
    }

    /// Removes the oldest debris at once, until so many bodies fit.
    pub(super) fn make_room(&mut self, bodies: usize) -> Option<()> {
        while self.bodies()?.room() < bodies {
            let oldest = self.physics()?.debris.pop_front()?.handle;
            self.destroy_bodies(oldest);
            self.entities_mut()?.remove(oldest);
        }
        Some(())
    }

    pub(super) fn fade_debris(&mut self, seconds: f32) -> Option<()> {
        let speed = self.convars.number("g_ragdoll_fadespeed");
        let mut all = std::mem::take(&mut self.physics()?.debris);
        all.retain_mut(|debris| {
            debris.left -= seconds;
            self.fade(debris.handle, (-debris.left * speed).max(0.0))
                .is_some()
        });
        self.physics()?.debris = all;
        Some(())
    }

    /// Takes `loss` off an entity's alpha. `None` once it is gone.
    fn fade(&mut self, handle: EntityHandle, loss: f32) -> Option<()> {
        let entities = self.entities_mut()?;
        let mut color = entities.get(handle)?.props.look.color;
        if loss > 0.0 && (loss >= 255.0 || !handle.is_client()) {
            // A player's corpse is the server's to remove. It lies as it is.
            entities.remove(handle);
            self.destroy_bodies(handle);
            return None;
        } else if loss > 0.0 {
            color[3] = color[3].min((255.0 - loss) as u8);
            entities.set(handle, props::COLOR, u32::from_le_bytes(color));
            entities.set(handle, props::RENDER_MODE, RENDER_TRANSLUCENT);
        }
        Some(())
    }
}
