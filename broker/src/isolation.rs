//! The addons that the player has chosen to run in realms of their own.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use shm_protocol::setup::Role;
use tier::mounts::Provenance;

use crate::console::Statement;
use crate::main_loop::Broker;
use crate::{Target, stored};

const VERSION: u32 = 1;
/// The other guests are left for chips.
const LIMIT: usize = 8;
const NAME_LIMIT: usize = 200;

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    addons: BTreeSet<String>,
}

pub struct Isolation {
    path: PathBuf,
    /// In lower case.
    addons: BTreeSet<String>,
}

impl Isolation {
    pub fn load(folder: &Path) -> Self {
        let path = folder.join("isolated.json");
        let addons = read(&path).unwrap_or_else(|error| {
            stored::set_aside(&path, &error);
            BTreeSet::new()
        });
        Self { path, addons }
    }

    pub fn addons(&self) -> impl Iterator<Item = &str> {
        self.addons.iter().map(String::as_str)
    }

    /// Returns whether that is a change.
    fn set(&mut self, name: &str, is_isolated: bool) -> Result<bool, String> {
        let mut addons = self.addons.clone();
        let is_change = match is_isolated {
            true => addons.insert(name.to_owned()),
            false => addons.remove(name),
        };
        if addons.len() > LIMIT || name.len() > NAME_LIMIT {
            return Err(format!(
                "at most {LIMIT} addons can be isolated, with names of up to {NAME_LIMIT} bytes"
            ));
        }
        let kept = Stored {
            version: VERSION,
            addons,
        };
        (serde_json::to_vec_pretty(&kept).map_err(io::Error::from))
            .and_then(|text| stored::write(&self.path, &text))
            .map_err(|error| format!("cannot save {}: {error}", self.path.display()))?;
        self.addons = kept.addons;
        Ok(is_change)
    }
}

fn read(path: &Path) -> io::Result<BTreeSet<String>> {
    if !path.exists() {
        return Ok(BTreeSet::new());
    }
    match serde_json::from_str(&stored::read_text(path)?)? {
        Stored {
            version: VERSION,
            addons,
        } => Ok(addons
            .iter()
            .take(LIMIT)
            .map(|it| it.to_lowercase())
            .collect()),
        Stored { version, .. } => Err(io::Error::other(format!("version {version} is unknown"))),
    }
}

impl Broker {
    /// Runs `addon_isolate` or `addon_rejoin`.
    pub fn isolate(&mut self, said: &Statement, is_wanted: bool) -> Result<Vec<String>, String> {
        let name = said.arguments.join(" ").trim().to_lowercase();
        let table = &self.launch.mounts;
        let mounts = table.mounts.iter().chain(&table.late.addons);
        let mounted = BTreeSet::from_iter(mounts.filter_map(|it| match &it.provenance {
            Provenance::Addon(name) => Some(name.to_lowercase()),
            _ => None,
        }));
        let list = |names: &BTreeSet<String>| match names.is_empty() {
            true => "none".to_owned(),
            false => Vec::from_iter(names.iter().cloned()).join(", "),
        };
        let (isolated, known) = (list(&self.isolation.addons), list(&mounted));
        if name.is_empty() {
            return Ok(vec![
                format!("isolated: {isolated}"),
                format!("mounted: {known}"),
            ]);
        }
        // Only the game realm knows the addons that a server sends.
        let may_be_servers = matches!(self.session.target, Target::Server(_));
        if is_wanted && !mounted.contains(&name) && !may_be_servers {
            return Err(format!("there is no addon {name}; mounted: {known}"));
        }
        let place = ["with the others", "in a realm of its own"][usize::from(is_wanted)];
        match (self.isolation.set(&name, is_wanted)?, is_wanted) {
            (false, true) => return Ok(vec![format!("{name} is isolated already")]),
            (false, false) => return Err(format!("{name} is not isolated; isolated: {isolated}")),
            (true, _) => {}
        }
        let mut lines = vec![format!("{name} now runs {place}")];
        if self.workers.process(Role::Game).is_some() {
            self.workers.replace(Role::Game);
            self.forget(Role::Game);
            self.console.forget_commands();
            self.guests.commands.clear();
            let hint = "Lua starts again; the retry command rejoins, if something is missing";
            lines.extend(self.session.is_remote().then(|| hint.to_owned()));
        }
        Ok(lines)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_1_opens_and_a_later_one_is_kept_aside() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("isolated.json");
        std::fs::write(&path, r#"{"version":1,"addons":["My HUD"]}"#).unwrap();
        let mut isolation = Isolation::load(folder.path());
        assert_eq!(isolation.set("clock", true), Ok(true));
        let names = Isolation::load(folder.path()).addons;
        assert_eq!(Vec::from_iter(names), ["clock", "my hud"]);
        assert!((0..LIMIT).any(|it| isolation.set(&it.to_string(), true).is_err()));

        std::fs::write(&path, r#"{"version":2,"addons":["clock"]}"#).unwrap();
        assert_eq!(Isolation::load(folder.path()).addons().count(), 0);
        assert!(folder.path().join("isolated.unread-1.json").exists());
    }
}
