//! A game's life: start-up, one thread's turns, and the exit.

use std::collections::VecDeque;
use std::os::fd::AsFd;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::signal::{SigSet, Signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use shm_protocol::control::Order;
use shm_protocol::observation::Scrutiny;
use shm_protocol::setup::Role;
use tier::folders::Folders;
use tier::privilege::Origin;

use crate::allowance::Allowances;
use crate::console::{Action, Console, Statement};
use crate::downloads::{Downloads, open_store};
use crate::isolation::Isolation;
use crate::quarantine::Quarantine;
use crate::recording::Recording;
use crate::screenshot::{Purpose, Screenshot, Screenshots};
use crate::session::Session;
use crate::supervisor::Supervisor;
use crate::{Launch, Target, ctl, log, segments, stored};

/// The longest sleep between two looks at the heartbeats, in milliseconds.
const TURN_MS: u8 = 50;
/// Reports that come in a stream, as while scripts load, then share their turns.
const SHORTEST_TURN: Duration = Duration::from_millis(1);
const SCROLLBACK_LINES: usize = 300;
const SAVE_INTERVAL: Duration = Duration::from_secs(1);

enum Phase {
    Playing,
    /// Waiting for the last frame, to exit with this result.
    Quitting(Result<(), String>),
    Over(Result<(), String>),
}

pub(crate) struct Broker {
    pub launch: Launch,
    pub seed: u64,
    /// Who watches the workers that start from now on.
    pub scrutiny: Scrutiny,
    pub recording: Option<Recording>,
    pub workers: Supervisor,
    pub console: Console,
    pub gate: crate::console::gate::Gate,
    pub quarantine: Quarantine,
    pub isolation: Isolation,
    pub menu: crate::menu::Menu,
    pub guests: crate::guests::Guests,
    pub session: Session,
    pub downloads: Downloads,
    pub caches: crate::caches::Caches,
    /// A session that waits for its server's name to be looked up.
    pub next_session: Option<JoinHandle<Result<Session>>>,
    pub is_first_session: bool,
    /// What `retry` plays.
    pub last_target: Target,
    pub ctl: Option<ctl::Listener>,
    pub screenshots: Screenshots,
    /// The console's last lines, for a renderer that restarts.
    pub scrollback: VecDeque<Order>,
    /// Orders for roles that have no process just now.
    pub held: Vec<(Role, Order)>,
    /// Start-up commands that were unknown, to be tried again once scripts have loaded.
    pub deferred: Vec<Statement>,
    pub allowances: Allowances,
    pub steam: crate::steam::Steam,
    pub browser: crate::browser::Browser,
    pub journal: crate::errand::Journal,
    phase: Phase,
}

/// Runs a game to its end. Workers die with the calling thread.
pub fn run(launch: Launch) -> Result<()> {
    run_and_look(launch, |_| {})
}

/// The same, and the player can choose another install in the menu.
pub fn run_with_planner(launch: Launch, planner: crate::Planner) -> Result<()> {
    live(launch, Some(planner), |_| {})
}

/// As [`run`], with a last `look` before the workers are stopped.
pub(crate) fn run_and_look(launch: Launch, look: impl FnOnce(&mut Broker)) -> Result<()> {
    live(launch, None, look)
}

fn live(
    launch: Launch,
    planner: Option<crate::Planner>,
    look: impl FnOnce(&mut Broker),
) -> Result<()> {
    if launch.sandbox {
        sandbox::check_support()?;
    } else {
        tracing::warn!("--no-sandbox: scripts, servers and content can do all that you can");
    }
    // Before any thread starts, so that all inherit the mask.
    let wanted = [
        Signal::SIGINT,
        Signal::SIGTERM,
        Signal::SIGHUP,
        Signal::SIGCHLD,
    ];
    let wanted: SigSet = wanted.into_iter().collect();
    wanted.thread_block()?;
    let signals = SignalFd::with_flags(&wanted, SfdFlags::SFD_NONBLOCK | SfdFlags::SFD_CLOEXEC)?;

    let ctl = take_up_folders(&launch.folders)?;
    let mut broker = Broker::new(launch, ctl)?;
    broker.menu.planner = planner;
    broker.begin();
    let outcome = broker.run(&signals);
    let report = broker.write_report();
    look(&mut broker);
    broker.shut_down();
    broker.trim_caches();
    outcome
        .map_err(|reason| anyhow!(log::printable(&reason)))
        .and(report)
}

/// Opens the log, and the control socket unless another game has it.
fn take_up_folders(folders: &Folders) -> Result<Option<ctl::Listener>> {
    folders.create()?;
    let ctl = ctl::Listener::open(&folders.run).context("opening the control socket")?;
    log::open_file(&folders.logs, ctl.is_some()).context("opening the log")?;
    if ctl.is_none() {
        tracing::warn!(
            "another game runs from the same folders; ctl reaches that one (see --home)"
        );
    }
    Ok(ctl)
}

impl Broker {
    pub fn new(mut launch: Launch, ctl: Option<ctl::Listener>) -> Result<Self> {
        let folders = &launch.folders;
        let store = open_store(folders).context("creating the folder for downloads")?;
        launch.mounts.roots.push(store.clone());
        segments::sweep();
        crate::recordings::begin_dump(&launch)?;
        Ok(Self {
            scrutiny: Scrutiny::None,
            recording: None,
            // A recording holds it, and many JSON tools would round a larger one.
            seed: launch.seed.unwrap_or_else(|| fastrand::u64(..1 << 53)),
            workers: Supervisor::new(launch.program.clone()),
            console: Console::new(&folders.config),
            gate: Default::default(),
            quarantine: Quarantine::load(&folders.config),
            isolation: Isolation::load(&folders.config),
            menu: Default::default(),
            guests: Default::default(),
            session: Session::open(launch.target.clone())?,
            downloads: Downloads::new(store),
            caches: Default::default(),
            next_session: None,
            is_first_session: true,
            last_target: Target::Nothing,
            ctl,
            screenshots: Screenshots::default(),
            scrollback: VecDeque::new(),
            held: Vec::new(),
            deferred: Vec::new(),
            allowances: Allowances::default(),
            steam: Default::default(),
            browser: Default::default(),
            journal: Default::default(),
            phase: Phase::Playing,
            launch,
        })
    }

    /// Wants the first workers, and runs the configuration and the command line.
    pub fn begin(&mut self) {
        if self.launch.errand == crate::Errand::Play {
            self.workers.replace(Role::Render);
        }
        self.begin_session();
        self.run_start_up_commands();
    }

    fn run_start_up_commands(&mut self) {
        if self.launch.headless {
            self.console.variables.set_default("fps_max", "60");
        }
        let mut actions = self.console.load();
        let commands = self
            .launch
            .commands
            .iter()
            .cloned()
            .filter_map(Statement::from_words);
        actions.extend(self.console.run(commands, Origin::Player));
        for action in actions {
            match action {
                Action::Unknown(statement, _) => self.deferred.push(statement),
                other => self.perform(vec![other]),
            }
        }
    }

    fn run(&mut self, signals: &SignalFd) -> Result<(), String> {
        let (mut last_turn, mut last_save) = (Instant::now(), Instant::now());
        self.turn(Duration::ZERO);
        loop {
            if let Some(outcome) = self.outcome() {
                return outcome;
            }
            self.wait(signals, last_turn + SHORTEST_TURN);
            while let Ok(Some(signal)) = signals.read_signal() {
                match self.phase {
                    _ if signal.ssi_signo == Signal::SIGCHLD as u32 => {}
                    Phase::Playing => self.quit(Ok(())),
                    _ => self.abort("interrupted before the last frame was drawn".into()),
                }
            }
            self.turn(std::mem::replace(&mut last_turn, Instant::now()).elapsed());
            if last_save.elapsed() > SAVE_INTERVAL {
                self.save_configuration();
                last_save = Instant::now();
            }
        }
    }

    /// How the game ended, if it has.
    pub fn outcome(&self) -> Option<Result<(), String>> {
        match &self.phase {
            Phase::Over(outcome) => Some(outcome.clone()),
            _ => None,
        }
    }

    /// Does all that is due, without waiting. The last turn was `elapsed` ago.
    pub fn turn(&mut self, elapsed: Duration) {
        self.tend_recording();
        self.hear_workers(elapsed);
        self.run_binds();
        self.tend_steam(elapsed);
        self.tend_browser(elapsed);
        self.advance_downloads();
        self.tend_errand();
        for (request, caller) in self
            .ctl
            .as_mut()
            .map(ctl::Listener::requests)
            .unwrap_or_default()
        {
            self.serve(request, caller);
        }
        if let Some(failed) = self
            .screenshots
            .advance(self.workers.slot_mut(Role::Render))
        {
            self.on_screenshot(failed, Err("the renderer did not draw it".into()));
        }
        if self.outcome().is_none() {
            self.finish_lookup();
            self.start_due_workers();
            self.tend_menu();
            self.show_log();
        }
    }

    fn wait(&mut self, signals: &SignalFd, earliest: Instant) {
        self.workers.flush();
        self.ctl.iter_mut().for_each(ctl::Listener::flush);
        std::thread::sleep(earliest.saturating_duration_since(Instant::now()));
        let mut watched: Vec<PollFd<'_>> = (self.workers.interests())
            .chain(self.ctl.iter().flat_map(ctl::Listener::interests))
            .chain(self.steam.interest())
            .chain(self.browser.interests())
            .chain([PollFd::new(signals.as_fd(), PollFlags::POLLIN)])
            .collect();
        let _ = poll(&mut watched, TURN_MS);
    }

    fn hear_workers(&mut self, turn: Duration) {
        let timeout =
            Duration::from_secs_f32(self.console.variables.number("worker_timeout_ms") / 1e3);
        for (role, report) in self.workers.see_out() {
            self.on_parting_report(role, report, false);
        }
        for role in Role::every() {
            let (reports, death) = self.workers.hear(role, turn, timeout);
            let pid = self.workers.process(role).map(|process| process.pid());
            // A report can end the session, and with it the process that made it.
            let is_current = |this: &mut Self| this.workers.process(role).map(|p| p.pid()) == pid;
            for report in reports {
                if is_current(self) {
                    self.on_report(role, report);
                }
            }
            if let Some(death) = death.filter(|_| is_current(self)) {
                self.on_death(role, &death);
            }
        }
    }

    fn show_log(&mut self) {
        for (severity, line) in log::take_console_lines() {
            let order = Order::Print(severity, line);
            self.workers.send(Role::Render, &order);
            if self.scrollback.len() == SCROLLBACK_LINES {
                self.scrollback.pop_front();
            }
            self.scrollback.push_back(order);
        }
    }

    /// Stops the workers, hears them out and saves.
    pub fn shut_down(&mut self) {
        self.shut_down_unsaved();
        self.save_configuration();
    }

    pub fn shut_down_unsaved(&mut self) {
        self.end_recording(Some("the game was quit"));
        for (role, report) in self.workers.shut_down() {
            self.on_parting_report(role, report, true);
        }
        self.steam.shut_down();
    }

    pub fn save_configuration(&mut self) {
        if std::mem::take(&mut self.console.changed)
            && let Err(error) = self.console.save()
        {
            tracing::warn!("{error}");
        }
    }

    /// Exits once the last frame is drawn, if one is wanted.
    pub fn quit(&mut self, outcome: Result<(), String>) {
        if !matches!(self.phase, Phase::Playing) {
            return;
        }
        let launch = &self.launch;
        let counts_frames = launch.frames.is_some() && launch.script.is_none() && outcome.is_ok();
        let is_unseen = launch.errand != crate::Errand::Play;
        self.phase = if is_unseen || launch.screenshot.is_none() && !counts_frames {
            Phase::Over(outcome)
        } else {
            match self
                .screenshots
                .request(launch.screenshot.clone(), Purpose::Exit)
            {
                Ok(()) => Phase::Quitting(outcome),
                Err(error) => Phase::Over(outcome.and(Err(error))),
            }
        };
    }

    /// Exits at once, as a failure.
    pub fn abort(&mut self, reason: String) {
        self.phase = Phase::Over(Err(reason));
    }

    pub fn on_screenshot(&mut self, screenshot: Screenshot, written: Result<(), String>) {
        match screenshot.finish(written) {
            (Purpose::Console, Ok(message)) => tracing::info!("{message}"),
            (Purpose::Console, Err(error)) => tracing::warn!("{error}"),
            (Purpose::Caller(caller, mut reply), result) => {
                match result {
                    Ok(message) => reply.output.push(message),
                    Err(error) => reply.errors.push(error),
                }
                self.answer(caller, &reply);
            }
            (Purpose::Exit, result) => {
                if let (Ok(message), Some(_)) = (&result, &self.launch.screenshot) {
                    tracing::info!("{message}");
                }
                if let Phase::Quitting(outcome) = &self.phase {
                    self.phase = Phase::Over(outcome.clone().and(result.map(drop)));
                }
            }
        }
    }

    fn write_report(&self) -> Result<()> {
        let Some(path) = &self.launch.report else {
            return Ok(());
        };
        let text = tier::text::escape_json(&serde_json::to_string_pretty(&self.status())?) + "\n";
        stored::write(path, text.as_bytes())
            .with_context(|| format!("cannot write {}", path.display()))
    }
}
