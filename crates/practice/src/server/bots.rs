//! Bots, which stroll about by giving the same commands as a person would.

use collision::movement::{Buttons, Command, PlayerState};
use collision::{Bounds, Space, mask};
use fastrand::Rng;
use glam::Vec3;

/// Beyond this, a bot turns back, so that people find company near where they spawn.
const LEASH: f32 = 900.0;
const LOOK_AHEAD: f32 = 56.0;
const KNEE_HEIGHT: f32 = 24.0;
const SHOULDERS: Bounds = Bounds::new(Vec3::new(-12.0, -12.0, 0.0), Vec3::new(12.0, 12.0, 0.0));
const SAFE_DROP: f32 = 96.0;
const DEGREES_PER_TICK: f32 = 5.0;
const TICKS_BETWEEN_LOOKS: u32 = 6;
const FULL_SPEED: f32 = 10_000.0;

pub(super) struct Bot {
    pub slot: usize,
    home: Vec3,
    random: Rng,
    /// In degrees, like the next.
    yaw: f32,
    wanted_yaw: f32,
    gait: Gait,
    /// Until it thinks of something else.
    ticks_left: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Gait {
    Stand,
    Walk,
    Run,
    Hop,
}

impl Bot {
    pub fn new(slot: usize, home: Vec3, mut random: Rng) -> Self {
        let yaw = random.f32() * 360.0;
        Self {
            slot,
            home,
            random,
            yaw,
            wanted_yaw: yaw,
            gait: Gait::Walk,
            ticks_left: 0,
        }
    }

    pub fn think(&mut self, state: &PlayerState, space: Space) -> Command {
        if self.ticks_left == 0 {
            self.choose_a_plan(state);
        }
        self.ticks_left -= 1;
        if self.ticks_left.is_multiple_of(TICKS_BETWEEN_LOOKS)
            && !is_clear(state, self.wanted_yaw, space)
        {
            self.wanted_yaw += 60.0 + self.random.f32() * 180.0;
        }
        let turn = (self.wanted_yaw - self.yaw + 180.0).rem_euclid(360.0) - 180.0;
        self.yaw = (self.yaw + turn.clamp(-DEGREES_PER_TICK, DEGREES_PER_TICK)).rem_euclid(360.0);
        let moves = self.gait != Gait::Stand && turn.abs() < 45.0;
        let mut buttons = Buttons::empty();
        buttons.set(Buttons::FORWARD, moves);
        buttons.set(Buttons::SPEED, self.gait == Gait::Run);
        buttons.set(
            Buttons::JUMP,
            self.gait == Gait::Hop && self.ticks_left.is_multiple_of(60),
        );
        Command {
            view_angles: Vec3::Y * self.yaw,
            forward_move: if moves { FULL_SPEED } else { 0.0 },
            buttons,
            ..Command::default()
        }
    }

    fn choose_a_plan(&mut self, state: &PlayerState) {
        self.ticks_left = self.random.u32(50..200);
        self.gait = match self.random.u8(..10) {
            0 => Gait::Stand,
            1 => Gait::Run,
            2 => Gait::Hop,
            _ => Gait::Walk,
        };
        let homeward = (self.home - state.origin).truncate();
        let course = if homeward.length() > LEASH {
            homeward.to_angle().to_degrees()
        } else {
            self.yaw
        };
        self.wanted_yaw = course + (self.random.f32() - 0.5) * 120.0;
    }
}

/// Whether there is neither a wall nor a pit, nor water, a few steps that way.
fn is_clear(state: &PlayerState, yaw: f32, space: Space) -> bool {
    let knee = state.origin + Vec3::Z * KNEE_HEIGHT;
    let ahead = knee + glam::Vec2::from_angle(yaw.to_radians()).extend(0.0) * LOOK_AHEAD;
    let wall = space.trace_hull(knee, ahead, SHOULDERS, mask::PLAYER_SOLID);
    if wall.hit() {
        return wall.is_floor();
    }
    let ground = space.world.trace_ray(
        ahead,
        ahead - Vec3::Z * (KNEE_HEIGHT + SAFE_DROP),
        mask::PLAYER_SOLID,
    );
    ground.hit() && !space.point_contents(ground.end).intersects(mask::WATER)
}
