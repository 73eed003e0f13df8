//! The client's estimate of the server's time.

use std::time::Duration;

/// An estimate that is off by more seconds than this is replaced instead of corrected.
const LOST: f64 = 0.25;
/// The part of its error that the estimate sheds with each snapshot.
const CORRECTION: f64 = 0.05;
/// The time follows the estimate over about so many seconds. In steps, all that moves would judder.
const EASING: f64 = 0.25;

#[derive(Debug, Default)]
pub(crate) struct Timeline {
    /// The server's time less the client's.
    offset: Option<f64>,
    /// The same as the time goes by it.
    eased: f64,
    last_advance: Duration,
    time: f64,
}

impl Timeline {
    /// Notes that a snapshot of `server_time` arrived at `now`.
    pub fn observe(&mut self, server_time: f64, now: Duration) {
        let seen = server_time - now.as_secs_f64();
        match &mut self.offset {
            Some(offset) if (seen - *offset).abs() <= LOST => {
                *offset += (seen - *offset) * CORRECTION;
            }
            _ => (self.offset, self.eased, self.time) = (Some(seen), seen, server_time),
        }
    }

    /// Corrections never turn the time back.
    pub fn advance(&mut self, now: Duration) {
        let passed = now.saturating_sub(std::mem::replace(&mut self.last_advance, now));
        let part = (passed.as_secs_f64() / EASING).min(1.0);
        self.eased += (self.offset.unwrap_or(0.0) - self.eased) * part;
        self.time = self.time.max(now.as_secs_f64() + self.eased);
    }

    /// In seconds.
    pub fn time(&self) -> f64 {
        self.time
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jitter_is_smoothed_and_a_jump_is_followed() {
        let mut timeline = Timeline::default();
        for tick in 0..200_u32 {
            let now = Duration::from_millis((tick * 15 + tick % 3 * 5).into());
            timeline.observe(100.0 + f64::from(tick) * 0.015, now);
            timeline.advance(now);
            let delay = 100.0 + now.as_secs_f64() - timeline.time();
            assert!(tick < 100 || (delay - 0.005).abs() < 0.001, "{delay}");
        }
        timeline.observe(7.0, Duration::from_secs(3));
        timeline.advance(Duration::from_secs(4));
        assert_eq!(timeline.time(), 8.0);
    }
}
