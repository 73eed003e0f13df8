//! Axis-aligned boxes.

use glam::Vec3;

/// An axis-aligned box: a region of the map, or a hull relative to its owner's origin.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
}

impl Bounds {
    /// The hull of a ray.
    pub const POINT: Self = Self::new(Vec3::ZERO, Vec3::ZERO);

    pub const fn new(min: Vec3, max: Vec3) -> Self {
        Self { min, max }
    }

    /// The smallest box that holds the points. With none, `min` exceeds `max`.
    pub fn around(points: impl IntoIterator<Item = Vec3>) -> Self {
        let empty = Self::new(Vec3::INFINITY, Vec3::NEG_INFINITY);
        points.into_iter().fold(empty, |bounds, point| {
            Self::new(bounds.min.min(point), bounds.max.max(point))
        })
    }

    #[inline]
    pub fn center(&self) -> Vec3 {
        (self.min + self.max) * 0.5
    }

    #[inline]
    pub fn size(&self) -> Vec3 {
        self.max - self.min
    }

    pub fn contains(&self, point: Vec3) -> bool {
        point.cmpge(self.min).all() && point.cmple(self.max).all()
    }
}
