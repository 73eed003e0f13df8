//! Keeps a count within a limit by raising a threshold of size, slowly enough that things fade.

/// For each frame: the threshold doubles in a quarter of a second, and halves in one.
const RISE: f32 = 1.05;
const FALL: f32 = 0.988;
/// The threshold falls only below this share of the limit, so that it comes to rest.
const SLACK: f32 = 0.8;
const MOST_PRESSURE: f32 = 256.0;

#[derive(Debug, Clone, Copy)]
pub struct Budget {
    pressure: f32,
    spent: usize,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            pressure: 1.0,
            spent: 0,
        }
    }
}

impl Budget {
    /// What the smallest size that is drawn is to be multiplied by: 1 while there is room.
    pub fn pressure(&self) -> f32 {
        self.pressure
    }

    /// The same applied to a size in pixels. Pressure lifts even a size of nothing.
    pub fn raise(&self, smallest: f32) -> f32 {
        smallest + (self.pressure - 1.0) * smallest.max(1.0)
    }

    pub fn spend(&mut self, count: usize) {
        self.spent += count;
    }

    /// Compares what was spent since the last call with a limit. Zero is no limit.
    pub fn end_frame(&mut self, limit: usize) {
        let spent = std::mem::take(&mut self.spent);
        let change = match limit {
            0 => 0.0,
            _ if spent > limit => RISE,
            _ if (spent as f32) < limit as f32 * SLACK => FALL,
            _ => 1.0,
        };
        self.pressure = (self.pressure * change).clamp(1.0, MOST_PRESSURE);
    }
}
