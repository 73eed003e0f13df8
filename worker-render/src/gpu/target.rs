//! Where frames go: a window's surface, or a texture that can be read back.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use image::RgbaImage;
use wgpu::{CurrentSurfaceTexture, TextureFormat, TextureUsages};

use super::Gpu;

/// Shaders write gamma-encoded colours, so targets must store them unconverted.
const FORMATS: [TextureFormat; 2] = [TextureFormat::Bgra8Unorm, TextureFormat::Rgba8Unorm];
pub const OFFSCREEN_FORMAT: TextureFormat = FORMATS[0];

/// The nearest size that a target can have.
pub fn fit(gpu: &Gpu, size: [u32; 2]) -> [u32; 2] {
    size.map(|side| side.clamp(1, gpu.texture_limit()))
}

pub fn offscreen(gpu: &Gpu, size: [u32; 2], format: TextureFormat) -> wgpu::Texture {
    let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC;
    gpu.texture(fit(gpu, size), 1, format, usage)
}

pub fn read_back(gpu: &Gpu, texture: &wgpu::Texture) -> Result<RgbaImage> {
    let mut picture = read_part(gpu, texture, [0, 0], [texture.width(), texture.height()])?;
    picture.pixels_mut().for_each(|pixel| pixel[3] = u8::MAX);
    Ok(picture)
}

/// With its alpha.
pub fn read_part(
    gpu: &Gpu,
    texture: &wgpu::Texture,
    [x, y]: [u32; 2],
    size: [u32; 2],
) -> Result<RgbaImage> {
    let [width, height] = size;
    let source = wgpu::TexelCopyTextureInfo {
        origin: wgpu::Origin3d { x, y, z: 0 },
        ..texture.as_image_copy()
    };
    let stride = (width * 4).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
    let buffer = gpu.buffer((stride * height) as usize, wgpu::BufferUsages::MAP_READ);
    let destination = wgpu::TexelCopyBufferInfo {
        buffer: &buffer,
        layout: wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(stride),
            ..Default::default()
        },
    };
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    encoder.copy_texture_to_buffer(source, destination, super::extent(size));
    gpu.queue.submit([encoder.finish()]);
    // A failure to map shows below.
    buffer.map_async(wgpu::MapMode::Read, .., |_| {});
    gpu.finish()?;
    let bytes = buffer.get_mapped_range(..).context("reading the frame")?;
    let (red, blue) = match texture.format() {
        TextureFormat::Bgra8Unorm => (2, 0),
        _ => (0, 2),
    };
    Ok(RgbaImage::from_fn(width, height, |x, y| {
        let texel = &bytes[(y * stride + x * 4) as usize..];
        [texel[red], texel[1], texel[blue], texel[3]].into()
    }))
}

/// A window's swap chain.
pub struct Swapchain<'window> {
    surface: wgpu::Surface<'window>,
    configuration: wgpu::SurfaceConfiguration,
    outdated: bool,
    /// With vsync, frames come this far apart by the clock, and the display shows the newest.
    pub own_pace: Option<Duration>,
    has_mailbox: bool,
    due: Instant,
}

impl<'window> Swapchain<'window> {
    pub fn new(gpu: &Gpu, surface: wgpu::Surface<'window>) -> Result<Self> {
        let offered = surface.get_capabilities(&gpu.adapter);
        let format = FORMATS.into_iter().find(|it| offered.formats.contains(it));
        let default = surface.get_default_config(&gpu.adapter, 1, 1);
        let configuration = wgpu::SurfaceConfiguration {
            format: format.context("the display offers no 8-bit colour format")?,
            // Refract materials on the HUD read a copy of it.
            usage: TextureUsages::RENDER_ATTACHMENT | offered.usages & TextureUsages::COPY_SRC,
            desired_maximum_frame_latency: 1,
            ..default.context("the graphics device cannot draw to this display")?
        };
        Ok(Self {
            surface,
            configuration,
            outdated: true,
            own_pace: None,
            has_mailbox: offered.present_modes.contains(&wgpu::PresentMode::Mailbox),
            due: Instant::now(),
        })
    }

    pub fn format(&self) -> TextureFormat {
        self.configuration.format
    }

    /// The next image to draw to, or `None` if the window takes none just now.
    pub fn acquire(
        &mut self,
        gpu: &Gpu,
        size: [u32; 2],
        vsync: bool,
    ) -> Result<Option<wgpu::SurfaceTexture>> {
        let [width, height] = fit(gpu, size);
        let present_mode = match self.own_pace {
            _ if !vsync => wgpu::PresentMode::AutoNoVsync,
            Some(interval) if self.has_mailbox => {
                let now = Instant::now();
                std::thread::sleep(self.due.saturating_duration_since(now));
                self.due = self.due.max(now) + interval;
                wgpu::PresentMode::Mailbox
            }
            _ => wgpu::PresentMode::Fifo,
        };
        let wanted = wgpu::SurfaceConfiguration {
            width,
            height,
            present_mode,
            ..self.configuration.clone()
        };
        if std::mem::take(&mut self.outdated) || wanted != self.configuration {
            self.surface.configure(&gpu.device, &wanted);
            self.configuration = wanted;
            gpu.check()?;
        }
        match self.surface.get_current_texture() {
            // A window of another size is followed by a resize event.
            CurrentSurfaceTexture::Success(image) | CurrentSurfaceTexture::Suboptimal(image) => {
                Ok(Some(image))
            }
            CurrentSurfaceTexture::Timeout | CurrentSurfaceTexture::Occluded => Ok(None),
            CurrentSurfaceTexture::Outdated => {
                self.outdated = true;
                Ok(None)
            }
            CurrentSurfaceTexture::Lost | CurrentSurfaceTexture::Validation => {
                gpu.check()?;
                bail!("the window's surface was lost")
            }
        }
    }
}
