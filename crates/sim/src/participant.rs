//! One person's client: a real broker and its workers, and the invariants that watch it.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use anyhow::Result;
use broker::{Driven, Launch, Target};
use shm_protocol::channel::Fault;
use shm_protocol::link::{Route, decode_exactly};
use shm_protocol::observation::{Audit, Observation};
use shm_protocol::setup::Role;
use tempfile::TempDir;
use tier::clock::Clock;
use tier::folders::Folders;

use crate::invariants::{
    self, Context, Event, Findings, Invariant, Message, Setting, Stream, Watch,
};
use crate::view::View;
use crate::{Request, TICK};

/// A frame for each tick.
const FPS_MAX: &str = "67";
/// The broker's longest deadline, while a worker loads, in units of `worker_timeout_ms`.
const LONGEST_DEADLINE: f32 = 15.0;
/// In ticks. A script waits for its player to be in the world.
const SCRIPT_ALLOWANCE: u32 = 1000;

pub struct Participant {
    pub name: String,
    pub game: Driven,
    pub view: View,
    /// Attacks whose restart is yet to come.
    pub attacks: Vec<Role>,
    /// A hostile script has run, so the realm may restart and Lua may fail.
    pub is_exposed: bool,
    /// Scripts that were sent and have not run yet.
    pub scripts: u32,
    /// Whether its line loses so much that nothing can be expected to arrive.
    pub is_cut: bool,
    /// The ticks for which attacks and scripts have been waiting.
    attacks_waited: u32,
    scripts_waited: u32,
    watches: Vec<Box<dyn Watch>>,
    /// Each role's process and restarts, when they were last looked at.
    known: BTreeMap<Role, (Option<i32>, u32)>,
    _home: TempDir,
}

/// A launch with a configuration, a quarantine and data of its own, all empty.
pub fn fresh_launch(request: &Request, target: Target, seed: u64) -> Result<(Launch, TempDir)> {
    let home = tempfile::Builder::new().prefix("gmod-rs-sim").tempdir()?;
    let mut launch = request.launch.clone();
    launch.folders = Folders {
        cache: launch.folders.cache,
        ..Folders::locate(Some(home.path()))?
    };
    (launch.target, launch.seed, launch.size) = (target, Some(seed), request.scenario.size);
    Ok((launch, home))
}

impl Participant {
    pub fn join(request: &Request, place: usize, server: SocketAddr, clock: Clock) -> Result<Self> {
        let (scenario, target) = (&request.scenario, Target::Server(server.to_string()));
        let name = scenario.participants[place].clone();
        let seed = scenario.seed.wrapping_add(place as u64);
        let (mut launch, home) = fresh_launch(request, target, seed)?;
        let convars = scenario
            .convars
            .iter()
            .map(|(name, value)| [&**name, &**value]);
        let convars = [["fps_max", FPS_MAX], ["name", &name]]
            .into_iter()
            .chain(scenario.gamemode.iter().map(|it| ["gamemode", it]))
            .chain(convars);
        (launch.commands).splice(..0, convars.map(|words| words.map(String::from).into()));
        Ok(Self {
            game: Driven::start(&name, launch, clock)?,
            name,
            view: View::default(),
            attacks: Vec::new(),
            is_exposed: false,
            scripts: 0,
            is_cut: false,
            attacks_waited: 0,
            scripts_waited: 0,
            watches: invariants::for_a_client(),
            known: BTreeMap::new(),
            _home: home,
        })
    }

    pub fn show(&mut self, event: &Event, setting: &Setting, findings: &mut Findings) {
        let context = Context {
            setting,
            name: &self.name,
            view: &self.view,
            game: &self.game,
            is_down: matches!(event, Event::TickEnd) && self.is_down(),
            is_cut: self.is_cut,
        };
        for watch in &mut self.watches {
            let mut verdicts = findings.of(watch.invariant(), &self.name, setting.tick);
            watch.see(event, &context, &mut verdicts);
        }
    }

    /// Whether an invariant has yet to see something through.
    pub fn is_awaited(&self) -> bool {
        !self.attacks.is_empty()
            || self.scripts > 0
            || self.watches.iter().any(|it| it.is_waiting())
    }

    /// Whether the scenario has had it disconnect.
    pub fn is_idle(&self) -> bool {
        self.game.server_address().is_none()
    }

    pub fn end_tick(&mut self, setting: &Setting, findings: &mut Findings) {
        self.show(&Event::TickEnd, setting, findings);
        self.attacks_waited = self.attacks.first().map_or(0, |_| self.attacks_waited + 1);
        let timeout = self.game.convar("worker_timeout_ms") / TICK.as_millis() as f32;
        if self.attacks_waited > (timeout * LONGEST_DEADLINE) as u32 + setting.patience {
            let mut verdicts = findings.of(Invariant::Restarts, &self.name, setting.tick);
            for role in self.attacks.drain(..) {
                verdicts.fail(
                    None,
                    role.name(),
                    "a worker that was attacked was never replaced",
                );
            }
        }
        self.scripts_waited += u32::from(!self.is_down() && !self.is_cut);
        if self.scripts == 0 || self.scripts_waited > setting.patience + SCRIPT_ALLOWANCE {
            self.give_up_scripts(setting, findings);
        }
        let errors = self.game.take_lua_errors();
        blame(&self.name, self.is_exposed, errors, setting, findings);
    }

    fn give_up_scripts(&mut self, setting: &Setting, findings: &mut Findings) {
        self.scripts_waited = 0;
        if std::mem::take(&mut self.scripts) > 0 && !self.is_exposed {
            findings.error(
                &self.name,
                setting.tick,
                "script: it never ran to its end".into(),
            );
        }
    }

    /// Whether a worker is attacked, absent or loading, so that nothing can be expected of it.
    pub fn is_down(&self) -> bool {
        let is_away = |role| {
            let vitals = self.game.vitals(role);
            vitals.pid.is_none() || vitals.is_loading && role != Role::Render
        };
        !self.attacks.is_empty()
            || [Role::Net, Role::Game, Role::Render]
                .into_iter()
                .any(is_away)
    }

    /// Goes through what the taps have shown, then notices workers that were replaced.
    pub fn listen(
        &mut self,
        setting: &Setting,
        findings: &mut Findings,
        stream: &mut Stream,
    ) -> Result<()> {
        for (role, record) in self.game.take_tapped() {
            match decode_exactly(&record)? {
                Observation::Frame(route, bytes) => {
                    let (ring, message) = (
                        invariants::ring_name(route, role),
                        self.decode(route, role, &bytes),
                    );
                    stream.take_in(&self.name, &ring, &bytes, &message, setting.tick, findings)?;
                    self.show(&Event::Frame(&ring, &message), setting, findings);
                }
                observation => {
                    if let Observation::Realm(audit) = &observation {
                        self.view.audit.clone_from(audit);
                    }
                    self.scripts = self
                        .scripts
                        .saturating_sub((observation == Observation::Ran).into());
                    self.show(&Event::Seen(&observation), setting, findings);
                }
            }
        }
        Role::ALL
            .into_iter()
            .for_each(|role| self.look_at(role, setting, findings));
        Ok(())
    }

    fn decode(&mut self, route: Route, reader: Role, bytes: &[u8]) -> Result<Message, Fault> {
        let message = match (route, reader == Role::Game) {
            (Route::Net, true) => Message::FromNet(decode_exactly(bytes)?),
            (Route::Net, false) => Message::ToNet(decode_exactly(bytes)?),
            (Route::Render, true) => Message::Input(decode_exactly(bytes)?),
            (Route::Render, false) => Message::ToRender(decode_exactly(bytes)?),
            (Route::Audio, true) => Message::FromAudio(decode_exactly(bytes)?),
            (Route::Fetch, _) => return Err(Fault::Undecodable("a scenario has no web".into())),
            (Route::Guest(..), _) => return Err(Fault::Undecodable("a guest has no tap".into())),
            (Route::Audio, false) => Message::ToAudio(decode_exactly(bytes)?),
        };
        match &message {
            Message::FromNet(message) => self.view.decoded.take_in(message),
            Message::ToRender(message) => self.view.rendered.take_in(message),
            _ => {}
        }
        Ok(message)
    }

    fn look_at(&mut self, role: Role, setting: &Setting, findings: &mut Findings) {
        let vitals = self.game.vitals(role);
        let known = self.known.insert(role, (vitals.pid, vitals.restarts));
        let (pid, restarts) = known.unwrap_or_default();
        for _ in restarts..vitals.restarts {
            let was_attacked =
                self.attacks.contains(&role) || self.is_exposed && role == Role::Game;
            self.show(&Event::Restarted { role, was_attacked }, setting, findings);
        }
        if pid.is_some() && pid != vitals.pid {
            self.attacks.retain(|&attacked| attacked != role);
            if role == Role::Game {
                self.view.audit = Audit::default();
                self.give_up_scripts(setting, findings);
            }
            self.show(&Event::Replaced(role), setting, findings);
        }
    }

    /// Returns the processes that it had.
    pub fn leave(mut self, setting: &Setting, findings: &mut Findings) -> Vec<(Role, i32)> {
        self.give_up_scripts(setting, findings);
        let pid = |role| Some((role, self.game.vitals(role).pid?));
        let processes = Role::ALL.into_iter().filter_map(pid).collect();
        blame(
            &self.name,
            self.is_exposed,
            self.game.stop(),
            setting,
            findings,
        );
        processes
    }
}

fn blame(
    name: &str,
    is_exposed: bool,
    lua_errors: Vec<String>,
    setting: &Setting,
    findings: &mut Findings,
) {
    if !is_exposed && !setting.scenario.allow_lua_errors {
        for error in lua_errors {
            findings.error(name, setting.tick, format!("Lua: {error}"));
        }
    }
}
