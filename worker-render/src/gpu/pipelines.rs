//! A pipeline for each combination of shader, render state and target that is in use.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use rustc_hash::FxHashMap;
use shm_protocol::status::Activity;
use wgpu::{TextureFormat, TextureViewDimension as Shape};

use super::Gpu;
use super::programs::Shader;
use super::slots::{self, Slots, layout};
use super::state::State;

/// Linear light, unclamped.
pub const HDR_FORMAT: TextureFormat = TextureFormat::Rgba16Float;
/// Depth is reversed: 1 at the near plane and 0 at infinity.
pub const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32FloatStencil8;
/// Bind groups for slots that are kept, before all are made anew.
const SLOT_GROUPS: usize = 16;

/// The formats of a render pass's attachments.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Target {
    pub color: Option<TextureFormat>,
    pub depth: Option<TextureFormat>,
}

impl Target {
    pub const HDR: Self = Self::flat(HDR_FORMAT);

    /// Shaders encode their colours to sRGB for any format but [`HDR_FORMAT`].
    pub const fn flat(format: TextureFormat) -> Self {
        Self {
            color: Some(format),
            depth: Some(DEPTH_FORMAT),
        }
    }

    pub const fn depth_only(format: TextureFormat) -> Self {
        Self {
            color: None,
            depth: Some(format),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct PipelineKey {
    pub shader: Shader,
    pub state: State,
    pub target: Target,
    /// See [`crate::assets::Material::sampling`].
    pub sampling: u32,
}

/// Values that take long to make, by any thread, without holding up the others.
struct Memo<K, V>(Mutex<FxHashMap<K, Arc<OnceLock<V>>>>);

impl<K: std::hash::Hash + Eq, V: Clone> Memo<K, V> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    fn lock(&self) -> MutexGuard<'_, FxHashMap<K, Arc<OnceLock<V>>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn made(&self, key: &K) -> Option<V> {
        self.lock().get(key)?.get().cloned()
    }

    fn get(&self, key: K, make: impl FnOnce() -> V) -> V {
        let cell = Arc::clone(self.lock().entry(key).or_default());
        cell.get_or_init(make).clone()
    }
}

/// Cheap to clone, and usable on any thread.
#[derive(Clone)]
pub struct Pipelines(Arc<Shared>);

struct Shared {
    gpu: Gpu,
    /// Of the view, the material and the slots.
    groups: [wgpu::BindGroupLayout; 3],
    /// Without the slots, and with them.
    layouts: [wgpu::PipelineLayout; 2],
    placeholders: slots::Placeholders,
    built: Memo<PipelineKey, wgpu::RenderPipeline>,
    slot_groups: Memo<Slots, wgpu::BindGroup>,
}

impl Pipelines {
    pub fn new(gpu: &Gpu) -> Self {
        use layout::{SAMPLER, STORAGE, group, texture, uniform};
        let (flat, layered) = (texture(Shape::D2), texture(Shape::D2Array));
        let cubes = texture(Shape::CubeArray);
        let view = [
            uniform(true),
            uniform(false),
            STORAGE,
            STORAGE,
            flat,
            cubes,
            SAMPLER,
            STORAGE,
        ];
        let mut material = vec![uniform(true), SAMPLER, SAMPLER, texture(Shape::Cube)];
        material.extend([layered; 9]);
        let groups = [&view[..], &material, &slots::TYPES].map(|types| group(gpu, types));
        let layout = |count: usize| {
            let descriptor = wgpu::PipelineLayoutDescriptor {
                label: None,
                bind_group_layouts: &groups.each_ref().map(Some)[..count],
                immediate_size: 0,
            };
            gpu.device.create_pipeline_layout(&descriptor)
        };
        Self(Arc::new(Shared {
            gpu: gpu.clone(),
            layouts: [2, 3].map(layout),
            groups,
            placeholders: slots::Placeholders::new(gpu),
            built: Memo::new(),
            slot_groups: Memo::new(),
        }))
    }

    pub fn view_layout(&self) -> &wgpu::BindGroupLayout {
        &self.0.groups[0]
    }

    pub fn material_layout(&self) -> &wgpu::BindGroupLayout {
        &self.0.groups[1]
    }

    pub fn slots(&self, slots: &Slots) -> wgpu::BindGroup {
        let shared = &*self.0;
        // The groups keep the textures of earlier window sizes alive.
        if shared.slot_groups.lock().len() > SLOT_GROUPS {
            shared.slot_groups.lock().clear();
        }
        let bind = || slots.bind(&shared.gpu, &shared.groups[2], &shared.placeholders);
        shared.slot_groups.get(slots.clone(), bind)
    }

    /// Lets go of the textures that have been bound.
    pub fn forget_slots(&self) {
        self.0.slot_groups.lock().clear();
    }

    /// How many pipelines have been compiled.
    pub fn compiled(&self) -> usize {
        self.0.built.lock().len()
    }

    pub fn forget(&self, key: &PipelineKey) {
        self.0.built.lock().remove(key);
    }

    pub fn has(&self, key: &PipelineKey) -> bool {
        self.0.built.lock().contains_key(key)
    }

    /// For the drawing thread, whose heartbeat may pause while it waits for the compiler.
    pub fn get(&self, key: &PipelineKey) -> wgpu::RenderPipeline {
        self.0.built.made(key).unwrap_or_else(|| {
            let _busy = runtime::busy(Activity::Loading);
            self.compile(key)
        })
    }

    /// For any other thread.
    pub fn compile(&self, key: &PipelineKey) -> wgpu::RenderPipeline {
        self.0.built.get(*key, || self.build(key))
    }

    fn build(&self, key: &PipelineKey) -> wgpu::RenderPipeline {
        let (shared, program, color) = (&*self.0, key.shader.program, key.target.color);
        let module = (shared.gpu.device).create_shader_module(wgpu::ShaderModuleDescriptor {
            label: Some(program.name),
            source: super::specialising::source(key.shader, color != Some(HDR_FORMAT)),
        });
        let target = color.map(|format| wgpu::ColorTargetState {
            format,
            blend: key.state.blend,
            write_mask: key.state.color_writes,
        });
        let targets = [target];
        let descriptor = wgpu::RenderPipelineDescriptor {
            label: Some(program.name),
            layout: Some(&shared.layouts[usize::from(color.is_some())]),
            vertex: wgpu::VertexState {
                module: &module,
                entry_point: Some(program.vertex),
                compilation_options: Default::default(),
                buffers: program.buffers,
            },
            primitive: wgpu::PrimitiveState {
                front_face: wgpu::FrontFace::Cw,
                cull_mode: key.state.cull,
                topology: match key.state.is_lines {
                    true => wgpu::PrimitiveTopology::LineList,
                    false => wgpu::PrimitiveTopology::TriangleList,
                },
                ..Default::default()
            },
            depth_stencil: (key.target.depth).map(|format| key.state.depth_stencil(format)),
            multisample: Default::default(),
            fragment: Some(wgpu::FragmentState {
                module: &module,
                entry_point: Some(program.fragment),
                compilation_options: Default::default(),
                targets: &targets[..usize::from(color.is_some())],
            }),
            multiview_mask: None,
            // Drivers keep a cache of their own, in the renderer's cache folder.
            cache: None,
        };
        shared.gpu.device.create_render_pipeline(&descriptor)
    }
}
