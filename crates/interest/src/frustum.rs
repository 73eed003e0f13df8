//! The space that a camera sees.

use collision::Bounds;
use glam::{Mat4, Vec4};

use crate::planes::Planes;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Frustum(Option<Planes>);

impl Frustum {
    pub const EVERYTHING: Self = Self(None);

    /// `matrix` takes the world to clip space, with reversed depth. `clip` keeps the points where its
    /// dot product is not negative, and may be zero.
    pub fn new(matrix: Mat4, clip: Vec4) -> Self {
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| matrix.row(row));
        Self(Some(Planes::new([w + x, w - x, w + y, w - y, z, clip])))
    }

    pub fn culls(&self) -> bool {
        self.0.is_some()
    }

    /// Whether a box may be inside it.
    #[inline]
    pub fn sees(&self, bounds: &Bounds) -> bool {
        self.0.as_ref().is_none_or(|it| it.may_touch(bounds))
    }

    /// They face inwards, and measure in units. Zero is no plane.
    pub fn planes(&self) -> [Vec4; 6] {
        let mut planes = self.0.iter().flat_map(Planes::each);
        [(); 6].map(|()| {
            let plane = planes.next().unwrap_or_default();
            let scaled = plane / plane.truncate().length();
            [Vec4::ZERO, scaled][usize::from(scaled.is_finite())]
        })
    }
}
