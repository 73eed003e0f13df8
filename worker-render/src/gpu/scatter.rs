//! Sends many small changes to a storage buffer at once. A copy command for each costs the processor
//! more than all else that a moving prop needs, so a compute shader puts them in place.

use glam::UVec4;
use wgpu::BufferUsages;

use super::Gpu;
use super::kernel::{Kernel, Task};
use super::stream::Stream;

pub const ROW: u64 = size_of::<UVec4>() as u64;
/// Up to this many runs, or past this many rows, copy commands do better.
const FEW_RUNS: usize = 4;
const MANY_ROWS: usize = 1 << 20;
/// What every device can bind as storage, in bytes.
const MOST_BOUND: u64 = 128 << 20;

pub struct Scatter {
    /// Each one's first row in the buffer, its first in `pending`, and its length.
    runs: Vec<UVec4>,
    /// The first row says where the runs are listed, and how many there are.
    pending: Vec<UVec4>,
    staging: Stream,
    kernel: Kernel<2>,
    /// How many runs are left to [`Self::dispatch`].
    due: u32,
}

impl Scatter {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            runs: Vec::new(),
            pending: vec![UVec4::ZERO],
            staging: Stream::new(gpu, BufferUsages::COPY_SRC | BufferUsages::STORAGE),
            kernel: Kernel::new(Task::Scatter),
            due: 0,
        }
    }

    pub fn rows(&self) -> usize {
        self.pending.len() - 1
    }

    /// Runs may overlap only if they start at the same row, and then the last one counts.
    pub fn write(&mut self, start: u32, rows: &[UVec4]) {
        if !rows.is_empty() {
            let from = self.pending.len() as u32;
            (self.runs).push(UVec4::new(start, from, rows.len() as u32, 0));
            self.pending.extend_from_slice(rows);
        }
    }

    /// Returns how many bytes it sent. If it [`Self::is_due`], they are not in place yet.
    pub fn upload(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        to: &wgpu::Buffer,
    ) -> usize {
        self.due = 0;
        if self.runs.is_empty() {
            return 0;
        }
        self.runs.sort_unstable_by_key(|run| (run.x, !run.y));
        self.runs.dedup_by_key(|run| run.x);
        let can_bind = self.staging.0.size() <= MOST_BOUND;
        if can_bind && self.runs.len() > FEW_RUNS && self.pending.len() <= MANY_ROWS {
            self.due = self.runs.len() as u32;
            self.pending[0] = UVec4::new(self.pending.len() as u32, self.due, 0, 0);
            self.pending.append(&mut self.runs);
        }
        self.staging.write(gpu, &self.pending);
        for run in self.runs.drain(..) {
            let [start, from, length, _] = run.to_array().map(|it| u64::from(it) * ROW);
            encoder.copy_buffer_to_buffer(&self.staging.0, from, to, start, length);
        }
        let bytes = size_of_val(&self.pending[..]);
        self.pending.truncate(1);
        bytes
    }

    pub fn is_due(&self) -> bool {
        self.due > 0
    }

    pub fn dispatch(&mut self, on: (&Gpu, &mut wgpu::ComputePass), to: &wgpu::Buffer) {
        if self.is_due() {
            (self.kernel).run(on, [&self.staging.0, to], std::mem::take(&mut self.due));
        }
    }
}
