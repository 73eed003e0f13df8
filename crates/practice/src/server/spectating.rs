//! People who watch instead of playing.

use anyhow::{Context, Result, ensure};
use collision::movement::{Buttons, MoveType};
use protocol::entity::Value;

use super::level::Level;

/// Values of `m_iObserverMode`, from 1.
const MODES: [&str; 6] = [
    "deathcam",
    "freezecam",
    "fixed",
    "in_eye",
    "chase",
    "roaming",
];
pub(super) const DEATH_CAMERA: u8 = 1;
const IN_EYE: u8 = 4;
const CHASE: u8 = 5;
const ROAMING: u8 = 6;

#[derive(Debug, Clone, Copy)]
pub(super) struct Watching {
    pub mode: u8,
    /// A slot, and the handle of its player.
    pub target: Option<(usize, Value<'static>)>,
}

impl Level {
    /// Runs `spectate`: without a mode, it starts or stops.
    pub fn spectate(&mut self, slot: usize, mode: &str) -> Result<()> {
        let named = MODES.iter().position(|it| it.eq_ignore_ascii_case(mode));
        ensure!(
            named.is_some() || mode.is_empty(),
            "Usage: spectate [{}]",
            MODES.join("|")
        );
        self.leave_vehicle(slot);
        self.drop_held(slot);
        let player = self.player_mut(slot).filter(|it| it.is_alive());
        match (named, player.context("Wait until you respawn")?.watching) {
            (None, Some(_)) => self.respawn(slot),
            (named, _) => drop(self.watch(slot, named.map_or(CHASE, |it| it as u8 + 1), 0)),
        }
        Ok(())
    }

    /// Watches the same player, or with `skip` 1 the next. With nobody to watch, they roam.
    fn watch(&mut self, slot: usize, mode: u8, skip: usize) -> Option<()> {
        let slots = usize::from(self.info.max_players);
        let before = self.player(slot)?.watching.and_then(|it| it.target);
        let first = before.map_or(0, |it| it.0 + skip);
        let target = (first..first + slots)
            .map(|it| it % slots)
            .find_map(|other| {
                self.player(other)
                    .filter(|it| other != slot && it.watching.is_none())?;
                Some((other, self.handle_of(other + 1)))
            });
        let mode = if target.is_none() && [IN_EYE, CHASE].contains(&mode) {
            ROAMING
        } else {
            mode
        };
        let player = self.player_mut(slot)?;
        player.watching = Some(Watching { mode, target });
        player.state.move_type = if mode == ROAMING {
            MoveType::Observer
        } else {
            MoveType::Frozen
        };
        player.teleport(player.state.origin);
        Some(())
    }

    /// After a spectator's command: attack takes the next player, and the second attack the next mode.
    pub(super) fn steer_spectator(&mut self, slot: usize) -> Option<()> {
        let player = self.player(slot)?;
        let (Watching { mode, target }, pressed) = (player.watching?, player.pressed());
        let seen = target.map(|it| self.player(it.0).filter(|it| it.watching.is_none()));
        let origin = seen.flatten().map(|it| it.state.origin);
        if pressed.contains(Buttons::ATTACK2) {
            self.watch(
                slot,
                if (IN_EYE..ROAMING).contains(&mode) {
                    mode + 1
                } else {
                    IN_EYE
                },
                0,
            )
        } else if pressed.contains(Buttons::ATTACK) || target.is_some() && origin.is_none() {
            self.watch(slot, mode, 1)
        } else {
            self.player_mut(slot)?.state.origin =
                origin.filter(|_| [IN_EYE, CHASE].contains(&mode))?;
            Some(())
        }
    }
}
