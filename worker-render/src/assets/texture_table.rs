//! The textures that materials name: files, each loaded once, and render targets.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use anyhow::Result;
use formats::vmt;
use formats::vtf::TextureFlags;
use rustc_hash::{FxHashMap, FxHashSet};
use shm_protocol::guest::GuestId;
use wgpu::{AddressMode, FilterMode, MipmapFilterMode, TextureFormat, TextureViewDimension};

use super::loader::{Loaded, Loader};
use super::textures::{ALPHA, CLAMPED, Reading, Texture};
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
    spent: Arc<AtomicUsize>,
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
            spent: Arc::default(),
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
        self.spent = Arc::default();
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
        let (gpu, spent) = (self.gpu.clone(), Arc::clone(&self.spent));
        loader.run(move |content| {
            let texture = Texture::load(&gpu, content, &key, &spent);
            Loaded::Texture(key, texture)
        });
        Some(Found::Loading)
    }

    pub fn arrive(&mut self, key: (String, Reading), texture: Result<Texture>) {
        // Most cubemaps have only one of their two files.
        if let (Err(error), false) = (&texture, key.1 == Reading::HdrCube)
            && self.logged.insert(key.0.clone())
        {
            log_missing("texture", &key.0, error);
        }
        (self.files).insert(key, texture.map_or(Found::Missing, Found::Ready));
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
