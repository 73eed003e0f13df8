//! Acts on what workers say. A report counts only from the role whose business it is.

use std::io::Write;

use shm_protocol::control::{Connection, Report, Severity, clip};
use shm_protocol::join::Stage;
use shm_protocol::setup::Role::{self, Game, Net, Practice, Render};
use tier::privilege::Origin;

use crate::allowance::Traffic;
use crate::console::Statement;
use crate::log::printable;
use crate::main_loop::Broker;
use crate::status::LuaError;

/// The most errors or stopped scripts that the status keeps.
pub const LIST_LIMIT: usize = 1000;
fn origin_of(role: Role) -> Option<Origin> {
    match role {
        Render => Some(Origin::Window),
        Net => Some(Origin::Server),
        Game => Some(Origin::GameRealm),
        _ => None,
    }
}

impl Broker {
    pub fn on_report(&mut self, role: Role, report: Report) {
        let worker = self.guests.name(role);
        match (role, report) {
            (Game, Report::Print(text)) if self.launch.script.is_some() => {
                let _ = writeln!(std::io::stdout(), "{}", printable(&text));
            }
            (_, Report::Log(..) | Report::Print(_))
                if !self.allowances.take(role, Traffic::Text) => {}
            (_, Report::Line(_) | Report::Command(_) | Report::Menu(_))
                if !self.allowances.take(role, Traffic::Commands) => {}
            (_, Report::LuaError { .. } | Report::Connection(_) | Report::Guest(..))
                if !self.allowances.take(role, Traffic::News) => {}
            (_, Report::Browser(_)) if !self.allowances.take(role, Traffic::Commands) => {}
            (_, Report::Log(Severity::Error, text)) => tracing::error!(%worker, "{}", clip(text)),
            (_, Report::Log(Severity::Warning, text)) => tracing::warn!(%worker, "{}", clip(text)),
            (_, Report::Log(Severity::Info, text) | Report::Print(text)) => {
                tracing::info!(%worker, "{}", clip(text));
            }
            (_, Report::Line(text)) if let Some(origin) = origin_of(role) => {
                let text = clip(text);
                let mut actions = self.console.run_line(&text, origin);
                if role == Render {
                    self.record_line(&text, |it| it.perform(actions));
                } else {
                    if role == Net && self.session.world.is_none() {
                        actions = self.session.early_commands.hold(actions);
                    }
                    self.perform(actions);
                }
            }
            (_, Report::Command(words)) if let Some(origin) = origin_of(role) => {
                let actions = self.console.run(Statement::from_words(words), origin);
                self.perform(actions);
            }
            (_, Report::Device(device)) => self.workers.slot_mut(role).device = Some(device),
            (_, Report::Deed(commands, deed)) => self.on_deed(role, commands, deed),
            (_, Report::Disable(id, reason)) => self.on_disabled(role, id, &clip(reason)),
            (_, Report::PeerFault(route, epoch, fault)) => {
                self.workers.accuse(role, route, epoch, &clip(fault));
            }
            (Render, Report::Key(key, down)) => {
                self.gate.edge(key, down, self.workers.clock.now());
                self.run_binds();
            }
            (Game, Report::Verdict(key, verdict)) => {
                self.gate.verdict(key, verdict, self.workers.clock.now());
                self.run_binds();
            }
            (Render, Report::Menu(request)) => self.on_menu(request),
            (Render, Report::ConsoleKey(key)) => {
                let actions = [true, false].map(|down| self.console.key(key, down));
                actions.into_iter().for_each(|it| self.perform(it));
            }
            (Render, Report::ScreenshotWritten(result)) => {
                if let Some(screenshot) = self.screenshots.answered() {
                    self.on_screenshot(screenshot, result.map_err(clip));
                }
            }
            (_, Report::Download(report)) => self.on_download_report(role, report),
            (Render, Report::Browser(request)) => self.on_browser(request),
            (Net, Report::Connection(connection)) => self.on_connection(connection),
            (Net, Report::Finding(finding)) => self.on_finding(finding),
            (Net, Report::WantTicket(server)) => self.on_challenge(server),
            (Net, Report::Playback(playback)) => self.on_playback(playback),
            (Practice, Report::Players(players)) => self.session.server_players = players,
            (Game, Report::Guest(id, guest)) => self.invite(id, guest),
            (Game, report) => self.on_realm_report(report, &worker),
            (Role::Guest(id), report) => self.on_guest_report(id, report),
            _ => {}
        }
    }

    /// Runs those of the keys that no longer wait for the game realm.
    pub fn run_binds(&mut self) {
        while let Some((key, down)) = self.gate.next(
            self.workers.clock.now(),
            self.session.world.is_some(),
            |key| self.console.binds.is_vital(key),
        ) {
            let actions = self.console.key(key, down);
            self.perform(actions);
        }
    }

    /// From a worker that was asked to quit. It no longer speaks for a session, but is heard out.
    pub fn on_parting_report(&mut self, role: Role, report: Report, game_is_over: bool) {
        match report {
            Report::Log(..) | Report::Print(_) | Report::LuaError { .. } => {
                self.on_report(role, report)
            }
            // Scripts save their convars as they shut down.
            Report::Command(_) if game_is_over => self.on_report(role, report),
            _ => {}
        }
    }

    fn on_connection(&mut self, connection: Connection) {
        self.follow_errand(&connection);
        match &connection {
            Connection::Joining(Stage::NextMap) => self.session.early_commands = Default::default(),
            Connection::Joining(_) => {}
            Connection::Joined { map } => {
                tracing::info!("joined the server, on {}", clip(map.clone()));
                self.remember_server();
            }
            Connection::Closed(reason) if self.session.recording.is_some() => {
                return self.abandon_session(clip(format!("cannot replay the file: {reason}")));
            }
            Connection::Closed(reason) if self.launch.frames.is_some() => {
                self.quit(Err(format!("disconnected: {reason}")));
            }
            Connection::Closed(reason) => {
                self.notify(format!(
                    "Disconnected: {reason}. The retry command joins again."
                ));
            }
        }
        self.session.connection = Some(connection);
    }

    pub fn on_realm_report(&mut self, report: Report, worker: &str) {
        let session = &mut self.session;
        match report {
            Report::World(world) => {
                session.entered |= world.is_some();
                let was_outside = std::mem::replace(&mut session.world, world).is_none();
                if session.world.is_some() {
                    let actions = session.early_commands.release(&mut self.console);
                    self.perform(actions);
                    if was_outside {
                        self.preprocess_lua();
                    }
                }
                if self.session.entered {
                    let statements = std::mem::take(&mut self.deferred);
                    let actions = self.console.run(statements, Origin::Player);
                    self.perform(actions);
                }
            }
            Report::LuaError { file, message } => {
                let error = LuaError {
                    file: clip(file),
                    message: clip(message),
                };
                tracing::error!(%worker, "{}", error.message);
                if session.lua_errors.len() < LIST_LIMIT && !session.lua_errors.contains(&error) {
                    session.lua_errors.push(error);
                }
            }
            Report::MissingApi(name) if session.missing_api.len() < LIST_LIMIT => {
                let name = clip(name);
                if session.missing_api.insert(name.clone()) {
                    tracing::warn!(%worker, "a script called {name}, which is not implemented");
                }
            }
            Report::CreateConVar {
                name,
                default,
                help,
                flags,
            } => {
                let actions = self.console.create_convar(&name, &default, &help, flags);
                self.perform(actions);
            }
            Report::WantFetch => self.fetch_for_scripts(),
            Report::AddCommand { name, help } => {
                self.guests.commands.remove(&name.to_lowercase());
                let actions = self.console.add_command(&name, &help);
                self.perform(actions);
            }
            Report::Finished(Ok(())) if self.launch.frames.is_some() => self.quit(Ok(())),
            Report::Finished(Err(reason)) => self.abandon_session(clip(reason)),
            _ => {}
        }
    }
}
