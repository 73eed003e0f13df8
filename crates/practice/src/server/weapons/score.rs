//! Armour, kills and deaths, and the entity that tells everyone of them.

use anyhow::{Result, ensure};

use super::int;
use crate::server::level::Level;

pub(super) const BATTERY: &str = "item_battery";
const BATTERY_CHARGE: u32 = 15;
const FULL_ARMOUR: u32 = 100;

#[derive(Clone, Copy, Default)]
pub(super) struct Score {
    pub armour: u32,
    pub kills: i32,
    pub deaths: i32,
}

impl Score {
    /// Armour takes four fifths of any damage, while it lasts. Returns how much.
    pub fn absorb(&mut self, damage: u32) -> u32 {
        let taken = (damage - damage / 5).min(self.armour);
        self.armour -= taken;
        taken
    }
}

impl Level {
    pub(super) fn give_battery(&mut self, slot: usize) -> Result<()> {
        let score = &mut self.arsenal(slot)?.score;
        ensure!(score.armour < FULL_ARMOUR, "Your armour is full");
        score.armour = (score.armour + BATTERY_CHARGE).min(FULL_ARMOUR);
        self.tell(slot, "ItemPickup", |body| body.string(BATTERY));
        self.network_score(slot);
        Ok(())
    }

    /// The entity is made when there is first something to tell.
    pub(super) fn network_score(&mut self, slot: usize) {
        let arsenal = self.armoury.by_slot.get(&slot);
        let score = arsenal.map(|it| it.score).unwrap_or_default();
        let values = [
            ("m_iArmor", score.armour as i32),
            ("m_iScore", score.kills),
            ("m_iDeaths", score.deaths),
        ];
        if self.armoury.roster.is_none() && values.iter().any(|it| it.1 != 0) {
            self.armoury.roster = self.create("CPlayerResource", &[]).ok();
        }
        let Some(roster) = self.armoury.roster else {
            return;
        };
        for (name, value) in values {
            self.set_props(roster, &[(&format!("{name}.{:03}", slot + 1), int(value))]);
        }
    }
}
