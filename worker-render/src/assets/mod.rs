//! Materials and models on the GPU: each is loaded once, off the frame's thread, and kept until
//! the map changes.

mod appearance;
mod content;
mod dump;
mod error_model;
pub mod families;
mod filters;
mod layers;
mod loader;
mod material;
mod materials;
mod mesh;
mod models;
mod proxies;
mod recent_groups;
mod residency;
pub mod rig;
mod stored_model;
mod streaming;
mod studio_model;
mod texels;
mod texture_table;
pub mod textures;
mod uniform;
mod values;

use std::sync::Arc;

use anyhow::Result;
pub use draw_list::canonical;
use formats::vmt;
use formats::vtf::TextureFlags;
use glam::Vec3;
use tier::mounts::MountTable;

use crate::frame::Detail;
use crate::gpu::Gpu;
use crate::gpu::arena::Arena;
use crate::gpu::pipelines::Pipelines;
use crate::map::Plans;
pub use content::Content;
pub use families::{Family, Kind};
pub use loader::{Loaded, Loader};
pub use material::Material;
pub use materials::{Binding, MaterialIndex, Materials, Usage, written};
pub use mesh::{Mesh, QUAD};
pub use models::{Geometry, MESH_BUDGET, Model, ModelIndex, Models, Part, Shading};
pub use proxies::PLAYER_COLOR;
pub use studio_model::StudioModel;
pub use uniform::linear_tint;
pub use values::Value;

/// How many names of one kind are remembered. Further ones count as missing.
const MAX_NAMES: usize = 1 << 15;
/// Half the sky box's side. Anything beyond the near plane would do.
const SKY_REACH: f32 = 64.0;
/// How many textures may be on their way to the GPU, which bounds the memory that they take.
const TEXTURES_IN_FLIGHT: usize = 32;

pub struct Assets {
    pub gpu: Gpu,
    pub detail: Detail,
    pub materials: Materials,
    pub models: Models,
    /// Poses and flexes, as [`rig`] lays them out.
    pub poses: Arena,
    pub loader: Loader,
    pub streaming: streaming::Streaming,
    /// For the content that is opened from now on.
    pub cache: cache::Cache,
    /// Set when a material, a texture or a model arrives.
    pub has_news: bool,
    /// The realm whose messages or drawing are in hand, if not the game's.
    pub guest: Option<shm_protocol::guest::GuestId>,
}

impl Assets {
    pub fn new(
        gpu: &Gpu,
        mounts: &MountTable,
        detail: Detail,
        pipelines: &Pipelines,
        glyphs: &wgpu::Texture,
    ) -> Result<Self> {
        let mut loader = Loader::new(Arc::new(Content::new(mounts)));
        let mut assets = Self {
            gpu: gpu.clone(),
            detail,
            materials: Materials::new(gpu, pipelines.material_layout(), glyphs, &mut loader),
            models: Models::default(),
            poses: Arena::new(gpu),
            loader,
            streaming: Default::default(),
            cache: Default::default(),
            has_news: false,
            guest: None,
        };
        let mesh = error_model::mesh();
        let geometry = assets.upload(&mesh, Shading::Normals)?;
        let all = 0..mesh.index_count();
        let letters = Part::plain(all.clone(), MaterialIndex::ERROR, mesh.bounds(&all));
        let parts = (detail != Detail::Minimal).then_some(letters);
        assets.add_model(geometry, parts.into_iter().collect());
        let mut cube = Mesh::default();
        cube.add_cube(Vec3::ZERO, SKY_REACH);
        let geometry = assets.upload(&cube, Shading::Lightmap)?;
        assets.add_model(geometry, Vec::new());
        Ok(assets)
    }

    pub fn content(&self) -> Arc<Content> {
        Arc::clone(&self.loader.content)
    }

    /// Drops all that was loaded or is loading, since the next map's pakfile may replace any of it.
    pub fn forget_map(&mut self) {
        self.loader = Loader::new(self.content());
        self.materials.forget_loaded();
        self.models.forget_loaded();
        self.streaming.forget_map();
        self.poses = Arena::new(&self.gpu);
    }

    /// A missing one is the checkerboard, and is logged once.
    pub fn material(&mut self, name: &str, usage: Usage) -> MaterialIndex {
        self.materials.named(&mut self.loader, name, usage)
    }

    /// The same for a script, which may change it.
    pub fn scripts_material(&mut self, name: &str) -> MaterialIndex {
        match self.guest {
            Some(guest) => self.materials.private(&mut self.loader, guest, name, None),
            None => self.material(name, Usage::Surface),
        }
    }

    pub fn create_material(&mut self, written: vmt::Material) -> MaterialIndex {
        match self.guest {
            Some(guest) => (self.materials).private(&mut self.loader, guest, "", Some(written)),
            None => self.materials.create(&mut self.loader, written),
        }
    }

    pub fn remove_material(&mut self, index: MaterialIndex) {
        match self.guest {
            Some(_) => self.materials.release(index),
            None => self.materials.remove(index),
        }
    }

    /// Undoes every change to a material that has a name.
    pub fn restore_material(&mut self, index: MaterialIndex) {
        self.materials.restore(&mut self.loader, index);
    }

    /// Counts for the draws that follow, in this frame too.
    pub fn set_parameter(&mut self, index: MaterialIndex, name: &str, value: Value) {
        self.materials.set(&mut self.loader, index, name, value);
    }

    /// Lets materials use a render target by a name, which hides a file of that name.
    pub fn name_texture(&mut self, name: &str, texture: Option<(&wgpu::Texture, TextureFlags)>) {
        let name = canonical(name);
        let key = texture_table::key_of(name.clone(), self.guest);
        self.materials.textures.name(key, texture);
        let is_name = |text: &String| text.len() >= name.len() && canonical(text) == name;
        let uses_it = |material: &Material| material.written.params.values().any(is_name);
        self.materials.relink(&mut self.loader, uses_it);
    }

    /// 0 takes the nearest texel.
    pub fn set_anisotropy(&mut self, anisotropy: u16) {
        if self.materials.textures.set_anisotropy(anisotropy) {
            self.materials.relink(&mut self.loader, |_| true);
        }
    }

    pub fn set_storage(&mut self, storage: crate::settings::Storage) {
        self.cache.set_limit(storage.cache_bytes);
        self.streaming.is_on = storage.streams;
        let budget = &mut self.materials.textures.memory.budget;
        self.streaming.has_news |= std::mem::replace(budget, storage.texture_bytes) != *budget;
    }

    /// The video memory that textures from files take.
    pub fn texture_bytes(&self) -> u64 {
        (self.materials.textures.memory.spent).load(std::sync::atomic::Ordering::Relaxed)
    }

    /// Whether to take the HDR variants of skies and cubemaps.
    pub fn prefer_hdr(&mut self, hdr: bool) {
        if std::mem::replace(&mut self.materials.hdr, hdr) != hdr {
            self.materials.relink(&mut self.loader, |_| true);
        }
    }

    /// After more content has been mounted.
    pub fn retry_missing(&mut self) {
        self.materials.retry_missing(&mut self.loader);
        self.retry_missing_models();
    }

    /// Takes in the loads that have ended, after waiting for one if it `waits`. A map is returned.
    pub fn collect(&mut self, mut waits: bool) -> Option<Result<Plans>> {
        let (mut map, mut textures) = (None, 0usize);
        while let Some(loaded) = self.loader.next(std::mem::take(&mut waits)) {
            self.has_news |= !matches!(loaded, Loaded::Nothing | Loaded::Resized(..));
            match loaded {
                Loaded::Content(_, Some(plans)) => {
                    map = Some(*plans);
                    break;
                }
                Loaded::Model(index, model) => self.model_arrives(index, *model),
                Loaded::Material(index, it) => self.materials.arrive(&mut self.loader, index, it),
                Loaded::Texture(key, texture) => {
                    self.materials.textures.arrive(key, texture);
                    textures += 1;
                }
                Loaded::Resized(place, texture) => {
                    self.materials.textures.replace(place, texture);
                    let is_it = |it: &textures::Texture| it.place == Some(place);
                    let uses_it = |it: &Material| it.textures.iter().flatten().any(is_it);
                    self.materials.relink(&mut self.loader, uses_it);
                    textures += 1;
                }
                Loaded::Content(..) | Loaded::Nothing => {}
            }
            if textures == TEXTURES_IN_FLIGHT {
                break;
            }
        }
        if textures > 0 {
            // Frees the staging memory, even while no frame is drawn.
            self.gpu.queue.submit([]);
            self.materials.link_waiting(&mut self.loader);
            self.streaming.has_news = true;
        }
        map
    }
}

fn log_missing(kind: &str, path: &str, error: &anyhow::Error) {
    let reason = format!("{error:#}");
    let unrepeated = reason.strip_prefix(&format!("{path}: "));
    tracing::warn!("missing {kind} {path}: {}", unrepeated.unwrap_or(&reason));
}
