//! A networked value's recent states, between which it is shown.

use std::collections::VecDeque;

const SAMPLE_LIMIT: usize = 64;
/// Servers animate most things ten times a second, so a change began at most this long before.
const STEP: f64 = 0.11;

#[derive(Debug, Default)]
pub(super) struct Track<T> {
    /// Oldest first, with their times. The newest stays after it has been shown.
    samples: VecDeque<(f64, T)>,
    is_pending: bool,
}

impl<T: Copy + PartialEq> Track<T> {
    /// Notes the value as of `time`, and says whether it is a new one.
    pub fn record(&mut self, time: f64, value: T) -> bool {
        match self.samples.back_mut() {
            Some(last) if last.1 == value => return false,
            Some(last) if last.0 >= time => self.samples.clear(),
            Some(&mut (since, before)) if since < time - STEP => {
                self.samples.push_back((time - STEP, before))
            }
            _ => {}
        }
        self.samples
            .drain(..self.samples.len().saturating_sub(SAMPLE_LIMIT));
        self.samples.push_back((time, value));
        self.is_pending = true;
        true
    }

    pub fn is_pending(&self) -> bool {
        self.is_pending
    }

    /// The values around `time`, and how far it is from one to the other. `None` once at rest.
    pub fn advance(&mut self, time: f64) -> Option<(&T, &T, f32)> {
        while self.samples.get(1).is_some_and(|next| next.0 <= time) {
            self.samples.pop_front();
        }
        let (from, to) = (
            self.samples.front().filter(|_| self.is_pending)?,
            self.samples.get(1),
        );
        self.is_pending = to.is_some();
        let part = to.map_or(0.0, |to| ((time - from.0) / (to.0 - from.0)).max(0.0));
        Some((&from.1, &to.unwrap_or(from).1, part as f32))
    }
}
