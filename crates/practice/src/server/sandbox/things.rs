//! Entities that have bodies: props and ragdolls.

use std::rc::Rc;

use anyhow::{Result, ensure};
use glam::Vec3;
use physics::{Body, Model, Pose};
use protocol::Tick;
use protocol::entity::{Entity, Prop, Value};

use super::Sandbox;
use super::undo::Made;
use crate::server::DIALECT;
use crate::server::classes::{wire_angle, wire_time};
use crate::server::level::{ABYSS, Level, SERIALS};

pub(super) struct Thing {
    /// One for each limb.
    pub bodies: Vec<Body>,
    /// Of a ragdoll: each limb's position and angles.
    limb_props: Vec<[Prop; 2]>,
    awake: Option<Prop>,
    /// A player has made it, or has had hold of it.
    pub is_taken: bool,
}

impl Sandbox {
    pub(super) fn model(&mut self, path: &str) -> Option<Rc<Model>> {
        let load = || Model::load(path, |it| self.vfs.read(it).ok(), &self.surfaces).map(Rc::new);
        let known = self.models.entry(path.to_owned());
        known.or_insert_with(load).clone()
    }
}

impl Level {
    pub fn add_entity(&mut self, mut entity: Entity) -> Result<usize> {
        let mut places = usize::from(self.info.max_players) + 1..self.entities.len();
        let free = places.find(|&index| self.entities[index].is_none());
        let index = free.unwrap_or(self.entities.len());
        ensure!(
            index < DIALECT.max_entities() - 1,
            "there is no room for another entity"
        );
        self.last_serial = (self.last_serial + 1) % SERIALS;
        entity.serial = self.last_serial;
        let count = self.entities.len().max(index + 1);
        self.entities.resize(count, None);
        self.entities[index] = Some(entity);
        Ok(index)
    }

    /// Its body, constraints and networked variables go with it.
    pub fn remove_entity(&mut self, index: usize) {
        self.entities[index] = None;
        (self.tables.variables).retain(|(entity, _), _| usize::from(*entity) != index);
        self.remove_constraints(index, None);
        self.sandbox.forget(Made::Thing(index));
        if let (Some(thing), Some(world)) = (self.sandbox.things.remove(&index), self.physics()) {
            thing.bodies.into_iter().for_each(|body| world.remove(body));
        }
    }

    /// How other entities refer to this one.
    pub fn handle(&self, index: usize) -> Value<'static> {
        let entity = self.entities.get(index).and_then(Option::as_ref);
        let handle = entity.map(|entity| DIALECT.handle(index as u16, entity.serial));
        Value::Int(handle.unwrap_or(DIALECT.no_handle()).into())
    }

    /// Gives an entity the bodies of a model, asleep, if the model has any that suit its class.
    pub fn embody(&mut self, index: usize, model: &str, origin: Vec3, angles: Vec3) -> Option<()> {
        let (sandbox, entity) = (&mut self.sandbox, self.entities.get(index)?.as_ref()?);
        let model = sandbox.model(model)?;
        let prop = |name: &str| sandbox.blueprints.prop(entity, name).ok();
        let limb = |limb| {
            let [position, angles] =
                ["Pos", "Angles"].map(|it| prop(&format!("m_rag{it}[ {limb} ]")));
            Some([position?, angles?])
        };
        let limb_props: Vec<_> = (0..model.limbs.len()).map_while(limb).collect();
        (!model.is_ragdoll() || !limb_props.is_empty()).then_some(())?;
        let (awake, place) = (prop("m_bAwake"), Pose::with_angles(origin, angles));
        let world = sandbox.make_world()?;
        let bodies = world.add_model(&model, |it| place * it.rest, |it| it.owner = index as u32)?;
        let thing = Thing {
            bodies,
            limb_props,
            awake,
            is_taken: true,
        };
        sandbox.things.insert(index, thing);
        Some(())
    }

    /// The first, if it has several.
    pub fn body(&self, index: usize) -> Option<Body> {
        self.sandbox.things.get(&index)?.bodies.first().copied()
    }

    /// Leaves a thing to the level to play with, until a player takes it.
    pub fn lend(&mut self, index: usize) {
        (self.sandbox.things.get_mut(&index).into_iter()).for_each(|it| it.is_taken = false);
    }

    pub fn untouched_body(&self, index: usize) -> Option<Body> {
        let thing = self.sandbox.things.get(&index).filter(|it| !it.is_taken)?;
        thing.bodies.first().copied()
    }

    /// Where a prop's entity says that it is.
    pub(super) fn networked_pose(&self, index: usize) -> Option<Pose> {
        let props = &self.sandbox.blueprints.prop;
        let entity = self.entities.get(index)?.as_ref()?;
        (entity.class() == props.baseline.class()).then_some(())?;
        match [&props.origin, &props.angles].map(|prop| entity.values(prop).next()) {
            [Some(Value::Vector(at)), Some(Value::Vector(by))] => Some(Pose::with_angles(at, by)),
            _ => None,
        }
    }

    /// Moves a prop's body to where its entity was put.
    pub fn follow_entity(&mut self, index: usize) -> Option<()> {
        let (body, pose) = (self.body(index)?, self.networked_pose(index)?);
        self.physics().map(|world| world.place(body, pose))
    }

    pub(super) fn network_things(&mut self, tick: Tick) {
        let Sandbox {
            world: Some(world),
            moved,
            ..
        } = &mut self.sandbox
        else {
            return;
        };
        let owners = world.moved().iter().filter_map(|&it| world.properties(it));
        moved.clear();
        moved.extend(owners.map(|it| it.owner as usize));
        moved.sort_unstable();
        moved.dedup();
        for at in 0..moved.len() {
            let index = self.sandbox.moved[at];
            if self
                .network_thing(index, Some(tick))
                .is_some_and(|it| it.z < ABYSS)
            {
                self.remove_entity(index);
            }
        }
    }

    /// Writes a thing's pose into its entity, and returns its origin.
    pub(super) fn network_thing(&mut self, index: usize, tick: Option<Tick>) -> Option<Vec3> {
        let (sandbox, entity) = (&self.sandbox, self.entities[index].as_mut()?);
        let (thing, world) = (sandbox.things.get(&index)?, sandbox.world.as_ref()?);
        let (props, state) = (&sandbox.blueprints.prop, world.state(thing.bodies[0])?);
        for (&body, [position, angles]) in thing.bodies.iter().zip(&thing.limb_props) {
            let pose = world.pose(body)?;
            entity.set(position, Value::Vector(pose.position));
            entity.set(angles, Value::Vector(pose.angles().map(wire_angle)));
        }
        // Classes number their props differently, and a ragdoll's entity never turns.
        let angles = if thing.limb_props.is_empty() {
            state.pose.angles()
        } else {
            Vec3::ZERO
        };
        let time = tick.map(|tick| wire_time(tick, index));
        if entity.class() == props.baseline.class() {
            props.place(entity, state.pose.position, angles);
            time.inspect(|time| entity.set(&props.simulation_time, *time));
        } else {
            let [origin, angles] = [state.pose.position, angles.map(wire_angle)].map(Value::Vector);
            let time = time.map(|time| ("m_flSimulationTime", time));
            for (name, value) in [("m_vecOrigin", origin), ("m_angRotation", angles)]
                .into_iter()
                .chain(time)
            {
                sandbox.blueprints.set(entity, name, value).ok()?;
            }
        }
        if let Some(awake) = &thing.awake {
            entity.set(awake, Value::Int(state.is_awake.into()));
        }
        Some(state.pose.position)
    }
}
