//! The realms besides the game's, which it asks for and which end with it.

use std::collections::BTreeMap;

use shm_protocol::control::Report;
use shm_protocol::guest::{Guest, GuestId, plain};
use shm_protocol::setup::{Role, Storage};
use tier::folders::Folders;
use tier::privilege::Origin;

use crate::console::{Action, Statement};
use crate::main_loop::Broker;

#[derive(Default)]
pub struct Guests {
    /// Each with its name. One that was dismissed stays, for its last words.
    all: BTreeMap<GuestId, (Guest, String)>,
    /// The console commands that only an isolated addon has.
    pub commands: BTreeMap<String, GuestId>,
}

impl Guests {
    pub fn of(&self, role: Role) -> Option<&Guest> {
        self.entry(role).map(|(guest, _)| guest)
    }

    /// Of any worker, in the console and the log.
    pub fn name(&self, role: Role) -> String {
        self.entry(role).map_or(role.name(), |it| &it.1).to_owned()
    }

    fn entry(&self, role: Role) -> Option<&(Guest, String)> {
        match role {
            Role::Guest(id) => self.all.get(&id),
            _ => None,
        }
    }
}

pub fn storage(guest: &Guest, folders: &Folders) -> Storage {
    let (kind, name) = match guest {
        Guest::Addon(name) => ("addons", name),
        Guest::Chips { key, .. } => ("chips", key),
    };
    let mut folder = plain(name);
    if folder != *name || name.is_empty() {
        // Names that differ only in what was left out get different folders.
        let mix = |sum: u64, byte| (sum ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        folder += &format!(".{:016x}", name.bytes().fold(0xcbf2_9ce4_8422_2325, mix));
    }
    let folder = folders.guests().join(kind).join(folder);
    Storage {
        data: folder.join("data"),
        settings: folder.join("settings"),
    }
}

impl Broker {
    pub fn invite(&mut self, id: GuestId, guest: Option<Guest>) {
        // It may have just named the chip for whose loss it is dismissed.
        let said = self.workers.process(Role::Guest(id)).map(|it| it.listen());
        (said.into_iter().flatten()).for_each(|it| self.on_report(Role::Guest(id), it));
        self.workers.clear(Role::Guest(id));
        let Some(guest) = guest.filter(|it| match it {
            Guest::Addon(name) => self.isolation.addons().any(|it| it == name),
            Guest::Chips { .. } => true,
        }) else {
            return;
        };
        let mut name = guest.name();
        let has_it = |role| self.workers.is_wanted(role) && self.guests.name(role) == name;
        if Role::guests().any(has_it) {
            name += &format!(":{}", id.number());
        }
        self.guests.all.insert(id, (guest, name));
        self.workers.replace(Role::Guest(id));
    }

    pub fn dismiss_guests(&mut self) {
        Role::guests().for_each(|role| self.workers.clear(role));
    }

    /// Chips have no say in the console. An addon's other commands go through the game realm.
    pub fn on_guest_report(&mut self, id: GuestId, report: Report) {
        let role = Role::Guest(id);
        let (name, guest) = (self.guests.name(role), self.guests.of(role));
        match (report, matches!(guest, Some(Guest::Addon(_)))) {
            (report @ (Report::LuaError { .. } | Report::MissingApi(_) | Report::WantFetch), _)
            | (report @ Report::CreateConVar { .. }, true) => self.on_realm_report(report, &name),
            (Report::AddCommand { name, help }, true) => {
                let actions = self.console.add_command(&name, &help);
                let name = name.to_lowercase();
                if !actions.is_empty() || self.guests.commands.contains_key(&name) {
                    self.guests.commands.insert(name, id);
                }
                self.perform(actions);
            }
            (Report::Command(words), true) => {
                let variables = &self.console.variables;
                let is_own = |it: &Statement| {
                    variables
                        .get(&it.name)
                        .is_some_and(|it| it.is_from_script())
                };
                let statement = Statement::from_words(words).filter(is_own);
                let mut actions = self.console.run(statement, Origin::GameRealm);
                actions.retain(|it| matches!(it, Action::ConVarChanged(_)));
                self.perform(actions);
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_guest_has_a_folder_of_its_own_whatever_its_name() {
        let folders = Folders::locate(Some("/home".as_ref())).unwrap();
        let data = |name: &str| storage(&Guest::Addon(name.into()), &folders).data;
        assert_eq!(
            data("hud").to_str(),
            Some("/home/realms/v1/addons/hud/data")
        );
        assert_ne!(data("a b"), data("a/b"));
        for name in ["", "..", "/etc", "../../cfg"] {
            assert_eq!(data(name).components().count(), 7, "{name}");
            assert!(!data(name).to_str().unwrap().contains(".."));
        }
    }
}
