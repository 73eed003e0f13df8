//! What a server says once, outside its tables and entities, and a restarted realm must hear again.

use std::collections::BTreeMap;

use protocol::Tick;
use shm_protocol::control::clip;
use shm_protocol::feed::{Event, NamedVariable, Variable};

/// Older decals are forgotten.
const DECALS: u64 = 4096;
const ENTRY_BYTES: usize = 64;

#[derive(Default)]
pub(crate) struct Memory {
    pub convars: Journal<String, String>,
    /// By entity index and name.
    pub variables: Journal<(u16, String), NamedVariable>,
    pub decals: Journal<u64, Event>,
    pub view_entity: Option<u16>,
    pub paused: bool,
    /// By entity: from when, and for how many ticks, the realm need not hear of each of its moves.
    slow: Vec<(Tick, u16)>,
}

impl Memory {
    pub fn size(&self) -> usize {
        self.convars.bytes + self.variables.bytes
    }

    pub fn slow_down(&mut self, index: u16, from: Tick, ticks: u16) {
        let index = usize::from(index);
        self.slow.resize(self.slow.len().max(index + 1), (0, 0));
        self.slow[index] = (from, ticks);
    }

    pub fn is_slow(&self, index: u16, tick: Tick) -> bool {
        let lease = self.slow.get(usize::from(index));
        lease.is_some_and(|&(from, ticks)| (0..ticks.into()).contains(&tick.wrapping_sub(from)))
    }

    pub fn set_convar(&mut self, name: &str, value: &str) {
        let (name, value) = (clip(name.to_ascii_lowercase()), clip(value.into()));
        self.convars.set(name.len() + value.len(), name, value);
    }

    /// Also forgets the variables of an earlier entity with the same index.
    pub fn set_variable(&mut self, variable: NamedVariable) {
        let index = variable.index;
        let earlier = |journal: &Journal<(u16, String), NamedVariable>| {
            let (key, revision) = journal.revisions.range((index, String::new())..).next()?;
            let serial = journal.entries[revision].2.serial;
            (key.0 == index && serial != variable.serial).then(|| key.clone())
        };
        while let Some(key) = earlier(&self.variables) {
            self.variables.remove(&key);
        }
        let size = variable.name.len() + variable.value.as_ref().map_or(0, Variable::size);
        (self.variables).set(size, (index, variable.name.clone()), variable);
    }

    pub fn add_decal(&mut self, decal: Event) {
        self.decals.set(0, self.decals.revision % DECALS, decal);
    }
}

/// A map that can say what changed after a revision, in time proportional to that.
pub(crate) struct Journal<K, V> {
    revisions: BTreeMap<K, u64>,
    /// By revision, each with its size.
    entries: BTreeMap<u64, (usize, K, V)>,
    revision: u64,
    bytes: usize,
}

impl<K, V> Default for Journal<K, V> {
    fn default() -> Self {
        Self {
            revisions: BTreeMap::new(),
            entries: BTreeMap::new(),
            revision: 0,
            bytes: 0,
        }
    }
}

impl<K: Ord + Clone, V> Journal<K, V> {
    pub fn get(&self, key: &K) -> Option<&V> {
        Some(&self.entries[self.revisions.get(key)?].2)
    }

    /// Revisions, sizes, keys and values, oldest first.
    pub fn changed_since(
        &self,
        revision: u64,
    ) -> impl Iterator<Item = (u64, usize, &K, &V)> + use<'_, K, V> {
        let entries = self.entries.range(revision + 1..);
        entries.map(|(&revision, (size, key, value))| (revision, *size, key, value))
    }

    fn set(&mut self, size: usize, key: K, value: V) {
        self.remove(&key);
        self.revision += 1;
        self.bytes += size + ENTRY_BYTES;
        self.revisions.insert(key.clone(), self.revision);
        self.entries.insert(self.revision, (size, key, value));
    }

    fn remove(&mut self, key: &K) {
        let revision = self.revisions.remove(key);
        if let Some((size, ..)) = revision.and_then(|it| self.entries.remove(&it)) {
            self.bytes -= size + ENTRY_BYTES;
        }
    }
}
