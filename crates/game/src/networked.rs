//! What a server has said besides its entities' places: string tables, networked variables, convars
//! and the events that scripts are yet to hear.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::FxHashMap;
use shm_protocol::feed::{Class, EntityChange, Event, NamedVariable, StringEntry, Value, Variable};

use crate::entities::News;
use crate::{Cue, EntityHandle, Game, Scripts};

const TABLE_LIMIT: usize = 32;
/// Events wait while the map loads. Net holds as much, and leaves a server that sends more.
const WAITING_BYTES: usize = 64 << 20;
const RECENT_LIMIT: usize = 256;
const VARIABLE_NAMES: &str = "networkvars";

/// Garry's Mod has two systems of networked variables, with separate names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Variables {
    Nw,
    Nw2,
}

/// One of the server's string tables.
#[derive(Debug, Default)]
pub struct StringTable {
    entries: BTreeMap<u16, StringEntry>,
    /// By text in lower case.
    indices: FxHashMap<String, u16>,
}

impl StringTable {
    pub fn get(&self, index: u16) -> Option<&StringEntry> {
        self.entries.get(&index)
    }

    /// Case does not matter.
    pub fn index_of(&self, text: &str) -> Option<u16> {
        self.indices.get(&text.to_ascii_lowercase()).copied()
    }

    fn set(&mut self, entry: StringEntry) {
        let (index, key) = (entry.index, entry.text.to_ascii_lowercase());
        if let Some(old) = self.entries.insert(index, entry) {
            self.indices.remove(&old.text.to_ascii_lowercase());
        }
        self.indices.insert(key, index);
    }
}

#[derive(Debug, Default)]
pub struct Networked {
    /// By id. They name the props of a temporary entity.
    pub classes: Vec<Class>,
    /// The server's replicated convars, whether or not the client has one of that name.
    pub convars: BTreeMap<String, String>,
    /// Changes whenever they do.
    pub convar_revision: u32,
    /// The entity that the server has the player see through.
    pub view_entity: Option<u16>,
    pub is_paused: bool,
    /// The latest temporary entities, user messages and entity messages, oldest first.
    pub recent: VecDeque<Event>,
    tables: BTreeMap<String, StringTable>,
    /// By entity index. They can come before their entity does, so each set names its owner.
    nw: FxHashMap<usize, (EntityHandle, BTreeMap<String, Variable>)>,
    /// By entity index, then by index in [`VARIABLE_NAMES`].
    nw2: FxHashMap<usize, BTreeMap<u16, Variable>>,
    waiting: VecDeque<Event>,
    waiting_bytes: usize,
    lost_events: usize,
}

impl Networked {
    pub fn table(&self, name: &str) -> Option<&StringTable> {
        self.tables.get(name)
    }

    /// Of an entity that exists. The world's are the global variables.
    pub fn variable(
        &self,
        system: Variables,
        entity: EntityHandle,
        name: &str,
    ) -> Option<&Variable> {
        match system {
            Variables::Nw => {
                let (owner, variables) = self.nw.get(&entity.index())?;
                variables
                    .get(name)
                    .filter(|_| *owner == entity || entity.index() == 0)
            }
            Variables::Nw2 => {
                let key = self.table(VARIABLE_NAMES)?.index_of(name)?;
                self.nw2.get(&entity.index())?.get(&key)
            }
        }
    }

    /// All of one entity's, by name.
    pub fn variables(&self, system: Variables, entity: EntityHandle) -> Vec<(&str, &Variable)> {
        match system {
            Variables::Nw => (self.nw.get(&entity.index()).into_iter())
                .filter(|(owner, _)| *owner == entity || entity.index() == 0)
                .flat_map(|(_, all)| all.iter().map(|(name, value)| (&**name, value)))
                .collect(),
            Variables::Nw2 => (self.nw2.get(&entity.index()).into_iter().flatten())
                .filter_map(|(&key, value)| Some((self.variable_name(key)?, value)))
                .collect(),
        }
    }

    pub(crate) fn variable_name(&self, key: u16) -> Option<&str> {
        Some(&self.table(VARIABLE_NAMES)?.get(key)?.text)
    }

    /// For a keyframe, which says all of it again but the events.
    pub(crate) fn forget_state(&mut self) {
        *self = Self {
            waiting: std::mem::take(&mut self.waiting),
            waiting_bytes: self.waiting_bytes,
            ..Self::default()
        };
    }

    pub(crate) fn set_strings(&mut self, name: String, entries: Vec<StringEntry>) {
        if self.tables.len() < TABLE_LIMIT || self.tables.contains_key(&name) {
            let table = self.tables.entry(name).or_default();
            entries.into_iter().for_each(|entry| table.set(entry));
        }
    }

    pub(crate) fn set_variable(&mut self, variable: NamedVariable) {
        let entity = EntityHandle::new(variable.index, variable.serial);
        let (owner, variables) = self.nw.entry(entity.index()).or_default();
        if std::mem::replace(owner, entity) != entity {
            variables.clear();
        }
        match variable.value {
            Some(value) => variables.insert(variable.name, value),
            None => variables.remove(&variable.name),
        };
    }

    pub(crate) fn follow(&mut self, change: &EntityChange) {
        if let EntityChange::Enter { index, .. } | EntityChange::Delete { index } = *change {
            self.nw2.remove(&index.into());
        }
        let (EntityChange::Enter { index, props, .. } | EntityChange::Update { index, props }) =
            change
        else {
            return;
        };
        for (_, value) in props {
            let Value::Variables(changes) = value else {
                continue;
            };
            let variables = self.nw2.entry((*index).into()).or_default();
            for (key, value) in changes {
                match value {
                    Some(value) => variables.insert(*key, value.clone()),
                    None => variables.remove(key),
                };
            }
        }
    }

    pub(crate) fn hold_for_scripts(&mut self, event: Event) {
        if let Event::TempEntity { .. } | Event::UserMessage { .. } | Event::EntityMessage { .. } =
            event
        {
            if self.recent.len() == RECENT_LIMIT {
                self.recent.pop_front();
            }
            self.recent.push_back(event.clone());
        }
        if self.waiting_bytes + event.size() > WAITING_BYTES {
            self.lost_events += 1;
        } else {
            self.waiting_bytes += event.size();
            self.waiting.push_back(event);
        }
    }
}

impl Game {
    /// `None` outside a level. Offline it is empty.
    pub fn networked(&self) -> Option<&Networked> {
        Some(&self.level.as_ref()?.networked)
    }

    pub(crate) fn forget_variables(&mut self, news: &[(EntityHandle, News)]) {
        let Some(level) = &mut self.level else {
            return;
        };
        let nw = &mut level.networked.nw;
        for &(handle, _) in news.iter().filter(|it| it.1 == News::Deleted) {
            if nw.get(&handle.index()).is_some_and(|it| it.0 == handle) {
                nw.remove(&handle.index());
            }
        }
    }

    /// What the server's scripts have sent to ours, of the events that wait.
    pub fn take_script_messages(&mut self) -> Vec<Event> {
        let Some(networked) = self.level.as_mut().map(|it| &mut it.networked) else {
            return Vec::new();
        };
        let (taken, rest): (Vec<_>, _) = (networked.waiting.drain(..))
            .partition(|event| matches!(event, Event::Net(_) | Event::RunLua(_)));
        networked.waiting = rest.into();
        taken
    }

    /// Hands scripts the events that have come, once they run.
    pub(crate) fn deliver_events(&mut self, scripts: &mut impl Scripts) {
        let is_in_world = self.is_in_world();
        let Some(level) = self.level.as_mut().filter(|_| is_in_world) else {
            return;
        };
        let networked = &mut level.networked;
        networked.waiting_bytes = 0;
        let events = std::mem::take(&mut networked.waiting);
        if let lost @ 1.. = std::mem::take(&mut networked.lost_events) {
            self.print(format!(
                "{lost} of the server's messages came too early, and were lost"
            ));
        }
        for event in events {
            self.watch_event(&event, scripts);
            scripts.run(Cue::Server(&event), self);
        }
    }
}
