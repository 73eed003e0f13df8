//! The six-sided sky box, and the 3D sky: a small room that is shown enlarged around the map.

use formats::bsp::Bsp;
use glam::Vec3;

use super::fog::Fog;
use crate::assets::{Assets, Kind, MaterialIndex, Materials, Usage, written};

/// In the order of the sky box's mesh.
const SUFFIXES: [&str; 6] = ["rt", "lf", "bk", "ft", "up", "dn"];
const PAINTED: &str = "painted";

pub struct SkyBox([MaterialIndex; SUFFIXES.len()]);

impl SkyBox {
    pub fn of_map(bsp: &Bsp, assets: &mut Assets) -> Self {
        let world = bsp.entities().next().unwrap_or_default();
        let name = world.get("skyname").unwrap_or_default();
        let paint = bsp.entities().find(|it| it.class() == "env_skypaint");
        let Some(paint) = paint.filter(|_| name.eq_ignore_ascii_case(PAINTED)) else {
            let path = |side| format!("skybox/{name}{side}");
            return Self(SUFFIXES.map(|side| assets.material(&path(side), Usage::Surface)));
        };
        // The entity's keys are the shader's parameters.
        let mut material = written("g_sky", &[]);
        let parameter = |&(key, value): &(&str, &str)| (format!("${key}"), value.to_owned());
        let parameters = paint.pairs.iter().map(parameter);
        material.params = (parameters.map(|it| (it.0.to_ascii_lowercase(), it.1))).collect();
        if !material.flag("$drawstars") {
            material.params.remove("$startexture");
        }
        if let Some(sun) = bsp.entities().find(|it| it.class() == "env_sun") {
            let pitch = sun.number("pitch").unwrap_or(-sun.angles().x);
            let Vec3 { x, y, z } = collision::rotation(sun.angles().with_x(-pitch)) * Vec3::NEG_X;
            (material.params).insert("$sunnormal".into(), format!("{x} {y} {z}"));
        }
        Self([assets.create_material(material); _])
    }

    /// A side without a picture shows a gradient.
    pub fn sides(&self, materials: &Materials) -> [MaterialIndex; SUFFIXES.len()] {
        self.0.map(|index| match &materials[index] {
            side if side.is_textured || side.kind == Kind::PaintedSky => index,
            _ => MaterialIndex::GRADIENT,
        })
    }
}

/// What a `sky_camera` describes.
#[derive(Debug, Clone, Copy)]
pub struct Backdrop {
    /// The point of the room that stands for the map's origin.
    pub origin: Vec3,
    pub scale: f32,
    /// The map's area that is the room.
    pub area: u16,
    /// Its distances are those of the enlarged room.
    pub fog: Fog,
}

impl Backdrop {
    pub fn of(bsp: &Bsp) -> Option<Self> {
        let camera = bsp.entities().find(|it| it.class() == "sky_camera")?;
        let leaf = &bsp.leaves()[bsp.leaf_at(camera.origin())];
        // Area 0 is the inside of walls.
        (leaf.area() != 0).then(|| Self {
            origin: camera.origin(),
            scale: camera.number("scale").unwrap_or(16.0).max(1.0),
            area: leaf.area(),
            fog: surroundings::fog_of(&camera).into(),
        })
    }
}
