//! Dynamic lights and projected textures: which of them shine, and the pictures and shadows they throw.

use bytemuck::{Pod, Zeroable};
use glam::camera::rh::{proj::directx, view};
use glam::{Mat4, Vec2, Vec3, Vec4};
use shm_protocol::effects::{Effect, EffectId, Light, Projector};
use wgpu::{TextureFormat, TextureUsages, TextureView};

use super::stream::SPRITE;
use super::{Item, Items};
use crate::assets::{MaterialIndex, Shading};
use crate::gpu::Gpu;
use crate::gpu::pipelines::Target;
use crate::gpu::programs::{Features, Program, Shader};
use crate::gpu::slots::Slots;
use crate::gpu::state::State;
use crate::scene::{MeshDraw, Paint, Retained, Scene, Viewpoint};

const LAMPS: usize = 32;
const THROWS: usize = 4;
/// A light whose reach ends further from the eye than this is left out.
const SIGHT: f32 = 4096.0;
const SLIDE_SIDE: u32 = 256;
const SLIDE_FORMAT: TextureFormat = TextureFormat::Rgba16Float;
const SHADOW_FORMAT: TextureFormat = TextureFormat::Depth32Float;

static SLIDE: Program = Program {
    vertex: "slide_vertex",
    fragment: "slide_fragment",
    buffers: &[],
    ..SPRITE
};
static TORCH: Program = Program {
    fragment: "torch_fragment",
    ..SLIDE
};

/// These three match the structs of the same names in lights.wgsl.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Lamp {
    origin_and_radius: Vec4,
    color_and_inner: Vec4,
    axis_and_outer: Vec4,
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Throw {
    projection: Mat4,
    origin_and_far: Vec4,
    color_and_texel: Vec4,
    attenuation: Vec4,
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Shining {
    /// Of lamps and of throws.
    counts: [u32; 4],
    throws: [Throw; THROWS],
    lamps: [Lamp; LAMPS],
}

struct Layers {
    all: TextureView,
    each: [TextureView; THROWS],
}

impl Layers {
    fn new(gpu: &Gpu, side: u32, format: TextureFormat) -> Self {
        let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
            label: Some("projectors"),
            size: wgpu::Extent3d {
                width: side,
                height: side,
                depth_or_array_layers: THROWS as u32,
            },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: TextureUsages::TEXTURE_BINDING | TextureUsages::RENDER_ATTACHMENT,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        let layer = |number: usize| {
            texture.create_view(&wgpu::TextureViewDescriptor {
                dimension: Some(wgpu::TextureViewDimension::D2),
                base_array_layer: number as u32,
                array_layer_count: Some(1),
                ..Default::default()
            })
        };
        Self {
            all: texture.create_view(&Default::default()),
            each: std::array::from_fn(layer),
        }
    }
}

#[derive(Default)]
pub struct Lights {
    shining: Shining,
    /// Nearest first.
    candidates: Vec<(f32, EffectId)>,
    /// For each throw, what paints its picture, and what casts its shadows.
    slides: [(Option<Paint>, Vec<MeshDraw>); THROWS],
    /// Made when the first light shines: the buffer, the pictures and the shadow maps.
    targets: Option<(wgpu::Buffer, Layers, Layers)>,
}

fn shadow_side(gpu: &Gpu) -> u32 {
    if gpu.is_software() { 512 } else { 1024 }
}

impl Lights {
    pub fn are_shining(&self) -> bool {
        self.shining.counts != [0; 4]
    }

    pub fn slots(&self) -> Slots {
        let Some((buffer, slides, shadows)) = &self.targets else {
            return Slots::default();
        };
        Slots {
            lights: Some(buffer.clone()),
            projected: Some(slides.all.clone()),
            projected_depth: Some(shadows.all.clone()),
            ..Slots::default()
        }
    }

    /// Chooses those that are nearest to `eye`.
    pub fn plan(&mut self, items: &Items, eye: Option<Vec3>, scene: &mut Scene) {
        let mut candidates = std::mem::take(&mut self.candidates);
        candidates.extend(items.iter().filter_map(|(&id, item)| {
            let (Effect::Light(Light {
                origin,
                radius: reach,
                ..
            })
            | Effect::Projector(Projector {
                origin, far: reach, ..
            })) = item.effect
            else {
                return None;
            };
            let distance = eye.map_or(0.0, |eye| eye.distance(origin));
            (distance - reach < SIGHT).then_some((distance, id))
        }));
        candidates.sort_unstable_by_key(|&(distance, id)| (distance.to_bits(), id));
        self.shining.counts = [0; 4];
        for Item {
            effect, material, ..
        } in candidates.drain(..).map(|it| &items[&it.1])
        {
            match (effect, self.shining.counts.map(|it| it as usize)) {
                (Effect::Light(light), [place @ ..LAMPS, ..]) => {
                    self.shining.lamps[place] = lamp(light);
                    self.shining.counts[0] += 1;
                }
                (Effect::Projector(projector), [_, place @ ..THROWS, ..]) => {
                    self.shining.counts[1] +=
                        u32::from(self.throw(place, projector, *material, scene).is_some());
                }
                _ => {}
            }
        }
        self.candidates = candidates;
        if self.are_shining() && self.targets.is_none() {
            let gpu = &scene.assets.gpu;
            let buffer = gpu.buffer(size_of::<Shining>(), wgpu::BufferUsages::STORAGE);
            self.targets = Some((
                buffer,
                Layers::new(gpu, SLIDE_SIDE, SLIDE_FORMAT),
                Layers::new(gpu, shadow_side(gpu), SHADOW_FORMAT),
            ));
        }
    }

    /// `None` while its picture is loading.
    fn throw(
        &mut self,
        place: usize,
        projector: &Projector,
        material: MaterialIndex,
        scene: &mut Scene,
    ) -> Option<()> {
        let Projector {
            origin,
            rotation,
            fov,
            near,
            far,
            ..
        } = *projector;
        let slopes = fov.map(|it| (it.to_radians() / 2.0).tan());
        let side = shadow_side(&scene.assets.gpu) as f32;
        let viewpoint = Viewpoint::new(
            view::look_to_mat4(
                origin,
                (rotation * Vec3::X).normalize(),
                (rotation * Vec3::Z).normalize(),
            ),
            // Exchanging the planes reverses depth.
            directx::perspective(fov.y.to_radians(), slopes.x / slopes.y, far, near),
            Vec4::new(0.0, 0.0, side, side),
        );
        let view = scene.view(&viewpoint)?;
        let mut paint = scene.paint(view, material, Shading::Canvas, false)?;
        paint.state = State {
            cull: None,
            ..State::OPAQUE
        };
        paint.shader = Shader {
            program: if scene.assets.materials[material].is_missing() {
                &TORCH
            } else {
                &SLIDE
            },
            features: paint.shader.features & Features::ENCODED_BASE,
        };
        let (slide, casters) = &mut self.slides[place];
        *slide = Some(paint);
        casters.clear();
        if projector.has_shadows {
            let shot = scene.shot(&Viewpoint {
                is_indirect: true,
                ..viewpoint
            })?;
            scene.draws(&shot, Retained::Depth, casters);
        }
        let texel = 2.0 * slopes.max_element() / side * f32::from(projector.has_shadows);
        self.shining.throws[place] = Throw {
            projection: viewpoint.projection * viewpoint.view,
            origin_and_far: origin.extend(far),
            color_and_texel: projector.color.extend(texel),
            attenuation: projector.attenuation.extend(0.0),
        };
        Some(())
    }

    /// Draws each throw's picture and shadow map.
    pub fn record(&self, scene: &Scene, encoder: &mut wgpu::CommandEncoder) {
        let Some((buffer, slides, shadows)) = &self.targets else {
            return;
        };
        scene
            .assets
            .gpu
            .queue
            .write_buffer(buffer, 0, bytemuck::bytes_of(&self.shining));
        let slots = scene.pipelines.slots(&Slots::default());
        for (place, (slide, casters)) in self
            .slides
            .iter()
            .enumerate()
            .take(self.shining.counts[1] as usize)
        {
            let picture = wgpu::RenderPassColorAttachment {
                view: &slides.each[place],
                depth_slice: None,
                resolve_target: None,
                ops: wgpu::Operations::default(),
            };
            let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                color_attachments: &[Some(picture)],
                ..Default::default()
            });
            let mut pen = scene.recorder(
                &mut pass,
                Target {
                    color: Some(SLIDE_FORMAT),
                    depth: None,
                },
                &slots,
            );
            if let Some(paint) = slide {
                pen.paint(paint);
                pen.pass.draw(0..3, 0..1);
            }
            drop(pass);
            if self.shining.throws[place].color_and_texel.w > 0.0 {
                let depths = wgpu::RenderPassDepthStencilAttachment {
                    view: &shadows.each[place],
                    depth_ops: Some(wgpu::Operations::default()),
                    stencil_ops: None,
                };
                let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                    depth_stencil_attachment: Some(depths),
                    ..Default::default()
                });
                let mut pen = scene.recorder(&mut pass, Target::depth_only(SHADOW_FORMAT), &slots);
                casters.iter().for_each(|draw| pen.mesh(draw));
            }
        }
    }
}

fn lamp(light: &Light) -> Lamp {
    // No cosine is as low as these, so a light without a cone shines all round.
    let (axis, cosines) =
        light
            .cone
            .map_or((Vec3::ZERO, Vec2::new(-2.0, -3.0)), |(axis, angles)| {
                (
                    axis.normalize_or_zero(),
                    angles.map(|it| it.to_radians().cos()),
                )
            });
    Lamp {
        origin_and_radius: light.origin.extend(light.radius),
        color_and_inner: light.color.extend(cosines.x),
        axis_and_outer: axis.extend(cosines.y),
    }
}
