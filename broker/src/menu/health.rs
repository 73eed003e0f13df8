//! What the workers' page shows: each process, the quarantine, and the last recoveries.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use shm_protocol::control::{Order, clip};
use shm_protocol::menu::{Blamed, Health, News, Process, Recovery};
use shm_protocol::setup::Role;

use crate::main_loop::Broker;
use crate::status::memory_kb;

const INTERVAL: Duration = Duration::from_secs(1);
/// With these limits the longest report fits a message.
const TEXT_BYTES: usize = 200;
const QUARANTINE_ROWS: usize = 50;
const RECOVERIES: usize = 4;
/// `/proc` counts time in hundredths of a second, whatever the kernel's own tick.
const TICKS_IN_A_SECOND: f32 = 100.0;

#[derive(Default)]
pub struct Watch {
    at: Option<Instant>,
    /// The processor time of each process, as it was then.
    ticks: BTreeMap<i32, u64>,
    /// The newest first.
    recoveries: Vec<Recovery>,
}

impl Broker {
    /// Logs `details`, and has the window say it in one sentence.
    pub fn announce_recovery(&mut self, details: String, mut recovery: Recovery) {
        tracing::warn!("{}", clip(details));
        match &mut recovery {
            Recovery::Restarted {
                worker,
                death,
                culprit,
                ..
            } => {
                [worker, death]
                    .into_iter()
                    .chain(culprit)
                    .for_each(|it| *it = short(it));
            }
            Recovery::Stopped { culprit, deed } => {
                (*culprit, *deed) = (short(culprit), short(deed))
            }
        }
        let recoveries = &mut self.menu.watch.recoveries;
        recoveries.insert(0, recovery.clone());
        recoveries.truncate(RECOVERIES);
        self.tell_menu(News::Recovery(recovery));
    }

    pub(super) fn report_health(&mut self) {
        let elapsed = self.menu.watch.at.map(|at| at.elapsed());
        if elapsed.is_some_and(|elapsed| elapsed < INTERVAL) {
            return;
        }
        self.menu.watch.at = Some(Instant::now());
        // After the page was closed for a while, the old figures say nothing of the present.
        let elapsed = elapsed.filter(|&elapsed| elapsed < 3 * INTERVAL);
        let before = std::mem::take(&mut self.menu.watch.ticks);
        let mut workers = Vec::new();
        for role in Role::every().filter(|&role| self.workers.is_wanted(role)) {
            let slot = self.workers.slot(role);
            let pid = slot.process.as_ref().map(|process| process.pid());
            let sample = pid.zip(pid.and_then(ticks));
            self.menu.watch.ticks.extend(sample);
            let spent = sample.and_then(|(pid, now)| now.checked_sub(*before.get(&pid)?));
            workers.push(Process {
                role,
                name: short(&self.guests.name(role)),
                pid,
                mode: slot.record.mode,
                cpu_percent: (spent.zip(elapsed)).map(|(spent, time)| {
                    100.0 * spent as f32 / TICKS_IN_A_SECOND / time.as_secs_f32()
                }),
                memory_mb: (pid.and_then(|pid| memory_kb(pid, "VmRSS")).unwrap_or(0) >> 10) as u32,
                restarts: slot.restarts,
                last_exit: slot.last_exit.as_deref().map(short),
            });
        }
        let entries = self.quarantine.everywhere();
        let newest = entries.iter().rev().take(QUARANTINE_ROWS);
        let quarantine = newest.map(|entry| Blamed {
            name: short(&entry.name),
            reason: short(&entry.reason),
            scope: short(&entry.scope),
            sha256: short(&entry.sha256),
        });
        let health = Health {
            workers,
            quarantine: quarantine.collect(),
            more_quarantined: entries.len().saturating_sub(QUARANTINE_ROWS) as u32,
            recoveries: self.menu.watch.recoveries.clone(),
        };
        self.tell_menu(News::Health(health));
    }

    pub(super) fn release(&mut self, scope: &str, sha256: &str) {
        if let Some(entry) = self.quarantine.release(scope, sha256) {
            tracing::info!("released {}", entry.name);
            (self.workers).broadcast(&Order::Quarantine(self.quarantine.hashes()));
            self.menu.watch.at = None;
        }
    }
}

fn short(text: &str) -> String {
    text[..text.floor_char_boundary(TEXT_BYTES)].to_owned()
}

fn ticks(pid: i32) -> Option<u64> {
    ticks_in(&std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?)
}

/// In user and in kernel mode. A worker chooses its own name, which may hold anything.
fn ticks_in(stat: &str) -> Option<u64> {
    let fields = stat.rsplit_once(')')?.1.split_whitespace();
    fields
        .skip(11)
        .take(2)
        .map(|it| it.parse::<u64>().ok())
        .sum()
}

#[cfg(test)]
mod tests {
    #[test]
    fn processor_time_is_found_behind_any_name() {
        let stat = "7 (a) 1 2) R 1 7 7 0 -1 4194304 90 0 0 0 120 35 9 9 20 0 1 0";
        assert_eq!(super::ticks_in(stat), Some(155));
    }
}
