//! What the player is told, and what is quarantined, when a worker dies or a script is stopped.

use shm_protocol::control::{Order, Principal, PrincipalId, clip};
use shm_protocol::menu::Recovery;
use shm_protocol::setup::{Mode, Role};

use crate::Target;
use crate::main_loop::Broker;
use crate::reports::LIST_LIMIT;
use crate::supervisor::Death;

/// Deaths in a row after which a run with a frame limit, which nobody watches, fails.
const UNATTENDED_LIMIT: u32 = 7;
/// Failed starts after which a game that has never had a window fails.
const FIRST_WINDOW_LIMIT: u32 = 3;

impl Broker {
    /// Logs a sentence and shows it over the game, waiting for a renderer if need be.
    pub fn notify(&mut self, text: String) {
        let text = clip(text);
        tracing::warn!("{text}");
        self.send_or_hold(Role::Render, Order::Notice(text));
    }

    pub fn on_death(&mut self, role: Role, death: &Death) {
        let name = self.guests.name(role);
        let culprit = self.workers.suspect(role).filter(|_| death.blames());
        let cured = culprit
            .as_ref()
            .is_some_and(|culprit| self.quarantine(role, culprit, &format!("{name} {death}")));
        self.workers.bury(role, death, cured);
        self.forget(role);
        if role == Role::Render && death.blames() {
            // A damaged or planted shader would kill the next renderer too.
            let _ = std::fs::remove_dir_all(self.launch.folders.render_cache());
        }

        let slot = self.workers.slot(role);
        let (deaths, mode) = (slot.record.deaths, slot.record.mode);
        if role == Role::Practice && !self.session.entered && matches!(death, Death::Failed(_)) {
            return self.abandon_session(death.to_string());
        }
        if role == Role::Render && !slot.ever_sealed && deaths >= FIRST_WINDOW_LIMIT {
            return self.abort(format!("the renderer cannot start: {death}"));
        }
        if self.launch.script.is_some() && role == Role::Game {
            let who = culprit.map_or("the script".into(), |culprit| culprit.name);
            return self.abort(format!("{who} was stopped: {name} {death}"));
        }
        let is_guest = matches!(role, Role::Guest(_));
        if self.launch.frames.is_some() && deaths >= UNATTENDED_LIMIT && !is_guest {
            return self.abort(format!("{name} keeps dying: {death}"));
        }
        let mut notice = format!(
            "The {name} worker ({death}) restarts {}.",
            describe(role, mode)
        );
        if let Some(culprit) = &culprit {
            notice += &format!(
                " The cause, {}, is quarantined; quarantine_clear undoes that.",
                culprit.name
            );
        }
        if role == Role::Game && self.session.is_remote() {
            let offer = "If something is missing now, rejoin: Esc, Workers, Rejoin.";
            self.send_or_hold(Role::Render, Order::Notice(offer.into()));
            notice += " The retry command rejoins, if something is missing.";
        }
        let recovery = Recovery::Restarted {
            role,
            worker: name,
            death: death.to_string(),
            culprit: culprit.map(|culprit| culprit.name),
            mode,
        };
        self.announce_recovery(notice, recovery);
    }

    /// Drops what a process that is gone had said.
    pub fn forget(&mut self, role: Role) {
        if matches!(role, Role::Net | Role::Game | Role::Practice) {
            self.end_recording(Some("a worker restarted"));
        }
        match role {
            Role::Net => self.session.connection = None,
            Role::Game => {
                self.session.world = None;
                self.dismiss_guests();
            }
            Role::Render => {
                self.menu.forget_window();
                let actions = self.console.release_keys();
                self.perform(actions);
            }
            Role::Audio | Role::Fetch | Role::Guest(_) => {}
            // The next server will not know the client.
            Role::Practice => {
                self.session.server_players.clear();
                self.workers.replace(Role::Net);
                self.forget(Role::Net);
            }
        }
    }

    /// A worker stopped a principal by itself, and lives on.
    pub fn on_disabled(&mut self, role: Role, id: PrincipalId, reason: &str) {
        let principal = self
            .workers
            .process(role)
            .and_then(|process| process.principal(id).cloned());
        if let Some(principal) = principal
            && self.quarantine(role, &principal, reason)
        {
            let (culprit, deed) = (principal.name, reason.to_owned());
            self.announce_recovery(
                format!("{culprit} {deed}, and is quarantined; quarantine_clear undoes that."),
                Recovery::Stopped { culprit, deed },
            );
        }
    }

    /// Returns whether the principal is newly quarantined.
    fn quarantine(&mut self, role: Role, principal: &Principal, reason: &str) -> bool {
        let is_realm = matches!(role, Role::Game | Role::Guest(_));
        if is_realm && self.session.stopped_scripts.len() < LIST_LIMIT {
            self.session.stopped_scripts.insert(principal.name.clone());
        }
        let is_new = self.quarantine.add(principal, reason);
        if is_new {
            self.workers
                .broadcast(&Order::Quarantine(self.quarantine.hashes()));
        }
        is_new
    }

    /// The session cannot go on. If it is the job that the command line gave, that has failed.
    pub fn abandon_session(&mut self, reason: String) {
        if self.launch.frames.is_some() || self.is_first_session && !self.session.entered {
            self.abort(reason);
        } else {
            let _ = self.play(Target::Nothing);
            self.explain_failure(reason, None);
        }
    }
}

fn describe(role: Role, mode: Mode) -> &'static str {
    match (role, mode) {
        (Role::Game, Mode::Reduced) => "without addons",
        (Role::Game, Mode::Minimal) => "without Lua",
        (Role::Guest(_), Mode::Reduced | Mode::Minimal) => "without its scripts",
        (Role::Render, Mode::Reduced) => "without effects",
        (Role::Render, Mode::Minimal) => "without models",
        (Role::Audio, Mode::Reduced | Mode::Minimal) => "muted",
        _ => "in safe mode",
    }
}
