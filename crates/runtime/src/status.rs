//! The worker's heartbeat and counters.

use std::ffi::CString;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use nix::sys::prctl;
use nix::time::{ClockId, clock_gettime};
use shm_protocol::allocations;
use shm_protocol::status::{Activity, Counter, StatusPage};

pub(crate) static PAGE: OnceLock<StatusPage> = OnceLock::new();

static HAS_LOADED: AtomicBool = AtomicBool::new(false);

/// Returns the memory that loading has freed, and again when its other threads are likely to be done.
#[derive(Default)]
pub(crate) struct Tidying([Option<Duration>; 2]);

impl Tidying {
    const DELAYS: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(4)];

    pub fn follow(&mut self, now: Duration) {
        if HAS_LOADED.swap(false, Relaxed) {
            self.0 = Self::DELAYS.map(|it| Some(now + it));
        }
        if self
            .0
            .iter_mut()
            .any(|it| it.take_if(|due| *due <= now).is_some())
        {
            allocations::release_unused();
        }
    }
}

/// Shows that the worker is making progress. Once in each turn of its main loop.
pub fn beat() {
    if let Some(page) = PAGE.get() {
        page.count(Counter::Heartbeat);
        page.set(Counter::Allocations, allocations::total());
    }
}

pub fn count(counter: Counter) {
    add(counter, 1);
}

pub fn add(counter: Counter, amount: u64) {
    if let Some(page) = PAGE.get() {
        page.add(counter, amount);
    }
}

/// The nanoseconds that reading the thread's clock takes, or 0 while rings are not timed.
static CLOCK_COST: AtomicU64 = AtomicU64::new(0);

/// Reading a thread's clock is a system call, so [`timed`] does so only on request.
pub(crate) fn time_rings(is_on: bool) {
    let cost = || thread_cpu_time().abs_diff(thread_cpu_time()).as_nanos() as u64;
    let least = is_on.then(|| (0..64).map(|_| cost().max(1)).min());
    CLOCK_COST.store(least.flatten().unwrap_or(0), Relaxed);
}

/// Adds the CPU time of `work` to a counter, while `perf_rings` is on.
pub fn timed<T>(counter: Counter, work: impl FnOnce() -> T) -> T {
    let cost = CLOCK_COST.load(Relaxed);
    let start = (cost > 0).then(thread_cpu_time);
    let result = work();
    if let Some(start) = start {
        let spent = thread_cpu_time().saturating_sub(start).as_nanos() as u64;
        add(counter, spent.saturating_sub(cost));
    }
    result
}

/// Gives a name to the threads that `work` starts, by which the broker tells whose CPU time is whose.
pub fn starting_threads_named<T>(name: &str, work: impl FnOnce() -> T) -> T {
    let own = prctl::get_name().unwrap_or_default();
    let _ = prctl::set_name(&CString::new(name).unwrap_or_default());
    let result = work();
    let _ = prctl::set_name(&own);
    result
}

/// Counts the CPU time and the allocations of `work` as the drawing of a frame.
pub fn drawing<T>(work: impl FnOnce() -> T) -> T {
    let (start, before) = (thread_cpu_time(), allocations::of_this_thread());
    let result = work();
    add(
        Counter::DrawingAllocations,
        allocations::of_this_thread() - before,
    );
    // With it, since readers take one from the other.
    (PAGE.get().iter()).for_each(|page| page.set(Counter::Allocations, allocations::total()));
    add(
        Counter::DrawingNanos,
        thread_cpu_time().saturating_sub(start).as_nanos() as u64,
    );
    result
}

/// Counts the allocations of `work` as the planning of a frame.
pub fn planning<T>(work: impl FnOnce() -> T) -> T {
    let (before, result) = (allocations::of_this_thread(), work());
    add(
        Counter::PlanningAllocations,
        allocations::of_this_thread() - before,
    );
    result
}

/// Extends the heartbeat's deadline until the result is dropped.
pub fn busy(activity: Activity) -> Busy {
    Busy(PAGE.get().map(|page| {
        let before = page.activity();
        page.set_activity(activity);
        before
    }))
}

#[must_use = "the deadline is extended only while this is held"]
pub struct Busy(Option<Activity>);

impl Drop for Busy {
    fn drop(&mut self) {
        if let (Some(page), Some(before)) = (PAGE.get(), self.0) {
            HAS_LOADED.fetch_or(page.activity() == Activity::Loading, Relaxed);
            beat();
            page.set_activity(before);
        }
    }
}

pub fn thread_cpu_time() -> Duration {
    clock_gettime(ClockId::CLOCK_THREAD_CPUTIME_ID).map_or(Duration::ZERO, Duration::from)
}

/// Counts frames, and publishes the median CPU time that the calling thread spends on one.
pub struct FrameMeter {
    last: Duration,
    last_end: Instant,
    recent: [u64; 128],
    frames: usize,
}

impl Default for FrameMeter {
    fn default() -> Self {
        Self {
            last: thread_cpu_time(),
            last_end: Instant::now(),
            recent: [0; _],
            frames: 0,
        }
    }
}

impl FrameMeter {
    /// Runs `work` without charging its CPU time to the frame: a software rasteriser's, say.
    pub fn uncounted<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let start = thread_cpu_time();
        let result = work();
        self.last += thread_cpu_time().saturating_sub(start);
        result
    }

    pub fn end_frame(&mut self) {
        let now = thread_cpu_time();
        let spent = now.saturating_sub(std::mem::replace(&mut self.last, now));
        self.recent[self.frames % self.recent.len()] = spent.as_nanos() as u64;
        self.frames += 1;
        let before = std::mem::replace(&mut self.last_end, Instant::now());
        let Some(page) = PAGE.get() else {
            return;
        };
        if self.frames < 16 || self.frames.is_multiple_of(16) {
            let mut samples = self.recent;
            let samples = &mut samples[..self.frames.min(self.recent.len())];
            let median = *samples.select_nth_unstable(samples.len() / 2).1;
            page.set(Counter::CpuNanosPerFrame, median);
        }
        let micros = |time: Duration| time.as_micros().try_into().unwrap_or(u32::MAX);
        page.count_frame([spent, self.last_end - before].map(micros));
    }
}
