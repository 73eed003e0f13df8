//! The entities as the realm knows them, and the changes that bring it up to date.

use std::collections::BTreeMap;

use protocol::entity::{Entity, Mark, SnapshotDecoder, Value, Variable};
use protocol::send_table::{Class, Classes};
use protocol::{ClassId, Dialect, EntityIndex};
use shm_protocol::feed::{self, EntityChange, Props, Scalar};
use shm_protocol::spare;

/// Baselines let a short packet describe more than one message of a link can hold.
const SNAPSHOT_BYTES: usize = 4 << 20;

/// Props that spawn together reach the realm this many at a time, or more if they would else take over
/// so many snapshots.
const SPAWNS_AT_ONCE: usize = 32;
const SPAWN_SNAPSHOTS: usize = 12;
const PLAIN_PROP: &str = "CPhysicsProp";

/// Copies share their values with the decoder's, and only those that it has touched are looked at.
#[derive(Default)]
pub(super) struct Known {
    entities: Vec<Option<Entity>>,
    blanks: BTreeMap<ClassId, Entity>,
    mark: Option<Mark>,
    /// Those that may differ from what the realm knows.
    stale: Vec<EntityIndex>,
    /// For how many snapshots new props have been waiting.
    spawning: usize,
}

impl Known {
    /// Whether the realm has yet to be told of some props, which events may name.
    pub fn is_spawning(&self) -> bool {
        self.spawning > 0
    }

    /// The changes, and whether there was room for all. The rest come with the next call, and so do the
    /// moves that `may_wait`.
    pub fn follow(
        &mut self,
        snapshots: &SnapshotDecoder,
        classes: &Classes,
        is_flowing: bool,
        may_wait: impl Fn(EntityIndex) -> bool,
    ) -> (Vec<EntityChange>, bool) {
        let (newest, last) = (snapshots.entities(), self.mark.replace(snapshots.mark()));
        let Some(touched) = last.and_then(|it| snapshots.changed_since(it)) else {
            return self.catch_up(newest, classes);
        };
        let mut seen = [0_u64; (EntityIndex::MAX as usize + 1) / 64];
        let mut words = 0;
        for index in self.stale.drain(..).chain(touched).map(usize::from) {
            seen[index / 64] |= 1 << (index % 64);
            words = words.max(index / 64 + 1);
        }
        for (word, mut bits) in (0..).zip(seen[..words].iter().copied()) {
            while bits != 0 {
                self.stale
                    .push(word * 64 + bits.trailing_zeros() as EntityIndex);
                bits &= bits - 1;
            }
        }
        let spawns = self.spawn_allowance(newest, classes, is_flowing);
        self.tell(newest, classes, spawns, may_wait)
    }

    /// Looks at every entity, and lets nothing wait.
    fn catch_up(
        &mut self,
        newest: &[Option<Entity>],
        classes: &Classes,
    ) -> (Vec<EntityChange>, bool) {
        self.stale.clear();
        self.stale
            .extend((0..self.entities.len().max(newest.len())).map(|it| it as EntityIndex));
        self.spawning = 0;
        self.tell(newest, classes, usize::MAX, |_| false)
    }

    /// An entity that has come into view at an index where the realm knows none.
    fn newcomer<'a>(&self, index: EntityIndex, newest: &'a [Option<Entity>]) -> Option<&'a Entity> {
        let is_free = !matches!(self.entities.get(usize::from(index)), Some(Some(_)));
        is_free.then(|| {
            newest
                .get(usize::from(index))?
                .as_ref()
                .filter(|it| !it.dormant)
        })?
    }

    /// Any other entity that comes may need the props, as a rope does, and so brings them all.
    fn spawn_allowance(
        &mut self,
        newest: &[Option<Entity>],
        classes: &Classes,
        is_flowing: bool,
    ) -> usize {
        let newcomers = self
            .stale
            .iter()
            .filter_map(|&it| self.newcomer(it, newest));
        let (count, are_plain) = newcomers.fold((0_usize, true), |(count, are_plain), it| {
            (
                count + 1,
                are_plain && classes.all()[usize::from(it.class())].name == PLAIN_PROP,
            )
        });
        let share = count
            .div_ceil(SPAWN_SNAPSHOTS - self.spawning)
            .max(SPAWNS_AT_ONCE);
        let allowance = if are_plain && is_flowing {
            share
        } else {
            count
        };
        self.spawning = if count > allowance {
            self.spawning + 1
        } else {
            0
        };
        allowance
    }

    fn tell(
        &mut self,
        newest: &[Option<Entity>],
        classes: &Classes,
        mut spawns: usize,
        may_wait: impl Fn(EntityIndex) -> bool,
    ) -> (Vec<EntityChange>, bool) {
        let (mut changes, mut bytes) = (spare::list(), 0);
        let mut stale = std::mem::take(&mut self.stale);
        let end = stale.last().map_or(0, |&it| usize::from(it) + 1);
        self.entities.resize(self.entities.len().max(end), None);
        stale.retain(|&index| {
            let new = newest.get(usize::from(index)).and_then(Option::as_ref);
            let waits = match (&self.entities[usize::from(index)], new) {
                (Some(known), Some(new)) => may_wait(index) && known.is_moved_copy_of(new),
                (None, Some(new)) if !new.dormant => {
                    spawns.checked_sub(1).map(|left| spawns = left).is_none()
                }
                _ => false,
            };
            if waits || bytes > SNAPSHOT_BYTES {
                return true;
            }
            if let Some(change) = self.learn(index, new, classes) {
                bytes += size_of_change(&change);
                changes.push(change);
            }
            false
        });
        self.stale = stale;
        (changes, bytes <= SNAPSHOT_BYTES || self.stale.is_empty())
    }

    fn learn(
        &mut self,
        index: u16,
        new: Option<&Entity>,
        classes: &Classes,
    ) -> Option<EntityChange> {
        let known = &mut self.entities[usize::from(index)];
        let is_known = |new: &Entity| {
            known
                .as_ref()
                .is_some_and(|known| known.is_same_entity(new))
        };
        // One that the realm has never seen in view is as good as gone.
        let Some(new) = new.filter(|new| !new.dormant || is_known(new)) else {
            return known.take().map(|_| EntityChange::Delete { index });
        };
        if known.as_ref().is_some_and(|known| known.is_copy_of(new)) {
            return None;
        }
        let class = &classes.all()[usize::from(new.class())];
        let change = match known
            .as_ref()
            .filter(|old| old.is_same_entity(new) && !old.dormant)
        {
            old if new.dormant => old.map(|_| EntityChange::Leave { index }),
            Some(old) => {
                let props = spare::collect(changes(new, old, class));
                (!props.is_empty()).then_some(EntityChange::Update { index, props })
            }
            None => {
                let blank = self
                    .blanks
                    .entry(class.id)
                    .or_insert_with(|| Entity::blank(class));
                Some(EntityChange::Enter {
                    index,
                    class: class.id,
                    serial: new.serial,
                    props: changed_props(new, blank, class),
                })
            }
        };
        match known {
            Some(known) => known.follow(new),
            None => *known = Some(new.clone()),
        }
        change
    }
}

fn size_of_change(change: &EntityChange) -> usize {
    let (EntityChange::Enter { props, .. } | EntityChange::Update { props, .. }) = change else {
        return 0;
    };
    props.iter().map(|(_, value)| value.size()).sum()
}

pub(crate) fn changed_props(new: &Entity, old: &Entity, class: &Class) -> Props {
    changes(new, old, class).collect()
}

fn changes<'a>(
    new: &'a Entity,
    old: &'a Entity,
    class: &'a Class,
) -> impl Iterator<Item = (u16, feed::Value)> {
    new.changes_from(old, class).map(|prop| {
        let mut values = new.values(prop).map(scalar);
        let value = if prop.is_array() {
            feed::Value::Array(values.collect())
        } else {
            // The one prop that has no value stands for the NW2 variables.
            (values.next()).map_or_else(|| changed_variables(new, old), feed::Value::One)
        };
        (prop.index(), value)
    })
}

fn changed_variables(new: &Entity, old: &Entity) -> feed::Value {
    let (new, old) = (new.variables(), old.variables());
    let changed = new.keys().filter(|key| old.get(key) != new.get(key));
    let removed = old.keys().filter(|key| !new.contains_key(key));
    // Their handles have one width in every build.
    let convert = |value| variable(value, &Dialect::GMOD_2026);
    let changes = (changed.chain(removed)).map(|key| (*key, new.get(key).map(convert)));
    feed::Value::Variables(changes.collect())
}

pub(crate) fn variable(value: &Variable, dialect: &Dialect) -> feed::Variable {
    match *value {
        Variable::Float(float) => feed::Variable::Float(float),
        Variable::Int(int) => feed::Variable::Int(int),
        Variable::Bool(flag) => feed::Variable::Bool(flag),
        Variable::Vector(axes) => feed::Variable::Vector(axes),
        Variable::Angle(axes) => feed::Variable::Angle(axes),
        Variable::Entity(handle) => feed::Variable::Entity(dialect.split_handle(handle)),
        Variable::Text(ref text) => feed::Variable::Text(text.clone()),
    }
}

fn scalar(value: Value) -> Scalar {
    match value {
        Value::Int(int) => Scalar::Int(int),
        Value::Float(float) => Scalar::Float(float),
        Value::Vector(vector) => Scalar::Vector(vector),
        Value::VectorXy(words) => Scalar::VectorXY(words),
        Value::Text(text) => Scalar::Text(text.into()),
    }
}

#[cfg(test)]
mod tests {
    use protocol::send_table::Build;

    use super::*;

    fn prop_with_text(classes: &Classes, text: &[u8]) -> Entity {
        let class = classes.named("CPhysicsProp").unwrap();
        let mut entity = Entity::blank(class);
        for name in ["m_GMOD_String0", "m_GMOD_String1"] {
            entity.set(
                &classes.prop(class, "DT_BaseEntity", name).unwrap(),
                Value::Text(text),
            );
        }
        entity
    }

    #[test]
    fn an_entity_leaves_returns_and_is_replaced() {
        let classes = Build::GMOD_2026.classes().unwrap();
        let mut known = Known::default();
        let mut tell = |serial, dormant, text: &[u8]| {
            let mut entity = prop_with_text(&classes, text);
            (entity.serial, entity.dormant) = (serial, dormant);
            known.catch_up(&[Some(entity)], &classes).0.pop()
        };
        assert_eq!(tell(1, true, b"a"), None);
        assert!(matches!(
            tell(1, false, b"a"),
            Some(EntityChange::Enter { .. })
        ));
        assert_eq!(tell(1, false, b"a"), None);
        assert!(matches!(
            tell(1, false, b"b"),
            Some(EntityChange::Update { .. })
        ));
        assert_eq!(tell(1, true, b"b"), Some(EntityChange::Leave { index: 0 }));
        assert!(matches!(
            tell(1, false, b"b"),
            Some(EntityChange::Enter { .. })
        ));
        assert!(matches!(
            tell(2, false, b"b"),
            Some(EntityChange::Enter { serial: 2, .. })
        ));
        assert_eq!(tell(3, true, b"b"), Some(EntityChange::Delete { index: 0 }));
    }

    #[test]
    fn a_huge_world_comes_in_parts() {
        let classes = Build::GMOD_2026.classes().unwrap();
        let world = vec![Some(prop_with_text(&classes, &[b'x'; 500])); 8000];
        let mut known = Known::default();
        let [(first, after_first), (second, after_second)] =
            [(); 2].map(|()| known.catch_up(&world, &classes));
        assert_eq!(
            (first.len() + second.len(), after_first, after_second),
            (8000, false, true)
        );
    }
}
