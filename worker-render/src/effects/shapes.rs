//! The quads of sprites, beams and ropes.

use std::f32::consts::PI;

use glam::{FloatExt, Quat, Vec2, Vec3, Vec4};
use particles::{Eye, Knot, Quad, rectangle, ribbon};
use shm_protocol::effects::{Beam, Rope, Sprite, SpriteMode};
use shm_protocol::scene::Color;

/// A glow is at full brightness up to this distance, and has its own size at the next.
const GLOW_REACH: f32 = 1200.0;
const GLOW_DISTANCE: f32 = 200.0;
/// The length of one copy of a beam's texture.
const BEAM_REPEAT: f32 = 100.0;
const BEAM_PIECES: usize = 32;
/// How often a second a beam crackles into another shape.
const CRACKLES: f64 = 30.0;
const ROPE_PIECES: usize = 16;
/// Even a taut rope hangs by this part of its span.
const DROOP: f32 = 0.015;
const WIDTH_LIMIT: f32 = 1024.0;

pub fn fractions(color: Color) -> Vec4 {
    Vec4::from(color.map(f32::from)) / 255.0
}

/// The directions of a sprite's right and top, for a value of `$spriteorientation`.
fn axes(orientation: &str, origin: Vec3, rotation: Quat, eye: &Eye) -> (Vec3, Vec3) {
    let is = |name: &str, number| orientation.eq_ignore_ascii_case(name) || orientation == number;
    let upright = |forward: Vec3| (forward.cross(Vec3::Z).normalize_or(eye.right), Vec3::Z);
    if is("vp_parallel", "2") {
        (eye.right, eye.up)
    } else if is("facing_upright", "1") {
        upright(origin - eye.origin)
    } else if is("oriented", "3") {
        (rotation * Vec3::NEG_Y, rotation * Vec3::Z)
    } else if is("vp_parallel_oriented", "4") {
        let roll = Vec2::from_angle(rotation.to_euler(glam::EulerRot::ZYX).2);
        (
            eye.right * roll.x + eye.up * roll.y,
            eye.up * roll.x - eye.right * roll.y,
        )
    } else {
        upright(eye.up.cross(eye.right))
    }
}

/// `size` is its texture's, and `pivot` is the place on that, from the top left, of its origin.
pub fn sprite(sprite: &Sprite, size: Vec2, pivot: Vec2, orientation: &str, eye: &Eye) -> Quad {
    let mut scale = if sprite.scale > 0.0 {
        sprite.scale
    } else {
        1.0
    };
    if sprite.is_sized_in_units {
        scale /= size.min_element();
    }
    let mut color = fractions(sprite.color);
    let distance = sprite.origin.distance(eye.origin);
    if matches!(sprite.mode, SpriteMode::Glow | SpriteMode::WorldGlow) && sprite.dissipates {
        color.w *= (GLOW_REACH / distance).powi(2).min(1.0);
        if sprite.mode == SpriteMode::Glow {
            scale *= distance / GLOW_DISTANCE;
        }
    }
    let color = (color.truncate() * sprite.brightness.max(0.0).powf(1.0 / 2.2)).extend(color.w);
    let (right, up) = axes(orientation, sprite.origin, sprite.rotation, eye);
    let (right, up) = (right * size.x * scale, up * size.y * scale);
    let center = sprite.origin + right * (0.5 - pivot.x) + up * (pivot.y - 0.5);
    rectangle(center, right / 2.0, up / 2.0, [0.0, 0.0, 1.0, 1.0], color)
}

pub fn beam(beam: &Beam, time: f64, eye: &Eye, add: impl FnMut(Quad)) {
    let [from, to] = beam.ends;
    let pieces = if beam.noise == 0.0 { 1 } else { BEAM_PIECES };
    let aside =
        (to - from).cross(from - eye.origin).normalize_or_zero() * beam.noise * from.distance(to)
            / 100.0;
    let mut random =
        fastrand::Rng::with_seed((time * CRACKLES) as u64 ^ u64::from(from.x.to_bits()) << 32);
    // Finer waves are lower, and all are still at the ends.
    let waves: [f32; 8] = std::array::from_fn(|_| random.f32() * 2.0 - 1.0);
    let knot = |number: usize| {
        let part = number as f32 / pieces as f32;
        let counts = [1.0, 2.0, 3.0, 5.0, 8.0, 13.0, 19.0, 27.0];
        let swing = counts
            .iter()
            .zip(waves)
            .map(|(count, height)| (part * count * PI).sin() * height / count);
        Knot {
            position: from.lerp(to, part) + aside * swing.sum::<f32>() / 2.0,
            radius: beam.widths[0]
                .lerp(beam.widths[1], part)
                .clamp(0.0, WIDTH_LIMIT),
            color: fractions(beam.colors[0]).lerp(fractions(beam.colors[1]), part),
        }
    };
    // A beam that does not move along its length shows its texture once, as a shaft of light does.
    let repeat = if beam.scroll == 0.0 && beam.colors[1][3] == 0 {
        from.distance(to)
    } else {
        BEAM_REPEAT
    };
    let scroll = (time * f64::from(beam.scroll)).fract() as f32;
    ribbon(pieces + 1, knot, [scroll, repeat.max(1.0)], eye.origin, add);
}

/// How far the middle of a rope hangs: as a parabola's does, or half its length when it is doubled.
pub fn sag(rope: &Rope) -> f32 {
    let span = rope.ends[1] - rope.ends[0];
    let spare = (rope.length - span.length()).max(0.0);
    let hang = (0.375 * span.length() * spare + 0.25 * spare * spare).sqrt();
    hang.max(span.truncate().length() * DROOP)
}

/// All that a rope takes up.
pub fn rope_bounds(rope: &Rope) -> collision::Bounds {
    let ([from, to], radius) = (rope.ends, rope.width.clamp(0.0, WIDTH_LIMIT) / 2.0);
    collision::Bounds::new(
        from.min(to) - Vec3::Z * sag(rope) - radius,
        from.max(to) + radius,
    )
}

/// It has this `share` of its width. `colors` are those of its ends, and `texture_height` is in texels.
pub fn rope(
    (rope, share): (&Rope, f32),
    colors: [Vec4; 2],
    texture_height: f32,
    eye: &Eye,
    add: impl FnMut(Quad),
) {
    let ([from, to], sag) = (rope.ends, sag(rope));
    let distance = from.midpoint(to).distance(eye.origin).max(1.0);
    // Enough that no piece strays from the curve by a thousandth of its distance.
    let pieces = ((sag * 1000.0 / distance).sqrt() as usize + 1).min(ROPE_PIECES);
    let knot = |number: usize| {
        let part = number as f32 / pieces as f32;
        Knot {
            position: from.lerp(to, part) - Vec3::Z * sag * 4.0 * part * (1.0 - part),
            radius: rope.width.clamp(0.0, WIDTH_LIMIT) * share / 2.0,
            color: colors[0].lerp(colors[1], part),
        }
    };
    // A texel is a quarter of a unit long at a scale of 1.
    let repeat = texture_height * rope.texture_scale.max(0.1) / 4.0;
    ribbon(pieces + 1, knot, [0.0, repeat], eye.origin, add);
}
