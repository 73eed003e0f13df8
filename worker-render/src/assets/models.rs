//! The table of models. Each has its index at once, and is drawn when its files have arrived.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use collision::Bounds;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use shm_protocol::scene::Pose;

use super::loader::Loaded;
use super::rig::{self, Rig, Starts};
use super::studio_model::StudioModel;
use super::{Assets, MAX_NAMES, MaterialIndex, Mesh, canonical, log_missing};
use crate::frame::Detail;

pub const MESH_BUDGET: u64 = 1 << 30;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModelIndex(u32);

impl ModelIndex {
    pub const ERROR: Self = Self(0);
    /// A cube around the origin, seen from inside, with six indices for each side.
    pub const SKY_BOX: Self = Self(1);
    const BUILT_IN: usize = 2;
}

/// What a mesh's vertices carry for lighting.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shading {
    Lightmap,
    Normals,
    /// Nothing: they are `CanvasVertex`.
    Canvas,
}

#[derive(Clone)]
pub struct Geometry {
    pub vertices: wgpu::Buffer,
    pub indices: wgpu::Buffer,
    pub shading: Shading,
}

/// Which values of an instance's body number show a part.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct BodyChoice {
    pub step: u32,
    pub choices: u32,
    pub chosen: u32,
}

/// Triangles with one material.
#[derive(Clone, Serialize, Deserialize)]
pub struct Part {
    pub indices: Range<u32>,
    pub bounds: Bounds,
    /// Never empty.
    #[serde(skip)]
    pub(super) skins: Vec<MaterialIndex>,
    /// Where each of those is in its model's list of materials.
    pub(super) places: Vec<Option<usize>>,
    /// The level of detail that it belongs to.
    pub lod: u8,
    pub(super) body: Option<BodyChoice>,
}

impl Part {
    pub fn plain(indices: Range<u32>, material: MaterialIndex, bounds: Bounds) -> Self {
        Self {
            indices,
            bounds,
            skins: vec![material],
            places: Vec::new(),
            lod: 0,
            body: None,
        }
    }

    /// Its material under each skin.
    pub fn skins(&self) -> &[MaterialIndex] {
        &self.skins
    }

    /// Where its material under a skin is in its model's list.
    pub fn place(&self, skin: u16) -> Option<usize> {
        *(self.places.get(usize::from(skin))).or(self.places.first())?
    }

    /// `None` if the body number hides it. An unknown skin is the first.
    pub fn material(&self, skin: u16, body: u32) -> Option<MaterialIndex> {
        let is_shown = (self.body).is_none_or(|it| body / it.step % it.choices == it.chosen);
        is_shown.then(|| *self.skins.get(usize::from(skin)).unwrap_or(&self.skins[0]))
    }
}

#[derive(Clone)]
pub struct Model {
    pub geometry: Geometry,
    /// None while it loads.
    pub parts: Vec<Part>,
    /// Inside out if there are no parts.
    pub bounds: Bounds,
    /// Where each level of detail after the first takes over, as the units that 50 pixels cover.
    pub switches: Vec<f32>,
    pub rig: Arc<Rig>,
    /// The rows of the pose that it has when it is given none.
    pub first_pose: Starts,
}

impl Model {
    pub fn new(geometry: Geometry, parts: Vec<Part>) -> Self {
        let corners = parts.iter().flat_map(|it| [it.bounds.min, it.bounds.max]);
        Self {
            geometry,
            bounds: Bounds::around(corners),
            parts,
            switches: Vec::new(),
            rig: Arc::default(),
            first_pose: [0; 3],
        }
    }

    pub fn bounds_in(&self, pose: &Pose) -> Bounds {
        match self.rig.takes(pose) {
            true => self.rig.bounds(pose),
            false => self.bounds,
        }
    }
}

#[derive(Default)]
pub struct Models {
    list: Vec<Model>,
    names: FxHashMap<String, ModelIndex>,
    missing: FxHashMap<ModelIndex, String>,
    free: Vec<ModelIndex>,
    bytes: u64,
    /// Counts the times that a model has taken the place of another.
    pub revision: u64,
}

impl Models {
    /// One from before the map changed is the error model.
    pub fn get(&self, index: ModelIndex) -> &Model {
        self.list.get(index.0 as usize).unwrap_or(&self.list[0])
    }

    pub fn path(&self, index: ModelIndex) -> Option<&str> {
        Some(self.names.iter().find(|it| *it.1 == index)?.0)
    }

    pub fn indices(&self) -> impl Iterator<Item = ModelIndex> + use<> {
        (0..self.list.len() as u32).map(ModelIndex)
    }

    pub(super) fn forget_loaded(&mut self) {
        self.list.truncate(ModelIndex::BUILT_IN);
        *self = Self {
            list: std::mem::take(&mut self.list),
            revision: self.revision + 1,
            ..Self::default()
        };
    }

    fn blank(&self) -> Model {
        Model::new(self.list[0].geometry.clone(), Vec::new())
    }
}

impl Assets {
    pub fn model(&self, index: ModelIndex) -> &Model {
        self.models.get(index)
    }

    pub fn upload(&mut self, mesh: &Mesh, shading: Shading) -> Result<Geometry> {
        let bytes = mesh.bytes() as u64;
        let fits = bytes <= self.gpu.device.limits().max_buffer_size;
        ensure!(
            fits && self.models.bytes + bytes <= MESH_BUDGET,
            "there is no video memory left for {bytes} bytes of triangles"
        );
        self.models.bytes += bytes;
        Ok(Geometry {
            vertices: (self.gpu).buffer_of(
                &mesh.vertices,
                wgpu::BufferUsages::VERTEX | wgpu::BufferUsages::COPY_SRC,
            ),
            indices: (self.gpu).buffer_of(
                &mesh.indices,
                wgpu::BufferUsages::INDEX | wgpu::BufferUsages::COPY_SRC,
            ),
            shading,
        })
    }

    pub fn add_model(&mut self, geometry: Geometry, parts: Vec<Part>) -> ModelIndex {
        let (models, model) = (&mut self.models, Model::new(geometry, parts));
        let Some(index) = models.free.pop() else {
            models.list.push(model);
            return ModelIndex(models.list.len() as u32 - 1);
        };
        models.list[index.0 as usize] = model;
        index
    }

    pub fn replace_model(&mut self, index: ModelIndex, model: Model) {
        if let Some(old) = self.models.list.get_mut(index.0 as usize) {
            *old = model;
            self.models.revision += 1;
        }
    }

    /// For one that [`Self::add_model`] gave, with geometry of its own.
    pub fn remove_model(&mut self, index: ModelIndex) {
        let models = &mut self.models;
        let blank = models.blank();
        let old = models.list.get_mut(index.0 as usize);
        if let Some(old) = old.filter(|it| it.geometry.vertices != blank.geometry.vertices) {
            let Geometry {
                vertices, indices, ..
            } = std::mem::replace(old, blank).geometry;
            models.bytes = models
                .bytes
                .saturating_sub(vertices.size() + indices.size());
            models.free.push(index);
        }
    }

    /// The index that a path has, and whether it is new. `None` if there is no room for it.
    pub fn reserve_model(&mut self, path: &str) -> Option<(ModelIndex, bool)> {
        let path = canonical(path);
        if let Some(&index) = self.models.names.get(&path) {
            return Some((index, false));
        }
        (self.models.names.len() < MAX_NAMES).then(|| {
            let index = self.add_model(self.models.blank().geometry, Vec::new());
            self.models.names.insert(path, index);
            (index, true)
        })
    }

    /// `models/….mdl`, or `*N` for a brush model, which the map brings. A missing one is the error
    /// model, and is logged once.
    pub fn model_named(&mut self, path: &str) -> ModelIndex {
        let (index, is_new) = (self.reserve_model(path)).unwrap_or((ModelIndex::ERROR, false));
        if is_new && !path.starts_with('*') && self.detail != Detail::Minimal {
            self.read_model(index, canonical(path));
        }
        index
    }

    fn read_model(&mut self, index: ModelIndex, path: String) {
        let read = move |content: &_| StudioModel::read(content, &path).into();
        (self.loader).run(move |content| Loaded::Model(index, read(content)));
    }

    pub(super) fn retry_missing_models(&mut self) {
        for (index, path) in self.models.missing.clone() {
            self.read_model(index, path);
        }
    }

    pub fn model_arrives(&mut self, index: ModelIndex, model: Result<StudioModel>) {
        let model = match model.and_then(|model| self.finish_model(model)) {
            Ok(model) => {
                self.models.missing.remove(&index);
                model
            }
            Err(_) if self.models.missing.contains_key(&index) => return,
            Err(error) => {
                let named = self.models.names.iter().find(|it| *it.1 == index);
                let path = named.map(|it| it.0.clone()).unwrap_or_default();
                log_missing("model", &path, &error);
                self.models.missing.insert(index, path);
                self.model(ModelIndex::ERROR).clone()
            }
        };
        self.replace_model(index, model);
    }

    fn finish_model(&mut self, mut model: StudioModel) -> Result<Model> {
        // With no room for them, flexes do nothing.
        let lists = self.poses.keep(&model.deltas);
        for vertex in model.mesh.vertices.iter_mut().filter(|it| it.flexes > 0) {
            vertex.flexes = lists.map_or(0, |start| start + vertex.flexes - 1);
        }
        let geometry = self.upload(&model.mesh, Shading::Normals)?;
        for (part, &repeat) in model.parts.iter_mut().zip(&model.repeats) {
            let skins = part.places.iter().map(|&place| {
                let paths = place.and_then(|it| model.materials.get(it));
                let paths = paths.map_or(&[][..], Vec::as_slice);
                self.materials.first_of(&mut self.loader, paths)
            });
            part.skins = skins.collect();
            (part.skins.iter()).for_each(|&it| self.streaming.note_repeat(it, repeat));
        }
        let (mut rows, mut first_pose) = (Vec::new(), [0; 3]);
        if model.rig.takes(&model.first_pose) {
            let starts = model.rig.lay_out(&model.first_pose, &mut rows);
            let start = self
                .poses
                .keep(&rows)
                .context("there is no video memory left for bones")?;
            first_pose = rig::counted_from(start, starts);
        }
        Ok(Model {
            switches: model.switches,
            rig: Arc::new(model.rig),
            first_pose,
            ..Model::new(geometry, model.parts)
        })
    }
}
