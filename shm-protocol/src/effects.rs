//! What the game realm adds to a scene besides models: particles, sprites, decals and lights.
//!
//! Effects are retained and coalesce like instances, and `Reset` forgets them. Materials are named
//! without `materials/` and `.vmt`.

use std::mem::Discriminant;
use std::sync::Arc;

use glam::{Quat, Vec2, Vec3};
use serde::{Deserialize, Serialize};

use crate::scene::Color;

/// Ids are below this.
pub const EFFECT_LIMIT: u32 = 1 << 14;
pub const DECAL_LIMIT: usize = 2048;
pub const CONTROL_POINT_LIMIT: usize = 64;
/// Source's longest path.
pub const NAME_LIMIT: usize = 260;
/// No coordinate, size or brightness is larger.
const NUMBER_LIMIT: f32 = 1.0e6;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EffectId(pub u32);

/// Applied in this order.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Changes {
    /// `.pcf` files to read, besides those of the manifests.
    pub files: Vec<String>,
    pub remove: Vec<EffectId>,
    #[serde(deserialize_with = "crate::spare::read_list")]
    pub set: Vec<(EffectId, Effect)>,
    /// Systems that play to their end by themselves. No keyframe repeats them.
    pub bursts: Vec<Particles>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Effect {
    Particles(Particles),
    Sprite(Sprite),
    Beam(Beam),
    Rope(Rope),
    Decal(Decal),
    Light(Light),
    Projector(Projector),
}

/// It starts again when its name changes, or when it goes back to emitting.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Particles {
    #[serde(deserialize_with = "crate::spare::read_name")]
    pub name: Arc<str>,
    /// Control points, from number 0.
    pub points: Vec<(Vec3, Quat)>,
    pub is_emitting: bool,
    /// Whether an endless system is to appear as if it had been playing for a while.
    pub is_under_way: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sprite {
    #[serde(deserialize_with = "crate::spare::read_name")]
    pub material: Arc<str>,
    pub origin: Vec3,
    pub rotation: Quat,
    /// Units for each texel, or the width in units if `is_sized_in_units`.
    pub scale: f32,
    pub is_sized_in_units: bool,
    pub color: Color,
    /// Multiplies its light.
    pub brightness: f32,
    pub mode: SpriteMode,
    pub frame_rate: f32,
    /// How large a glow's source is.
    pub source_radius: f32,
    /// Whether a glow dims with distance.
    pub dissipates: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum SpriteMode {
    Solid,
    Translucent,
    Additive,
    /// Added over everything while its source is in sight, and as large at any distance.
    Glow,
    /// The same, with a size in the world.
    WorldGlow,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Beam {
    #[serde(deserialize_with = "crate::spare::read_name")]
    pub material: Arc<str>,
    pub ends: [Vec3; 2],
    pub widths: [f32; 2],
    pub colors: [Color; 2],
    /// How far it crackles aside, in hundredths of its length.
    pub noise: f32,
    /// Copies of the texture that pass in a second.
    pub scroll: f32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rope {
    /// Empty for plain hemp.
    #[serde(deserialize_with = "crate::spare::read_name")]
    pub material: Arc<str>,
    pub ends: [Vec3; 2],
    /// It hangs by as much as this exceeds the distance between its ends.
    pub length: f32,
    pub width: f32,
    pub texture_scale: f32,
    pub color: Color,
}

/// A picture on the map's surfaces around a point. The material gives its size.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Decal {
    #[serde(deserialize_with = "crate::spare::read_name")]
    pub material: Arc<str>,
    pub origin: Vec3,
    pub scale: f32,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Light {
    pub origin: Vec3,
    /// Linear.
    pub color: Vec3,
    pub radius: f32,
    /// A spotlight's direction, and its inner and outer angles from there in degrees.
    pub cone: Option<(Vec3, Vec2)>,
}

/// A projected texture, such as a flashlight. It shines along its rotation's +x.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Projector {
    /// Without `materials/` and `.vtf`.
    #[serde(deserialize_with = "crate::spare::read_name")]
    pub texture: Arc<str>,
    pub origin: Vec3,
    pub rotation: Quat,
    /// Across and up, in degrees.
    pub fov: Vec2,
    pub near: f32,
    pub far: f32,
    /// Linear.
    pub color: Vec3,
    /// Its strength is the sum of these over 1, the distance and the distance squared, up to 1.
    pub attenuation: Vec3,
    pub has_shadows: bool,
}

impl SpriteMode {
    /// From Source's `rendermode`. `None` for one that is not drawn.
    pub fn from_render_mode(mode: u8) -> Option<Self> {
        match mode {
            0 => Some(Self::Solid),
            1 | 2 | 4 => Some(Self::Translucent),
            3 => Some(Self::Glow),
            5 | 7 | 8 => Some(Self::Additive),
            9 => Some(Self::WorldGlow),
            _ => None,
        }
    }
}

fn are_sane(vectors: &[Vec3], numbers: &[f32]) -> bool {
    let parts = vectors.iter().flat_map(Vec3::to_array);
    parts
        .chain(numbers.iter().copied())
        .all(|it| it.abs() <= NUMBER_LIMIT)
}

impl Particles {
    pub fn is_valid(&self) -> bool {
        let is_placed = |&(origin, rotation): &(Vec3, Quat)| {
            are_sane(&[origin], &[]) && rotation.is_normalized()
        };
        self.name.len() <= NAME_LIMIT
            && (1..=CONTROL_POINT_LIMIT).contains(&self.points.len())
            && self.points.iter().all(is_placed)
    }
}

impl Effect {
    pub fn kind(&self) -> Discriminant<Self> {
        std::mem::discriminant(self)
    }

    /// Its system, material or texture.
    pub fn name(&self) -> &str {
        match self {
            Self::Particles(Particles { name, .. })
            | Self::Sprite(Sprite { material: name, .. })
            | Self::Beam(Beam { material: name, .. })
            | Self::Rope(Rope { material: name, .. })
            | Self::Decal(Decal { material: name, .. })
            | Self::Projector(Projector { texture: name, .. }) => name,
            Self::Light(_) => "",
        }
    }

    pub fn origin(&self) -> Vec3 {
        match self {
            Self::Particles(it) => it.points.first().map_or(Vec3::ZERO, |it| it.0),
            Self::Beam(Beam { ends, .. }) | Self::Rope(Rope { ends, .. }) => ends[0],
            Self::Sprite(Sprite { origin, .. })
            | Self::Decal(Decal { origin, .. })
            | Self::Light(Light { origin, .. })
            | Self::Projector(Projector { origin, .. }) => *origin,
        }
    }

    /// Whether its name is short enough, its numbers are of a sane size and its rotations are pure.
    pub fn is_valid(&self) -> bool {
        let is_sound = match self {
            Self::Particles(it) => it.is_valid(),
            Self::Sprite(it) => {
                it.rotation.is_normalized()
                    && are_sane(
                        &[it.origin],
                        &[it.scale, it.brightness, it.frame_rate, it.source_radius],
                    )
            }
            Self::Beam(it) => {
                are_sane(&it.ends, &[it.widths[0], it.widths[1], it.noise, it.scroll])
            }
            Self::Rope(it) => are_sane(&it.ends, &[it.length, it.width, it.texture_scale]),
            Self::Decal(it) => are_sane(&[it.origin], &[it.scale]) && it.scale > 0.0,
            Self::Light(it) => {
                let (axis, angles) = it.cone.unwrap_or_default();
                are_sane(
                    &[it.origin, it.color, axis],
                    &[it.radius, angles.x, angles.y],
                ) && it.radius > 0.0
            }
            Self::Projector(it) => {
                are_sane(&[it.origin, it.color, it.attenuation], &[it.far])
                    && it.rotation.is_normalized()
                    && it
                        .fov
                        .to_array()
                        .iter()
                        .all(|fov| (0.1..=179.0).contains(fov))
                    && (0.1..it.far).contains(&it.near)
            }
        };
        is_sound && self.name().len() <= NAME_LIMIT
    }
}

impl Changes {
    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        let points = |it: &Particles| size_of_val(&it.points[..]);
        let held = self.set.iter().map(|(_, effect)| match effect {
            Effect::Particles(it) => it.name.len() + points(it),
            other => other.name().len(),
        });
        let held = held.chain(self.bursts.iter().map(|it| it.name.len() + points(it)));
        let held = held.chain(self.files.iter().map(String::len));
        held.map(|bytes| bytes + size_of::<Effect>()).sum::<usize>() + size_of_val(&self.remove[..])
    }
}
