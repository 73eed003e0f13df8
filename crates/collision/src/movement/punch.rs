//! The kick that recoil or a hard landing gives the view, and the spring that takes it back.

use glam::Vec3;

use super::{PlayerState, finite_or_zero};

const DAMPING: f32 = 9.0;
const SPRING: f32 = 65.0;
const LIMITS: Vec3 = Vec3::new(89.0, 179.0, 89.0);
/// The speed that a kick gives, for each of its degrees.
const KICK: f32 = 20.0;
const ROLL_PER_FALL_SPEED: f32 = 0.013;
const LANDING_PITCH_LIMIT: f32 = 8.0;

impl PlayerState {
    /// `angles` are pitch, yaw and roll in degrees.
    pub fn punch_view(&mut self, angles: Vec3) {
        self.punch_velocity = finite_or_zero(self.punch_velocity + angles * KICK);
    }

    pub(super) fn punch_for_landing(&mut self, speed: f32) {
        self.punch.z = speed * ROLL_PER_FALL_SPEED;
        self.punch.x = self.punch.x.min(LANDING_PITCH_LIMIT);
    }

    pub(super) fn ease_punch(&mut self, seconds: f32) {
        let [angles, velocity] = [self.punch, self.punch_velocity].map(finite_or_zero);
        (self.punch, self.punch_velocity) = (Vec3::ZERO, Vec3::ZERO);
        if angles.length_squared().max(velocity.length_squared()) > 0.001 {
            let angles = angles + velocity * seconds;
            let damped = velocity * (1.0 - DAMPING * seconds).max(0.0);
            self.punch_velocity = finite_or_zero(damped - angles * (SPRING * seconds).min(2.0));
            self.punch = angles.clamp(-LIMITS, LIMITS);
        }
    }
}
