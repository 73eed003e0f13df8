//! The two kinds of vertex that the surface shaders read.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};
use wgpu::{VertexBufferLayout, VertexStepMode, vertex_attr_array};

pub type Buffers = &'static [Option<VertexBufferLayout<'static>>];

#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct MeshVertex {
    pub position: Vec3,
    pub uv: Vec2,
    pub normal: Vec3,
    /// The way that `u` grows, and whether `v` grows along or against `normal × tangent`.
    pub tangent: [i8; 4],
    /// On a displacement, alpha blends towards the second texture.
    pub color: [u8; 4],
    /// A place in the lightmap atlas, and the step from there to each bumped lightmap. On an
    /// eyeball, the place on the iris.
    pub lightmap: Vec3,
    /// Three bones, and which of the model's eyeballs it is on, from 1.
    pub bones: [u8; 4],
    /// The bones' shares, the largest first.
    pub weights: [u8; 4],
    /// The row at which the list of its flexes starts, or 0.
    pub flexes: u32,
}

impl MeshVertex {
    pub fn new(position: Vec3, uv: Vec2, normal: Vec3) -> Self {
        Self {
            position,
            uv,
            normal,
            tangent: [i8::MAX, 0, 0, i8::MAX],
            color: [u8::MAX; 4],
            lightmap: Vec3::ZERO,
            ..Self::zeroed()
        }
    }

    pub fn with_tangent(self, direction: Vec3, handedness: f32) -> Self {
        let tangent = (direction.normalize_or(Vec3::X)).extend(handedness.signum());
        Self {
            tangent: tangent.to_array().map(|part| (part * 127.0).round() as i8),
            ..self
        }
    }
}

#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct CanvasVertex {
    pub position: Vec3,
    pub uv: Vec2,
    pub color: [u8; 4],
}

/// Vertices, and each instance's slot.
pub const MESH_BUFFERS: Buffers = &[
    Some(VertexBufferLayout {
        array_stride: size_of::<MeshVertex>() as u64,
        step_mode: VertexStepMode::Vertex,
        attributes: &vertex_attr_array![
            0 => Float32x3, 1 => Float32x2, 2 => Float32x3, 3 => Snorm8x4, 4 => Unorm8x4, 5 => Float32x3,
            7 => Uint8x4, 8 => Unorm8x4, 9 => Uint32
        ],
    }),
    Some(VertexBufferLayout {
        array_stride: size_of::<u32>() as u64,
        step_mode: VertexStepMode::Instance,
        attributes: &vertex_attr_array![6 => Uint32],
    }),
];

pub const CANVAS_BUFFERS: Buffers = &[Some(VertexBufferLayout {
    array_stride: size_of::<CanvasVertex>() as u64,
    step_mode: VertexStepMode::Vertex,
    attributes: &vertex_attr_array![0 => Float32x3, 1 => Float32x2, 2 => Unorm8x4],
})];
