//! Overlays and decals: meshes that lie on the map and share its lightmaps.

use std::collections::BTreeMap;
use std::ops::Range;

use collision::Bounds;
use formats::bsp::Bsp;
use glam::{Vec2, Vec3, Vec4, Vec4Swizzles};
use shm_protocol::effects::Decal;

use super::details::Details;
use super::projection::{self, Piece};
use crate::assets::{Assets, MaterialIndex, Mesh, ModelIndex, Shading, Usage};
use crate::gpu::vertex::MeshVertex;
use crate::map::Map;
use crate::map::visibility::Footprint;
use crate::scene::{MeshDraw, Scene, Shot};

/// The compiler's own limit.
const OVERLAY_LIMIT: usize = 8192;
/// For all overlays, and for all decals.
const CORNER_LIMIT: usize = 1 << 18;
const DECAL_SIZE_LIMIT: f32 = 2048.0;

/// What a map brings for effects, worked out while it loads.
pub struct Scenery {
    /// In drawing order, each with its material and the distance at which it is gone.
    overlays: Vec<(String, f32, Vec<Piece>)>,
    terrain: Vec<(usize, Bounds)>,
    pub(super) details: Details,
}

impl Scenery {
    pub fn of(bsp: &Bsp) -> Self {
        let (mut overlays, mut corners) = (Vec::new(), 0);
        for (number, overlay) in bsp.overlays().iter().enumerate().take(OVERLAY_LIMIT) {
            let texinfo = bsp.texinfos().get(usize::from(overlay.texinfo.get()));
            let Some(material) = texinfo
                .and_then(|it| bsp.material_name(it))
                .filter(|_| corners < CORNER_LIMIT)
            else {
                continue;
            };
            let fade = bsp
                .overlay_fades()
                .get(number)
                .map(|it| it.max_distance_squared.get());
            let reach = fade.filter(|&it| it > 0.0).map_or(f32::INFINITY, f32::sqrt);
            let pieces = projection::overlay(bsp, overlay);
            corners += pieces.iter().map(|it| it.corners.len()).sum::<usize>();
            overlays.push((overlay.order(), (material.to_owned(), reach, pieces)));
        }
        overlays.sort_by_key(|it| it.0);
        Self {
            overlays: overlays.into_iter().map(|it| it.1).collect(),
            terrain: projection::terrain(bsp),
            details: Details::of(bsp),
        }
    }
}

struct Mark {
    material: MaterialIndex,
    reach: f32,
    mesh: Mesh,
    bounds: Bounds,
    footprint: Footprint,
    /// In the model of all marks.
    indices: Range<u32>,
}

/// Drawn in the order of their keys.
#[derive(Default)]
pub struct Marks {
    marks: BTreeMap<u64, Mark>,
    corners: usize,
    model: Option<ModelIndex>,
    is_stale: bool,
}

impl Marks {
    pub fn add_overlays(&mut self, map: &Map, assets: &mut Assets) {
        for (key, (name, reach, pieces)) in (0..).zip(&map.scenery.overlays) {
            self.add(
                key,
                assets.material(name, Usage::Surface),
                *reach,
                pieces,
                map,
            );
        }
    }

    /// Returns false while it has to wait for its material.
    pub fn add_decal(
        &mut self,
        key: u64,
        decal: &Decal,
        own: MaterialIndex,
        map: &Map,
        assets: &mut Assets,
    ) -> bool {
        // A Subrect shows a part of another material.
        let whole = Some(&assets.materials[own]).filter(|it| it.written.shader == "subrect");
        let whole = whole.and_then(|it| it.text("$material")).map(str::to_owned);
        let shown = whole.map_or(own, |name| assets.material(&name, Usage::Surface));
        let (part, material) = (&assets.materials[own], &assets.materials[shown]);
        if !material.is_ready() {
            return false;
        }
        let texels = Vec2::from(material.size().map(|side| side as f32));
        let vector = |name| part.vector(name).filter(|_| shown != own).map(Vec4::xy);
        let (corner, extent) = (
            vector("$pos").unwrap_or_default(),
            vector("$size").unwrap_or(texels),
        );
        let image = Vec4::from((corner / texels, (corner + extent) / texels));
        let size = extent * decal.scale * part.number("$decalscale").unwrap_or(1.0);
        let size = size
            .max(Vec2::splat(0.1))
            .min(Vec2::splat(DECAL_SIZE_LIMIT));
        let pieces = projection::decal(&map.bsp, &map.scenery.terrain, decal.origin, size, image);
        self.add(key, shown, f32::INFINITY, &pieces, map);
        true
    }

    /// The first marks make room for it.
    fn add(&mut self, key: u64, material: MaterialIndex, reach: f32, pieces: &[Piece], map: &Map) {
        let mut mesh = Mesh::default();
        for Piece { face, corners } in pieces {
            mesh.add_polygon(corners.iter().map(|at| MeshVertex {
                position: at.position,
                uv: at.uv,
                lightmap: map.atlas.coordinates(*face, at.luxel),
                ..map.vertex(*face, at.flat)
            }));
        }
        if mesh.indices.is_empty() {
            return;
        }
        let bounds = mesh.bounds(&(0..mesh.index_count()));
        let footprint = map.visibility.footprint(
            &map.bsp,
            Bounds::new(bounds.min - Vec3::ONE, bounds.max + Vec3::ONE),
        );
        (self.corners, self.is_stale) = (self.corners + mesh.vertices.len(), true);
        self.marks.insert(
            key,
            Mark {
                material,
                reach,
                mesh,
                bounds,
                footprint,
                indices: 0..0,
            },
        );
        while let Some(&first) = self
            .marks
            .keys()
            .next()
            .filter(|_| self.corners > CORNER_LIMIT)
        {
            self.remove(first);
        }
    }

    pub fn remove(&mut self, key: u64) {
        self.corners -= self
            .marks
            .remove(&key)
            .map_or(0, |it| it.mesh.vertices.len());
    }

    pub fn clear(&mut self, assets: &mut Assets) {
        std::mem::take(self)
            .model
            .into_iter()
            .for_each(|it| assets.remove_model(it));
    }

    /// Sends them to the GPU if there are new ones.
    pub fn upload(&mut self, assets: &mut Assets) {
        if !std::mem::take(&mut self.is_stale) {
            return;
        }
        let mut all = Mesh::default();
        for mark in self.marks.values_mut() {
            let first = all.index_count();
            all.add_triangles(
                mark.mesh.vertices.iter().copied(),
                mark.mesh.indices.iter().copied(),
            );
            mark.indices = first..all.index_count();
        }
        self.model
            .take()
            .into_iter()
            .for_each(|it| assets.remove_model(it));
        let geometry = assets.upload(&all, Shading::Lightmap).ok();
        self.model = geometry.map(|it| assets.add_model(it, Vec::new()));
    }

    /// One whose material is missing is left out: a checkerboard would hide what is under it.
    pub fn draws(&self, scene: &mut Scene, shot: &Shot, draws: &mut Vec<MeshDraw>) {
        for mark in self
            .marks
            .values()
            .filter(|it| shot.frustum.sees(&it.bounds))
        {
            let sight = scene.map.as_ref().and_then(|map| map.visibility.sight());
            let is_seen = sight.is_some_and(|it| it.includes(&mark.footprint))
                && mark.bounds.center().distance(shot.eye) < mark.reach;
            if is_seen
                && !scene.assets.materials[mark.material].is_missing()
                && let Some(model) = self.model
                && let Some(mut paint) =
                    scene.paint(shot.view, mark.material, Shading::Lightmap, false)
            {
                paint.state = paint.state.as_decal();
                let (indices, instances) = (mark.indices.clone(), scene.world_instance());
                let draw = MeshDraw {
                    height: 0.0,
                    paint,
                    model,
                    indices,
                    instances,
                    indirect: None,
                    distance: 0.0,
                };
                if !draws.last_mut().is_some_and(|last| last.absorb(&draw)) {
                    draws.push(draw);
                }
            }
        }
    }
}
