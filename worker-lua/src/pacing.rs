//! When the next frame is due.

use std::time::Duration;

/// However slow the renderer is, scripts get a frame this often.
const LONGEST_FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);
/// The renderer rings no bell when it catches up, so it is looked at this often.
pub(crate) const POLL: Duration = Duration::from_millis(2);

#[derive(Debug, Default)]
pub(crate) struct Pacing {
    last_frame: Duration,
}

impl Pacing {
    /// How long until a frame is due, or until it is worth asking again. Zero means now.
    pub fn wait(&self, now: Duration, fps_max: f32, renderer_ready: bool) -> Duration {
        let passed = now.saturating_sub(self.last_frame);
        let for_renderer = if renderer_ready {
            Duration::ZERO
        } else {
            LONGEST_FRAME.saturating_sub(passed).min(POLL)
        };
        shortest_frame(fps_max)
            .saturating_sub(passed)
            .max(for_renderer)
    }

    /// A frame that is a little late counts from when it was due, or every oversleep would lower the rate.
    pub fn start_frame(&mut self, now: Duration, fps_max: f32) {
        let shortest = shortest_frame(fps_max);
        let due = self.last_frame + shortest;
        let is_on_time = (due..due + shortest / 8).contains(&now);
        self.last_frame = if is_on_time { due } else { now };
    }
}

fn shortest_frame(fps_max: f32) -> Duration {
    match fps_max > 0.0 {
        true => Duration::from_secs_f32(fps_max.max(1.0).recip()),
        false => Duration::ZERO,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn oversleeping_does_not_lower_the_rate_and_a_stall_is_not_made_up_for() {
        let (mut pacing, mut now) = (Pacing::default(), Duration::ZERO);
        for _ in 0..50 {
            now += pacing.wait(now, 50.0, true) + Duration::from_micros(500);
            pacing.start_frame(now, 50.0);
        }
        assert_eq!(now.as_millis(), 1000);
        pacing.start_frame(now * 2, 50.0);
        assert!(pacing.wait(now * 2, 50.0, true) > Duration::from_millis(19));
    }

    #[test]
    fn frames_wait_for_the_limit_and_a_while_for_the_renderer() {
        for (millis, fps_max, ready, due) in [
            (9, 100.0, true, false),
            (11, 100.0, true, true),
            (11, 100.0, false, false),
            (17, 100.0, false, true),
            (17, 30.0, false, false),
            (0, 0.0, true, true),
        ] {
            let wait = Pacing::default().wait(Duration::from_millis(millis), fps_max, ready);
            assert_eq!(wait.is_zero(), due, "{millis} ms at {fps_max}");
        }
    }
}
