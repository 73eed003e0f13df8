//! Keeps one worker of each wanted role alive, and linked to its peers.

mod heartbeat;
mod process;
mod safe_mode;
mod spawn;
mod tap;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::os::fd::{AsFd, BorrowedFd, RawFd};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use nix::poll::PollFd;
use nix::sys::socket::SockType;
use shm_protocol::control::{Device, Order, Principal, Report};
use shm_protocol::link::{Epoch, Route};
use shm_protocol::setup::{Role, Setup};
use shm_protocol::status::Counter;
use tier::clock::Clock;

use crate::control::socket_pair;
use crate::segments;
pub use process::Process;
pub use safe_mode::{Death, Record};

/// How long a worker that was asked to quit may take.
const QUIT_GRACE: Duration = Duration::from_secs(1);

const PARTING_LIMIT: usize = 4096;
const REFUSED_LIMIT: usize = 256;

/// A role, across the processes that fill it.
pub struct Slot {
    pub process: Option<Process>,
    /// When to start the next process. `None` while one runs or none is wanted.
    pub start_at: Option<Instant>,
    pub record: Record,
    pub restarts: u32,
    pub last_exit: Option<String>,
    pub ever_sealed: bool,
    pub device: Option<Device>,
    /// The system calls that any of its processes was refused.
    pub refused_calls: BTreeSet<String>,
    earlier_frames: u64,
}

impl Slot {
    const VACANT: Self = Self {
        process: None,
        start_at: None,
        record: Record::CLEAN,
        restarts: 0,
        last_exit: None,
        ever_sealed: false,
        device: None,
        refused_calls: BTreeSet::new(),
        earlier_frames: 0,
    };

    pub fn counter(&self, counter: Counter) -> u64 {
        self.process
            .as_ref()
            .map_or(0, |process| process.status().get(counter))
    }

    /// Over all of its processes.
    pub fn frames(&self) -> u64 {
        self.earlier_frames
            .saturating_add(self.counter(Counter::Frames))
    }
}

pub struct Supervisor {
    program: PathBuf,
    slots: BTreeMap<Role, Slot>,
    /// The latest link of each route.
    epochs: BTreeMap<Route, Epoch>,
    /// Processes that are on their way out, and when to kill them.
    leaving: Vec<(Process, Instant)>,
    /// Times restarts. It read zero at `origin`.
    pub clock: Clock,
    origin: Instant,
    /// Records from the workers' taps, until the scenario runner takes them.
    pub tapped: Vec<(Role, Vec<u8>)>,
}

impl Supervisor {
    pub fn new(program: PathBuf) -> Self {
        Self {
            program,
            slots: Role::every().map(|role| (role, Slot::VACANT)).collect(),
            epochs: Default::default(),
            leaving: Vec::new(),
            clock: Clock::real(),
            origin: Instant::now(),
            tapped: Vec::new(),
        }
    }

    fn now(&self) -> Instant {
        self.origin + self.clock.now()
    }

    pub fn slot(&self, role: Role) -> &Slot {
        &self.slots[&role]
    }

    pub fn slot_mut(&mut self, role: Role) -> &mut Slot {
        self.slots.get_mut(&role).expect("every role has a slot")
    }

    pub fn process(&mut self, role: Role) -> Option<&mut Process> {
        self.slot_mut(role).process.as_mut()
    }

    pub fn is_wanted(&self, role: Role) -> bool {
        let slot = self.slot(role);
        slot.process.is_some() || slot.start_at.is_some()
    }

    /// An order for a role that has no process is dropped: the next one starts from a setup.
    pub fn send(&mut self, role: Role, order: &Order) {
        if let Some(process) = self.process(role) {
            process.send(order);
        }
    }

    pub fn broadcast(&mut self, order: &Order) {
        Role::every().for_each(|role| self.send(role, order));
    }

    /// Asks the role's process to quit, and wants no other.
    pub fn stop(&mut self, role: Role) {
        self.send(role, &Order::Quit);
        self.vacate(role, QUIT_GRACE);
    }

    /// Stops the role, and forgets all that its processes did.
    pub fn clear(&mut self, role: Role) {
        self.stop(role);
        *self.slot_mut(role) = Slot::VACANT;
    }

    /// Wants a new process in the role now, with a clean record.
    pub fn replace(&mut self, role: Role) {
        self.stop(role);
        let (now, slot) = (self.now(), self.slot_mut(role));
        slot.record = Record::CLEAN;
        slot.start_at = Some(now);
    }

    pub fn count_restart(&mut self, role: Role, reason: String) {
        let slot = self.slot_mut(role);
        slot.restarts += 1;
        slot.last_exit = Some(reason);
    }

    fn vacate(&mut self, role: Role, grace: Duration) {
        let slot = self.slot_mut(role);
        slot.start_at = None;
        slot.earlier_frames = slot.frames();
        if let Some(process) = slot.process.take() {
            self.leaving.push((process, Instant::now() + grace));
        }
    }

    /// The principal that the role's process has in hand, if it declared one by that id.
    pub fn suspect(&self, role: Role) -> Option<Principal> {
        let process = self.slot(role).process.as_ref()?;
        process.principal(process.status().suspect()?).cloned()
    }

    /// Ends the role's process and schedules the next. `cured` says that its cause is quarantined.
    pub fn bury(&mut self, role: Role, death: &Death, cured: bool) {
        let (now, process) = (self.now(), self.process(role));
        let lived = process.map_or(Duration::ZERO, |process| {
            process.kill();
            now - process.started
        });
        self.vacate(role, Duration::ZERO);
        self.count_restart(role, death.to_string());
        let slot = self.slot_mut(role);
        slot.start_at = Some(slot.record.add(death, cured, lived, now));
    }

    pub fn due(&self) -> Vec<Role> {
        let now = self.now();
        let is_due = |role: &Role| self.slot(*role).start_at.is_some_and(|at| at <= now);
        Role::every().filter(is_due).collect()
    }

    /// Starts a process, and links it to those of its peers that run.
    pub fn start(&mut self, setup: &Setup, files: &[(BorrowedFd<'_>, RawFd)]) -> Result<()> {
        let spawned = spawn::spawn(&self.program, setup, files)?;
        let (now, slot) = (self.now(), self.slot_mut(setup.role));
        slot.process = Some(Process::new(setup.role, spawned, now));
        slot.start_at = None;
        for route in Route::every() {
            let ends = route.ends();
            if ends.contains(&setup.role) && ends.iter().all(|&end| self.process(end).is_some()) {
                self.link(route)?;
            }
        }
        Ok(())
    }

    fn link(&mut self, route: Route) -> Result<()> {
        let segment = segments::create(route.segment_length())?;
        let doorbells: [_; 2] = socket_pair(SockType::Stream)?.into();
        let epoch = self.epochs.entry(route).or_default();
        epoch.0 += 1;
        let order = Order::Attach(route, *epoch);
        for (end, doorbell) in route.ends().into_iter().zip(doorbells) {
            if let Some(process) = self.process(end) {
                process.send_with(&order, &[segment.as_fd(), doorbell.as_fd()]);
            }
        }
        Ok(())
    }

    /// Acts on one end's word that the other broke the rules of their current link.
    pub fn accuse(&mut self, accuser: Role, route: Route, epoch: Epoch, fault: &str) {
        let accused = match route.ends() {
            // A guest's word never costs another worker its life.
            [guest @ Role::Guest(_), other] if [guest, other].contains(&accuser) => guest,
            [this, other] | [other, this] if this == accuser => other,
            _ => return,
        };
        if self.epochs.get(&route) == Some(&epoch)
            && let Some(process) = self.process(accused)
        {
            let reason = format!("broke its link to {}: {fault}", accuser.name());
            process.condemn(Death::Misbehaved(reason));
        }
    }

    /// What the role's process has said, and why it is dead or must die.
    pub fn hear(
        &mut self,
        role: Role,
        turn: Duration,
        timeout: Duration,
    ) -> (Vec<Report>, Option<Death>) {
        let slot = self.slot_mut(role);
        let Some(process) = &mut slot.process else {
            return (Vec::new(), None);
        };
        let heard = process.turn(turn, timeout);
        slot.ever_sealed |= process.sealed_at.is_some();
        let room = REFUSED_LIMIT - slot.refused_calls.len();
        (slot.refused_calls).extend(process.newly_refused.drain(..).take(room));
        let tapped = process.tapped().into_iter();
        self.tapped.extend(tapped.map(|record| (role, record)));
        heard
    }

    /// Sends what is queued. Once a turn.
    pub fn flush(&mut self) {
        let running = self
            .slots
            .values_mut()
            .filter_map(|slot| slot.process.as_mut());
        let leaving = self.leaving.iter_mut().map(|(process, _)| process);
        running.chain(leaving).for_each(Process::flush);
    }

    /// Kills the leaving processes that are overdue, and returns what all of them still said.
    pub fn see_out(&mut self) -> Vec<(Role, Report)> {
        let mut said = Vec::new();
        self.leaving.retain_mut(|(process, kill_at)| {
            if *kill_at <= Instant::now() {
                process.kill();
            }
            let (is_gone, role) = (process.is_gone(), process.role);
            said.extend(process.listen().into_iter().map(|report| (role, report)));
            !is_gone
        });
        said
    }

    pub fn interests(&self) -> impl Iterator<Item = PollFd<'_>> {
        self.slots
            .values()
            .flat_map(|slot| &slot.process)
            .flat_map(Process::interests)
    }

    /// Stops every worker, waits a bounded time for them to go, and returns what they still said.
    pub fn shut_down(&mut self) -> Vec<(Role, Report)> {
        Role::every().for_each(|role| self.stop(role));
        let (give_up, mut said) = (Instant::now() + 2 * QUIT_GRACE, Vec::new());
        while !self.leaving.is_empty() && Instant::now() < give_up {
            self.flush();
            let heard = self.see_out();
            said.extend(heard.into_iter().take(PARTING_LIMIT - said.len()));
            std::thread::sleep(Duration::from_millis(2));
        }
        said
    }
}
