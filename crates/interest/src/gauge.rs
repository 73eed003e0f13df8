//! How large things are on the screen.

use collision::Bounds;
use glam::{Mat4, Vec3};

/// How many units a pixel covers, by distance alone: turning the camera changes nothing's size.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Gauge {
    pub eye: Vec3,
    /// Only an orthographic camera's is not zero.
    pub at_eye: f32,
    pub per_unit: f32,
}

impl Gauge {
    /// For a picture that is `height` pixels high.
    pub fn new(eye: Vec3, projection: &Mat4, height: f32) -> Self {
        let scale = 2.0 / (projection.y_axis.y.abs() * height);
        Self {
            eye,
            at_eye: projection.w_axis.w.abs() * scale,
            per_unit: projection.z_axis.w.abs() * scale,
        }
    }

    #[inline]
    pub fn at(&self, point: Vec3) -> f32 {
        self.at_eye + self.per_unit * point.distance(self.eye)
    }

    /// At a box's nearest point.
    #[inline]
    pub fn finest(&self, bounds: &Bounds) -> f32 {
        self.at(self.eye.max(bounds.min).min(bounds.max))
    }

    /// At its furthest.
    #[inline]
    pub fn coarsest(&self, bounds: &Bounds) -> f32 {
        let reach = (bounds.min - self.eye)
            .abs()
            .max((bounds.max - self.eye).abs());
        self.at_eye + self.per_unit * reach.length()
    }
}

/// How much is left of something `size` units across, where `least` units is too small to draw. It
/// fades from half as much again, so that nothing pops. `shrunk` in common.wgsl is the same.
#[inline]
pub fn presence(size: f32, least: f32) -> f32 {
    match least > 0.0 {
        true => (2.0 * (size / least - 1.0)).clamp(0.0, 1.0),
        false => 1.0,
    }
}
