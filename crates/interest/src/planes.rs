//! A convex space, bounded by up to eight planes that are tested four at a time.

use collision::Bounds;
use glam::{Mat4, Vec4};

/// Each keeps the points where its dot product is not negative. Zero is no plane.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Planes([Mat4; 2]);

impl Planes {
    pub const MOST: usize = 8;

    pub fn new(planes: impl IntoIterator<Item = Vec4>) -> Self {
        let mut planes = planes.into_iter();
        let mut next = || planes.next().unwrap_or_default();
        Self([(); 2].map(|()| Mat4::from_cols(next(), next(), next(), next()).transpose()))
    }

    /// Whether a box's innermost corners (`side` is 1) or its outermost (-1) are all kept.
    #[inline]
    fn keep(&self, bounds: &Bounds, side: f32) -> bool {
        let (center, reach) = (bounds.center(), bounds.size() * (0.5 * side));
        self.0.iter().all(|four| {
            let (x, y, z) = (four.x_axis, four.y_axis, four.z_axis);
            let middle = x * center.x + y * center.y + z * center.z + four.w_axis;
            let spread = x.abs() * reach.x + y.abs() * reach.y + z.abs() * reach.z;
            (middle + spread).cmpge(Vec4::ZERO).all()
        })
    }

    #[inline]
    pub fn may_touch(&self, bounds: &Bounds) -> bool {
        self.keep(bounds, 1.0)
    }

    #[inline]
    pub fn contain(&self, bounds: &Bounds) -> bool {
        self.keep(bounds, -1.0)
    }

    pub fn each(&self) -> impl Iterator<Item = Vec4> {
        (self.0.iter()).flat_map(|four| [0, 1, 2, 3].map(|number| four.row(number)))
    }
}
