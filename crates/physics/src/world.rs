//! A world of bodies, and time in it.

use std::collections::BTreeMap;

use collision::Space;
use glam::Vec3;

use crate::body::{Record, within};
use crate::joint::Tie;
use crate::jolt::{self, Pointer};
use crate::pose::is_in_reach;
use crate::{Body, Joint, Layer, Motion, Pose, Unavailable, map};

const MAX_CAPACITY: usize = 1 << 15;
/// Besides its capacity, a world has room for this many parts of the map.
const MAP_BODIES: usize = 1 << 15;
/// Beyond four contacts for each body, things sink into each other.
const CONTACTS_PER_BODY: usize = 4;
/// Time lost to a longer stall is not made up for.
const MAX_STEPS: f32 = 4.0;

/// Two bodies have met.
#[derive(Debug, Clone, Copy, PartialEq)]
#[repr(C)]
pub struct Impact {
    pub bodies: [Body; 2],
    pub position: Vec3,
    /// From the first body towards the second.
    pub normal: Vec3,
    pub speed: f32,
}

#[derive(Debug, Clone, Copy, PartialEq)]
#[repr(C)]
pub struct Hit {
    pub body: Body,
    pub fraction: f32,
    pub normal: Vec3,
}

#[derive(Debug)]
pub struct World {
    pub(crate) jolt: Pointer,
    /// By [`Body::place`].
    pub(crate) records: Vec<Option<Record>>,
    pub(crate) room: usize,
    pub(crate) ties: BTreeMap<Joint, Tie>,
    pub(crate) joints_made: u64,
    pub(crate) loaded: map::Loaded,
    pub(crate) interval: f32,
    pub(crate) speed_limits: [f32; 2],
    gravity: Vec3,
    /// The time that no step has covered yet.
    owed: f32,
    moved: Vec<Body>,
    /// Those of `moved` that are to be listed once more, since they are not yet shown at rest.
    unsettled: Vec<Body>,
    impacts: Vec<Impact>,
}

// SAFETY: Jolt keeps nothing of a world in a thread, and nothing else points into it.
unsafe impl Send for World {}

impl World {
    /// An empty world for up to `capacity` bodies, that moves `interval` seconds at a step.
    pub fn new(capacity: usize, interval: f32) -> Result<Self, Unavailable> {
        crate::start()?;
        let room = capacity.min(MAX_CAPACITY);
        let contacts = (room * CONTACTS_PER_BODY).clamp(1024, 1 << 15);
        Ok(Self {
            // SAFETY: Jolt has started, and the counts are within its limits.
            jolt: unsafe { jolt::physics_world((room + MAP_BODIES) as u32, contacts as u32) },
            records: Vec::new(),
            room,
            ties: BTreeMap::new(),
            joints_made: 0,
            loaded: map::Loaded::default(),
            interval: within(interval, 0.001, 0.05),
            speed_limits: [4000.0, 7200_f32.to_radians()],
            gravity: Vec3::NEG_Z * 600.0,
            owed: 0.0,
            moved: Vec::new(),
            unsettled: Vec::new(),
            impacts: Vec::new(),
        })
    }

    /// How many more bodies fit.
    pub fn room(&self) -> usize {
        self.room
    }

    pub fn set_gravity(&mut self, gravity: Vec3) {
        if is_in_reach(gravity) {
            self.gravity = gravity;
        }
    }

    /// The most speed and spin that any body has.
    pub fn set_speed_limits(&mut self, speed: f32, spin: f32) {
        self.speed_limits = [within(speed, 1.0, 20_000.0), within(spin, 0.1, 1000.0)];
        let all: Vec<Body> = self.records.iter().flatten().map(|it| it.body).collect();
        all.into_iter()
            .for_each(|body| self.configure(body, |_| ()));
    }

    pub fn awake(&self) -> &[Body] {
        let mut count = 0;
        // SAFETY: Jolt's list has that many ids, and changes only in calls that take `&mut self`.
        unsafe {
            let first = jolt::physics_awake(self.jolt, &mut count);
            std::slice::from_raw_parts(first, count as usize)
        }
    }

    /// The bodies that the last [`Self::step`] or [`Self::advance`] moved, or that were placed
    /// before it. Some may be gone.
    pub fn moved(&self) -> &[Body] {
        &self.moved
    }

    /// Of the last [`Self::step`] or [`Self::advance`].
    pub fn impacts(&self) -> &[Impact] {
        &self.impacts
    }

    /// Has a body listed by the next step.
    pub(crate) fn list(&mut self, body: Body) {
        if let Some(record) = self.record_mut(body)
            && !std::mem::replace(&mut record.is_listed, true)
        {
            self.unsettled.push(body);
        }
    }

    /// One step. `map` must be the same each time. Its entities, if it has any, are obstacles.
    pub fn step<'a>(&mut self, map: impl Into<Space<'a>>) {
        self.run(1, map.into());
    }

    /// As many steps as have come due. [`Self::shown`] covers the rest of the time.
    pub fn advance<'a>(&mut self, seconds: f32, map: impl Into<Space<'a>>) {
        self.owed += within(seconds, 0.0, self.interval * MAX_STEPS);
        let steps = (self.owed / self.interval).floor();
        self.owed -= steps * self.interval;
        self.run(steps as u32, map.into());
    }

    /// A body's pose between the last two steps.
    pub fn shown(&self, body: Body) -> Option<Pose> {
        let [before, after] = self.record(body)?.poses;
        Some(before.lerp(after, (self.owed / self.interval).clamp(0.0, 1.0)))
    }

    fn run(&mut self, steps: u32, map: Space) {
        self.impacts.clear();
        for _ in 0..steps {
            self.follow_obstacles(map);
            self.meet_map(map);
            if !self.awake().is_empty() {
                self.simulate();
            }
            self.take_poses();
        }
        self.moved.clone_from(&self.unsettled);
        let records = &mut self.records;
        self.unsettled
            .retain(|body| match &mut records[body.place()] {
                Some(record) if record.body == *body => {
                    record.is_listed = record.poses[0] != record.poses[1];
                    record.is_listed
                }
                _ => false,
            });
    }

    /// Brings in the map around each awake body, and lets its water act.
    fn meet_map(&mut self, map: Space) {
        for at in 0..self.awake().len() {
            let body = self.awake()[at];
            self.list(body);
            let (Some(record), Some(state)) = (self.record(body), self.state(body)) else {
                continue;
            };
            let (properties, radius) = (record.properties, record.shape.radius());
            if properties.motion != Motion::Free {
                continue;
            }
            let travel = state.velocity.length() * self.interval * 2.0;
            self.load_map(map, state.pose.position, radius + travel + 16.0);
            if let Some(surface) = map::water_surface(map.world, state.pose.position, radius) {
                let (lift, seconds) = (properties.buoyancy, self.interval);
                // SAFETY: the body is alive and free, and the numbers are checked.
                unsafe { jolt::physics_float(self.jolt, body.0, surface, lift, seconds) };
            }
        }
    }

    fn simulate(&mut self) {
        extern "C" fn collide(world: Pointer, a: u32, b: u32) -> bool {
            // SAFETY: it is the world below, which does not change during the step.
            let world = unsafe { &*world.cast::<World>() };
            let (Some(a), Some(b)) = (world.record(Body(a)), world.record(Body(b))) else {
                return false;
            };
            let is_debris = [a, b].iter().all(|it| it.properties.layer == Layer::Debris);
            (!is_debris || a.properties.owner == b.properties.owner) && !a.ignored.contains(&b.body)
        }
        let (mut count, this) = (0, (&raw const *self).cast());
        // SAFETY: the numbers are checked, and the shim's list has `count` impacts.
        let impacts = unsafe {
            let (seconds, gravity) = (self.interval, self.gravity);
            let first = jolt::physics_step(self.jolt, seconds, gravity, collide, this, &mut count);
            std::slice::from_raw_parts(first, count as usize)
        };
        self.impacts.extend_from_slice(impacts);
    }

    fn take_poses(&mut self) {
        for at in 0..self.awake().len() {
            self.list(self.awake()[at]);
        }
        for at in 0..self.unsettled.len() {
            let body = self.unsettled[at];
            let (Some(state), Some(before)) = (self.state(body), self.pose(body)) else {
                continue;
            };
            if !state.pose.is_sound() || !(state.velocity + state.spin).is_finite() {
                // It has fallen out of the world, or the solver has failed.
                self.configure(body, |it| it.motion = Motion::Frozen);
                // SAFETY: the body is alive, and its last pose was sound.
                unsafe { jolt::physics_place(self.jolt, body.0, &before.into(), false) };
            }
            if let Some(record) = self.record_mut(body) {
                let after = Some(state.pose).filter(|it| it.is_sound());
                record.poses = [before, after.unwrap_or(before)];
            }
        }
    }

    /// The first prop or debris on a line. The map does not count.
    pub fn ray(&self, from: Vec3, to: Vec3) -> Option<Hit> {
        (is_in_reach(from) && is_in_reach(to) && from != to).then_some(())?;
        let mut hit = Hit {
            body: Body(jolt::NO_BODY),
            fraction: 1.0,
            normal: Vec3::ZERO,
        };
        // SAFETY: the ends are finite.
        unsafe { jolt::physics_ray(self.jolt, from, to, &mut hit) }.then_some(hit)
    }
}

impl Drop for World {
    fn drop(&mut self) {
        // SAFETY: the world is ours, and frees its bodies and joints.
        unsafe { jolt::physics_end(self.jolt) }
    }
}
