//! Paints the menu's triangles over a finished frame.

use bytemuck::{Pod, Zeroable};
use menu::{Batch, Picture};
use wgpu::{BindingResource, BufferUsages};

use crate::gpu::slots::layout;
use crate::gpu::{Gpu, stored};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Vertex([f32; 2], [f32; 2], [u8; 4]);

/// It costs nothing until the menu first opens.
#[derive(Default)]
pub struct MenuPainter {
    pipeline: Option<(wgpu::RenderPipeline, wgpu::BindGroupLayout)>,
    /// With its version.
    atlas: Option<(u32, wgpu::BindGroup)>,
    /// Vertices and indices, while there is something to paint.
    buffers: Option<[wgpu::Buffer; 2]>,
    batches: Vec<Batch>,
}

impl MenuPainter {
    pub fn set(&mut self, gpu: &Gpu, format: wgpu::TextureFormat, picture: &Picture) {
        self.buffers = None;
        if picture.indices.is_empty() {
            return;
        }
        let (_, layout) = self.pipeline.get_or_insert_with(|| pipeline(gpu, format));
        let atlas = &picture.atlas;
        if self.atlas.as_ref().is_none_or(|it| it.0 != atlas.version) {
            let texture = gpu.image(
                atlas.size,
                wgpu::TextureFormat::Rgba8Unorm,
                &[atlas.texels.as_flattened()],
            );
            let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
                mag_filter: wgpu::FilterMode::Linear,
                min_filter: wgpu::FilterMode::Linear,
                ..Default::default()
            });
            let resources = [
                BindingResource::TextureView(&texture),
                BindingResource::Sampler(&sampler),
            ];
            self.atlas = Some((atlas.version, gpu.bind(layout, resources)));
        }
        let vertices = Vec::from_iter(
            picture
                .vertices
                .iter()
                .map(|it| Vertex(it.position, it.uv, it.color)),
        );
        self.buffers = Some([
            gpu.buffer_of(&vertices, BufferUsages::VERTEX),
            gpu.buffer_of(&picture.indices, BufferUsages::INDEX),
        ]);
        self.batches.clone_from(&picture.batches);
    }

    pub fn paint(&self, gpu: &Gpu, target: &wgpu::Texture) -> Option<wgpu::CommandBuffer> {
        let [vertices, indices] = self.buffers.as_ref()?;
        let mut commands = gpu.device.create_command_encoder(&Default::default());
        let mut pass = commands.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &target.create_view(&Default::default()),
                depth_slice: None,
                resolve_target: None,
                ops: stored(wgpu::LoadOp::Load),
            })],
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline.as_ref()?.0);
        pass.set_bind_group(0, &self.atlas.as_ref()?.1, &[]);
        pass.set_vertex_buffer(0, vertices.slice(..));
        pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
        for batch in &self.batches {
            // The window may have shrunk since the menu was laid out.
            let [left, top, right, bottom] = batch.clip;
            let (right, bottom) = (right.min(target.width()), bottom.min(target.height()));
            if left < right && top < bottom {
                pass.set_scissor_rect(left, top, right - left, bottom - top);
                pass.draw_indexed(batch.indices.clone(), 0, 0..1);
            }
        }
        drop(pass);
        Some(commands.finish())
    }
}

fn pipeline(
    gpu: &Gpu,
    format: wgpu::TextureFormat,
) -> (wgpu::RenderPipeline, wgpu::BindGroupLayout) {
    let module = &gpu
        .device
        .create_shader_module(wgpu::include_wgsl!("shaders/menu.wgsl"));
    let group = layout::group(
        gpu,
        &[
            layout::texture(wgpu::TextureViewDimension::D2),
            layout::SAMPLER,
        ],
    );
    let layout = gpu
        .device
        .create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(&group)],
            ..Default::default()
        });
    let pipeline = gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("menu"),
        layout: Some(&layout),
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            buffers: &[Some(wgpu::VertexBufferLayout {
                array_stride: size_of::<Vertex>() as u64,
                step_mode: wgpu::VertexStepMode::Vertex,
                attributes: &wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Unorm8x4],
            })],
            compilation_options: Default::default(),
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            targets: &[Some(wgpu::ColorTargetState {
                format,
                blend: Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
                write_mask: wgpu::ColorWrites::COLOR,
            })],
            compilation_options: Default::default(),
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    });
    (pipeline, group)
}
