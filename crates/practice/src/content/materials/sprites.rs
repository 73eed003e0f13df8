//! The materials of overlays, decals, grass, glows, cables and particles.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3, Vec4, vec2};

use super::texture::{Picture, color};
use super::textured;
use crate::content::File;
use crate::content::noise::{ease, fractal, random};

pub const COMPASS: &str = "practice/compass";
pub const TRAIL: &str = "practice/trail";
pub const TARGET: &str = "practice/target";
pub const SCORCH: &str = "practice/scorch";
/// Four pictures, two by two: two of grass, then two with flowers.
pub const TUFTS: &str = "practice/tufts";
pub const GLOW: &str = "practice/glow";
pub const CABLE: &str = "practice/cable";
pub const FLAME: &str = "practice/flame";
pub const SMOKE: &str = "practice/smoke";
pub const DROP: &str = "practice/drop";
pub const SPARK: &str = "practice/spark";

/// From the middle, where the picture's edge is at 1.
pub(super) fn centered(at: Vec2) -> Vec2 {
    at * 2.0 - 1.0
}

fn compass(at: Vec2) -> Vec4 {
    let at = centered(at);
    let (away, bearing) = (at.length(), at.to_angle());
    let star = |turn: f32, reach: f32| {
        let point = ((bearing - turn) * 4.0 / TAU).round() * TAU / 4.0 + turn;
        let along = Vec2::from_angle(-point).rotate(at);
        let cover = ease(0.006, -0.006, along.y.abs() - (reach - along.x) * 0.2);
        (
            color(if along.y > 0.0 { 0x1F4F66 } else { 0xF0E8D4 }),
            cover,
        )
    };
    let ring = ease(0.05, 0.04, (away - 0.88).abs()).max(ease(0.016, 0.006, (away - 0.52).abs()));
    let ground = color(0x5E8C94).lerp(color(0xC89C48), ring);
    let points = [star(PI / 4.0, 0.62), star(0.0, 0.86)];
    let paint = points
        .into_iter()
        .fold(ground, |under, (over, cover)| under.lerp(over, cover));
    paint.extend(0.92 * ease(0.94, 0.93, away))
}

fn trail(at: Vec2) -> Vec4 {
    let ragged = fractal(at, [8, 8], 4, 130);
    let edge = centered(at).abs();
    let cover = ease(0.85, 0.45, edge.x + 0.3 * ragged) * ease(1.0, 0.6, edge.y);
    (color(0x94784E) * (1.0 + 0.2 * ragged)).extend(cover)
}

fn target(at: Vec2) -> Vec4 {
    let away = centered(at).length();
    let paint = color(0xF0ECDC).lerp(color(0xD03828), ease(-0.2, 0.2, (away * 15.0).cos()));
    paint.extend(ease(0.94, 0.91, away))
}

/// Mid-grey leaves a surface as it is.
fn scorch(at: Vec2) -> Vec4 {
    let soot = ease(
        0.85,
        0.2,
        centered(at).length() + 0.2 * fractal(at, [8, 8], 3, 140),
    );
    Vec3::splat(0.5 - 0.3 * soot).extend(1.0)
}

/// Which cell of a grid a point is in, and where in it.
fn cell(at: Vec2, side: f32) -> (i32, Vec2) {
    let place = (at * side).floor();
    ((place.y * side + place.x) as i32, at * side - place)
}

fn tufts(at: Vec2) -> Vec4 {
    let (kind, at) = cell(at, 2.0);
    let rise = 1.0 - at.y;
    let green = color(0x4A7A2C).lerp(color(0xA4C454), rise);
    (0..22).fold(green.extend(0.0), |under, blade| {
        let chance = |seed| random(blade, kind, seed);
        let (foot, height) = (0.2 + 0.6 * chance(1), 0.4 + 0.48 * chance(2));
        let lean = (foot - 0.5) * 0.45 + 0.16 * (chance(3) - 0.5);
        let part = rise / height;
        let width = 0.02 * (1.0 - part * part);
        let cover = ease(
            width + 0.004,
            width - 0.004,
            (at.x - foot - lean * part * part).abs(),
        );
        let blade_color = (green * (0.8 + 0.35 * chance(4))).extend(1.0);
        let petals = color(if kind == 2 { 0xFFFFF4 } else { 0xFFD838 }).extend(1.0);
        let bloom = ease(
            0.055,
            0.04,
            vec2(at.x, rise).distance(vec2(foot + lean, height)),
        );
        let has_flower = kind >= 2 && blade % 6 == 3;
        under
            .lerp(blade_color, cover)
            .lerp(petals, bloom * f32::from(has_flower))
    })
}

pub(super) fn spot(at: Vec2) -> f32 {
    (1.0 - centered(at).length()).max(0.0)
}

/// Sixteen frames of a billow that frays as it ages.
fn billow(at: Vec2) -> f32 {
    let (frame, at) = cell(at, 4.0);
    let age = frame as f32 / 15.0;
    let swirl = fractal(at + Vec2::Y * age * 0.4, [4, 4], 3, 150);
    ease(0.0, 0.25, spot(at)) * ease(0.25 * age, 0.9, spot(at) + swirl * (0.45 + 0.3 * age))
}

pub fn files() -> Vec<File> {
    let picture = |size, paint: fn(Vec2) -> Vec4| Picture::with_alpha(size, paint);
    let plain = |size, paint| picture(size, paint).translucent();
    let decal = [
        ("$decal", "1"),
        ("$translucent", "1"),
        ("$decalscale", "0.5"),
    ];
    let tinted = [
        ("$translucent", "1"),
        ("$vertexcolor", "1"),
        ("$vertexalpha", "1"),
    ];
    let glow = [
        ("$spriteorientation", "vp_parallel"),
        ("$spriteorigin", "[0.5 0.5]"),
    ];
    let burning = [("$additive", "1"), ("$overbrightfactor", "1.5")];
    let billows = || picture(256, |at| Vec3::ONE.extend(billow(at))).sheet(4);
    let dot = || plain(32, |at| Vec3::ONE.extend(ease(0.0, 0.8, spot(at))));
    let halo = plain(64, |at| Vec3::splat(spot(at).powf(1.6)).extend(1.0));
    let twine = Picture::paint(32, |at| {
        color(0xB89868) * (0.85 + 0.15 * ((at.x + at.y * 2.0) * TAU).sin())
    });
    let all = [
        textured(COMPASS, "LightmappedGeneric", &decal, plain(256, compass)),
        textured(TRAIL, "LightmappedGeneric", &decal, plain(128, trail)),
        textured(TARGET, "LightmappedGeneric", &decal, plain(128, target)),
        textured(
            SCORCH,
            "DecalModulate",
            &[decal[0], ("$decalscale", "1.25")],
            plain(64, scorch),
        ),
        textured(TUFTS, "UnlitGeneric", &tinted, plain(256, tufts)),
        textured(GLOW, "Sprite", &glow, halo),
        textured(CABLE, "Cable", &[], twine.compressed()),
        textured(FLAME, "SpriteCard", &burning, billows()),
        textured(SMOKE, "SpriteCard", &[("$blendframes", "1")], billows()),
        textured(DROP, "SpriteCard", &[], dot()),
        textured(SPARK, "SpriteCard", &burning, dot()),
    ];
    all.into_iter().flatten().collect()
}
