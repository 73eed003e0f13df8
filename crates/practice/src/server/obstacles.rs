//! What players run into. It is read from the entities, so that it is what clients predict with.

use std::collections::BTreeSet;
use std::rc::Rc;

use anyhow::Result;
use collision::catalog::{Body, Catalog, SOLID_BRUSH, SOLID_PHYSICS};
use collision::movement::{Command, MoveType};
use collision::{Bounds, Filter, Form, Solid, Solids, Space, World, mask, rotation};
use formats::bsp::Bsp;
use formats::mdl::Mdl;
use glam::Vec3;
use physics::Pose;
use protocol::entity::{Entity, Value};
use vfs::Vfs;

use super::classes::Blueprints;
use super::level::Level;
use super::{DIALECT, TICK_SECONDS};

/// Around a ragdoll's first limb.
const RAGDOLL_BOUNDS: Bounds = Bounds::new(Vec3::splat(-48.0), Vec3::splat(48.0));
/// A walker shoves what is in the way up to this speed, with this force in kg units a second squared.
const SHOVE_SPEED: f32 = 120.0;
const SHOVE_FORCE: f32 = 30_000.0;

pub(super) struct Obstacles {
    pub solids: Solids,
    pub blueprints: Rc<Blueprints>,
    vfs: Rc<Vfs>,
    catalog: Catalog,
    /// The models of the map's entities that block players.
    solid_brushes: BTreeSet<String>,
    /// By index: each entity as it was last read.
    known: Vec<Option<Entity>>,
    /// Those that have a parent.
    children: BTreeSet<usize>,
}

/// A position as a client reads it.
fn on_the_wire(origin: Vec3) -> Vec3 {
    (origin * 32.0).trunc() / 32.0
}

impl Obstacles {
    pub fn new(
        map: &Bsp,
        world: &mut World,
        vfs: &Rc<Vfs>,
        blueprints: &Rc<Blueprints>,
    ) -> Result<Self> {
        let solid = map.entities().filter(collision::is_solid_entity);
        Ok(Self {
            solids: Solids::default(),
            blueprints: Rc::clone(blueprints),
            vfs: Rc::clone(vfs),
            catalog: Catalog::new(map, world, |path| vfs.read(path).ok())?,
            solid_brushes: solid
                .filter_map(|it| Some(it.get("model")?.into()))
                .collect(),
            known: Vec::new(),
            children: BTreeSet::new(),
        })
    }

    /// All that is solid to the player in a slot.
    pub fn space<'a>(&'a self, world: &'a World, slot: usize) -> Space<'a> {
        let (solids, filter) = (Some(&self.solids), Filter::player(slot as u16 + 1));
        Space {
            world,
            solids,
            filter,
        }
    }

    fn value<'a>(&self, entity: &'a Entity, name: &str) -> Option<Value<'a>> {
        entity
            .values(&self.blueprints.prop(entity, name).ok()?)
            .next()
    }

    pub fn integer(&self, entity: &Entity, name: &str) -> u32 {
        match self.value(entity, name) {
            Some(Value::Int(number)) => number as u32,
            _ => 0,
        }
    }

    /// Zero unless it is finite.
    pub fn vector(&self, entity: &Entity, name: &str) -> Vec3 {
        match self.value(entity, name) {
            Some(Value::Vector(vector)) if vector.is_finite() => vector,
            _ => Vec3::ZERO,
        }
    }

    pub fn pose(&self, index: usize) -> Option<Pose> {
        let solid = self.solids.get(index as u16)?;
        Some(Pose {
            position: solid.origin,
            rotation: solid.rotation,
        })
    }

    /// Where a model's attachment is, in its own space.
    pub fn attachment(&self, model: &str, name: &str) -> Option<Vec3> {
        let file = self.vfs.read(model).ok()?;
        let model = Mdl::parse(&file).ok()?;
        let found = model.attachments.iter().find(|it| it.name == name)?;
        let bone = model.bones.get(found.bone)?.model_to_bone().inverse();
        Some((bone * found.to_bone()).translation.into())
    }

    fn read(&mut self, entity: &Entity, model: &str) -> Option<Solid> {
        let parent = self.integer(entity, "moveparent") as usize % DIALECT.max_entities();
        let pose = Pose {
            position: on_the_wire(self.vector(entity, "m_vecOrigin")),
            rotation: rotation(self.vector(entity, "m_angRotation")),
        };
        let pose = self.pose(parent).map_or(pose, |parent| parent * pose);
        let body = Body {
            model,
            solid_type: self.integer(entity, "m_nSolidType"),
            flags: self.integer(entity, "m_usSolidFlags"),
            bounds: Bounds::new(
                self.vector(entity, "m_vecMins"),
                self.vector(entity, "m_vecMaxs"),
            ),
            move_type: self.integer(entity, "movetype"),
            is_ragdoll: self.value(entity, "m_ragPos[ 0 ]").is_some(),
            group: self.integer(entity, "m_CollisionGroup") as u8,
            origin: pose.position,
            rotation: pose.rotation,
            velocity: Vec3::ZERO,
        };
        self.catalog.solid(&body, |path| self.vfs.read(path).ok())
    }

    /// Says in a new entity's props that it is solid, and how large.
    fn harden(&mut self, entity: &mut Entity, model: &str, solid_type: u32) -> Result<()> {
        let blueprints = Rc::clone(&self.blueprints);
        blueprints.set(entity, "m_nSolidType", Value::Int(solid_type.into()))?;
        let bounds = match self.read(entity, model).map(|it| it.form) {
            Some(Form::Shape(shape)) => shape.bounds,
            Some(Form::Limbs(_)) => RAGDOLL_BOUNDS,
            _ => return Ok(()),
        };
        blueprints.set(entity, "m_vecMins", Value::Vector(bounds.min))?;
        blueprints.set(entity, "m_vecMaxs", Value::Vector(bounds.max))
    }
}

impl Level {
    /// Reads the entities that have changed, and carries along whoever stands on them.
    pub(super) fn update_obstacles(&mut self) {
        let slots = usize::from(self.info.max_players);
        let grounds = (0..slots).filter_map(|slot| {
            let ground = usize::from(
                self.player(slot)
                    .filter(|it| it.state.on_ground)?
                    .state
                    .ground,
            );
            Some((slot, ground, self.obstacles.pose(ground)?))
        });
        let grounds: Vec<_> = grounds.collect();
        self.obstacles.known.resize(self.entities.len(), None);
        for index in slots + 1..self.entities.len() {
            match (&self.entities[index], &self.obstacles.known[index]) {
                (Some(entity), Some(known)) if entity.is_copy_of(known) => {}
                (None, None) => {}
                _ => self.update_obstacle(index),
            }
        }
        for index in self.obstacles.children.clone() {
            self.update_obstacle(index);
        }
        for (slot, ground, before) in grounds {
            let now = self.obstacles.pose(ground).filter(|&it| it != before);
            if let (Some(now), Some(player)) = (now, self.player_mut(slot)) {
                player.state.origin = now * (before.inverse() * player.state.origin);
            }
        }
        (0..slots).for_each(|slot| self.update_player_obstacle(slot));
        self.obstacles.solids.settle();
    }

    fn update_obstacle(&mut self, index: usize) {
        let is_thing = self.body(index).is_some() || self.vehicles.contains_key(&index);
        let (obstacles, slot) = (&mut self.obstacles, &mut self.entities[index]);
        obstacles.children.remove(&index);
        let solid = slot.as_mut().and_then(|entity| {
            let model = self
                .tables
                .model_name(obstacles.integer(entity, "m_nModelIndex"))?;
            let is_new = !obstacles.known[index]
                .as_ref()
                .is_some_and(|it| it.is_same_entity(entity));
            if is_new && is_thing {
                obstacles.harden(entity, model, SOLID_PHYSICS).ok()?;
            } else if is_new && obstacles.solid_brushes.contains(model) {
                obstacles.harden(entity, model, SOLID_BRUSH).ok()?;
            }
            let solid = obstacles.read(entity, model)?;
            if obstacles.integer(entity, "moveparent") != DIALECT.no_handle() {
                obstacles.children.insert(index);
            }
            Some(solid)
        });
        obstacles.solids.set(index as u16, solid);
        obstacles.known[index].clone_from(slot);
    }

    pub(super) fn update_player_obstacle(&mut self, slot: usize) {
        let solid = self
            .player(slot)
            .filter(|it| it.is_solid())
            .map(|player| Solid {
                group: collision::group::PLAYER,
                ..Solid::new(Form::Box(player.hull()), on_the_wire(player.state.origin))
            });
        self.obstacles.solids.set(slot as u16 + 1, solid);
    }

    /// Pushes the prop that a person is walking into.
    pub(super) fn shove(&mut self, slot: usize, command: &Command) -> Option<()> {
        let player = self
            .player(slot)
            .filter(|it| it.state.move_type == MoveType::Walk)?;
        let wish = Vec3::new(command.forward_move, -command.side_move, 0.0);
        let way = wish
            .rotate_z(command.view_angles.y.to_radians())
            .try_normalize()?;
        let (from, space) = (player.state.origin, self.obstacles.space(&self.world, slot));
        let trace = space.trace_hull(from, from + way, player.hull(), mask::PLAYER_SOLID);
        let body = self
            .body(trace.entity.into())
            .filter(|_| !trace.is_floor())?;
        let world = self.physics()?;
        let lacking = SHOVE_SPEED - world.state(body)?.velocity.dot(way);
        let impulse =
            (lacking * world.properties(body)?.mass).clamp(0.0, SHOVE_FORCE * TICK_SECONDS);
        world.push(body, way * impulse, None);
        Some(())
    }
}
