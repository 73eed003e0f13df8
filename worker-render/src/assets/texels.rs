//! A texture file's images in the form that the GPU takes. What is slow to convert is cached.

use std::borrow::Cow;

use anyhow::{Context, Result, ensure};
use cache::{Cache, Key, Kind};
use formats::picture::Picture;
use formats::vtf::{Image, PixelFormat, TextureFlags, Vtf};
use image::RgbaImage;
use wgpu::TextureFormat;

use super::textures::{Reading, first_slice, half_floats, is_wide, light};
use crate::gpu::Gpu;

const CONVERTED: Kind = Kind {
    name: "texture",
    version: 1,
};
const PICTURE: Kind = Kind {
    name: "picture",
    version: 1,
};
/// A smaller file is decoded in less time than an entry is found.
const SMALLEST_CACHED: usize = 2 << 10;
const MAX_FRAMES: u32 = 256;
/// Converting an image takes several times the memory that the result does.
const MAX_CONVERTED_SIDE: u32 = 2048;
/// Streaming leaves the longer side at least this.
const LEAST_SIDE: u32 = 64;

/// Texels lie by layer, and in each by mip, the largest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Layout {
    pub size: [u32; 2],
    pub layers: u32,
    pub mips: u32,
    pub format: TextureFormat,
}

impl Layout {
    fn with_every_mip(size: [u32; 2], format: TextureFormat) -> Self {
        Self {
            size,
            layers: 1,
            mips: size[0].max(size[1]).max(1).ilog2() + 1,
            format,
        }
    }

    #[cfg(test)]
    pub fn square(side: u32, format: TextureFormat) -> Self {
        Self::with_every_mip([side; 2], format)
    }

    fn sides(&self, mip: u32) -> [u32; 2] {
        self.size.map(|side| (side >> mip).max(1))
    }

    /// Without that many of the largest mips.
    pub fn without(self, skipped: u32) -> Self {
        Self {
            size: self.sides(skipped),
            mips: self.mips - skipped,
            ..self
        }
    }

    /// The largest mip must be of whole blocks.
    pub fn most_skipped(&self) -> u32 {
        let (block, _) = self.format.block_dimensions();
        let can_lead = |&mip: &u32| {
            let sides = self.sides(mip);
            sides[0].max(sides[1]) >= LEAST_SIDE && sides.iter().all(|it| it.is_multiple_of(block))
        };
        (1..self.mips).take_while(can_lead).count() as u32
    }

    pub fn bytes(&self) -> u64 {
        let (block, _) = self.format.block_dimensions();
        let blocks = |mip| self.sides(mip).map(|it| u64::from(it.div_ceil(block)));
        let blocks: u64 = (0..self.mips).map(blocks).map(|[x, y]| x * y).sum();
        blocks * u64::from(self.layers * self.format.block_copy_size(None).unwrap_or(0))
    }

    /// The part of `texels` that [`Self::without`] describes.
    fn cut(self, texels: Vec<u8>, skipped: u32) -> Vec<u8> {
        let [whole, kept] =
            [0, skipped].map(|it| self.without(it).bytes() / u64::from(self.layers));
        let layers = texels.chunks(whole as usize);
        match (whole - kept) as usize {
            0 => texels,
            start => Vec::from_iter(layers.map(|it| &it[start..])).concat(),
        }
    }
}

/// With every mip, in RGBA.
pub fn of_picture(gpu: &Gpu, picture: Picture) -> Result<(Layout, Vec<u8>)> {
    let layout = picture_layout(gpu, [picture.width, picture.height])?;
    let halved = |it: &RgbaImage| {
        let [width, height] = [it.width(), it.height()].map(|side| (side / 2).max(1));
        (it.len() > 4).then(|| image::imageops::thumbnail(it, width, height))
    };
    let largest = RgbaImage::from_raw(picture.width, picture.height, picture.rgba);
    let mips = std::iter::successors(largest, halved).map(RgbaImage::into_raw);
    Ok((layout, Vec::from_iter(mips).concat()))
}

fn picture_layout(gpu: &Gpu, size: [u32; 2]) -> Result<Layout> {
    ensure!(
        size.iter().all(|it| (1..=gpu.texture_limit()).contains(it)),
        "the graphics device cannot hold a picture of this size"
    );
    Ok(Layout::with_every_mip(size, TextureFormat::Rgba8Unorm))
}

/// The same from a PNG or JPEG file.
pub fn of_picture_file(gpu: &Gpu, cache: &Cache, file: &[u8]) -> Result<(Layout, Vec<u8>)> {
    let key = (cache.is_on() && file.len() >= SMALLEST_CACHED).then(|| Key::new(PICTURE, [file]));
    let cached = key.and_then(|key| {
        let [size, texels] = cache.get(&key)?;
        let layout = picture_layout(gpu, bytemuck::try_pod_read_unaligned(&size).ok()?).ok()?;
        (texels.len() as u64 == layout.bytes()).then_some((layout, texels))
    });
    if let Some(cached) = cached {
        return Ok(cached);
    }
    let (layout, texels) = of_picture(gpu, Picture::decode(file)?)?;
    key.inspect(|key| cache.put(key, [bytemuck::bytes_of(&layout.size), &texels]));
    Ok((layout, texels))
}

#[derive(Clone, Copy, PartialEq)]
enum Conversion {
    None,
    Rgba,
    Light,
}

/// The images of a VTF that this device is to have.
pub struct Images<'a> {
    pub layout: Layout,
    vtf: &'a Vtf<'a>,
    reading: Reading,
    /// The file's mip that is the layout's first.
    first: u32,
    conversion: Conversion,
}

impl<'a> Images<'a> {
    pub fn choose(gpu: &Gpu, vtf: &'a Vtf, reading: Reading) -> Result<Self> {
        let sides = |mip: u32| [vtf.width, vtf.height].map(|side| (side >> mip).max(1));
        let within = |limit| (0..vtf.mips).find(|&mip| sides(mip).iter().all(|&it| it <= limit));
        let largest =
            within(gpu.texture_limit()).context("it is too large for the graphics device")?;
        let native = native_format(vtf.format).filter(|format| {
            let (block, _) = format.block_dimensions();
            let is_whole_blocks = sides(largest).iter().all(|it| it.is_multiple_of(block));
            is_whole_blocks && gpu.device.features().contains(format.required_features())
        });
        let (conversion, format) = match native {
            _ if is_wide(vtf.format) || reading == Reading::Scaled => {
                (Conversion::Light, TextureFormat::Rgba16Float)
            }
            Some(format) => (Conversion::None, format),
            None => (Conversion::Rgba, TextureFormat::Rgba8Unorm),
        };
        let first = match conversion {
            Conversion::None => largest,
            _ => largest.max(within(MAX_CONVERTED_SIDE).with_context(|| {
                format!(
                    "in this format it needs a mip of at most {MAX_CONVERTED_SIDE} texels a side"
                )
            })?),
        };
        let mut layout = Layout::with_every_mip(sides(first), format);
        layout.mips = match vtf.flags.contains(TextureFlags::NO_MIP) {
            true => 1,
            false => layout.mips.min(vtf.mips - first),
        };
        layout.layers = match reading.is_cube() {
            true => 6,
            false => vtf.frames.clamp(1, MAX_FRAMES),
        };
        ensure!(
            !reading.is_cube() || layout.size[0] == layout.size[1],
            "a cubemap's sides must be square"
        );
        Ok(Self {
            layout,
            vtf,
            reading,
            first,
            conversion,
        })
    }

    /// `file` is what the VTF was parsed from.
    pub fn texels(&self, cache: &Cache, file: &[u8], skipped: u32) -> Vec<u8> {
        let is_slow = match self.conversion {
            Conversion::None => false,
            // Reordering bytes takes less time than hashing them.
            Conversion::Rgba => native_format(self.vtf.format).is_some(),
            Conversion::Light => true,
        };
        if !(is_slow && cache.is_on() && file.len() >= SMALLEST_CACHED) {
            return self.convert(skipped);
        }
        let choices = [self.first as u8, self.reading as u8, self.conversion as u8];
        let key = Key::new(CONVERTED, [file, &choices]);
        match cache.get(&key) {
            Some([all]) if all.len() as u64 == self.layout.bytes() => self.layout.cut(all, skipped),
            _ if skipped > 0 => self.convert(skipped),
            _ => {
                let all = self.convert(0);
                cache.put(&key, [&all]);
                all
            }
        }
    }

    fn convert(&self, skipped: u32) -> Vec<u8> {
        let (vtf, mips) = (
            self.vtf,
            self.first + skipped..self.first + self.layout.mips,
        );
        let image = |layer: u32, mip: u32| match self.reading.is_cube() {
            true => vtf.image(mip, 0, layer % vtf.faces),
            false => vtf.image(mip, layer, 0),
        };
        let levels = |layer| mips.clone().filter_map(move |mip| image(layer, mip));
        let mut texels = Vec::with_capacity(self.layout.without(skipped).bytes() as usize);
        for image in (0..self.layout.layers).flat_map(levels).map(first_slice) {
            texels.extend_from_slice(&self.converted(&image));
        }
        texels
    }

    fn converted<'b>(&self, image: &Image<'b>) -> Cow<'b, [u8]> {
        match self.conversion {
            Conversion::None => image.data.into(),
            Conversion::Rgba => image.to_rgba8().into(),
            Conversion::Light => light(image, self.reading).flat_map(half_floats).collect(),
        }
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::tests::GPU;

    #[test]
    fn cached_texels_are_the_converted_ones_at_every_size() {
        let half_floats = fixtures::texture::Texture {
            minor_version: 2,
            format: 24,
            unit: (1, 8),
            size: [128, 8, 1],
            mips: 8,
            frames: 2,
            faces: 1,
        };
        let (file, folder) = (half_floats.file(), tempfile::tempdir().unwrap());
        let (vtf, cache) = (
            Vtf::parse(&file).unwrap(),
            Cache::open(folder.path(), 1 << 20),
        );
        let images = Images::choose(&GPU, &vtf, Reading::Color).unwrap();
        for skipped in [0, 0, 1] {
            let texels = images.texels(&cache, &file, skipped);
            assert_eq!(texels.len() as u64, images.layout.without(skipped).bytes());
            assert!(texels == images.convert(skipped));
        }
        assert_eq!(cache.hits_and_misses(), [2, 1]);
    }

    #[test]
    fn a_pictures_entry_of_the_wrong_size_is_made_again() {
        let mut random = fastrand::Rng::with_seed(1);
        let picture = RgbaImage::from_fn(40, 24, |_, _| random.u32(..).to_le_bytes().into());
        let mut file = std::io::Cursor::new(Vec::new());
        (picture.write_to(&mut file, image::ImageFormat::Png)).unwrap();
        let (file, folder) = (file.into_inner(), tempfile::tempdir().unwrap());
        let cache = Cache::open(folder.path(), 1 << 20);
        let load = || of_picture_file(&GPU, &cache, &file).unwrap();
        let made = load();
        assert!(load() == made && made.1.starts_with(&picture));
        assert_eq!(cache.hits_and_misses(), [1, 1]);
        for size in [[0, 0], [41, 24], [u32::MAX; 2]] {
            let planted = [bytemuck::bytes_of(&size), &made.1];
            cache.put(&Key::new(PICTURE, [&file]), planted);
            assert!(load() == made, "{size:?}");
        }
    }
}
