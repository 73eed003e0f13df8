//! Meshes, built a vertex at a time, and drawn at once or kept.

use draw_list::limit;
use shm_protocol::scene::{Draw, Mesh, MeshId, Vertex};

use super::Library;
use super::arguments::said;
use super::material::material;
use super::render::record;
use super::shapes::{SQUARE, facing_corners};
use crate::vm::{Call, Outcome};

#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("mesh.AdvanceVertex", advance_vertex),
    ("mesh.VertexCount", |call| { let count = builder(call)?.vertices.len(); call.push_number(count as u32) }),
    ("mesh.Color", |call| { builder(call)?.next.color = call.color(1)?; Ok(()) }),
    ("mesh.TexCoord", texture_coordinates),
    ("engine.mesh_position", |call| { builder(call)?.next.position = call.vector(1)?; Ok(()) }),
    ("engine.mesh_normal", |call| { builder(call)?.next.normal = call.vector(1)?; Ok(()) }),
    ("engine.begin_mesh", begin),
    ("engine.mesh_facing_quad", facing_quad),
    ("engine.draw_mesh", |call| finish(call)?.map_or(Ok(()), |mesh| record(call, Draw::Mesh(material(call)?, mesh)))),
    ("engine.store_mesh", store),
    ("engine.draw_stored_mesh", |call| record(call, Draw::StoredMesh(material(call)?, MeshId(call.number(2)? as u32)))),
    ("engine.drop_mesh", |call| { let id = call.number(1)?; call.game.scene.drop_mesh(MeshId(id as u32)); Ok(()) }),
];

const NOT_BEGUN: &str = "mesh.Begin has not been called";

/// In the order of the `MATERIAL_` constants, from 1.
#[derive(Clone, Copy)]
enum Primitive {
    Lines,
    Triangles,
    TriangleStrip,
    LineStrip,
    LineLoop,
    Polygon,
    Quads,
}

pub(crate) struct Builder {
    primitive: Primitive,
    vertices: Vec<Vertex>,
    next: Vertex,
}

impl Builder {
    /// Vertices that complete no primitive are dropped.
    fn mesh(&self) -> Mesh {
        use Primitive::*;
        let count = self.vertices.len();
        let order: Vec<usize> = match self.primitive {
            Lines => (0..count / 2 * 2).collect(),
            Triangles => (0..count / 3 * 3).collect(),
            LineStrip => (1..count).flat_map(|at| [at - 1, at]).collect(),
            LineLoop => (0..count).flat_map(|at| [at, (at + 1) % count]).collect(),
            Polygon => (2..count).flat_map(|at| [0, at - 1, at]).collect(),
            TriangleStrip => (2..count)
                .flat_map(|at| [at - 2 + at % 2, at - 1 - at % 2, at])
                .collect(),
            Quads => (0..count / 4)
                .flat_map(|at| [0, 1, 2, 0, 2, 3].map(|it| 4 * at + it))
                .collect(),
        };
        Mesh {
            is_lines: matches!(self.primitive, Lines | LineStrip | LineLoop),
            vertices: order.into_iter().map(|at| self.vertices[at]).collect(),
        }
    }
}

fn builder<'a>(call: &'a mut Call<'_>) -> Outcome<&'a mut Builder> {
    Ok(call.host.mesh.as_mut().ok_or(NOT_BEGUN)?)
}

/// `(primitive, how many)`. One that was begun and not ended is dropped.
fn begin(call: &mut Call<'_>) -> Outcome {
    use Primitive::*;
    if call.number_or(2, 0.0)? > limit::MESH_VERTICES as f64 {
        return Err(format!(
            "a mesh has at most {} vertices",
            limit::MESH_VERTICES
        ));
    }
    let all = [
        Lines,
        Triangles,
        TriangleStrip,
        LineStrip,
        LineLoop,
        Polygon,
        Quads,
    ];
    call.host.mesh = Some(Builder {
        primitive: call.choice(1, 1, &all)?,
        vertices: Vec::new(),
        next: Vertex::default(),
    });
    Ok(())
}

/// `(stage, u, v)`. Only the first stage is used.
fn texture_coordinates(call: &mut Call<'_>) -> Outcome {
    let ([stage, u, v], builder) = (call.floats(1)?, builder(call)?);
    if stage == 0.0 {
        builder.next.uv = [u, v].into();
    }
    Ok(())
}

fn advance_vertex(call: &mut Call<'_>) -> Outcome {
    let builder = builder(call)?;
    if builder.vertices.len() == limit::MESH_VERTICES {
        return Err("the mesh has too many vertices".into());
    }
    builder.vertices.push(std::mem::take(&mut builder.next));
    Ok(())
}

/// Takes a colour, and then what `facing_corners` does.
fn facing_quad(call: &mut Call<'_>) -> Outcome {
    let (color, normal) = (call.color(1)?, call.vector(8)?);
    for (position, uv) in facing_corners(call, 5)?.into_iter().zip(SQUARE) {
        builder(call)?.next = Vertex {
            position,
            normal,
            uv,
            color,
        };
        advance_vertex(call)?;
    }
    Ok(())
}

/// `None` if it has nothing to draw.
fn finish(call: &mut Call<'_>) -> Outcome<Option<Mesh>> {
    let mesh = call.host.mesh.take().ok_or(NOT_BEGUN)?.mesh();
    match mesh.vertices.len() {
        0 => Ok(None),
        1..=limit::MESH_VERTICES => Ok(Some(mesh)),
        _ => Err("the mesh has too many triangles".into()),
    }
}

/// Returns its id, or nothing if it is empty.
fn store(call: &mut Call<'_>) -> Outcome {
    let Some(mesh) = finish(call)? else {
        return Ok(());
    };
    let triangles = mesh.vertices.len() / 3;
    let MeshId(id) = said(call.game.scene.create_mesh(mesh))?;
    call.push_number(id)?;
    call.push_number(triangles as u32)
}
