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
    /// Follows a line from `start` to `end`, up to the first shape in `mask`.
    pub fn trace_ray(&self, start: Vec3, end: Vec3, mask: Contents) -> Trace<'_> {
        self.trace_hull(start, end, Bounds::POINT, mask)
    }

    /// Sweeps `hull` from `start` to `end`, up to the first shape in `mask`. A path that is not
    /// finite counts as all solid.
    pub fn trace_hull(&self, start: Vec3, end: Vec3, hull: Bounds, mask: Contents) -> Trace<'_> {
        let broken = !(end - start + hull.size()).is_finite();
        let mut trace = Trace {
            fraction: if broken { 0.0 } else { 1.0 },
            end,
            normal: Vec3::ZERO,
            start_solid: broken,
            all_solid: broken,
            contents: Contents::empty(),
            surface: None,
        };
        if !broken {
            let sweep = Sweep::new(start, end, hull);
            self.tree.visit(&sweep, mask, |shape| {
                self.shorten(&mut trace, &sweep, &self.shapes[shape]);
                if trace.all_solid {
                    -1.0
                } else {
                    trace.fraction
                }
            });
        }
        if trace.all_solid {
            trace.end = start;
        } else if trace.hit() {
            trace.end = start + (end - start) * trace.fraction;
        }
        trace
    }

    /// Whether `hull` at `origin` touches nothing in `mask`.
    pub fn fits(&self, origin: Vec3, hull: Bounds, mask: Contents) -> bool {
        !self.trace_hull(origin, origin, hull, mask).start_solid
    }

    /// The contents of all the brushes and props that hold `point`.
    pub fn point_contents(&self, point: Vec3) -> Contents {
        let sweep = Sweep::new(point, point, Bounds::POINT);
        let mut contents = Contents::empty();
        self.tree.visit(&sweep, Contents::all(), |shape| {
            let shape = &self.shapes[shape];
            if self.meet(&sweep, shape).is_some() {
                contents |= shape.contents;
            }
            1.0
        });
        contents
    }

    /// Shows `visit` each shape in `mask` whose bounds touch `region`, with a number of its own.
    pub fn outlines(&self, region: Bounds, mask: Contents, mut visit: impl FnMut(usize, Outline)) {
        let sweep = Sweep::new(Vec3::ZERO, Vec3::ZERO, region);
        self.tree.visit(&sweep, mask, |shape| {
            match &self.shapes[shape].form {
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

    fn shorten<'world>(&'world self, trace: &mut Trace<'world>, sweep: &Sweep, shape: &Shape) {
        match self.meet(sweep, shape) {
            Some(Contact::Leaves) => trace.start_solid = true,
            Some(Contact::Trapped) => {
                (trace.start_solid, trace.all_solid) = (true, true);
                (trace.fraction, trace.normal) = (0.0, Vec3::ZERO);
                (trace.contents, trace.surface) = (shape.contents, None);
            }
            Some(Contact::Hits {
                fraction,
                normal,
                side,
            }) if fraction.max(0.0) < trace.fraction => {
                let SurfaceId(surface) = match &shape.form {
                    Form::Convex(planes) => self.plane_surfaces[planes.start + side],
                    Form::Triangle(_, surface, _) => *surface,
                };
                (trace.fraction, trace.normal) = (fraction.max(0.0), normal);
                trace.contents = shape.contents;
                trace.surface = self.surfaces.get(surface as usize);
            }
            Some(Contact::Hits { .. }) | None => {}
        }
    }
}

/// Collects shapes into a [`World`]. Shapes with no finite extent are left out.
#[derive(Debug, Default)]
pub struct WorldBuilder {
    world: World,
    items: Vec<Item>,
}

impl WorldBuilder {
    /// Describes a surface for shapes to refer to.
    pub fn surface(&mut self, material: &str, flags: SurfaceFlags) -> SurfaceId {
        let material = material.to_owned();
        self.world.surfaces.push(Surface { material, flags });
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
        self.world.shapes.push(Shape { form, contents });
    }
}

fn is_sound(bounds: Bounds) -> bool {
    LIMITS.contains(bounds.min) && LIMITS.contains(bounds.max) && bounds.contains(bounds.center())
}
