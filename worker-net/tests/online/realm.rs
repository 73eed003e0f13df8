//! Stands in for the game realm: keeps what the feed says, and checks that it makes sense.

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec3;
use protocol::gmod::lua_hash;
use shm_protocol::feed::{
    Class, EntityChange, Event, FromNet, Level, NamedVariable, Scalar, ToNet, Value,
};

#[derive(Debug, PartialEq)]
pub struct Entity {
    pub class: u16,
    /// Without those that are zero.
    pub props: BTreeMap<u16, Value>,
}

#[derive(Default)]
pub struct Realm {
    pub level: Option<Level>,
    classes: Vec<Class>,
    pub tables: BTreeMap<(String, u16), String>,
    pub entities: BTreeMap<u16, Entity>,
    pub tick: u32,
    pub last_command: Option<u32>,
    pub events: Vec<Event>,
    pub variables: Vec<NamedVariable>,
    pub convars: BTreeMap<String, String>,
    pub answer: Option<ToNet>,
    /// They outlast the level, like a cache.
    pub lua_files: Vec<Vec<u8>>,
    /// Entities that have entered, ever.
    pub enters: usize,
}

impl Realm {
    pub fn receive(&mut self, message: FromNet) {
        match message {
            FromNet::Level(level) => {
                *self = Self {
                    level,
                    answer: self.answer.take(),
                    lua_files: std::mem::take(&mut self.lua_files),
                    ..Self::default()
                }
            }
            FromNet::Moment(_) | FromNet::Numbering(_) => {}
            FromNet::Classes(classes) => self.classes = classes,
            FromNet::StringTable { name, entries } => {
                let entries = entries.into_iter();
                self.tables
                    .extend(entries.map(|entry| ((name.clone(), entry.index), entry.text)));
            }
            FromNet::Snapshot(snapshot) => {
                assert!(snapshot.tick > self.tick && !self.classes.is_empty());
                (self.tick, self.last_command) = (snapshot.tick, snapshot.last_command);
                snapshot
                    .changes
                    .into_iter()
                    .for_each(|change| self.apply(change));
            }
            FromNet::Event { event, .. } => self.events.push(event),
            FromNet::Variables(variables) => self.variables.extend(variables),
            FromNet::ConVars(convars) => self.convars.extend(convars),
            FromNet::LuaList(list) => {
                let held: BTreeSet<_> = self.lua_files.iter().map(|it| lua_hash(it)).collect();
                let lacked = list.files.iter().filter(|file| !held.contains(&file.hash));
                self.answer = Some(ToNet::LacksLua {
                    list: list.id,
                    indices: lacked.map(|file| file.index).collect(),
                });
            }
            FromNet::LuaFile(source) => self.lua_files.push(source),
        }
    }

    fn apply(&mut self, change: EntityChange) {
        let (index, props) = match change {
            EntityChange::Enter {
                index,
                class,
                props,
                ..
            } => {
                self.enters += 1;
                self.entities.insert(
                    index,
                    Entity {
                        class,
                        props: BTreeMap::new(),
                    },
                );
                (index, props)
            }
            EntityChange::Update { index, props } => (index, props),
            EntityChange::Leave { index } | EntityChange::Delete { index } => {
                return assert!(self.entities.remove(&index).is_some());
            }
        };
        let held = &mut self.entities.get_mut(&index).expect("it has entered").props;
        held.extend(props);
        let zeros = [
            Scalar::Int(0),
            Scalar::Float(0.0),
            Scalar::Vector(Vec3::ZERO),
        ]
        .map(Value::One);
        held.retain(|_, value| !zeros.contains(value));
    }

    pub fn of_class(&self, name: &str) -> Vec<u16> {
        let is_one =
            |index: &u16| self.classes[usize::from(self.entities[index].class)].name == name;
        self.entities.keys().copied().filter(is_one).collect()
    }

    /// Of the props with this name, the one that is not zero.
    fn scalar(&self, index: u16, name: &str) -> Option<&Scalar> {
        let entity = &self.entities[&index];
        let names = &self.classes[usize::from(entity.class)].props;
        entity.props.iter().find_map(|(&prop, value)| match value {
            Value::One(scalar) if names[usize::from(prop)].name == name => Some(scalar),
            _ => None,
        })
    }

    pub fn int(&self, index: u16, name: &str) -> i64 {
        match self.scalar(index, name) {
            Some(&Scalar::Int(int)) => int,
            _ => 0,
        }
    }

    pub fn float(&self, index: u16, name: &str) -> f32 {
        match self.scalar(index, name) {
            Some(&Scalar::Float(float)) => float,
            _ => 0.0,
        }
    }

    pub fn origin(&self, index: u16) -> Vec3 {
        self.vector(index, "m_vecOrigin")
    }

    pub fn vector(&self, index: u16, name: &str) -> Vec3 {
        match self.scalar(index, name) {
            Some(&Scalar::Vector(vector)) => vector,
            _ => Vec3::ZERO,
        }
    }

    pub fn player(&self) -> u16 {
        self.level.as_ref().expect("a level").player
    }

    pub fn is_in_world(&self) -> bool {
        self.level.is_some() && self.entities.contains_key(&self.player())
    }
}
