//! The table of materials. Each has its index at once, and is drawn when its files have arrived.

use std::hash::BuildHasher;
use std::ops::Index;

use anyhow::Result;
use formats::vmt;
use formats::vtf::TextureFlags;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use shm_protocol::guest::GuestId;
use wgpu::BindingResource;

use super::content::material_name;
use super::families::Family;
use super::layers::Layer;
use super::loader::{Loaded, Loader};
use super::material::{Material, Source};
use super::proxies::{Moment, Proxy};
use super::recent_groups::{RecentGroups, Resources};
use super::texture_table::{CHECKERBOARD, ERROR_RED, Found, GLYPHS, TextureTable};
use super::uniform::Uniform;
use super::values::Value;
use super::{MAX_NAMES, canonical};
use crate::gpu::Gpu;

/// How many materials, or states of one that a script changes, a frame can draw.
const MAX_BINDINGS: usize = 1 << 13;
/// How many unknown shaders and proxies are reported.
const MAX_REPORTS: usize = 256;
const UNIFORM_SIZE: usize = size_of::<Uniform>();

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MaterialIndex(u32);

impl MaterialIndex {
    pub const MISSING: Self = Self(0);
    pub const ERROR: Self = Self(1);
    pub const GLYPHS: Self = Self(2);
    pub const WHITE: Self = Self(3);
    /// For a sky that is missing.
    pub const GRADIENT: Self = Self(4);
    const BUILT_IN: usize = 5;
}

/// What shows if a material is missing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    Surface,
    Water,
}

/// A material's parameters and textures at one point of this frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Binding(u32);

pub struct Materials {
    gpu: Gpu,
    layout: wgpu::BindGroupLayout,
    pub(super) textures: TextureTable,
    list: Vec<Material>,
    names: FxHashMap<String, MaterialIndex>,
    /// Where else a model's missing material may arrive.
    other_paths: FxHashMap<MaterialIndex, Vec<String>>,
    free: Vec<MaterialIndex>,
    /// The realms besides the game's have copies of their own, which see only their own targets.
    guests: FxHashMap<MaterialIndex, GuestId>,
    /// Those of a realm that has gone, to be freed once their files arrive.
    orphans: FxHashSet<MaterialIndex>,
    /// Those whose textures have not all arrived.
    waiting: FxHashSet<MaterialIndex>,
    reported: FxHashSet<String>,
    /// Whether to prefer the HDR variants of skies and cubemaps.
    pub hdr: bool,
    pub moment: Moment,
    buffer: wgpu::Buffer,
    bound: FxHashMap<MaterialIndex, Binding>,
    /// By binding.
    uniforms: Vec<Uniform>,
    groups: Vec<wgpu::BindGroup>,
    recent: RecentGroups,
}

impl Index<MaterialIndex> for Materials {
    type Output = Material;

    /// One from before the map changed is the missing material.
    fn index(&self, index: MaterialIndex) -> &Material {
        self.list.get(index.0 as usize).unwrap_or(&self.list[0])
    }
}

/// A material from a shader's name and parameters.
pub fn written(shader: &str, parameters: &[(&str, &str)]) -> vmt::Material {
    let parameters = parameters.iter();
    vmt::Material {
        shader: shader.into(),
        params: (parameters.map(|&(name, value)| (name.into(), value.into()))).collect(),
        proxies: Vec::new(),
    }
}

/// What shows in place of a missing material.
fn stand_in(name: &str, usage: Usage) -> vmt::Material {
    match name.strip_prefix("tools/") {
        Some(tool) if tool.contains("black") => written("unlitgeneric", &[("$color", "0")]),
        Some(_) => written("unlitgeneric", &[("$no_draw", "1")]),
        None if usage == Usage::Water => written("water", crate::water::STAND_IN),
        None => written("vertexlitgeneric", &[("$basetexture", CHECKERBOARD)]),
    }
}

impl Materials {
    pub(super) fn new(
        gpu: &Gpu,
        layout: &wgpu::BindGroupLayout,
        glyphs: &wgpu::Texture,
        loader: &mut Loader,
    ) -> Self {
        let mut materials = Self {
            gpu: gpu.clone(),
            layout: layout.clone(),
            textures: TextureTable::new(gpu, glyphs),
            list: Vec::new(),
            names: FxHashMap::default(),
            other_paths: FxHashMap::default(),
            free: Vec::new(),
            guests: FxHashMap::default(),
            orphans: FxHashSet::default(),
            waiting: FxHashSet::default(),
            reported: FxHashSet::default(),
            hdr: false,
            moment: Moment::default(),
            buffer: gpu.buffer(MAX_BINDINGS * UNIFORM_SIZE, wgpu::BufferUsages::UNIFORM),
            bound: FxHashMap::default(),
            uniforms: Vec::new(),
            groups: Vec::new(),
            recent: RecentGroups::default(),
        };
        let daylight = [
            ("$topcolor", "[.04 .16 .6]"),
            ("$bottomcolor", "[.85 1.1 1.15]"),
            ("$suncolor", "0"),
            ("$duskintensity", "0"),
            ("$hdrscale", "1"),
        ];
        let built_in: [_; MaterialIndex::BUILT_IN] = [
            stand_in("", Usage::Surface),
            written("unlitgeneric", &[("$basetexture", ERROR_RED)]),
            written("unlitgeneric", &[("$basetexture", GLYPHS)]),
            written("unlitgeneric", &[]),
            written("g_sky", &daylight),
        ];
        for material in built_in {
            materials.create(loader, material);
        }
        materials
    }

    pub(super) fn forget_loaded(&mut self) {
        self.list.truncate(MaterialIndex::BUILT_IN);
        self.textures.forget_files();
        self.forget_groups();
        self.names.clear();
        self.other_paths.clear();
        self.free.clear();
        self.guests.clear();
        self.orphans.clear();
        self.waiting.clear();
    }

    /// Lets go of the textures that no material has now.
    pub fn forget_groups(&mut self) {
        self.recent = RecentGroups::default();
    }

    /// A place for a material that is not drawn yet.
    fn reserve(&mut self, name: String, usage: Usage) -> Option<MaterialIndex> {
        let material = Material::new(name, Default::default(), Source::Awaited(usage));
        if let Some(index) = self.free.pop() {
            self.list[index.0 as usize] = material;
            return Some(index);
        }
        (self.list.len() < 2 * MAX_NAMES).then(|| {
            self.list.push(material);
            MaterialIndex(self.list.len() as u32 - 1)
        })
    }

    pub(super) fn named(&mut self, loader: &mut Loader, name: &str, usage: Usage) -> MaterialIndex {
        let name = canonical(name);
        let name = material_name(&name);
        if let Some(&index) = self.names.get(name) {
            return index;
        }
        let Some(index) = self.reserve(name.into(), usage) else {
            return MaterialIndex::MISSING;
        };
        self.names.insert(name.into(), index);
        read(loader, index, name.into(), Vec::new());
        index
    }

    pub(super) fn first_of(&mut self, loader: &mut Loader, paths: &[String]) -> MaterialIndex {
        let Some((first, others)) = paths.split_first() else {
            return MaterialIndex::MISSING;
        };
        let index = self.named(loader, first, Usage::Surface);
        if !others.is_empty() {
            (self.other_paths.entry(index)).or_insert_with(|| others.to_vec());
        }
        index
    }

    pub(super) fn create(&mut self, loader: &mut Loader, written: vmt::Material) -> MaterialIndex {
        let index = self.reserve(String::new(), Usage::Surface);
        index.map_or(MaterialIndex::MISSING, |index| {
            self.define(loader, index, written, Source::Read);
            index
        })
    }

    /// One that no other realm can see or change: read from a file, or else as it is written.
    pub(super) fn private(
        &mut self,
        loader: &mut Loader,
        guest: GuestId,
        name: &str,
        written: Option<vmt::Material>,
    ) -> MaterialIndex {
        let name = material_name(&canonical(name)).to_owned();
        let Some(index) = self.reserve(name.clone(), Usage::Surface) else {
            return MaterialIndex::MISSING;
        };
        self.guests.insert(index, guest);
        match written {
            Some(written) => self.define(loader, index, written, Source::Read),
            None => read(loader, index, name, Vec::new()),
        }
        index
    }

    /// Undoes [`Self::private`].
    pub fn release(&mut self, index: MaterialIndex) {
        match (self.guests.remove(&index), self[index].source) {
            (None, _) => {}
            (_, Source::Awaited(_)) => drop(self.orphans.insert(index)),
            _ => self.vacate(index),
        }
    }

    fn vacate(&mut self, index: MaterialIndex) {
        let source = Source::Awaited(Usage::Surface);
        self.list[index.0 as usize] = Material::new(String::new(), Default::default(), source);
        self.free.push(index);
        self.waiting.remove(&index);
        self.bound.remove(&index);
    }

    /// Only what [`Self::create`] gave can be removed.
    pub(super) fn remove(&mut self, index: MaterialIndex) {
        let made = self.list.get_mut(index.0 as usize).filter(|material| {
            let is_own = index.0 as usize >= MaterialIndex::BUILT_IN && material.name.is_empty();
            is_own && material.source == Source::Read
        });
        if made.is_some() {
            self.vacate(index);
        }
    }

    pub(super) fn arrive(
        &mut self,
        loader: &mut Loader,
        index: MaterialIndex,
        written: Result<vmt::Material>,
    ) {
        if self.orphans.remove(&index) {
            return self.vacate(index);
        }
        let old = &self[index];
        match (written, old.source) {
            (Ok(written), _) => self.define(loader, index, written, Source::Read),
            (Err(error), Source::Awaited(usage)) => {
                // A guest loads much of what the game has, which has been reported.
                if self
                    .names
                    .get(&old.name)
                    .is_none_or(|&named| named == index)
                {
                    tracing::warn!("missing material: {error}");
                }
                let written = stand_in(&old.name, usage);
                self.define(loader, index, written, Source::Missing(usage));
            }
            (Err(_), _) => {}
        }
    }

    pub(super) fn define(
        &mut self,
        loader: &mut Loader,
        index: MaterialIndex,
        written: vmt::Material,
        source: Source,
    ) {
        let shader = Family::named(&written.shader).is_none();
        let shader = shader.then_some(("shader", &written.shader));
        let proxies = written.proxies.iter().filter(|it| !Proxy::is_known(&it.0));
        for (kind, name) in shader.into_iter().chain(proxies.map(|it| ("proxy", &it.0))) {
            if self.reported.len() < MAX_REPORTS && self.reported.insert(name.clone()) {
                let user = &self[index].name;
                tracing::warn!("the {kind} {name} is not built in; material {user} may look wrong");
            }
        }
        let Some(old) = self.list.get_mut(index.0 as usize) else {
            return;
        };
        let mut material = Material::new(std::mem::take(&mut old.name), written, source);
        // A script may have set these before the file arrived.
        if let Source::Awaited(_) = old.source {
            material.inherit(old);
        }
        *old = material;
        self.link(loader, index);
    }

    pub(super) fn set(&mut self, loader: &mut Loader, index: MaterialIndex, name: &str, to: Value) {
        let own = self.list.get_mut(index.0 as usize);
        let Some(material) = own.filter(|_| index.0 as usize >= MaterialIndex::BUILT_IN) else {
            return;
        };
        self.bound.remove(&index);
        let changes_textures = material.set(name, to);
        material.refresh();
        if changes_textures {
            self.link(loader, index);
        }
    }

    pub(super) fn restore(&mut self, loader: &mut Loader, index: MaterialIndex) {
        let (name, source) = (self[index].name.clone(), self[index].source);
        if self.names.get(&name) != Some(&index) {
            return;
        }
        let usage = match source {
            Source::Awaited(usage) | Source::Missing(usage) => usage,
            Source::Read => Usage::Surface,
        };
        let awaited = Source::Awaited(usage);
        if source != awaited {
            let others = self.other_paths.get(&index).cloned();
            read(loader, index, name.clone(), others.unwrap_or_default());
        }
        self.list[index.0 as usize] = Material::new(name, Default::default(), awaited);
        self.waiting.remove(&index);
        self.bound.remove(&index);
    }

    /// Whether its file, or a texture that it now names, has yet to arrive.
    pub fn is_pending(&self, index: MaterialIndex) -> bool {
        !self[index].is_ready() || self.waiting.contains(&index)
    }

    /// Reads again the files that were not found.
    pub(super) fn retry_missing(&mut self, loader: &mut Loader) {
        self.textures.forget_missing();
        for (index, material) in (0..).zip(&self.list) {
            if let Source::Missing(_) = material.source {
                let others = self.other_paths.get(&MaterialIndex(index)).cloned();
                let (index, name) = (MaterialIndex(index), material.name.clone());
                read(loader, index, name, others.unwrap_or_default());
            }
        }
        self.relink(loader, |_| true);
    }

    pub(super) fn relink(&mut self, loader: &mut Loader, is_chosen: impl Fn(&Material) -> bool) {
        for index in (0..self.list.len() as u32).map(MaterialIndex) {
            if is_chosen(&self[index]) {
                self.link(loader, index);
            }
        }
    }

    /// After textures have arrived.
    pub(super) fn link_waiting(&mut self, loader: &mut Loader) {
        for index in std::mem::take(&mut self.waiting) {
            self.link(loader, index);
        }
    }

    /// Binds its textures if all have arrived. Until then it keeps those that it had.
    fn link(&mut self, loader: &mut Loader, index: MaterialIndex) {
        let (material, table) = (&mut self.list[index.0 as usize], &mut self.textures);
        if let Source::Awaited(_) = material.source {
            return;
        }
        let guest = self.guests.get(&index).copied();
        let found = Layer::ALL.map(|layer| {
            let sources = layer.sources(material.kind, &material.values, self.hdr);
            let mut named = (sources.iter())
                .filter_map(|&source| table.find(loader, &material.written, source, guest))
                .peekable();
            named.peek()?;
            Some((named.find(|it| !matches!(it, Found::Missing))).unwrap_or(Found::Missing))
        });
        if found.iter().any(|it| matches!(it, Some(Found::Loading))) {
            self.waiting.insert(index);
            return;
        }
        material.is_textured = material.source == Source::Read
            && matches!(found[Layer::Base as usize], Some(Found::Ready(_)));
        let envmap = material.text("$envmap").unwrap_or_default();
        let may_reflect = !Layer::Envmap
            .sources(material.kind, &material.values, false)
            .is_empty();
        material.wants_nearest_cubemap = may_reflect && !["", "0"].contains(&envmap);
        for ((texture, found), layer) in material.textures.iter_mut().zip(found).zip(Layer::ALL) {
            *texture = match found {
                Some(Found::Ready(texture)) => Some(texture),
                Some(_) if layer.is_picture() => Some(table.checkerboard.clone()),
                _ => None,
            };
        }
        let flags = material.base().map(|base| base.flags).unwrap_or_default();
        let asked = material.number(draw_list::built_in::SAMPLING);
        let flags = asked.map_or(flags, |it| TextureFlags::from_bits_truncate(it as u32));
        let samplers = [flags, TextureFlags::empty()].map(|flags| table.sampler(flags));
        let views = std::array::from_fn(|layer| {
            let spare = [&table.white, &table.black_cube][usize::from(layer == 0)];
            (material.textures[layer].as_ref().unwrap_or(spare).view).clone()
        });
        if self.gpu.is_software() {
            material.sampling = sampling(flags, &views);
        }
        let make = |(samplers, views): &Resources| {
            let resource = |binding| match binding {
                0 => BindingResource::Buffer(wgpu::BufferBinding {
                    buffer: &self.buffer,
                    offset: 0,
                    size: wgpu::BufferSize::new(UNIFORM_SIZE as u64),
                }),
                1 | 2 => BindingResource::Sampler(&samplers[binding - 1]),
                _ => BindingResource::TextureView(&views[binding - 3]),
            };
            let resources: [_; 3 + Layer::ALL.len()] = std::array::from_fn(resource);
            self.gpu.bind(&self.layout, resources)
        };
        material.group = Some(self.recent.get((samplers, views), make));
        material.refresh();
        self.bound.remove(&index);
    }

    pub fn begin_frame(&mut self) {
        self.bound.clear();
        self.uniforms.clear();
        self.groups.clear();
        self.recent.grow_older();
    }

    /// Runs a material's proxies, once a frame, and notes how it is now. `None` if it is not drawn.
    pub fn bind(&mut self, index: MaterialIndex) -> Option<(Binding, &Material)> {
        let material = self.list.get_mut(index.0 as usize)?;
        let binding = match self.bound.get(&index) {
            Some(&binding) => binding,
            None if self.groups.len() == MAX_BINDINGS => return None,
            None => {
                self.groups.push(material.group.clone()?);
                material.animate(self.moment, index.0.into());
                self.uniforms.push(material.uniform);
                let binding = Binding(self.groups.len() as u32 - 1);
                self.bound.insert(index, binding);
                binding
            }
        };
        (!material.is_invisible).then_some((binding, material))
    }

    pub fn upload(&self) {
        (self.gpu.queue).write_buffer(&self.buffer, 0, bytemuck::cast_slice(&self.uniforms));
    }

    pub fn set_group(&self, pass: &mut wgpu::RenderPass, Binding(binding): Binding) {
        let offset = binding * UNIFORM_SIZE as u32;
        pass.set_bind_group(1, &self.groups[binding as usize], &[offset]);
    }
}

fn sampling(flags: TextureFlags, views: &[wgpu::TextureView; Layer::ALL.len()]) -> u32 {
    use TextureFlags as T;
    let flags = flags & (T::CLAMP_S | T::CLAMP_T | T::POINT_SAMPLE | T::NO_MIP);
    let kinds = views.each_ref().map(wgpu::TextureView::texture).map(|it| {
        let sides = [it.width(), it.height()].map(u32::is_power_of_two);
        (it.format(), sides, it.mip_level_count() == 1)
    });
    FxBuildHasher.hash_one((flags.bits(), kinds)) as u32
}

fn read(loader: &mut Loader, index: MaterialIndex, name: String, others: Vec<String>) {
    loader.run(move |content| {
        let other = || others.iter().find_map(|it| content.material(it).ok());
        let found = content
            .material(&name)
            .or_else(|error| other().ok_or(error));
        Loaded::Material(index, found)
    });
}
