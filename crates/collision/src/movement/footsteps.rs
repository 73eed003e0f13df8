//! When a walking player's feet meet the ground.

use super::{MoveType, PlayerState, WaterLevel};

/// Players are silent under the first speed, and run from the second.
const UPRIGHT_SPEEDS: [f32; 2] = [90.0, 220.0];
/// The same crouched or on a ladder, where each step also takes longer.
const SLOW_SPEEDS: [f32; 2] = [60.0, 80.0];
const SLOW_DELAY: f32 = 0.1;
const CROUCHED_VOLUME: f32 = 0.65;

/// What a foot comes down on. The values are those of `STEPSOUNDTIME_*`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Footing {
    #[default]
    Ground = 0,
    Ladder = 1,
    Wading = 2,
    Puddle = 3,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Footstep {
    /// From 0 to 1.
    pub volume: f32,
    pub left_foot: bool,
    pub footing: Footing,
    /// False for a runner.
    pub is_walking: bool,
}

/// Counts one player's strides. It is apart from [`PlayerState`] because it is not networked:
/// advance it once for each new tick, never for a replayed one.
#[derive(Debug, Clone, Copy, Default)]
pub struct Footsteps {
    pub seconds_to_next: f32,
    left_foot: bool,
}

impl Footsteps {
    /// Follows `player` for `seconds`. Setting off and landing on the move are heard at once.
    pub fn advance(&mut self, player: &PlayerState, seconds: f32) -> Option<Footstep> {
        self.seconds_to_next = (self.seconds_to_next - seconds).max(0.0);
        let is_climbing = player.move_type == MoveType::Ladder;
        let is_slow = is_climbing || player.ducked;
        let [least, running] = if is_slow { SLOW_SPEEDS } else { UPRIGHT_SPEEDS };
        let speed = player.velocity.length();
        let is_afoot = is_climbing || player.on_ground && player.move_type == MoveType::Walk;
        if !is_afoot || speed < least || self.seconds_to_next > 0.0 {
            return None;
        }
        let mut step = self.stamp(player, 0.0);
        step.is_walking = speed < running;
        let (pause, volume) = match (step.footing, step.is_walking) {
            (Footing::Ladder, _) => (0.35, 0.5),
            (Footing::Wading, _) => (0.6, 0.65),
            (_, true) => (0.4, 0.2),
            (_, false) => (0.3, 0.5),
        };
        self.seconds_to_next = pause + SLOW_DELAY * f32::from(is_slow);
        step.volume = volume * if player.ducked { CROUCHED_VOLUME } else { 1.0 };
        Some(step)
    }

    /// A step out of turn, as for a jump or a hard landing.
    pub fn stamp(&mut self, player: &PlayerState, volume: f32) -> Footstep {
        (self.seconds_to_next, self.left_foot) = (0.4, !self.left_foot);
        Footstep {
            volume,
            left_foot: self.left_foot,
            footing: match (player.move_type, player.water_level) {
                (MoveType::Ladder, _) => Footing::Ladder,
                (_, WaterLevel::Dry) => Footing::Ground,
                (_, WaterLevel::Feet) => Footing::Puddle,
                _ => Footing::Wading,
            },
            is_walking: false,
        }
    }
}
