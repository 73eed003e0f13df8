//! The shim's records and functions. `shim/` describes them.

use std::ffi::c_void;

use glam::{Quat, Vec3};
use joltc_sys as _;

pub type Pointer = *const c_void;
pub const NO_BODY: u32 = u32::MAX;

#[repr(C)]
#[derive(Default, Clone, Copy)]
pub struct Pose(Vec3, [f32; 4]);

impl From<crate::Pose> for Pose {
    fn from(pose: crate::Pose) -> Self {
        Self(pose.position, pose.rotation.to_array())
    }
}

impl From<Pose> for crate::Pose {
    fn from(Pose(position, rotation): Pose) -> Self {
        Self::new(position, Quat::from_array(rotation))
    }
}

#[repr(C)]
#[derive(Default)]
pub struct Measures {
    pub min: Vec3,
    pub max: Vec3,
    pub center_of_mass: Vec3,
    pub volume: f32,
}

#[repr(C)]
pub struct Properties {
    pub mass: f32,
    pub inertia_scale: f32,
    pub inertia: Vec3,
    pub friction: f32,
    pub elasticity: f32,
    pub damping: f32,
    pub rotation_damping: f32,
    pub gravity: f32,
    pub speed_limit: f32,
    pub spin_limit: f32,
    pub motion: u8,
    pub layer: u8,
}

#[repr(C)]
#[derive(Default)]
pub struct State {
    pub pose: Pose,
    pub velocity: Vec3,
    pub spin: Vec3,
    pub center_of_mass: Vec3,
    pub inertia: Vec3,
    pub is_awake: bool,
}

#[repr(C)]
pub struct JointPlan {
    pub bodies: [u32; 2],
    pub frames: [Pose; 2],
    pub is_rope: bool,
    pub min: Vec3,
    pub max: Vec3,
    pub friction: Vec3,
}

type Judge = extern "C" fn(Pointer, u32, u32) -> bool;

#[rustfmt::skip]
unsafe extern "C" {
    pub fn physics_start() -> bool;

    pub fn physics_hull(points: *const Vec3, count: u32) -> Pointer;
    pub fn physics_sphere(radius: f32) -> Pointer;
    pub fn physics_mesh(triangles: *const [Vec3; 3], count: u32) -> Pointer;
    pub fn physics_compound(pieces: *const Pointer, count: u32) -> Pointer;
    pub fn physics_release(shape: Pointer);
    pub fn physics_measure(shape: Pointer, out: &mut Measures);
    pub fn physics_triangles(shape: Pointer, take: extern "C" fn(*mut c_void, &[Vec3; 3]), taker: *mut c_void);

    pub fn physics_world(bodies: u32, contacts: u32) -> Pointer;
    pub fn physics_end(world: Pointer);
    pub fn physics_step(world: Pointer, seconds: f32, gravity: Vec3, collide: Judge, judge: Pointer, count: &mut u32) -> *const crate::Impact;
    pub fn physics_awake(world: Pointer, count: &mut u32) -> *const crate::Body;
    pub fn physics_ray(world: Pointer, from: Vec3, to: Vec3, out: &mut crate::Hit) -> bool;

    pub fn physics_add(world: Pointer, shape: Pointer, pose: &Pose, properties: &Properties) -> u32;
    pub fn physics_configure(world: Pointer, body: u32, properties: &Properties);
    pub fn physics_remove(world: Pointer, body: u32);
    pub fn physics_state(world: Pointer, body: u32, out: &mut State);
    pub fn physics_place(world: Pointer, body: u32, pose: &Pose, wakes_others: bool);
    pub fn physics_wake(world: Pointer, body: u32, is_awake: bool);
    pub fn physics_move(world: Pointer, body: u32, velocity: Vec3, spin: Vec3);
    pub fn physics_response(world: Pointer, body: u32, impulse: &mut Vec3, angular: &mut Vec3);
    pub fn physics_float(world: Pointer, body: u32, surface: f32, buoyancy: f32, seconds: f32);
    pub fn physics_overlaps(world: Pointer, body: u32, take: extern "C" fn(*mut c_void, u32), taker: *mut c_void);

    pub fn physics_join(world: Pointer, plan: &JointPlan) -> Pointer;
    pub fn physics_part(world: Pointer, joint: Pointer);
    pub fn physics_strain(joint: Pointer) -> f32;
}
