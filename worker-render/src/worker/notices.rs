//! What the renderer tells the player over the game, and for how long.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

const SHOWN_FOR: Duration = Duration::from_secs(8);
const MAX_SHOWN: usize = 4;
const RATE_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Notices(VecDeque<(Instant, String)>);

impl Notices {
    pub fn add(&mut self, text: String) {
        self.0.retain(|(_, shown)| *shown != text);
        self.0.push_front((Instant::now(), text));
        self.0.truncate(MAX_SHOWN);
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Returns whether any has gone.
    pub fn expire(&mut self) -> bool {
        let before = self.0.len();
        self.0.retain(|(since, _)| since.elapsed() < SHOWN_FOR);
        self.0.len() < before
    }

    /// The newest first.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(_, text)| text.as_str())
    }
}

pub struct FrameRate {
    pub per_second: f32,
    since: Instant,
    frames_then: u32,
}

impl FrameRate {
    pub fn new() -> Self {
        Self {
            per_second: 0.0,
            since: Instant::now(),
            frames_then: 0,
        }
    }

    /// Takes the frames presented so far, and returns whether there is a new figure.
    pub fn update(&mut self, frames: u32) -> bool {
        let elapsed = self.since.elapsed();
        let is_due = elapsed >= RATE_INTERVAL;
        if is_due {
            self.per_second = frames.wrapping_sub(self.frames_then) as f32 / elapsed.as_secs_f32();
            (self.since, self.frames_then) = (Instant::now(), frames);
        }
        is_due
    }
}
