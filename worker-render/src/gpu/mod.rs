//! The graphics device, and the buffers, pipelines and targets made on it.

pub(crate) mod arena;
pub mod kernel;
pub mod pipelines;
pub mod programs;
pub mod scatter;
pub mod slots;
mod specialising;
pub mod state;
pub mod stream;
pub mod target;
pub mod vertex;

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, bail};
use shm_protocol::control::{Device, Report};
use shm_protocol::status::RASTERISER_THREAD;
use wgpu::util::DeviceExt;

const SOFTWARE_BLOCK: u64 = 4 << 20;

/// Cheap to clone, and usable on any thread.
#[derive(Clone)]
pub struct Gpu {
    pub(crate) adapter: wgpu::Adapter,
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    /// The first thing that went wrong on the device. Nothing works after it.
    failure: Arc<OnceLock<String>>,
    kernels: Arc<kernel::Compiled>,
    is_software: bool,
}

impl Gpu {
    /// A device for drawing without a window.
    pub fn offscreen() -> Result<Self> {
        Self::open(&instance(), None)
    }

    pub(crate) fn open(instance: &wgpu::Instance, surface: Option<&wgpu::Surface>) -> Result<Self> {
        let preference = wgpu::PowerPreference::from_env();
        let options = wgpu::RequestAdapterOptions {
            power_preference: preference.unwrap_or(wgpu::PowerPreference::HighPerformance),
            compatible_surface: surface,
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&options)).context(
            "no Vulkan device was found; install your GPU's driver or mesa-vulkan-drivers",
        )?;
        let name = adapter.get_info().name;
        let useful = wgpu::Features::TEXTURE_COMPRESSION_BC
            | wgpu::Features::DEPTH32FLOAT_STENCIL8
            | wgpu::Features::INDIRECT_FIRST_INSTANCE;
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapter.features() & useful,
            required_limits: adapter.limits(),
            // A software rasteriser's memory is the process's, and large blocks are seldom empty enough to free.
            memory_hints: match adapter.get_info().device_type {
                wgpu::DeviceType::Cpu => wgpu::MemoryHints::Manual {
                    suballocated_device_memory_block_size: SOFTWARE_BLOCK..SOFTWARE_BLOCK,
                },
                _ => wgpu::MemoryHints::Performance,
            },
            ..Default::default()
        };
        let open = || pollster::block_on(adapter.request_device(&descriptor));
        let opened = match adapter.get_info().device_type {
            wgpu::DeviceType::Cpu => runtime::starting_threads_named(RASTERISER_THREAD, open),
            _ => open(),
        };
        let (device, queue) = opened.with_context(|| format!("opening {name}"))?;
        tracing::info!("drawing with {name}");
        runtime::report(Report::Device(match adapter.get_info().device_type {
            wgpu::DeviceType::Cpu => Device::Software(name.clone()),
            _ => Device::Hardware(name.clone()),
        }));

        let failure = Arc::new(OnceLock::new());
        let (lost, failed) = (Arc::clone(&failure), Arc::clone(&failure));
        device.set_device_lost_callback(move |_, message| {
            let what = format!("the graphics device was lost: {message}");
            let what = lost.get_or_init(|| what.trim_end_matches([':', ' ']).to_owned());
            // Said at once: wgpu may panic next, and the asset in hand would be blamed for that.
            runtime::report(Report::Fatal(what.clone()));
        });
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            failed.get_or_init(|| format!("the graphics device failed: {error}"));
        }));
        Ok(Self {
            is_software: adapter.get_info().device_type == wgpu::DeviceType::Cpu,
            adapter,
            device,
            queue,
            failure,
            kernels: Arc::default(),
        })
    }

    pub(crate) fn check(&self) -> Result<()> {
        match self.failure.get() {
            Some(failure) => bail!("{failure}"),
            None => Ok(()),
        }
    }

    /// Destroys the device. Work on it carries on until that is noticed, as after a real loss.
    pub(crate) fn lose(&self) -> Result<()> {
        self.device.destroy();
        self.device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(())
    }

    /// Waits until everything written and submitted so far is done.
    pub(crate) fn finish(&self) -> Result<()> {
        self.queue.submit([]);
        self.device
            .poll(wgpu::PollType::wait_indefinitely())
            .context("waiting for the graphics device")?;
        self.check()
    }

    pub(crate) fn is_software(&self) -> bool {
        self.is_software
    }

    pub(crate) fn draws_indirectly(&self) -> bool {
        (self.device.features()).contains(wgpu::Features::INDIRECT_FIRST_INSTANCE)
    }

    /// The longest side that a texture may have.
    pub(crate) fn texture_limit(&self) -> u32 {
        self.device.limits().max_texture_dimension_2d.min(8192)
    }

    pub(crate) fn buffer(&self, size: usize, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: size as u64,
            usage: usage | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        })
    }

    pub(crate) fn buffer_of<T: bytemuck::Pod>(
        &self,
        items: &[T],
        usage: wgpu::BufferUsages,
    ) -> wgpu::Buffer {
        self.device
            .create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: None,
                contents: bytemuck::cast_slice(items),
                usage,
            })
    }

    pub(crate) fn texture(
        &self,
        size: [u32; 2],
        mips: u32,
        format: wgpu::TextureFormat,
        usage: wgpu::TextureUsages,
    ) -> wgpu::Texture {
        self.layered(size, 1, mips, format, usage)
    }

    pub(crate) fn layered(
        &self,
        size: [u32; 2],
        layers: u32,
        mips: u32,
        format: wgpu::TextureFormat,
        usage: wgpu::TextureUsages,
    ) -> wgpu::Texture {
        self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d {
                depth_or_array_layers: layers,
                ..extent(size)
            },
            mip_level_count: mips,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage,
            view_formats: &[],
            texture_binding_view_dimension: None,
        })
    }

    /// A texture to sample, from its mip levels, the largest first.
    pub(crate) fn image(
        &self,
        size: [u32; 2],
        format: wgpu::TextureFormat,
        levels: &[impl AsRef<[u8]>],
    ) -> wgpu::TextureView {
        let usage = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST;
        let texture = self.texture(size, levels.len() as u32, format, usage);
        for (level, bytes) in (0..).zip(levels) {
            let size = size.map(|side| (side >> level).max(1));
            self.write_texels(&texture, level, [0, 0], size, bytes.as_ref());
        }
        texture.create_view(&Default::default())
    }

    /// Fills part of a mip level from tightly packed rows.
    pub(crate) fn write_texels(
        &self,
        texture: &wgpu::Texture,
        mip_level: u32,
        [x, y]: [u32; 2],
        size: [u32; 2],
        bytes: &[u8],
    ) {
        let format = texture.format();
        let size = extent(size).physical_size(format);
        let blocks = size.width / format.block_dimensions().0;
        let place = wgpu::TexelCopyTextureInfo {
            mip_level,
            origin: wgpu::Origin3d { x, y, z: 0 },
            ..texture.as_image_copy()
        };
        let layout = wgpu::TexelCopyBufferLayout {
            bytes_per_row: format.block_copy_size(None).map(|block| block * blocks),
            ..Default::default()
        };
        self.queue.write_texture(place, bytes, layout, size);
    }

    /// Binds resources in the order of their binding numbers.
    pub(crate) fn bind<const N: usize>(
        &self,
        layout: &wgpu::BindGroupLayout,
        resources: [wgpu::BindingResource; N],
    ) -> wgpu::BindGroup {
        let entries: Vec<_> = (0..)
            .zip(resources)
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
            .collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &entries,
        })
    }
}

pub(crate) fn instance() -> wgpu::Instance {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    // wgpu validates in any case; the driver's layers are for `WGPU_VALIDATION=1`.
    descriptor.flags = wgpu::InstanceFlags::empty();
    wgpu::Instance::new(descriptor.with_env())
}

pub(crate) fn stored<T>(load: wgpu::LoadOp<T>) -> wgpu::Operations<T> {
    wgpu::Operations {
        load,
        store: wgpu::StoreOp::Store,
    }
}

fn extent([width, height]: [u32; 2]) -> wgpu::Extent3d {
    wgpu::Extent3d {
        width,
        height,
        depth_or_array_layers: 1,
    }
}
