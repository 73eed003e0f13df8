//! All that net has said and that still holds, from which a guest's keyframe is made.

use std::collections::BTreeMap;

use shm_protocol::feed::{
    EntityChange, Event, FromNet, NamedVariable, Props, Snapshot, StringEntry, Value,
};

/// Lists go in messages of about this size.
const PART_BYTES: usize = 4 << 20;
const SMALL: usize = 32;

struct Entity {
    class: u16,
    serial: u16,
    is_dormant: bool,
    /// The props, in order. Their indices are apart, so that a search reads little memory.
    indices: Vec<u16>,
    values: Vec<Value>,
}

#[derive(Default)]
pub(super) struct Mirror {
    moment: Option<FromNet>,
    level: Option<FromNet>,
    classes: Option<FromNet>,
    tables: BTreeMap<String, BTreeMap<u16, StringEntry>>,
    convars: BTreeMap<String, String>,
    variables: BTreeMap<(u16, String), NamedVariable>,
    /// By index.
    entities: Vec<Option<Entity>>,
    tick: Option<u32>,
    /// The events that stand for state, by their kind and their subject.
    standing: BTreeMap<(u8, u16), Event>,
}

impl Mirror {
    pub fn note(&mut self, message: &FromNet) {
        match message {
            FromNet::Moment(_) => self.moment = Some(message.clone()),
            FromNet::Level(_) => {
                *self = Self {
                    moment: self.moment.take(),
                    level: Some(message.clone()),
                    ..Self::default()
                };
            }
            FromNet::Classes(_) => self.classes = Some(message.clone()),
            FromNet::StringTable { name, entries } => {
                let table = self.tables.entry(name.clone()).or_default();
                table.extend(entries.iter().map(|it| (it.index, it.clone())));
            }
            FromNet::ConVars(convars) => self.convars.extend(convars.iter().cloned()),
            FromNet::Variables(variables) => {
                for variable in variables {
                    let key = (variable.index, variable.name.clone());
                    match variable.value {
                        Some(_) => self.variables.insert(key, variable.clone()),
                        None => self.variables.remove(&key),
                    };
                }
            }
            FromNet::Snapshot(snapshot) => {
                self.tick = Some(snapshot.tick);
                snapshot.changes.iter().for_each(|it| self.change(it));
            }
            FromNet::Event { event, .. } => {
                let key = match *event {
                    Event::Player { index, .. } => (0, index),
                    Event::View(_) => (1, 0),
                    Event::Paused(_) => (2, 0),
                    _ => return,
                };
                self.standing.insert(key, event.clone());
            }
            _ => {}
        }
    }

    fn slot(&mut self, index: u16) -> Option<&mut Option<Entity>> {
        self.entities.get_mut(usize::from(index))
    }

    fn change(&mut self, change: &EntityChange) {
        match *change {
            EntityChange::Enter {
                index,
                class,
                serial,
                ref props,
            } => {
                let mut entity = Entity {
                    class,
                    serial,
                    is_dormant: false,
                    indices: Vec::with_capacity(props.len()),
                    values: Vec::with_capacity(props.len()),
                };
                entity.merge(props);
                self.entities
                    .resize_with(self.entities.len().max(usize::from(index) + 1), || None);
                self.entities[usize::from(index)] = Some(entity);
            }
            EntityChange::Update { index, ref props } => {
                (self.slot(index).into_iter().flatten()).for_each(|it| it.merge(props));
            }
            EntityChange::Leave { index } => {
                (self.slot(index).into_iter().flatten()).for_each(|it| it.is_dormant = true);
            }
            EntityChange::Delete { index } => drop(self.slot(index).map(Option::take)),
        }
    }

    pub fn keyframe(&self) -> Vec<FromNet> {
        let heads = [&self.moment, &self.level, &self.classes];
        let mut all = Vec::from_iter(heads.into_iter().flatten().cloned());
        for (name, table) in &self.tables {
            let parts = parts(table.values().cloned(), entry_size).into_iter();
            all.extend(parts.map(|entries| FromNet::StringTable {
                name: name.clone(),
                entries,
            }));
        }
        let convars = parts(self.convars.clone(), |it| it.0.len() + it.1.len());
        all.extend(convars.into_iter().map(FromNet::ConVars));
        let variables = parts(self.variables.values().cloned(), variable_size);
        all.extend(variables.into_iter().map(FromNet::Variables));
        let Some(tick) = self.tick else {
            return all;
        };
        let entities = (0..=u16::MAX)
            .zip(&self.entities)
            .filter_map(|(index, it)| Some((index, it.as_ref()?)));
        let changes = entities.flat_map(|(index, entity)| {
            let enter = EntityChange::Enter {
                index,
                class: entity.class,
                serial: entity.serial,
                props: std::iter::zip(entity.indices.clone(), entity.values.clone()).collect(),
            };
            let leave = entity.is_dormant.then_some(EntityChange::Leave { index });
            std::iter::once(enter).chain(leave)
        });
        all.extend(parts(changes, change_size).into_iter().map(|changes| {
            FromNet::Snapshot(Snapshot {
                tick,
                last_command: None,
                changes,
            })
        }));
        let standing = self.standing.values().cloned();
        all.extend(standing.map(|event| FromNet::Event { tick, event }));
        all
    }
}

impl Entity {
    fn merge(&mut self, changes: &Props) {
        for (index, value) in changes {
            match (self.indices.binary_search(index), value) {
                (Ok(at), Value::Variables(news))
                    if let Value::Variables(all) = &mut self.values[at] =>
                {
                    let mut merged = BTreeMap::from_iter(all.drain(..).chain(news.iter().cloned()));
                    merged.retain(|_, value| value.is_some());
                    all.extend(merged);
                }
                (Ok(at), _) => self.values[at].clone_from(value),
                (Err(at), _) => {
                    self.indices.insert(at, *index);
                    self.values.insert(at, value.clone());
                }
            }
        }
    }
}

fn parts<T>(all: impl IntoIterator<Item = T>, size: impl Fn(&T) -> usize) -> Vec<Vec<T>> {
    let (mut parts, mut bytes) = (Vec::<Vec<T>>::new(), PART_BYTES);
    for item in all {
        if bytes >= PART_BYTES {
            parts.push(Vec::new());
            bytes = 0;
        }
        bytes += SMALL + size(&item);
        if let Some(part) = parts.last_mut() {
            part.push(item);
        }
    }
    parts
}

fn entry_size(entry: &StringEntry) -> usize {
    entry.text.len() + entry.data.len()
}

fn variable_size(variable: &NamedVariable) -> usize {
    variable.name.len() + variable.value.as_ref().map_or(0, |it| it.size())
}

fn change_size(change: &EntityChange) -> usize {
    match change {
        EntityChange::Enter { props, .. } | EntityChange::Update { props, .. } => {
            props.iter().map(|(_, value)| value.size()).sum()
        }
        _ => SMALL,
    }
}

/// Roughly the memory that a message takes.
pub(super) fn size(message: &FromNet) -> usize {
    SMALL
        + match message {
            FromNet::StringTable { entries, .. } => entries.iter().map(entry_size).sum(),
            FromNet::Variables(variables) => variables.iter().map(variable_size).sum(),
            FromNet::ConVars(all) => all.iter().map(|it| it.0.len() + it.1.len()).sum(),
            FromNet::Snapshot(snapshot) => snapshot.changes.iter().map(change_size).sum(),
            FromNet::Event { event, .. } => event.size(),
            _ => 0,
        }
}

#[cfg(test)]
mod tests {
    use shm_protocol::feed::{Scalar, Variable};

    use super::*;

    fn snapshot(tick: u32, changes: Vec<EntityChange>) -> FromNet {
        FromNet::Snapshot(Snapshot {
            tick,
            last_command: None,
            changes,
        })
    }

    #[test]
    fn a_keyframe_has_the_newest_of_everything() {
        let number = |prop, value| (prop, Value::One(Scalar::Int(value)));
        let named = |all: &[(u16, Option<i32>)]| {
            let all = all.iter().map(|&(key, it)| (key, it.map(Variable::Int)));
            (9, Value::Variables(all.collect()))
        };
        let enter = |index, props| EntityChange::Enter {
            index,
            class: 1,
            serial: 2,
            props,
        };
        let mut mirror = Mirror::default();
        mirror.note(&snapshot(1, vec![enter(7, vec![])]));
        mirror.note(&FromNet::Level(None));
        let first = vec![number(5, 1), named(&[(1, Some(1)), (2, Some(2))])];
        mirror.note(&snapshot(2, vec![enter(3, first), enter(4, vec![])]));
        let props = vec![
            number(2, 8),
            number(5, 6),
            named(&[(1, None), (3, Some(3))]),
        ];
        let changes = vec![
            EntityChange::Update { index: 3, props },
            EntityChange::Leave { index: 3 },
            EntityChange::Delete { index: 4 },
        ];
        mirror.note(&snapshot(3, changes));
        let all = vec![
            number(2, 8),
            number(5, 6),
            named(&[(2, Some(2)), (3, Some(3))]),
        ];
        let expected = snapshot(3, vec![enter(3, all), EntityChange::Leave { index: 3 }]);
        assert_eq!(mirror.keyframe(), [FromNet::Level(None), expected]);
    }
}
