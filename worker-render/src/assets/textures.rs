//! Puts VTF, PNG and JPEG files on the GPU. Block-compressed images go as they are.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::{Result, bail, ensure};
use formats::picture::Picture;
use formats::vtf::{Image, PixelFormat, SheetSequence, TextureFlags, Vtf};
use glam::{Vec3, Vec4};
use half::f16;
use wgpu::util::{DeviceExt, TextureDataOrder};
use wgpu::{ErrorFilter, TextureFormat, TextureViewDimension as Shape};

use super::content::Content;
use super::texels::{self, Images, Layout};
use crate::gpu::Gpu;

/// How far new textures may go over the budget, until others have shrunk for them.
const OVERDRAFT: u64 = 512 << 20;
const CHECKER_SIDE: u32 = 64;
const CHECKER_SQUARE: u32 = 8;
pub const CLAMPED: TextureFlags = TextureFlags::CLAMP_S.union(TextureFlags::CLAMP_T);
pub const ALPHA: TextureFlags = TextureFlags::ONE_BIT_ALPHA.union(TextureFlags::EIGHT_BIT_ALPHA);
const PICTURE: TextureFlags = CLAMPED.union(ALPHA).union(TextureFlags::NO_MIP);

/// What a texture's values mean.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reading {
    /// sRGB, unless it has 16 bits a channel.
    Color,
    /// Directions, masks and the like.
    Data,
    /// Linear light, which its alpha multiplies by up to 8.
    Scaled,
    Cube,
    /// The `.hdr.vtf` beside a cubemap.
    HdrCube,
}

/// Video memory for the textures of one map and all that is shown on it.
#[derive(Clone, Default)]
pub struct Memory {
    pub spent: Arc<AtomicU64>,
    pub budget: u64,
}

impl Memory {
    fn take(&self, bytes: u64, limit: u64) -> bool {
        let within = |before: u64| Some(before + bytes).filter(|&after| after <= limit);
        self.spent.fetch_update(Relaxed, Relaxed, within).is_ok()
    }

    /// Counts a new texture, and returns how many mips it is to skip.
    fn admit(&self, layout: Layout, most_skipped: u32) -> Result<u32> {
        if self.take(layout.bytes(), self.budget) {
            return Ok(0);
        }
        let least = layout.without(most_skipped).bytes();
        let fits = self.take(least, self.budget + OVERDRAFT);
        ensure!(fits, "there is no video memory left for textures");
        Ok(most_skipped)
    }

    /// Uploads a texture that has been counted.
    fn fill(&self, gpu: &Gpu, (layout, texels): (Layout, &[u8]), shape: Shape) -> Result<Texture> {
        let refund = |_: &_| _ = self.spent.fetch_sub(layout.bytes(), Relaxed);
        Texture::try_upload(gpu, layout, shape, texels).inspect_err(refund)
    }
}

#[derive(Clone)]
pub struct Texture {
    /// A cube, or an array of frames.
    pub view: wgpu::TextureView,
    /// How it asks to be sampled.
    pub flags: TextureFlags,
    pub sheet: Arc<[SheetSequence]>,
    /// If it can do without its largest mips: all of them, and how many it lacks.
    pub(super) streamed: Option<(Layout, u32)>,
    /// Its place among those that can.
    pub(super) place: Option<usize>,
}

impl Texture {
    pub fn of(texture: &wgpu::Texture, shape: Shape, flags: TextureFlags) -> Self {
        let view = texture.create_view(&wgpu::TextureViewDescriptor {
            dimension: Some(shape),
            ..Default::default()
        });
        Self {
            view,
            flags,
            sheet: Arc::default(),
            streamed: None,
            place: None,
        }
    }

    /// `texels` holds each layer's mips in turn, the largest first.
    pub fn upload(
        gpu: &Gpu,
        [width, height, layers, mips]: [u32; 4],
        format: TextureFormat,
        shape: Shape,
        texels: &[u8],
    ) -> Self {
        let descriptor = wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d {
                width,
                height,
                depth_or_array_layers: layers,
            },
            mip_level_count: mips,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: wgpu::TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
            texture_binding_view_dimension: None,
        };
        let order = TextureDataOrder::LayerMajor;
        let texture = (gpu.device).create_texture_with_data(&gpu.queue, &descriptor, order, texels);
        Self::of(&texture, shape, TextureFlags::empty())
    }

    pub fn plain(gpu: &Gpu, color: [u8; 4], format: TextureFormat, shape: Shape) -> Self {
        let layers = if shape == Shape::D2Array { 1 } else { 6 };
        Self::upload(gpu, [1, 1, layers, 1], format, shape, &color.repeat(6))
    }

    pub fn checkerboard(gpu: &Gpu) -> Self {
        let texel = |side: u32, at: u32| {
            let square = |along: u32| along * CHECKER_SIDE / side / CHECKER_SQUARE;
            let lit = match (square(at % side) + square(at / side)) % 2 {
                // Half of the light.
                _ if side < CHECKER_SIDE / CHECKER_SQUARE => 188,
                0 => u8::MAX,
                _ => 0,
            };
            [lit, 0, lit, u8::MAX]
        };
        let mips = CHECKER_SIDE.ilog2() + 1;
        let level = |side: u32| (0..side * side).flat_map(move |at| texel(side, at));
        let texels: Vec<u8> = (0..mips).flat_map(|it| level(CHECKER_SIDE >> it)).collect();
        let (size, format) = (
            [CHECKER_SIDE, CHECKER_SIDE, 1, mips],
            TextureFormat::Rgba8UnormSrgb,
        );
        Self::upload(gpu, size, format, Shape::D2Array, &texels)
    }

    /// With every mip.
    pub fn size(&self) -> [u32; 2] {
        let held = [self.view.texture().width(), self.view.texture().height()];
        self.streamed.map_or(held, |(layout, _)| layout.size)
    }

    pub fn has_alpha(&self) -> bool {
        self.flags.intersects(ALPHA)
    }

    pub fn frames(&self) -> u32 {
        self.view.texture().depth_or_array_layers()
    }

    /// Whether a shader that wants colours has to decode them itself, as from a render target.
    pub fn is_encoded(&self) -> bool {
        let format = self.view.texture().format();
        format.add_srgb_suffix() != format
    }

    /// Counts it in `memory`. Unless told how many mips to skip, it takes all or else the fewest.
    pub fn load(
        gpu: &Gpu,
        content: &Content,
        (path, reading): &(String, Reading),
        (memory, skipped): (&Memory, Option<u32>),
    ) -> Result<Self> {
        let (file, _breadcrumb) = content.read(path)?;
        if !Picture::is_named(path) {
            return Self::from_vtf(gpu, &content.cache, &file, *reading, (memory, skipped));
        }
        ensure!(!reading.is_cube(), "a picture cannot be a cubemap");
        let (mut layout, texels) = texels::of_picture_file(gpu, &content.cache, &file)?;
        layout.format = reading.format(layout.format);
        memory.admit(layout, 0)?;
        Ok(Self {
            flags: PICTURE,
            ..memory.fill(gpu, (layout, &texels), Shape::D2Array)?
        })
    }

    /// It gets mips, which only a material that asks for them uses.
    pub fn from_picture(gpu: &Gpu, picture: Picture) -> Result<Self> {
        let (layout, texels) = texels::of_picture(gpu, picture)?;
        Ok(Self {
            flags: PICTURE,
            ..Self::try_upload(gpu, layout, Shape::D2Array, &texels)?
        })
    }

    fn from_vtf(
        gpu: &Gpu,
        cache: &cache::Cache,
        file: &[u8],
        reading: Reading,
        (memory, skipped): (&Memory, Option<u32>),
    ) -> Result<Self> {
        let vtf = Vtf::parse(file)?;
        let images = Images::choose(gpu, &vtf, reading)?;
        let whole = Layout {
            format: reading.format(images.layout.format),
            ..images.layout
        };
        let (shape, most) = match reading.is_cube() {
            true => (Shape::Cube, 0),
            false => (Shape::D2Array, whole.most_skipped()),
        };
        let skipped = match skipped.map(|it| it.min(most)) {
            Some(skipped) => {
                (memory.spent).fetch_add(whole.without(skipped).bytes(), Relaxed);
                skipped
            }
            None => memory.admit(whole, most)?,
        };
        let texels = images.texels(cache, file, skipped);
        Ok(Self {
            flags: vtf.flags,
            sheet: vtf.sheet().unwrap_or_default().into(),
            streamed: (most > 0).then_some((whole, skipped)),
            ..memory.fill(gpu, (whole.without(skipped), &texels), shape)?
        })
    }

    /// That the device has no room is an error here, and no failure of the device.
    fn try_upload(gpu: &Gpu, layout: Layout, shape: Shape, texels: &[u8]) -> Result<Self> {
        ensure!(texels.len() as u64 == layout.bytes(), "it is cut short");
        // Filling a texture that could not be made is a validation error.
        let invalid = gpu.device.push_error_scope(ErrorFilter::Validation);
        let full = gpu.device.push_error_scope(ErrorFilter::OutOfMemory);
        let size = [layout.size[0], layout.size[1], layout.layers, layout.mips];
        let texture = Self::upload(gpu, size, layout.format, shape, texels);
        let [full, invalid] = [full, invalid].map(|scope| pollster::block_on(scope.pop()));
        if let Some(error) = full.or(invalid) {
            bail!("the graphics device cannot hold it: {error}");
        }
        Ok(texture)
    }
}

impl Reading {
    pub fn is_cube(self) -> bool {
        matches!(self, Self::Cube | Self::HdrCube)
    }

    fn format(self, stored: TextureFormat) -> TextureFormat {
        match self {
            Self::Data => stored,
            _ => stored.add_srgb_suffix(),
        }
    }
}

pub(super) fn is_wide(format: PixelFormat) -> bool {
    [PixelFormat::Rgba16161616F, PixelFormat::Rgba16161616].contains(&format)
}

/// An image's texels as linear light.
pub fn light(image: &Image, reading: Reading) -> impl Iterator<Item = Vec4> + use<> {
    let wide = |channel: fn([u8; 2]) -> f32| {
        let texels = image.data.as_chunks().0.as_chunks().0.iter();
        texels.map(move |texel| Vec4::from(texel.map(channel)))
    };
    let narrow = |texel: &[u8; 4]| {
        let texel = Vec4::from(texel.map(f32::from)) / 255.0;
        match reading {
            Reading::Scaled => (texel.truncate() * texel.w * 8.0).extend(1.0),
            _ => to_linear(texel.truncate()).extend(texel.w),
        }
    };
    let texels: Vec<Vec4> = match image.format {
        PixelFormat::Rgba16161616F => wide(|it| f16::from_le_bytes(it).into()).collect(),
        // Fixed point, up to 16.
        PixelFormat::Rgba16161616 => {
            wide(|it| f32::from(u16::from_le_bytes(it)) / 4096.0).collect()
        }
        _ => image.to_rgba8().as_chunks().0.iter().map(narrow).collect(),
    };
    texels.into_iter()
}

/// NaN and infinities, which real files have, would spread through filtering.
pub fn half_floats(texel: Vec4) -> [u8; 8] {
    let finite = |part: f32| if part > 0.0 { part.min(1024.0) } else { 0.0 };
    bytemuck::cast(
        texel
            .to_array()
            .map(|it| f16::from_f32(finite(it)).to_bits()),
    )
}

pub fn to_linear(srgb: Vec3) -> Vec3 {
    srgb.map(|part| match part {
        ..=0.04045 => part / 12.92,
        _ => ((part + 0.055) / 1.055).powf(2.4),
    })
}

pub fn first_slice(image: Image<'_>) -> Image<'_> {
    let length = image.format.image_bytes(image.width, image.height);
    Image {
        depth: 1,
        data: &image.data[..length],
        ..image
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::tests::GPU;

    #[test]
    fn a_large_texture_that_needs_converting_takes_a_smaller_mip() {
        let load = |format, bytes, mips| {
            let texture = fixtures::texture::Texture {
                minor_version: 2,
                format,
                unit: (1, bytes),
                size: [4096, 2, 1],
                mips,
                frames: 1,
                faces: 1,
            };
            let (file, memory, cache) = (texture.file(), Memory::default(), Default::default());
            let loaded = Texture::from_vtf(&GPU, &cache, &file, Reading::Color, (&memory, None));
            (loaded.ok().map(|it| it.size()), memory.spent.load(Relaxed))
        };
        let (rgba, bgr, half_floats) = (0, 3, 24);
        assert_eq!(load(rgba, 4, 1), (Some([4096, 2]), 4096 * 2 * 4));
        assert_eq!(load(bgr, 3, 2), (Some([2048, 1]), 2048 * 4));
        assert_eq!(load(half_floats, 8, 2), (Some([2048, 1]), 2048 * 8));
        assert_eq!(load(bgr, 3, 1), (None, 0));
    }

    #[test]
    fn a_texture_that_the_device_refuses_costs_nothing_and_leaves_it_working() {
        let layout = Layout {
            size: [1 << 20, 1],
            layers: 1,
            mips: 1,
            format: TextureFormat::R8Unorm,
        };
        let (memory, texels) = (Memory::default(), vec![0; 1 << 20]);
        memory.admit(layout, 0).unwrap();
        assert!(
            memory
                .fill(&GPU, (layout, &texels), Shape::D2Array)
                .is_err()
        );
        assert_eq!(memory.spent.load(Relaxed), 0);
        GPU.finish().unwrap();
    }
}
