//! Makes a model's impostor: draws it from six sides, reads that back, and sorts it into voxels.

use std::sync::Arc;

use collision::Bounds;
use glam::{Affine3A, Mat4, UVec3, Vec3, Vec4};
use interest::{Sample, Volume, VolumeBuilder};
use shm_protocol::scene::Pose;
use wgpu::{TextureFormat, TextureUsages};

use super::{Delivery, SIDE};
use crate::assets::{Assets, Material, Shading};
use crate::gpu::pipelines::Target;
use crate::gpu::programs::{Features, Program, SURFACE, Shader};
use crate::gpu::slots::Slots;
use crate::gpu::state::State;
use crate::gpu::{Gpu, stored};
use crate::map::model_light::ModelLight;
use crate::scene::figure::{Figure, Look};
use crate::scene::{MeshDraw, Paint, Scene, ViewIndex, Viewpoint};

/// Four samples for each voxel of each side.
const SIZE: [u32; 2] = [3 * 2 * SIDE, 2 * 2 * SIDE];
const TEXEL: u32 = 16;
const COLOR: TextureFormat = TextureFormat::Rgba32Uint;
const DEPTH: TextureFormat = TextureFormat::Depth32Float;
/// How many are baked in a frame, and in one that waits for everything.
const AT_ONCE: [usize; 2] = [1, 256];

static BAKING: Program = Program {
    name: "baking",
    sources: &[
        include_str!("../../shaders/albedo.wgsl"),
        include_str!("../../shaders/baking.wgsl"),
    ],
    vertex: "baking_vertex",
    fragment: "baking_fragment",
    ..SURFACE
};

/// Whether a colour and a normal are near enough to all that there is to a material.
pub fn can_show(material: &Material) -> bool {
    use Features as F;
    let Shader { program, features } = material.shader(Shading::Normals, F::empty());
    let is_dull = material
        .vector("$envmaptint")
        .is_some_and(|it| it.truncate().max_element() <= 0.5);
    let state = State {
        cull: State::OPAQUE.cull,
        ..material.state
    };
    material.is_steady()
        && (program, state) == (&SURFACE, State::OPAQUE)
        && !features.intersects(F::TWO_TEXTURE | F::IRIS | F::GLOW_MASK)
        && (is_dull || !features.contains(F::ENVMAP))
        && material
            .number("$blendtintbybasealpha")
            .is_none_or(|it| it == 0.0)
}

struct Order {
    draws: Vec<MeshDraw>,
    bounds: Bounds,
    delivery: Delivery,
}

pub struct Oven {
    pictures: [wgpu::TextureView; 2],
    orders: Vec<Order>,
    /// Shared with each picture that has yet to come back.
    readings: Arc<()>,
}

impl Oven {
    fn new(gpu: &Gpu) -> Self {
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC;
        let picture = |format| {
            gpu.texture(SIZE, 1, format, usage)
                .create_view(&Default::default())
        };
        Self {
            pictures: [COLOR, DEPTH].map(picture),
            orders: Vec::new(),
            readings: Arc::default(),
        }
    }
}

impl super::Impostors {
    pub fn is_reading(&self) -> bool {
        (self.oven.as_ref()).is_some_and(|it| Arc::strong_count(&it.readings) > 1)
    }
}

/// `None` if nothing was drawn.
fn volume_of(texels: &[u8], bounds: Bounds) -> Option<Volume> {
    let mut builder = VolumeBuilder::new(bounds, UVec3::splat(SIDE));
    let mut drawn = texels
        .chunks_exact(TEXEL as usize)
        .filter(|it| it[3] > 0)
        .peekable();
    drawn.peek()?;
    for texel in drawn {
        let three = |at: usize| [0, 1, 2].map(|part| texel[at + part]);
        let share = |at| Vec3::from(three(at).map(f32::from)) / 255.0;
        builder.add(Sample {
            position: bounds.min + bounds.size() * share(0),
            normal: Vec3::from(three(4).map(|it| f32::from(it as i8))) / 127.0,
            color: share(8) * share(8),
            glows: texel[11] > 127,
        });
    }
    Some(builder.finish().slimmed())
}

impl Scene {
    /// Lists the draws of the next few that are wanted. They must be recorded in this frame.
    pub(in crate::scene) fn plan_baking(&mut self) {
        for _ in 0..AT_ONCE[usize::from(self.impostors.is_thorough)] {
            let super::Impostors { wanted, list, .. } = &self.impostors;
            let Some(place) = wanted.iter().position(|&it| list[it].miss.get().is_some()) else {
                return;
            };
            let impostor = &list[wanted[place]];
            let (look, delivery) = (impostor.look, Arc::clone(&impostor.volume));
            let bounds = Volume::padded(self.assets.model(look.model).bounds);
            let view = self.view(&Viewpoint::new(Mat4::IDENTITY, Mat4::IDENTITY, Vec4::ONE));
            let Some(view) = view.filter(|_| self.instances.can_pose()) else {
                return;
            };
            self.impostors.wanted.remove(place);
            let draws = self.baking_draws(view, look, &bounds);
            let oven = (self.impostors.oven).get_or_insert_with(|| Oven::new(&self.assets.gpu));
            oven.orders.push(Order {
                draws,
                bounds,
                delivery,
            });
        }
    }

    /// None at all if a material is no longer as it was read.
    fn baking_draws(&mut self, view: ViewIndex, look: Look, bounds: &Bounds) -> Vec<MeshDraw> {
        let fitted =
            Affine3A::from_scale(bounds.size().recip()) * Affine3A::from_translation(-bounds.min);
        let posed = (&Figure::plain(look.model, fitted), &Pose::default());
        let slot =
            (self.instances).pose(posed, Some(ModelLight::neutral()), None, &mut self.assets);
        let instances = self
            .lists
            .add_slots(slot.map(|it| [it; 6]).into_iter().flatten());
        let Assets {
            models, materials, ..
        } = &mut self.assets;
        let parts = models.get(look.model).parts.iter();
        let parts = parts.filter_map(|it| Some((it.indices.clone(), look.material_of(it, &[])?)));
        let draws = parts.map(|(indices, index)| {
            let (binding, material) = materials.bind(index).filter(|it| can_show(it.1))?;
            let kept =
                Features::ALPHA_TEST | Features::DETAIL | Features::ENCODED_BASE | Features::LIT;
            let shader = Shader {
                program: &BAKING,
                features: material
                    .shader(Shading::Normals, Features::empty())
                    .features
                    & kept,
            };
            let state = State {
                cull: None,
                ..State::OPAQUE
            };
            Some(MeshDraw {
                paint: Paint {
                    view,
                    shader,
                    state,
                    material: index,
                    binding,
                },
                model: look.model,
                indices,
                instances: instances.clone(),
                indirect: None,
                distance: 0.0,
                height: 0.0,
            })
        });
        draws.collect::<Option<_>>().unwrap_or_default()
    }

    pub(in crate::scene) fn bake(&mut self, encoder: &mut wgpu::CommandEncoder) {
        let orders = self
            .impostors
            .oven
            .as_mut()
            .map(|it| std::mem::take(&mut it.orders));
        let Some((oven, orders)) = self.impostors.oven.as_ref().zip(orders) else {
            return;
        };
        for Order {
            draws,
            bounds,
            delivery,
        } in orders
        {
            let [color, depth] = &oven.pictures;
            let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                    view: color,
                    depth_slice: None,
                    resolve_target: None,
                    ops: stored(wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT)),
                })],
                depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                    view: depth,
                    depth_ops: Some(stored(wgpu::LoadOp::Clear(0.0))),
                    stencil_ops: None,
                }),
                ..Default::default()
            });
            let target = Target {
                color: Some(COLOR),
                depth: Some(DEPTH),
            };
            let mut pen =
                self.recorder(&mut pass, target, &self.pipelines.slots(&Slots::default()));
            draws.iter().for_each(|draw| pen.mesh(draw));
            drop(pass);
            let bytes = (SIZE[0] * SIZE[1] * TEXEL) as usize;
            let buffer = self.assets.gpu.buffer(bytes, wgpu::BufferUsages::MAP_READ);
            let layout = wgpu::TexelCopyBufferLayout {
                bytes_per_row: Some(SIZE[0] * TEXEL),
                ..Default::default()
            };
            let destination = wgpu::TexelCopyBufferInfo {
                buffer: &buffer,
                layout,
            };
            encoder.copy_texture_to_buffer(
                color.texture().as_image_copy(),
                destination,
                color.texture().size(),
            );
            let reading = Arc::clone(&oven.readings);
            encoder.map_buffer_on_submit(&buffer.clone(), wgpu::MapMode::Read, .., move |result| {
                let texels = result.ok().and_then(|()| buffer.get_mapped_range(..).ok());
                delivery.get_or_init(|| texels.and_then(|it| volume_of(&it, bounds)).map(Arc::new));
                drop(reading);
            });
        }
    }
}
