//! The brushes of the world and of solid brush entities.

use formats::Result;
use formats::bsp::{Brush, Bsp, Child, Entity, Model};
use glam::{Affine3A, Vec3};

use super::{Loader, rotation};
use crate::convex::{self, Plane};
use crate::{Bounds, Convex, Shape, SurfaceId};

/// The brush entities that block players, each with the spawn flags that make it passable.
const SOLID_CLASSES: &[(&str, i32)] = &[
    ("func_breakable", 0),
    ("func_breakable_surf", 0),
    ("func_brush", 0),
    ("func_button", 0),
    ("func_conveyor", 2),
    ("func_door", 4 | 8),
    ("func_door_rotating", 4 | 8),
    ("func_lod", 0),
    ("func_monitor", 0),
    ("func_movelinear", 8),
    ("func_physbox", 0x4000),
    ("func_physbox_multiplayer", 0x4000),
    ("func_plat", 0),
    ("func_platrot", 0),
    ("func_reflective_glass", 0),
    ("func_rot_button", 1),
    ("func_rotating", 64),
    ("func_tanktrain", 8),
    ("func_tracktrain", 8),
    ("func_train", 8),
    ("func_wall", 0),
    ("func_wall_toggle", 1),
    // Its brushes are water, which only the water mask meets.
    ("func_water_analog", 0),
    ("momentary_rot_button", 0),
];

/// The cost of passing one node, leaf or brush reference.
const VISIT_COST: usize = 4;

/// Whether a brush entity blocks players when its map starts.
pub fn is_solid_entity(entity: &Entity) -> bool {
    let number = |key| entity.integer(key).unwrap_or(0);
    let passable = SOLID_CLASSES
        .iter()
        .find(|(class, _)| class.eq_ignore_ascii_case(entity.class()))
        .is_none_or(|(_, flags)| number("spawnflags") & flags != 0);
    // A func_brush is solid never (1), always (2), or while it is enabled.
    let switched_off = match number("solidity") {
        1 => true,
        2 => false,
        _ => number("startdisabled") != 0,
    };
    !passable && !switched_off
}

/// The shapes of a map's brush models, `*1` first.
pub fn brush_shapes(map: &Bsp) -> Result<Vec<Shape>> {
    let mut loader = Loader::new(map);
    let models = map.models().iter().skip(1);
    models.map(|it| loader.shape_of(it)).collect()
}

impl Loader<'_> {
    pub(super) fn add_brushes(&mut self) -> Result<()> {
        let models = self.map.models();
        self.add_model(&models[0], Vec3::ZERO, Vec3::ZERO)?;
        self.builder.adds_entities = true;
        for entity in self.map.entities().filter(is_solid_entity) {
            if let Some(model) = entity.brush_model().and_then(|index| models.get(index)) {
                self.add_model(model, entity.origin(), entity.angles())?;
            }
        }
        self.builder.adds_entities = false;
        Ok(())
    }

    fn shape_of(&mut self, model: &Model) -> Result<Shape> {
        let (mut solids, mut used) = (Vec::new(), Vec::new());
        for index in self.brushes_of(model)? {
            let brush = &self.map.brushes()[usize::from(index)];
            self.spend_on_solid(brush.sides().len())?;
            let (planes, surfaces) = self.sides(brush);
            let surfaces = surfaces.into_iter().map(|surface| {
                used.iter()
                    .position(|&it| it == surface)
                    .unwrap_or_else(|| {
                        used.push(surface);
                        used.len() - 1
                    })
            });
            solids.push(Convex {
                polygons: convex::polygons(&planes)
                    .into_iter()
                    .zip(surfaces)
                    .collect(),
                contents: brush.contents(),
            });
        }
        let surfaces = used
            .into_iter()
            .map(|it| self.builder.described(it).clone());
        Ok(Shape::new(solids, surfaces.collect()))
    }

    fn add_model(&mut self, model: &Model, origin: Vec3, angles: Vec3) -> Result<()> {
        for index in self.brushes_of(model)? {
            let brush = &self.map.brushes()[usize::from(index)];
            self.spend_on_solid(brush.sides().len())?;
            let (planes, surfaces) = self.sides(brush);
            // The compiler's bevels hold wherever the brush is, but only until it turns.
            if let Some(bounds) = axial_bounds(&planes).filter(|_| angles == Vec3::ZERO) {
                let moved = planes.iter().map(|plane| Plane {
                    distance: plane.distance + plane.normal.dot(origin),
                    ..*plane
                });
                let bounds = Bounds::new(bounds.min + origin, bounds.max + origin);
                (self.builder).add_bevelled(moved.zip(surfaces), bounds, brush.contents());
            } else {
                let place = Affine3A::from_rotation_translation(rotation(angles), origin);
                let polygons = convex::placed(&convex::polygons(&planes), place);
                (self.builder).add_convex(&polygons, brush.contents(), |side| surfaces[side]);
            }
        }
        Ok(())
    }

    /// Nothing but its tree says which brushes a model has.
    fn brushes_of(&mut self, model: &Model) -> Result<Vec<u16>> {
        let mut brushes = Vec::new();
        let mut pending = vec![model.head()];
        while let Some(child) = pending.pop() {
            match child {
                Child::Node(node) => pending.extend(self.map.nodes()[node].children()),
                Child::Leaf(leaf) => {
                    let listed = &self.map.leaf_brushes()[self.map.leaves()[leaf].leaf_brushes()];
                    self.spend((listed.len() + 2) * VISIT_COST)?;
                    brushes.extend(listed.iter().map(|brush| brush.get()));
                }
            }
        }
        brushes.sort_unstable();
        brushes.dedup();
        Ok(brushes)
    }

    fn sides(&mut self, brush: &Brush) -> (Vec<Plane>, Vec<SurfaceId>) {
        let map = self.map;
        let sides = map.brush_sides()[brush.sides()].iter().map(|side| {
            let stored = &map.planes()[usize::from(side.plane.get())];
            let plane = Plane {
                normal: stored.normal.get(),
                distance: stored.distance.get(),
            };
            (plane, self.surface(side.texinfo()))
        });
        // A normal of any other length would let heights overflow.
        let is_unit = |plane: &Plane| (plane.normal.length() - 1.0).abs() < 0.1;
        sides.filter(|(plane, _)| is_unit(plane)).unzip()
    }
}

/// The box made by the six axial planes that the compiler gives every brush.
fn axial_bounds(planes: &[Plane]) -> Option<Bounds> {
    let reach = |sign: f32| {
        let [x, y, z] = Vec3::AXES.map(|axis| {
            let side = planes.iter().find(|plane| plane.normal == axis * sign);
            side.map(|plane| plane.distance * sign)
        });
        Some(Vec3::new(x?, y?, z?))
    };
    Some(Bounds::new(reach(-1.0)?, reach(1.0)?))
}
