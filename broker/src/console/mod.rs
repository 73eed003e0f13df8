//! The console: a privilege boundary that turns text into [`Action`]s.
//!
//! Each command and convar declares who may use it. The origin is the channel that the text came
//! from, and an alias, a bind or a file never raises it.

mod binds;
mod commands;
mod config;
mod early;
pub mod gate;
mod own;
mod syntax;
#[cfg(test)]
mod tests;
mod variables;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tier::convars::{Flags, presets};
use tier::keys::{BUTTONS, Key};
use tier::privilege::{Allowed, Origin};

use binds::Binds;
pub use commands::Task;
use commands::{BUTTONS_ALLOWED, COMMANDS, Command, Handler};
pub use config::saved_value;
pub use early::EarlyCommands;
pub use own::resolve;
use syntax::quote;
pub use syntax::{Statement, parse};
use variables::{Variables, one_line};

/// The most convars, aliases or script commands.
const NAME_LIMIT: usize = 8192;
const DEPTH_LIMIT: u32 = 16;
/// The most commands that one line may expand to.
const STATEMENT_LIMIT: u32 = 20_000;
/// Who may use what a script created.
const SCRIPTS: Allowed = Allowed::PLAYER
    .union(Allowed::GAME_REALM)
    .union(Allowed::SERVER);

/// What the broker must do for a command that passed the check.
#[derive(Debug, Clone, PartialEq)]
pub enum Action {
    Print(String),
    Fail(String),
    Task(Task, Statement),
    /// Which folders it may write to depends on the origin.
    Screenshot(Statement, Origin),
    /// `scenario_record` or `scenario_stop`. The same holds for them.
    Record(Statement, Origin),
    ToRealm(Statement),
    ToServer(Statement),
    /// Perhaps the server's, or one that a script is yet to create.
    Unknown(Statement, Origin),
    ConVarChanged(String),
    BindChanged(Key),
    NewName(String),
}

struct Alias {
    text: String,
    defined_by: Origin,
}

/// The progress of one line.
#[derive(Default)]
struct Run {
    actions: Vec<Action>,
    depth: u32,
    statements: u32,
}

impl Run {
    fn print(&mut self, text: String) {
        self.actions.push(Action::Print(text));
    }
}

/// Whether the window's console could give a built-in convar this value. Scripts may make any other.
pub fn check_convar(name: &str, value: &str) -> Result<(), String> {
    let mut variables = Variables::new();
    match variables.get(name) {
        Some(_) => variables.set(name, value, Origin::Window),
        None if Command::named(name).is_some() => Err("it is a command, not a convar".into()),
        None => Ok(()),
    }
}

/// The key that is bound to a command until the player says otherwise.
pub fn default_key(command: &str) -> Option<Key> {
    let mut binds = Binds::new().commands.into_iter();
    binds.find_map(|(key, bound)| (bound == command).then_some(key))
}

pub struct Console {
    folder: PathBuf,
    pub variables: Variables,
    pub binds: Binds,
    aliases: BTreeMap<String, Alias>,
    /// With their help texts.
    script_commands: BTreeMap<String, String>,
    /// Whether the configuration may need saving.
    pub changed: bool,
}

impl Console {
    pub fn new(folder: &Path) -> Self {
        Self {
            folder: folder.to_owned(),
            variables: Variables::new(),
            binds: Binds::new(),
            aliases: BTreeMap::new(),
            script_commands: BTreeMap::new(),
            changed: true,
        }
    }

    /// Lines that give a new console this one's binds and aliases.
    pub fn binds_and_aliases(&self) -> Vec<String> {
        let (usual, binds) = (Binds::new().commands, &self.binds.commands);
        let changed = Key::all().filter(|key| usual.get(key) != binds.get(key));
        let binds = changed.map(|key| match binds.get(&key) {
            Some(command) => format!("bind {} {}", quote(key.name()), quote(command)),
            None => format!("unbind {}", quote(key.name())),
        });
        let aliases = self.aliases.iter();
        let aliases =
            aliases.map(|(name, alias)| format!("alias {} {}", quote(name), quote(&alias.text)));
        binds.chain(aliases).collect()
    }

    /// What each key that the player has changed would be bound to by default, if anything.
    pub fn departures_from_default_keys(&self) -> Vec<(Key, String)> {
        let (usual, binds) = (Binds::new().commands, &self.binds.commands);
        let changed = Key::all().filter(|key| usual.get(key) != binds.get(key));
        let restored = |key| (key, usual.get(&key).cloned().unwrap_or_default());
        changed.map(restored).collect()
    }

    /// Whether importing another game's controls would undo nothing of the player's.
    pub fn has_default_keys(&self) -> bool {
        let is_default = |name| {
            self.variables
                .get(name)
                .is_some_and(|it| it.value() == it.default)
        };
        ["sensitivity", "m_pitch", "m_yaw"]
            .into_iter()
            .all(is_default)
            && self.binds.are_default()
    }

    pub fn run_line(&mut self, text: &str, origin: Origin) -> Vec<Action> {
        self.run(syntax::parse(text), origin)
    }

    pub fn run(
        &mut self,
        statements: impl IntoIterator<Item = Statement>,
        origin: Origin,
    ) -> Vec<Action> {
        let mut run = Run::default();
        if let Err(error) = self.run_nested(statements, origin, &mut run) {
            run.actions.push(Action::Fail(error));
        }
        run.actions
    }

    /// Keys come from the window, so a bind has the window's privilege whoever made it.
    pub fn key(&mut self, key: Key, down: bool) -> Vec<Action> {
        let statements = self.binds.edge(key, down);
        self.run(statements, Origin::Window)
    }

    pub fn release_keys(&mut self) -> Vec<Action> {
        let statements = self.binds.release_all();
        self.run(statements, Origin::Window)
    }

    fn run_nested(
        &mut self,
        statements: impl IntoIterator<Item = Statement>,
        origin: Origin,
        run: &mut Run,
    ) -> Result<(), String> {
        if run.depth >= DEPTH_LIMIT {
            run.statements = STATEMENT_LIMIT;
            return Err(format!(
                "aliases or files nest more than {DEPTH_LIMIT} deep"
            ));
        }
        run.depth += 1;
        for statement in statements {
            if run.statements >= STATEMENT_LIMIT {
                break;
            }
            run.statements += 1;
            if run.statements == STATEMENT_LIMIT {
                run.actions.push(Action::Fail(format!(
                    "stopped after {STATEMENT_LIMIT} commands"
                )));
            } else if let Err(error) = self.run_one(statement, origin, run) {
                run.actions.push(Action::Fail(error));
            }
        }
        run.depth -= 1;
        Ok(())
    }

    fn run_one(
        &mut self,
        statement: Statement,
        origin: Origin,
        run: &mut Run,
    ) -> Result<(), String> {
        let name = statement.name.clone();
        let check = |allowed| {
            origin
                .is_in(allowed)
                .then_some(())
                .ok_or(format!("{origin} may not run {name}"))
        };
        let action = if let Some(command) = Command::named(&name) {
            check(command.allowed)?;
            if statement.arguments.len() < command.required_arguments() {
                return Err(format!("usage: {}", command.usage));
            }
            match command.handler {
                Handler::Console(own) => return self.run_own(own, &statement, origin, run),
                Handler::Broker(task) => Action::Task(task, statement),
                Handler::Screenshot => Action::Screenshot(statement, origin),
                Handler::Record => Action::Record(statement, origin),
                Handler::Realm => Action::ToRealm(statement),
                Handler::Server => Action::ToServer(statement),
            }
        } else if is_button(&name) {
            check(BUTTONS_ALLOWED)?;
            Action::ToRealm(statement)
        } else if let Some(variable) = self.variables.get(&name) {
            if !statement.arguments.is_empty() {
                return self.set(&name, &statement.arguments.join(" "), origin, run);
            }
            check(Allowed::PLAYER)?;
            Action::Print(own::describe(&name, variable))
        } else if let Some(alias) = self.aliases.get(&name) {
            // The lesser of the two: only the player and the window can define an alias.
            let origin = if origin == Origin::Player {
                alias.defined_by
            } else {
                origin
            };
            return self.run_nested(syntax::parse(&alias.text), origin, run);
        } else if self.script_commands.contains_key(&name) {
            check(SCRIPTS)?;
            Action::ToRealm(statement)
        } else {
            Action::Unknown(statement, origin)
        };
        run.actions.push(action);
        Ok(())
    }

    fn set(
        &mut self,
        name: &str,
        value: &str,
        origin: Origin,
        run: &mut Run,
    ) -> Result<(), String> {
        if name == presets::CONVAR {
            let word = value.trim().to_lowercase();
            let values = presets::values(&word)?;
            self.variables.set(name, &word, origin)?;
            for (effect, value) in values {
                self.variables.reset_to(effect, value);
                run.actions.push(Action::ConVarChanged(effect.to_owned()));
            }
        } else {
            self.variables.set(name, value, origin)?;
        }
        self.changed = true;
        run.actions.push(Action::ConVarChanged(name.to_owned()));
        Ok(())
    }

    fn is_taken(&self, name: &str) -> bool {
        Command::named(name).is_some() || is_button(name) || self.variables.get(name).is_some()
    }

    /// A script can shadow no command, convar or alias.
    fn is_free_for_scripts(&self, name: &str) -> bool {
        is_name(name) && !self.is_taken(name) && !self.aliases.contains_key(name)
    }

    pub fn create_convar(
        &mut self,
        name: &str,
        default: &str,
        help: &str,
        flags: Flags,
    ) -> Vec<Action> {
        let name = name.to_lowercase();
        if !self.is_free_for_scripts(&name) {
            return Vec::new();
        }
        if !self.variables.create(&name, default, help, flags) {
            return Vec::new();
        }
        vec![Action::ConVarChanged(name.clone()), Action::NewName(name)]
    }

    pub fn add_command(&mut self, name: &str, help: &str) -> Vec<Action> {
        let name = name.to_lowercase();
        if !self.is_free_for_scripts(&name) || self.script_commands.len() >= NAME_LIMIT {
            return Vec::new();
        }
        match self.script_commands.insert(name.clone(), one_line(help)) {
            None => vec![Action::NewName(name)],
            Some(_) => Vec::new(),
        }
    }

    /// Each realm then claims its own again.
    pub fn forget_commands(&mut self) {
        self.script_commands.clear();
    }

    pub fn end_session(&mut self) {
        self.forget_commands();
        self.variables.end_session();
    }

    /// Everything that can be completed.
    pub fn names(&self) -> Vec<String> {
        let buttons = BUTTONS
            .iter()
            .flat_map(|name| [format!("+{name}"), format!("-{name}")]);
        (COMMANDS.iter().map(|command| -> &str { command.name() }))
            .chain(self.variables.iter().map(|(name, _)| name))
            .chain(
                self.aliases
                    .keys()
                    .chain(self.script_commands.keys())
                    .map(String::as_str),
            )
            .map(str::to_owned)
            .chain(buttons)
            .collect()
    }
}

fn is_button(name: &str) -> bool {
    name.strip_prefix(['+', '-'])
        .is_some_and(|button| BUTTONS.contains(&button))
}

fn is_name(name: &str) -> bool {
    (1..=128).contains(&name.len())
        && name
            .chars()
            .all(|c| c.is_alphanumeric() || "_+-.".contains(c))
}
