//! One storage buffer that grows, handed out in blocks of 16-byte rows.

use glam::UVec4;
use wgpu::BufferUsages;

use super::Gpu;
use super::stream::Stream;

const ROW: u64 = size_of::<UVec4>() as u64;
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
    /// Each run's start and length. Its rows follow those of the one before in `pending`.
    runs: Vec<(u32, u32)>,
    pending: Vec<UVec4>,
    staging: Stream,
}

impl Arena {
    pub fn new(gpu: &Gpu) -> Self {
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC;
        Self {
            buffer: gpu.buffer((FIRST_ROWS * ROW) as usize, usage),
            end: 1,
            free: Default::default(),
            runs: Vec::new(),
            pending: Vec::new(),
            staging: Stream::new(gpu, BufferUsages::COPY_SRC),
        }
    }

    fn take(&mut self, rows: usize) -> Option<u32> {
        let end = self.end.checked_add(rows.try_into().ok()?)?;
        (end <= MAX_ROWS).then(|| std::mem::replace(&mut self.end, end))
    }

    fn write(&mut self, start: u32, rows: &[UVec4]) {
        self.runs.push((start, rows.len() as u32));
        self.pending.extend_from_slice(rows);
    }

    /// Stores rows for as long as the arena lasts, and returns their start. `None` if it is full.
    pub fn keep(&mut self, rows: &[UVec4]) -> Option<u32> {
        let start = self.take(rows.len())?;
        self.write(start, rows);
        Some(start)
    }

    /// Stores rows until they are given to [`Self::free`].
    pub fn store(&mut self, rows: &[UVec4]) -> Option<Block> {
        // Blocks are written again when a frame is planned again.
        (self.pending.len() + rows.len() <= MAX_ROWS as usize).then_some(())?;
        let order = rows.len().next_power_of_two().ilog2() as usize;
        let start = (self.free.get_mut(order)?.pop()).or_else(|| self.take(1 << order))?;
        self.write(start, rows);
        Some(Block { start, order })
    }

    pub fn free(&mut self, block: Block) {
        self.free[block.order].push(block.start);
    }

    /// May replace the buffer.
    pub fn upload(&mut self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder) {
        let needed = u64::from(self.end) * ROW;
        if needed > self.buffer.size() {
            let larger = gpu.buffer(needed.next_power_of_two() as usize, self.buffer.usage());
            encoder.copy_buffer_to_buffer(&self.buffer, 0, &larger, 0, self.buffer.size());
            self.buffer = larger;
        }
        self.staging.write(gpu, &self.pending);
        let mut from = 0;
        for (start, rows) in self.runs.drain(..).filter(|run| run.1 > 0) {
            let (to, length) = (u64::from(start) * ROW, u64::from(rows) * ROW);
            encoder.copy_buffer_to_buffer(&self.staging.0, from, &self.buffer, to, length);
            from += length;
        }
        self.pending.clear();
    }
}
