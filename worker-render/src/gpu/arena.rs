//! One storage buffer that grows, handed out in blocks of 16-byte rows.

use glam::UVec4;
use wgpu::BufferUsages;

use super::Gpu;
use super::scatter::{ROW, Scatter};

/// As many as the smallest storage binding that a device may have can hold.
const MAX_ROWS: u32 = 8 << 20;
const FIRST_ROWS: u64 = 1 << 12;

/// It never starts at row 0, which shaders take for none.
#[derive(Debug)]
pub struct Block {
    pub start: u32,
    /// Its length is two to this power.
    order: usize,
}

pub struct Arena {
    pub buffer: wgpu::Buffer,
    end: u32,
    /// The starts of the blocks that were given back, by order.
    free: [Vec<u32>; 32],
    pub changes: Scatter,
}

impl Arena {
    pub fn new(gpu: &Gpu) -> Self {
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC;
        Self {
            buffer: gpu.buffer((FIRST_ROWS * ROW) as usize, usage),
            end: 1,
            free: Default::default(),
            changes: Scatter::new(gpu),
        }
    }

    fn take(&mut self, rows: usize) -> Option<u32> {
        let end = self.end.checked_add(rows.try_into().ok()?)?;
        (end <= MAX_ROWS).then(|| std::mem::replace(&mut self.end, end))
    }

    /// Stores rows for as long as the arena lasts, and returns their start. `None` if it is full.
    pub fn keep(&mut self, rows: &[UVec4]) -> Option<u32> {
        let start = self.take(rows.len())?;
        self.changes.write(start, rows);
        Some(start)
    }

    /// Stores rows until they are given to [`Self::free`].
    pub fn store(&mut self, rows: &[UVec4]) -> Option<Block> {
        // Blocks are written again when a frame is planned again.
        (self.changes.rows() + rows.len() <= MAX_ROWS as usize).then_some(())?;
        let order = rows.len().next_power_of_two().ilog2() as usize;
        let start = (self.free.get_mut(order)?.pop()).or_else(|| self.take(1 << order))?;
        self.changes.write(start, rows);
        Some(Block { start, order })
    }

    pub fn free(&mut self, block: Block) {
        self.free[block.order].push(block.start);
    }

    /// May replace the buffer. Returns how many bytes it sent.
    pub fn upload(&mut self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder) -> usize {
        let needed = u64::from(self.end) * ROW;
        if needed > self.buffer.size() {
            let larger = gpu.buffer(needed.next_power_of_two() as usize, self.buffer.usage());
            encoder.copy_buffer_to_buffer(&self.buffer, 0, &larger, 0, self.buffer.size());
            self.buffer = larger;
        }
        self.changes.upload(gpu, encoder, &self.buffer)
    }
}
