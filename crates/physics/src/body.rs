//! Rigid bodies: adding, describing, moving and removing them.

use std::ffi::c_void;

use formats::surfaces::Surface;
use glam::Vec3;

use crate::pose::is_in_reach;
use crate::{Joint, Pose, Shape, World, jolt};

/// Jolt keeps a body's place in the low bits of its id, and a count of that place's uses above.
const PLACE_BITS: u32 = 23;
/// No speed, spin or impulse is larger, so that squares stay finite.
const HUGE: f32 = 1e12;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Body(pub(crate) u32);

impl Body {
    pub(crate) fn place(self) -> usize {
        (self.0 & ((1 << PLACE_BITS) - 1)) as usize
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Motion {
    Frozen = 0,
    /// It moves as it is told, and nothing stops it.
    Driven = 1,
    Free = 2,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layer {
    /// Never moves, whatever its [`Motion`].
    Map = 0,
    Prop = 1,
    /// Passes through the debris of other owners.
    Debris = 2,
    /// Passes through everything.
    Ghost = 3,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Properties {
    /// In kilograms.
    pub mass: f32,
    pub inertia_scale: f32,
    /// About its own axes, in kilogram square metres. Zero leaves it to the shape.
    pub inertia: Vec3,
    pub friction: f32,
    pub elasticity: f32,
    pub damping: f32,
    pub rotation_damping: f32,
    /// Multiplies what the air takes of its speed and of its spin.
    pub drag: [f32; 2],
    pub has_gravity: bool,
    /// How hard water lifts it, where 1 just carries its weight.
    pub buoyancy: f32,
    pub motion: Motion,
    pub layer: Layer,
    /// Whatever the caller knows it by. The limbs of a ragdoll share one.
    pub owner: u32,
}

impl Default for Properties {
    fn default() -> Self {
        Self {
            mass: 1.0,
            inertia_scale: 1.0,
            inertia: Vec3::ZERO,
            friction: 0.8,
            elasticity: 0.25,
            damping: 0.0,
            rotation_damping: 0.0,
            drag: [1.0; 2],
            has_gravity: true,
            buoyancy: 0.5,
            motion: Motion::Free,
            layer: Layer::Prop,
            owner: 0,
        }
    }
}

/// Clamps, taking the low end for what is not a number.
pub(crate) fn within(value: f32, low: f32, high: f32) -> f32 {
    value.max(low).min(high)
}

impl Properties {
    pub fn made_of(self, surface: &Surface) -> Self {
        let has_density = surface.density > 0.0;
        Self {
            friction: surface.friction,
            elasticity: surface.elasticity,
            buoyancy: if has_density {
                1000.0 / surface.density
            } else {
                self.buoyancy
            },
            ..self
        }
    }

    fn checked(self, shape: &Shape) -> Self {
        let is_fixed = shape.is_mesh || self.layer == Layer::Map;
        Self {
            mass: within(self.mass, 0.1, 50_000.0),
            inertia_scale: within(self.inertia_scale, 0.5, 100.0),
            inertia: self.inertia.map(|it| within(it, 0.0, 1e9)),
            friction: within(self.friction, 0.0, 100.0),
            elasticity: within(self.elasticity, 0.0, 1000.0),
            damping: within(self.damping, 0.0, 1000.0),
            rotation_damping: within(self.rotation_damping, 0.0, 1000.0),
            drag: self.drag.map(|it| within(it, 0.0, 1000.0)),
            buoyancy: within(self.buoyancy, 0.0, 4.0),
            motion: if is_fixed {
                Motion::Frozen
            } else {
                self.motion
            },
            ..self
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct State {
    pub pose: Pose,
    pub velocity: Vec3,
    /// About the world's axes.
    pub spin: Vec3,
    pub center_of_mass: Vec3,
    /// As in [`Properties`].
    pub inertia: Vec3,
    pub is_awake: bool,
}

#[derive(Debug)]
pub(crate) struct Record {
    pub body: Body,
    pub shape: Shape,
    pub properties: Properties,
    /// Before and after the last step.
    pub poses: [Pose; 2],
    pub joints: Vec<Joint>,
    /// The bodies that it passes through, once for each reason.
    pub ignored: Vec<Body>,
    pub is_listed: bool,
}

fn is_usable(vectors: [Vec3; 2]) -> bool {
    vectors
        .iter()
        .all(|it| it.abs().cmple(Vec3::splat(HUGE)).all())
}

impl World {
    fn for_jolt(&self, properties: &Properties) -> jolt::Properties {
        jolt::Properties {
            mass: properties.mass,
            inertia_scale: properties.inertia_scale,
            inertia: properties.inertia,
            friction: properties.friction,
            elasticity: properties.elasticity,
            damping: properties.damping + 0.02 * properties.drag[0],
            rotation_damping: properties.rotation_damping + 0.2 * properties.drag[1],
            gravity: f32::from(properties.has_gravity),
            speed_limit: self.speed_limits[0],
            spin_limit: self.speed_limits[1],
            motion: properties.motion as u8,
            layer: properties.layer as u8,
        }
    }

    pub(crate) fn record(&self, body: Body) -> Option<&Record> {
        let record = self.records.get(body.place())?.as_ref();
        record.filter(|record| record.body == body)
    }

    pub(crate) fn record_mut(&mut self, body: Body) -> Option<&mut Record> {
        let record = self.records.get_mut(body.place())?.as_mut();
        record.filter(|record| record.body == body)
    }

    /// Adds a body, asleep. `None` if the world is full or the pose is not sound.
    pub fn add(&mut self, shape: &Shape, pose: Pose, properties: Properties) -> Option<Body> {
        let is_thing = properties.layer != Layer::Map;
        (pose.is_sound() && (self.room > 0 || !is_thing)).then_some(())?;
        let properties = properties.checked(shape);
        let (place, settings) = (pose.into(), self.for_jolt(&properties));
        // SAFETY: the numbers are checked, and the body takes its own reference to the shape.
        let id = unsafe { jolt::physics_add(self.jolt, shape.pointer(), &place, &settings) };
        let body = (id != jolt::NO_BODY).then_some(Body(id))?;
        self.room -= usize::from(is_thing);
        let count = self.records.len().max(body.place() + 1);
        self.records.resize_with(count, || None);
        self.records[body.place()] = Some(Record {
            body,
            shape: shape.clone(),
            properties,
            poses: [pose; 2],
            joints: Vec::new(),
            ignored: Vec::new(),
            is_listed: false,
        });
        Some(body)
    }

    /// Its joints go with it, and what touched it wakes.
    pub fn remove(&mut self, body: Body) {
        while let Some(&joint) = self.record(body).and_then(|it| it.joints.last()) {
            self.part(joint);
        }
        while let Some(&other) = self.record(body).and_then(|it| it.ignored.last()) {
            self.ignore([body, other], false);
        }
        if let Some(record) = self.record(body) {
            self.room += usize::from(record.properties.layer != Layer::Map);
            self.records[body.place()] = None;
            // SAFETY: the body is alive, and no joint holds it.
            unsafe { jolt::physics_remove(self.jolt, body.0) };
        }
    }

    pub fn shape(&self, body: Body) -> Option<&Shape> {
        Some(&self.record(body)?.shape)
    }

    pub fn properties(&self, body: Body) -> Option<Properties> {
        Some(self.record(body)?.properties)
    }

    /// Changes a body's properties. None joins or leaves [`Layer::Map`].
    pub fn configure(&mut self, body: Body, change: impl FnOnce(&mut Properties)) {
        let Some(record) = self.record_mut(body) else {
            return;
        };
        let mut properties = record.properties;
        change(&mut properties);
        if properties.layer == Layer::Map || record.properties.layer == Layer::Map {
            properties.layer = record.properties.layer;
        }
        record.properties = properties.checked(&record.shape);
        let properties = record.properties;
        // SAFETY: the body is alive, and the numbers are checked.
        unsafe { jolt::physics_configure(self.jolt, body.0, &self.for_jolt(&properties)) };
    }

    /// Makes two bodies pass through each other, or takes one such reason away.
    pub fn ignore(&mut self, [a, b]: [Body; 2], is_ignored: bool) {
        if self.record(a).and(self.record(b)).is_none() {
            return;
        }
        for (body, other) in [(a, b), (b, a)] {
            if let Some(Record { ignored, .. }) = self.record_mut(body) {
                match ignored.iter().position(|it| *it == other) {
                    _ if is_ignored => ignored.push(other),
                    Some(at) => drop(ignored.swap_remove(at)),
                    None => {}
                }
            }
        }
    }

    pub fn state(&self, body: Body) -> Option<State> {
        self.record(body)?;
        let mut state = jolt::State::default();
        // SAFETY: the body is alive.
        unsafe { jolt::physics_state(self.jolt, body.0, &mut state) };
        Some(State {
            pose: state.pose.into(),
            velocity: state.velocity,
            spin: state.spin,
            center_of_mass: state.center_of_mass,
            inertia: state.inertia,
            is_awake: state.is_awake,
        })
    }

    pub fn pose(&self, body: Body) -> Option<Pose> {
        Some(self.record(body)?.poses[1])
    }

    /// Puts a body somewhere at once. It goes on sleeping if it was.
    pub fn place(&mut self, body: Body, pose: Pose) {
        if let Some(record) = self.record_mut(body).filter(|_| pose.is_sound()) {
            record.poses = [pose; 2];
            // SAFETY: the body is alive, and the pose is sound.
            unsafe { jolt::physics_place(self.jolt, body.0, &pose.into(), true) };
            self.list(body);
        }
    }

    pub fn set_awake(&mut self, body: Body, is_awake: bool) {
        if self.record(body).is_some() {
            // SAFETY: the body is alive.
            unsafe { jolt::physics_wake(self.jolt, body.0, is_awake) };
        }
    }

    /// This and the impulses below wake the body, unless it is frozen.
    pub fn set_velocity(&mut self, body: Body, velocity: Vec3, spin: Vec3) {
        let moves = self
            .properties(body)
            .is_some_and(|it| it.motion != Motion::Frozen);
        if moves && is_usable([velocity, spin]) {
            self.set_awake(body, true);
            // SAFETY: the body is alive and not frozen, and the numbers are checked.
            unsafe { jolt::physics_move(self.jolt, body.0, velocity, spin) };
        }
    }

    /// The velocity and spin that an impulse and an angular impulse would add.
    pub fn response(&self, body: Body, mut impulse: Vec3, mut angular: Vec3) -> Option<[Vec3; 2]> {
        (self.properties(body)?.layer != Layer::Map && is_usable([impulse, angular])).then(|| {
            // SAFETY: the body is alive and has a mass.
            unsafe { jolt::physics_response(self.jolt, body.0, &mut impulse, &mut angular) };
            [impulse, angular]
        })
    }

    fn strike(&mut self, body: Body, impulse: Vec3, angular: Vec3) -> Option<()> {
        (self.properties(body)?.motion == Motion::Free).then_some(())?;
        let (state, [velocity, spin]) = (self.state(body)?, self.response(body, impulse, angular)?);
        self.set_velocity(body, state.velocity + velocity, state.spin + spin);
        Some(())
    }

    /// An impulse, in kilogram units a second, at a point of the world or at the centre of mass.
    pub fn push(&mut self, body: Body, impulse: Vec3, at: Option<Vec3>) {
        let center = self.state(body).unwrap_or_default().center_of_mass;
        let lever = at.map_or(Vec3::ZERO, |at| at - center);
        self.strike(body, impulse, lever.cross(impulse));
    }

    /// An angular impulse about the world's axes, in kilogram square units a second.
    pub fn twist(&mut self, body: Body, angular: Vec3) {
        self.strike(body, Vec3::ZERO, angular);
    }

    /// Pushes every body near `center` away from it; the nearer, the harder.
    pub fn blast(&mut self, center: Vec3, radius: f32, impulse: f32) {
        for place in (0..self.records.len()).filter(|_| is_in_reach(center)) {
            if let Some(record) = &self.records[place] {
                let away = record.poses[1] * record.shape.center_of_mass() - center;
                let strength = (1.0 - away.length() / radius) * impulse;
                // A light thing catches little of a blast.
                let caught = strength.min(record.properties.mass * 1000.0);
                if strength > 0.0 && radius > 0.0 {
                    self.push(record.body, away.normalize_or(Vec3::Z) * caught, None);
                }
            }
        }
    }

    /// Gives a body the velocity that takes it to `goal` in so many seconds.
    pub fn steer(&mut self, body: Body, goal: Pose, seconds: f32) {
        if let Some(Record { shape, poses, .. }) = self.record(body) {
            let way = goal * shape.center_of_mass() - poses[1] * shape.center_of_mass();
            let turn = goal.rotation * poses[1].rotation.conjugate();
            let turn = if turn.w < 0.0 { -turn } else { turn };
            self.set_velocity(body, way / seconds, turn.to_scaled_axis() / seconds);
        }
    }

    /// The bodies that this one is well inside. Of the map, only what has been needed counts.
    pub fn overlaps(&self, body: Body) -> Vec<Body> {
        extern "C" fn take(list: *mut c_void, id: u32) {
            // SAFETY: it is the list below.
            unsafe { &mut *list.cast::<Vec<Body>>() }.push(Body(id));
        }
        let mut list = Vec::<Body>::new();
        if self.shape(body).is_some_and(|shape| !shape.is_mesh) {
            // SAFETY: the body is alive, and convex or made of convex pieces.
            unsafe { jolt::physics_overlaps(self.jolt, body.0, take, (&raw mut list).cast()) };
        }
        list.sort_unstable();
        list.dedup();
        list
    }
}
