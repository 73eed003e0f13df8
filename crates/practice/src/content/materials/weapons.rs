//! The sprites and decals of weapons, most under the names that the game gives its own.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, Vec4, vec2};

use super::sprites::{centered, spot};
use super::texture::{Picture, color};
use super::{textured, vmt};
use crate::content::File;
use crate::content::noise::{ease, fractal};

type Paint = fn(Vec2) -> Vec4;

fn white(cover: f32) -> Vec4 {
    Vec3::ONE.extend(cover.clamp(0.0, 1.0))
}

/// Light that goes from `tint` to white where it is strongest.
fn hot(tint: u32, heat: f32) -> Vec4 {
    let heat = heat.clamp(0.0, 1.0);
    (color(tint).lerp(Vec3::ONE, ease(0.55, 1.0, heat)) * heat).extend(1.0)
}

/// From 1 along the middle of a beam, which runs down its picture, to 0 at its edges.
fn core(at: Vec2) -> f32 {
    1.0 - centered(at).x.abs()
}

fn cloud(at: Vec2, seed: i32) -> f32 {
    ease(0.0, 0.3, spot(at)) * ease(0.05, 0.8, spot(at) + 0.45 * fractal(at, [4, 4], 3, seed))
}

fn splat(at: Vec2) -> f32 {
    ease(0.02, 0.1, spot(at)) * ease(0.42, 0.5, spot(at) + 0.6 * fractal(at, [8, 8], 3, 171))
}

fn ring(at: Vec2, radius: f32, width: f32) -> f32 {
    ease(width, width * 0.3, (centered(at).length() - radius).abs())
}

fn flash(at: Vec2) -> Vec4 {
    let petals = (centered(at).to_angle() * 2.5).cos().abs().powi(3);
    hot(0xFFA840, ease(0.55 - 0.5 * petals, 0.95, spot(at)) * 1.3)
}

fn strand(at: Vec2) -> Vec4 {
    let wander = 0.12 * (at.y * TAU).sin() + 0.06 * (at.y * TAU * 3.0).sin();
    let thread = ease(0.8, 1.0, core(at + Vec2::X * wander));
    hot(0xFFFFFF, core(at).powi(2) * 0.55 + thread * 0.45)
}

fn bullet_hole(at: Vec2) -> Vec4 {
    let ragged = spot(at) + 0.25 * fractal(at, [8, 8], 3, 172);
    let shade = color(0x5A5650).lerp(color(0x0A0A0A), ease(0.5, 0.66, ragged));
    shade.extend(ease(0.15, 0.6, ragged) * ease(0.0, 0.1, spot(at)))
}

/// The outline of a pistol, for a weapon that brings no picture.
fn gun(at: Vec2) -> Vec4 {
    let block = |middle: Vec2, half: Vec2, slant: f32| {
        let from = at - middle;
        let outside = vec2(from.x + slant * from.y, from.y).abs() - half;
        ease(0.008, -0.008, outside.max_element())
    };
    let slide = block(vec2(0.52, 0.3), vec2(0.24, 0.09), 0.0);
    let grip = block(vec2(0.34, 0.58), vec2(0.055, 0.26), 0.12);
    white(
        slide
            .max(grip)
            .max(block(vec2(0.45, 0.46), vec2(0.06, 0.08), 0.0)),
    )
}

#[rustfmt::skip]
const GLOWING: [(&str, Paint); 11] = [
    ("effects/spark", |at| hot(0xFFC060, core(at).powi(2) * (1.0 - centered(at).y.powi(2)) * 1.3)),
    ("effects/yellowflare", |at| hot(0xFFC060, spot(at).powi(2) * 1.2)),
    ("effects/muzzleflash1", flash),
    ("effects/fire_cloud1", |at| hot(0xFF7018, cloud(at, 170) * 0.85)),
    ("effects/tool_tracer", |at| hot(0x3898FF, strand(at).x * 0.8)),
    ("effects/select_ring", |at| hot(0x60B8FF, ring(at, 0.82, 0.12))),
    ("effects/select_dot", |at| hot(0x60B8FF, ease(0.1, 0.4, spot(at)))),
    ("sprites/light_glow02_add", |at| hot(0xFFFFFF, spot(at).powi(2))),
    ("sprites/physg_glow1", |at| hot(0xFFFFFF, spot(at).powi(3))),
    ("sprites/physbeama", strand),
    ("sprites/lgtning", strand),
];

#[rustfmt::skip]
const COVERING: [(&str, Paint); 8] = [
    ("particle/particle_smokegrenade", |at| white(cloud(at, 173))),
    ("effects/blood_core", |at| white(splat(at))),
    ("effects/fleck_cement1", |at| white(ease(0.4, 0.45, spot(at) + 0.5 * fractal(at, [2, 2], 2, 174)) * ease(0.0, 0.1, spot(at)))),
    ("effects/splash2", |at| white(cloud(at, 175) * (0.6 + fractal(at, [16, 16], 2, 176)))),
    ("effects/splashwake1", |at| white(ring(at, 0.8, 0.15))),
    ("effects/bubble", |at| white(ring(at, 0.8, 0.16) + 0.15 * ease(0.1, 0.2, spot(at)))),
    ("weapons/swep", gun),
    ("hud/killicons/default", gun),
];

#[rustfmt::skip]
const DECALS: [(&str, &str, Paint); 2] = [
    ("practice/bullet_hole", "0.09", bullet_hole),
    ("practice/blood", "0.5", |at| color(0x6A0808).extend(splat(at) * 0.9)),
];

pub fn files() -> Vec<File> {
    let picture = |paint: Paint| Picture::with_alpha(64, paint).translucent();
    let sprite = |blend, (name, paint)| {
        let tinted = [blend, "$vertexcolor", "$vertexalpha", "$nocull"].map(|key| (key, "1"));
        textured(name, "UnlitGeneric", &tinted, picture(paint))
    };
    let decal = |(name, scale, paint)| {
        let more = [
            ("$decal", "1"),
            ("$translucent", "1"),
            ("$decalscale", scale),
        ];
        textured(name, "LightmappedGeneric", &more, picture(paint))
    };
    let glowing = GLOWING.map(|it| sprite("$additive", it)).into_iter();
    let covering = COVERING.map(|it| sprite("$translucent", it));
    let pairs = glowing.chain(covering).chain(DECALS.map(decal));
    let backdrop = [
        ("$basetexture", "practice/metal"),
        ("$color", "[0.1 0.2 0.4]"),
        ("$ignorez", "1"),
    ];
    let screen = vmt(
        "models/weapons/v_toolgun/screen_bg",
        "UnlitGeneric",
        &backdrop,
    );
    pairs.flatten().chain([screen]).collect()
}
