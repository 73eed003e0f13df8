//! A map's large flat surfaces, put together again from the faces that its compiler cut them into.

use collision::Bounds;
use glam::{DVec2, Vec3};

use crate::planes::Planes;

/// In square units: a door.
const LEAST_AREA: f32 = 48.0 * 96.0;
const MOST_WALLS: usize = 1024;
/// How many pairs of faces one map may have compared, and how many of them closely.
const MOST_WORK: usize = 1 << 23;
const HULL_WORK: usize = 64;
const MOST_CORNERS: usize = 64;
/// In square units, how much two faces may fall short of their hull, for rounding.
const SLIVER: f64 = 0.25;

/// A convex polygon that hides what is behind it, when seen from its front.
#[derive(Debug, Clone)]
pub struct Wall<T> {
    /// What its faces had in common, such as their material.
    pub kind: T,
    pub(crate) normal: Vec3,
    /// Anticlockwise from the front.
    pub(crate) corners: Vec<Vec3>,
    pub(crate) bounds: Bounds,
    pub(crate) area: f32,
}

#[derive(Clone, PartialEq)]
struct Piece {
    outline: Vec<DVec2>,
    extent: [DVec2; 2],
    area: f64,
}

fn area_of(outline: &[DVec2]) -> f64 {
    let fan = outline
        .windows(2)
        .map(|it| (it[0] - outline[0]).perp_dot(it[1] - outline[0]));
    fan.sum::<f64>() / 2.0
}

impl Piece {
    /// The convex hull, by the monotone chain.
    fn around(mut points: Vec<DVec2>) -> Self {
        points.sort_unstable_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
        let mut outline: Vec<DVec2> = Vec::new();
        for _ in 0..2 {
            let start = outline.len();
            for &point in &points {
                while let [.., a, b] = outline[start..]
                    && (b - a).perp_dot(point - a) <= 1e-6
                {
                    outline.pop();
                }
                outline.push(point);
            }
            outline.pop();
            points.reverse();
        }
        let widen = |[min, max]: [DVec2; 2], it: &DVec2| [min.min(*it), max.max(*it)];
        Self {
            extent: outline.iter().fold([DVec2::MAX, DVec2::MIN], widen),
            area: area_of(&outline),
            outline,
        }
    }

    /// Whether one of its edges has all of the other outside it.
    fn keeps_out(&self, other: &Self) -> bool {
        let next = self.outline.iter().cycle().skip(1);
        self.outline.iter().zip(next).any(|(&a, &b)| {
            let along = (b - a).normalize_or_zero();
            (other.outline.iter()).all(|&it| along.perp_dot(it - a) < 1e-3)
        })
    }

    /// Two that do not overlap fill their hull if they are as large as it.
    fn joined(&self, other: &Self, work: &mut usize) -> Option<Self> {
        let ([a_min, a_max], [b_min, b_max]) = (self.extent, other.extent);
        let touch = a_min.max(b_min).cmple(a_max.min(b_max) + 0.1).all();
        *work = work.checked_sub(HULL_WORK * usize::from(touch))?;
        (touch && (self.keeps_out(other) || other.keeps_out(self))).then_some(())?;
        let both = Self::around([&self.outline[..], &other.outline].concat());
        let is_full = both.area <= self.area + other.area + SLIVER;
        (is_full && both.outline.len() <= MOST_CORNERS).then_some(both)
    }

    /// Cuts off the smallest corners, which leaves it within what it was.
    fn simplify(&mut self) {
        while let count @ Planes::MOST.. = self.outline.len() {
            let ear =
                |at: usize| area_of(&[count - 1, 0, 1].map(|it| self.outline[(at + it) % count]));
            let smallest = (0..count).min_by(|&a, &b| ear(a).total_cmp(&ear(b)));
            self.outline.remove(smallest.unwrap_or(0));
        }
        self.area = area_of(&self.outline);
    }
}

/// With an axis, only those that span the same part of it.
fn join_all(pieces: &mut Vec<Piece>, axis: Option<usize>, work: &mut usize) {
    let mut count = usize::MAX;
    while std::mem::replace(&mut count, pieces.len()) > pieces.len() {
        pieces.sort_by(|a, b| a.extent[0].x.total_cmp(&b.extent[0].x));
        for first in 0..pieces.len() {
            let (a, rest) = pieces[first..].split_at_mut(1);
            let a = &mut a[0];
            for b in rest {
                if a.area == 0.0 || b.extent[0].x > a.extent[1].x + 0.1 || *work <= HULL_WORK {
                    break;
                }
                *work -= 1;
                let is_level =
                    |axis| (0..2).all(|end| (a.extent[end] - b.extent[end]).abs()[axis] < 0.01);
                if b.area > 0.0
                    && axis.is_none_or(is_level)
                    && let Some(both) = a.joined(b, work)
                {
                    (*a, b.area) = (both, 0.0);
                }
            }
        }
        pieces.retain(|it| it.area > 0.0);
    }
}

impl<T: Copy + Ord> Wall<T> {
    /// The largest walls that convex faces make. Each face has its kind, the normal of its front and
    /// its corners. Faces of a kind are joined where they are in one plane and leave no gap.
    pub fn of_faces(faces: impl IntoIterator<Item = (T, Vec3, Vec<Vec3>)>) -> Vec<Self> {
        let keyed = faces.into_iter().filter_map(|(kind, normal, corners)| {
            let normal = normal.try_normalize()?;
            let height = normal.dot(*corners.first()?);
            let is_flat = corners
                .iter()
                .all(|it| (normal.dot(*it) - height).abs() < 0.1);
            let plane = (normal * 65536.0).extend(height * 16.0).round().as_ivec4();
            let key = (kind, plane.to_array());
            (is_flat && corners.len() <= MOST_CORNERS).then_some((key, normal, height, corners))
        });
        let mut faces: Vec<_> = keyed.collect();
        faces.sort_by_key(|it| it.0);
        let (mut walls, mut work) = (Vec::new(), MOST_WORK);
        for alike in faces.chunk_by(|a, b| a.0 == b.0) {
            let ((kind, _), normal, height, _) = alike[0];
            let front = normal.as_dvec3().normalize();
            // Level, so that the extents of upright rectangles are tight.
            let right = glam::DVec3::Z.cross(front).normalize_or(glam::DVec3::X);
            let up = front.cross(right);
            let flat = |it: &Vec3| DVec2::new(it.as_dvec3().dot(right), it.as_dvec3().dot(up));
            let pieces = alike
                .iter()
                .map(|it| Piece::around(it.3.iter().map(flat).collect()));
            let mut rows: Vec<_> = pieces.filter(|it| it.area > 0.0).collect();
            let mut pieces = rows.clone();
            // Joined in any order, rectangles end up in a pinwheel. Around a window, both the
            // columns and the rows are worth having.
            for (pieces, axis) in [(&mut pieces, 0), (&mut rows, 1)] {
                join_all(pieces, Some(axis), &mut work);
                join_all(pieces, None, &mut work);
            }
            pieces.append(&mut rows);
            let order = |it: &Piece| it.extent.map(|end| end.to_array().map(f64::to_bits));
            pieces.sort_by_key(order);
            pieces.dedup();
            pieces.iter_mut().for_each(Piece::simplify);
            let solid =
                |it: &DVec2| (right * it.x + up * it.y + front * f64::from(height)).as_vec3();
            for piece in pieces.iter().filter(|it| it.area as f32 >= LEAST_AREA) {
                let corners: Vec<_> = piece.outline.iter().map(solid).collect();
                walls.push(Self {
                    kind,
                    normal,
                    bounds: Bounds::around(corners.iter().copied()),
                    area: piece.area as f32,
                    corners,
                });
            }
        }
        walls.sort_by(|a, b| b.area.total_cmp(&a.area));
        walls.truncate(MOST_WALLS);
        walls
    }
}
