//! Fog, as the shaders take it.

use glam::{U8Vec3, Vec3};
use shm_protocol::scene;

use crate::assets::linear_tint;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Fog {
    /// Linear.
    pub color: Vec3,
    pub start: f32,
    pub end: f32,
    pub max_density: f32,
    /// Where it is set, the fog fills only the water below.
    pub water_height: Option<f32>,
}

impl From<scene::Fog> for Fog {
    fn from(fog: scene::Fog) -> Self {
        Self {
            color: linear_tint(U8Vec3::from(fog.color).as_vec3() / 255.0),
            start: fog.start,
            end: fog.end,
            max_density: fog.max_density * f32::from(fog.is_on),
            water_height: None,
        }
    }
}

impl Fog {
    pub const NONE: Self = Self {
        color: Vec3::ZERO,
        start: 0.0,
        end: 1.0,
        max_density: 0.0,
        water_height: None,
    };

    pub fn is_on(&self) -> bool {
        self.max_density > 0.0 && (self.color + self.start + self.end).is_finite()
    }
}
