//! Puts VTF, PNG and JPEG files on the GPU. Block-compressed images go as they are.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Context, Result, bail, ensure};
use formats::picture::Picture;
use formats::vtf::{Image, PixelFormat, SheetSequence, TextureFlags, Vtf};
use glam::{Vec3, Vec4};
use half::f16;
use image::RgbaImage;
use wgpu::util::{DeviceExt, TextureDataOrder};
use wgpu::{ErrorFilter, TextureFormat, TextureViewDimension as Shape};

use super::content::Content;
use crate::gpu::Gpu;

/// Video memory for the textures of one map and all that is shown on it.
const BUDGET: usize = 3 << 30;
const MAX_FRAMES: u32 = 256;
/// Converting an image takes several times the memory that the result does.
const MAX_CONVERTED_SIDE: u32 = 2048;
const CHECKER_SIDE: u32 = 64;
const CHECKER_SQUARE: u32 = 8;
pub const CLAMPED: TextureFlags = TextureFlags::CLAMP_S.union(TextureFlags::CLAMP_T);
pub const ALPHA: TextureFlags = TextureFlags::ONE_BIT_ALPHA.union(TextureFlags::EIGHT_BIT_ALPHA);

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

#[derive(Clone)]
pub struct Texture {
    /// A cube, or an array of frames.
    pub view: wgpu::TextureView,
    /// How it asks to be sampled.
    pub flags: TextureFlags,
    pub sheet: Arc<[SheetSequence]>,
}

impl Texture {
    pub fn of(texture: &wgpu::Texture, shape: Shape, flags: TextureFlags) -> Self {
        let view = texture.create_view(&wgpu::TextureViewDescriptor {
            dimension: Some(shape),
            ..Default::default()
        });
        let sheet = Arc::default();
        Self { view, flags, sheet }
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

    pub fn size(&self) -> [u32; 2] {
        [self.view.texture().width(), self.view.texture().height()]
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

    /// Adds its size to `spent`.
    pub fn load(
        gpu: &Gpu,
        content: &Content,
        (path, reading): &(String, Reading),
        spent: &AtomicUsize,
    ) -> Result<Self> {
        let (file, _breadcrumb) = content.read(path)?;
        if !Picture::is_named(path) {
            return Self::from_vtf(gpu, &Vtf::parse(&file)?, *reading, spent);
        }
        ensure!(!reading.is_cube(), "a picture cannot be a cubemap");
        let format = reading.format(TextureFormat::Rgba8Unorm);
        Self::from_picture(gpu, Picture::decode(&file)?, format, spent)
    }

    /// It gets mips, which only a material that asks for them uses.
    pub fn from_picture(
        gpu: &Gpu,
        picture: Picture,
        format: TextureFormat,
        spent: &AtomicUsize,
    ) -> Result<Self> {
        let allowed = 1..=gpu.texture_limit();
        ensure!(
            allowed.contains(&picture.width) && allowed.contains(&picture.height),
            "the graphics device cannot hold a picture of this size"
        );
        let (width, height) = (picture.width, picture.height);
        let halved = |it: &RgbaImage| {
            let [width, height] = [it.width(), it.height()].map(|side| (side / 2).max(1));
            (it.len() > 4).then(|| image::imageops::thumbnail(it, width, height))
        };
        let mips = std::iter::successors(RgbaImage::from_raw(width, height, picture.rgba), halved);
        let mips: Vec<_> = mips.map(RgbaImage::into_raw).collect();
        let (size, texels) = ([width, height, 1, mips.len() as u32], mips.concat());
        Ok(Self {
            flags: CLAMPED | ALPHA | TextureFlags::NO_MIP,
            ..spend(gpu, spent, texels.len(), || {
                Self::upload(gpu, size, format, Shape::D2Array, &texels)
            })?
        })
    }

    fn from_vtf(gpu: &Gpu, vtf: &Vtf, reading: Reading, spent: &AtomicUsize) -> Result<Self> {
        let sides = |mip: u32| [vtf.width, vtf.height].map(|side| (side >> mip).max(1));
        let within = |limit| (0..vtf.mips).find(|&mip| sides(mip).iter().all(|&it| it <= limit));
        let largest =
            within(gpu.texture_limit()).context("it is too large for the graphics device")?;
        let is_light = is_wide(vtf.format) || reading == Reading::Scaled;
        let native = native_format(vtf.format).filter(|format| {
            let (block, _) = format.block_dimensions();
            let is_whole_blocks = sides(largest).iter().all(|it| it.is_multiple_of(block));
            let is_supported = gpu.device.features().contains(format.required_features());
            !is_light && is_whole_blocks && is_supported
        });
        let first = match native {
            Some(_) => largest,
            None => largest.max(within(MAX_CONVERTED_SIDE).with_context(|| {
                format!(
                    "in this format it needs a mip of at most {MAX_CONVERTED_SIDE} texels a side"
                )
            })?),
        };
        let [width, height] = sides(first);
        let mips = match vtf.flags.contains(TextureFlags::NO_MIP) {
            true => 1,
            false => (width.max(height).ilog2() + 1).min(vtf.mips - first),
        };
        let (shape, layers) = match reading.is_cube() {
            true => (Shape::Cube, 6),
            false => (Shape::D2Array, vtf.frames.min(MAX_FRAMES)),
        };
        ensure!(
            shape != Shape::Cube || width == height,
            "a cubemap's sides must be square"
        );
        let image = |layer: u32, mip: u32| match shape {
            Shape::Cube => vtf.image(mip, 0, layer % vtf.faces),
            _ => vtf.image(mip, layer, 0),
        };
        let levels = |layer| (first..first + mips).filter_map(move |mip| image(layer, mip));
        let images: Vec<Image> = (0..layers).flat_map(levels).map(first_slice).collect();

        let (format, stored) = match native {
            _ if is_light => (TextureFormat::Rgba16Float, PixelFormat::Rgba16161616F),
            Some(format) => (format, vtf.format),
            None => (TextureFormat::Rgba8Unorm, PixelFormat::Rgba8888),
        };
        let bytes = |image: &Image| stored.image_bytes(image.width, image.height);
        let bytes = images.iter().map(bytes).sum();
        let upload = || {
            let mut texels = Vec::with_capacity(bytes);
            for image in &images {
                match native {
                    _ if is_light => texels.extend(light(image, reading).flat_map(half_floats)),
                    Some(_) => texels.extend_from_slice(image.data),
                    None => texels.append(&mut image.to_rgba8()),
                }
            }
            let size = [width, height, layers, mips];
            Self::upload(gpu, size, reading.format(format), shape, &texels)
        };
        Ok(Self {
            flags: vtf.flags,
            sheet: vtf.sheet().unwrap_or_default().into(),
            ..spend(gpu, spent, bytes, upload)?
        })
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

fn is_wide(format: PixelFormat) -> bool {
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

fn native_format(format: PixelFormat) -> Option<TextureFormat> {
    match format {
        PixelFormat::Dxt1 | PixelFormat::Dxt1OneBitAlpha => Some(TextureFormat::Bc1RgbaUnorm),
        PixelFormat::Dxt3 => Some(TextureFormat::Bc2RgbaUnorm),
        PixelFormat::Dxt5 => Some(TextureFormat::Bc3RgbaUnorm),
        PixelFormat::Bc7 => Some(TextureFormat::Bc7RgbaUnorm),
        PixelFormat::Rgba8888 => Some(TextureFormat::Rgba8Unorm),
        PixelFormat::Bgra8888 => Some(TextureFormat::Bgra8Unorm),
        _ => None,
    }
}

/// Uploads a texture if the budget has room for it. That the device has none is an error here,
/// and no failure of the device.
fn spend(
    gpu: &Gpu,
    spent: &AtomicUsize,
    bytes: usize,
    upload: impl FnOnce() -> Texture,
) -> Result<Texture> {
    let within_budget = |before: usize| Some(before + bytes).filter(|&after| after <= BUDGET);
    let fits = spent.fetch_update(Relaxed, Relaxed, within_budget).is_ok();
    ensure!(fits, "there is no video memory left for textures");
    // Filling a texture that could not be made is a validation error.
    let invalid = gpu.device.push_error_scope(ErrorFilter::Validation);
    let full = gpu.device.push_error_scope(ErrorFilter::OutOfMemory);
    let texture = upload();
    let [full, invalid] = [full, invalid].map(|scope| pollster::block_on(scope.pop()));
    if let Some(error) = full.or(invalid) {
        spent.fetch_sub(bytes, Relaxed);
        bail!("the graphics device cannot hold it: {error}");
    }
    Ok(texture)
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
            let (file, spent) = (texture.file(), AtomicUsize::new(0));
            let loaded =
                Texture::from_vtf(&GPU, &Vtf::parse(&file).unwrap(), Reading::Color, &spent);
            (loaded.ok().map(|it| it.size()), spent.into_inner())
        };
        let (rgba, bgr, half_floats) = (0, 3, 24);
        assert_eq!(load(rgba, 4, 1), (Some([4096, 2]), 4096 * 2 * 4));
        assert_eq!(load(bgr, 3, 2), (Some([2048, 1]), 2048 * 4));
        assert_eq!(load(half_floats, 8, 2), (Some([2048, 1]), 2048 * 8));
        assert_eq!(load(bgr, 3, 1), (None, 0));
    }

    #[test]
    fn a_texture_that_the_device_refuses_costs_nothing_and_leaves_it_working() {
        let (spent, size) = (AtomicUsize::new(0), [1 << 20, 1, 1, 1]);
        let (format, texels) = (TextureFormat::R8Unorm, vec![0; 1 << 20]);
        let upload = || Texture::upload(&GPU, size, format, Shape::D2Array, &texels);
        assert!(spend(&GPU, &spent, texels.len(), upload).is_err());
        assert_eq!(spent.into_inner(), 0);
        GPU.finish().unwrap();
    }
}
