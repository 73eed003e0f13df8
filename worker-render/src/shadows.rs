//! The sun's shadow maps: cascades of what moves, and a coarse map of the world's roofs.

use bytemuck::{Pod, Zeroable};
use glam::camera::rh::view;
use glam::{Mat4, Vec3, Vec4};
use wgpu::{TextureFormat, TextureUsages, TextureView, TextureViewDimension as Shape};

use crate::assets::Shading;
use crate::gpu::pipelines::Target;
use crate::gpu::programs::Features;
use crate::gpu::slots::Slots;
use crate::gpu::{Gpu, stored};
use crate::scene::{MeshDraw, Pvs, Retained, Scene, Viewpoint};
use crate::settings::Settings;

const FORMAT: TextureFormat = TextureFormat::Depth32Float;
/// The layer after the cascades.
const ROOFS: usize = 3;
/// For each number of cascades, the share of the shadows' distance that each reaches.
const REACHES: [&[f32]; ROOFS] = [&[0.35], &[0.17, 1.0], &[0.08, 0.28, 1.0]];
/// Units along the sun's rays that a map spans, half of them on each side of the camera.
const DEPTH: f32 = 16384.0;
/// In units: a little more than a lightmap's blur, so that the lightmap alone shapes its edges.
const ROOF_TEXEL: f32 = 24.0;
/// The roofs' map follows the camera in steps of this many units.
const ROOF_STEP: f32 = 64.0 * ROOF_TEXEL;

/// Matches `Sun` in shadows.wgsl.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Uniform {
    axes: [Vec4; 3],
    maps: [Vec4; ROOFS + 1],
    last_cascade: u32,
    texel: f32,
    per_unit: f32,
    padding: f32,
}

struct Layer {
    view: TextureView,
    draws: Vec<MeshDraw>,
    is_due: bool,
}

/// What the roofs' map depends on: its place, and the cluster whose visible set it shows.
type Whereabouts = (Vec4, Option<usize>);

pub struct Shadows {
    uniform: wgpu::Buffer,
    planned: Uniform,
    maps: TextureView,
    layers: [Layer; ROOFS + 1],
    roofs_planned: Option<Whereabouts>,
    roofs_drawn: Option<Whereabouts>,
}

impl Shadows {
    pub fn new(gpu: &Gpu) -> Self {
        let side = if gpu.is_software() { 1024 } else { 2048 };
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
        let texture = gpu.layered([side; 2], ROOFS as u32 + 1, 1, FORMAT, usage);
        let layer = |layer| Layer {
            view: texture.create_view(&wgpu::TextureViewDescriptor {
                dimension: Some(Shape::D2),
                base_array_layer: layer as u32,
                array_layer_count: Some(1),
                ..Default::default()
            }),
            draws: Vec::new(),
            is_due: false,
        };
        Self {
            uniform: gpu.buffer(size_of::<Uniform>(), wgpu::BufferUsages::UNIFORM),
            planned: Uniform::default(),
            maps: texture.create_view(&Default::default()),
            layers: std::array::from_fn(layer),
            roofs_planned: None,
            roofs_drawn: None,
        }
    }

    pub fn fill(&self, slots: &mut Slots) {
        slots.shadow_uniform = Some(self.uniform.clone());
        slots.shadow_map = Some(self.maps.clone());
    }

    /// Lists what casts shadows around a camera, and counts its triangles. `None` if there is no sun.
    pub fn plan(
        &mut self,
        scene: &mut Scene,
        camera: &Viewpoint,
        settings: &Settings,
    ) -> Option<u64> {
        let map = scene.map.as_ref()?;
        let sun = map.lights.baked.sun()?.0;
        let reaches = REACHES[settings.cascades.clamp(1, ROOFS) - 1];
        let axes = view::look_to_mat4(Vec3::ZERO, -sun, sun.any_orthonormal_vector());
        let (eye, ahead) = (camera.eye(), -camera.view.row(2).truncate());
        let cluster = map.bsp.leaves()[map.bsp.leaf_at(eye)].cluster();
        let side = self.maps.texture().width() as f32;
        // A map that moves by whole texels does not shimmer.
        let place = |center: Vec3, width: f32, step: f32| {
            ((axes.transform_point3(center) / step).round() * step).extend(width.recip())
        };
        let maps: [Vec4; ROOFS + 1] = std::array::from_fn(|layer| {
            if layer == ROOFS {
                return place(eye, side * ROOF_TEXEL, ROOF_STEP);
            }
            // The sphere around all that is within this reach and 60° of straight ahead.
            let reach = settings.shadow_distance * reaches[layer.min(reaches.len() - 1)];
            place(eye + ahead * reach / 2.0, reach * 1.75, reach * 1.75 / side)
        });
        let uniform = Uniform {
            axes: [0, 1, 2].map(|row| axes.row(row)),
            maps,
            last_cascade: reaches.len() as u32 - 1,
            texel: side.recip(),
            per_unit: DEPTH.recip(),
            ..Uniform::default()
        };
        self.planned = uniform;

        let smallest = scene
            .budgets
            .shadows
            .raise(scene.interest().shadow_min_size);
        self.roofs_planned = Some((maps[ROOFS], cluster));
        for (number, (layer, map)) in self.layers.iter_mut().zip(maps).enumerate() {
            let is_roofs = number == ROOFS;
            layer.is_due =
                number < reaches.len() || is_roofs && self.roofs_planned != self.roofs_drawn;
            layer.draws.clear();
            if !layer.is_due {
                continue;
            }
            let projection = Mat4::from_translation(Vec3::Z / 2.0)
                * Mat4::from_scale(Vec3::new(2.0 * map.w, 2.0 * map.w, uniform.per_unit))
                * Mat4::from_translation(axes.transform_point3(eye) - map.truncate());
            let viewport = Vec4::new(0.0, 0.0, side, side);
            let shot = scene.shot(&Viewpoint {
                // The camera's visible set leaves out rooms above the sky, which hide no sun.
                pvs: if is_roofs { Pvs::From(eye) } else { Pvs::Off },
                is_indirect: true,
                smallest,
                ..Viewpoint::new(axes * Mat4::from_translation(-eye), projection, viewport)
            })?;
            let pass = [Retained::ShadowCasters, Retained::Roofs][usize::from(is_roofs)];
            scene.draws(&shot, pass, &mut layer.draws);
            layer.draws.retain_mut(|draw| {
                // The top of a roof is seldom drawn, but its ceiling is.
                draw.paint.state.cull = None;
                let has_holes = draw.paint.shader.features.contains(Features::ALPHA_TEST);
                match is_roofs {
                    true => !has_holes,
                    false => scene.assets.model(draw.model).geometry.shading != Shading::Lightmap,
                }
            });
        }
        let draws = self.layers.iter().flat_map(|layer| &layer.draws);
        Some(draws.map(MeshDraw::triangles).sum())
    }

    /// Draws what was last planned.
    pub fn encode(&mut self, commands: &mut wgpu::CommandEncoder, scene: &Scene) {
        let slots = scene.pipelines.slots(&Slots::default());
        (scene.assets.gpu.queue).write_buffer(&self.uniform, 0, bytemuck::bytes_of(&self.planned));
        self.roofs_drawn = self.roofs_planned;
        for layer in self.layers.iter().filter(|layer| layer.is_due) {
            let mut pass = commands.begin_render_pass(&wgpu::RenderPassDescriptor {
                depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                    view: &layer.view,
                    depth_ops: Some(stored(wgpu::LoadOp::Clear(0.0))),
                    stencil_ops: None,
                }),
                ..Default::default()
            });
            let mut pen = scene.recorder(&mut pass, Target::depth_only(FORMAT), &slots);
            layer.draws.iter().for_each(|draw| pen.mesh(draw));
        }
    }
}
