//! What a worker has cost since it started, for the status object. CPU times are the kernel's.

use std::time::Duration;

use nix::time::{clock_getcpuclockid, clock_gettime};
use nix::unistd::Pid;
use serde::Serialize;
use shm_protocol::status::{Counter, RASTERISER_THREAD, StatusPage};

#[derive(Serialize)]
pub struct Costs {
    frames: u64,
    /// Of all its threads but a software rasteriser's.
    cpu_ms: f64,
    rasteriser_cpu_ms: f64,
    /// Over the last 256 frames.
    frame_cpu_ms: Option<Percentiles>,
    /// From one frame to the next. A software rasteriser's would say nothing about the game.
    frame_ms: Option<Percentiles>,
    drawing_cpu_ms: f64,
    ring_cpu_ms: f64,
    wake_cpu_ms: f64,
    wakeups: u64,
    ring_bytes: u64,
    net_bytes: u64,
    allocations: u64,
    drawing_allocations: u64,
    planning_allocations: u64,
    draws: u64,
    triangles: u64,
}

#[derive(Debug, PartialEq, Serialize)]
struct Percentiles {
    p50: f64,
    p90: f64,
    p99: f64,
    max: f64,
}

impl Percentiles {
    fn of(micros: impl Iterator<Item = u32>) -> Option<Self> {
        let mut micros = Vec::from_iter(micros);
        micros.sort_unstable();
        let at =
            |percent: usize| f64::from(micros[(micros.len() * percent).div_ceil(100) - 1]) / 1e3;
        (!micros.is_empty()).then(|| Self {
            p50: at(50),
            p90: at(90),
            p99: at(99),
            max: at(100),
        })
    }
}

/// Of all threads that a process has had.
pub fn process_cpu_ms(pid: i32) -> f64 {
    let time = clock_getcpuclockid(Pid::from_raw(pid)).and_then(clock_gettime);
    time.map_or(Duration::ZERO, Duration::from).as_secs_f64() * 1e3
}

fn rasteriser_cpu_ms(pid: i32) -> f64 {
    let threads = std::fs::read_dir(format!("/proc/{pid}/task"))
        .into_iter()
        .flatten()
        .flatten();
    let nanos = threads.filter_map(|thread| {
        let read = |name| std::fs::read_to_string(thread.path().join(name)).ok();
        read("comm").filter(|it| it.starts_with(RASTERISER_THREAD))?;
        read("schedstat")?.split(' ').next()?.parse::<u64>().ok()
    });
    nanos.sum::<u64>() as f64 / 1e6
}

impl Costs {
    pub fn read(pid: i32, page: &StatusPage) -> Self {
        let millis = |counter| page.get(counter) as f64 / 1e6;
        let is_software = page.get(Counter::IsSoftware) != 0;
        let rasteriser_cpu_ms = if is_software {
            rasteriser_cpu_ms(pid)
        } else {
            0.0
        };
        let times = |which: usize| Percentiles::of(page.frame_times().map(|it| it[which]));
        Self {
            frames: page.get(Counter::Frames),
            cpu_ms: (process_cpu_ms(pid) - rasteriser_cpu_ms).max(0.0),
            rasteriser_cpu_ms,
            frame_cpu_ms: times(0),
            frame_ms: times(1).filter(|_| !is_software),
            drawing_cpu_ms: millis(Counter::DrawingNanos),
            ring_cpu_ms: millis(Counter::RingNanos),
            wake_cpu_ms: millis(Counter::WakeNanos),
            wakeups: page.get(Counter::Wakeups),
            ring_bytes: page.get(Counter::RingBytes),
            net_bytes: page.get(Counter::NetBytes),
            allocations: page.get(Counter::Allocations),
            drawing_allocations: page.get(Counter::DrawingAllocations),
            planning_allocations: page.get(Counter::PlanningAllocations),
            draws: page.get(Counter::Draws),
            triangles: page.get(Counter::Triangles),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_percentile_is_the_least_time_that_so_many_frames_keep_to() {
        let expected = Percentiles {
            p50: 100.0,
            p90: 180.0,
            p99: 198.0,
            max: 200.0,
        };
        assert_eq!(
            Percentiles::of((1..=200).rev().map(|it| it * 1000)),
            Some(expected)
        );
        assert_eq!(
            Percentiles::of([7000].into_iter()).map(|it| it.p50),
            Some(7.0)
        );
        assert_eq!(Percentiles::of(std::iter::empty()), None);
    }
}
