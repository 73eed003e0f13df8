//! Player movement. The server and the client's prediction both run it, and get the same bits
//! from the same state, command and world.

mod command;
mod duck;
mod footsteps;
mod ladder;
mod noclip;
mod punch;
mod settings;
mod slide;
mod state;
mod stuck;
mod swim;
mod walk;

use glam::Vec3;

pub use command::{Buttons, Command};
pub use footsteps::{Footing, Footstep, Footsteps};
pub use settings::Settings;
pub use state::{MoveType, PlayerState, WaterLevel};
pub use stuck::{nearest_free_spot, nearest_free_spot_in};

use crate::{Bounds, Space, Trace, World, mask};

/// The longest time that one command may cover.
const MAX_SECONDS: f32 = 0.1;
/// A fall that ends faster than this is heard, and jolts the view.
pub const HARD_LANDING_SPEED: f32 = 303.0;

/// What happened during a command, for sounds and effects.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Events {
    pub jumped: bool,
    /// The downward speed with which the player met the ground.
    pub landed: Option<f32>,
}

/// Moves a player by one command that lasts `seconds`, the tick interval.
pub fn simulate(
    world: &World,
    settings: &Settings,
    player: &mut PlayerState,
    command: &Command,
    seconds: f32,
) -> Events {
    simulate_in(world.into(), settings, player, command, seconds)
}

/// The same among entities.
pub fn simulate_in(
    space: Space<'_>,
    settings: &Settings,
    player: &mut PlayerState,
    command: &Command,
    seconds: f32,
) -> Events {
    if seconds.is_nan() || seconds <= 0.0 {
        return Events::default();
    }
    let mut mover = Mover {
        space,
        grip: 1.0,
        settings,
        command: command.limited_to(settings.top_speed(command.buttons)),
        player,
        seconds: seconds.min(MAX_SECONDS),
        events: Events::default(),
    };
    mover.run();
    mover.events
}

/// One player during one command.
struct Mover<'a> {
    space: Space<'a>,
    /// That of the ground.
    grip: f32,
    settings: &'a Settings,
    command: Command,
    player: &'a mut PlayerState,
    seconds: f32,
    events: Events,
}

impl<'a> Mover<'a> {
    fn run(&mut self) {
        self.player.origin = finite_or_zero(self.player.origin);
        self.limit_velocity();
        self.player.base_velocity = finite_or_zero(self.player.base_velocity);
        self.player.ease_punch(self.seconds);
        match self.player.move_type {
            MoveType::Frozen => self.duck(),
            MoveType::Noclip => self.noclip(self.settings.noclip_factor),
            MoveType::Observer => self.noclip(self.settings.spectator_factor),
            MoveType::Fly => self.fly(),
            MoveType::Walk | MoveType::Ladder => self.walk_or_swim(),
        }
        self.limit_velocity();
        self.player.old_buttons = self.command.buttons;
    }

    fn walk_or_swim(&mut self) {
        if !self.get_unstuck() {
            self.player.velocity = Vec3::ZERO;
            self.duck();
            return;
        }
        self.find_ground();
        self.find_water();
        if self.player.ducked && self.player.on_ground {
            self.command.forward_move *= self.settings.crouch_factor;
            self.command.side_move *= self.settings.crouch_factor;
        }
        self.duck();
        self.hold_ladder();
        let start = self.player.origin;
        if self.player.move_type == MoveType::Ladder {
            self.carried(Self::slide);
            self.find_ground();
        } else if let Some((push, seconds_left)) = self.player.water_jump {
            self.climb_out(push, seconds_left);
        } else if self.player.water_level >= WaterLevel::Waist {
            self.swim();
        } else {
            self.walk();
        }
        // Rounding can put the end of a grazing move just inside a slope.
        if !self.get_unstuck() {
            self.player.origin = start;
        }
        self.find_water();
    }

    fn hull(&self) -> Bounds {
        self.player.hull(self.settings)
    }

    /// Sweeps the player's hull by `offset` from where they are.
    fn probe(&self, offset: Vec3) -> Trace<'a> {
        let origin = self.player.origin;
        (self.space).trace_hull(origin, origin + offset, self.hull(), mask::PLAYER_SOLID)
    }

    /// Moves with the base velocity added for the while.
    fn carried<T>(&mut self, go: fn(&mut Self) -> T) {
        let base = self.player.base_velocity.with_z(0.0);
        self.player.velocity += base;
        go(self);
        self.player.velocity -= base;
    }

    fn limit_velocity(&mut self) {
        let limit = Vec3::splat(self.settings.max_velocity.abs());
        self.player.velocity = finite_or_zero(self.player.velocity).min(limit).max(-limit);
    }

    /// Speeds up along `wish` until the speed in that direction reaches `cap`.
    fn accelerate(&mut self, wish: Vec3, rate: f32, cap: f32) {
        let direction = wish.normalize_or_zero();
        let speed = wish.length();
        let room = speed.min(cap) - self.player.velocity.dot(direction);
        if room > 0.0 {
            self.player.velocity += direction * room.min(rate * speed * self.seconds * self.grip);
        }
    }

    /// Loses speed in proportion to the speed, or to `floor` when slower than that.
    fn apply_friction(&mut self, friction: f32, floor: f32) {
        let speed = self.player.velocity.length();
        let left = speed - speed.max(floor) * friction * self.seconds * self.grip;
        self.player.velocity *= if left > 0.1 { left / speed } else { 0.0 };
    }
}

fn finite_or_zero(vector: Vec3) -> Vec3 {
    Vec3::select(vector.is_finite_mask(), vector, Vec3::ZERO)
}
