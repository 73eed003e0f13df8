//! Shows the scenario runner what the server holds, for comparison with what clients decode.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use protocol::entity::{Entity, Value};
use protocol::send_table::Classes;
use protocol::user_command::UserCommand;
use runtime::observe;
use shm_protocol::feed::{self, EntityChange, Scalar};
use shm_protocol::observation::{Observation, Port, Receipt, Seat, Stage};

use super::Server;

/// The entities that the runner has been told of, for each client.
pub(super) type Testimony = BTreeMap<SocketAddr, Vec<Option<Entity>>>;

impl Server {
    pub(super) fn show_classes(&self) {
        let all = self.blueprints.classes.all();
        let name = |entity: &Entity| all[usize::from(entity.class())].name.clone();
        observe(|| Observation::Classes(self.blueprints.baselines().map(name).into()));
    }

    /// After a tick has run, and before its snapshots leave.
    pub(super) fn testify(&mut self) {
        if !runtime::is_observed() {
            return;
        }
        for (address, client) in &self.clients {
            let told = self.testimony.entry(*address).or_default();
            let mut world = self.level.seen_by(client.slot);
            let count = world.len().max(told.len());
            world.resize(count, None);
            told.resize(count, None);
            let classes = &self.blueprints.classes;
            let pairs = (0..).zip(told.iter().zip(&world));
            let changes = pairs.filter_map(|(index, (old, new))| {
                change(index, old.as_ref(), new.as_ref(), classes)
            });
            observe(|| Observation::Truth {
                port: Port(address.port()),
                tick: self.tick as u32,
                changes: changes.collect(),
            });
            *told = world;
        }
    }

    pub(super) fn stage(&self) -> Stage {
        let seats = self.clients.iter().filter_map(|(address, client)| {
            let player = self.level.player(client.slot)?;
            Some(Seat {
                port: Port(address.port()),
                entity: client.slot as u16 + 1,
                position: player.state.origin,
                health: player.health,
                commands_run: player.commands_run,
            })
        });
        Stage {
            map: self.level.info.map.clone(),
            spawn_count: self.level.info.spawn_count,
            age: self.level.age,
            seats: seats.collect(),
            bots: self.level.bot_positions().collect(),
        }
    }
}

pub(super) fn receipt(command: &UserCommand) -> Receipt {
    Receipt::Move(feed::UserCommand {
        buttons: command.buttons,
        keys: command.keys,
        wheel: command.wheel,
        world_click: command.world_click(),
        is_typing: command.typing,
        ..feed::UserCommand::default()
    })
}

pub(super) fn show_receipts(from: SocketAddr, receipts: &mut Vec<Receipt>, lines: &[String]) {
    for receipt in receipts
        .drain(..)
        .chain(lines.iter().cloned().map(Receipt::Line))
    {
        observe(|| Observation::Received(Port(from.port()), receipt));
    }
}

/// The client's feed has code like this. Sharing it would hide its mistakes from the comparison.
fn change(
    index: u16,
    old: Option<&Entity>,
    new: Option<&Entity>,
    classes: &Classes,
) -> Option<EntityChange> {
    let Some(new) = new else {
        return old.map(|_| EntityChange::Delete { index });
    };
    let class = &classes.all()[usize::from(new.class())];
    let since = |earlier: &Entity| -> feed::Props {
        let changed = new.changes_from(earlier, class).filter_map(|prop| {
            let mut scalars: Vec<Scalar> = new.values(prop).map(scalar).collect();
            let value = match prop.is_array() {
                true => feed::Value::Array(scalars),
                false => feed::Value::One(scalars.pop()?),
            };
            Some((prop.index(), value))
        });
        changed.collect()
    };
    match old.filter(|old| old.is_same_entity(new)) {
        Some(old) => {
            let props = since(old);
            (!props.is_empty()).then_some(EntityChange::Update { index, props })
        }
        None => Some(EntityChange::Enter {
            index,
            class: class.id,
            serial: new.serial,
            props: since(&Entity::blank(class)),
        }),
    }
}

fn scalar(value: Value) -> Scalar {
    match value {
        Value::Text(text) => Scalar::Text(text.into()),
        Value::VectorXy(words) => Scalar::VectorXY(words),
        Value::Vector(vector) => Scalar::Vector(vector),
        Value::Float(float) => Scalar::Float(float),
        Value::Int(int) => Scalar::Int(int),
    }
}
