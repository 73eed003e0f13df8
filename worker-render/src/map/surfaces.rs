//! Turns faces and displacements into one mesh, in which each model's faces are sorted by material.

use std::ops::Range;

use anyhow::Result;
use collision::Bounds;
use formats::bsp::{Bsp, Face, SurfaceFlags, TexInfo};
use glam::{Vec2, Vec3};

use super::lightmaps::Atlas;
use crate::assets::{Assets, MaterialIndex, Mesh, Model, ModelIndex, Part, Shading, Usage};
use crate::gpu::vertex::MeshVertex;

pub const SKY: SurfaceFlags = SurfaceFlags::SKY.union(SurfaceFlags::SKY_2D);
const UNSEEN: SurfaceFlags = SKY
    .union(SurfaceFlags::NO_DRAW)
    .union(SurfaceFlags::TRIGGER)
    .union(SurfaceFlags::HINT)
    .union(SurfaceFlags::SKIP);

/// A run of triangles with one material.
#[derive(Debug, Clone, PartialEq)]
pub struct Patch {
    pub material: MaterialIndex,
    pub translucent: bool,
    pub indices: Range<u32>,
    pub bounds: Bounds,
}

impl Patch {
    /// Takes in the next patch if one draw can cover both. Translucent ones stay apart, for sorting.
    pub fn absorb(&mut self, next: &Self) -> bool {
        let joins = self.material == next.material
            && self.indices.end == next.indices.start
            && !self.translucent;
        if joins {
            self.indices.end = next.indices.end;
            self.bounds.min = self.bounds.min.min(next.bounds.min);
            self.bounds.max = self.bounds.max.max(next.bounds.max);
        }
        joins
    }
}

pub struct Surface {
    pub face: usize,
    pub patch: Patch,
}

pub struct Surfaces {
    mesh: Mesh,
    /// By model, each with its place in `materials`.
    models: Vec<Vec<(usize, Surface)>>,
    materials: Vec<(String, Usage)>,
}

impl Surfaces {
    pub fn build(bsp: &Bsp, atlas: &Atlas) -> Self {
        let mut names: Vec<_> = bsp.faces().iter().filter_map(|it| shown(bsp, it)).collect();
        names.sort_unstable();
        names.dedup();
        let material = |face| names.binary_search(&shown(bsp, face)?).ok();
        let mut faces: Vec<_> = bsp.faces().iter().map(material).collect();
        let normals: Vec<_> = bsp.face_normals().collect();
        let mut mesh = Mesh::default();
        let models = bsp.models().iter().map(|model| {
            // Taking the material leaves a face to the first model that claims it.
            let claimed = |face: usize| Some((faces[face].take()?, face));
            let mut faces: Vec<_> = model.faces().filter_map(claimed).collect();
            faces.sort_unstable();
            let surface = |(material, face): (usize, usize)| {
                let first = mesh.index_count();
                add_face(&mut mesh, bsp, atlas, face, &normals[face]);
                let indices = first..mesh.index_count();
                let flags = bsp.face_texinfo(&bsp.faces()[face]).flags();
                let patch = Patch {
                    material: MaterialIndex::MISSING,
                    translucent: flags.contains(SurfaceFlags::TRANSLUCENT),
                    bounds: mesh.bounds(&indices),
                    indices,
                };
                (!patch.indices.is_empty()).then_some((material, Surface { face, patch }))
            };
            faces.into_iter().filter_map(surface).collect()
        });
        let usage = |is_water| [Usage::Surface, Usage::Water][usize::from(is_water)];
        let materials = names.iter().map(|it| (it.0.to_owned(), usage(it.1)));
        Self {
            models: models.collect(),
            materials: materials.collect(),
            mesh,
        }
    }

    /// Asks for the materials and names the brush models. Returns the world and its surfaces.
    pub fn upload(self, assets: &mut Assets) -> Result<(ModelIndex, Vec<Surface>)> {
        let geometry = assets.upload(&self.mesh, Shading::Lightmap)?;
        let materials = self.materials.iter();
        let materials: Vec<_> = (materials.map(|it| assets.material(&it.0, it.1))).collect();
        let mut models = self.models.into_iter().map(|surfaces| {
            let named = |(material, mut surface): (usize, Surface)| {
                surface.patch.material = materials[material];
                surface
            };
            surfaces.into_iter().map(named).collect::<Vec<_>>()
        });
        let parts = |surfaces: &[Surface]| {
            let mut patches: Vec<_> = surfaces.iter().map(|it| it.patch.clone()).collect();
            patches.dedup_by(|next, patch| patch.absorb(next));
            let part = |patch: Patch| Part::plain(patch.indices, patch.material, patch.bounds);
            patches.into_iter().map(part).collect()
        };
        let world = models.next().unwrap_or_default();
        for Surface { patch, .. } in &world {
            let repeat = self.mesh.repeat(&patch.indices);
            (assets.streaming).note_face(patch.material, patch.bounds, repeat);
        }
        for (number, surfaces) in (1..).zip(models) {
            if let Some((index, _)) = assets.reserve_model(&format!("*{number}")) {
                assets.replace_model(index, Model::new(geometry.clone(), parts(&surfaces)));
            }
        }
        Ok((assets.add_model(geometry, parts(&world)), world))
    }
}

/// A face's material and whether it is water, unless it is not drawn.
fn shown<'a>(bsp: &'a Bsp, face: &Face) -> Option<(&'a str, bool)> {
    let texinfo = bsp.face_texinfo(face);
    let (name, flags) = (bsp.material_name(texinfo)?, texinfo.flags());
    (!flags.intersects(UNSEEN)).then_some((name, flags.contains(SurfaceFlags::WARP)))
}

/// A point of a flat face, with the face's texture and lightmap coordinates there.
pub fn vertex(bsp: &Bsp, atlas: &Atlas, number: usize, at: Vec3, normal: Vec3) -> MeshVertex {
    let face = &bsp.faces()[number];
    let texinfo = bsp.face_texinfo(face);
    MeshVertex {
        lightmap: atlas.coordinates(number, texinfo.luxel(face, at)),
        ..textured(bsp, texinfo, at, normal)
    }
}

fn textured(bsp: &Bsp, texinfo: &TexInfo, at: Vec3, normal: Vec3) -> MeshVertex {
    let texture_size = bsp.texture(texinfo).map_or(Vec2::ONE, |texture| {
        Vec2::new(texture.width.get() as f32, texture.height.get() as f32).max(Vec2::ONE)
    });
    let [u, v] = (texinfo.texture_axes).map(|[x, y, z, _]| Vec3::new(x.get(), y.get(), z.get()));
    let tangent = u.reject_from_normalized(normal);
    MeshVertex::new(at, texinfo.texel(at) / texture_size, normal)
        .with_tangent(tangent, normal.cross(tangent).dot(v))
}

fn add_face(mesh: &mut Mesh, bsp: &Bsp, atlas: &Atlas, number: usize, normals: &[Vec3]) {
    let face = &bsp.faces()[number];
    let Some(displacement) = face.displacement() else {
        let corners = bsp.face_vertices(face).zip(normals);
        let corners = corners.map(|(at, &normal)| vertex(bsp, atlas, number, at, normal));
        return match bsp.face_triangles(face) {
            Some(triangles) => {
                let indices = triangles.iter().flatten();
                mesh.add_triangles(corners, indices.map(|corner| corner.get().into()));
            }
            None => mesh.add_polygon(corners),
        };
    };
    let grid = bsp.displacement_mesh(&bsp.displacements()[displacement]);
    let mut normals = vec![Vec3::ZERO; grid.vertices.len()];
    for corners in grid.triangles.iter().map(|it| it.map(usize::from)) {
        let [a, b, c] = corners.map(|corner| grid.vertices[corner].position);
        for corner in corners {
            normals[corner] += (c - a).cross(b - a);
        }
    }
    let luxels = Vec2::from(face.lightmap_size.map(|side| side.get() as f32));
    let texinfo = bsp.face_texinfo(face);
    let corners = (grid.vertices.iter().zip(normals)).map(|(at, normal)| MeshVertex {
        position: at.position,
        color: [255, 255, 255, (at.blend * 255.0).round() as u8],
        lightmap: atlas.coordinates(number, at.grid * luxels),
        ..textured(bsp, texinfo, at.flat, normal.normalize_or(Vec3::Z))
    });
    let indices = grid.triangles.iter().flatten();
    mesh.add_triangles(corners, indices.map(|&index| index.into()));
}
