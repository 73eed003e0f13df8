//! The scripts and assets that have been blamed, by content hash, for each server.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use shm_protocol::control::{ContentHash, Principal};

use crate::stored;

const VERSION: u32 = 1;
/// For one scope. The whole list must fit one control message.
const LIMIT: usize = 1024;

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    entries: Vec<Entry>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// `local`, or a server's address.
    pub scope: String,
    pub sha256: String,
    pub name: String,
    pub reason: String,
}

pub struct Quarantine {
    path: PathBuf,
    entries: Vec<Entry>,
    /// Which entries apply.
    pub scope: String,
}

impl Quarantine {
    /// A file that cannot be understood is set aside, not overwritten.
    pub fn load(folder: &Path) -> Self {
        let path = folder.join("quarantine.json");
        let entries = read(&path).unwrap_or_else(|error| {
            stored::set_aside(&path, &error);
            Vec::new()
        });
        Self {
            path,
            entries,
            scope: String::new(),
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries
            .iter()
            .filter(|entry| entry.scope == self.scope)
    }

    pub fn hashes(&self) -> Vec<ContentHash> {
        self.entries()
            .filter_map(|entry| from_hex(&entry.sha256))
            .take(LIMIT)
            .collect()
    }

    /// Returns whether it is new.
    pub fn add(&mut self, principal: &Principal, reason: &str) -> bool {
        let known = self.hashes();
        let is_new = known.len() < LIMIT && !known.contains(&principal.hash);
        if is_new {
            self.entries.push(Entry {
                scope: self.scope.clone(),
                sha256: principal.hash.map(|byte| format!("{byte:02x}")).concat(),
                name: principal.name.clone(),
                reason: reason.chars().take(200).collect(),
            });
            self.save();
        }
        is_new
    }

    /// Releases this scope's entries whose name contains `part`, and returns how many there were.
    pub fn clear(&mut self, part: &str) -> usize {
        let before = self.entries.len();
        self.entries
            .retain(|entry| entry.scope != self.scope || !entry.name.contains(part));
        self.save();
        before - self.entries.len()
    }

    /// Those of every scope, the oldest first.
    pub fn everywhere(&self) -> &[Entry] {
        &self.entries
    }

    pub fn release(&mut self, scope: &str, sha256: &str) -> Option<Entry> {
        let is_it = |entry: &Entry| entry.scope == scope && entry.sha256 == sha256;
        let entry = self.entries.remove(self.entries.iter().position(is_it)?);
        self.save();
        Some(entry)
    }

    fn save(&self) {
        let stored = Stored {
            version: VERSION,
            entries: self.entries.clone(),
        };
        let written = serde_json::to_vec_pretty(&stored)
            .map_err(io::Error::from)
            .and_then(|text| stored::write(&self.path, &text));
        if let Err(error) = written {
            tracing::error!("cannot save {}: {error}", self.path.display());
        }
    }
}

fn read(path: &Path) -> io::Result<Vec<Entry>> {
    if !path.exists() {
        return Ok(Vec::new());
    }
    match serde_json::from_str(&stored::read_text(path)?)? {
        Stored {
            version: VERSION,
            entries,
        } => Ok(entries),
        Stored { version, .. } => Err(io::Error::other(format!("version {version} is unknown"))),
    }
}

fn from_hex(text: &str) -> Option<ContentHash> {
    let byte = |at: usize| u8::from_str_radix(text.get(2 * at..2 * at + 2)?, 16).ok();
    (0..32)
        .map(byte)
        .collect::<Option<Vec<u8>>>()?
        .try_into()
        .ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(folder: &Path, scope: &str) -> Quarantine {
        let mut quarantine = Quarantine::load(folder);
        quarantine.scope = scope.into();
        quarantine
    }

    #[test]
    fn entries_persist_within_their_scope() {
        let folder = tempfile::tempdir().unwrap();
        let principal = Principal {
            name: "bad.lua".into(),
            hash: [0xab; 32],
        };
        assert!(load(folder.path(), "local").add(&principal, "hung"));
        assert!(!load(folder.path(), "local").add(&principal, "hung"));
        assert_eq!(load(folder.path(), "127.0.0.1:27015").clear(""), 0);
        assert!(load(folder.path(), "127.0.0.1:27015").hashes().is_empty());
        assert_eq!(load(folder.path(), "local").hashes(), [principal.hash]);
        assert_eq!(load(folder.path(), "local").clear("bad"), 1);
        assert!(load(folder.path(), "local").hashes().is_empty());
    }

    #[test]
    fn version_1_opens() {
        let folder = tempfile::tempdir().unwrap();
        let entry = format!(
            r#"{{"scope":"local","sha256":"{}","name":"a","reason":"b"}}"#,
            "0f".repeat(32)
        );
        let text = format!(r#"{{"version":1,"entries":[{entry}]}}"#);
        std::fs::write(folder.path().join("quarantine.json"), text).unwrap();
        assert_eq!(load(folder.path(), "local").hashes(), [[0x0f; 32]]);
    }

    #[test]
    fn a_damaged_list_is_kept_aside() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("quarantine.json"), "{ cut").unwrap();
        load(folder.path(), "local").clear("");
        assert_eq!(
            std::fs::read(folder.path().join("quarantine.unread-1.json")).unwrap(),
            b"{ cut"
        );
    }
}
