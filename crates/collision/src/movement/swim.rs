//! Swimming, and climbing out onto the bank.

use glam::Vec3;

use super::{Buttons, Mover, WaterLevel};
use crate::mask;

/// The part of their walking speed that a swimmer reaches.
const SWIM_FACTOR: f32 = 0.8;
const SINK_SPEED: f32 = 60.0;
const SURFACE_SPEED: f32 = 100.0;
const CLIMB_OUT_SPEED: f32 = 256.0;
const CLIMB_OUT_PUSH: f32 = 50.0;
const CLIMB_OUT_SECONDS: f32 = 2.0;
/// A player who has just jumped in does not climb straight out.
const PLUNGE_SPEED: f32 = -180.0;
const BANK_DROP: Vec3 = Vec3::new(0.0, 0.0, -1024.0);
/// How near a bank must be for a swimmer to climb it.
const BANK_REACH: f32 = 24.0;

impl Mover<'_> {
    pub(super) fn find_water(&mut self) {
        let depths = [
            (1.0, WaterLevel::Feet),
            (self.hull().center().z, WaterLevel::Waist),
            (self.player.eye_height(self.settings), WaterLevel::Eyes),
        ];
        let wet = depths.into_iter().take_while(|&(height, _)| {
            let point = self.player.origin + Vec3::Z * height;
            let contents = self.space.point_contents(point);
            contents.intersects(mask::WATER)
        });
        self.player.water_level = wet.last().map_or(WaterLevel::Dry, |(_, level)| level);
    }

    pub(super) fn swim(&mut self) {
        if self.player.water_level == WaterLevel::Waist
            && let Some(normal) = self.bank_ahead()
        {
            self.player.velocity.z = CLIMB_OUT_SPEED;
            self.player.water_jump = Some((normal * -CLIMB_OUT_PUSH, CLIMB_OUT_SECONDS));
        }
        let top_speed = self.settings.top_speed(self.command.buttons).max(0.0);
        let mut wish = self.command.free_wish();
        if self.command.buttons.contains(Buttons::JUMP) {
            wish.z += top_speed - self.command.up_move;
            if self.player.water_jump.is_none() {
                self.set_ground(None);
                self.player.velocity.z = SURFACE_SPEED;
            }
        } else if wish == Vec3::ZERO {
            wish.z = -SINK_SPEED;
        } else {
            // Looking up lifts a swimmer more than looking down sinks them.
            let rise = self.command.forward_move * self.command.forward().z * 2.0;
            wish.z += rise.clamp(0.0, top_speed);
        }
        self.apply_friction(self.settings.friction, 0.0);
        let wish = wish.clamp_length_max(top_speed) * SWIM_FACTOR;
        let room = (wish.length() - self.player.velocity.length()).max(0.0);
        let gain = self.settings.accelerate * wish.length() * self.seconds * self.grip;
        self.player.velocity += wish.normalize_or_zero() * gain.min(room);
        if self.player.on_ground {
            self.carried(Self::slide_or_step);
        } else {
            self.carried(Self::slide);
        }
        self.find_ground();
        if self.player.on_ground {
            self.player.velocity.z = 0.0;
        }
    }

    /// Carries a swimmer up the bank, until they are dry or the time is over.
    pub(super) fn climb_out(&mut self, push: Vec3, seconds_left: f32) {
        if self.player.water_level < WaterLevel::Waist {
            self.player.velocity.z -= self.half_gravity();
        }
        let goes_on = seconds_left > self.seconds && self.player.water_level > WaterLevel::Dry;
        self.player.water_jump = goes_on.then_some((push, seconds_left - self.seconds));
        self.player.velocity = push.with_z(self.player.velocity.z);
        self.slide();
    }

    /// The normal of a wall ahead whose top is no higher than the swimmer's eyes.
    fn bank_ahead(&self) -> Option<Vec3> {
        let (heading, velocity) = (self.command.heading(), self.player.velocity);
        if velocity.z < PLUNGE_SPEED || velocity.dot(heading) < 0.0 {
            return None;
        }
        let sweep = |from: Vec3, by: Vec3| {
            (self.space).trace_hull(from, from + by, self.hull(), mask::PLAYER_SOLID)
        };
        let (origin, ahead) = (self.player.origin, heading * BANK_REACH);
        let wall = sweep(origin + self.hull().center(), ahead);
        let above = origin + Vec3::Z * (self.player.eye_height(self.settings) + 8.0);
        let has_top = || !sweep(above, ahead).hit() && sweep(above + ahead, BANK_DROP).is_floor();
        (wall.hit() && has_top()).then_some(wall.normal)
    }
}
