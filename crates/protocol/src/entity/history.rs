//! The newest snapshot, and the way back to the earlier ones that a server may still refer to.
//!
//! A server describes changes from the last snapshot it knows to have arrived, which is a round
//! trip old. Each snapshot therefore keeps the entities that it replaced.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::pool::Pool;
use super::{Entity, slot};
use crate::{EntityIndex, Tick};

const MAX_SNAPSHOTS: usize = 256;
const MAX_REPLACED_WORDS: u64 = 32 << 20;
/// What a replaced entity costs beyond its pages.
const OVERHEAD_WORDS: u64 = 16;

/// A moment in the changes to a level's entities.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Mark {
    /// Tells a history from every other that has had a snapshot.
    history: u64,
    changes: u64,
}

/// A snapshot is made by `rewind`, any number of `edit`s and `set`s, then `commit` or `abandon`.
#[derive(Default)]
pub(super) struct History {
    pub current: Vec<Option<Entity>>,
    /// Oldest first. The oldest has given up what it replaced.
    snapshots: VecDeque<Snapshot>,
    replaced: VecDeque<(EntityIndex, Option<Entity>)>,
    /// How many of those belong to committed snapshots, and the memory that they hold.
    committed: usize,
    committed_words: u64,
    /// The length of `current` before the snapshot being made.
    committed_length: usize,
    /// For each entity that has changed since the oldest snapshot, and that the one being made has
    /// not mentioned yet, the place in `replaced` of its state then.
    rewound: Vec<Option<u32>>,
    /// That of the first in `replaced`.
    start: Mark,
}

#[derive(Clone, Copy)]
struct Snapshot {
    tick: Tick,
    replaced: usize,
    words: u64,
}

impl History {
    pub fn with_capacity(entities: usize) -> Self {
        static MADE: AtomicU64 = AtomicU64::new(1);
        Self {
            start: Mark {
                history: MADE.fetch_add(1, Relaxed),
                changes: 0,
            },
            current: Vec::with_capacity(entities),
            replaced: VecDeque::with_capacity(entities),
            ..Self::default()
        }
    }

    pub fn mark(&self) -> Mark {
        Mark {
            changes: self.start.changes + self.committed as u64,
            ..self.start
        }
    }

    pub fn changed_since(&self, mark: Mark) -> Option<impl Iterator<Item = EntityIndex>> {
        let known = mark.changes.checked_sub(self.start.changes)? as usize;
        let is_held = mark.history == self.start.history && known <= self.committed;
        is_held.then(|| self.replaced.range(known..self.committed).map(|it| it.0))
    }

    pub fn newest_tick(&self) -> Option<Tick> {
        self.snapshots.back().map(|snapshot| snapshot.tick)
    }

    /// Makes the snapshot of `tick` the base, forgetting those before it. False if it is not held.
    #[inline]
    pub fn rewind(&mut self, tick: Tick, pool: &mut Pool) -> bool {
        let Some(age) = self.snapshots.iter().rposition(|held| held.tick == tick) else {
            return false;
        };
        self.committed_length = self.current.len();
        for _ in 0..age {
            self.forget_oldest(pool);
        }
        for (place, (index, _)) in self.replaced.iter().enumerate().rev() {
            *slot(&mut self.rewound, (*index).into()) = Some(place as u32);
        }
        true
    }

    /// An entity as it was in the base, to be changed in place.
    #[inline(always)]
    pub fn edit(&mut self, index: EntityIndex) -> &mut Option<Entity> {
        if let Some(place) = self.take_rewound(index) {
            return self.set(index, self.replaced[place as usize].1.clone());
        }
        let current = slot(&mut self.current, index.into());
        // Cloned straight into its place: a copy by way of the stack stalls the processor.
        let (owner, kept) = self.replaced.push_back_mut(const { (0, None) });
        *owner = index;
        if let Some(entity) = current {
            *kept = Some(entity.clone());
        }
        current
    }

    pub fn set(&mut self, index: EntityIndex, entity: Option<Entity>) -> &mut Option<Entity> {
        self.take_rewound(index);
        let current = slot(&mut self.current, index.into());
        if current.is_some() || entity.is_some() {
            let replaced = std::mem::replace(current, entity);
            self.replaced.push_back((index, replaced));
        }
        current
    }

    #[inline(always)]
    fn take_rewound(&mut self, index: EntityIndex) -> Option<u32> {
        self.rewound.get_mut(usize::from(index))?.take()
    }

    /// Undoes all since `rewind`.
    pub fn abandon(&mut self) {
        self.rewound.fill(None);
        for (index, entity) in self.replaced.drain(self.committed..).rev() {
            self.current[usize::from(index)] = entity;
        }
        self.current.truncate(self.committed_length);
    }

    /// Makes the base with its changes the newest snapshot. Making them copied `words`.
    #[inline]
    pub fn commit(&mut self, tick: Tick, words: u64, pool: &mut Pool) {
        // What changed since the base, and is not mentioned now, has changed back.
        for place in 0..self.committed {
            let (index, old) = &self.replaced[place];
            let at = usize::from(*index);
            if self.rewound[at].take().is_some()
                && !matches!((old, &self.current[at]), (Some(old), Some(new)) if old.is_copy_of(new))
            {
                self.set(*index, old.clone());
            }
        }
        let replaced = self.replaced.len() - self.committed;
        let words = words + replaced as u64 * OVERHEAD_WORDS;
        self.committed += replaced;
        self.committed_words += words;
        self.snapshots.push_back(Snapshot {
            tick,
            replaced,
            words,
        });
        while self.snapshots.len() > MAX_SNAPSHOTS || self.committed_words > MAX_REPLACED_WORDS {
            self.forget_oldest(pool);
        }
    }

    /// Makes the changes, which were made to an empty history, its only snapshot.
    pub fn commit_first(&mut self, tick: Tick) {
        self.replaced.clear();
        self.snapshots.push_back(Snapshot {
            tick,
            replaced: 0,
            words: 0,
        });
    }

    #[inline]
    fn forget_oldest(&mut self, pool: &mut Pool) {
        self.snapshots.pop_front();
        let Some(oldest) = self.snapshots.front() else {
            return;
        };
        self.committed -= oldest.replaced;
        self.start.changes += oldest.replaced as u64;
        self.committed_words -= oldest.words;
        for (index, entity) in self.replaced.range(..oldest.replaced) {
            pool.recycle(*index, entity);
        }
        self.replaced.drain(..oldest.replaced);
    }
}
