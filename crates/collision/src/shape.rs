//! The solid form of an entity's model, which a box can be swept against however it is turned.

use formats::phy::{ConvexPiece, Phy};
use glam::{Mat3A, Vec3, Vec3A};

use crate::convex::{self, Plane};
use crate::trace::{Contact, Span, Sweep};
use crate::tree::{Item, Tree};
use crate::world::is_sound;
use crate::{Bounds, Contents, Surface, SurfaceFlags};

/// Finding a piece's edges takes time in the square of its faces. Past this, pieces become boxes.
const BUDGET: usize = 1 << 22;
/// How far the ends of an edge may be from a face that it belongs to.
const ON_FACE: f32 = 0.05;

#[derive(Debug)]
struct Edge {
    point: Vec3A,
    /// Of the two faces that meet in it.
    normals: [Vec3A; 2],
    face: usize,
}

#[derive(Debug)]
struct Piece {
    contents: Contents,
    /// Each with its index in [`Shape::surfaces`].
    faces: Vec<(Plane, usize)>,
    corners: Vec<Vec3>,
    edges: Vec<Edge>,
}

/// A convex solid to be made part of a [`Shape`].
#[derive(Debug, Clone)]
pub struct Convex {
    /// Each with the index of its surface. They may wind either way.
    pub polygons: Vec<(Vec<Vec3>, usize)>,
    pub contents: Contents,
}

/// Convex pieces in a model's own space.
#[derive(Debug)]
pub struct Shape {
    tree: Tree,
    pieces: Vec<Piece>,
    pub(crate) surfaces: Vec<Surface>,
    pub bounds: Bounds,
}

impl Shape {
    /// Pieces with no finite extent are left out.
    pub fn new(solids: impl IntoIterator<Item = Convex>, surfaces: Vec<Surface>) -> Self {
        let (mut pieces, mut items, mut spent) = (Vec::new(), Vec::new(), 0_usize);
        for mut solid in solids {
            let bounds = Bounds::around(solid.polygons.iter().flat_map(|it| &it.0).copied());
            if !is_sound(bounds) {
                continue;
            }
            spent = spent.saturating_add(solid.polygons.len().saturating_pow(2));
            if spent > BUDGET {
                let (sides, surface) = (Plane::around(bounds), solid.polygons[0].1);
                let polygons = convex::polygons(&sides).into_iter();
                solid.polygons = polygons.map(|it| (it, surface)).collect();
            }
            items.push(Item {
                bounds,
                contents: solid.contents,
                shape: pieces.len() as u32,
            });
            pieces.push(Piece::new(&solid));
        }
        let corners = items.iter().flat_map(|it| [it.bounds.min, it.bounds.max]);
        Self {
            bounds: Some(Bounds::around(corners))
                .filter(|&it| is_sound(it))
                .unwrap_or(Bounds::POINT),
            tree: Tree::new(items),
            pieces,
            surfaces,
        }
    }

    /// The first solid of a model's PHY file, if it has one.
    pub fn from_phy(phy: &Phy, model: &str) -> Option<Self> {
        let solid = |piece| Convex {
            polygons: triangles(piece).map(|it| (it, 0)).collect(),
            contents: Contents::SOLID,
        };
        let surfaces = vec![Surface::new(model, SurfaceFlags::empty())];
        let pieces = &phy.solids.first()?.pieces;
        Some(Self::new(pieces.iter().map(solid), surfaces))
    }

    /// The corners of each piece in `mask`.
    pub fn corners(&self, mask: Contents) -> impl Iterator<Item = &[Vec3]> {
        let pieces = self
            .pieces
            .iter()
            .filter(move |it| it.contents.intersects(mask));
        pieces.map(|piece| &piece.corners[..])
    }

    /// Calls `meet` with each contact of a sweep in the shape's space; it returns how much of the
    /// sweep is still clear.
    pub(crate) fn meet<'a>(
        &'a self,
        sweep: &TurnedSweep,
        mask: Contents,
        mut meet: impl FnMut(Contact, Contents, Option<&'a Surface>) -> f32,
    ) {
        let mut clear = 1.0;
        self.tree.visit(&sweep.loose(), mask, |index| {
            let piece = &self.pieces[index];
            if let Some(contact) = piece.meet(sweep) {
                let face = piece.faces.get(contact.side());
                let surface = face.and_then(|face| self.surfaces.get(face.1));
                clear = meet(contact, piece.contents, surface);
            }
            clear
        });
    }
}

pub(crate) fn triangles(piece: &ConvexPiece) -> impl Iterator<Item = Vec<Vec3>> {
    let corners = |triangle: &[u16; 3]| triangle.map(|at| piece.vertices[usize::from(at)]);
    piece.triangles.iter().map(corners).map(Vec::from)
}

impl Piece {
    fn new(solid: &Convex) -> Self {
        let mut corners: Vec<Vec3> = solid
            .polygons
            .iter()
            .flat_map(|it| &it.0)
            .copied()
            .collect();
        corners.sort_unstable_by_key(|corner| corner.to_array().map(f32::to_bits));
        corners.dedup();
        let middle = corners.iter().sum::<Vec3>() / corners.len() as f32;

        let mut faces: Vec<(Plane, usize)> = Vec::new();
        let mut outlines = Vec::new();
        for (polygon, surface) in &solid.polygons {
            let Some(&first) = polygon.first() else {
                continue;
            };
            let area = convex::edges(polygon).map(|(a, b)| (a - first).cross(b - first));
            let Some(normal) = area.sum::<Vec3>().try_normalize() else {
                continue;
            };
            let normal = normal * normal.dot(first - middle).signum();
            let is_same = |face: &(Plane, usize)| face.0.normal.distance_squared(normal) < 1e-7;
            let face = faces.iter().position(is_same).unwrap_or_else(|| {
                // Through the furthest corner, for a sliver's normal is not to be trusted.
                let reach = corners.iter().map(|&at| normal.dot(at));
                let distance = reach.fold(f32::MIN, f32::max);
                faces.push((Plane { normal, distance }, *surface));
                faces.len() - 1
            });
            outlines.extend(convex::edges(polygon).map(|ends| (face, ends)));
        }
        let edge = |(face, (from, to)): (usize, (Vec3, Vec3))| {
            let gap = |plane: &Plane| plane.height(from).abs().max(plane.height(to).abs());
            let others = faces.iter().enumerate().filter(|other| other.0 != face);
            let others = others.map(|(index, (plane, _))| (index, gap(plane)));
            let (other, gap) = others.min_by(|a, b| a.1.total_cmp(&b.1))?;
            (other > face && gap < ON_FACE).then(|| Edge {
                point: from.into(),
                normals: [face, other].map(|it| faces[it].0.normal.into()),
                face,
            })
        };
        Self {
            contents: solid.contents,
            edges: outlines.into_iter().filter_map(edge).collect(),
            faces,
            corners,
        }
    }

    fn meet(&self, sweep: &TurnedSweep) -> Option<Contact> {
        let mut span = Span::new();
        for (side, (plane, _)) in self.faces.iter().enumerate() {
            sweep.cut(&mut span, plane.normal.into(), plane.distance, side)?;
        }
        for axis in sweep.axes() {
            let reaches = self.corners.iter().map(|&at| axis.dot(at.into()));
            let (low, high) = reaches.fold((f32::MAX, f32::MIN), |(low, high), reach| {
                (low.min(reach), high.max(reach))
            });
            sweep.cut(&mut span, axis, high, 0)?;
            sweep.cut(&mut span, -axis, -low, 0)?;
            if sweep.half_size == Vec3A::ZERO {
                continue;
            }
            // An edge of the box can only meet those on the piece's outline, seen along it.
            for edge in &self.edges {
                let [first, second] = edge.normals;
                let (a, b) = (first.dot(axis), second.dot(axis));
                if a * b < 0.0
                    && let Some(normal) = (first * b.abs() + second * a.abs()).try_normalize()
                {
                    sweep.cut(&mut span, normal, normal.dot(edge.point), edge.face)?;
                }
            }
        }
        span.contact()
    }
}

/// A sweep in the space of a turned solid. Its contacts' normals are the world's again.
pub(crate) struct TurnedSweep {
    start: Vec3A,
    end: Vec3A,
    half_size: Vec3A,
    to_world: Mat3A,
}

impl TurnedSweep {
    pub fn new(sweep: &Sweep, origin: Vec3, to_world: Mat3A) -> Self {
        let local = |point: Vec3A| to_world.transpose() * (point - Vec3A::from(origin));
        Self {
            start: local(sweep.start),
            end: local(sweep.end),
            half_size: sweep.half_size,
            to_world,
        }
    }

    /// Those of the swept box.
    fn axes(&self) -> [Vec3A; 3] {
        [0, 1, 2].map(|axis| self.to_world.row(axis))
    }

    /// The sweep of an upright box that holds the turned one.
    fn loose(&self) -> Sweep {
        Sweep {
            start: self.start,
            end: self.end,
            half_size: self.to_world.transpose().abs() * self.half_size,
        }
    }

    #[inline]
    fn cut(&self, span: &mut Span, normal: Vec3A, distance: f32, side: usize) -> Option<()> {
        let outward = self.to_world * normal;
        let distance = distance + outward.abs().dot(self.half_size);
        let (start, end) = (normal.dot(self.start), normal.dot(self.end));
        span.cut(start - distance, end - distance, outward, side)
    }

    pub fn meet_box(&self, bounds: Bounds) -> Option<Contact> {
        let mut span = Span::new();
        let (center, half) = (Vec3A::from(bounds.center()), bounds.size() * 0.5);
        let crossed = self.axes().into_iter().flat_map(|axis| {
            let bevels = Vec3A::AXES.map(|side| side.cross(axis));
            bevels.into_iter().chain([axis])
        });
        for direction in Vec3A::AXES.into_iter().chain(crossed) {
            if direction.length_squared() > 1e-6 {
                let normal = direction.normalize();
                let (middle, reach) = (normal.dot(center), normal.abs().dot(half.into()));
                self.cut(&mut span, normal, middle + reach, 0)?;
                self.cut(&mut span, -normal, reach - middle, 0)?;
            }
        }
        span.contact()
    }
}
