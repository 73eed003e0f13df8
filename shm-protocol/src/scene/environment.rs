//! The world's light and air, where they differ from how the map starts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Environment {
    /// By style. Each letter lasts a tenth of a second: `a` is dark, and `m` the light as it was baked.
    pub light_styles: BTreeMap<u8, String>,
    /// `None` leaves the map's own.
    pub fog: Option<Fog>,
    /// The same for the 3D sky.
    pub sky_fog: Option<Fog>,
}

impl Environment {
    pub const LIGHT_STYLES: usize = 64;
    pub const LONGEST_PATTERN: usize = 256;
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Fog {
    pub is_on: bool,
    pub color: [u8; 3],
    /// The depths at which it starts, and at which it would hide everything.
    pub start: f32,
    pub end: f32,
    /// Up to 1.
    pub max_density: f32,
}
