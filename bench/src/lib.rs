//! Timing and reporting that the benchmarks share.

#[cfg(any(feature = "launch", feature = "scale", feature = "soak"))]
pub mod session;

use std::hint::black_box;
use std::process::ExitCode;
use std::time::Duration;

use nix::time::{ClockId, clock_gettime};

/// The CPU time that the calling thread spends on `work`. Other load on the machine does not count.
pub fn cpu_time<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let now = || Duration::from(clock_gettime(ClockId::CLOCK_THREAD_CPUTIME_ID).expect("a clock"));
    let start = now();
    let result = black_box(work());
    (now() - start, result)
}

/// The median of each side's times over `rounds`, taken in turns so that both meet the same noise.
pub fn in_turns(
    rounds: usize,
    mut ours: impl FnMut() -> Duration,
    mut peer: impl FnMut() -> Duration,
) -> (Duration, Duration) {
    let (ours, peer) = (0..rounds).map(|_| (ours(), peer())).unzip();
    (median(ours), median(peer))
}

pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

/// Prints results, and remembers whether any missed its target.
#[derive(Default)]
pub struct Verdict {
    missed: bool,
}

impl Verdict {
    /// Ours must be at least `target` times as fast as the peer.
    pub fn faster(&mut self, what: &str, (ours, peer): (Duration, Duration), target: f64) {
        let ratio = peer.as_secs_f64() / ours.as_secs_f64();
        let figures = format!("{ours:.2?} against {peer:.2?}, {ratio:.1}x (at least {target}x)");
        self.check(what, &figures, ratio >= target);
    }

    pub fn check(&mut self, what: &str, figures: &str, met: bool) {
        println!(
            "{} {what}: {figures}",
            if met { "ok    " } else { "MISSED" }
        );
        self.missed |= !met;
    }

    pub fn exit_code(&self) -> ExitCode {
        ExitCode::from(u8::from(self.missed))
    }
}
