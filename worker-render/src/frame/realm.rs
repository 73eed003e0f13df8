//! What one realm's scripts have made in the renderer, and its account.

use draw_list::Ledger;
use formats::keyvalues::{self, KeyValues};
use formats::vmt;
use glam::Vec3;
use rustc_hash::{FxHashMap, FxHashSet};
use shm_protocol::scene::{
    MaterialId, Mesh, MeshId, Parameters, Picture, Recipe, Target, TargetId,
};
use shm_protocol::status::Activity;

use super::fill::Outline;
use super::pictures::{RenderTarget, Screen};
use crate::assets::textures::Texture;
use crate::assets::{Assets, MaterialIndex, Value};
use crate::gpu::vertex::MeshVertex;
use crate::scene::Scene;

pub struct StoredMesh {
    pub buffer: wgpu::Buffer,
    pub vertices: u32,
    pub is_lines: bool,
    pub outline: Outline,
}

#[derive(Default)]
pub struct Realm {
    pub ledger: Ledger,
    pub meshes: FxHashMap<MeshId, StoredMesh>,
    targets: FxHashMap<TargetId, RenderTarget>,
    pictures: Vec<String>,
    materials: FxHashMap<MaterialId, MaterialIndex>,
    /// The materials whose parameters scripts have set.
    changed: FxHashSet<MaterialIndex>,
    /// What parameters were before the changes in the frame that is being planned, in order.
    changes: Vec<(MaterialIndex, String, String)>,
}

impl Realm {
    /// Leaves the assets as if its scripts had never run.
    pub fn forget(&mut self, assets: &mut Assets) {
        self.meshes.clear();
        for index in self.changed.drain() {
            assets.restore_material(index);
        }
        for (_, index) in self.materials.drain() {
            assets.remove_material(index);
        }
        for (_, target) in self.targets.drain() {
            assets.name_texture(&target.about.name, None);
        }
        for name in self.pictures.drain(..) {
            assets.name_texture(&name, None);
        }
        assets.materials.forget_groups();
    }

    pub fn add_target(
        &mut self,
        id: TargetId,
        about: Target,
        assets: &mut Assets,
        screen: &Screen,
    ) {
        (self.targets).insert(id, RenderTarget::new(about, assets, screen.format));
    }

    /// Makes a scratch target if there is none for a screen of this size.
    pub fn target(
        &mut self,
        id: TargetId,
        assets: &mut Assets,
        screen: &Screen,
    ) -> Option<&mut RenderTarget> {
        let fits = |it: &RenderTarget| it.about.size == id.scratch_size(screen.size);
        if id.is_scratch() && !self.targets.get(&id).is_some_and(fits) {
            self.add_target(id, RenderTarget::scratch(id, screen), assets, screen);
        }
        self.targets.get_mut(&id)
    }

    pub fn add_picture(&mut self, picture: Picture, assets: &mut Assets) {
        let _busy = runtime::busy(Activity::Loading);
        let Picture { name, size, file } = picture;
        // It has been charged for the size that it states.
        let decoded = formats::picture::Picture::decode(&file).ok();
        let decoded = decoded.filter(|it| [it.width, it.height] == size);
        let upload = |it| Texture::from_picture(&assets.gpu, it).ok();
        match decoded.and_then(upload) {
            Some(it) => assets.name_texture(&name, Some((it.view.texture(), it.flags))),
            None => tracing::warn!("a script's picture {name} cannot be shown"),
        }
        self.pictures.push(name);
    }

    pub fn set_mesh(&mut self, id: MeshId, mesh: Option<Mesh>, assets: &Assets) {
        let Some(mesh) = mesh else {
            return drop(self.meshes.remove(&id));
        };
        let vertices = Vec::from_iter(vertices(&mesh, Vec3::ZERO));
        let stored = StoredMesh {
            buffer: (assets.gpu).buffer_of(&vertices, wgpu::BufferUsages::VERTEX),
            vertices: vertices.len() as u32,
            is_lines: mesh.is_lines,
            outline: Outline::of(&mesh),
        };
        self.meshes.insert(id, stored);
    }

    pub fn add_material(&mut self, id: MaterialId, recipe: Recipe, scene: &mut Scene) {
        let proxy = |(name, settings): (String, Parameters)| {
            let entry = |(key, text)| (key, keyvalues::Value::Text(text));
            let entries = settings.into_iter().map(entry).collect();
            (name, KeyValues { entries })
        };
        let index = scene.assets.create_material(vmt::Material {
            shader: recipe.shader,
            params: recipe.parameters,
            proxies: recipe.proxies.into_iter().map(proxy).collect(),
        });
        scene.names.set_material(id, index);
        if let Some(replaced) = self.materials.insert(id, index) {
            self.changed.remove(&replaced);
            scene.assets.remove_material(replaced);
        }
    }

    pub fn set_parameters(&mut self, id: MaterialId, parameters: Parameters, scene: &mut Scene) {
        let (index, assets) = (scene.names.material(id), &mut scene.assets);
        self.changed.insert(index);
        for (name, text) in parameters {
            assets.set_parameter(index, &name, Value::Text(text));
        }
    }

    /// Until [`Self::undo_changes`].
    pub fn change(&mut self, id: MaterialId, (name, text): &(String, String), scene: &mut Scene) {
        let index = scene.names.material(id);
        // It is not drawn yet, and what it would be changed back to is not known.
        if !scene.assets.materials[index].is_ready() {
            return;
        }
        self.changed.insert(index);
        // Only a parameter's first value is needed, and one is often changed for each of many draws.
        let mut lately = self.changes.iter().rev().take(16);
        if !lately.any(|it| it.0 == index && it.1 == *name) {
            let before = scene.assets.materials[index].text(name).unwrap_or_default();
            self.changes.push((index, name.clone(), before.into()));
        }
        (scene.assets).set_parameter(index, name, Value::Text(text.clone()));
    }

    /// Lets the same frame be planned again. The realm says what the next one starts from.
    pub fn undo_changes(&mut self, assets: &mut Assets) {
        for (index, name, text) in self.changes.drain(..).rev() {
            assets.set_parameter(index, &name, Value::Text(text));
        }
    }
}

/// A script's mesh as the surface shaders read it, counting from `origin`.
pub fn vertices(mesh: &Mesh, origin: Vec3) -> impl Iterator<Item = MeshVertex> {
    mesh.vertices.chunks(3).flat_map(move |corners| {
        let edge = |to: usize| {
            let (from, to) = (&corners[0], &corners[to % corners.len()]);
            (to.position - from.position, to.uv - from.uv)
        };
        let ((a, a_uv), (b, b_uv)) = (edge(1), edge(2));
        let sign = a_uv.perp_dot(b_uv).signum();
        let (across, down) = (
            (a * b_uv.y - b * a_uv.y) * sign,
            (b * a_uv.x - a * b_uv.x) * sign,
        );
        corners.iter().map(move |it| MeshVertex {
            color: it.color,
            ..MeshVertex::new(it.position - origin, it.uv, it.normal)
                .with_tangent(across, it.normal.cross(across).dot(down))
        })
    })
}
