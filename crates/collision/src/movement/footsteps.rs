//! When a walking player's feet meet the ground.

use super::{MoveType, PlayerState, WaterLevel};

/// Slower players make no sound.
const SILENT_SPEED: f32 = 50.0;
/// Faster players are running, with a longer and louder stride.
const RUN_SPEED: f32 = 220.0;
const WALK_STRIDE: f32 = 80.0;
const RUN_STRIDE: f32 = 120.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Footstep {
    /// From 0 to 1.
    pub volume: f32,
    pub left_foot: bool,
}

/// Counts one player's strides. It is apart from [`PlayerState`] because it is not networked:
/// advance it once for each new tick, never for a replayed one.
#[derive(Debug, Clone, Copy, Default)]
pub struct Footsteps {
    to_next_step: f32,
    left_foot: bool,
}

impl Footsteps {
    /// Follows `player` for `seconds`. Setting off and landing on the move are heard at once.
    pub fn advance(&mut self, player: &PlayerState, seconds: f32) -> Option<Footstep> {
        let is_climbing = player.move_type == MoveType::Ladder;
        let speed = if is_climbing {
            player.velocity.length()
        } else {
            player.velocity.truncate().length()
        };
        self.to_next_step = (self.to_next_step - speed.max(SILENT_SPEED) * seconds).max(0.0);
        let walking = (is_climbing || player.on_ground && player.move_type == MoveType::Walk)
            && player.water_level < WaterLevel::Waist
            && speed >= SILENT_SPEED;
        if !walking || self.to_next_step > 0.0 {
            return None;
        }
        let (stride, volume) = if speed > RUN_SPEED {
            (RUN_STRIDE, 0.5)
        } else {
            (WALK_STRIDE, 0.3)
        };
        self.to_next_step = stride;
        self.left_foot = !self.left_foot;
        Some(Footstep {
            volume: if player.ducked { volume * 0.65 } else { volume },
            left_foot: self.left_foot,
        })
    }
}
