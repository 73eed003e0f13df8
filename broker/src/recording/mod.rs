//! `scenario_record` and `scenario_stop`: a practice game, written down as a scenario.

mod take;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use scenario::{Operation, Scenario, Step};
use shm_protocol::control::{Order, clip};
use shm_protocol::observation::{Deed, Probe, Scrutiny, Stage};
use shm_protocol::setup::{PracticeScene, Role};
use tier::convars::Flags;
use tier::privilege::Origin;

use crate::console::{self, Statement, resolve};
use crate::ctl::{Caller, Reply};
use crate::main_loop::Broker;
use crate::{Target, stored};
use take::Take;

const DEFAULT_FILE: &str = "recording.json";
/// For the practice server to say how the game stands.
const STOP_DEADLINE: Duration = Duration::from_secs(30);
/// Commands that change nothing in the game, or would do harm in a replay.
#[rustfmt::skip]
const UNRECORDED: [&str; 14] = [
    "clear", "connect", "exit", "find", "getpos", "help", "quarantine", "quit", "scenario_record", "scenario_stop", "screenshot",
    "status", "toggleconsole", "workers",
];

pub struct Recording {
    path: PathBuf,
    take: Take,
    /// When `scenario_stop` was given, and the server's answer.
    stopped: Option<(Instant, Option<Stage>)>,
    /// Why the replay will not end where the game did.
    flaw: Option<&'static str>,
    /// Whether a `ctl` caller's command is not over yet, and that caller.
    wants_caller: bool,
    caller: Option<(Caller, Reply)>,
}

fn is_recorded(statement: &Statement) -> bool {
    !UNRECORDED.contains(&statement.name.as_str())
}

/// What is recorded of a line, if anything is.
fn recordable(line: &str) -> Option<String> {
    let statements = console::parse(line);
    if statements.iter().all(is_recorded) {
        return Some(line.to_owned());
    }
    let kept: Vec<_> = statements
        .iter()
        .filter(|it| is_recorded(it))
        .map(Statement::line)
        .collect();
    (!kept.is_empty()).then(|| kept.join("; "))
}

/// A line that failed in the game may fail in the replay.
fn typed(line: String) -> Operation {
    Operation::Console {
        line,
        may_fail: true,
    }
}

impl Broker {
    /// `folder` is the working folder of a `ctl` caller.
    pub fn record(
        &mut self,
        statement: &Statement,
        origin: Origin,
        folder: Option<&Path>,
    ) -> Result<String, String> {
        let (name, fixed) = (
            statement.arguments.first(),
            self.launch.folders.screenshots.with_file_name("scenarios"),
        );
        let folder = folder.filter(|_| name.is_some() && origin == Origin::Player);
        let mut path = resolve(
            name.map_or(DEFAULT_FILE, String::as_str),
            folder.unwrap_or(&fixed),
            origin,
        )?;
        if path.extension().is_none() {
            path.set_extension("json");
        }
        if name.is_some() || statement.name == "scenario_record" {
            stored::draft(&path)
                .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
        }
        if statement.name == "scenario_stop" {
            let recording = self
                .recording
                .as_mut()
                .ok_or("nothing is being recorded; see scenario_record")?;
            if name.is_some() {
                recording.path = path;
            }
            (recording.stopped, recording.wants_caller) = (Some((Instant::now(), None)), true);
            self.workers
                .send(Role::Practice, &Order::Probe(Probe::Mark));
            return Ok("the recording is over".into());
        }
        let Target::Practice(scene) = self.session.target.clone() else {
            return Err(
                "only a practice game can be recorded; the practice command starts one".into(),
            );
        };
        if self.recording.is_some() {
            return Err("a recording is under way; scenario_stop ends it".into());
        }
        let take = Take::new(self.opening(&scene));
        // A replay needs a known start.
        self.play(Target::Practice(scene))?;
        self.scrutiny = Scrutiny::Recording;
        self.recording = Some(Recording {
            path,
            take,
            stopped: None,
            flaw: None,
            wants_caller: true,
            caller: None,
        });
        Ok("the game starts over, and is recorded until scenario_stop".into())
    }

    /// A scenario that starts as a new game would now.
    fn opening(&self, scene: &PracticeScene) -> Scenario {
        let mut scenario = Scenario::new(self.seed, &scene.map, 0);
        (scenario.bots, scenario.props, scenario.constraints) =
            (scene.bots, scene.props, scene.constraints);
        (scenario.size, scenario.allow_lua_errors) = (self.launch.size, true);
        for (name, variable) in self.console.variables.iter() {
            if variable.value() != variable.default
                && !variable.flags.contains(Flags::PRIVATE)
                && console::check_convar(name, variable.value()).is_ok()
            {
                scenario
                    .convars
                    .insert(name.into(), variable.value().into());
            }
        }
        let lines = self.console.binds_and_aliases().into_iter();
        scenario.timeline = lines.map(|line| Step::at(None, typed(line))).collect();
        scenario
    }

    /// Notes a line of the player's while `perform` carries it out. The realm gets all of it between
    /// two user commands, as it will in the replay.
    pub fn record_line<T>(&mut self, line: &str, perform: impl FnOnce(&mut Self) -> T) -> T {
        let Some(recording) = &mut self.recording else {
            return perform(self);
        };
        let Some(line) = recordable(line) else {
            return perform(self);
        };
        if console::parse(&line).iter().any(|it| it.name == "exec") {
            recording.flaw = Some("the replay will lack the file that exec ran");
        }
        recording.take.lines.push_back(clip(line));
        self.send_or_hold(Role::Game, Order::Probe(Probe::Gather));
        let outcome = perform(self);
        self.send_or_hold(Role::Game, Order::Probe(Probe::Mark));
        outcome
    }

    pub fn on_deed(&mut self, role: Role, commands: u32, deed: Deed) {
        let Some(Recording {
            take,
            stopped,
            flaw,
            ..
        }) = &mut self.recording
        else {
            return;
        };
        let binds = &self.console.binds.commands;
        match (role, deed) {
            (Role::Practice, Deed::Stage(stage)) if let Some((_, answer)) = stopped => {
                *flaw = flaw.or((stage.spawn_count > 1).then_some("the map changed"));
                *answer = Some(stage);
            }
            _ if take.is_full() => *flaw = Some("it grew too long"),
            (Role::Game, Deed::Key(key, true))
                if binds.get(&key).is_some_and(|it| recordable(it).is_none()) => {}
            (Role::Game, Deed::Key(key, down)) => take.key(commands, key, down),
            (Role::Game, Deed::ReleaseAll) => take.release_all(commands),
            (Role::Game, Deed::Aim(angles)) if angles.is_finite() => {
                let [pitch, yaw, roll] = angles.to_array();
                take.add(
                    commands,
                    Operation::Aim {
                        pitch,
                        yaw,
                        roll,
                        hold: true,
                    },
                );
            }
            (Role::Game, Deed::Mark) if let Some(line) = take.lines.pop_front() => {
                take.add(commands, typed(line));
            }
            (Role::Practice, Deed::ServerLine(line)) => {
                take.add(
                    0,
                    Operation::Pace {
                        line: clip(line),
                        after: commands,
                    },
                );
            }
            _ => {}
        }
    }

    /// Keeps a `ctl` caller waiting if its command began or ended a recording. Else hands it back.
    pub fn keep_for_recording(&mut self, caller: Caller, reply: Reply) -> Option<(Caller, Reply)> {
        match self
            .recording
            .as_mut()
            .filter(|recording| recording.wants_caller)
        {
            Some(recording) => {
                recording.wants_caller = false;
                recording.caller.replace((caller, reply))
            }
            None => Some((caller, reply)),
        }
    }

    /// At the start of each turn, so that all that the realm said before the server did is in.
    pub fn tend_recording(&mut self) {
        let Some(recording) = &mut self.recording else {
            return;
        };
        recording.wants_caller = false;
        match &recording.stopped {
            Some((_, Some(_))) => self.end_recording(None),
            Some((at, None)) if at.elapsed() > STOP_DEADLINE => {
                self.end_recording(Some("the server did not answer"))
            }
            None if self.session.entered
                && let Some((caller, reply)) = recording.caller.take() =>
            {
                self.answer(caller, &reply);
            }
            _ => {}
        }
    }

    /// Writes what has been recorded, if anything has. With a `flaw` the game did not end in order.
    pub fn end_recording(&mut self, flaw: Option<&'static str>) {
        let Some(Recording {
            path,
            take,
            stopped,
            flaw: earlier,
            caller,
            ..
        }) = self.recording.take()
        else {
            return;
        };
        self.scrutiny = Scrutiny::None;
        let (flaw, shown) = (earlier.or(flaw), path.display());
        let scenario = take.finish(stopped.and_then(|it| it.1).filter(|_| flaw.is_none()));
        let text = scenario.to_text().map_err(std::io::Error::other);
        let (caller, mut reply) =
            caller.map_or((None, Reply::default()), |(it, reply)| (Some(it), reply));
        match text.and_then(|text| stored::write(&path, text.as_bytes())) {
            Ok(()) => {
                let caveat = flaw.map(|flaw| format!(", which expects no end state, since {flaw}"));
                let message = format!(
                    "wrote {} ticks to {shown}{}",
                    scenario.ticks,
                    caveat.unwrap_or_default()
                );
                tracing::info!("{message}");
                reply.output = vec![message];
            }
            Err(error) => {
                let message = format!("cannot write {shown}: {error}");
                self.notify(message.clone());
                reply.errors.push(message);
            }
        }
        caller
            .into_iter()
            .for_each(|caller| self.answer(caller, &reply));
    }
}
