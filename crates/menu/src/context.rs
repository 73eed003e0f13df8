//! What a page knows, and how it asks for things.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::path::PathBuf;

use shm_protocol::control::Report;
use shm_protocol::menu::{Demos, Ending, Folder, Game, Health, Page, Request, State, Steam};
use tier::convars::{ConVar, ConVars};
use tier::keys::Key;
use tier::mounts::{MountKind, MountTable, Provenance};

use crate::{Language, Text};

/// The path ids that a game's own `gameinfo.txt` gives. Any other names a mounted game.
const OWN_IDS: [&str; 4] = ["GAME", "MOD", "PLATFORM", "DOWNLOAD"];

#[derive(Default)]
pub struct Facts {
    /// `None` until the broker has spoken.
    pub state: Option<State>,
    pub steam: Steam,
    pub folder: Option<Folder>,
    pub health: Health,
    pub demos: Option<Demos>,
    pub maps: Option<Vec<String>>,
    pub binds: BTreeMap<Key, String>,
    pub notices: Vec<String>,
    pub install: Option<PathBuf>,
    /// The other mounted games, by their folders' names, such as `cstrike`.
    pub games: BTreeSet<String>,
    pub addons: BTreeSet<String>,
    /// In lower case.
    pub isolated: Vec<String>,
    pub warnings: Vec<String>,
}

impl Facts {
    /// Whether there is a game behind the menu.
    pub fn is_playing(&self) -> bool {
        (self.state.as_ref()).is_some_and(|it| it.game != Game::Nothing && it.ending.is_none())
    }

    pub fn ending(&self) -> Option<&Ending> {
        self.state.as_ref()?.ending.as_ref()
    }
}

pub(crate) enum Turn {
    /// `None` closes the menu.
    To(Option<Page>),
    /// To the password of this server.
    Prompt(String),
}

pub struct Context {
    pub facts: Facts,
    pub convars: ConVars,
    /// Whether this is the first pass since the page opened.
    pub is_new: bool,
    pub(crate) wants_focus: bool,
    pub(crate) came_from: Option<Page>,
    pub(crate) turn: Option<Turn>,
    pub(crate) reports: Vec<Report>,
}

impl Context {
    pub(crate) fn new(convars: ConVars, table: &MountTable) -> Self {
        let mut facts = Facts {
            install: table.install().map(Into::into),
            warnings: table.warnings.clone(),
            ..Facts::default()
        };
        for mount in &table.mounts {
            match &mount.provenance {
                Provenance::Addon(name) => drop(facts.addons.insert(name.clone())),
                Provenance::Game if mount.kind == MountKind::Folder => {
                    let ids = mount
                        .path_ids
                        .iter()
                        .filter(|id| !OWN_IDS.contains(&id.as_str()));
                    facts.games.extend(ids.map(|id| id.to_lowercase()));
                }
                _ => {}
            }
        }
        Self {
            facts,
            convars,
            is_new: false,
            wants_focus: false,
            came_from: None,
            turn: None,
            reports: Vec::new(),
        }
    }

    pub fn language(&self) -> Language {
        Language::of(&self.convars)
    }

    pub fn say(&self, text: Text) -> &'static str {
        self.language().say(text)
    }

    pub fn fill(&self, text: Text, values: &[&dyn Display]) -> String {
        self.language().fill(text, values)
    }

    pub fn report(&mut self, report: Report) {
        self.reports.push(report);
    }

    pub fn ask(&mut self, request: Request) {
        self.report(Report::Menu(request));
    }

    /// Shows the new value at once. The broker has the last word.
    pub fn set(&mut self, name: &str, value: &str) {
        if let Some(known) = self.convars.get(name).cloned() {
            let value = value.to_owned();
            self.ask(Request::Set(name.into(), value.clone()));
            self.convars.assume(ConVar { value, ..known });
        }
    }

    pub fn go(&mut self, page: Page) {
        self.turn = Some(Turn::To(Some(page)));
    }

    pub fn join(&mut self, address: &str, needs_password: bool) {
        let (address, password) = (address.to_owned(), String::new());
        match needs_password {
            true => self.turn = Some(Turn::Prompt(address)),
            false => self.ask(Request::Connect { address, password }),
        }
    }

    /// Gives a control the keyboard, if it is the first to ask since the page opened.
    pub fn focus_first(&mut self, control: &egui::Response) {
        if std::mem::take(&mut self.wants_focus) {
            control.request_focus();
        }
    }
}
