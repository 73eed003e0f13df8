//! The broker's side of the menu: it tells the window how things stand, and does what that asks.

mod demos;
mod health;
mod install;

use serde::Serialize;
use shm_protocol::control::{Connection, Order, clip};
use shm_protocol::menu::{Ending, Game, News, Page, Request, Shown, State, Steam};
use shm_protocol::setup::Role;
use tier::privilege::Origin;

use crate::Target;
use crate::console::Statement;
use crate::log::printable;
use crate::main_loop::Broker;
pub use install::Planner;

#[derive(Default)]
pub struct Menu {
    pub planner: Option<Planner>,
    mounting: Option<install::Mounting>,
    watch: health::Watch,
    shown: Shown,
    sessions: u32,
    /// The server whose name is being looked up, or was last.
    pub sought: String,
    /// A server and its password, until that game begins. The present server must not get it.
    password: Option<(Target, String)>,
    /// The same, once it has begun. It stands in for the `password` convar, for that server alone.
    password_in_use: Option<(Target, String)>,
    /// Why the last game could not begin or go on, where no connection says so.
    ending: Option<Ending>,
    /// The state, Steam and the isolated addons, as the window last heard of them.
    told: [Option<News>; 3],
}

/// The `menu` of the status object.
#[derive(Serialize)]
pub struct MenuStatus {
    page: &'static str,
    focus: Option<String>,
    focus_at: Option<[u32; 2]>,
}

impl Menu {
    /// `None` while it is closed.
    pub fn page(&self) -> Option<Page> {
        self.shown.page
    }

    pub fn status(&self) -> Option<MenuStatus> {
        let (focus, focus_at) = self.shown.focus.clone().unzip();
        Some(MenuStatus {
            page: self.page()?.name(),
            focus: focus.map(clip),
            focus_at,
        })
    }

    pub fn begin_session(&mut self) {
        (self.sessions, self.ending) = (self.sessions.wrapping_add(1), None);
    }

    /// As a game begins.
    pub fn take_up_password(&mut self, target: &Target) {
        if let Some(typed) = self.password.take().filter(|it| it.0 == *target) {
            self.password_in_use = Some(typed);
        }
    }

    pub fn password_for(&self, target: &Target) -> Option<&str> {
        let (server, password) = self.password_in_use.as_ref()?;
        (server == target).then_some(password.as_str())
    }

    pub fn forget_password(&mut self) {
        self.password_in_use = None;
    }

    pub fn forget_window(&mut self) {
        (self.shown, self.told) = Default::default();
    }
}

impl Broker {
    fn tell_menu(&mut self, news: News) {
        self.send_or_hold(Role::Render, Order::Menu(news));
    }

    /// Runs the `menu` command.
    pub fn open_menu(&mut self, name: Option<&str>) -> Result<(), String> {
        let name = name.unwrap_or(Page::Home.name());
        let page = Page::ALL.into_iter().find(|page| page.name() == name);
        let names = Page::ALL.map(Page::name).join(", ");
        self.tell_menu(News::Open(page.ok_or(format!("the pages are {names}"))?));
        Ok(())
    }

    /// Tells the player why there is no game: in the menu, or over the game that goes on.
    pub fn explain_failure(&mut self, text: String, address: Option<String>) {
        if self.session.target == Target::Nothing || self.session.is_over() {
            self.menu.ending = Some(Ending {
                cause: None,
                text: clip(text.clone()),
                address,
            });
        }
        self.notify(text);
    }

    /// Once a turn.
    pub fn tend_menu(&mut self) {
        self.finish_mounting();
        if self.workers.process(Role::Render).is_none() {
            return;
        }
        let steam = self.steam.status();
        let current = [
            News::State(self.menu_state()),
            News::Steam(match (steam.persona, steam.problem) {
                (Some(persona), _) => Steam::Running(persona),
                (None, Some(problem)) => Steam::Absent(clip(problem)),
                (None, None) => Steam::Unknown,
            }),
            News::Isolated(self.isolation.addons().map(String::from).collect()),
        ];
        for (news, told) in current.into_iter().zip(&mut self.menu.told) {
            if told.as_ref() != Some(&news) {
                *told = Some(news.clone());
                self.workers.send(Role::Render, &Order::Menu(news));
            }
        }
        if self.menu.page() == Some(Page::Workers) {
            self.report_health();
        }
    }

    fn menu_state(&self) -> State {
        let last_part = |path: &str| path.rsplit('/').next().unwrap_or_default().to_owned();
        let game = match &self.session.target {
            Target::Nothing => Game::Nothing,
            Target::Practice(_) => Game::Practice,
            Target::Server(address) => Game::Other(clip(address.clone())),
            Target::Map(path) | Target::Model(path, _) => Game::Other(clip(last_part(path))),
            Target::Replay(path) => Game::Other(clip(last_part(&path.to_string_lossy()))),
        };
        let closed = match &self.session.connection {
            Some(Connection::Closed(failure)) => Some(Ending {
                cause: Some(failure.cause),
                text: clip(failure.text.clone()),
                address: match &self.session.target {
                    Target::Server(address) => Some(clip(address.clone())),
                    _ => None,
                },
            }),
            _ => None,
        };
        State {
            session: self.menu.sessions,
            game,
            looking_up: (self.next_session.as_ref()).map(|_| clip(self.menu.sought.clone())),
            ending: self.menu.ending.clone().or(closed),
            has_default_keys: self.console.has_default_keys(),
        }
    }

    pub fn on_menu(&mut self, request: Request) {
        match request {
            Request::Shown(shown) => {
                let before = std::mem::replace(&mut self.menu.shown, shown).page;
                if self.menu.page() != Some(Page::Servers) {
                    self.browser.leave();
                }
                if before != self.menu.page() && self.menu.page() == Some(Page::Demos) {
                    self.tell_menu(News::Demos(self.demos()));
                }
            }
            Request::Practice(None) => self.start_for_menu(&["practice"], None),
            Request::Practice(Some(map)) => self.start_for_menu(&["practice", &map], None),
            Request::Map(map) => self.start_for_menu(&["map", &map], None),
            Request::Connect { address, password } => {
                let password = clip(password.replace(char::is_control, " "));
                self.menu.password = Some((Target::Server(address.clone()), password));
                self.start_for_menu(&["connect", &address], Some(clip(address.clone())));
            }
            Request::Replay { name, is_installs } => {
                if let Err(error) = self.replay_from_menu(&name, is_installs) {
                    self.explain_failure(error, None);
                }
            }
            Request::Retry => self.start_for_menu(&["retry"], None),
            Request::Disconnect => self.run_for_menu(&["disconnect"]),
            Request::Quit => self.run_for_menu(&["quit"]),
            Request::Set(name, value) => self.run_for_menu(&["seta", &name, &value]),
            Request::Bind(key, command) => self.run_for_menu(&["bind", key.name(), &command]),
            Request::DefaultBinds => {
                for (key, command) in self.console.departures_from_default_keys() {
                    self.run_for_menu(&["bind", key.name(), &command]);
                }
            }
            Request::Isolate(addon, true) => self.run_for_menu(&["addon_isolate", &addon]),
            Request::Isolate(addon, false) => self.run_for_menu(&["addon_rejoin", &addon]),
            Request::Restart(role) => {
                self.run_for_menu(&["worker_restart", &self.guests.name(role)]);
            }
            Request::Release { scope, sha256 } => self.release(&scope, &sha256),
            Request::ChooseInstall(folder) => self.choose_install(folder),
            Request::CheckSteam => self.look_for_steam(),
        }
    }

    fn run_for_menu(&mut self, words: &[&str]) {
        for error in self.run_words(words) {
            self.notify(error);
        }
    }

    fn start_for_menu(&mut self, words: &[&str], address: Option<String>) {
        for error in self.run_words(words) {
            self.explain_failure(error, address.clone());
        }
    }

    /// The words are never parsed. Returns the errors.
    fn run_words(&mut self, words: &[&str]) -> Vec<String> {
        let statement = Statement::from_words(words.iter().map(|&it| clip(it.into())).collect());
        let line = statement.as_ref().map(Statement::line).unwrap_or_default();
        let line = line.replace(char::is_control, " ");
        let actions = self.console.run(statement, Origin::Window);
        let reply = self.record_line(&line, |it| it.perform_in(actions, None));
        (reply.output.iter()).for_each(|line| tracing::info!("{}", printable(line)));
        reply.errors
    }
}

#[cfg(test)]
mod tests {
    use super::{Menu, Target};

    #[test]
    fn a_typed_password_is_for_its_own_server_alone() {
        let [own, other] = ["127.0.0.1:1", "127.0.0.1:2"].map(|it| Target::Server(it.into()));
        let mut menu = Menu {
            password: Some((own.clone(), "sesame".into())),
            ..Menu::default()
        };
        for target in [&own, &own, &other] {
            menu.take_up_password(target);
            assert_eq!(menu.password_for(&own), Some("sesame"));
            assert_eq!(menu.password_for(&other), None);
        }
        menu.forget_password();
        assert_eq!(menu.password_for(&own), None);
    }
}
