//! The map as bodies. It is taken from the collision world cell by cell, as moving things come near,
//! so the first ragdoll on a large map causes no stall. So are the entities that a server moves.

use std::collections::BTreeMap;
use std::sync::Arc;

use collision::{Bounds, Form, Outline, Solid, Solids, Space, convex, group, mask};
use glam::{IVec3, Vec3};
use rustc_hash::FxHashSet;

use crate::{Body, Layer, Motion, Pose, Properties, Shape, World};

const CELL: f32 = 256.0;
/// A larger body meets only the map within this distance of its origin.
const LARGEST_RADIUS: f32 = 1024.0;
const PIECES_PER_BODY: usize = 256;
/// Finding a solid's corners takes time in proportion to the square of its planes.
const MAX_PLANES: usize = 512;
const MAX_OBSTACLES: usize = 128;

#[derive(Debug, Default)]
pub(crate) struct Loaded {
    cells: FxHashSet<IVec3>,
    shapes: FxHashSet<usize>,
    /// By entity index.
    obstacles: BTreeMap<u16, Obstacle>,
    steps: u64,
}

/// A frozen copy of an entity that something else moves.
#[derive(Debug)]
struct Obstacle {
    /// `None` if none could be made.
    body: Option<Body>,
    shape: Arc<collision::Shape>,
    /// The last step in which an awake body was near.
    needed: u64,
}

fn hard_shape(solid: &Solid) -> Option<&Arc<collision::Shape>> {
    match &solid.form {
        Form::Shape(shape) if group::collide(group::DEBRIS, solid.group) => Some(shape),
        _ => None,
    }
}

impl World {
    /// Makes sure that the map is solid within `radius` of `center`.
    pub(crate) fn load_map(&mut self, map: Space, center: Vec3, radius: f32) {
        let radius = radius.min(LARGEST_RADIUS);
        let reach = Bounds::new(Vec3::splat(-radius), Vec3::splat(radius));
        (map.solids.unwrap_or(Solids::NONE)).along((center, center), reach, |index, solid| {
            self.load_obstacle(index, solid);
            1.0
        });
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

    fn load_obstacle(&mut self, index: u16, solid: &Solid) -> Option<()> {
        let (shape, needed) = (hard_shape(solid)?.clone(), self.loaded.steps);
        if let Some(known) = self.loaded.obstacles.get_mut(&index) {
            known.needed = needed;
            return None;
        }
        if self.loaded.obstacles.len() >= MAX_OBSTACLES {
            let oldest = self.loaded.obstacles.iter().min_by_key(|(_, it)| it.needed);
            let index = *oldest.filter(|(_, it)| it.needed + 1 < needed)?.0;
            let body = self.loaded.obstacles.remove(&index)?.body;
            body.inspect(|it| self.remove(*it));
        }
        let properties = Properties {
            motion: Motion::Frozen,
            owner: index.into(),
            ..Properties::default()
        };
        let (hulls, pose) = (
            Shape::hulls(shape.corners(mask::SOLID)),
            Pose::new(solid.origin, solid.rotation),
        );
        let body = hulls.and_then(|hulls| self.add(&hulls, pose, properties));
        self.loaded.obstacles.insert(
            index,
            Obstacle {
                body,
                shape,
                needed,
            },
        );
        Some(())
    }

    /// Moves and removes the copies of entities, which wakes what lies on them.
    pub(crate) fn follow_obstacles(&mut self, map: Space) {
        self.loaded.steps += 1;
        let mut obstacles = std::mem::take(&mut self.loaded.obstacles);
        obstacles.retain(|&index, obstacle| {
            let is_same = |solid: &&Solid| {
                hard_shape(solid).is_some_and(|it| Arc::ptr_eq(it, &obstacle.shape))
            };
            let pose = map
                .solid(index)
                .filter(is_same)
                .map(|it| Pose::new(it.origin, it.rotation));
            match (obstacle.body, pose) {
                (Some(body), None) => self.remove(body),
                (Some(body), Some(pose)) if self.pose(body) != Some(pose) => self.place(body, pose),
                _ => {}
            }
            pose.is_some()
        });
        self.loaded.obstacles = obstacles;
    }

    fn load_cell(&mut self, map: Space, corner: Vec3) {
        let (mut hulls, mut triangles) = (Vec::new(), Vec::new());
        let region = Bounds::new(corner, corner + CELL);
        map.world.outlines(
            region,
            mask::SOLID,
            map.solids.is_none(),
            |number, outline| match outline {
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
            },
        );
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
