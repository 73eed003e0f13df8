//! Crouching and standing up.

use glam::Vec3;

use super::{Buttons, MoveType, Mover, PlayerState, Settings};
use crate::mask;

/// Where `duck_time` starts its count, in milliseconds.
const TIMER_START: f32 = 1000.0;

/// How many milliseconds the view takes to go down or up. The timer can count no further.
fn duration(settings: &Settings, down: bool) -> f32 {
    let seconds = if down {
        settings.duck_seconds
    } else {
        settings.unduck_seconds
    };
    (seconds * 1000.0).clamp(1.0, TIMER_START)
}

/// Turns progress into depth, and back.
fn mirrored_unless(down: bool, value: f32) -> f32 {
    if down { value } else { 1.0 - value }
}

impl PlayerState {
    /// How far the view has sunk: 0 standing, 1 crouched.
    pub(super) fn duck_depth(&self, settings: &Settings) -> f32 {
        let down = self.old_buttons.contains(Buttons::DUCK);
        let progress = (TIMER_START - self.duck_time) / duration(settings, down);
        if self.ducking && progress.is_finite() {
            mirrored_unless(down, progress.clamp(0.0, 1.0))
        } else {
            f32::from(self.ducked)
        }
    }
}

impl Mover<'_> {
    pub(super) fn duck(&mut self) {
        let [wanted, was_wanted] =
            [self.command.buttons, self.player.old_buttons].map(|it| it.contains(Buttons::DUCK));
        let (depth, airborne) = (
            self.player.duck_depth(self.settings),
            !self.player.on_ground,
        );
        let mut time = (self.player.duck_time - self.seconds * 1000.0).clamp(0.0, TIMER_START);
        let duration = duration(self.settings, wanted);
        if wanted != was_wanted {
            time = TIMER_START - mirrored_unless(wanted, depth) * duration;
        }
        // In the air it is the feet that move, which is how a crouch-jump gains height.
        let tuck = self.settings.standing_hull.size().z - self.settings.ducked_hull.size().z;
        let lift = Vec3::Z * if airborne { tuck } else { 0.0 };
        if !wanted && self.player.ducked && !self.can_stand(self.player.origin - lift) {
            (self.player.ducking, time) = (false, TIMER_START);
        } else if wanted != self.player.ducked || self.player.ducking {
            self.player.ducking = TIMER_START - time <= duration && time > 0.0 && !airborne;
            if !self.player.ducking && wanted != self.player.ducked {
                self.player.ducked = wanted;
                self.player.origin += if wanted { lift } else { -lift };
                time *= f32::from(wanted);
            }
        }
        // The network carries half milliseconds.
        self.player.duck_time = ((time * 2.0).round() / 2.0).max(0.0);
    }

    fn can_stand(&self, origin: Vec3) -> bool {
        let hull = self.settings.standing_hull;
        self.player.move_type == MoveType::Noclip
            || self.space.fits(origin, hull, mask::PLAYER_SOLID)
    }
}
