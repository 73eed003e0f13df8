//! The entity that tells clients to make a ragdoll of a dead player. It lasts until they respawn.

use anyhow::Result;
use glam::Vec3;
use protocol::entity::Value;

use crate::server::DIALECT;
use crate::server::level::Level;

#[derive(Default)]
pub(super) struct Corpse {
    entity: Option<usize>,
    /// The player's, when last alive.
    velocity: Vec3,
}

impl Level {
    pub(in crate::server) fn tend_corpses(&mut self) {
        for slot in 0..self.sandbox.builders.len() {
            let alive = self
                .player(slot)
                .map(|it| it.is_alive().then_some(it.state.velocity));
            let corpse = &mut self.sandbox.builders[slot].corpse;
            match alive {
                Some(Some(velocity)) => {
                    corpse.velocity = velocity;
                    self.remove_corpse(slot);
                }
                // On a full server they just vanish.
                Some(None) if corpse.entity.is_none() => drop(self.add_corpse(slot)),
                _ => {}
            }
        }
    }

    fn add_corpse(&mut self, slot: usize) -> Result<()> {
        let (Some(player), blueprints) = (self.player(slot), &self.sandbox.blueprints) else {
            return Ok(());
        };
        let owner = DIALECT.handle(slot as u16 + 1, player.public.serial);
        let velocity = self.sandbox.builders[slot].corpse.velocity;
        let model = player.public.values(&blueprints.player.model).next();
        let mut entity = blueprints.class("CHL2MPRagdoll")?.baseline.clone();
        for (name, value) in [
            ("m_hPlayer", Value::Int(owner.into())),
            ("m_nModelIndex", model.unwrap_or(Value::Int(0))),
            ("m_vecRagdollOrigin", Value::Vector(player.state.origin)),
            ("m_vecRagdollVelocity", Value::Vector(velocity)),
        ] {
            blueprints.set(&mut entity, name, value)?;
        }
        let index = self.add_entity(entity)?;
        self.sandbox.builders[slot].corpse.entity = Some(index);
        self.name_corpse(slot, index)
    }

    pub(super) fn remove_corpse(&mut self, slot: usize) {
        if let Some(index) = self.sandbox.builders[slot].corpse.entity.take() {
            self.remove_entity(index);
            drop(self.name_corpse(slot, index));
        }
    }

    fn name_corpse(&mut self, slot: usize, index: usize) -> Result<()> {
        let (handle, blueprints) = (self.handle(index), self.sandbox.blueprints.clone());
        let player = self.player_mut(slot).into_iter();
        let mut entities = player.flat_map(|it| it.own.iter_mut().chain([&mut it.public]));
        entities.try_for_each(|entity| blueprints.set(entity, "m_hRagdoll", handle))
    }
}
