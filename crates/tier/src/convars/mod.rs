//! Console variables. The broker owns their values; each worker holds a copy.

#[cfg(test)]
mod guide;
pub mod presets;
mod table;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::privilege::Allowed;
pub use table::BUILT_IN;

const ECHO_LIMIT: usize = 64;

bitflags::bitflags! {
    #[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
    pub struct Flags: u8 {
        /// Saved in the configuration.
        const ARCHIVE = 1;
        /// Sent to the server on joining and on each change.
        const USERINFO = 1 << 1;
        /// A server that asks is told "protected", and workers see only the default.
        const PRIVATE = 1 << 2;
        /// Only the saved value of a convar that no script has created yet.
        const DORMANT = 1 << 3;
    }
}

/// A built-in convar's declaration.
#[derive(Debug, Clone, Copy)]
pub struct Declaration {
    pub name: &'static str,
    pub default: &'static str,
    pub help: &'static str,
    pub flags: Flags,
    pub set_by: Allowed,
    /// For a number, its least and greatest value.
    pub range: Option<(f32, f32)>,
}

/// A convar's current value, as workers see it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ConVar {
    pub name: String,
    pub value: String,
    pub flags: Flags,
}

/// A worker's copy of the convars. Names are lower case.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ConVars {
    by_name: BTreeMap<String, ConVar>,
    revision: u32,
    /// The values that this worker has told the broker, which will tell them back.
    echoes: BTreeMap<String, Vec<String>>,
}

impl Default for ConVars {
    /// The built-in convars at their defaults.
    fn default() -> Self {
        let mut convars = Self {
            by_name: BTreeMap::new(),
            revision: 0,
            echoes: BTreeMap::new(),
        };
        for declared in BUILT_IN {
            convars.set(ConVar {
                name: declared.name.to_owned(),
                value: declared.default.to_owned(),
                flags: declared.flags,
            });
        }
        convars
    }
}

impl ConVars {
    pub fn set(&mut self, convar: ConVar) {
        self.revision = self.revision.wrapping_add(1);
        self.by_name.insert(convar.name.clone(), convar);
    }

    /// Changes whenever a convar does.
    pub fn revision(&self) -> u32 {
        self.revision
    }

    /// Sets a value that the broker is about to be told.
    pub fn assume(&mut self, convar: ConVar) {
        let echoes = self.echoes.entry(convar.name.clone()).or_default();
        if echoes.len() == ECHO_LIMIT {
            echoes.remove(0);
        }
        echoes.push(convar.value.clone());
        self.set(convar);
    }

    /// Takes the broker's value, unless it is the echo of one that has been replaced since.
    pub fn confirm(&mut self, convar: ConVar) {
        if let Some(echoes) = self.echoes.get_mut(&convar.name) {
            let echoed = echoes.iter().position(|value| *value == convar.value);
            echoes.drain(..echoed.map_or(echoes.len(), |place| place + 1));
            if !echoes.is_empty() {
                return;
            }
        }
        self.set(convar);
    }

    pub fn get(&self, name: &str) -> Option<&ConVar> {
        self.by_name.get(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = &ConVar> {
        self.by_name.values()
    }

    /// Empty for an unknown name.
    pub fn text(&self, name: &str) -> &str {
        self.get(name).map_or("", |convar| &convar.value)
    }

    /// Zero for an unknown name or a value that is not a finite number.
    pub fn number(&self, name: &str) -> f32 {
        parse_number(self.text(name)).unwrap_or(0.0)
    }

    /// A number of mebibytes, in bytes.
    pub fn megabytes(&self, name: &str) -> u64 {
        (f64::from(self.number(name)) * f64::from(1 << 20)) as u64
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.number(name) != 0.0
    }
}

pub fn parse_number(text: &str) -> Option<f32> {
    text.trim().parse().ok().filter(|n: &f32| n.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_late_echo_does_not_undo_a_newer_value() {
        let at = |value: &str| ConVar {
            name: "width".into(),
            value: value.into(),
            flags: Flags::empty(),
        };
        let mut convars = ConVars::default();
        convars.assume(at("1"));
        convars.assume(at("2"));
        convars.confirm(at("1"));
        assert_eq!(convars.text("width"), "2");
        convars.confirm(at("2"));
        convars.confirm(at("1"));
        assert_eq!(convars.text("width"), "1", "the player's own change");
    }
}
