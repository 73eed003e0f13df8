//! The measurements behind `net_graph`: one for each snapshot.

use std::collections::VecDeque;
use std::time::Duration;

use shm_protocol::feed::Snapshot;

const SAMPLES: usize = 128;
const TIMED_COMMANDS: usize = 256;

#[derive(Debug, Clone, Copy)]
pub struct Sample {
    pub arrival: Duration,
    /// From making the last command that it answers to its arrival.
    pub round_trip: Duration,
    /// Since the snapshot before.
    pub ticks: u32,
    pub changes: u32,
}

#[derive(Debug, Default)]
pub struct NetGraph {
    /// Oldest first.
    pub samples: VecDeque<Sample>,
    sent: VecDeque<(u32, Duration)>,
    tick: u32,
}

impl NetGraph {
    pub(crate) fn note_command(&mut self, number: u32, now: Duration) {
        if self.sent.len() == TIMED_COMMANDS {
            self.sent.pop_front();
        }
        self.sent.push_back((number, now));
    }

    pub(crate) fn note_snapshot(&mut self, snapshot: &Snapshot, now: Duration) {
        let answered = self
            .sent
            .iter()
            .rfind(|it| Some(it.0) == snapshot.last_command);
        let before = std::mem::replace(&mut self.tick, snapshot.tick);
        let ticks = if self.samples.is_empty() {
            1
        } else {
            snapshot.tick.saturating_sub(before)
        };
        if self.samples.len() == SAMPLES {
            self.samples.pop_front();
        }
        self.samples.push_back(Sample {
            arrival: now,
            round_trip: answered.map_or(Duration::ZERO, |it| now.saturating_sub(it.1)),
            ticks,
            changes: snapshot.changes.len() as u32,
        });
    }
}
