//! The textures that materials name: files, each loaded once, and render targets.

use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;
use formats::vmt;
use formats::vtf::TextureFlags;
use rustc_hash::{FxHashMap, FxHashSet};
use shm_protocol::guest::GuestId;
use wgpu::{AddressMode, FilterMode, MipmapFilterMode, TextureFormat, TextureViewDimension};

use super::loader::{Loaded, Loader};
use super::residency::{self, Resident, UNSEEN};
use super::texels::Layout;
use super::textures::{ALPHA, CLAMPED, Memory, Reading, Texture};
use super::{MAX_NAMES, canonical, log_missing};
use crate::gpu::Gpu;

/// The names of the built-in textures, which no file can have.
pub const CHECKERBOARD: &str = "*checkerboard";
pub const ERROR_RED: &str = "*error";
pub const GLYPHS: &str = "*glyphs";

/// Each realm has its own names for its targets and pictures.
pub fn key_of(name: String, guest: Option<GuestId>) -> String {
    match guest.filter(|_| name != CHECKERBOARD) {
        Some(guest) => format!("*{}/{name}", guest.number()),
        None => name,
    }
}

/// Named by its SHA-1, and no file. Its material comes before it, and so looks for one.
fn is_web_picture(path: &str) -> bool {
    let name = path.strip_prefix("materials/web/");
    let hash = name.and_then(|it| it.strip_suffix(".png"));
    hash.is_some_and(|it| it.len() == 40)
}

#[derive(Clone)]
pub enum Found {
    Loading,
    Missing,
    Ready(Texture),
}

pub struct TextureTable {
    gpu: Gpu,
    files: FxHashMap<(String, Reading), Found>,
    /// The files that have been logged as missing.
    logged: FxHashSet<String>,
    named: FxHashMap<String, Texture>,
    pub memory: Memory,
    /// The textures that can change their size, and in the same order their files.
    residents: Vec<Resident>,
    resident_files: Vec<(String, Reading)>,
    changes: Vec<(usize, u32)>,
    pub white: Texture,
    pub black_cube: Texture,
    pub checkerboard: Texture,
    /// By the flags that matter.
    samplers: FxHashMap<u32, wgpu::Sampler>,
    /// 0 takes the nearest texel.
    anisotropy: u16,
}

impl TextureTable {
    pub fn new(gpu: &Gpu, glyphs: &wgpu::Texture) -> Self {
        let (format, frames) = (TextureFormat::Rgba8UnormSrgb, TextureViewDimension::D2Array);
        let checkerboard = Texture::checkerboard(gpu);
        let red = Texture::plain(gpu, [217, 13, 13, 255], format, frames);
        let named = [
            (CHECKERBOARD, checkerboard.clone()),
            (ERROR_RED, red),
            (GLYPHS, Texture::of(glyphs, frames, CLAMPED)),
        ];
        Self {
            gpu: gpu.clone(),
            files: FxHashMap::default(),
            logged: FxHashSet::default(),
            named: (named.map(|(name, it)| (name.into(), it)).into_iter()).collect(),
            memory: Memory::default(),
            residents: Vec::new(),
            resident_files: Vec::new(),
            changes: Vec::new(),
            white: Texture::plain(gpu, [u8::MAX; 4], format, frames),
            black_cube: Texture::plain(gpu, [0; 4], format, TextureViewDimension::Cube),
            checkerboard,
            samplers: FxHashMap::default(),
            anisotropy: 1,
        }
    }

    pub fn forget_files(&mut self) {
        self.files.clear();
        self.logged.clear();
        self.residents.clear();
        self.resident_files.clear();
        self.memory.spent = Default::default();
    }

    pub fn forget_missing(&mut self) {
        self.files.retain(|_, it| !matches!(it, Found::Missing));
    }

    pub fn loaded_files(&self) -> impl Iterator<Item = &str> {
        let loaded = self
            .files
            .iter()
            .filter(|it| matches!(it.1, Found::Ready(_)));
        loaded.map(|((path, _), _)| path.as_str())
    }

    pub fn name(&mut self, name: String, texture: Option<(&wgpu::Texture, TextureFlags)>) {
        match texture
            .map(|(it, flags)| Texture::of(it, TextureViewDimension::D2Array, flags | ALPHA))
        {
            Some(texture) => self.named.insert(name, texture),
            None => self.named.remove(&name),
        };
    }

    /// What a parameter names, if it names anything. Starts to load a file that is new.
    pub fn find(
        &mut self,
        loader: &mut Loader,
        material: &vmt::Material,
        (parameter, reading): (&str, Reading),
        guest: Option<GuestId>,
    ) -> Option<Found> {
        let name = key_of(canonical(material.text(parameter)?), guest);
        if let Some(texture) = self.named.get(&name).filter(|_| !reading.is_cube()) {
            return Some(Found::Ready(texture.clone()));
        }
        let mut path = material.texture_path(parameter)?;
        if reading == Reading::HdrCube {
            path = path.replace(".vtf", ".hdr.vtf");
        }
        let key = (path, reading);
        if let Some(found) = self.files.get(&key) {
            return Some(found.clone());
        }
        if self.files.len() >= MAX_NAMES {
            return Some(Found::Missing);
        }
        self.files.insert(key.clone(), Found::Loading);
        let (gpu, memory) = (self.gpu.clone(), self.memory.clone());
        loader.run(move |content| {
            let texture = Texture::load(&gpu, content, &key, (&memory, None));
            Loaded::Texture(key, texture)
        });
        Some(Found::Loading)
    }

    pub fn arrive(&mut self, key: (String, Reading), mut texture: Result<Texture>) {
        // Most cubemaps have only one of their two files.
        if let (Err(error), false) = (&texture, key.1 == Reading::HdrCube)
            && !is_web_picture(&key.0)
            && self.logged.insert(key.0.clone())
        {
            log_missing("texture", &key.0, error);
        }
        if let Ok(texture) = &mut texture
            && let Some((layout, skipped)) = texture.streamed
        {
            texture.place = Some(self.residents.len());
            self.resident_files.push(key.clone());
            self.residents.push(Resident {
                layout,
                skipped,
                surplus: UNSEEN,
            });
        }
        (self.files).insert(key, texture.map_or(Found::Missing, Found::Ready));
    }

    /// Whether the budget is overspent, or some texture lacks mips.
    pub fn is_short(&self) -> bool {
        self.memory.spent.load(Relaxed) > self.memory.budget
            || self.residents.iter().any(|it| it.skipped > 0)
    }

    /// Every texture is needed less by so many mips.
    pub fn fade(&mut self, mips: f32) {
        (self.residents.iter_mut()).for_each(|it| it.surplus = UNSEEN.min(it.surplus + mips));
    }

    /// One repeat of a texture covers so many pixels.
    pub fn need(&mut self, place: usize, pixels: f32) {
        if let Some(it) = self.residents.get_mut(place) {
            let [width, height] = it.layout.size.map(|side| side as f32);
            it.surplus = it.surplus.min(((width * height).sqrt() / pixels).log2());
        }
    }

    pub fn need_all(&mut self, pixels: f32) {
        (0..self.residents.len()).for_each(|place| self.need(place, pixels));
    }

    /// Only while no texture is being loaded.
    pub fn resize_some(&mut self, loader: &mut Loader) {
        let held: u64 = self.residents.iter().map(|it| it.bytes(it.skipped)).sum();
        let fixed = self.memory.spent.load(Relaxed).saturating_sub(held);
        let room = self.memory.budget.saturating_sub(fixed);
        residency::plan(&self.residents, room, &mut self.changes);
        for &(place, skipped) in &self.changes {
            let (gpu, memory) = (self.gpu.clone(), self.memory.clone());
            let key = self.resident_files[place].clone();
            loader.run(move |content| {
                let texture = Texture::load(&gpu, content, &key, (&memory, Some(skipped)));
                Loaded::Resized(place, texture)
            });
        }
    }

    pub fn replace(&mut self, place: usize, texture: Result<Texture>) {
        let (resident, key) = (&mut self.residents[place], &self.resident_files[place]);
        let new = texture.as_ref().ok().and_then(|it| it.streamed);
        if let Ok(mut texture) = texture {
            (self.memory.spent).fetch_sub(resident.bytes(resident.skipped), Relaxed);
            texture.place = Some(place);
            self.files.insert(key.clone(), Found::Ready(texture));
        }
        // One that fails, or whose file now has no mips to spare, stays as it is from now on.
        let settled = Layout {
            layers: 0,
            mips: 1,
            ..resident.layout
        };
        (resident.layout, resident.skipped) = new.unwrap_or((settled, 0));
    }

    /// Returns whether it has changed.
    pub fn set_anisotropy(&mut self, anisotropy: u16) -> bool {
        let changed = std::mem::replace(&mut self.anisotropy, anisotropy) != anisotropy;
        if changed {
            self.samplers.clear();
        }
        changed
    }

    pub fn sampler(&mut self, flags: TextureFlags) -> wgpu::Sampler {
        let flags = flags & (CLAMPED | TextureFlags::POINT_SAMPLE | TextureFlags::NO_MIP);
        let sampler = self.samplers.entry(flags.bits()).or_insert_with(|| {
            let address = |clamp| match flags.contains(clamp) {
                true => AddressMode::ClampToEdge,
                false => AddressMode::Repeat,
            };
            let is_sharp = self.anisotropy == 0 || flags.contains(TextureFlags::POINT_SAMPLE);
            let (filter, mipmap_filter, anisotropy_clamp) = match self.anisotropy {
                _ if is_sharp => (FilterMode::Nearest, MipmapFilterMode::Nearest, 1),
                // A software rasteriser pays for every texel that it reads.
                1 if self.gpu.is_software() => (FilterMode::Linear, MipmapFilterMode::Nearest, 1),
                samples => (FilterMode::Linear, MipmapFilterMode::Linear, samples),
            };
            self.gpu.device.create_sampler(&wgpu::SamplerDescriptor {
                address_mode_u: address(TextureFlags::CLAMP_S),
                address_mode_v: address(TextureFlags::CLAMP_T),
                mag_filter: filter,
                min_filter: filter,
                mipmap_filter,
                anisotropy_clamp,
                lod_max_clamp: 32.0 * f32::from(!flags.contains(TextureFlags::NO_MIP)),
                ..Default::default()
            })
        });
        sampler.clone()
    }
}
