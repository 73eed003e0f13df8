//! Source's shaders by name, and which of our programs draws each.

use crate::gpu::programs::{PAINTED_SKY, Program, SKY};
use crate::water;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Lightmapped,
    VertexLit,
    Unlit,
    TwoTexture,
    Sky,
    PaintedSky,
    Modulate,
    DecalModulate,
    Eyes,
    EyeRefract,
    Teeth,
    Water,
    Refract,
    Sprite,
    SpriteCard,
    Cable,
    /// Its program is for a canvas.
    Filter,
}

impl Kind {
    pub fn is_lit(self) -> bool {
        use Kind::{EyeRefract, Eyes, Lightmapped, Teeth, VertexLit};
        matches!(self, Lightmapped | VertexLit | Eyes | EyeRefract | Teeth)
    }
}

pub struct Family {
    /// In lower case.
    pub names: &'static [&'static str],
    pub kind: Kind,
    /// What draws it on a mesh, if the generic surface does not.
    pub program: Option<&'static Program>,
    /// Up to eight parameters with their defaults, which become `material.extra` as they are.
    pub extra: &'static [(&'static str, [f32; 4])],
    /// Numbers that take the fourth place of each of those.
    pub fourths: &'static [(&'static str, f32)],
}

const fn generic(names: &'static [&'static str], kind: Kind) -> Family {
    Family {
        names,
        kind,
        program: None,
        extra: &[],
        fourths: &[],
    }
}

static FAMILIES: &[Family] = &[
    generic(&["vertexlitgeneric", "skin"], Kind::VertexLit),
    generic(
        &[
            "lightmappedgeneric",
            "worldvertextransition",
            "lightmapped_4wayblend",
            "worldtwotextureblend",
            "lightmappedreflective",
            "decalbasetimeslightmapalphablendselfillum",
        ],
        Kind::Lightmapped,
    ),
    generic(&["unlitgeneric", "wireframe", "writez"], Kind::Unlit),
    generic(&["unlittwotexture", "monitorscreen"], Kind::TwoTexture),
    generic(&["modulate"], Kind::Modulate),
    generic(&["decalmodulate"], Kind::DecalModulate),
    generic(&["eyes"], Kind::Eyes),
    generic(&["eyerefract"], Kind::EyeRefract),
    generic(&["teeth"], Kind::Teeth),
    Family {
        program: Some(&SKY),
        ..generic(&["sky"], Kind::Sky)
    },
    Family {
        program: Some(&PAINTED_SKY),
        extra: &[
            ("$topcolor", [0.2, 0.5, 1.0, 0.0]),
            ("$bottomcolor", [0.8, 1.0, 1.0, 0.0]),
            ("$sunnormal", [0.4, 0.0, 0.01, 0.0]),
            ("$suncolor", [0.2, 0.1, 0.0, 0.0]),
            ("$duskcolor", [1.0, 0.2, 0.0, 0.0]),
            ("$starscale", [0.5; 4]),
            ("$starfade", [1.5; 4]),
            ("$starspeed", [0.01; 4]),
        ],
        fourths: &[
            ("$fadebias", 1.0),
            ("$hdrscale", 0.66),
            ("$sunsize", 2.0),
            ("$duskintensity", 1.0),
            ("$duskscale", 1.0),
        ],
        ..generic(&["g_sky"], Kind::PaintedSky)
    },
    water::WATER_FAMILY,
    water::REFRACT_FAMILY,
    generic(&["sprite"], Kind::Sprite),
    Family {
        // In the order that effects.wgsl reads them.
        extra: &[
            ("$overbrightfactor", [1.0; 4]),
            ("$addself", [0.0; 4]),
            ("$blendframes", [1.0; 4]),
            ("$depthblendscale", [50.0; 4]),
            ("$depthblend", [0.0; 4]),
            ("$sequence_blend_mode", [0.0; 4]),
            ("$maxlumframeblend1", [0.0; 4]),
        ],
        ..generic(&["spritecard"], Kind::SpriteCard)
    },
    generic(&["cable", "splinerope"], Kind::Cable),
];

impl Family {
    /// Names may have a mod's prefix and a suffix for the hardware: `SDK_Sky_HDR_DX9`.
    pub fn named(shader: &str) -> Option<&'static Self> {
        let name = shader.trim_start_matches("sdk_");
        let name = name.split_once("_dx").map_or(name, |(name, _)| name);
        let name = name.trim_end_matches("_hdr");
        (FAMILIES.iter().chain(super::filters::FILTERS)).find(|it| it.names.contains(&name))
    }

    /// For an unknown shader: the one whose name it contains, or else the base texture, lit like
    /// the surface that it is on.
    pub fn nearest(shader: &str) -> &'static Self {
        let is_part = |family: &&Self| family.names.iter().any(|name| shader.contains(name));
        let unlit = || Self::named("unlitgeneric").filter(|_| shader.contains("unlit"));
        (FAMILIES.iter().find(is_part).or_else(unlit)).unwrap_or(&FAMILIES[0])
    }
}
