//! Carries out the console commands that reach beyond the console.

use std::path::Path;
use std::time::SystemTime;

use nix::sys::signal::Signal;
use serde_json::json;
use shm_protocol::control::Order;
use shm_protocol::setup::{PracticeScene, Role};
use tier::privilege::Origin;

use crate::Target;
use crate::console::{Action, Statement, Task, resolve};
use crate::ctl::{Caller, Reply, Request};
use crate::main_loop::Broker;
use crate::screenshot::Purpose;
use crate::supervisor::Death;

/// What the built-in server answers, besides those in the table of commands.
#[rustfmt::skip]
const PRACTICE_COMMANDS: [&str; 15] = [
    "gm_giveswep", "gm_spawn", "gm_spawnsent", "gm_spawnswep", "gm_spawnvehicle", "gmod_admin_cleanup", "gmod_cleanup",
    "gmod_spawnnpc", "gmod_tool", "gmod_undo", "gmod_undonum", "practice_create", "practice_remove", "practice_set",
    "undo",
];

impl Broker {
    /// For commands whose results go to the log, and so to the window's console.
    pub fn perform(&mut self, actions: Vec<Action>) {
        let reply = self.perform_in(actions, None);
        reply
            .output
            .iter()
            .for_each(|line| tracing::info!("{line}"));
        reply
            .errors
            .iter()
            .for_each(|line| tracing::warn!("{line}"));
    }

    pub fn serve(&mut self, request: Request, caller: Caller) {
        let (actions, line) = match request.words.as_slice() {
            [line] => (self.console.run_line(line, Origin::Player), line.clone()),
            words => {
                let statement = Statement::from_words(words.to_vec());
                let line = statement.as_ref().map(Statement::line).unwrap_or_default();
                (self.console.run(statement, Origin::Player), line)
            }
        };
        let (waiting, browsing) = (self.screenshots.waiting(), self.browser.waiting());
        let reply = self.record_line(&line, |it| it.perform_in(actions, Some(&request.folder)));
        let asked_for_one = self.screenshots.waiting() > waiting;
        match self.screenshots.newest() {
            Some(shot) if asked_for_one && matches!(shot.purpose, Purpose::Console) => {
                shot.purpose = Purpose::Caller(caller, reply);
            }
            _ if self.browser.waiting() > browsing => self.browser.keep(caller, reply),
            _ => {
                if let Some((caller, reply)) = self.keep_for_recording(caller, reply) {
                    self.answer(caller, &reply);
                }
            }
        }
    }

    pub fn answer(&mut self, caller: Caller, reply: &Reply) {
        // So that what the caller was told is set is also on disk.
        self.save_configuration();
        if let Some(ctl) = &mut self.ctl {
            ctl.reply(caller, reply);
        }
    }

    /// `folder` is the working folder of a `ctl` caller.
    pub fn perform_in(&mut self, actions: Vec<Action>, folder: Option<&Path>) -> Reply {
        let mut reply = Reply::default();
        for action in actions {
            if let Err(error) = self.perform_one(action, folder, &mut reply) {
                reply.errors.push(error);
            }
        }
        reply
    }

    fn perform_one(
        &mut self,
        action: Action,
        folder: Option<&Path>,
        reply: &mut Reply,
    ) -> Result<(), String> {
        match action {
            Action::Print(line) => reply.output.push(line),
            Action::Fail(reason) => return Err(reason),
            Action::Screenshot(statement, origin) => {
                let now = SystemTime::UNIX_EPOCH
                    .elapsed()
                    .unwrap_or_default()
                    .as_millis();
                let named = statement.arguments.first();
                let name = named.cloned().unwrap_or(format!("{now}.png"));
                let folder = folder.filter(|_| named.is_some() && origin == Origin::Player);
                let mut path = resolve(
                    &name,
                    folder.unwrap_or(&self.launch.folders.screenshots),
                    origin,
                )?;
                if path.extension().is_none() {
                    path.set_extension("png");
                }
                self.screenshots.request(Some(path), Purpose::Console)?;
            }
            Action::Record(statement, origin) => {
                reply.output.push(self.record(&statement, origin, folder)?)
            }
            Action::Task(task, statement) => self.perform_task(task, statement, folder, reply)?,
            Action::ToRealm(statement) => match self.guests.commands.get(&statement.name) {
                Some(&id) => {
                    (self.workers).send(Role::Guest(id), &Order::Command(statement.words()))
                }
                None => self.command_realm(statement.words())?,
            },
            Action::ToServer(statement) => self.command_server(&statement)?,
            // Servers set many convars that mean nothing here.
            Action::Unknown(statement, Origin::Server) => {
                tracing::debug!("ignored {}", statement.name)
            }
            Action::Unknown(statement, origin) if self.is_for_server(&statement.name, origin) => {
                self.command_server(&statement)?;
            }
            Action::Unknown(statement, _) => {
                return Err(format!(
                    "unknown command \"{}\"; try help, or find TEXT",
                    statement.name
                ));
            }
            Action::ConVarChanged(name) => self.share_convar(&name),
            Action::BindChanged(key) => {
                let command = self
                    .console
                    .binds
                    .commands
                    .get(&key)
                    .cloned()
                    .unwrap_or_default();
                let order = Order::Bind(key, command);
                for role in Role::guests().chain([Role::Game, Role::Render]) {
                    self.workers.send(role, &order);
                }
            }
            Action::NewName(name) => self
                .workers
                .send(Role::Render, &Order::Completions(vec![name])),
        }
        Ok(())
    }

    fn perform_task(
        &mut self,
        task: Task,
        statement: Statement,
        folder: Option<&Path>,
        reply: &mut Reply,
    ) -> Result<(), String> {
        let argument = statement.arguments.first().cloned();
        let first = argument.clone().unwrap_or_default();
        match task {
            Task::Browse => reply.output.extend(self.browse(&statement)?),
            Task::Clear => {
                self.scrollback.clear();
                self.workers.send(Role::Render, &Order::ClearConsole);
            }
            Task::LoseDevice => self.workers.send(Role::Render, &Order::LoseDevice),
            Task::DumpTextures => self.workers.send(Role::Render, &Order::DumpTextures(first)),
            Task::Input => {
                for stimulus in crate::input::stimuli(&statement.name, &statement.arguments)? {
                    let probe = shm_protocol::observation::Probe::Input(stimulus);
                    self.send_or_hold(Role::Render, Order::Probe(probe));
                }
            }
            Task::ToggleConsole => self.workers.send(Role::Render, &Order::ToggleConsole),
            Task::Microphone(open) => self.workers.send(Role::Audio, &Order::Microphone(open)),
            Task::Cmd => {
                let inner = Statement::from_words(statement.arguments);
                inner.map_or(Ok(()), |inner| self.command_server(&inner))?;
            }
            Task::Connect => self.play(Target::Server(first))?,
            Task::Disconnect => self.play(Target::Nothing)?,
            Task::GetPos => {
                let world = self
                    .session
                    .world
                    .as_ref()
                    .ok_or("getpos needs a map or a server")?;
                let spaced = |v: glam::Vec3| format!("{:.2} {:.2} {:.2}", v.x, v.y, v.z);
                reply.output.push(format!(
                    "setpos {}; setang {}",
                    spaced(world.position),
                    spaced(world.angles)
                ));
            }
            Task::Map => self.play(Target::Map(first))?,
            Task::Menu => self.open_menu(argument.as_deref())?,
            Task::Practice => {
                let scene = self.launch.practice.clone();
                let map = argument.unwrap_or(scene.map);
                self.play(Target::Practice(PracticeScene { map, ..scene }))?;
            }
            Task::Replay => self.replay(&first, folder)?,
            Task::SteerReplay => self.steer_replay(&statement)?,
            Task::Retry => self.play(self.last_target.clone())?,
            Task::LuaRun => {
                if self.session.is_remote() && self.console.variables.number("sv_allowcslua") == 0.0
                {
                    return Err("this server does not allow lua_run_cl (sv_allowcslua is 0)".into());
                }
                self.command_realm(vec![statement.name, statement.rest])?;
            }
            Task::MountArchive => self.mount_archive(statement.rest.trim_matches('"'))?,
            Task::Quarantine => {
                let entries: Vec<_> = self.quarantine.entries().collect();
                reply.output.push(format!(
                    "{} quarantined for {}",
                    entries.len(),
                    self.quarantine.scope
                ));
                reply.output.extend(
                    entries
                        .iter()
                        .map(|entry| format!("{}: {}", entry.name, entry.reason)),
                );
                reply.data = Some(json!(entries));
            }
            Task::QuarantineClear => {
                let released = self.quarantine.clear(&first);
                self.workers
                    .broadcast(&Order::Quarantine(self.quarantine.hashes()));
                reply
                    .output
                    .push(format!("released {released}; retry loads them again"));
            }
            Task::Isolate(is_wanted) => reply.output.extend(self.isolate(&statement, is_wanted)?),
            Task::Quit => self.quit(Ok(())),
            Task::Status => {
                let status = self.status();
                reply.output.extend(status.lines());
                reply.data = Some(json!(status));
            }
            Task::Workers => {
                let status = self.status();
                reply.output.extend(status.worker_lines());
                reply.data = Some(json!(status.workers));
            }
            Task::WorkerKill => {
                let process = self.workers.process(self.worker_named(&first)?);
                process
                    .ok_or(format!("{first} is not running"))?
                    .condemn(Death::Killed(Signal::SIGKILL));
            }
            Task::WorkerRestart => {
                let role = self.worker_named(&first)?;
                self.workers.replace(role);
                self.workers
                    .count_restart(role, "restarted by the player".into());
                self.forget(role);
                reply
                    .output
                    .push(format!("restarting {}", self.guests.name(role)));
            }
        }
        Ok(())
    }

    fn worker_named(&self, name: &str) -> Result<Role, String> {
        let wanted = |role: &Role| self.workers.is_wanted(*role);
        let guest = Role::guests()
            .filter(wanted)
            .find(|&it| self.guests.name(it) == name);
        guest
            .or(Role::from_name(name))
            .filter(wanted)
            .ok_or_else(|| {
                let names =
                    Vec::from_iter(Role::every().filter(wanted).map(|it| self.guests.name(it)));
                format!("there is no worker {name}; there are {}", names.join(", "))
            })
    }

    fn command_realm(&mut self, words: Vec<String>) -> Result<(), String> {
        if self.session.target == Target::Nothing {
            return Err(format!("{} needs a map or a server", words[0]));
        }
        self.send_or_hold(Role::Game, Order::Command(words));
        Ok(())
    }

    fn command_server(&mut self, statement: &Statement) -> Result<(), String> {
        if self.session.server_address().is_none() {
            return Err(format!("{} needs a server", statement.name));
        }
        self.send_or_hold(Role::Net, Order::ToServer(statement.for_server()));
        Ok(())
    }

    /// Whether a command that the client does not know is passed on. The player is told at once of
    /// one that the built-in server does not know either.
    fn is_for_server(&self, name: &str, origin: Origin) -> bool {
        let is_known = PRACTICE_COMMANDS.contains(&name) || origin == Origin::GameRealm;
        let has_server = self.session.server_address().is_some();
        origin != Origin::Chip && (self.session.is_remote() || has_server && is_known)
    }
}
