//! A worker's start-up and its view of the broker.

use std::cell::Cell;
use std::fs::File;
use std::io::Read;
use std::mem::ManuallyDrop;
use std::net::UdpSocket;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use nix::poll::{PollFd, PollFlags, ppoll};
use sandbox::descriptors::{inherited, send_parcel, take_parcel};
use sandbox::{Grants, Policy};
use shm_protocol::control::{Order, Report, clip};
use shm_protocol::link::decode_exactly;
use shm_protocol::observation::{Probe, Scrutiny};
use shm_protocol::setup::{Role, Session, Setup, descriptor};
use shm_protocol::status::{Activity, Counter, StatusPage};
use tier::clock::Clock;

use crate::control::Control;
use crate::lockstep::{self, Lockstep};
use crate::peer::Attachment;
use crate::status::{PAGE, Tidying, beat, count, time_rings, timed};
use crate::{blame, log, report, tap};

/// Descriptors that one wait can watch: a link to every guest, and a few more.
const WATCH_LIMIT: usize = 64;

thread_local! {
    /// A bit for each descriptor that the last wait watched and found silent.
    static SILENT: Cell<u128> = const { Cell::new(0) };
}

fn bit_of(fd: BorrowedFd<'_>) -> u128 {
    1_u128.unbounded_shl(fd.as_raw_fd() as u32)
}

/// True once after a wait that found it silent. If it has rung since, the next wait ends at once.
pub(crate) fn take_silence(fd: BorrowedFd<'_>) -> bool {
    SILENT.replace(SILENT.get() & !bit_of(fd)) & bit_of(fd) != 0
}

/// Runs a worker's main function, and tells the broker why if it fails.
pub fn run(main: fn() -> Result<()>) -> ExitCode {
    let Err(error) = main() else {
        return ExitCode::SUCCESS;
    };
    if PAGE.get().is_some() {
        report(Report::Fatal(clip(format!("{error:#}"))));
    } else {
        eprintln!("{error:#}");
    }
    ExitCode::FAILURE
}

pub enum Event {
    Attach(Attachment),
    /// Write the newest frame to this file as PNG, then report `ScreenshotWritten`.
    Screenshot(File),
    /// Any other order.
    Order(Order),
}

pub struct Worker {
    pub setup: Setup,
    pub clock: Clock,
    /// The filter forbids closing its descriptors.
    control: ManuallyDrop<Control>,
    socket: Option<UdpSocket>,
    lockstep: Option<Lockstep>,
    /// The wait that has just ended found that the broker had said nothing.
    is_silent: bool,
    tidying: Tidying,
}

impl Worker {
    /// Connects to the broker and closes the file system. Must come before any thread starts.
    pub fn start() -> Result<Self> {
        let mut bytes = Vec::new();
        let file =
            inherited(descriptor::SETUP).context("workers are started by the game, not by hand")?;
        File::from(file).read_to_end(&mut bytes)?;
        let setup: Setup = decode_exactly(&bytes).context("reading the worker's setup")?;
        let has_socket = setup.role == Role::Practice
            || setup.role == Role::Net && setup.session == Session::Online;
        let socket = has_socket
            .then(|| inherited(descriptor::SOCKET).map(UdpSocket::from))
            .transpose()?;
        // A scenario judges the game, and gives guests only its clock.
        if setup.scrutiny.has_tap() && setup.guest.is_none() {
            tap::open()?;
        }
        let lockstep = match setup.scrutiny {
            Scrutiny::Lockstep(origin) => {
                // Even nonces must repeat from run to run, and still differ after a restart.
                fastrand::seed(setup.seed ^ origin.as_nanos() as u64);
                Some(Lockstep::new(origin))
            }
            _ => None,
        };
        let page = StatusPage::map(&inherited(descriptor::STATUS)?.into())?;
        let control = ManuallyDrop::new(Control::connect()?);
        PAGE.get_or_init(|| page);
        log::install();
        time_rings(setup.convars.is_on("perf_rings"));
        blame::set_quarantine(&setup.quarantine);
        let _ = nix::sys::prctl::set_name(&std::ffi::CString::new(setup.role.name())?);

        let worker = Self {
            setup,
            clock: lockstep.as_ref().map_or_else(Clock::real, Lockstep::clock),
            lockstep,
            is_silent: false,
            tidying: Tidying::default(),
            control,
            socket,
        };
        if worker.setup.confinement.enabled {
            Policy::of(worker.setup.role).restrict_files(&worker.grants())?;
        }
        Ok(worker)
    }

    fn grants(&self) -> Grants {
        let (confinement, mounts) = (&self.setup.confinement, &self.setup.mounts);
        Grants {
            content: mounts
                .roots
                .iter()
                .chain(&mounts.index_cache)
                .cloned()
                .collect(),
            private: confinement.private.clone(),
            cache: confinement.cache.clone(),
            storage: (confinement.storage.iter())
                .flat_map(|it| [it.data.clone(), it.settings.clone()])
                .collect(),
            control: self.control.descriptors(),
            extra_calls: confinement.extra_calls.clone(),
        }
    }

    /// Filters the system calls of every thread. Must come before the first untrusted byte.
    pub fn seal(&mut self) -> Result<()> {
        let listener = if self.setup.confinement.enabled {
            Policy::of(self.setup.role).restrict_calls(&self.grants())?
        } else {
            None
        };
        let monitored = listener.is_some();
        // The worker must not keep the listener, or it could answer for the broker.
        if let Some(listener) = listener {
            send_parcel(&self.control.parcels, &[listener.as_fd()])?;
        }
        report(Report::Sealed { monitored });
        beat();
        if let Some(page) = PAGE.get() {
            page.set_activity(Activity::Running);
        }
        self.park();
        Ok(())
    }

    /// The non-blocking UDP socket: connected for net, bound to loopback for the practice server.
    /// Net has none unless the session is online.
    pub fn take_socket(&mut self) -> Option<UdpSocket> {
        self.socket.take()
    }

    /// The next thing that the broker has said, without waiting.
    pub fn next_event(&mut self) -> Result<Option<Event>> {
        let order = match &mut self.lockstep {
            Some(lockstep) => lockstep.orders.pop_front(),
            None if std::mem::take(&mut self.is_silent) => None,
            None => self.receive_within(Duration::ZERO)?,
        };
        let Some(order) = order else {
            return Ok(None);
        };
        match &order {
            &Order::Attach(route, epoch) => {
                let [segment, doorbell] = take_parcel(&self.control.parcels)?;
                return Ok(Some(Event::Attach(Attachment {
                    route,
                    epoch,
                    role: self.setup.role,
                    segment: segment.into(),
                    doorbell,
                })));
            }
            Order::Screenshot => {
                let [file] = take_parcel(&self.control.parcels)?;
                return Ok(Some(Event::Screenshot(file.into())));
            }
            Order::Probe(Probe::Hang) => lockstep::hang(),
            Order::Probe(Probe::StrayByte) => tap::spoil_next_frame(),
            Order::ConVar(convar) => {
                self.setup.convars.set(convar.clone());
                time_rings(self.setup.convars.is_on("perf_rings"));
            }
            Order::Mount(change) => self.setup.mounts.apply(change.clone()),
            Order::Quarantine(hashes) => blame::set_quarantine(hashes),
            _ => {}
        }
        Ok(Some(Event::Order(order)))
    }

    /// Sleeps until the broker speaks, one of `others` is readable or `timeout` passes, and half a
    /// second at most, so that an idle worker's heart keeps beating. In lockstep it sleeps until the
    /// next step instead.
    pub fn wait(&mut self, others: &[Option<BorrowedFd<'_>>], timeout: Duration) {
        self.wait_for(others.iter().copied(), timeout);
    }

    /// Like [`Self::wait`].
    pub fn wait_for<'a>(
        &mut self,
        others: impl Iterator<Item = Option<BorrowedFd<'a>>>,
        timeout: Duration,
    ) {
        if self.is_in_lockstep() {
            report(Report::Stepped);
            self.park();
        } else {
            self.tidying.follow(self.clock.now());
            // The usual wait is too short for the limit to need looking up.
            let is_short = timeout <= Duration::from_millis(25);
            let timeout = if is_short {
                timeout
            } else {
                timeout.min(self.longest_sleep())
            };
            self.is_silent = !self.poll(others, timeout);
            count(Counter::Wakeups);
        }
    }

    pub fn is_in_lockstep(&self) -> bool {
        self.lockstep.is_some()
    }

    fn longest_sleep(&self) -> Duration {
        let deadline =
            Duration::from_secs_f32(self.setup.convars.number("worker_timeout_ms") / 1e3);
        Duration::from_millis(500).min(deadline / 4)
    }

    fn park(&mut self) {
        if let Some(mut lockstep) = self.lockstep.take() {
            let sleep = self.longest_sleep();
            lockstep.park(|| self.receive_within(sleep).unwrap_or(Some(Order::Quit)));
            self.lockstep = Some(lockstep);
        }
    }

    fn receive_within(&self, timeout: Duration) -> Result<Option<Order>> {
        let has_spoken = self.poll(std::iter::empty(), timeout);
        has_spoken.then(|| self.control.receive()).transpose()
    }

    /// Whether the control socket is readable.
    fn poll<'a>(
        &self,
        others: impl Iterator<Item = Option<BorrowedFd<'a>>>,
        timeout: Duration,
    ) -> bool {
        let watch = |fd| PollFd::new(fd, PollFlags::POLLIN);
        let mut watched: [_; WATCH_LIMIT] =
            std::array::from_fn(|_| watch(self.control.socket.as_fd()));
        let mut length = 1;
        for (place, fd) in watched[1..].iter_mut().zip(others.flatten()) {
            (*place, length) = (watch(fd), length + 1);
        }
        let sleep = || ppoll(&mut watched[..length], Some(timeout.into()), None);
        let has_looked = timed(Counter::WakeNanos, sleep).is_ok();
        let silent = watched[1..length]
            .iter()
            .filter(|it| has_looked && it.any() == Some(false));
        SILENT.set(silent.fold(0, |bits, it| bits | bit_of(it.as_fd())));
        has_looked && watched[0].any() == Some(true)
    }
}
