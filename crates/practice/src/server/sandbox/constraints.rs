//! Welds, ropes, axes and ball sockets between things, and the rope entities that show them.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use glam::Vec3;
use physics::{Body, Joint, Link};
use protocol::entity::Value;

use super::Aim;
use super::undo::Made;
use crate::server::classes::wire_color;
use crate::server::level::Level;

const MAX_CONSTRAINTS: usize = 8192;
const LONGEST_ROPE: f32 = 16_000.0;
/// A force limit is in pounds.
const POUND: f32 = 0.4536 * 600.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::server) enum Kind {
    Weld,
    Rope,
    Axis,
    BallSocket,
}

/// How a rope is drawn.
pub(in crate::server) struct Look {
    /// In the model table. 0 is the client's default.
    pub material: u16,
    pub width: f32,
    pub color: [u8; 4],
}

struct Constraint {
    kind: Kind,
    entities: [usize; 2],
    /// `None` where nothing is simulated.
    joint: Option<Joint>,
    /// The bodies that it lets pass through each other.
    ghosts: Option<[Body; 2]>,
    rope: Option<usize>,
}

#[derive(Default)]
pub(super) struct Constraints {
    all: BTreeMap<u32, Constraint>,
    /// The force at which each of the breakable ones breaks.
    limits: BTreeMap<u32, f32>,
    last: u32,
}

impl Level {
    /// Joins two things, or one and the map. `look` is that of a rope.
    pub fn constrain(
        &mut self,
        kind: Kind,
        ends: [Aim; 2],
        link: Link,
        look: Option<Look>,
    ) -> Result<u32> {
        let has_room = self.sandbox.constraints.all.len() < MAX_CONSTRAINTS;
        has_room
            .then_some(())
            .context("there is no room for another constraint")?;
        let rope = match (link, look) {
            (Link::Rope { longest, .. }, Some(look)) => Some(self.add_rope(ends, longest, &look)?),
            _ => None,
        };
        let bodies = ends.map(|end| self.sandbox.limb(&end));
        let constraint = Constraint {
            kind,
            entities: ends.map(|end| end.entity),
            joint: self.physics().and_then(|world| world.join(bodies, link)),
            ghosts: None,
            rope,
        };
        let constraints = &mut self.sandbox.constraints;
        constraints.last += 1;
        constraints.all.insert(constraints.last, constraint);
        Ok(constraints.last)
    }

    /// Applies a tool's settings to what it has just made, and wakes both ends.
    pub(super) fn tune_constraint(
        &mut self,
        id: u32,
        ends: [Aim; 2],
        pounds: f32,
        is_ghostly: bool,
    ) -> Option<()> {
        let [a, b] = ends.map(|end| self.sandbox.limb(&end));
        let (constraints, world) = (&mut self.sandbox.constraints, self.sandbox.world.as_mut()?);
        a.into_iter()
            .chain(b)
            .for_each(|body| world.set_awake(body, true));
        if pounds > 0.0 {
            constraints.limits.insert(id, pounds * POUND);
        }
        let ghosts = is_ghostly.then_some([a?, b?])?;
        world.ignore(ghosts, true);
        constraints.all.get_mut(&id)?.ghosts = Some(ghosts);
        Some(())
    }

    fn add_rope(&mut self, ends: [Aim; 2], length: f32, look: &Look) -> Result<usize> {
        let blueprints = &self.sandbox.blueprints;
        let mut entity = blueprints.rope.clone();
        let mut set = |name: &str, value| blueprints.set(&mut entity, name, value);
        for (end, name) in ends.iter().zip(["Start", "End"]) {
            set(&format!("m_h{name}Point"), self.handle(end.entity))?;
            set(&format!("{name}Offset"), Value::Vector(self.local(end)))?;
            set(&format!("{name}Bone"), Value::Int(end.limb.into()))?;
        }
        set("m_RopeLength", Value::Int(length.min(LONGEST_ROPE) as i64))?;
        set(
            "m_iRopeMaterialModelIndex",
            Value::Int(look.material.into()),
        )?;
        set("m_Width", Value::Float(look.width))?;
        set("RenderColor", wire_color(look.color))?;
        self.add_entity(entity)
    }

    /// The pose of what was aimed at, even where it has no body.
    pub(super) fn pose_of(&self, aim: &Aim) -> physics::Pose {
        let body = self.sandbox.limb(aim).zip(self.sandbox.world.as_ref());
        let pose = body.and_then(|(body, world)| world.pose(body));
        (pose.or_else(|| self.networked_pose(aim.entity))).unwrap_or_default()
    }

    /// A point that was aimed at, in its limb's space.
    pub(super) fn local(&self, aim: &Aim) -> Vec3 {
        self.pose_of(aim).inverse() * aim.position
    }

    pub(super) fn remove_constraint(&mut self, id: u32) {
        self.sandbox.constraints.limits.remove(&id);
        let Some(constraint) = self.sandbox.constraints.all.remove(&id) else {
            return;
        };
        self.sandbox.forget(Made::Constraint(id));
        if let Some(world) = self.physics() {
            constraint.joint.inspect(|it| world.part(*it));
            constraint.ghosts.inspect(|it| world.ignore(*it, false));
        }
        if let Some(rope) = constraint.rope {
            self.entities[rope] = None;
        }
    }

    /// Those of one kind, or all, that hold an entity. False if there were none.
    pub(super) fn remove_constraints(&mut self, entity: usize, kind: Option<Kind>) -> bool {
        let holds = |it: &Constraint| {
            it.entities.contains(&entity) && kind.is_none_or(|kind| kind == it.kind)
        };
        let all = self.sandbox.constraints.all.iter();
        let ids: Vec<u32> = all.filter(|(_, it)| holds(it)).map(|(id, _)| *id).collect();
        ids.iter().for_each(|&id| self.remove_constraint(id));
        !ids.is_empty()
    }

    pub(super) fn break_constraints(&mut self) {
        let constraints = &self.sandbox.constraints;
        let strain = |id| {
            self.sandbox
                .world
                .as_ref()?
                .strain(constraints.all.get(id)?.joint?)
        };
        let broken = (constraints.limits.iter()).filter(|(id, limit)| strain(id) > Some(**limit));
        for id in Vec::from_iter(broken.map(|(id, _)| *id)) {
            self.remove_constraint(id);
        }
    }
}
