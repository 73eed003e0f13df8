//! Walking, jumping and falling.

use glam::{BVec3, Vec3};

use super::{Buttons, HARD_LANDING_SPEED, MoveType, Mover, WaterLevel};
use crate::{Bounds, Trace, mask};

/// How far below the soles ground still carries the player.
const GROUND_REACH: f32 = 2.0;
/// A player who rises faster than this has left the ground, however near it is.
const TAKE_OFF_SPEED: f32 = 140.0;
/// In the air, a player can add speed in a direction only up to this.
const AIR_CONTROL_SPEED: f32 = 30.0;

impl<'a> Mover<'a> {
    pub(super) fn half_gravity(&self) -> f32 {
        self.settings.gravity * self.seconds * 0.5
    }

    pub(super) fn walk(&mut self) {
        let falling = (!self.player.on_ground).then_some(-self.player.velocity.z);
        // Half of gravity before the move and half after makes the arc independent of tick rate.
        let half_gravity = self.half_gravity();
        self.player.velocity.z += self.player.base_velocity.z * self.seconds - half_gravity;
        if self.try_jump() {
            // Source pulls once more on the tick of a jump, and maps are built for that height.
            self.player.velocity.z -= half_gravity;
        }
        if self.player.on_ground {
            self.move_on_ground();
        } else {
            self.move_in_air();
        }
        self.find_ground();
        if self.player.on_ground {
            self.player.velocity.z = 0.0;
            self.events.landed = falling.map(|speed| speed.max(0.0));
            if let Some(speed) = falling.filter(|&it| it >= HARD_LANDING_SPEED)
                && self.player.water_level == WaterLevel::Dry
            {
                self.player.punch_for_landing(speed);
            }
        } else {
            self.player.velocity.z -= half_gravity;
        }
    }

    fn try_jump(&mut self) -> bool {
        let pressed = self.command.buttons - self.player.old_buttons;
        let is_getting_up = self.player.ducked && self.player.ducking;
        self.events.jumped =
            self.player.on_ground && pressed.contains(Buttons::JUMP) && !is_getting_up;
        if self.events.jumped {
            self.set_ground(None);
            if self.player.ducked || self.player.ducking {
                self.player.velocity.z = 0.0;
            }
            self.player.velocity.z += self.settings.jump_power;
        }
        self.events.jumped
    }

    fn move_on_ground(&mut self) {
        self.player.velocity.z = 0.0;
        self.apply_friction(self.settings.friction, self.settings.stop_speed);
        let wish = self.command.level_wish();
        self.accelerate(wish, self.settings.accelerate, f32::INFINITY);
        if (self.player.velocity + self.player.base_velocity.with_z(0.0)).length() < 1.0 {
            self.player.velocity = Vec3::ZERO;
        } else {
            self.carried(Self::slide_or_step);
            // Being turned upwards by a slope is no take-off.
            self.player.velocity.z = 0.0;
        }
        self.stay_on_ground();
    }

    fn move_in_air(&mut self) {
        // Source steers a quarter as well on the slow way up to the top of an arc.
        let last_rise = self.player.velocity.z + self.settings.gravity * self.seconds;
        let cresting = last_rise > 0.0 && last_rise <= TAKE_OFF_SPEED;
        let rate = self.settings.air_accelerate * if cresting { 0.25 } else { 1.0 };
        self.accelerate(self.command.level_wish(), rate, AIR_CONTROL_SPEED);
        self.carried(Self::slide);
    }

    /// Follows the ground down stairs and slopes instead of skipping off them.
    fn stay_on_ground(&mut self) {
        let below = self.probe(Vec3::NEG_Z * self.settings.step_height);
        // The threshold keeps rounding from moving a player who stands still.
        if below.is_floor() && self.player.origin.z - below.end.z > 1.0 / 64.0 {
            self.player.origin = below.end;
        }
    }

    pub(super) fn find_ground(&mut self) {
        let is_climbing = self.player.move_type == MoveType::Ladder;
        let has_left = self.player.velocity.z > if is_climbing { 0.0 } else { TAKE_OFF_SPEED };
        let below = (!has_left).then(|| self.probe(Vec3::NEG_Z * GROUND_REACH));
        let floor = below.filter(Trace::hit).and_then(|below| {
            (below.is_floor().then_some(below)).or_else(|| self.floor_under_a_corner())
        });
        self.set_ground(floor);
    }

    /// A player's velocity is relative to what they stand on.
    pub(super) fn set_ground(&mut self, floor: Option<Trace<'_>>) {
        let velocity_of = |index| self.space.solid(index).map_or(Vec3::ZERO, |it| it.velocity);
        match (self.player.on_ground, floor) {
            (true, None) => self.player.velocity += velocity_of(self.player.ground),
            (false, Some(floor)) => self.player.velocity -= velocity_of(floor.entity).with_z(0.0),
            _ => {}
        }
        self.player.on_ground = floor.is_some();
        self.player.ground = floor.map_or(0, |it| it.entity);
        self.player.water_jump.take_if(|_| floor.is_some());
        self.grip = floor.and_then(|it| it.surface).map_or(1.0, |it| it.grip);
    }

    /// At the foot of a steep slope the whole hull meets the slope first, but a quarter of it may
    /// still stand on the floor.
    fn floor_under_a_corner(&self) -> Option<Trace<'a>> {
        let (hull, origin) = (self.hull(), self.player.origin);
        let below = origin - Vec3::Z * GROUND_REACH;
        (0..4).find_map(|corner| {
            let (east, north) = (corner & 1 != 0, corner & 2 != 0);
            let quarter = Bounds::new(
                Vec3::select(BVec3::new(east, north, false), Vec3::ZERO, hull.min),
                Vec3::select(BVec3::new(!east, !north, false), Vec3::ZERO, hull.max),
            );
            Some((self.space).trace_hull(origin, below, quarter, mask::PLAYER_SOLID))
                .filter(Trace::is_floor)
        })
    }
}
