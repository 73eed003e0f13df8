//! The client's bodies. Lua names one by its entity's handle, its generation and its limb.

use collision::{Bounds, Form, Solid, Solids, Space};
use formats::keyvalues::KeyValues;
use game::{Build, EntityHandle};
use glam::Vec3;
use physics::{Body, Layer, Motion, Pose, Properties, Shape, State, World};

use super::Library;
use super::entity::{handle, push_vector};
use crate::vm::{Call, Outcome};

const GONE: &str = "Tried to use a NULL physics object!";
/// Scripts measure inertia and torque with metres, and all else with units.
const SQUARE_METRES: f32 = 0.0254 * 0.0254;

#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("engine.bodies", bodies),
    ("engine.give_model_body", |call| give(call, Some(Build::Model))),
    ("engine.give_sphere_body", |call| give(call, Shape::sphere(call.floats::<1>(2)?[0]).map(Build::Shape))),
    ("engine.give_box_body", |call| give(call, Shape::cuboid(bounds(call, 2)?).map(Build::Shape))),
    ("engine.give_hull_body", |call| give(call, hulls(call.bytes(2)?, call.bytes(3)?).map(Build::Shape))),
    ("engine.give_mesh_body", |call| give(call, mesh(call.bytes(2)?).map(Build::Shape))),
    ("engine.destroy_bodies", |call| handle(call).map(|it| call.game.destroy_bodies(it))),
    ("engine.make_shadow", |call| handle(call).map(|it| _ = call.game.make_shadow(it))),

    ("engine.body_position", |call| read(call, |it| it.pose.position)),
    ("engine.body_angles", |call| read(call, |it| it.pose.angles())),
    ("engine.body_velocity", |call| read(call, |it| it.velocity)),
    ("engine.body_spin", |call| read(call, |it| it.spin.map(f32::to_degrees))),
    ("engine.body_center", |call| read(call, |it| it.center_of_mass)),
    ("engine.body_inertia", |call| read(call, |it| it.inertia)),
    ("engine.body_to_world", |call| call.vector(4).and_then(|way| read(call, |it| it.pose.rotation * way))),
    ("engine.body_to_local", |call| call.vector(4).and_then(|way| read(call, |it| it.pose.rotation.conjugate() * way))),
    ("engine.body_is_awake", |call| state(call).and_then(|it| call.push_bool(it.is_awake))),
    ("engine.body_is_penetrating", |call| with(call, |world, body| world.overlaps(body)).and_then(|it| call.push_bool(!it.is_empty()))),
    ("engine.body_measures", measures),
    ("engine.body_triangles", triangles),
    ("engine.body_limb", limb),
    ("engine.body_property", property),
    ("engine.body_response", response),

    ("engine.wake_body", |call| { let is_awake = call.is_true(4); with(call, |world, body| world.set_awake(body, is_awake)) }),
    ("engine.place_body", |call| pose(call, 4).and_then(|pose| with(call, |world, body| world.place(body, pose)))),
    ("engine.steer_body", steer),
    ("engine.move_body", set_velocity),
    ("engine.push_body", push),
    ("engine.twist_body", |call| torque(call, 4).and_then(|by| with(call, |world, body| world.twist(body, by)))),
    ("engine.set_body_inertia", |call| call.vector(4).and_then(|to| with(call, |world, body| world.configure(body, |it| it.inertia = to)))),
    ("engine.set_body_surface", set_surface),
    ("engine.collision", collision),

    ("engine.gravity", |call| push_vector(call, call.game.gravity())),
    ("engine.set_gravity", |call| call.vector(1).map(|to| _ = call.game.physics().map(|it| it.gravity = Some(to)))),
    ("engine.pause_physics", |call| { let is_paused = call.is_true(1); call.game.physics().into_iter().for_each(|it| it.is_paused = is_paused); Ok(()) }),
    ("engine.limit_speeds", |call| call.floats(1).map(|[speed, spin]| _ = call.game.need_bodies().map(|it| it.set_speed_limits(speed, spin.to_radians())))),
    ("engine.add_surfaces", add_surfaces),

    ("engine.limb_bones", limb_bones),
    ("engine.create_ragdoll", |call| { let made = call.game.create_ragdoll(&call.text(1)?); push_handle(call, made) }),
    ("engine.become_ragdoll", |call| { let made = call.game.become_ragdoll(handle(call)?); push_handle(call, made) }),
    ("engine.is_ragdoll", |call| call.push_bool(handle(call).is_ok_and(|it| call.game.is_ragdoll(it)))),
    ("engine.ragdoll_owner", |call| push_handle(call, call.game.ragdoll_owner(handle(call)?))),
    ("engine.take_death", |call| call.game.take_death().into_iter().flatten().try_for_each(|it| call.push_number(it.0))),
    ("engine.remove_ragdolls", |call| { call.game.remove_ragdolls(); Ok(()) }),
    ("engine.break_model", break_model),
    ("engine.trace_solid", trace_solid),
];

fn push_handle(call: &Call<'_>, handle: Option<EntityHandle>) -> Outcome {
    handle.map_or(Ok(()), |it| call.push_number(it.0))
}

fn bounds(call: &Call<'_>, first: i32) -> Outcome<Bounds> {
    Ok(Bounds::around([
        call.vector(first)?,
        call.vector(first + 3)?,
    ]))
}

fn pose(call: &Call<'_>, first: i32) -> Outcome<Pose> {
    Ok(Pose::with_angles(
        call.vector(first)?,
        call.vector(first + 3)?,
    ))
}

fn torque(call: &Call<'_>, first: i32) -> Outcome<Vec3> {
    Ok(call.vector(first)?.map(f32::to_radians) / SQUARE_METRES)
}

/// Lists travel as strings of 32-bit floats.
fn floats(bytes: &[u8]) -> impl Iterator<Item = f32> {
    bytes.as_chunks().0.iter().copied().map(f32::from_ne_bytes)
}

fn points(bytes: &[u8]) -> Vec<Vec3> {
    let floats: Vec<f32> = floats(bytes).collect();
    floats
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(Vec3::from_array)
        .collect()
}

fn hulls(all: &[u8], counts: &[u8]) -> Option<Shape> {
    let mut rest = &points(all)[..];
    Shape::hulls(floats(counts).map_while(|count| rest.split_off(..count as usize)))
}

/// Scripts wind triangles clockwise.
fn mesh(corners: &[u8]) -> Option<Shape> {
    Shape::mesh(
        points(corners)
            .as_chunks()
            .0
            .iter()
            .map(|&[a, b, c]| [a, c, b]),
    )
}

fn give(call: &mut Call<'_>, build: Option<Build>) -> Outcome {
    let entity = handle(call)?;
    let body = build.and_then(|build| call.game.give_body(entity, build));
    call.push_bool(body.is_some())
}

/// Their generation and their count.
fn bodies(call: &mut Call<'_>) -> Outcome {
    let entity = handle(call)
        .ok()
        .filter(|&it| call.game.entity(it).is_some());
    let found = entity.and_then(|entity| call.game.physics()?.bodies_of(entity));
    let numbers = found.map(|(bodies, generation)| [generation, bodies.len() as u32]);
    numbers
        .into_iter()
        .flatten()
        .try_for_each(|it| call.push_number(it))
}

fn with<T>(call: &mut Call<'_>, act: impl FnOnce(&mut World, Body) -> T) -> Outcome<T> {
    let (entity, generation, limb) = (
        handle(call).or(Err(GONE))?,
        call.number(2)?,
        call.number(3)?,
    );
    let found = call.game.physics().and_then(|it| it.bodies_of(entity));
    let body = found
        .filter(|it| it.1 == generation as u32)
        .and_then(|it| it.0.get(limb as usize));
    let body = *body.ok_or(GONE)?;
    Ok(act(call.game.bodies().ok_or(GONE)?, body))
}

fn state(call: &mut Call<'_>) -> Outcome<State> {
    Ok(with(call, |world, body| world.state(body))?.ok_or(GONE)?)
}

fn shape(call: &mut Call<'_>) -> Outcome<Shape> {
    Ok(with(call, |world, body| world.shape(body).cloned())?.ok_or(GONE)?)
}

fn read(call: &mut Call<'_>, part: impl Fn(State) -> Vec3) -> Outcome {
    let vector = part(state(call)?);
    push_vector(call, vector)
}

/// Its volume, and the corners of its box.
fn measures(call: &mut Call<'_>) -> Outcome {
    let shape = shape(call)?;
    call.push_number(shape.volume())?;
    push_vector(call, shape.bounds().min)?;
    push_vector(call, shape.bounds().max)
}

/// A list of corners for each piece.
fn triangles(call: &mut Call<'_>) -> Outcome {
    shape(call)?.triangles().try_for_each(|piece| {
        let floats = piece
            .into_iter()
            .flat_map(|[a, b, c]| [a, c, b])
            .flat_map(|it| it.to_array());
        call.push_packed(floats)
    })
}

/// Its name and surface, if it is a model's.
fn limb(call: &mut Call<'_>) -> Outcome {
    state(call)?;
    let (entity, number) = (handle(call)?, call.number(3)? as usize);
    let model = call.game.physics().and_then(|it| it.model_of(entity));
    let limb = model.and_then(|it| it.limbs.get(number));
    let texts = limb.map(|it| [it.name.clone(), it.surface.clone()]);
    texts.iter().flatten().try_for_each(|it| call.push_text(it))
}

/// Reads the property that is named, after setting it if there is a value. Switches are 0 or 1.
fn property(call: &mut Call<'_>) -> Outcome {
    fn swap(it: &mut Properties, name: &str, value: Option<f32>) -> f32 {
        let number = match name {
            "mass" => &mut it.mass,
            "damping" => &mut it.damping,
            "rotation_damping" => &mut it.rotation_damping,
            "drag" => &mut it.drag[0],
            "spin_drag" => &mut it.drag[1],
            "buoyancy" => &mut it.buoyancy,
            _ => {
                match (name, value.map(|it| it != 0.0)) {
                    ("gravity", Some(is_on)) => it.has_gravity = is_on,
                    ("motion", Some(is_on)) => {
                        it.motion = if is_on { Motion::Free } else { Motion::Frozen }
                    }
                    ("collisions", Some(false)) => it.layer = Layer::Ghost,
                    ("collisions", Some(true)) if it.layer == Layer::Ghost => {
                        it.layer = Layer::Prop
                    }
                    _ => {}
                }
                return f32::from(match name {
                    "gravity" => it.has_gravity,
                    "motion" => it.motion != Motion::Frozen,
                    _ => it.layer != Layer::Ghost,
                });
            }
        };
        *number = value.unwrap_or(*number);
        *number
    }
    let (name, value) = (call.text(4)?, call.optional(5)?.map(|[it]| it));
    let properties = with(call, |world, body| {
        if value.is_some() {
            world.configure(body, |it| _ = swap(it, &name, value));
        }
        world.properties(body)
    })?;
    call.push_number(swap(&mut properties.ok_or(GONE)?, &name, None))
}

/// The spin that a torque would add, in degrees a second.
fn response(call: &mut Call<'_>) -> Outcome {
    let torque = torque(call, 4)?;
    let changes = with(call, |world, body| world.response(body, Vec3::ZERO, torque))?;
    push_vector(call, changes.unwrap_or_default()[1].map(f32::to_degrees))
}

fn steer(call: &mut Call<'_>) -> Outcome {
    let (goal, [seconds]) = (pose(call, 4)?, call.floats(10)?);
    with(call, |world, body| world.steer(body, goal, seconds))
}

fn set_velocity(call: &mut Call<'_>) -> Outcome {
    let (velocity, spin) = (call.vector(4)?, call.vector(7)?.map(f32::to_radians));
    with(call, |world, body| world.set_velocity(body, velocity, spin))
}

/// A heavy body takes more than a coordinate can be.
fn push(call: &mut Call<'_>) -> Outcome {
    let impulse = glam::dvec3(call.number(4)?, call.number(5)?, call.number(6)?).as_vec3();
    let at = call.optional(7)?.map(Vec3::from);
    with(call, |world, body| world.push(body, impulse, at))
}

/// Says whether there is such a surface.
fn set_surface(call: &mut Call<'_>) -> Outcome {
    let name = call.text(4)?;
    let surface = call
        .game
        .body_surfaces()
        .and_then(|it| it.get(&name).cloned());
    with(call, |world, body| {
        surface
            .as_ref()
            .inspect(|surface| world.configure(body, |it| *it = it.made_of(surface)));
    })?;
    call.push_bool(surface.is_some())
}

fn add_surfaces(call: &mut Call<'_>) -> Outcome {
    let file = KeyValues::parse(call.bytes(1)?);
    let file = file.map_err(|error| format!("bad argument #1 (not surface data: {error})"))?;
    call.game
        .body_surfaces()
        .into_iter()
        .for_each(|it| it.add(&file));
    Ok(())
}

/// Nothing past the last; false for a side that is not an entity of ours.
fn collision(call: &mut Call<'_>) -> Outcome {
    match call.game.collision(call.number(1)? as usize) {
        Some(Some(it)) => {
            [it.entity.0, it.limb as u32, it.other.0]
                .into_iter()
                .try_for_each(|it| call.push_number(it))?;
            call.push_number(it.speed)?;
            push_vector(call, it.position)?;
            push_vector(call, it.normal)
        }
        Some(None) => call.push_bool(false),
        None => Ok(()),
    }
}

/// The bone of each of a model's solids.
fn limb_bones(call: &mut Call<'_>) -> Outcome {
    let model = call.game.physics_model(&call.text(1)?);
    let mut limbs = model.iter().flat_map(|it| &it.limbs);
    limbs.try_for_each(|limb| call.push_number(limb.bone.unwrap_or(0) as u32))
}

fn break_model(call: &mut Call<'_>) -> Outcome {
    let (model, origin, angles, velocity) = (
        call.text(1)?,
        call.vector(2)?,
        call.vector(5)?,
        call.vector(8)?,
    );
    let count = call.game.break_model(&model, origin, angles, velocity);
    call.push_number(count as u32)
}

/// Sweeps a box against a posed solid: that of a model's limb, or, without a model, a box. Gives the
/// fraction, end and normal of a hit.
fn trace_solid(call: &mut Call<'_>) -> Outcome {
    let (place, start, end, hull) = (
        pose(call, 1)?,
        call.vector(7)?,
        call.vector(10)?,
        bounds(call, 13)?,
    );
    let form = match call.is_true(19) {
        true => {
            let (model, limb) = (
                call.game.physics_model(&call.text(19)?),
                call.number(20)? as usize,
            );
            let limb = model.as_ref().and_then(|it| it.limbs.get(limb));
            Form::Shape(
                limb.ok_or("Tried to use invalid PhysCollide!")?
                    .outline()
                    .clone(),
            )
        }
        false => Form::Box(bounds(call, 20)?),
    };
    let mut solids = Solids::default();
    solids.set(
        1,
        Some(Solid {
            rotation: place.rotation,
            ..Solid::new(form, place.position)
        }),
    );
    let nothing = collision::World::default();
    let space = Space {
        solids: Some(&solids),
        ..Space::from(&nothing)
    };
    let trace = space.trace_hull(start, end, hull, collision::mask::SOLID);
    if trace.hit() {
        call.push_number(trace.fraction)?;
        push_vector(call, trace.end)?;
        push_vector(call, trace.normal)?;
    }
    Ok(())
}
