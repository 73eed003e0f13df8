//! The buffer from which vertex shaders read each instance, by its slot.

use std::ops::Range;
use std::sync::LazyLock;

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Vec3, Vec4};

use super::placed::Extent;
use crate::assets::rig::{Starts, matrix_rows};
use crate::assets::{PLAYER_COLOR, linear_tint};
use crate::gpu::Gpu;
use crate::gpu::scatter::Scatter;
use crate::map::model_light::ModelLight;
use crate::map::pack_light;

static USUAL_COLOR: LazyLock<u32> = LazyLock::new(|| pack_light(linear_tint(PLAYER_COLOR)));

const ROWS: u32 = 21;
const _: () = assert!(size_of::<Record>() == ROWS as usize * size_of::<Vec4>());

/// Matches `Instance` in common.wgsl, and the rows that cull.wgsl reads.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Record {
    rows: [Vec4; 3],
    color: Vec4,
    pub pose: Starts,
    scale: f32,
    pub baked: u32,
    pub cubemap: u32,
    fade: [f32; 2],
    /// Without a radius, it is drawn however small it is.
    sphere: Vec4,
    player_color: u32,
    light: ModelLight,
}

impl Record {
    /// `color` is gamma-encoded.
    pub fn new(transform: Affine3A, color: Vec4, light: ModelLight) -> Self {
        Self {
            rows: matrix_rows(&transform),
            color: linear_tint(color.truncate()).extend(color.w),
            player_color: *USUAL_COLOR,
            light,
            ..Self::zeroed()
        }
    }

    pub fn wear(&mut self, player_color: Vec3) {
        self.player_color = pack_light(linear_tint(player_color));
    }

    pub fn fade_between(&mut self, distances: &Range<f32>) {
        let width = distances.end - distances.start;
        self.fade = [
            distances.start,
            if width > 0.0 { width.recip() } else { 0.0 },
        ];
    }

    pub fn measure(&mut self, extent: &Extent) {
        self.sphere = extent.bounds.center().extend(extent.diameter / 2.0);
        self.scale = extent.scale;
    }
}

pub struct Records {
    pub buffer: wgpu::Buffer,
    pub changes: Scatter,
}

impl Records {
    pub fn new(gpu: &Gpu, slots: usize) -> Self {
        Self {
            buffer: gpu.buffer(slots * size_of::<Record>(), wgpu::BufferUsages::STORAGE),
            changes: Scatter::new(gpu),
        }
    }

    pub fn write(&mut self, slot: u32, record: Record) {
        let rows = bytemuck::cast_slice(std::slice::from_ref(&record));
        self.changes.write(slot * ROWS, rows);
    }

    /// How many have been written since the last upload.
    pub fn changed(&self) -> usize {
        self.changes.rows() / ROWS as usize
    }
}
