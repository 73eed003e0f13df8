//! Holds each key press until the game realm has said whether its bind is to run.
//!
//! The window tells the broker and the realm of a key at once, so either may be heard first. A
//! verdict without a press runs nothing: the realm can stop a bind, and never start one.

use std::collections::VecDeque;
use std::time::Duration;

use shm_protocol::control::Verdict;
use tier::keys::Key;

/// How long a late realm may keep a key waiting.
const PATIENCE: Duration = Duration::from_millis(500);
/// How long a verdict waits for its press.
const VERDICT_LIFE: Duration = Duration::from_millis(250);
/// Of each kind of thing that waits.
const LIMIT: usize = 256;

#[derive(Debug)]
struct Edge {
    key: Key,
    is_down: bool,
    verdict: Option<Verdict>,
    at: Duration,
}

#[derive(Debug, Default)]
pub struct Gate {
    edges: VecDeque<Edge>,
    early: VecDeque<(Key, Verdict, Duration)>,
    /// Presses that went through without a verdict, which may yet come.
    owed: VecDeque<Key>,
    /// A panel took the last press that was judged.
    is_typing: bool,
}

fn push<T>(queue: &mut VecDeque<T>, item: T) {
    if queue.len() == LIMIT {
        queue.pop_front();
    }
    queue.push_back(item);
}

impl Gate {
    pub fn edge(&mut self, key: Key, is_down: bool, now: Duration) {
        self.early.retain(|it| now <= it.2 + VERDICT_LIFE);
        let place = self.early.iter().position(|it| is_down && it.0 == key);
        let verdict = place.and_then(|it| self.early.remove(it)).map(|it| it.1);
        let edge = Edge {
            key,
            is_down,
            verdict,
            at: now,
        };
        self.edges.push_back(edge);
    }

    pub fn verdict(&mut self, key: Key, verdict: Verdict, now: Duration) {
        self.is_typing = verdict == Verdict::Captured;
        let waits = |it: &&mut Edge| it.key == key && it.is_down && it.verdict.is_none();
        if let Some(place) = self.owed.iter().position(|&it| it == key) {
            // The realm judges in order, so it never got those before.
            self.owed.drain(..=place);
        } else if let Some(edge) = self.edges.iter_mut().find(waits) {
            edge.verdict = Some(verdict);
            self.owed.clear();
        } else {
            push(&mut self.early, (key, verdict, now));
        }
    }

    /// The next edge whose bind is to run. Without a realm to ask, that is every one.
    ///
    /// `is_vital` says which keys no script may refuse.
    pub fn next(
        &mut self,
        now: Duration,
        has_realm: bool,
        is_vital: impl Fn(Key) -> bool,
    ) -> Option<(Key, bool)> {
        if !has_realm {
            self.owed.clear();
            self.is_typing = false;
        }
        loop {
            let may_wait = has_realm && self.edges.len() < LIMIT;
            let edge = self.edges.pop_front_if(|it| {
                !it.is_down || it.verdict.is_some() || !may_wait || now >= it.at + PATIENCE
            })?;
            let runs = match edge.verdict {
                _ if !edge.is_down => true,
                Some(Verdict::Allowed) => true,
                Some(Verdict::Refused) => is_vital(edge.key),
                Some(Verdict::Captured) => false,
                None => {
                    push(&mut self.owed, edge.key);
                    !self.is_typing || is_vital(edge.key)
                }
            };
            if runs {
                return Some((edge.key, edge.is_down));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: Duration = Duration::ZERO;

    fn key(name: &str) -> Key {
        Key::from_name(name).unwrap()
    }

    fn run(gate: &mut Gate, now: Duration) -> Vec<(&'static str, bool)> {
        let edges = std::iter::from_fn(|| gate.next(now, true, |it| it == key("f10")));
        edges.map(|(key, down)| (key.name(), down)).collect()
    }

    #[test]
    fn a_press_and_its_verdict_meet_in_either_order() {
        let mut gate = Gate::default();
        gate.edge(key("q"), true, NOW);
        gate.edge(key("q"), false, NOW);
        assert_eq!(run(&mut gate, NOW), []);
        gate.verdict(key("q"), Verdict::Allowed, NOW);
        gate.verdict(key("v"), Verdict::Refused, NOW);
        gate.edge(key("v"), true, NOW);
        assert_eq!(run(&mut gate, NOW), [("q", true), ("q", false)]);
    }

    #[test]
    fn a_verdict_alone_runs_nothing() {
        let mut gate = Gate::default();
        gate.verdict(key("f10"), Verdict::Allowed, NOW);
        assert_eq!(run(&mut gate, PATIENCE), []);
    }

    #[test]
    fn neither_a_script_nor_a_late_realm_stops_the_console_key() {
        let mut gate = Gate::default();
        gate.edge(key("f10"), true, NOW);
        gate.verdict(key("f10"), Verdict::Refused, NOW);
        assert_eq!(run(&mut gate, NOW), [("f10", true)]);
        // The player was typing when the realm stalled.
        gate.verdict(key("a"), Verdict::Captured, NOW);
        for name in ["a", "v", "f10"] {
            gate.edge(key(name), true, NOW);
        }
        assert_eq!(run(&mut gate, PATIENCE), [("f10", true)]);
        // The late verdict is not taken for that of the next press.
        gate.verdict(key("v"), Verdict::Allowed, PATIENCE);
        gate.edge(key("v"), true, PATIENCE);
        assert_eq!(run(&mut gate, PATIENCE), []);
        assert_eq!(
            gate.next(PATIENCE, false, |_| false),
            Some((key("v"), true))
        );
    }
}
