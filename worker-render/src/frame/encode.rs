//! Hands a plan to the GPU.

use wgpu::{BufferUsages, LoadOp, StoreOp, TextureView};

use super::copy::Copier;
use super::plan::{Place, Plan, Setting, Shape, Stage, Step, Wipe};
use crate::gpu::Gpu;
use crate::gpu::pipelines::Target;
use crate::gpu::slots::Slots;
use crate::gpu::stream::Stream;
use crate::scene::Scene;

pub struct Encoder {
    pub copier: Copier,
    vertices: Stream,
    mesh_vertices: Stream,
}

impl Encoder {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            copier: Copier::new(gpu),
            vertices: Stream::new(gpu, BufferUsages::VERTEX),
            mesh_vertices: Stream::new(gpu, BufferUsages::VERTEX),
        }
    }

    pub fn encode(
        &mut self,
        commands: &mut wgpu::CommandEncoder,
        plan: &Plan,
        scene: &Scene,
        mut slots: Slots,
        mut run_stage: impl FnMut(&mut wgpu::CommandEncoder, Stage),
    ) {
        self.vertices.write(&scene.assets.gpu, &plan.vertices);
        (self.mesh_vertices).write(&scene.assets.gpu, &plan.mesh_vertices);
        for steps in (plan.steps).chunk_by(|_, next| matches!(next, Step::Draw(..))) {
            match &steps[0] {
                Step::Begin(place, wipe) => {
                    let mut pass = begin_pass(commands, place, wipe);
                    let target = Target::flat(place.color.texture().format());
                    let slots = scene.pipelines.slots(&slots);
                    self.record(&mut pass, target, &steps[1..], scene, &slots);
                }
                Step::Copy {
                    pictures,
                    is_opaque,
                } => self.copier.copy(commands, pictures.each_ref(), *is_opaque),
                Step::Bind(slot, view) => *slot(&mut slots) = Some(view.clone()),
                &Step::Stage(stage) => run_stage(commands, stage),
                Step::Draw(..) => {}
            }
        }
    }

    fn record(
        &self,
        pass: &mut wgpu::RenderPass,
        target: Target,
        steps: &[Step],
        scene: &Scene,
        slots: &wgpu::BindGroup,
    ) {
        let mut pen = scene.recorder(pass, target, slots);
        let mut current = None;
        for step in steps {
            let Step::Draw(setting, shape) = step else {
                continue;
            };
            if current.replace(setting) != Some(setting) {
                set(pen.pass, setting);
            }
            match shape {
                Shape::Mesh(draw) | Shape::Model(draw) => pen.mesh(draw),
                Shape::Canvas(paint, vertices) => {
                    pen.paint(paint);
                    pen.loose(&self.vertices.0, vertices, &(0..1));
                }
                Shape::Loose {
                    paint,
                    buffer,
                    vertices,
                    instances,
                } => {
                    pen.paint(paint);
                    pen.loose(
                        buffer.as_ref().unwrap_or(&self.mesh_vertices.0),
                        vertices,
                        instances,
                    );
                }
            }
        }
    }
}

fn set(pass: &mut wgpu::RenderPass, setting: &Setting) {
    let [x, y, width, height] = setting.viewport.to_vec4().to_array();
    pass.set_viewport(x, y, width, height, setting.depths[0], setting.depths[1]);
    let (corner, size) = (setting.clip.corner, setting.clip.size);
    pass.set_scissor_rect(corner.x, corner.y, size.x, size.y);
    pass.set_stencil_reference(setting.stencil_reference.into());
}

fn operations<T>(clear: Option<T>) -> wgpu::Operations<T> {
    wgpu::Operations {
        load: clear.map_or(LoadOp::Load, LoadOp::Clear),
        store: StoreOp::Store,
    }
}

pub fn attachment(
    view: &TextureView,
    clear: Option<wgpu::Color>,
) -> wgpu::RenderPassColorAttachment<'_> {
    wgpu::RenderPassColorAttachment {
        view,
        depth_slice: None,
        resolve_target: None,
        ops: operations(clear),
    }
}

fn begin_pass<'a>(
    commands: &'a mut wgpu::CommandEncoder,
    place: &Place,
    wipe: &Wipe,
) -> wgpu::RenderPass<'a> {
    commands.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(attachment(&place.color, wipe.color))],
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view: &place.depth,
            depth_ops: Some(operations(wipe.depth.then_some(0.0))),
            stencil_ops: Some(operations(wipe.stencil.map(u32::from))),
        }),
        ..Default::default()
    })
}
