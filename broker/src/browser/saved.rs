//! `favourites.json` and `history.json`.
//!
//! A file is read afresh for each change, so that another game's or an editor's changes stay.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use shm_protocol::browser::List;

use crate::stored;

const VERSION: u32 = 1;
pub const LIMIT: usize = 1000;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Server {
    pub address: String,
    #[serde(default)]
    pub name: String,
    /// Unix time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub joined: Option<u64>,
}

impl Server {
    /// However the file spells it.
    pub fn is_at(&self, address: &str) -> bool {
        shm_protocol::browser::address(&self.address).as_deref() == Some(address)
    }
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    servers: Vec<Server>,
}

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

pub struct Saved(PathBuf);

impl Saved {
    pub fn of(list: List, folder: &Path) -> Self {
        Self(folder.join(list.name()).with_extension("json"))
    }

    /// A damaged file is renamed. After an error the file is still there, and must not be written.
    pub fn read(&self) -> Result<Vec<Server>, String> {
        let (path, shown) = (&self.0, self.0.display());
        let text = match stored::read_text(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            other => other.map_err(|error| format!("cannot read {shown}: {error}"))?,
        };
        if serde_json::from_str(&text).is_ok_and(|it: Versioned| it.version > VERSION) {
            return Err(format!("cannot read {shown}: a later release wrote it"));
        }
        serde_json::from_str(&text)
            .map(|it: Stored| it.servers)
            .or_else(|error| {
                stored::set_aside(path, &error.into());
                match path.exists() {
                    true => Err(format!("{shown} is damaged, and cannot be renamed")),
                    false => Ok(Vec::new()),
                }
            })
    }

    /// Returns whether `change` changed anything.
    pub fn update(&self, change: impl FnOnce(&mut Vec<Server>)) -> Result<bool, String> {
        let before = self.read()?;
        let mut servers = before.clone();
        change(&mut servers);
        if servers == before {
            return Ok(false);
        }
        if servers.len() > LIMIT.max(before.len()) {
            return Err(format!(
                "{} holds {LIMIT} servers, which is the most",
                self.0.display()
            ));
        }
        let version = VERSION;
        (serde_json::to_string_pretty(&Stored { version, servers }).map_err(io::Error::from))
            .and_then(|text| {
                stored::write(&self.0, (tier::text::escape_json(&text) + "\n").as_bytes())
            })
            .map_err(|error| format!("cannot save {}: {error}", self.0.display()))?;
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn add(saved: &Saved) -> Result<bool, String> {
        let address = "127.0.0.1:2".into();
        saved.update(|all| {
            all.push(Server {
                address,
                ..Server::default()
            })
        })
    }

    #[test]
    fn version_1_opens_and_keeps_what_it_cannot_use() {
        let folder = tempfile::tempdir().unwrap();
        let saved = Saved::of(List::History, folder.path());
        let text = r#"{"version":1,"servers":[{"address":"127.0.0.1","name":"A","joined":5},{"address":"?"}]}"#;
        fs::write(folder.path().join("history.json"), text).unwrap();
        assert_eq!(add(&saved), Ok(true));
        let servers = saved.read().unwrap();
        assert!(servers[0].is_at("127.0.0.1:27015") && servers[2].is_at("127.0.0.1:2"));
        assert_eq!((servers[0].joined, &*servers[1].address), (Some(5), "?"));
        assert_eq!(saved.update(|_| {}), Ok(false));
        assert!(
            saved
                .update(|all| all.resize(LIMIT + 1, Server::default()))
                .is_err()
        );
    }

    #[test]
    fn a_damaged_file_is_set_aside_and_a_later_one_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let (saved, file) = (Saved::of(List::Favourites, folder.path()), |it: &str| {
            folder.path().join(it)
        });
        for (number, damaged) in (1..).zip([r#"{"version":1,"servers":[{"addr"#, "", "[]"]) {
            fs::write(file("favourites.json"), damaged).unwrap();
            assert_eq!(add(&saved), Ok(true));
            let aside = file(&format!("favourites.unread-{number}.json"));
            assert_eq!(fs::read_to_string(aside).unwrap(), damaged);
        }
        let later = r#"{"version":2,"groups":[]}"#;
        fs::write(file("favourites.json"), later).unwrap();
        assert!(add(&saved).unwrap_err().contains("a later release"));
        assert_eq!(fs::read_to_string(file("favourites.json")).unwrap(), later);
    }
}
