//! Compute shaders, each with the buffers that it last ran on.

use std::sync::OnceLock;

use super::Gpu;

/// The most workgroups in one row of a dispatch. The shaders number theirs row by row.
const ROW: u32 = 1 << 15;

#[derive(Clone, Copy)]
pub enum Task {
    Scatter,
    Cull,
}

/// By task. They are compiled once for a device.
pub(super) type Compiled = [OnceLock<wgpu::ComputePipeline>; 2];

pub struct Kernel<const BUFFERS: usize> {
    task: Task,
    bound: Option<([wgpu::Buffer; BUFFERS], wgpu::BindGroup)>,
}

impl<const BUFFERS: usize> Kernel<BUFFERS> {
    pub fn new(task: Task) -> Self {
        Self { task, bound: None }
    }

    pub fn run(
        &mut self,
        (gpu, pass): (&Gpu, &mut wgpu::ComputePass),
        buffers: [&wgpu::Buffer; BUFFERS],
        workgroups: u32,
    ) {
        let pipeline = gpu.kernels[self.task as usize].get_or_init(|| compile(gpu, self.task));
        self.bound.take_if(|(bound, _)| bound.each_ref() != buffers);
        let (_, group) = self.bound.get_or_insert_with(|| {
            let resources = buffers.map(wgpu::Buffer::as_entire_binding);
            let group = gpu.bind(&pipeline.get_bind_group_layout(0), resources);
            (buffers.map(Clone::clone), group)
        });
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &*group, &[]);
        pass.dispatch_workgroups(workgroups.min(ROW), workgroups.div_ceil(ROW), 1);
    }
}

fn compile(gpu: &Gpu, task: Task) -> wgpu::ComputePipeline {
    let _busy = runtime::busy(shm_protocol::status::Activity::Loading);
    let source = match task {
        Task::Scatter => include_str!("../shaders/scatter.wgsl"),
        Task::Cull => include_str!("../shaders/cull.wgsl"),
    };
    let module = (gpu.device).create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(source.into()),
    });
    (gpu.device).create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &module,
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    })
}
