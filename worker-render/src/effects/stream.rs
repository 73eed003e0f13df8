//! The quads that effects make anew for each view, and the programs that draw them.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};
use particles::Quad;
use wgpu::{BufferUsages, VertexBufferLayout, VertexStepMode, vertex_attr_array};

use crate::assets::{Assets, Geometry, ModelIndex, Shading};
use crate::gpu::Gpu;
use crate::gpu::programs::{CANVAS, Program};

/// For all the views of a frame.
const QUAD_LIMIT: usize = 1 << 16;

/// Matches `Corner` in effects.wgsl, which explains the fields.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Corner {
    position: Vec3,
    uv: Vec2,
    color: [f32; 4],
    more: [Vec2; 2],
    frame: f32,
    cover: f32,
}

pub static SPRITE: Program = Program {
    name: "sprite",
    sources: &[include_str!("../shaders/effects.wgsl")],
    vertex: "effect_vertex",
    fragment: "sprite_fragment",
    buffers: &[Some(VertexBufferLayout {
        array_stride: size_of::<Corner>() as u64,
        step_mode: VertexStepMode::Vertex,
        attributes: &vertex_attr_array![0 => Float32x3, 1 => Float32x2, 2 => Float32x4, 3 => Float32x4, 4 => Float32, 5 => Float32],
    })],
};
pub static SOLID_SPRITE: Program = Program {
    fragment: "solid_fragment",
    ..SPRITE
};
pub static BLUR: Program = Program {
    fragment: "blur_fragment",
    ..SPRITE
};
pub static GLOW: Program = Program {
    vertex: "glow_vertex",
    ..SPRITE
};
pub static BLURRED_GLOW: Program = Program {
    vertex: "glow_vertex",
    ..BLUR
};
pub static CARD: Program = Program {
    fragment: "card_fragment",
    ..SPRITE
};
pub static CABLE: Program = Program {
    fragment: "cable_fragment",
    ..SPRITE
};
/// For materials of other shaders, which look as they do in a script's mesh.
pub static GENERIC: Program = Program {
    buffers: SPRITE.buffers,
    ..CANVAS
};

#[derive(Default)]
pub struct Stream {
    corners: Vec<Corner>,
    target: Option<(ModelIndex, wgpu::Buffer)>,
}

impl Stream {
    pub fn clear(&mut self) {
        self.corners.clear();
    }

    /// How many more quads this frame can have.
    pub fn room(&self) -> usize {
        QUAD_LIMIT - self.corners.len() / 4
    }

    /// Returns the model and the indices that draw them.
    pub fn add(
        &mut self,
        quads: &[Quad],
        covers: bool,
        assets: &mut Assets,
    ) -> (ModelIndex, Range<u32>) {
        let end = |corners: &[Corner]| corners.len() as u32 / 4 * 6;
        let (start, fitting) = (end(&self.corners), &quads[..quads.len().min(self.room())]);
        self.corners
            .extend(fitting.as_flattened().iter().map(|it| Corner {
                position: it.position,
                uv: it.uvs[0],
                color: it.color.into(),
                more: [it.uvs[1], it.uvs[2]],
                frame: it.blend,
                cover: covers.into(),
            }));
        let (model, _) = self.target.get_or_insert_with(|| {
            let indices =
                (0..QUAD_LIMIT as u32).map(|quad| [0, 1, 2, 0, 2, 3].map(|it| quad * 4 + it));
            let geometry = Geometry {
                vertices: assets
                    .gpu
                    .buffer(QUAD_LIMIT * 4 * size_of::<Corner>(), BufferUsages::VERTEX),
                indices: assets
                    .gpu
                    .buffer_of(&indices.collect::<Vec<_>>(), BufferUsages::INDEX),
                shading: Shading::Canvas,
            };
            let vertices = geometry.vertices.clone();
            (assets.add_model(geometry, Vec::new()), vertices)
        });
        (*model, start..end(&self.corners))
    }

    /// Returns how many bytes it sent.
    pub fn upload(&self, gpu: &Gpu) -> usize {
        if let Some((_, buffer)) = self.target.as_ref().filter(|_| !self.corners.is_empty()) {
            gpu.queue
                .write_buffer(buffer, 0, bytemuck::cast_slice(&self.corners));
        }
        size_of_val(&self.corners[..])
    }
}
