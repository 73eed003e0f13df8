//! What a frame asks of cull.wgsl, as one buffer of words that then serves as its indirect draws.
//!
//! | Part | Words |
//! |---|---|
//! | Header | Where the jobs start, where the shots start, the number of jobs, a spare |
//! | Commands | Five each, as `draw_indexed_indirect` reads them |
//! | Jobs | Eight each: see [`Job`] |
//! | Shots | Six planes, the gauge's eye and two factors, the smallest size, and a set of bits |

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use bytemuck::{Pod, Zeroable};
use interest::{Frustum, Gauge};
use wgpu::{Buffer, BufferUsages};

use crate::gpu::Gpu;
use crate::gpu::kernel::{Kernel, Task};
use crate::gpu::stream::Stream;

const HEADER: usize = 4;
const COMMAND: usize = 5;
const SHOT: usize = 30;
/// For a frame: words of orders and chosen instances, and members that are looked at.
const MOST_WORDS: usize = 1 << 22;
const MOST_WORK: usize = 1 << 25;
/// The triangles that were drawn are read back once in this many frames.
const CENSUS_FRAMES: u32 = 32;

/// Chooses the members of one group that one shot shows at one level of detail.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Job {
    shot: u32,
    /// A row of the arena, and how many members are listed there.
    members: [u32; 2],
    /// Where the chosen go, and how many there is room for.
    chosen: [u32; 2],
    coarseness: [f32; 2],
    /// The word that counts the instances of its last command.
    last_count: u32,
}

/// One call that draws several of the commands.
#[derive(Debug, Clone)]
pub struct Indirect {
    pub offset: u32,
    pub commands: u32,
    /// Whether the GPU chooses the instances. Otherwise they are in the frame's list of slots.
    pub is_chosen: bool,
    /// Whether the triangles are the pool's, and not the model's own.
    pub is_pooled: bool,
    /// No more than this many.
    pub triangles: u64,
}

#[derive(Default)]
struct Census {
    is_under_way: AtomicBool,
    triangles: AtomicU64,
}

pub struct Orders {
    words: Vec<u32>,
    jobs: Vec<Job>,
    shots: Vec<u32>,
    /// Where the shot in hand starts.
    shot: usize,
    room: usize,
    work: usize,
    pub buffer: Stream,
    /// The slots that the shader chooses, as the draws' instances.
    pub chosen: Buffer,
    kernel: Kernel<4>,
    census: Arc<Census>,
    census_buffer: Buffer,
    census_wait: u32,
}

impl Orders {
    pub fn new(gpu: &Gpu) -> Self {
        let usage = BufferUsages::STORAGE | BufferUsages::INDIRECT | BufferUsages::COPY_SRC;
        Self {
            words: vec![0; HEADER],
            jobs: Vec::new(),
            shots: Vec::new(),
            shot: 0,
            room: 0,
            work: 0,
            buffer: Stream::new(gpu, usage),
            chosen: gpu.buffer(1 << 14, BufferUsages::STORAGE | BufferUsages::VERTEX),
            kernel: Kernel::new(Task::Cull),
            census: Arc::default(),
            census_buffer: gpu.buffer(1 << 14, BufferUsages::MAP_READ),
            census_wait: 0,
        }
    }

    pub fn clear(&mut self) {
        self.words.truncate(HEADER);
        self.jobs.clear();
        self.shots.clear();
        (self.room, self.work) = (0, 0);
    }

    pub fn is_full(&self) -> bool {
        let words = self.words.len() + self.shots.len() + 8 * self.jobs.len() + self.room;
        words > MOST_WORDS || self.work > MOST_WORK
    }

    /// Starts a shot, of whose bits only the first is set.
    pub fn begin_shot(&mut self, frustum: &Frustum, gauge: &Gauge, smallest: f32, bits: usize) {
        self.shot = self.shots.len();
        let (eye, planes) = (gauge.eye, frustum.planes());
        let rest = [eye.x, eye.y, eye.z, gauge.per_unit, gauge.at_eye, smallest];
        self.shots.extend_from_slice(bytemuck::cast_slice(&planes));
        self.shots.extend(rest.map(f32::to_bits));
        self.shots.resize(self.shots.len() + bits / 32 + 1, 0);
        self.show(0);
    }

    #[inline]
    pub fn show(&mut self, bit: u32) {
        self.shots[self.shot + SHOT + bit as usize / 32] |= 1 << (bit % 32);
    }

    /// For the shot in hand. At most `room` of the members are chosen.
    pub fn job(&mut self, members: [u32; 2], room: u32, coarseness: &Range<f32>) -> u32 {
        self.jobs.push(Job {
            shot: self.shot as u32,
            members,
            chosen: [self.room as u32, room],
            coarseness: [coarseness.start, coarseness.end],
            last_count: 0,
        });
        self.room += room as usize;
        self.work += members[1] as usize;
        self.jobs.len() as u32 - 1
    }

    /// Draws what a job chooses. Returns the command's offset in the buffer.
    pub fn command(&mut self, job: u32, indices: &Range<u32>, first_vertex: u32) -> u32 {
        let (job, start) = (&mut self.jobs[job as usize], self.words.len() as u32);
        let link = std::mem::replace(&mut job.last_count, start + 1);
        let count = indices.end - indices.start;
        (self.words).extend([count, link, indices.start, first_vertex, job.chosen[0]]);
        4 * start
    }

    /// The same for instances that are known.
    pub fn fixed_command(&mut self, indices: &Range<u32>, instances: &Range<u32>) -> u32 {
        let counts = [indices, instances].map(|it| it.end - it.start);
        (self.words).extend([counts[0], counts[1], indices.start, 0, instances.start]);
        4 * (self.words.len() - COMMAND) as u32
    }

    pub fn is_due(&self) -> bool {
        !self.jobs.is_empty()
    }

    fn has_commands(&self) -> bool {
        self.words.len() > HEADER || self.is_due()
    }

    /// Returns how many bytes it sent.
    pub fn upload(&mut self, gpu: &Gpu) -> usize {
        if !self.has_commands() {
            return 0;
        }
        (self.words[0], self.words[2]) = (self.words.len() as u32, self.jobs.len() as u32);
        self.words
            .extend_from_slice(bytemuck::cast_slice(&self.jobs));
        self.words[1] = self.words.len() as u32;
        self.words.extend_from_slice(&self.shots);
        self.buffer.write(gpu, &self.words);
        if 4 * self.room as u64 > self.chosen.size() {
            self.chosen = gpu.buffer((4 * self.room).next_power_of_two(), self.chosen.usage());
        }
        size_of_val(&self.words[..])
    }

    pub fn dispatch(
        &mut self,
        on: (&Gpu, &mut wgpu::ComputePass),
        records: &Buffer,
        arena: &Buffer,
    ) {
        if self.is_due() {
            let buffers = [&self.buffer.0, records, arena, &self.chosen];
            self.kernel.run(on, buffers, self.jobs.len() as u32);
        }
    }

    /// After the dispatch: has the triangles counted, if it is time or `is_urgent`.
    pub fn take_census(&mut self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder, is_urgent: bool) {
        self.census_wait = self.census_wait.saturating_sub(1);
        let is_time = self.has_commands() && (is_urgent || self.census_wait == 0);
        if !is_time || self.census.is_under_way.swap(true, Relaxed) {
            return;
        }
        self.census_wait = CENSUS_FRAMES;
        let size = 4 * u64::from(self.words[0]);
        if size > self.census_buffer.size() {
            self.census_buffer =
                gpu.buffer(size.next_power_of_two() as usize, BufferUsages::MAP_READ);
        }
        let (buffer, census) = (self.census_buffer.clone(), Arc::clone(&self.census));
        encoder.copy_buffer_to_buffer(&self.buffer.0, 0, &buffer, 0, size);
        encoder.map_buffer_on_submit(
            &self.census_buffer,
            wgpu::MapMode::Read,
            ..size,
            move |result| {
                if result.is_ok() {
                    if let Ok(bytes) = buffer.get_mapped_range(..size) {
                        let word = |it: &[u8]| u64::from(bytemuck::pod_read_unaligned::<u32>(it));
                        let commands = bytes[4 * HEADER..].chunks_exact(4 * COMMAND);
                        let triangles = commands.map(|it| word(&it[..4]) / 3 * word(&it[4..8]));
                        census.triangles.store(triangles.sum(), Relaxed);
                    }
                    buffer.unmap();
                }
                census.is_under_way.store(false, Relaxed);
            },
        );
    }

    /// Whether a census has yet to come back.
    pub fn is_reading(&self) -> bool {
        Arc::strong_count(&self.census) > 1
    }

    /// As last counted, if this frame has any.
    pub fn drawn_triangles(&self) -> u64 {
        self.census.triangles.load(Relaxed) * u64::from(self.has_commands())
    }
}
