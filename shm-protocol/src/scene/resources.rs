//! What scripts make in the renderer: render targets, meshes and materials.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TargetId(pub u32);
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct MeshId(pub u32);

/// The targets that every realm has, by id: the name, and the screen's size over theirs.
pub const SCRATCH_TARGETS: [(&str, u32); 8] = [
    ("_rt_fullframefb", 1),
    ("_rt_fullframefb1", 1),
    ("_rt_smallfb0", 4),
    ("_rt_smallfb1", 4),
    ("s_pmoblurtex0", 1),
    ("s_pmoblurtex1", 1),
    ("_rt_poweroftwofb", 1),
    ("_rt_camera", 2),
];

impl TargetId {
    pub const FIRST_OWN: Self = Self(SCRATCH_TARGETS.len() as u32);

    /// Whether it is one of [`SCRATCH_TARGETS`], to which writes may be dropped with their frame.
    pub fn is_scratch(self) -> bool {
        self.0 < Self::FIRST_OWN.0
    }

    /// The size of a scratch target on a screen of this size.
    pub fn scratch_size(self, screen: [u32; 2]) -> [u32; 2] {
        let (_, divisor) = SCRATCH_TARGETS[self.0 as usize];
        screen.map(|side| (side / divisor).max(1))
    }
}

/// Eight bits a channel. It starts black and transparent, and keeps its pixels between frames.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    /// In lower case. A material shows the target by naming it as a texture.
    pub name: String,
    pub size: [u32; 2],
    pub has_alpha: bool,
    pub depth: TargetDepth,
    pub point_sampled: bool,
    /// Across and down. Otherwise it repeats.
    pub clamped: [bool; 2],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum TargetDepth {
    /// The screen's depth and stencil, if it has the screen's size.
    Shared,
    Separate,
    /// Depth and stencil tests always pass.
    None,
}

/// By lower-case name, `$` included, written as in a material file.
pub type Parameters = BTreeMap<String, String>;

/// A material that has no file.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recipe {
    /// In lower case.
    pub shader: String,
    pub parameters: Parameters,
    /// Each one's name in lower case, and its settings.
    pub proxies: Vec<(String, Parameters)>,
}

/// A PNG or JPEG that is in no mount. A material shows it by naming it as a texture.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Picture {
    /// In lower case.
    pub name: String,
    pub size: [u32; 2],
    pub file: Vec<u8>,
}

/// Part of the answer to `ToRender::Read`. The parts come in order.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pixels {
    pub ticket: u32,
    /// Of the whole picture. Zero if it cannot be read.
    pub size: [u32; 2],
    pub rgba: Vec<u8>,
}

impl Pixels {
    /// The most pixels that can be read at once.
    pub const LIMIT: u32 = 1 << 22;
}
