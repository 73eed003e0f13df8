//! Everything solid that stands still, and the questions that can be asked of it.

use std::ops::Range;

use glam::{Vec3, Vec3A};

use crate::convex::{self, Plane};
use crate::trace::{Contact, Sweep};
use crate::tree::{Item, Tree};
use crate::{Bounds, Contents, Surface, SurfaceFlags, Trace};

/// Shapes that reach further than this are corrupt, and are left out.
const LIMITS: Bounds = Bounds::new(Vec3::splat(-1.0e6), Vec3::splat(1.0e6));

/// Names a [`Surface`] of the builder that made it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SurfaceId(u32);

#[derive(Debug)]
enum Form {
    /// A run of [`World::planes`].
    Convex(Range<usize>),
    Triangle([Vec3; 3], SurfaceId, Stops),
}

/// One shape of a [`World`], for rigid bodies to collide with.
#[derive(Debug, Clone, Copy)]
pub enum Outline<'a> {
    Convex(&'a [Plane]),
    /// Clockwise, seen from the front.
    Triangle([Vec3; 3]),
}

/// A displacement may let either kind of trace through.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Stops {
    pub rays: bool,
    pub hulls: bool,
}

#[derive(Debug)]
struct Shape {
    form: Form,
    contents: Contents,
    is_entity: bool,
}

/// The solid parts of a map. It owns its data, and no trace allocates. The default is empty space.
#[derive(Debug, Default)]
pub struct World {
    tree: Tree,
    shapes: Vec<Shape>,
    planes: Vec<Plane>,
    plane_surfaces: Vec<SurfaceId>,
    surfaces: Vec<Surface>,
}

impl World {
    pub const EMPTY: &Self = &Self {
        tree: Tree::EMPTY,
        shapes: Vec::new(),
        planes: Vec::new(),
        plane_surfaces: Vec::new(),
        surfaces: Vec::new(),
    };

    /// Follows a line from `start` to `end`, up to the first shape in `mask`.
    pub fn trace_ray(&self, start: Vec3, end: Vec3, mask: Contents) -> Trace<'_> {
        self.trace_hull(start, end, Bounds::POINT, mask)
    }

    /// Sweeps `hull` from `start` to `end`, up to the first shape in `mask`. A path that is not
    /// finite counts as all solid.
    pub fn trace_hull(&self, start: Vec3, end: Vec3, hull: Bounds, mask: Contents) -> Trace<'_> {
        self.trace(start, end, hull, mask, true)
    }

    /// `with_entities` counts the brush entities in, where they start.
    pub(crate) fn trace(
        &self,
        start: Vec3,
        end: Vec3,
        hull: Bounds,
        mask: Contents,
        with_entities: bool,
    ) -> Trace<'_> {
        let mut trace = Trace::clear(start, end, hull);
        if !trace.all_solid {
            let sweep = Sweep::new(start, end, hull);
            self.tree.visit(&sweep, mask, |shape| {
                let shape = &self.shapes[shape];
                if (with_entities || !shape.is_entity)
                    && let Some(contact) = self.meet(&sweep, shape)
                {
                    let surface = self.surface_of(shape, contact.side());
                    trace.shorten(contact, shape.contents, surface, 0);
                }
                trace.reach()
            });
            trace.finish(start, end);
        }
        trace
    }

    /// To say which are slippery or can be climbed.
    pub fn surfaces_mut(&mut self) -> &mut [Surface] {
        &mut self.surfaces
    }

    /// Whether `hull` at `origin` touches nothing in `mask`.
    pub fn fits(&self, origin: Vec3, hull: Bounds, mask: Contents) -> bool {
        !self.trace_hull(origin, origin, hull, mask).start_solid
    }

    /// The contents of all the brushes and props that hold `point`.
    pub fn point_contents(&self, point: Vec3) -> Contents {
        self.contents(point, true)
    }

    pub(crate) fn contents(&self, point: Vec3, with_entities: bool) -> Contents {
        let sweep = Sweep::new(point, point, Bounds::POINT);
        let mut contents = Contents::empty();
        self.tree.visit(&sweep, Contents::all(), |shape| {
            let shape = &self.shapes[shape];
            if (with_entities || !shape.is_entity) && self.meet(&sweep, shape).is_some() {
                contents |= shape.contents;
            }
            1.0
        });
        contents
    }

    /// Shows `visit` each shape in `mask` whose bounds touch `region`, with a number of its own.
    pub fn outlines(
        &self,
        region: Bounds,
        mask: Contents,
        with_entities: bool,
        mut visit: impl FnMut(usize, Outline),
    ) {
        let sweep = Sweep::new(Vec3::ZERO, Vec3::ZERO, region);
        self.tree.visit(&sweep, mask, |shape| {
            match &self.shapes[shape].form {
                _ if self.shapes[shape].is_entity && !with_entities => {}
                Form::Convex(planes) => visit(shape, Outline::Convex(&self.planes[planes.clone()])),
                Form::Triangle(corners, _, stops) if stops.hulls => {
                    visit(shape, Outline::Triangle(*corners));
                }
                Form::Triangle(..) => {}
            }
            1.0
        });
    }

    fn meet(&self, sweep: &Sweep, shape: &Shape) -> Option<Contact> {
        match &shape.form {
            Form::Convex(planes) => sweep.meet_convex(&self.planes[planes.clone()]),
            Form::Triangle(corners, _, stops) => {
                let is_ray = sweep.half_size == Vec3A::ZERO;
                let stopped = if is_ray { stops.rays } else { stops.hulls };
                stopped.then(|| sweep.meet_triangle(corners))?
            }
        }
    }

    fn surface_of(&self, shape: &Shape, side: usize) -> Option<&Surface> {
        let SurfaceId(surface) = match &shape.form {
            Form::Convex(planes) => self.plane_surfaces.get(planes.start + side)?,
            Form::Triangle(_, surface, _) => surface,
        };
        self.surfaces.get(*surface as usize)
    }
}

/// Collects shapes into a [`World`]. Shapes with no finite extent are left out.
#[derive(Debug, Default)]
pub struct WorldBuilder {
    world: World,
    items: Vec<Item>,
    /// Whether the shapes that come now are those of brush entities.
    pub(crate) adds_entities: bool,
}

impl WorldBuilder {
    /// Describes a surface for shapes to refer to.
    pub fn surface(&mut self, material: &str, flags: SurfaceFlags) -> SurfaceId {
        self.world.surfaces.push(Surface::new(material, flags));
        SurfaceId(self.world.surfaces.len() as u32 - 1)
    }

    pub fn add_box(&mut self, bounds: Bounds, contents: Contents, surface: SurfaceId) {
        let sides = Plane::around(bounds).map(|plane| (plane, surface));
        self.add_bevelled(sides, bounds, contents);
    }

    /// Adds the convex solid that the polygons cover. `surface` is asked by polygon index.
    pub fn add_convex(
        &mut self,
        polygons: &[Vec<Vec3>],
        contents: Contents,
        surface: impl Fn(usize) -> SurfaceId,
    ) {
        let bounds = Bounds::around(polygons.iter().flatten().copied());
        if is_sound(bounds) {
            let planes = convex::bevelled_planes(polygons).into_iter();
            let sides = planes.map(|(plane, polygon)| (plane, surface(polygon)));
            self.add_bevelled(sides, bounds, contents);
        }
    }

    /// Adds a triangle that is solid from both sides.
    pub fn add_triangle(&mut self, corners: [Vec3; 3], contents: Contents, surface: SurfaceId) {
        let (rays, hulls) = (true, true);
        self.add_terrain(corners, contents, surface, Stops { rays, hulls });
    }

    pub(crate) fn described(&self, SurfaceId(surface): SurfaceId) -> &Surface {
        &self.world.surfaces[surface as usize]
    }

    pub fn build(mut self) -> World {
        self.world.tree = Tree::new(self.items);
        self.world
    }

    pub(crate) fn add_terrain(
        &mut self,
        corners: [Vec3; 3],
        contents: Contents,
        surface: SurfaceId,
        stops: Stops,
    ) {
        if corners.iter().all(|corner| LIMITS.contains(*corner)) {
            let form = Form::Triangle(corners, surface, stops);
            self.add_shape(form, Bounds::around(corners), contents);
        }
    }

    /// Adds a solid whose sides already include its bounding box and bevels.
    pub(crate) fn add_bevelled(
        &mut self,
        sides: impl IntoIterator<Item = (Plane, SurfaceId)>,
        bounds: Bounds,
        contents: Contents,
    ) {
        if !is_sound(bounds) {
            return;
        }
        let first = self.world.planes.len();
        for (plane, surface) in sides {
            self.world.planes.push(plane);
            self.world.plane_surfaces.push(surface);
        }
        let planes = first..self.world.planes.len();
        self.add_shape(Form::Convex(planes), bounds, contents);
    }

    fn add_shape(&mut self, form: Form, bounds: Bounds, contents: Contents) {
        self.items.push(Item {
            bounds,
            contents,
            shape: self.world.shapes.len() as u32,
        });
        self.world.shapes.push(Shape {
            form,
            contents,
            is_entity: self.adds_entities,
        });
    }
}

pub(crate) fn is_sound(bounds: Bounds) -> bool {
    LIMITS.contains(bounds.min) && LIMITS.contains(bounds.max) && bounds.contains(bounds.center())
}
