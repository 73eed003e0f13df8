//! The map as bodies. It is taken from the collision world cell by cell, as moving things come near,
//! so the first ragdoll on a large map causes no stall.

use collision::{Bounds, Outline, convex, mask};
use glam::{IVec3, Vec3};
use rustc_hash::FxHashSet;

use crate::{Layer, Pose, Properties, Shape, World};

const CELL: f32 = 256.0;
/// A larger body meets only the map within this distance of its origin.
const LARGEST_RADIUS: f32 = 1024.0;
const PIECES_PER_BODY: usize = 256;
/// Finding a solid's corners takes time in proportion to the square of its planes.
const MAX_PLANES: usize = 512;

#[derive(Debug, Default)]
pub(crate) struct Loaded {
    cells: FxHashSet<IVec3>,
    shapes: FxHashSet<usize>,
}

impl World {
    /// Makes sure that the map is solid within `radius` of `center`.
    pub(crate) fn load_map(&mut self, map: &collision::World, center: Vec3, radius: f32) {
        let radius = radius.min(LARGEST_RADIUS);
        let [low, high] = [-radius, radius].map(|by| ((center + by) / CELL).floor().as_ivec3());
        for x in low.x..=high.x {
            for y in low.y..=high.y {
                for cell in (low.z..=high.z).map(|z| IVec3::new(x, y, z)) {
                    if self.loaded.cells.insert(cell) {
                        self.load_cell(map, cell.as_vec3() * CELL);
                    }
                }
            }
        }
    }

    fn load_cell(&mut self, map: &collision::World, corner: Vec3) {
        let (mut hulls, mut triangles) = (Vec::new(), Vec::new());
        let region = Bounds::new(corner, corner + CELL);
        map.outlines(region, mask::SOLID, |number, outline| match outline {
            _ if !self.loaded.shapes.insert(number) => {}
            Outline::Triangle([a, b, c]) => triangles.push([a, c, b]),
            Outline::Convex(planes) => {
                let mut corners =
                    convex::polygons(&planes[..planes.len().min(MAX_PLANES)]).concat();
                let key = |corner: &Vec3| (*corner * 32.0).round().as_ivec3().to_array();
                corners.sort_by_key(key);
                corners.dedup_by_key(|corner| key(corner));
                hulls.push(corners);
            }
        });
        let solids = hulls.chunks(PIECES_PER_BODY);
        let solids = solids.map(|pieces| Shape::hulls(pieces.iter().map(Vec::as_slice)));
        let properties = Properties {
            layer: Layer::Map,
            ..Properties::default()
        };
        for shape in solids.chain([Shape::mesh(triangles)]).flatten() {
            self.add(&shape, Pose::default(), properties);
        }
    }
}

/// The height of the water that a sphere touches; its top, if it is under.
pub(crate) fn water_surface(map: &collision::World, center: Vec3, radius: f32) -> Option<f32> {
    let [top, bottom] = [radius, -radius].map(|by| center + Vec3::Z * by);
    match map.trace_ray(top, bottom, mask::WATER) {
        trace if trace.start_solid => Some(top.z),
        trace => trace.hit().then_some(trace.end.z),
    }
}
