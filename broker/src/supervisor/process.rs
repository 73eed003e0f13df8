//! One living worker: hearing from it, and noticing its death.

use std::collections::HashMap;
use std::io::Read;
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use nix::poll::{PollFd, PollFlags};
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::time::clock_getcpuclockid;
use sandbox::descriptors::{send_parcel, take_parcel};
use sandbox::policy::{Policy, Refusal};
use shm_protocol::control::{Order, Principal, PrincipalId, Report, Severity, clip};
use shm_protocol::setup::Role;
use shm_protocol::status::{Counter, StatusPage};

use super::heartbeat::{Heartbeat, Vitals};
use super::safe_mode::Death;
use super::spawn::Spawned;
use super::tap::Tap;
use crate::control::Broken;

/// More than a socket holds, so one turn empties it, and few enough that a flood cannot hold us.
const REPORTS_PER_TURN: usize = 1024;
const PRINCIPAL_LIMIT: usize = 1 << 16;
const NAME_LIMIT: usize = 400;
/// How long after closing its channel a worker has to finish exiting.
const EXIT_GRACE: Duration = Duration::from_secs(2);

pub struct Process {
    pub role: Role,
    ends: Spawned,
    pub started: Instant,
    pub sealed_at: Option<Instant>,
    /// Whether it has yet to answer a step.
    pub is_stepping: bool,
    /// Once a scenario in lockstep has hung it: the virtual time that has passed since the last turn.
    pub hung_for: Option<Duration>,
    heartbeat: Heartbeat,
    stopped: bool,
    reaped: bool,
    closed_at: Option<Instant>,
    output_closed: bool,
    refused_calls: Option<mpsc::Receiver<String>>,
    /// Those that the supervisor has yet to take.
    pub newly_refused: Vec<String>,
    principals: HashMap<PrincipalId, Principal>,
    /// The first cause of death that became known.
    verdict: Option<Death>,
    last_words: Option<String>,
}

impl Process {
    pub fn new(role: Role, ends: Spawned, started: Instant) -> Self {
        Self {
            role,
            ends,
            started,
            is_stepping: false,
            hung_for: None,
            sealed_at: None,
            heartbeat: Heartbeat::default(),
            stopped: false,
            reaped: false,
            closed_at: None,
            output_closed: false,
            refused_calls: None,
            newly_refused: Vec::new(),
            principals: HashMap::new(),
            verdict: None,
            last_words: None,
        }
    }

    pub fn pid(&self) -> i32 {
        self.ends.pid.as_raw()
    }

    pub fn status(&self) -> &StatusPage {
        &self.ends.status
    }

    pub fn is_monitored(&self) -> bool {
        self.refused_calls.is_some()
    }

    pub fn principal(&self, id: PrincipalId) -> Option<&Principal> {
        self.principals.get(&id)
    }

    pub fn send(&mut self, order: &Order) {
        self.ends.control.send(order);
    }

    pub fn send_with(&mut self, order: &Order, parcel: &[BorrowedFd<'_>]) {
        match send_parcel(&self.ends.parcels, parcel) {
            Ok(()) => self.send(order),
            Err(error) if error.kind() == std::io::ErrorKind::WouldBlock => {
                self.on_broken(Broken::NotReading);
            }
            Err(_) => self.on_broken(Broken::Closed),
        }
    }

    pub fn flush(&mut self) {
        if let Err(broken) = self.ends.control.flush() {
            self.on_broken(broken);
        }
    }

    /// From now on its silence is measured in virtual time, starting from nothing.
    pub fn hang_in_lockstep(&mut self) {
        (self.is_stepping, self.hung_for) = (true, Some(Duration::ZERO));
        self.heartbeat = Heartbeat::default();
    }

    pub fn condemn(&mut self, death: Death) {
        self.verdict.get_or_insert(death);
    }

    fn on_broken(&mut self, broken: Broken) {
        match broken {
            // It is exiting, and its exit status will say why.
            Broken::Closed => drop(self.closed_at.get_or_insert_with(Instant::now)),
            _ => self.condemn(Death::Misbehaved(broken.to_string())),
        }
    }

    pub fn interests(&self) -> impl Iterator<Item = PollFd<'_>> {
        let output = PollFd::new(self.ends.output.as_fd(), PollFlags::POLLIN);
        let control = self
            .closed_at
            .is_none()
            .then(|| self.ends.control.interest());
        control
            .into_iter()
            .chain((!self.output_closed).then_some(output))
            .chain(self.ends.tap.iter().flat_map(Tap::interest))
    }

    /// What it has said since the last turn, and why it is dead or must die.
    pub fn turn(&mut self, turn: Duration, timeout: Duration) -> (Vec<Report>, Option<Death>) {
        let turn = self.hung_for.as_mut().map_or(turn, std::mem::take);
        // The exit is looked at first, so that all it said before exiting is read below.
        let exit = self.reap();
        let reports = self.listen();
        self.hear_monitor();
        if let Some(exit) = exit {
            let death = self.last_words.take().map_or(exit, Death::Failed);
            self.condemn(death);
        } else if self.closed_at.is_some_and(|at| at.elapsed() > EXIT_GRACE) {
            self.condemn(Death::Misbehaved(Broken::Closed.to_string()));
        } else if let Some(death) = self.heartbeat.check(self.vitals(), turn, timeout) {
            self.condemn(death);
        }
        (reports, self.verdict.clone())
    }

    /// What it has said since it was last heard.
    pub fn listen(&mut self) -> Vec<Report> {
        let mut reports = self.read_output();
        for _ in 0..REPORTS_PER_TURN {
            match self.ends.control.receive() {
                Ok(Some(report)) => reports.extend(self.keep_own(report)),
                Ok(None) => break,
                Err(broken) => {
                    self.on_broken(broken);
                    break;
                }
            }
        }
        reports
    }

    /// What it has written on its tap since this was last asked.
    pub fn tapped(&mut self) -> Vec<Vec<u8>> {
        self.ends.tap.as_mut().map(Tap::records).unwrap_or_default()
    }

    fn vitals(&self) -> Vitals {
        let cpu_time = clock_getcpuclockid(self.ends.pid).and_then(|clock| clock.now());
        Vitals {
            beats: self.status().get(Counter::Heartbeat),
            activity: self.status().activity(),
            stopped: self.stopped,
            cpu_time: cpu_time.map_or(Duration::ZERO, Duration::from),
        }
    }

    /// Handles the reports that concern the process itself, and returns any other.
    fn keep_own(&mut self, report: Report) -> Option<Report> {
        match report {
            Report::Sealed { monitored } if self.sealed_at.is_none() => {
                self.sealed_at = Some(Instant::now());
                if monitored && let Err(error) = self.start_monitor() {
                    self.condemn(Death::Failed(format!(
                        "its filter cannot be watched: {error}"
                    )));
                }
            }
            Report::Sealed { .. } => self.condemn(Death::Misbehaved("sealed itself twice".into())),
            Report::Stepped => self.is_stepping = false,
            Report::Fatal(reason) => self.last_words = Some(clip(reason)),
            Report::Declare(id, mut principal) if self.principals.len() < PRINCIPAL_LIMIT => {
                principal
                    .name
                    .truncate(principal.name.floor_char_boundary(NAME_LIMIT));
                principal.name.retain(|c| !c.is_control());
                principal.name.shrink_to_fit();
                self.principals.insert(id, principal);
            }
            other => return Some(other),
        }
        None
    }

    fn start_monitor(&mut self) -> std::io::Result<()> {
        let [listener] = take_parcel(&self.ends.parcels)?;
        let (sender, receiver) = mpsc::channel();
        let policy = Policy::of(self.role);
        std::thread::Builder::new()
            .name("monitor".into())
            .spawn(move || {
                sandbox::monitor::serve(&listener, policy, |call| drop(sender.send(call)));
            })?;
        self.refused_calls = Some(receiver);
        Ok(())
    }

    fn hear_monitor(&mut self) {
        while let Some(call) = self
            .refused_calls
            .as_ref()
            .and_then(|calls| calls.try_recv().ok())
        {
            let name = self.role.name();
            self.newly_refused.push(call.clone());
            match Policy::of(self.role).refusal {
                Refusal::Kill => self.condemn(Death::Violation(call)),
                Refusal::Fail => tracing::warn!(
                    "{name} was refused the system call {call}; if its driver needs that, start \
                     the game with +sandbox_allow_{name} {call}"
                ),
            }
        }
    }

    fn read_output(&mut self) -> Vec<Report> {
        let mut bytes = [0; 4096];
        let length = self.ends.output.read(&mut bytes).ok();
        self.output_closed |= length == Some(0);
        String::from_utf8_lossy(&bytes[..length.unwrap_or(0)])
            .lines()
            .map(|line| Report::Log(Severity::Warning, line.to_owned()))
            .collect()
    }

    /// Collects the exit status, if there is one yet.
    fn reap(&mut self) -> Option<Death> {
        let flags = WaitPidFlag::WNOHANG | WaitPidFlag::WUNTRACED | WaitPidFlag::WCONTINUED;
        let death = match (!self.reaped).then(|| waitpid(self.ends.pid, Some(flags)))? {
            Ok(WaitStatus::Exited(_, status)) => Death::Exited(status),
            Ok(WaitStatus::Signaled(_, signal, _)) => Death::by_signal(signal),
            Ok(WaitStatus::StillAlive) => return None,
            Ok(change) => {
                self.stopped = matches!(change, WaitStatus::Stopped(..));
                return None;
            }
            Err(error) => Death::Failed(format!("ended in an unknown way: {error}")),
        };
        self.reaped = true;
        Some(death)
    }

    pub fn is_gone(&mut self) -> bool {
        self.reap();
        self.reaped
    }

    pub fn kill(&self) {
        // Once reaped, the number may be someone else's.
        if !self.reaped {
            let _ = kill(self.ends.pid, Signal::SIGKILL);
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}
