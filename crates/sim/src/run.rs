//! One run of a scenario: the clock, and the order in which the processes take their turns.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use broker::{Driven, Target};
use nix::poll::{PollFd, ppoll};
use nix::sys::signal::{SigSet, Signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use protocol::send_table::Build;
use shm_protocol::link::decode_exactly;
use shm_protocol::observation::{Direction, Observation, Probe};
use shm_protocol::setup::{PracticeScene, Role};
use tempfile::TempDir;
use tier::clock::Clock;

use crate::invariants::{Census, Event, Invariant, Leaks, Setting, Stream};
use crate::participant::{Participant, fresh_launch};
use crate::receipts::Receipts;
use crate::relay::Relay;
use crate::report::Outcome;
use crate::{Request, TICK};

/// A worker that has died is collected a moment after its channels close.
const LONGEST_SLEEP: Duration = Duration::from_millis(5);
/// A software rasteriser is too slow to draw every frame.
const TICKS_BETWEEN_DRAWINGS: i64 = 400;
/// In ticks. It ends a run in which workers never stop dying.
const LONGEST_WAIT: u32 = 20_000;
/// With this much loss nothing can be expected to arrive.
const CUT: f32 = 0.5;

pub struct Run<'a> {
    pub request: &'a Request,
    /// Only the first run dumps scenes.
    pub is_first: bool,
    pub clock: Clock,
    pub server: Driven,
    /// One for each participant, in the scenario's order.
    pub relays: Vec<Relay>,
    /// Those who are in the game, by their place in that order.
    pub clients: BTreeMap<usize, Participant>,
    pub setting: Setting<'a>,
    pub leaks: Leaks,
    /// By place.
    pub receipts: BTreeMap<usize, Receipts>,
    pub outcome: Outcome,
    census: Census,
    stream: &'a mut Stream,
    signals: SignalFd,
    _home: TempDir,
}

impl<'a> Run<'a> {
    pub fn new(request: &'a Request, stream: &'a mut Stream, is_first: bool) -> Result<Self> {
        let signals: SigSet = [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP]
            .into_iter()
            .collect();
        signals.thread_block()?;
        let signals =
            SignalFd::with_flags(&signals, SfdFlags::SFD_NONBLOCK | SfdFlags::SFD_CLOEXEC)?;
        let scenario = &request.scenario;
        let clock = match request.is_free {
            true => Clock::real(),
            false => Clock::Stepped(Default::default()),
        };
        let target = Target::Practice(PracticeScene {
            map: scenario.map.clone(),
            bots: scenario.bots,
            props: scenario.props,
            constraints: scenario.constraints,
        });
        let (mut launch, home) = fresh_launch(request, target, scenario.seed)?;
        launch.commands.clear();
        let leaks = Leaks::new();
        let mut server = Driven::start("server", launch, clock.clone())?;
        server.dismiss_client();
        let address = server
            .server_address()
            .context("the server has no socket")?;
        Ok(Self {
            request,
            is_first,
            clock,
            server,
            relays: Relay::open_all(scenario.participants.len(), address, scenario.seed)?,
            clients: BTreeMap::new(),
            setting: Setting::new(request, Build::GMOD_2026.classes()?),
            leaks,
            receipts: BTreeMap::new(),
            outcome: Outcome::default(),
            census: Census::default(),
            stream,
            signals,
            _home: home,
        })
    }

    pub fn finish(mut self) -> Result<Outcome> {
        if let Err(error) = self.play() {
            let message = format!("the run was cut short: {error:#}");
            self.outcome
                .findings
                .error("everyone", self.setting.tick, message);
            self.outcome.is_cut_short = true;
        }
        self.close()
    }

    fn play(&mut self) -> Result<()> {
        let scenario = &self.request.scenario;
        let steps = scenario.steps_in_order();
        let mut steps = steps.chunk_by(|a, b| a.tick == b.tick).peekable();
        let mut steps_at = |tick| steps.next_if(|it| it[0].tick == tick).unwrap_or_default();

        // The world stands still during the first signon, whose length is not the scenario's.
        self.direct(Direction::Hold);
        for (place, name) in scenario.participants.iter().enumerate() {
            if scenario.starts_with(name) {
                self.join(place)?;
            }
        }
        let before = steps_at(None);
        self.perform_all(before)?;
        self.tick_while(|run, _| {
            !run.have_entered() && run.outcome.findings.holds(Invariant::Signon)
        })?;
        self.expect(before)?;
        self.direct(Direction::Release(scenario.warm_up));

        for tick in 0..scenario.ticks {
            (self.setting.tick, self.setting.is_on_timeline) = (tick.into(), true);
            let steps = steps_at(Some(tick));
            self.perform_all(steps)?;
            self.tick()?;
            // In real time the timeline waits for whoever is loading, as it does in lockstep.
            while self.request.is_free && self.is_loading() {
                self.tick()?;
            }
            self.expect(steps)?;
            self.dump(tick)?;
            if tick == scenario.ticks / 10 {
                let peaks = crate::report::peak_memory(&self.server, self.clients.values());
                tracing::info!("peak MiB at tick {tick}: {}", crate::in_mib(&peaks));
            }
        }

        self.setting.is_on_timeline = false;
        // Time for the last tick's effects to reach the server and come back.
        let tail = self.setting.patience / 3;
        self.tick_while(|run, ticks| {
            ticks < tail
                || run.leaks.is_waiting()
                || run.clients.values().any(Participant::is_awaited)
        })
    }

    /// Ticks outside the timeline. `goes_on` is told how many there have been.
    fn tick_while(&mut self, goes_on: impl Fn(&Self, u32) -> bool) -> Result<()> {
        for ticks in 0..LONGEST_WAIT {
            if !goes_on(self, ticks) {
                return Ok(());
            }
            self.setting.tick += i64::from(self.setting.tick >= 0);
            self.tick()?;
        }
        bail!("the clients did not come to rest in {LONGEST_WAIT} ticks")
    }

    fn have_entered(&self) -> bool {
        self.clients
            .values()
            .all(|client| client.view.audit.in_world || client.is_idle())
    }

    fn is_loading(&self) -> bool {
        let loads = |game: &Driven, role| game.vitals(role).is_loading;
        let mut clients = self.clients.values();
        loads(&self.server, Role::Practice) || clients.any(|it| loads(&it.game, Role::Game))
    }

    fn close(mut self) -> Result<Outcome> {
        self.outcome.memory = crate::report::peak_memory(&self.server, self.clients.values());
        while let Some(&place) = self.clients.keys().next() {
            self.leave(place);
        }
        let (findings, tick) = (&mut self.outcome.findings, self.setting.tick);
        if !self.outcome.is_cut_short {
            self.census.finish(&self.request.scenario, tick, findings);
            self.stream.finish(tick, findings)?;
        }
        self.server.stop();
        drop(self.relays);
        self.leaks.finish(tick, findings);
        Ok(self.outcome)
    }

    pub fn direct(&mut self, direction: Direction) {
        self.server.probe(Role::Practice, Probe::Direct(direction));
    }

    fn games(&mut self) -> impl Iterator<Item = &mut Driven> {
        let clients = self.clients.values_mut().map(|client| &mut client.game);
        clients.chain([&mut self.server])
    }

    fn perform_all(&mut self, steps: &[&scenario::Step]) -> Result<()> {
        for step in steps {
            self.perform(step)?;
            // Between two ticks, each step goes as far as the server before the next one starts.
            if !self.request.is_free && !step.operation.is_a_check() {
                self.games().for_each(Driven::turn);
                self.await_workers()?;
                if step.operation.needs_a_client() && self.setting.is_on_timeline {
                    self.step_all(&[Role::Render, Role::Game, Role::Net])?;
                }
            }
        }
        Ok(())
    }

    fn tick(&mut self) -> Result<()> {
        if self.signals.read_signal()?.is_some() {
            bail!("it was interrupted");
        }
        if self.request.is_free {
            self.pass_real_time(TICK)?;
        } else {
            self.pass_virtual_time()?;
        }
        let slowest = self.relays.iter().map(Relay::round_trip).max();
        let loss = self.relays.iter().map(Relay::loss).fold(0.0, f32::max);
        self.setting.set_patience(slowest.unwrap_or_default(), loss);
        let is_loading = self.server.vitals(Role::Practice).is_loading;
        for (&place, client) in &mut self.clients {
            client.is_cut =
                is_loading || self.setting.is_on_timeline && self.relays[place].loss() >= CUT;
        }
        self.setting.is_upset = self.clients.values().any(|it| it.is_cut || it.is_down());
        for client in self.clients.values_mut() {
            client.end_tick(&self.setting, &mut self.outcome.findings);
        }
        let views = self
            .clients
            .values()
            .map(|client| (client.name.as_str(), &client.view));
        self.leaks
            .watch(&self.setting, views.collect(), &mut self.outcome.findings);
        self.clients
            .values()
            .for_each(|client| self.census.count(&client.view.decoded));
        self.notice_endings()
    }

    fn pass_virtual_time(&mut self) -> Result<()> {
        self.clock.pass(TICK);
        for game in self.games() {
            game.pass(TICK);
            game.turn();
        }
        let tick = self.setting.tick;
        if tick % TICKS_BETWEEN_DRAWINGS == 0
            || !self.setting.is_on_timeline && tick > 0 && tick % 50 == 0
        {
            for client in self.clients.values_mut() {
                client.game.probe(Role::Render, Probe::Draw);
            }
        }
        self.step_all(&[
            Role::Practice,
            Role::Net,
            Role::Game,
            Role::Net,
            Role::Practice,
        ])?;
        let runs = |role: &Role| {
            self.clients
                .values()
                .any(|it| it.game.vitals(*role).pid.is_some())
        };
        self.step_all(&Vec::from_iter(Role::guests().filter(runs)))?;
        let is_left = |role: &Role| ![Role::Practice, Role::Net, Role::Game].contains(role);
        self.step_all(&Role::ALL.into_iter().filter(is_left).collect::<Vec<_>>())
    }

    /// Each role in turn makes one pass, in all the games at once.
    pub fn step_all(&mut self, roles: &[Role]) -> Result<()> {
        for &role in roles {
            self.games().for_each(|game| game.step(role));
            self.await_workers()?;
        }
        Ok(())
    }

    fn await_workers(&mut self) -> Result<()> {
        if !self.games().any(|game| game.is_busy()) {
            return Ok(());
        }
        while self.games().any(|game| game.is_busy()) {
            let busy = self.games().filter(|game| game.is_busy());
            sleep_on(
                busy.flat_map(|game| Driven::interests(game)).collect(),
                LONGEST_SLEEP,
            );
            self.games()
                .filter(|game| game.is_busy())
                .for_each(Driven::turn);
        }
        self.listen()
    }

    pub fn pass_real_time(&mut self, time: Duration) -> Result<()> {
        let end = Instant::now() + time;
        loop {
            self.games().for_each(Driven::turn);
            self.listen()?;
            let Some(left) = end.checked_duration_since(Instant::now()) else {
                return Ok(());
            };
            let games = self
                .clients
                .values()
                .map(|client| &client.game)
                .chain([&self.server]);
            let interests = games.flat_map(Driven::interests);
            let interests = interests.chain(self.relays.iter().map(Relay::interest));
            sleep_on(interests.collect(), left.min(LONGEST_SLEEP));
        }
    }

    /// The server is heard first, so that its state is known before any snapshot of it.
    fn listen(&mut self) -> Result<()> {
        for (_, record) in self.server.take_tapped() {
            self.hear_server(decode_exactly(&record)?);
        }
        let (setting, findings) = (&self.setting, &mut self.outcome.findings);
        for (place, relay) in self.relays.iter_mut().enumerate() {
            relay.pump(self.clock.now());
            let handshakes = std::mem::take(&mut relay.handshakes);
            if let Some(client) = self.clients.get_mut(&place) {
                client.listen(setting, findings, self.stream)?;
                for packet in handshakes {
                    client.show(&Event::Handshake(&packet), setting, findings);
                }
            }
        }
        Ok(())
    }

    fn hear_server(&mut self, observation: Observation) {
        let (setting, findings) = (&mut self.setting, &mut self.outcome.findings);
        match observation {
            Observation::Stage(stage) => setting.stage = stage,
            Observation::Classes(names) => self.census.offered = names,
            Observation::Refused(reason) => findings.error("server", setting.tick, reason),
            Observation::Undecodable(reason) => {
                let mut verdicts = findings.of(Invariant::Packets, "server", setting.tick);
                verdicts.fail(None, reason, "the server could not decode a packet");
            }
            Observation::Received(port, receipt) => {
                if let Some(place) = self.relays.iter().position(|relay| relay.port() == port) {
                    self.receipts.entry(place).or_default().take(receipt);
                }
            }
            Observation::Truth {
                port,
                tick,
                changes,
            } => {
                if let Some(place) = self.relays.iter().position(|relay| relay.port() == port) {
                    setting.truths[place].hear(tick, changes);
                }
            }
            _ => {}
        }
    }

    pub fn show_everyone(&mut self, event: &Event) {
        for client in self.clients.values_mut() {
            client.show(event, &self.setting, &mut self.outcome.findings);
        }
    }

    fn notice_endings(&mut self) -> Result<()> {
        if let Some(exit) = self.server.vitals(Role::Practice).last_exit {
            bail!("the practice server ended: {exit}");
        }
        for client in self.clients.values() {
            if let Some(Err(reason)) = client.game.outcome() {
                bail!("{}'s game ended: {reason}", client.name);
            }
        }
        let has_quit = |client: &Participant| client.game.outcome().is_some();
        while let Some((&place, _)) = self.clients.iter().find(|(_, it)| has_quit(it)) {
            self.leave(place);
        }
        Ok(())
    }
}

fn sleep_on(mut interests: Vec<PollFd<'_>>, longest: Duration) {
    // An interruption only makes the next turn come early.
    let _ = ppoll(&mut interests, Some(longest.into()), None);
}
