//! Triangles on their way to the GPU.

use std::ops::Range;

use collision::Bounds;
use glam::{Vec2, Vec3};

use crate::gpu::vertex::MeshVertex;

/// The corners of the unit square, clockwise from the top left.
pub const QUAD: [Vec2; 4] = [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y];

/// For each side of a cube, the directions of its centre, its right and its top, seen from inside.
/// The orientations are those of Source's sky textures.
pub const CUBE_SIDES: [[Vec3; 3]; 6] = [
    [Vec3::X, Vec3::NEG_Y, Vec3::Z],
    [Vec3::NEG_X, Vec3::Y, Vec3::Z],
    [Vec3::Y, Vec3::X, Vec3::Z],
    [Vec3::NEG_Y, Vec3::NEG_X, Vec3::Z],
    [Vec3::Z, Vec3::NEG_Y, Vec3::NEG_X],
    [Vec3::NEG_Z, Vec3::NEG_Y, Vec3::X],
];

#[derive(Default)]
pub struct Mesh {
    pub vertices: Vec<MeshVertex>,
    pub indices: Vec<u32>,
}

impl Mesh {
    pub fn index_count(&self) -> u32 {
        self.indices.len() as u32
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.vertices[..]) + size_of_val(&self.indices[..])
    }

    /// `indices` count from the first of `corners`.
    pub fn add_triangles(
        &mut self,
        corners: impl Iterator<Item = MeshVertex>,
        indices: impl Iterator<Item = u32>,
    ) {
        let first = self.vertices.len() as u32;
        self.indices.extend(indices.map(|index| first + index));
        self.vertices.extend(corners);
    }

    pub fn add_polygon(&mut self, corners: impl ExactSizeIterator<Item = MeshVertex>) {
        let fan = (2..corners.len() as u32).flat_map(|last| [0, last - 1, last]);
        self.add_triangles(corners, fan);
    }

    /// A cube that faces inwards, or outwards if `reach` is negative.
    pub fn add_cube(&mut self, center: Vec3, reach: f32) {
        for [middle, right, top] in CUBE_SIDES {
            self.add_polygon(QUAD.into_iter().map(|uv| {
                let corner = middle + right * (uv.x * 2.0 - 1.0) - top * (uv.y * 2.0 - 1.0);
                MeshVertex::new(center + corner * reach, uv, -middle)
            }));
        }
    }

    /// The units that one repeat of a texture spans on some triangles, on average.
    pub fn repeat(&self, indices: &Range<u32>) -> f32 {
        let indices = &self.indices[indices.start as usize..indices.end as usize];
        let areas = indices.as_chunks::<3>().0.iter().map(|corners| {
            let [a, b, c] = corners.map(|it| &self.vertices[it as usize]);
            let sides = (b.position - a.position).cross(c.position - a.position);
            Vec2::new(sides.length(), (b.uv - a.uv).perp_dot(c.uv - a.uv).abs())
        });
        let areas: Vec2 = areas.sum();
        let repeat = Some((areas.x / areas.y).sqrt());
        repeat.filter(|it| it.is_finite()).unwrap_or(0.0)
    }

    pub fn bounds(&self, indices: &Range<u32>) -> Bounds {
        let indices = self.indices[indices.start as usize..indices.end as usize].iter();
        Bounds::around(indices.map(|&index| self.vertices[index as usize].position))
    }
}
