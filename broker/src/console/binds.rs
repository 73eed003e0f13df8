//! What each physical key does.

use std::collections::BTreeMap;

use tier::keys::{Key, bound_button};

use super::syntax::{Statement, parse};

/// The keys that every configuration has had its say on.
#[rustfmt::skip]
const FIRST_KEYS: [&str; 21] = [
    "w", "s", "a", "d", "space", "ctrl", "shift", "alt", "e", "r", "f", "v", "mouse1", "mouse2",
    "leftarrow", "rightarrow", "uparrow", "downarrow", "f3", "f5", "f10",
];
/// No script may refuse a bind that has one of these.
const VITAL: [&str; 4] = ["toggleconsole", "quit", "exit", "disconnect"];

const DEFAULTS: &[(&str, &str)] = &[
    ("w", "+forward"),
    ("s", "+back"),
    ("a", "+moveleft"),
    ("d", "+moveright"),
    ("space", "+jump"),
    ("ctrl", "+duck"),
    ("shift", "+speed"),
    ("alt", "+walk"),
    ("e", "+use"),
    ("r", "+reload"),
    ("f", "impulse 100"),
    ("v", "noclip"),
    ("x", "+voicerecord"),
    ("mouse1", "+attack"),
    ("mouse2", "+attack2"),
    ("mwheelup", "invprev"),
    ("mwheeldown", "invnext"),
    ("1", "slot1"),
    ("2", "slot2"),
    ("3", "slot3"),
    ("4", "slot4"),
    ("5", "slot5"),
    ("6", "slot6"),
    ("y", "messagemode"),
    ("u", "messagemode2"),
    ("leftarrow", "+left"),
    ("rightarrow", "+right"),
    ("uparrow", "+lookup"),
    ("downarrow", "+lookdown"),
    ("q", "+menu"),
    ("c", "+menu_context"),
    ("tab", "+showscores"),
    ("z", "gmod_undo"),
    ("g", "practice_spawn"),
    ("b", "+zoom"),
    ("f1", "gm_showhelp"),
    ("f2", "gm_showteam"),
    ("f3", "gm_showspare1"),
    ("f4", "gm_showspare2"),
    ("f6", "toggle cl_showfps; toggle cl_showpos"),
    ("f5", "screenshot"),
    ("f10", "toggleconsole"),
];

pub struct Binds {
    pub commands: BTreeMap<Key, String>,
    /// The `-name` commands that each held key owes, whatever it is bound to by then.
    owed: BTreeMap<Key, Vec<Statement>>,
}

impl Binds {
    pub fn new() -> Self {
        let defaults = DEFAULTS.iter();
        Self {
            commands: defaults
                .filter_map(|&(key, command)| Some((Key::from_name(key)?, command.to_owned())))
                .collect(),
            owed: BTreeMap::new(),
        }
    }

    /// Gives the keys that an old configuration leaves free their newer defaults, unless the player
    /// has kept none of the older ones.
    pub fn add_later_defaults(&mut self) {
        let defaults = Self::new().commands.into_iter();
        let (first, later): (Vec<_>, Vec<_>) =
            defaults.partition(|it| FIRST_KEYS.contains(&it.0.name()));
        if first
            .iter()
            .any(|(key, command)| self.commands.get(key) == Some(command))
        {
            for (key, command) in later {
                self.commands.entry(key).or_insert(command);
            }
        }
    }

    pub fn are_default(&self) -> bool {
        let mut binds = self.commands.iter();
        binds.len() == DEFAULTS.len()
            && binds.all(|(key, bound)| DEFAULTS.contains(&(key.name(), bound)))
    }

    pub fn is_vital(&self, key: Key) -> bool {
        let statements = self.commands.get(&key).map(|bound| parse(bound));
        (statements.iter().flatten()).any(|it| VITAL.contains(&it.name.as_str()))
    }

    /// The commands that a key's edge runs. A plain `+button` is the game realm's business.
    pub fn edge(&mut self, key: Key, down: bool) -> Vec<Statement> {
        if !down {
            return self.owed.remove(&key).unwrap_or_default();
        }
        let bound = self
            .commands
            .get(&key)
            .filter(|bound| bound_button(bound).is_none());
        let statements = bound.map_or_else(Vec::new, |bound| parse(bound));
        let releases = statements.iter().filter_map(|statement| {
            let name = format!("-{}", statement.name.strip_prefix('+')?);
            Some(Statement {
                name,
                ..statement.clone()
            })
        });
        self.owed.insert(key, releases.collect());
        statements
    }

    pub fn release_all(&mut self) -> Vec<Statement> {
        std::mem::take(&mut self.owed)
            .into_values()
            .flatten()
            .collect()
    }
}
