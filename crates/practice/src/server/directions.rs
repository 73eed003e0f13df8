//! What a scenario has the server do.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use anyhow::{Context, Result, bail};
use protocol::entity::Value;
use shm_protocol::control::{Report, clip};
use shm_protocol::observation::{Deed, Direction, Port};

use super::Server;
use super::client::Client;
use super::player::Player;

/// A console line that is to run after a given user command, as it did in a recorded game.
struct Paced {
    port: Port,
    line: String,
    after: u32,
    has_come: bool,
}

#[derive(Default)]
pub(super) struct Directions {
    /// By the scenario's name: the level's spawn count, and the entity's index.
    things: BTreeMap<String, (i32, usize)>,
    paced: Vec<Paced>,
    pub is_recording: bool,
}

impl Server {
    pub(super) fn follow(&mut self, direction: Direction) -> Result<()> {
        match direction {
            Direction::Hold => self.level.hold(),
            Direction::Release(age) => self.level.release(age, self.tick),
            Direction::Spawn {
                id,
                model,
                at,
                angles,
            } => {
                let index = self.level.spawn(&model, at, angles, &self.blueprints)?;
                let thing = (self.level.info.spawn_count, index);
                self.directions.things.insert(id, thing);
            }
            Direction::Remove(id) => {
                self.level.remove_entity(self.thing(&id)?);
                self.directions.things.remove(&id);
            }
            Direction::Set { id, prop, value } => self.set_prop(&id, &prop, &value)?,
            Direction::ChangeMap(map) => self.change_level(&map)?,
            Direction::Push(port, by) => self.player_at(port)?.state.velocity += by,
            Direction::Hurt(port, amount) => self.player_at(port)?.hurt(amount),
            Direction::Garble(port) => {
                let snapshots = self.client_at(port)?.snapshots.as_mut();
                snapshots.context(ABSENT)?.corrupt_next = true;
            }
            Direction::Pace(port, line, after) => self.directions.paced.push(Paced {
                port,
                line,
                after,
                has_come: false,
            }),
        }
        Ok(())
    }

    fn thing(&self, id: &str) -> Result<usize> {
        match self.directions.things.get(id) {
            Some(&(level, index)) if level == self.level.info.spawn_count => Ok(index),
            _ => bail!("there is no thing named {id} on this map"),
        }
    }

    fn client_at(&mut self, port: Port) -> Result<&mut Client> {
        let mut clients = self.clients.iter_mut();
        let found = clients.find(|(address, _)| address.port() == port.0);
        Ok(found.context(ABSENT)?.1)
    }

    fn player_at(&mut self, port: Port) -> Result<&mut Player> {
        let slot = self.client_at(port)?.slot;
        self.level.player_mut(slot).context(ABSENT)
    }

    fn set_prop(&mut self, id: &str, name: &str, numbers: &[f64]) -> Result<()> {
        let index = self.thing(id)?;
        let entity = self
            .level
            .entity_mut(index)
            .as_mut()
            .context("it is gone")?;
        let classes = &self.blueprints.classes;
        let class = &classes.all()[usize::from(entity.class())];
        let mut props = class.props().iter().filter(|prop| !prop.is_array());
        let prop = props.find(|prop| classes.name_of(prop).1 == name);
        let prop = prop.with_context(|| format!("{} has no prop {name}", class.name))?;
        let value = match (entity.values(prop).next(), numbers) {
            (Some(Value::Int(_)), &[number]) => Value::Int(number as i64),
            (Some(Value::Float(_)), &[number]) => Value::Float(number as f32),
            (Some(Value::Vector(_)), &[x, y, z]) => Value::Vector(glam::dvec3(x, y, z).as_vec3()),
            (held, _) => bail!("{name} holds {held:?}, which {numbers:?} cannot replace"),
        };
        entity.set(prop, value);
        if ["m_vecOrigin", "m_angRotation"].contains(&name) {
            self.level.follow_entity(index);
        }
        Ok(())
    }

    /// Runs the console lines of one datagram, and those that were waiting for its user commands.
    pub(super) fn take_lines(&mut self, from: SocketAddr, mut lines: Vec<String>) {
        let port = Port(from.port());
        let commands_run = self.player_at(port).map_or(0, |player| player.commands_run);
        let paced = &mut self.directions.paced;
        lines.retain(|line| {
            let mut awaited = paced
                .iter_mut()
                .filter(|it| it.port == port && !it.has_come);
            let found = awaited.find(|it| it.line == *line);
            found.map(|it| it.has_come = true).is_none()
        });
        let is_due = |it: &mut Paced| it.port == port && it.has_come && it.after <= commands_run;
        lines.extend(paced.extract_if(.., is_due).map(|it| it.line));
        for line in lines {
            self.run_command(from, &line);
            if self.directions.is_recording {
                runtime::report(Report::Deed(commands_run, Deed::ServerLine(clip(line))));
            }
        }
    }
}

const ABSENT: &str = "the player is not in the game";
