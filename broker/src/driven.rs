//! A game whose turns and clock belong to the scenario runner. One thread can drive many.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use nix::poll::PollFd;
use shm_protocol::control::{Connection, Order};
use shm_protocol::observation::{Probe, Scrutiny};
use shm_protocol::setup::Role;
use shm_protocol::status::Activity;
use tier::clock::Clock;
use tier::keys::Key;
use tier::privilege::Origin;

use crate::console::{Action, Statement};
use crate::main_loop::Broker;
use crate::screenshot::Purpose;
use crate::{Launch, log};

pub struct Driven {
    name: String,
    broker: Broker,
    last_turn: Instant,
}

/// How a role is doing.
#[derive(Debug, Clone)]
pub struct Vitals {
    /// `None` while it has no process.
    pub pid: Option<i32>,
    pub is_loading: bool,
    pub restarts: u32,
    pub last_exit: Option<String>,
    pub frames: u64,
}

impl Driven {
    /// Its log lines are headed `name`. With a stepped clock the workers run in lockstep.
    pub fn start(name: &str, launch: Launch, clock: Clock) -> Result<Self> {
        launch.folders.create()?;
        let mut broker = Broker::new(launch, None)?;
        broker.scrutiny = match clock {
            Clock::Real(_) => Scrutiny::Free,
            Clock::Stepped(_) => Scrutiny::Lockstep(Duration::ZERO),
        };
        broker.workers.clock = clock;
        let (name, last_turn) = (name.to_owned(), Instant::now());
        let mut game = Self {
            name,
            broker,
            last_turn,
        };
        game.speaking(Broker::begin);
        Ok(game)
    }

    /// Leaves a practice game with its server alone.
    pub fn dismiss_client(&mut self) {
        let others = Role::ALL.into_iter().filter(|&role| role != Role::Practice);
        others.for_each(|role| self.broker.workers.stop(role));
    }

    fn speaking<T>(&mut self, act: impl FnOnce(&mut Broker) -> T) -> T {
        log::set_speaker(Some(self.name.clone()));
        let result = act(&mut self.broker);
        self.broker.workers.flush();
        log::set_speaker(None);
        result
    }

    /// Does all that is due, without waiting.
    pub fn turn(&mut self) {
        let elapsed = std::mem::replace(&mut self.last_turn, Instant::now()).elapsed();
        self.speaking(|broker| broker.turn(elapsed));
    }

    /// When one of these is ready, a turn has something to do.
    pub fn interests(&self) -> impl Iterator<Item = PollFd<'_>> {
        self.broker.workers.interests()
    }

    /// Has the role make one pass of its loop, unless it is absent or was made to hang.
    pub fn step(&mut self, role: Role) {
        let now = self.broker.workers.clock.now();
        let process = self.broker.workers.process(role);
        if let Some(process) = process.filter(|process| process.hung_for.is_none()) {
            process.is_stepping = true;
            process.send(&Order::Probe(Probe::Step(now)));
            process.flush();
        }
    }

    /// Whether a step, a hang or a kill has yet to take its course.
    pub fn is_busy(&self) -> bool {
        let process = |role| self.broker.workers.slot(role).process.as_ref();
        let mut processes = Role::every().filter_map(process);
        processes.any(|process| process.is_stepping)
    }

    /// Counts virtual time against the workers that were made to hang.
    pub fn pass(&mut self, time: Duration) {
        for role in Role::ALL {
            let process = self.broker.workers.process(role);
            if let Some(hung_for) = process.and_then(|process| process.hung_for.as_mut()) {
                *hung_for += time;
            }
        }
    }

    /// It waits for the role's next process if need be.
    pub fn probe(&mut self, role: Role, probe: Probe) {
        self.speaking(|broker| broker.send_or_hold(role, Order::Probe(probe)));
    }

    /// False if the role has no process, or one that hangs already.
    pub fn hang(&mut self, role: Role) -> bool {
        let is_lockstep = self.broker.scrutiny != Scrutiny::Free;
        let process = self.broker.workers.process(role);
        let Some(process) = process.filter(|process| process.hung_for.is_none()) else {
            return false;
        };
        if is_lockstep {
            process.hang_in_lockstep();
        }
        self.probe(role, Probe::Hang);
        true
    }

    /// Kills the role's process as an outsider would. False if it has none.
    pub fn kill(&mut self, role: Role) -> bool {
        let Some(process) = self.broker.workers.process(role) else {
            return false;
        };
        process.kill();
        process.is_stepping = true;
        true
    }

    /// Runs a line as if typed in the window, and returns its errors. A scenario may be a stranger's.
    pub fn run_line(&mut self, line: &str) -> Vec<String> {
        let actions = self.broker.console.run_line(line, Origin::Window);
        self.perform(actions)
    }

    /// Runs one command, name first, whatever quotes and semicolons its words hold.
    pub fn run_words(&mut self, words: Vec<String>) -> Vec<String> {
        let statement = Statement::from_words(words);
        let actions = self.broker.console.run(statement, Origin::Window);
        self.perform(actions)
    }

    fn perform(&mut self, actions: Vec<Action>) -> Vec<String> {
        self.speaking(|broker| {
            let reply = broker.perform_in(actions, None);
            (reply.output.iter()).for_each(|line| tracing::info!("{line}"));
            reply.errors
        })
    }

    /// The renderer writes it in its next passes.
    pub fn screenshot(&mut self, path: PathBuf) -> Result<(), String> {
        (self.broker.screenshots).request(Some(path), Purpose::Console)
    }

    pub fn awaits_screenshot(&self) -> bool {
        self.broker.screenshots.waiting() > 0
    }

    /// The records on the workers' taps since this was last asked, in each worker's own order.
    pub fn take_tapped(&mut self) -> Vec<(Role, Vec<u8>)> {
        std::mem::take(&mut self.broker.workers.tapped)
    }

    pub fn vitals(&self, role: Role) -> Vitals {
        let slot = self.broker.workers.slot(role);
        let process = slot.process.as_ref();
        Vitals {
            pid: process.map(|process| process.pid()),
            is_loading: process.is_some_and(|it| it.status().activity() == Activity::Loading),
            restarts: slot.restarts,
            last_exit: slot.last_exit.clone(),
            frames: slot.frames(),
        }
    }

    pub fn binds(&self) -> impl Iterator<Item = (Key, &str)> {
        let binds = self.broker.console.binds.commands.iter();
        binds.map(|(&key, command)| (key, command.as_str()))
    }

    pub fn convar(&self, name: &str) -> f32 {
        self.broker.console.variables.number(name)
    }

    pub fn connection(&self) -> Option<&Connection> {
        self.broker.session.connection.as_ref()
    }

    pub fn server_address(&self) -> Option<SocketAddr> {
        self.broker.session.server_address()
    }

    /// Those since this was last asked.
    pub fn take_lua_errors(&mut self) -> Vec<String> {
        let errors = self.broker.session.lua_errors.drain(..);
        errors.map(|error| error.message).collect()
    }

    /// How the game ended by itself, if it has.
    pub fn outcome(&self) -> Option<Result<(), String>> {
        self.broker.outcome()
    }

    /// Leaves as a player who quits does. Returns the last of the Lua errors.
    pub fn stop(mut self) -> Vec<String> {
        self.speaking(Broker::shut_down);
        self.take_lua_errors()
    }
}
