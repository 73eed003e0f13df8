//! Climbing the ladders that are brushes.

use glam::Vec3;

use super::{Buttons, MoveType, Mover};
use crate::{Contents, mask};

/// How near a ladder must be to be held.
const REACH: f32 = 2.0;
const JUMP_OFF_SPEED: f32 = 270.0;
const STEP_OFF_SPEED: f32 = 200.0;

impl Mover<'_> {
    /// Takes hold of a ladder or lets go of it, and sets the velocity of a player who climbs.
    pub(super) fn hold_ladder(&mut self) {
        let Some(normal) = self.find_ladder() else {
            self.player.move_type = MoveType::Walk;
            return;
        };
        let held = |button| f32::from(self.command.buttons.contains(button));
        if held(Buttons::JUMP) > 0.0 {
            self.player.move_type = MoveType::Walk;
            self.player.velocity = normal * JUMP_OFF_SPEED;
            return;
        }
        let wish = self.command.forward() * (held(Buttons::FORWARD) - held(Buttons::BACK))
            + self.command.right() * (held(Buttons::MOVE_RIGHT) - held(Buttons::MOVE_LEFT));
        let wish = wish * self.settings.ladder_speed;
        // What is asked towards the ladder becomes a climb.
        let (away, across) = (wish.dot(normal), Vec3::Z.cross(normal).normalize_or_zero());
        let mut velocity = wish - (normal + normal.cross(across)) * away;
        if self.player.on_ground && away > 0.0 {
            velocity += normal * STEP_OFF_SPEED;
        }
        (self.player.move_type, self.player.ladder) = (MoveType::Ladder, normal);
        self.player.velocity = velocity;
    }

    fn find_ladder(&self) -> Option<Vec3> {
        let towards = |direction: Vec3| {
            let (from, mask) = (self.player.origin, mask::PLAYER_SOLID | Contents::LADDER);
            let trace = (self.space).trace_hull(from, from + direction * REACH, self.hull(), mask);
            let is_ladder = trace.contents.contains(Contents::LADDER)
                || trace.surface.is_some_and(|it| it.is_climbable);
            (is_ladder && trace.normal != Vec3::ZERO).then_some(trace.normal)
        };
        if self.player.move_type != MoveType::Ladder {
            let wish = self.command.free_wish() - Vec3::Z * self.command.up_move;
            towards(wish.try_normalize()?)
        } else if self.player.ladder == Vec3::ZERO {
            // The server put the player on it, and does not say which way it faces.
            let sides = [Vec3::X, Vec3::Y, Vec3::NEG_X, Vec3::NEG_Y];
            sides.into_iter().find_map(towards)
        } else {
            towards(-self.player.ladder)
        }
    }
}
