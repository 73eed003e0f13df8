//! What the walls nearest to a camera hide. It needs no vis data, and no picture: a box is hidden if
//! it is wholly within the shadow that one wall would throw from the eye.

use collision::Bounds;
use glam::Vec3;

use crate::planes::Planes;
use crate::{Frustum, Wall};

/// A wall that covers less than this many steradians hides too little to be worth testing.
const LEAST_ANGLE: f32 = 0.004;
/// In units, how far within a wall's shadow a box must be.
const MARGIN: f32 = 0.5;

#[derive(Default)]
pub struct Occlusion {
    candidates: Vec<(f32, usize)>,
    shadows: Vec<Planes>,
}

impl Occlusion {
    /// Hides nothing.
    pub fn clear(&mut self) {
        self.shadows.clear();
    }

    /// Takes up to `most` of the walls that look largest. `near` is how far the near plane's corners
    /// are from the eye: a wall that it may cut hides nothing.
    pub fn choose<T>(
        &mut self,
        walls: &[Wall<T>],
        (eye, near, frustum): (Vec3, f32, &Frustum),
        most: usize,
        is_opaque: impl Fn(&T) -> bool,
    ) {
        self.candidates.clear();
        self.candidates.reserve(walls.len());
        for (number, wall) in walls.iter().enumerate() {
            let height = wall.normal.dot(eye - wall.corners[0]);
            if height > near && frustum.sees(&wall.bounds) {
                let distance = wall.bounds.center().distance(eye);
                let angle = wall.area * height / distance.powi(3);
                if angle > LEAST_ANGLE && is_opaque(&wall.kind) {
                    self.candidates.push((angle, number));
                }
            }
        }
        (self.candidates).sort_unstable_by_key(|&(angle, number)| (!angle.to_bits(), number));
        // Floors look large and hide little, so they go last.
        let is_floor = |it: &&(f32, usize)| walls[it.1].normal.z > 0.9;
        let upright = self.candidates.iter().filter(|it| !is_floor(it));
        self.shadows.clear();
        self.shadows.reserve(most);
        for &(_, number) in upright.chain(self.candidates.iter().filter(is_floor)) {
            if self.shadows.len() == most {
                break;
            }
            let wall = &walls[number];
            if !self.hides(&wall.bounds) {
                self.shadows.push(shadow(wall, eye));
            }
        }
    }

    #[inline]
    pub fn hides(&self, bounds: &Bounds) -> bool {
        self.shadows.iter().any(|it| it.contain(bounds))
    }
}

fn shadow<T>(wall: &Wall<T>, eye: Vec3) -> Planes {
    let through = |normal: Vec3, point: Vec3| normal.extend(-normal.dot(point) - MARGIN);
    let next = wall.corners.iter().cycle().skip(1);
    let sides = wall.corners.iter().zip(next).map(|(&a, &b)| {
        let inwards = (b - a).as_dvec3().cross((a - eye).as_dvec3());
        through(inwards.normalize_or_zero().as_vec3(), eye)
    });
    Planes::new(sides.chain([through(-wall.normal, wall.corners[0])]))
}
