//! Copies of models' triangles in one pair of buffers, so that one call can draw many models.

use rustc_hash::FxHashMap;
use wgpu::{Buffer, BufferUsages};

use crate::assets::Geometry;
use crate::gpu::Gpu;
use crate::gpu::vertex::MeshVertex;

/// In bytes, of vertices and of indices. A model that does not fit has calls of its own.
const ROOM: [u64; 2] = [128 << 20, 32 << 20];
/// No model takes more than this part of that.
const SHARE: u64 = 32;
/// The indices start with a box, whose corners have a bit for each axis.
#[rustfmt::skip]
pub const BOX: [u32; 36] = [
    0, 4, 6, 0, 6, 2,  1, 3, 7, 1, 7, 5,  0, 1, 5, 0, 5, 4,
    2, 6, 7, 2, 7, 3,  0, 2, 3, 0, 3, 1,  4, 5, 7, 4, 7, 6,
];

#[derive(Clone, Copy)]
pub struct Pooled {
    pub first_vertex: u32,
    pub first_index: u32,
}

pub struct Pool {
    /// Of vertices and of indices, as everything here.
    pub buffers: [Buffer; 2],
    ends: [u64; 2],
    /// By a model's own vertices.
    places: FxHashMap<Buffer, Pooled>,
    copies: Vec<([Buffer; 2], [u64; 2])>,
}

impl Pool {
    pub fn new(gpu: &Gpu) -> Self {
        let usage = BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        Self {
            buffers: [
                gpu.buffer(size_of::<MeshVertex>(), usage | BufferUsages::VERTEX),
                gpu.buffer_of(&BOX, usage | BufferUsages::INDEX),
            ],
            ends: [0, size_of_val(&BOX) as u64],
            places: FxHashMap::default(),
            copies: Vec::new(),
        }
    }

    pub fn place(&mut self, geometry: &Geometry) -> Option<Pooled> {
        if let Some(&known) = self.places.get(&geometry.vertices) {
            return Some(known);
        }
        let own = [&geometry.vertices, &geometry.indices];
        let fits = |at: usize| {
            let size = own[at].size();
            own[at].usage().contains(BufferUsages::COPY_SRC)
                && (1..=ROOM[at] / SHARE).contains(&size)
                && self.ends[at] + size <= ROOM[at]
        };
        (fits(0) && fits(1)).then_some(())?;
        let pooled = Pooled {
            first_vertex: (self.ends[0] / size_of::<MeshVertex>() as u64) as u32,
            first_index: (self.ends[1] / size_of::<u32>() as u64) as u32,
        };
        self.copies.push((own.map(Clone::clone), self.ends));
        self.ends = [0, 1].map(|at| self.ends[at] + own[at].size());
        self.places.insert(geometry.vertices.clone(), pooled);
        Some(pooled)
    }

    /// May replace the buffers.
    pub fn upload(&mut self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder) {
        for (buffer, end) in self.buffers.iter_mut().zip(self.ends) {
            if end > buffer.size() {
                let larger = gpu.buffer(end.next_power_of_two() as usize, buffer.usage());
                encoder.copy_buffer_to_buffer(buffer, 0, &larger, 0, buffer.size());
                *buffer = larger;
            }
        }
        for (own, starts) in self.copies.drain(..) {
            for ((from, to), start) in own.iter().zip(&self.buffers).zip(starts) {
                encoder.copy_buffer_to_buffer(from, 0, to, start, from.size());
            }
        }
    }
}
