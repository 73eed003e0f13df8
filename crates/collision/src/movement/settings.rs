//! The numbers that give movement its feel.

use glam::Vec3;

use super::Buttons;
use crate::Bounds;

/// A server's movement convars and a player's class values, in units and seconds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Settings {
    pub walk_speed: f32,
    /// With [`Buttons::SPEED`].
    pub run_speed: f32,
    /// With [`Buttons::WALK`].
    pub slow_walk_speed: f32,
    /// The part of their speed that a crouching player keeps.
    pub crouch_factor: f32,
    pub noclip_factor: f32,
    pub spectator_factor: f32,
    pub ladder_speed: f32,
    pub jump_power: f32,
    pub gravity: f32,
    pub friction: f32,
    /// Below this speed, friction stops easing off.
    pub stop_speed: f32,
    pub accelerate: f32,
    pub air_accelerate: f32,
    pub noclip_accelerate: f32,
    /// On each axis.
    pub max_velocity: f32,
    pub step_height: f32,
    pub duck_seconds: f32,
    pub unduck_seconds: f32,
    pub standing_hull: Bounds,
    pub ducked_hull: Bounds,
    pub standing_eye_height: f32,
    pub ducked_eye_height: f32,
}

impl Settings {
    /// The defaults of Garry's Mod's sandbox.
    pub const SANDBOX: Self = Self {
        walk_speed: 200.0,
        run_speed: 400.0,
        slow_walk_speed: 100.0,
        crouch_factor: 0.3,
        noclip_factor: 5.0,
        spectator_factor: 3.0,
        ladder_speed: 200.0,
        jump_power: 200.0,
        gravity: 600.0,
        friction: 8.0,
        stop_speed: 10.0,
        accelerate: 10.0,
        air_accelerate: 10.0,
        noclip_accelerate: 5.0,
        max_velocity: 3500.0,
        step_height: 18.0,
        duck_seconds: 0.1,
        unduck_seconds: 0.1,
        standing_hull: Bounds::new(Vec3::new(-16.0, -16.0, 0.0), Vec3::new(16.0, 16.0, 72.0)),
        ducked_hull: Bounds::new(Vec3::new(-16.0, -16.0, 0.0), Vec3::new(16.0, 16.0, 36.0)),
        standing_eye_height: 64.0,
        ducked_eye_height: 28.0,
    };

    /// The speed of a standing player who holds these buttons.
    pub fn top_speed(&self, buttons: Buttons) -> f32 {
        if buttons.contains(Buttons::WALK) {
            self.slow_walk_speed
        } else if buttons.contains(Buttons::SPEED) {
            self.run_speed
        } else {
            self.walk_speed
        }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self::SANDBOX
    }
}
