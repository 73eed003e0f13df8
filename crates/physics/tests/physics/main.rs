//! Bodies, joints and ragdolls, against figures from mechanics and other people's models.

mod bad_input;
mod bodies;
#[cfg(target_arch = "x86_64")]
mod old_processor;
mod ragdolls;

use collision::{Bounds, Contents, SurfaceFlags, WorldBuilder};
use glam::{Vec3, vec3};
use physics::{Body, Pose, Properties, Shape, World};

const STEP: f32 = 0.015;

/// A floor at height 0, with water up to 100 beyond x = 1000.
fn yard() -> collision::World {
    let mut builder = WorldBuilder::default();
    let surface = builder.surface("floor", SurfaceFlags::empty());
    let floor = Bounds::new(vec3(-8e3, -8e3, -16.0), vec3(8e3, 8e3, 0.0));
    builder.add_box(floor, Contents::SOLID, surface);
    let pool = Bounds::new(vec3(1e3, -500.0, 0.0), vec3(2e3, 500.0, 100.0));
    builder.add_box(pool, Contents::WATER, surface);
    builder.build()
}

fn world() -> World {
    World::new(1024, STEP).unwrap()
}

/// A cube of 16 units and 10 kilograms, awake.
fn cube(world: &mut World, at: Vec3) -> Body {
    let shape = Shape::cuboid(Bounds::new(Vec3::splat(-8.0), Vec3::splat(8.0))).unwrap();
    let body = world
        .add(&shape, Pose::at(at), Properties::default())
        .unwrap();
    world.configure(body, |it| it.mass = 10.0);
    world.set_awake(body, true);
    body
}

fn run(world: &mut World, map: &collision::World, seconds: f32) {
    (0..(seconds / STEP).round() as u32).for_each(|_| world.step(map));
}

fn at(world: &World, body: Body) -> Vec3 {
    world.pose(body).unwrap().position
}

#[track_caller]
fn near(got: f32, wanted: f32, tolerance: f32) {
    assert!((got - wanted).abs() <= tolerance, "{got} is not {wanted}");
}
