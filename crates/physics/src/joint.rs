//! Joints between two bodies, or between a body and the map.

use std::f32::consts::PI;

use glam::{Quat, Vec3};

use crate::body::within;
use crate::jolt::{self, Pointer};
use crate::pose::{REACH, is_in_reach};
use crate::{Body, Pose, World};

const MAX_JOINTS: usize = 1 << 15;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Joint(u64);

/// How a joint holds. Points and directions are in the world, as the bodies are now.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Link {
    Weld,
    /// Keeps two points from `shortest` to `longest` apart.
    Rope {
        ends: [Vec3; 2],
        shortest: f32,
        longest: f32,
    },
    Axis {
        at: Vec3,
        along: Vec3,
    },
    BallSocket(Vec3),
    /// The second body's origin stays at `rest` in the first's space. It turns from there by `min`
    /// to `max` radians about each axis, against `friction` newton metres.
    Limb {
        rest: Pose,
        min: Vec3,
        max: Vec3,
        friction: Vec3,
    },
}

#[derive(Debug)]
pub(crate) struct Tie {
    jolt: Pointer,
    bodies: [Option<Body>; 2],
}

fn plan(link: Link, bodies: [u32; 2], poses: [Pose; 2]) -> Option<jolt::JointPlan> {
    let shared = |frame: Pose| poses.map(|pose| pose.inverse() * frame);
    let turning = |free: Vec3| (-free * PI, free * PI, Vec3::ZERO);
    let (frames, (min, max, friction)) = match link {
        Link::Weld => {
            let body = usize::from(bodies[1] != jolt::NO_BODY);
            (shared(poses[body]), turning(Vec3::ZERO))
        }
        Link::BallSocket(at) => (shared(Pose::at(at)), turning(Vec3::ONE)),
        Link::Axis { at, along } => {
            let rotation = Quat::from_rotation_arc(Vec3::X, along.try_normalize()?);
            (shared(Pose::new(at, rotation)), turning(Vec3::X))
        }
        Link::Rope {
            ends,
            shortest,
            longest,
        } => {
            ends.into_iter().all(is_in_reach).then_some(())?;
            let longest = within(longest, 0.0, REACH);
            let lengths = [within(shortest, 0.0, longest), longest].map(Vec3::splat);
            let frames = [0, 1].map(|end| poses[end].inverse() * Pose::at(ends[end]));
            (frames, (lengths[0], lengths[1], Vec3::ZERO))
        }
        Link::Limb {
            rest,
            min,
            max,
            friction,
        } => {
            let [min, max] = [min, max].map(|it| it.map(|angle| within(angle, -PI, PI)));
            let friction = friction.map(|it| within(it, 0.0, 1e6));
            (
                [rest, Pose::default()],
                (min.min(max), max.max(min), friction),
            )
        }
    };
    frames
        .into_iter()
        .all(Pose::is_sound)
        .then(|| jolt::JointPlan {
            bodies,
            frames: frames.map(Into::into),
            is_rope: matches!(link, Link::Rope { .. }),
            min,
            max,
            friction,
        })
}

impl World {
    /// Joins two different bodies, where `None` is the map. Neither wakes.
    pub fn join(&mut self, bodies: [Option<Body>; 2], link: Link) -> Option<Joint> {
        (bodies[0] != bodies[1] && self.ties.len() < MAX_JOINTS).then_some(())?;
        let [a, b] = bodies.map(|body| body.map_or(Some(Pose::default()), |it| self.pose(it)));
        let ids = bodies.map(|body| body.map_or(jolt::NO_BODY, |it| it.0));
        let plan = plan(link, ids, [a?, b?])?;
        // SAFETY: the bodies are alive, and outlive the joint. The numbers are checked.
        let jolt = unsafe { jolt::physics_join(self.jolt, &plan) };
        self.joints_made += 1;
        let joint = Joint(self.joints_made);
        self.ties.insert(joint, Tie { jolt, bodies });
        for body in bodies.into_iter().flatten() {
            self.record_mut(body)?.joints.push(joint);
        }
        Some(joint)
    }

    /// Removes a joint, and wakes what it held.
    pub fn part(&mut self, joint: Joint) {
        let Some(tie) = self.ties.remove(&joint) else {
            return;
        };
        // SAFETY: the joint is alive until this call.
        unsafe { jolt::physics_part(self.jolt, tie.jolt) };
        for body in tie.bodies.into_iter().flatten() {
            self.set_awake(body, true);
            if let Some(record) = self.record_mut(body) {
                record.joints.retain(|it| *it != joint);
            }
        }
    }

    /// The force on a joint in the last step, in kilogram units a second squared.
    pub fn strain(&self, joint: Joint) -> Option<f32> {
        let tie = self.ties.get(&joint)?;
        // SAFETY: the joint is alive.
        Some(unsafe { jolt::physics_strain(tie.jolt) } / self.interval)
    }

    /// A body, and then all that joints lead to from it.
    pub fn contraption(&self, body: Body) -> Vec<Body> {
        let mut seen = rustc_hash::FxHashSet::from_iter([body]);
        let (mut found, mut next) = (vec![body], 0);
        while let Some(record) = found.get(next).and_then(|&body| self.record(body)) {
            let others = record.joints.iter().flat_map(|it| self.ties[it].bodies);
            found.extend(others.flatten().filter(|&other| seen.insert(other)));
            next += 1;
        }
        found
    }
}
