//! Entities of any class that are made, changed and removed from the console, by their real props.
//!
//! `practice_create CLASS SETTING…`, `practice_set INDEX SETTING…` and `practice_remove INDEX`.
//! A setting is `PROP=VALUE`, `nw:NAME=TYPE:VALUE` or `nw2:NAME=TYPE:VALUE`: see docs/entities.md.

use anyhow::{Context, Result, bail, ensure};
use glam::Vec3;
use protocol::entity::{Entity, Value, Variable};

use super::level::Level;
use super::{DIALECT, Server};

/// What a string prop holds on the wire.
const TEXT_BYTES: usize = 511;

impl Level {
    /// The entity at an index. A person has two: one for themselves, and one for the others.
    pub fn copies_of(&mut self, index: usize) -> Result<Vec<&mut Entity>> {
        let copies: Vec<_> = if (1..=usize::from(self.info.max_players)).contains(&index) {
            let player = self.player_mut(index - 1).into_iter();
            (player.flat_map(|it| std::iter::once(&mut it.public).chain(&mut it.own))).collect()
        } else {
            self.thing_mut(index).into_iter().collect()
        };
        ensure!(!copies.is_empty(), "There is no entity {index}");
        Ok(copies)
    }
}

fn index_in(word: Option<&str>) -> Result<u16> {
    let index = word.and_then(|it| it.parse().ok());
    index.context("An entity's index is expected")
}

fn parse<T: std::str::FromStr>(text: &str) -> Result<T> {
    let parsed = text.parse().ok();
    parsed.with_context(|| format!("{text} is no such number"))
}

fn vector(text: &str) -> Result<Vec3> {
    let axes: Vec<f32> = text.split(',').map(parse).collect::<Result<_>>()?;
    let axes = <[f32; 3]>::try_from(axes).ok().map(Vec3::from);
    (axes.filter(|it| it.is_finite())).with_context(|| format!("{text} is not X,Y,Z"))
}

impl Server {
    /// Returns what to tell the player.
    pub(super) fn create_by_hand(&mut self, line: &str) -> Result<String> {
        Ok(format!("Created entity {}", self.create_from(line)?))
    }

    /// Takes a class and settings, and returns the entity's index.
    pub(super) fn create_from(&mut self, line: &str) -> Result<usize> {
        let mut words = line.split_whitespace();
        let class = words.next();
        let class = class.context("Usage: practice_create CLASS PROP=VALUE...")?;
        let baseline = self.blueprints.class(class)?.baseline.clone();
        let index = self.level.add_entity(baseline)?;
        let outcome = words.try_for_each(|it| self.apply_setting(index as u16, it));
        outcome.inspect_err(|_| self.level.remove_entity(index))?;
        Ok(index)
    }

    pub(super) fn set_by_hand(&mut self, line: &str) -> Result<()> {
        let mut words = line.split_whitespace();
        let index = index_in(words.next())?;
        words.try_for_each(|it| self.apply_setting(index, it))
    }

    pub(super) fn remove_by_hand(&mut self, line: &str) -> Result<()> {
        let index = usize::from(index_in(Some(line))?);
        let is_thing = index > 0 && self.level.thing_mut(index).is_some();
        ensure!(is_thing, "Entity {index} cannot be removed");
        self.level.remove_entity(index);
        Ok(())
    }

    fn apply_setting(&mut self, index: u16, setting: &str) -> Result<()> {
        let parts = setting.trim_matches('"').split_once('=');
        let (name, text) = parts.with_context(|| format!("{setting} is not PROP=VALUE"))?;
        match name.split_once(':') {
            Some(("nw", name)) => {
                let value = self.variable(text)?;
                self.set_variable(index, name, value)
            }
            Some(("nw2", name)) => {
                let value = self.variable(text)?;
                self.set_variable2(index, name, value)
            }
            _ => self.set_named_prop(index.into(), name, text),
        }
    }

    /// An array that is one prop takes all its elements, with `+` between them.
    fn set_named_prop(&mut self, index: usize, name: &str, text: &str) -> Result<()> {
        let entity = self.level.copies_of(index)?[0].clone();
        let prop = self.blueprints.prop(&entity, name)?;
        if prop.is_array() {
            let mut shaped = entity;
            shaped.set_array(&prop, &[Value::Int(0)]);
            let is_whole = matches!(shaped.values(&prop).next(), Some(Value::Int(_)));
            ensure!(is_whole, "{name} cannot be set");
            let values = text.split('+').map(|it| self.integer(it).map(Value::Int));
            let values = values.collect::<Result<Vec<_>>>()?;
            let copies = self.level.copies_of(index)?.into_iter();
            copies.for_each(|it| it.set_array(&prop, &values));
            return Ok(());
        }
        let value = match entity.values(&prop).next() {
            Some(Value::Int(_)) => Value::Int(self.integer(text)?),
            Some(Value::Float(_)) => Value::Float(parse(text)?),
            Some(Value::Vector(_)) => Value::Vector(vector(text)?),
            Some(Value::Text(_)) if text.len() <= TEXT_BYTES => Value::Text(text.as_bytes()),
            _ => bail!("{name} cannot be set to that"),
        };
        (self.level.copies_of(index)?.into_iter()).for_each(|it| it.set(&prop, value));
        if ["m_vecOrigin", "m_angRotation"].contains(&name) {
            self.level.follow_entity(index);
        }
        Ok(())
    }

    fn handle_at(&mut self, text: &str) -> Result<u32> {
        if text == "none" {
            return Ok(DIALECT.no_handle());
        }
        let index = index_in(Some(text))?;
        Ok(DIALECT.handle(index, self.level.copies_of(index.into())?[0].serial))
    }

    fn integer(&mut self, text: &str) -> Result<i64> {
        Ok(match text.split_once(':') {
            Some(("model", path)) => self.level.tables.model(path)?.into(),
            Some(("string", name)) => self.level.tables.network_string(name)?.into(),
            Some(("entity", index)) => self.handle_at(index)?.into(),
            Some(("color", channels)) => {
                let channels: Vec<u8> = channels.split(',').map(parse).collect::<Result<_>>()?;
                let channels = channels.try_into().ok().context("A colour is R,G,B,A")?;
                u32::from_le_bytes(channels).into()
            }
            _ => parse(text)?,
        })
    }

    fn variable(&mut self, text: &str) -> Result<Option<Variable>> {
        Ok(Some(match text.split_once(':') {
            None if text == "nil" => return Ok(None),
            Some(("int", it)) => Variable::Int(parse(it)?),
            Some(("float", it)) => Variable::Float(parse(it)?),
            Some(("bool", it)) => Variable::Bool(parse::<u8>(it)? != 0),
            Some(("vector", it)) => Variable::Vector(vector(it)?),
            Some(("angle", it)) => Variable::Angle(vector(it)?),
            Some(("entity", it)) => Variable::Entity(self.handle_at(it)?),
            Some(("string", it)) => Variable::Text(it.into()),
            _ => bail!("{text} is not TYPE:VALUE"),
        }))
    }
}
