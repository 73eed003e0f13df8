//! The shapes of bodies. None can be made where physics is [unavailable](crate::start).

use std::ffi::c_void;
use std::sync::Arc;

use collision::Bounds;
use glam::Vec3;

use crate::jolt::{self, Pointer};
use crate::pose::{REACH, is_in_reach};

const MAX_PIECES: usize = 1024;
const MAX_POINTS: usize = 4096;
/// Of all the pieces of one shape.
const MAX_ALL_POINTS: usize = 1 << 16;
const MAX_TRIANGLES: usize = 1 << 18;
/// A piece smaller than this in every direction is left out.
const SMALLEST: f32 = 0.1;

/// One reference to a shape of Jolt's.
#[derive(Debug)]
struct Held(Pointer);

// SAFETY: a finished shape never changes, and its count of references is atomic.
unsafe impl Send for Held {}
// SAFETY: likewise.
unsafe impl Sync for Held {}

impl Held {
    fn new(make: impl FnOnce() -> Pointer) -> Option<Self> {
        crate::start().ok()?;
        Some(make()).filter(|it| !it.is_null()).map(Self)
    }

    fn hull(points: &[Vec3]) -> Option<Self> {
        let is_sound = (3..=MAX_POINTS).contains(&points.len())
            && points.iter().copied().all(is_in_reach)
            && Bounds::around(points.iter().copied()).size().max_element() >= SMALLEST;
        is_sound.then_some(())?;
        // SAFETY: the points are finite, and as many as is said.
        Self::new(|| unsafe { jolt::physics_hull(points.as_ptr(), points.len() as u32) })
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        // SAFETY: this reference is ours.
        unsafe { jolt::physics_release(self.0) }
    }
}

/// Cheap to clone.
#[derive(Debug, Clone)]
pub struct Shape {
    /// The pieces, and then, if there are several, the whole.
    parts: Arc<[Held]>,
    pub(crate) is_mesh: bool,
    bounds: Bounds,
    center_of_mass: Vec3,
    volume: f32,
}

impl Shape {
    /// The convex hulls around some sets of points, as one. Degenerate sets are left out.
    pub fn hulls<'a>(pieces: impl IntoIterator<Item = &'a [Vec3]>) -> Option<Self> {
        let mut points = 0;
        let pieces = pieces.into_iter().take(MAX_PIECES).take_while(|piece| {
            points += piece.len();
            points <= MAX_ALL_POINTS
        });
        let mut parts: Vec<Held> = pieces.filter_map(Held::hull).collect();
        if parts.len() > 1 {
            let all: Vec<Pointer> = parts.iter().map(|part| part.0).collect();
            // SAFETY: the pieces are alive, and the compound takes references of its own.
            let whole = || unsafe { jolt::physics_compound(all.as_ptr(), all.len() as u32) };
            parts.push(Held::new(whole)?);
        }
        Self::measured(parts, false)
    }

    pub fn cuboid(bounds: Bounds) -> Option<Self> {
        let side = |corner: u8| glam::BVec3::from([1, 2, 4].map(|bit| corner & bit != 0));
        let corners = [0, 1, 2, 3, 4, 5, 6, 7].map(side);
        Self::hulls([&corners.map(|it| Vec3::select(it, bounds.max, bounds.min))[..]])
    }

    pub fn sphere(radius: f32) -> Option<Self> {
        (SMALLEST..REACH).contains(&radius).then_some(())?;
        // SAFETY: the radius is positive and finite.
        let sphere = Held::new(|| unsafe { jolt::physics_sphere(radius) })?;
        Self::measured(vec![sphere], false)
    }

    /// Triangles that are solid from where they look anticlockwise. Its body is always frozen.
    pub fn mesh(triangles: impl IntoIterator<Item = [Vec3; 3]>) -> Option<Self> {
        let is_sound = |&[a, b, c]: &[Vec3; 3]| {
            [a, b, c].into_iter().all(is_in_reach) && (b - a).cross(c - a).length() > SMALLEST
        };
        let sound = triangles.into_iter().filter(is_sound);
        let sound: Vec<_> = sound.take(MAX_TRIANGLES).collect();
        sound.first()?;
        // SAFETY: the triangles are finite, and as many as is said.
        let mesh = Held::new(|| unsafe { jolt::physics_mesh(sound.as_ptr(), sound.len() as u32) })?;
        Self::measured(vec![mesh], true)
    }

    fn measured(parts: Vec<Held>, is_mesh: bool) -> Option<Self> {
        let mut measures = jolt::Measures::default();
        // SAFETY: the shape is alive.
        unsafe { jolt::physics_measure(parts.last()?.0, &mut measures) };
        let points = [measures.min, measures.max, measures.center_of_mass];
        let is_sound =
            points.iter().all(|it| is_in_reach(*it / 2.0)) && measures.volume.is_finite();
        is_sound.then(|| Self {
            parts: parts.into(),
            is_mesh,
            bounds: Bounds::new(measures.min, measures.max),
            center_of_mass: measures.center_of_mass,
            volume: measures.volume,
        })
    }

    pub(crate) fn pointer(&self) -> Pointer {
        self.parts[self.parts.len() - 1].0
    }

    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    pub fn center_of_mass(&self) -> Vec3 {
        self.center_of_mass
    }

    pub fn volume(&self) -> f32 {
        self.volume
    }

    /// How far it reaches from its origin.
    pub fn radius(&self) -> f32 {
        self.bounds.min.abs().max(self.bounds.max.abs()).length()
    }

    /// The triangles of each piece, anticlockwise seen from outside.
    pub fn triangles(&self) -> impl Iterator<Item = Vec<[Vec3; 3]>> {
        extern "C" fn take(list: *mut c_void, triangle: &[Vec3; 3]) {
            // SAFETY: it is the list below.
            unsafe { &mut *list.cast::<Vec<[Vec3; 3]>>() }.push(*triangle);
        }
        let pieces = &self.parts[..(self.parts.len() - 1).max(1)];
        pieces.iter().map(|piece| {
            let mut list = Vec::<[Vec3; 3]>::new();
            // SAFETY: the piece is alive and no compound.
            unsafe { jolt::physics_triangles(piece.0, take, (&raw mut list).cast()) };
            list
        })
    }
}
