//! The entity lump, and the lights that the entities stand for.

use collision::Bounds;
use formats::bsp::{LightKind, WorldLight};
use glam::{Vec3, vec3};
use zerocopy::FromZeros;

use super::Design;
use super::light::{Lamp, SKY, SUN};
use crate::content::materials::sprites::{CABLE, GLOW, TUFTS};
use crate::content::materials::{SKY_NAME, toward_sun};

/// On the avenue, looking at the hall.
const FIRST_SPAWN: (Vec3, f32) = (vec3(-96.0, -64.0, 1.0), 6.0);

fn words(vector: Vec3) -> String {
    format!("{} {} {}", vector.x, vector.y, vector.z)
}

/// A light as Hammer has it: an sRGB colour and a brightness.
fn light_value(linear: Vec3) -> String {
    let brightness = linear.max_element();
    let color = ((linear / brightness).powf(1.0 / 2.2) * 255.0).round();
    format!("{} {}", words(color), (brightness * 255.0).round())
}

fn entity(class: &str, pairs: &[(&str, &str)]) -> String {
    let line = |(key, value): &(&str, &str)| format!("\"{key}\" \"{value}\"\n");
    let body: String = pairs.iter().map(line).collect();
    format!("{{\n\"classname\" \"{class}\"\n{body}}}\n")
}

impl Design {
    pub fn entity(&mut self, class: &str, origin: Vec3, pairs: &[(&str, &str)]) {
        self.entities += &entity(class, &[&[("origin", &*words(origin))], pairs].concat());
    }

    pub fn particles(&mut self, effect: &str, origin: Vec3) {
        let pairs = [("effect_name", effect), ("start_active", "1")];
        self.entity("info_particle_system", origin, &pairs);
    }

    /// The halo around a lamp whose glass is `radius` wide.
    pub fn glow(&mut self, origin: Vec3, radius: f32) {
        let pairs = [
            ("model", &*format!("materials/{GLOW}.vmt")),
            ("rendermode", "9"),
            ("rendercolor", "255 214 150"),
            ("renderamt", "230"),
            ("scale", "1.3"),
            ("GlowProxySize", &radius.to_string()),
        ];
        self.entity("env_sprite", origin, &pairs);
    }

    pub fn rope(&mut self, name: &str, from: Vec3, to: Vec3) {
        let look = [
            ("RopeMaterial", CABLE),
            ("Width", "1.5"),
            ("Slack", "112"),
            ("Subdiv", "2"),
        ];
        self.entity(
            "move_rope",
            from,
            &[&look[..], &[("NextKey", name)]].concat(),
        );
        self.entity(
            "keyframe_rope",
            to,
            &[&look[..], &[("targetname", name)]].concat(),
        );
    }
}

/// The first, and then 72 behind it and to its sides.
pub fn yard_spawns() -> impl Iterator<Item = (Vec3, f32)> {
    let spot = |index: i16| {
        let (rank, file) = (index / 12, index % 12);
        let side = if file % 2 == 0 { 1 } else { -1 };
        let (x, y) = (-256 - 192 * rank, side * (192 + 160 * (file / 2)));
        (vec3(x.into(), y.into(), 1.0), 0.0)
    };
    std::iter::once(FIRST_SPAWN).chain((0..72).map(spot))
}

pub fn text(design: &Design, air: Bounds) -> String {
    let world = [
        ("skyname", SKY_NAME),
        ("detailmaterial", TUFTS),
        ("world_mins", &words(air.min)),
        ("world_maxs", &words(air.max)),
    ];
    let shine = -toward_sun();
    let (pitch, yaw) = (shine.z.asin(), shine.y.atan2(shine.x));
    let sun = [
        ("origin", "0 0 1024"),
        ("angles", &words(Vec3::Y * yaw.to_degrees())),
        ("pitch", &pitch.to_degrees().to_string()),
        ("_light", &light_value(SUN)),
        ("_ambient", &light_value(SKY)),
    ];
    let haze = [
        ("fogenable", "1"),
        ("fogcolor", "190 212 232"),
        ("fogstart", "1500"),
        ("fogend", "24000"),
        ("fogmaxdensity", "0.4"),
    ];
    let mut text = entity("worldspawn", &world);
    text += &entity("light_environment", &sun);
    text += &entity("env_fog_controller", &haze);
    text += &design.entities;
    for lamp in &design.lamps {
        // Hammer gives a lamp's brightness at 100 units.
        let pairs = [
            ("origin", &*words(lamp.origin)),
            ("_light", &light_value(lamp.color / (100.0 * 100.0))),
            ("style", &lamp.style.to_string()),
        ];
        text += &entity("light", &pairs);
    }
    for &(origin, yaw) in &design.spawns {
        let (origin, angles) = (words(origin), words(Vec3::Y * yaw));
        text += &entity(
            "info_player_start",
            &[("origin", &origin), ("angles", &angles)],
        );
    }
    text + "\0"
}

/// The lights that shine on models.
pub fn world_lights(design: &Design) -> Vec<WorldLight> {
    let light = |kind: LightKind, origin: Vec3, intensity: Vec3| WorldLight {
        kind: (kind as u32).into(),
        origin: origin.into(),
        intensity: intensity.into(),
        normal: (-toward_sun()).into(),
        attenuation: [0.0, 0.0, 1.0].map(Into::into),
        ..FromZeros::new_zeroed()
    };
    let overhead = Vec3::Z * 1024.0;
    let lamps = design.lamps.iter().map(|lamp: &Lamp| WorldLight {
        style: i32::from(lamp.style).into(),
        radius: lamp.reach.into(),
        ..light(LightKind::Point, lamp.origin, lamp.color)
    });
    let daylight = [
        light(LightKind::Sun, overhead, SUN),
        light(LightKind::SkyAmbient, overhead, SKY),
    ];
    daylight.into_iter().chain(lamps).collect()
}
