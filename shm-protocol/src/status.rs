//! The page of shared memory in which a worker shows that it lives and what it has in hand.
//!
//! The page outlives its worker. Every value in it is that worker's unchecked word.

use std::fs::File;
use std::io;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use crate::control::PrincipalId;
use crate::segment::Segment;

/// How many threads can leave a breadcrumb. The first is the main thread.
pub const BREADCRUMB_SLOTS: usize = 256;

/// How many of the last frames have their times kept.
pub const TIMED_FRAMES: usize = 256;

const ACTIVITY: usize = 0;
const PANICKED_SLOT: usize = 4;
const COUNTERS: usize = 64;
const BREADCRUMBS: usize = 1024;
const FRAME_TIMES: usize = 2048;

#[derive(Debug, Clone, Copy)]
pub enum Counter {
    Heartbeat,
    /// Frames presented, frames produced in the world, blocks mixed or turns in which net heard the server.
    Frames,
    /// The median over recent frames.
    CpuNanosPerFrame,
    LuaFilesLoaded,
    SoundsStarted,
    AudibleBlocks,
    /// Those of Rust code in all threads, as of the last heartbeat.
    Allocations,
    /// Written to rings.
    RingBytes,
    /// CPU time, while `perf_rings` is on: for encoding, copying and decoding, and for waking and being woken.
    RingNanos,
    WakeNanos,
    Wakeups,
    /// Received from the server.
    NetBytes,
    /// What the renderer spends on drawing, as against taking in the scene. wgpu's part is in both.
    DrawingNanos,
    DrawingAllocations,
    Draws,
    Triangles,
    /// 1 if the renderer has no GPU.
    IsSoftware,
    /// While the renderer works out what to draw, which it does without wgpu.
    PlanningAllocations,
}

/// The name of the threads that a software rasteriser starts and does not name itself.
pub const RASTERISER_THREAD: &str = "llvmpipe";

/// What the main thread is doing, which decides how long it may go without a heartbeat.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Activity {
    Loading,
    Running,
    WaitingForGpu,
}

pub struct StatusPage(Segment);

impl StatusPage {
    pub const LENGTH: usize = 4096;

    pub fn map(file: &File) -> io::Result<Self> {
        Segment::map(file, Self::LENGTH).map(Self)
    }

    fn counter(&self, counter: Counter) -> &AtomicU64 {
        self.0.long_word(COUNTERS + 8 * counter as usize)
    }

    pub fn get(&self, counter: Counter) -> u64 {
        self.counter(counter).load(Relaxed)
    }

    pub fn set(&self, counter: Counter, value: u64) {
        self.counter(counter).store(value, Relaxed);
    }

    pub fn count(&self, counter: Counter) {
        self.add(counter, 1);
    }

    pub fn add(&self, counter: Counter, amount: u64) {
        self.counter(counter).fetch_add(amount, Relaxed);
    }

    fn frame_time(&self, frame: u64, which: usize) -> &AtomicU32 {
        (self.0).word(FRAME_TIMES + 8 * (frame as usize % TIMED_FRAMES) + 4 * which)
    }

    /// Counts a frame, with the microseconds of CPU time that it took and those since the one before.
    pub fn count_frame(&self, micros: [u32; 2]) {
        let frame = self.get(Counter::Frames);
        (0..2).for_each(|which| self.frame_time(frame, which).store(micros[which], Relaxed));
        self.count(Counter::Frames);
    }

    /// Those two figures for each recent frame, in no order.
    pub fn frame_times(&self) -> impl Iterator<Item = [u32; 2]> {
        let frames = 0..self.get(Counter::Frames).min(TIMED_FRAMES as u64);
        frames.map(|frame| [0, 1].map(|which| self.frame_time(frame, which).load(Relaxed)))
    }

    pub fn activity(&self) -> Activity {
        match self.0.word(ACTIVITY).load(Relaxed) {
            0 => Activity::Loading,
            2 => Activity::WaitingForGpu,
            _ => Activity::Running,
        }
    }

    pub fn set_activity(&self, activity: Activity) {
        self.0.word(ACTIVITY).store(activity as u32, Relaxed);
    }

    fn breadcrumb(&self, slot: usize) -> &AtomicU32 {
        self.0.word(BREADCRUMBS + 4 * (slot % BREADCRUMB_SLOTS))
    }

    /// Names the principal that a thread has in hand, and returns the one it had before.
    pub fn swap_breadcrumb(&self, slot: usize, new: Option<PrincipalId>) -> Option<PrincipalId> {
        let crumb = self.breadcrumb(slot);
        let old = crumb.load(Relaxed);
        crumb.store(new.map_or(0, PrincipalId::get), Relaxed);
        PrincipalId::new(old)
    }

    pub fn mark_panicked(&self, slot: usize) {
        let marked = slot % BREADCRUMB_SLOTS + 1;
        self.0.word(PANICKED_SLOT).store(marked as u32, Relaxed);
    }

    /// Whom a death can be blamed on: the principal of the thread that panicked, else the only
    /// one in hand. With several in hand there is no telling, and nobody is blamed.
    pub fn suspect(&self) -> Option<PrincipalId> {
        let in_hand = |slot| PrincipalId::new(self.breadcrumb(slot).load(Relaxed));
        if let Some(slot) = self.0.word(PANICKED_SLOT).load(Relaxed).checked_sub(1) {
            return in_hand(slot as usize);
        }
        let mut suspects = (0..BREADCRUMB_SLOTS).filter_map(in_hand);
        let first = suspects.next()?;
        suspects.all(|other| other == first).then_some(first)
    }
}
