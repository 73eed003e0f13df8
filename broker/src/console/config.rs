//! `config.cfg`: the saved binds and convars, as console commands.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;

use tier::convars::{BUILT_IN, Flags, presets};
use tier::privilege::Origin;

use super::syntax::{Statement, parse, quote};
use super::{Action, Console};
use crate::stored;

const FILE: &str = "config.cfg";
/// Half of what can be read back, so that scripts cannot make the file unreadable.
const CONVAR_BYTES: usize = stored::TEXT_LIMIT as usize / 2;
const VERSION: u32 = 1;
const VERSION_LINE: &str = "// gmod-rs config ";
/// A configuration without this line is from before most keys had a default.
const KEYS_LINE: &str = "// default keys 2";
const NOTE: &str = "// The game rewrites the binds and convars. Other lines are kept, at the end.";

/// A convar's value in the configuration, for what is needed before the broker starts.
pub fn saved_value(folder: &Path, name: &str) -> Option<String> {
    let mut console = Console::new(folder);
    console.load();
    console
        .variables
        .saved()
        .get(name)
        .map(|&value| value.to_owned())
}

fn version_of(text: &str) -> Option<u32> {
    (text.lines()).find_map(|line| line.strip_prefix(VERSION_LINE)?.trim().parse().ok())
}

impl Console {
    /// Runs `config.cfg` and then `autoexec.cfg`, where they exist.
    pub fn load(&mut self) -> Vec<Action> {
        let mut actions = Vec::new();
        for file in [FILE, "autoexec.cfg"] {
            if self.folder.join(file).exists() {
                actions.extend(self.run_line(&format!("exec {file}"), Origin::Player));
            }
            let is_old = |text: String| version_of(&text).is_some() && !text.contains(KEYS_LINE);
            if file == FILE && stored::read_text(&self.folder.join(FILE)).is_ok_and(is_old) {
                self.binds.add_later_defaults();
            }
        }
        actions
    }

    /// Writes the configuration if it differs. One that cannot be read is left alone.
    pub fn save(&self) -> Result<(), String> {
        let path = self.folder.join(FILE);
        let cannot = |error: String| format!("cannot save {}: {error}", path.display());
        let old = match stored::read_text(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => String::new(),
            other => other.map_err(|error| cannot(error.to_string()))?,
        };
        if version_of(&old).is_some_and(|version| version > VERSION) {
            return Err(cannot("a later release wrote it".into()));
        }
        let new = self.render(&old);
        if new == old {
            return Ok(());
        }
        stored::write(&path, new.as_bytes()).map_err(|error| cannot(error.to_string()))
    }

    fn render(&self, old: &str) -> String {
        let mut text = format!("{VERSION_LINE}{VERSION}\n{NOTE}\n{KEYS_LINE}\nunbindall\n");
        for (key, command) in &self.binds.commands {
            let _ = writeln!(text, "bind {} {}", quote(key.name()), quote(command));
        }
        // Built-in convars first, then the short ones, so that a greedy script loses only its own.
        let mut saved: Vec<_> = self.variables.saved().into_iter().collect();
        let is_built_in = |name| BUILT_IN.iter().any(|declared| declared.name == name);
        saved.sort_by_cached_key(|&(name, value)| (!is_built_in(name), name.len() + value.len()));
        let mut lines = BTreeSet::new();
        let mut room = CONVAR_BYTES;
        for (name, value) in saved {
            let line = format!("seta {name} {}\n", quote(value));
            let Some(left) = room.checked_sub(line.len()) else {
                tracing::warn!(
                    "scripts' convars take over {CONVAR_BYTES} bytes; the longest are not saved"
                );
                break;
            };
            room = left;
            if name == presets::CONVAR {
                // Ahead of the convars that it would otherwise reset.
                text += &line;
            } else {
                lines.insert(line);
            }
        }
        text.extend(lines);
        for line in old
            .lines()
            .filter(|line| !line.starts_with(VERSION_LINE) && ![NOTE, KEYS_LINE].contains(line))
        {
            let statements = parse(line);
            if !statements
                .iter()
                .any(|statement| self.is_rewritten(statement))
            {
                let _ = writeln!(text, "{line}");
                continue;
            }
            for kept in statements
                .iter()
                .filter(|statement| !self.is_rewritten(statement))
            {
                let words: Vec<String> = kept.arguments.iter().map(|word| quote(word)).collect();
                let _ = writeln!(text, "{} {}", kept.name, words.join(" "));
            }
        }
        text
    }

    /// Whether the lines that the game writes take this one's place.
    fn is_rewritten(&self, statement: &Statement) -> bool {
        let first = statement.arguments.first();
        match statement.name.as_str() {
            "unbindall" | "seta" => true,
            // A key that we do not know, such as a joystick's, stays.
            "bind" | "unbind" => first.is_some_and(|key| tier::keys::Key::from_name(key).is_some()),
            name => {
                (self.variables.get(name)).is_some_and(|known| known.flags.contains(Flags::ARCHIVE))
            }
        }
    }
}
