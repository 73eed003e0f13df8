//! The materials of the map and the models, each a `.vmt` and a painted `.vtf`.

pub mod clear;
mod patterns;
mod sky;
pub mod sprites;
mod texture;
mod weapons;

use glam::{Vec2, Vec3};
use rayon::prelude::*;

pub use patterns::Swatch;
pub use sky::{SKY_NAME, sky, toward_sun};
pub use texture::{Picture, cubemap};

use super::File;

/// The map's one cubemap, which is named after where it was taken.
pub const CUBEMAP: &str = "maps/practice/c96_0_64";

/// A material for brushes and terrain.
#[derive(Clone, Copy)]
pub struct Material {
    pub name: &'static str,
    /// The side of its texture, in texels.
    pub size: usize,
    /// How many units of a surface one copy of the texture covers.
    pub span: f32,
    surface_property: &'static str,
    pub paint: fn(Vec2) -> Vec3,
    /// The height of its bumps, as a part of its span.
    pub relief: Option<fn(Vec2) -> f32>,
}

macro_rules! materials {
    (@relief) => { None };
    (@relief $relief:expr) => { Some($relief) };
    ($($constant:ident: $name:literal, $size:literal, $span:literal, $kind:literal, $paint:expr $(, $relief:expr)?;)*) => {
        $(pub const $constant: Material = Material {
            name: concat!("practice/", $name),
            size: $size,
            span: $span,
            surface_property: $kind,
            paint: $paint,
            relief: materials!(@relief $($relief)?),
        };)*
        pub const PAINTED: &[Material] = &[$($constant),*];
    };
}

materials! {
    CONCRETE: "concrete", 512, 256.0, "concrete", patterns::concrete;
    TILES: "tiles", 512, 128.0, "tile", patterns::tiles, patterns::tile_relief;
    BRICK: "brick", 256, 96.0, "brick", patterns::brick, patterns::brick_relief;
    PLASTER: "plaster", 128, 128.0, "plaster", patterns::plaster;
    PLANKS: "planks", 256, 128.0, "wood", patterns::planks;
    METAL: "metal", 128, 32.0, "metal", patterns::tread_plate;
    ROOF: "roof", 128, 64.0, "tile", patterns::roof;
    CLOCK: "clock", 128, 128.0, "glass", patterns::clock;
    GRASS: "grass", 512, 256.0, "grass", |at| patterns::grass(at, 0x4A7430, 0x739A40);
    DRY_GRASS: "dry_grass", 128, 256.0, "grass", |at| patterns::grass(at, 0x7E9444, 0xA3A95A);
    MOSAIC: "mosaic", 128, 96.0, "tile", patterns::mosaic;
    CRAG: "crag", 512, 384.0, "rock", patterns::crag;
    SNOW: "snow", 16, 256.0, "snow", |_| texture::color(0xCCD2E0);
    ORANGE: "orange", 128, 32.0, "plastic", |at| patterns::panel(at, 0xE8842C);
    BLUE: "blue", 128, 32.0, "plastic", |at| patterns::panel(at, 0x3584D0);
}

/// Fades from [`GRASS`] to [`DRY_GRASS`] with a displacement's alpha.
pub const MEADOW: Material = Material {
    name: "practice/meadow",
    ..GRASS
};

/// Fades from [`CRAG`] to [`SNOW`].
pub const PEAKS: Material = Material {
    name: "practice/peaks",
    ..CRAG
};

/// The name under which sandbox's Lua draws on the tool gun.
pub const TOOL_SCREEN: &str = "models/weapons/v_toolgun/screen";

/// The material of a model.
#[derive(Clone, Copy)]
pub enum Skin {
    Crate,
    Barrel,
    Ball,
    /// One column for each [`Swatch`].
    Palette,
    /// It shines.
    Energy,
}

impl Skin {
    pub fn name(self) -> &'static str {
        match self {
            Self::Crate => "models/practice/crate",
            Self::Barrel => "models/practice/barrel",
            Self::Ball => "models/practice/ball",
            Self::Palette => "models/practice/palette",
            Self::Energy => "models/practice/energy",
        }
    }

    fn files(self) -> [File; 2] {
        let texture = match self {
            Self::Crate => Picture::paint(256, patterns::crate_side).compressed(),
            Self::Barrel => Picture::paint(128, patterns::barrel).compressed(),
            Self::Ball => Picture::paint(128, patterns::ball).compressed(),
            // Mips would mix neighbouring swatches.
            Self::Palette => Picture::paint(64, patterns::palette).exact(),
            Self::Energy => {
                let blue = |at: Vec2| texture::color(0xD0F8FF).lerp(texture::color(0x30A0FF), at.y);
                return textured(
                    self.name(),
                    "UnlitGeneric",
                    &[],
                    Picture::paint(8, blue).exact(),
                );
            }
        };
        let mut parameters = vec![("$halflambert", "1")];
        if let Self::Ball = self {
            parameters.extend([("$envmap", "env_cubemap"), ("$envmaptint", "[0.1 0.1 0.1]")]);
        }
        textured(self.name(), "VertexLitGeneric", &parameters, texture)
    }
}

impl Material {
    /// One whose files are written elsewhere. Its texture has 128 texels a side.
    pub const fn named(name: &'static str, span: f32) -> Self {
        Self {
            name,
            span,
            ..PLASTER
        }
    }

    fn files(&self) -> Vec<File> {
        let texture = Picture::paint(self.size, self.paint).compressed();
        let bump_map = format!("{}_normal", self.name);
        let mut parameters = vec![("$surfaceprop", self.surface_property)];
        let mut files = Vec::new();
        if let Some(relief) = self.relief {
            parameters.push(("$bumpmap", &bump_map));
            files.push(vtf(
                &bump_map,
                texture::normal_map(vec![Picture::relief(256, relief)]),
            ));
        }
        files.extend(textured(
            self.name,
            "LightmappedGeneric",
            &parameters,
            texture,
        ));
        files
    }
}

pub fn files() -> Vec<File> {
    let skins = [
        Skin::Crate,
        Skin::Barrel,
        Skin::Ball,
        Skin::Palette,
        Skin::Energy,
    ];
    let brushes = PAINTED.par_iter().map(Material::files);
    let others = [clear::files, sprites::files, weapons::files]
        .into_par_iter()
        .map(|files| files());
    let models = skins.into_par_iter().map(Skin::files);
    let pairs = models.chain(sky::SIDES.par_iter().map(sky::Side::files));
    let mut files: Vec<File> = brushes
        .chain(others)
        .chain(pairs.map(Vec::from))
        .flatten_iter()
        .collect();
    let blank = Picture::paint(8, |_| texture::color(0x184878)).exact();
    files.extend(textured(TOOL_SCREEN, "UnlitGeneric", &[], blank));
    let snow_line = [("$blendmodulatetexture", PEAKS.name)];
    files.push(vtf(
        PEAKS.name,
        Picture::paint(256, patterns::snow_line).compressed(),
    ));
    for (blend, first, second, more) in [
        (MEADOW, GRASS, DRY_GRASS, &[][..]),
        (PEAKS, CRAG, SNOW, &snow_line),
    ] {
        let parameters = [
            ("$basetexture", first.name),
            ("$basetexture2", second.name),
            ("$surfaceprop", blend.surface_property),
        ];
        files.push(vmt(
            blend.name,
            "WorldVertexTransition",
            &[&parameters, more].concat(),
        ));
    }
    files
}

/// The palette for a model, in a hue that counts in turns.
pub fn tinted(name: &str, hue: f32) -> [File; 2] {
    let phases = (Vec3::new(0.0, 1.0, 2.0) / 3.0 + hue) * std::f32::consts::TAU;
    let tint = phases.map(f32::cos) * 0.25 + 0.62;
    let picture = Picture::paint(64, |at| patterns::palette(at) * tint);
    textured(
        name,
        "VertexLitGeneric",
        &[("$halflambert", "1")],
        picture.exact(),
    )
}

/// A material, and the texture of the same name that it shows.
fn textured(name: &str, shader: &str, more: &[(&str, &str)], texture: Vec<u8>) -> [File; 2] {
    let parameters = [&[("$basetexture", name)], more].concat();
    [vmt(name, shader, &parameters), vtf(name, texture)]
}

pub fn vtf(name: &str, texture: Vec<u8>) -> File {
    (format!("materials/{name}.vtf"), texture)
}

fn vmt(name: &str, shader: &str, parameters: &[(&str, &str)]) -> File {
    vmt_with(name, shader, parameters, "")
}

fn vmt_with(name: &str, shader: &str, parameters: &[(&str, &str)], blocks: &str) -> File {
    let line = |(key, value): &(&str, &str)| format!("\t\"{key}\" \"{value}\"\n");
    let body: String = parameters.iter().map(line).collect();
    let text = format!("\"{shader}\"\n{{\n{body}{blocks}}}\n");
    (format!("materials/{name}.vmt"), text.into_bytes())
}
