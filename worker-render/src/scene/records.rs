//! The buffer from which vertex shaders read each instance, by its slot.

use std::ops::Range;
use std::sync::LazyLock;

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Vec3, Vec4};

use crate::assets::rig::{Starts, matrix_rows};
use crate::assets::{PLAYER_COLOR, linear_tint};
use crate::gpu::Gpu;
use crate::gpu::stream::Stream;
use crate::map::model_light::ModelLight;
use crate::map::pack_light;

static USUAL_COLOR: LazyLock<u32> = LazyLock::new(|| pack_light(linear_tint(PLAYER_COLOR)));

/// Matches `Instance` in common.wgsl.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Record {
    rows: [Vec4; 3],
    color: Vec4,
    pub pose: Starts,
    padding: u32,
    pub baked: u32,
    pub cubemap: u32,
    fade: [f32; 2],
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
        if width > 0.0 {
            self.fade = [distances.start, width.recip()];
        }
    }
}

pub struct Records {
    pub buffer: wgpu::Buffer,
    changed_slots: Vec<u32>,
    changed: Vec<Record>,
    staging: Stream,
}

impl Records {
    pub fn new(gpu: &Gpu, slots: usize) -> Self {
        Self {
            buffer: gpu.buffer(slots * size_of::<Record>(), wgpu::BufferUsages::STORAGE),
            changed_slots: Vec::new(),
            changed: Vec::new(),
            staging: Stream::new(gpu, wgpu::BufferUsages::COPY_SRC),
        }
    }

    pub fn write(&mut self, slot: u32, record: Record) {
        self.changed_slots.push(slot);
        self.changed.push(record);
    }

    /// Sends what was written, and returns how many records that was.
    pub fn upload(&mut self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder) -> usize {
        const SIZE: u64 = size_of::<Record>() as u64;
        self.staging.write(gpu, &self.changed);
        let mut from = 0;
        for run in self.changed_slots.chunk_by(|a, b| a + 1 == *b) {
            let (to, length) = (u64::from(run[0]) * SIZE, run.len() as u64 * SIZE);
            encoder.copy_buffer_to_buffer(&self.staging.0, from, &self.buffer, to, length);
            from += length;
        }
        let count = self.changed.len();
        self.changed_slots.clear();
        self.changed.clear();
        count
    }
}
