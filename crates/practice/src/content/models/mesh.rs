//! Triangle meshes, and the simple solids that models are assembled from.

use std::f32::consts::{PI, TAU};

use collision::Bounds;
use glam::{Affine3A, Quat, Vec2, Vec3, vec2};

use crate::content::materials::Swatch;

/// An outline that turns by more than this cosine has a crease there.
const SMOOTH: f32 = 0.6;

#[derive(Clone, Copy, Default)]
pub struct Vertex {
    pub position: Vec3,
    pub normal: Vec3,
    pub uv: Vec2,
    pub bones: [u8; 2],
    /// The second bone's share.
    pub blend: f32,
}

impl Vertex {
    pub fn bone_count(&self) -> u8 {
        1 + u8::from(self.blend > 0.0)
    }
}

#[derive(Default)]
pub struct Mesh {
    pub vertices: Vec<Vertex>,
    /// Clockwise from outside.
    pub triangles: Vec<[u16; 3]>,
}

impl Mesh {
    /// A sheet of vertices whose columns run right and whose rows run down, seen from outside.
    fn sheet(columns: u16, rows: u16, vertex: impl Fn(u16, u16) -> Vertex) -> Self {
        let vertices = (0..columns * rows).map(|at| vertex(at % columns, at / columns));
        let vertices: Vec<Vertex> = vertices.collect();
        let cells = (0..columns * (rows - 1)).filter(|at| at % columns != columns - 1);
        let halves = |at| {
            [
                [at, at + 1, at + columns],
                [at + 1, at + columns + 1, at + columns],
            ]
        };
        let has_area = |triangle: &[u16; 3]| {
            let [a, b, c] = triangle.map(|at| vertices[usize::from(at)].position);
            (b - a).cross(c - a).length() > 1e-3
        };
        let triangles = cells.flat_map(halves).filter(has_area).collect();
        Self {
            vertices,
            triangles,
        }
    }

    pub fn joined(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut whole = Self::default();
        for part in parts {
            let first = whole.vertices.len() as u16;
            let renumbered = part.triangles.iter().map(|it| it.map(|at| first + at));
            whole.triangles.extend(renumbered);
            whole.vertices.extend(part.vertices);
        }
        whole
    }

    /// A rectangle around the origin that shows the whole texture. The vectors reach its edges.
    pub fn panel(right: Vec3, up: Vec3) -> Self {
        Self::sheet(2, 2, |column, row| {
            let uv = vec2(column.into(), row.into());
            Vertex {
                position: right * (uv.x * 2.0 - 1.0) - up * (uv.y * 2.0 - 1.0),
                normal: right.cross(up).normalize(),
                uv,
                ..Vertex::default()
            }
        })
    }

    /// A cube that shows the whole texture on each side.
    pub fn cube(half_size: f32) -> Self {
        let normals = Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
        Self::joined(normals.map(|normal| {
            let up = if normal.z == 0.0 { Vec3::Z } else { Vec3::X };
            Self::panel(up.cross(normal), up).bent(|at| (at + normal) * half_size)
        }))
    }

    /// Spins an outline of (radius, height) points, listed from the top, around the z axis. The
    /// texture goes once around and once along the outline.
    pub fn turned(outline: &[Vec2], segments: u16) -> Self {
        let outward = |pair: &[Vec2]| (pair[1] - pair[0]).perp().normalize();
        let normals: Vec<Vec2> = outline.windows(2).map(outward).collect();
        let length: f32 = outline.windows(2).map(|it| it[0].distance(it[1])).sum();
        let mut rings = Vec::new();
        let mut along = 0.0;
        for (index, &point) in outline.iter().enumerate() {
            let previous = index.saturating_sub(1);
            along += point.distance(outline[previous]) / length;
            let (above, below) = (normals[previous], normals[index.min(normals.len() - 1)]);
            if above.dot(below) > SMOOTH {
                rings.push((point, (above + below).normalize(), along));
            } else {
                rings.extend([(point, above, along), (point, below, along)]);
            }
        }
        Self::sheet(segments + 1, rings.len() as u16, |column, row| {
            let (point, normal, along) = rings[usize::from(row)];
            let around = f32::from(column) / f32::from(segments);
            let spin = |flat: Vec2| (Vec2::from_angle(around * TAU) * flat.x).extend(flat.y);
            Vertex {
                position: spin(point),
                normal: spin(normal),
                uv: vec2(around, along),
                ..Vertex::default()
            }
        })
    }

    pub fn sphere(radius: f32, segments: u16) -> Self {
        let rings = segments * 2 / 3;
        let point = |ring: u16| {
            let (sin, cos) = (PI * f32::from(ring) / f32::from(rings)).sin_cos();
            vec2(sin, cos) * radius
        };
        Self::turned(&(0..=rings).map(point).collect::<Vec<_>>(), segments)
    }

    /// A box with bevelled edges, shaded as if they were round.
    pub fn rounded_box(size: Vec3, radius: f32) -> Self {
        let core = size * 0.5 - radius;
        // Each corner of the core carries the normals of the three sides that meet there.
        Self::sheet(9, 6, |column, row| {
            let quarter = |turns: u16| Vec2::from_angle(f32::from(turns) * PI / 2.0).round();
            let corner = quarter(column / 2) + quarter(column / 2 + 1);
            let vertical = if row < 3 { 1.0 } else { -1.0 };
            let (normal, spread) = match row {
                2 | 3 => (quarter(column.div_ceil(2)).extend(0.0), 1.0),
                1 | 4 => (Vec3::Z * vertical, 1.0),
                _ => (Vec3::Z * vertical, 0.0),
            };
            Vertex {
                position: (corner * spread).extend(vertical) * core + normal * radius,
                normal,
                ..Vertex::default()
            }
        })
    }

    pub fn placed(self, turn: Quat, origin: Vec3) -> Self {
        self.moved(Affine3A::from_rotation_translation(turn, origin))
    }

    /// The transform may stretch it, but not mirror it.
    pub fn moved(mut self, by: Affine3A) -> Self {
        let for_normals = by.matrix3.inverse().transpose();
        for vertex in &mut self.vertices {
            vertex.normal = (for_normals * vertex.normal).normalize();
        }
        self.bent(|position| by.transform_point3(position))
    }

    /// Ties each vertex to two bones, with the second one's share.
    pub fn skinned(mut self, tie: impl Fn(Vec3) -> ([usize; 2], f32)) -> Self {
        for vertex in &mut self.vertices {
            let (bones, blend) = tie(vertex.position);
            (vertex.bones, vertex.blend) = (bones.map(|it| it as u8), blend);
        }
        self
    }

    pub fn tied(self, bone: usize) -> Self {
        self.skinned(|_| ([bone; 2], 0.0))
    }

    /// Moves each vertex, leaving its normal as it is.
    pub fn bent(mut self, bend: impl Fn(Vec3) -> Vec3) -> Self {
        for vertex in &mut self.vertices {
            vertex.position = bend(vertex.position);
        }
        self
    }

    /// Shades each triangle flat.
    pub fn faceted(self) -> Self {
        Self::joined(self.triangles.iter().map(|triangle| {
            let corners = triangle.map(|at| self.vertices[usize::from(at)]);
            let [a, b, c] = corners.map(|corner| corner.position);
            let normal = (c - a).cross(b - a).normalize();
            Self {
                vertices: corners.map(|corner| Vertex { normal, ..corner }).into(),
                triangles: vec![[0, 1, 2]],
            }
        }))
    }

    /// Maps the mesh, top to bottom, onto one column of the palette.
    pub fn painted(mut self, swatch: Swatch) -> Self {
        let bounds = Bounds::around(self.vertices.iter().map(|vertex| vertex.position));
        for vertex in &mut self.vertices {
            let depth = (bounds.max.z - vertex.position.z) / bounds.size().z;
            vertex.uv = vec2(swatch.column(), 0.02 + 0.96 * depth);
        }
        self
    }
}

/// A rounded box: its colour, centre, size, corner radius, and forward lean in degrees.
pub type Block = (Swatch, [f32; 3], [f32; 3], f32, f32);

pub fn blocks(list: &[Block]) -> Mesh {
    Mesh::joined(list.iter().map(|&(swatch, center, size, radius, lean)| {
        let shape = Mesh::rounded_box(size.into(), radius).painted(swatch);
        shape.placed(Quat::from_rotation_y(lean.to_radians()), center.into())
    }))
}

/// The same with each one's twin on the other side of y.
pub fn pairs(list: &[Block]) -> Mesh {
    let twin = |mut block: Block| {
        block.1[1] *= -1.0;
        block
    };
    blocks(&Vec::from_iter(list.iter().flat_map(|&it| [it, twin(it)])))
}

/// See [`Mesh::turned`].
pub fn turned(outline: &[(f32, f32)], segments: u16, swatch: Swatch) -> Mesh {
    let outline: Vec<Vec2> = outline.iter().copied().map(Vec2::from).collect();
    Mesh::turned(&outline, segments).painted(swatch)
}

/// The same around an axis through a point.
pub fn spindle(outline: &[(f32, f32)], swatch: Swatch, axis: Vec3, through: [f32; 3]) -> Mesh {
    let turn = Quat::from_rotation_arc(Vec3::Z, axis.normalize());
    turned(outline, 12, swatch).placed(turn, through.into())
}
