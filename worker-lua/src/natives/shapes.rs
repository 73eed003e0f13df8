//! Sprites, quads, beams, boxes, spheres and lines. Each takes a material's id and a colour first.

use std::f32::consts::{PI, TAU};

use glam::{Quat, Vec2, Vec3, vec2};
use shm_protocol::scene::{Mesh, Vertex};

use super::Library;
use super::arguments::said;
use super::material::material;
use crate::vm::{Call, Outcome};

#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("engine.draw_sprite", sprite),
    ("engine.draw_facing_quad", facing_quad),
    ("engine.draw_quad", |call| { let at = |it| call.vector(FIRST + 3 * it); let corners = [at(0)?, at(1)?, at(2)?, at(3)?]; draw(call, false, quad(corners)) }),
    ("engine.draw_line", |call| { let ends = [call.vector(FIRST)?, call.vector(FIRST + 3)?]; draw(call, true, ends.map(point)) }),
    ("engine.draw_box", cuboid),
    ("engine.draw_sphere", sphere),
    ("engine.begin_beam", |call| { call.host.beam.clear(); Ok(()) }),
    ("engine.add_beam", add_beam),
    ("engine.end_beam", end_beam),
];

/// The first argument after the material and the colour.
const FIRST: i32 = 6;
const MOST_STEPS: f32 = 128.0;
const MOST_BEAM_POINTS: usize = 1 << 14;
/// Clockwise from the top left.
pub(super) const SQUARE: [Vec2; 4] = [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y];
const HALVES: [usize; 6] = [0, 1, 2, 0, 2, 3];

fn point(position: Vec3) -> Vertex {
    Vertex {
        position,
        ..Vertex::default()
    }
}

fn quad(corners: [Vec3; 4]) -> [Vertex; 6] {
    let normal = (corners[3] - corners[0]).cross(corners[1] - corners[0]);
    HALVES.map(|at| Vertex {
        normal: normal.normalize_or(Vec3::Z),
        uv: SQUARE[at],
        ..point(corners[at])
    })
}

fn rectangle(center: Vec3, right: Vec3, down: Vec3) -> [Vec3; 4] {
    SQUARE.map(|uv| center + right * (uv.x - 0.5) + down * (uv.y - 0.5))
}

/// The two edges that meet at a quad's first corner, or its two triangles.
fn cell(corners: [Vertex; 4], is_lines: bool) -> impl Iterator<Item = Vertex> {
    let order = if is_lines { &[0, 1, 0, 3][..] } else { &HALVES };
    order.iter().map(move |&at| corners[at])
}

fn draw(
    call: &mut Call<'_>,
    is_lines: bool,
    vertices: impl IntoIterator<Item = Vertex>,
) -> Outcome {
    let color = call.color(2)?;
    let vertices = vertices.into_iter().map(|it| Vertex { color, ..it });
    record(call, is_lines, shm_protocol::spare::collect(vertices))
}

fn record(call: &mut Call<'_>, is_lines: bool, vertices: Vec<Vertex>) -> Outcome {
    let material = material(call)?;
    said((call.game.scene).record_shape(material, Mesh { is_lines, vertices }))
}

/// `(…, centre…, width, height)`.
fn sprite(call: &mut Call<'_>) -> Outcome {
    let ([width, height], center) = (call.floats(FIRST + 3)?, call.vector(FIRST)?);
    let turn = collision::rotation(call.game.lens().camera.angles);
    let corners = rectangle(
        center,
        turn * Vec3::NEG_Y * width,
        turn * Vec3::NEG_Z * height,
    );
    draw(call, false, quad(corners))
}

/// From `centre…, normal…, width, height, degrees`. Unturned, its picture is upside down.
pub(super) fn facing_corners(call: &Call<'_>, first: i32) -> Outcome<[Vec3; 4]> {
    let normal = call.vector(first + 3)?.normalize_or(Vec3::Z);
    let [width, height, degrees] = call.floats(first + 6)?;
    let right = normal.cross(Vec3::Z).normalize_or(Vec3::NEG_Y);
    let right = Quat::from_axis_angle(normal, degrees.to_radians()) * right;
    Ok(rectangle(
        call.vector(first)?,
        right * width,
        right.cross(normal) * height,
    ))
}

fn facing_quad(call: &mut Call<'_>) -> Outcome {
    draw(call, false, quad(facing_corners(call, FIRST)?))
}

/// `(…, is wire, origin…, angles…, least…, most…)`.
fn cuboid(call: &mut Call<'_>) -> Outcome {
    let (is_lines, origin) = (call.is_true(FIRST), call.vector(FIRST + 1)?);
    let turn = collision::rotation(call.vector(FIRST + 4)?);
    let (least, most) = (call.vector(FIRST + 7)?, call.vector(FIRST + 10)?);
    let sides = Vec3::AXES
        .into_iter()
        .flat_map(|axis| [axis, -axis])
        .map(|normal| {
            let down = if normal.z == 0.0 { -Vec3::Z } else { -Vec3::X };
            let corners = rectangle(0.5 + normal / 2.0, normal.cross(down), down);
            corners.map(|it| origin + turn * (least + (most - least) * it))
        });
    match is_lines {
        true => draw(
            call,
            true,
            sides.flat_map(|it| [0, 1, 1, 2, 2, 3, 3, 0].map(|at| point(it[at]))),
        ),
        false => draw(call, false, sides.flat_map(quad)),
    }
}

/// `(…, is wire, centre…, radius, steps around, steps down)`. A negative radius faces inwards.
fn sphere(call: &mut Call<'_>) -> Outcome {
    let (is_lines, center) = (call.is_true(FIRST), call.vector(FIRST + 1)?);
    let [radius, around, down] = call.floats(FIRST + 4)?;
    let steps = vec2(around, down)
        .clamp(Vec2::splat(2.0), Vec2::splat(MOST_STEPS))
        .floor();
    let vertex = move |place: Vec2| {
        let (uv, (sine, cosine)) = (place / steps, (place.y / steps.y * PI).sin_cos());
        let normal = (Vec2::from_angle(uv.x * TAU) * sine).extend(cosine);
        Vertex {
            normal,
            uv,
            ..point(center + normal * radius)
        }
    };
    let places = (0..steps.element_product() as u16).map(f32::from);
    let places = places.map(|it| vec2(it % steps.x, (it / steps.x).floor()));
    let cells = places.flat_map(|it| cell(SQUARE.map(|corner| vertex(it + corner)), is_lines));
    draw(call, is_lines, cells)
}

/// `(red, green, blue, alpha, point…, width, place along the texture)`. The width is kept in `uv.x`.
fn add_beam(call: &mut Call<'_>) -> Outcome {
    if call.host.beam.len() == MOST_BEAM_POINTS {
        return Err("the beam has too many points".into());
    }
    let next = Vertex {
        color: call.color(1)?,
        uv: call.floats(8)?.into(),
        ..point(call.vector(5)?)
    };
    call.host.beam.push(next);
    Ok(())
}

/// `(material)`.
fn end_beam(call: &mut Call<'_>) -> Outcome {
    let to_local = call
        .game
        .scene
        .state()
        .transform
        .unwrap_or_default()
        .inverse();
    let (eye, points) = (
        to_local.transform_point3(call.game.lens().camera.origin),
        &call.host.beam,
    );
    let edge = |at: usize, u: f32| {
        let (it, [before, after]) = (
            points[at],
            [at.saturating_sub(1), (at + 1).min(points.len() - 1)],
        );
        let way = |from: usize, to: usize| {
            (points[to].position - points[from].position).normalize_or_zero()
        };
        let normal = (eye - it.position).normalize_or(Vec3::Z);
        let right = normal
            .cross(way(before, at) + way(at, after))
            .normalize_or_zero();
        Vertex {
            position: it.position + right * it.uv.x * (u - 0.5),
            normal,
            uv: it.uv.with_x(u),
            color: it.color,
        }
    };
    let corners = |at: usize| SQUARE.map(|it| edge(at - 1 + it.y as usize, it.x));
    let vertices = (1..points.len())
        .flat_map(|at| cell(corners(at), false))
        .collect();
    call.host.beam.clear();
    record(call, false, vertices)
}
