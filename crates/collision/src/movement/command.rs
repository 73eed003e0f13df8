//! What a player asks for during one tick.

use glam::Vec3;

use super::finite_or_zero;

bitflags::bitflags! {
    /// Source's `IN_*` bits.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
    pub struct Buttons: u32 {
        const ATTACK = 1 << 0;
        const JUMP = 1 << 1;
        const DUCK = 1 << 2;
        const FORWARD = 1 << 3;
        const BACK = 1 << 4;
        const USE = 1 << 5;
        const MOVE_LEFT = 1 << 9;
        const MOVE_RIGHT = 1 << 10;
        const ATTACK2 = 1 << 11;
        const RELOAD = 1 << 13;
        const ALT1 = 1 << 14;
        const ALT2 = 1 << 15;
        const SCORE = 1 << 16;
        const SPEED = 1 << 17;
        const WALK = 1 << 18;
        const ZOOM = 1 << 19;

        const _ = !0;
    }
}

/// The part of a user command that moves the player.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Command {
    /// Pitch (positive looks down), yaw and roll, in degrees.
    pub view_angles: Vec3,
    /// The speed asked for. Anything above the player's top speed means the top speed.
    pub forward_move: f32,
    /// Positive is to the right.
    pub side_move: f32,
    pub up_move: f32,
    pub buttons: Buttons,
}

impl Command {
    /// The command with every number finite, asking for no more than `speed`.
    pub(super) fn limited_to(&self, speed: f32) -> Self {
        let asked = finite_or_zero(Vec3::new(self.forward_move, self.side_move, self.up_move));
        let moves = asked.clamp_length_max(speed.max(0.0));
        Self {
            view_angles: finite_or_zero(self.view_angles),
            forward_move: moves.x,
            side_move: moves.y,
            up_move: moves.z,
            buttons: self.buttons,
        }
    }

    /// The level direction in which the player faces.
    pub(super) fn heading(&self) -> Vec3 {
        let (sin, cos) = self.view_angles.y.to_radians().sin_cos();
        Vec3::new(cos, sin, 0.0)
    }

    pub(super) fn forward(&self) -> Vec3 {
        let (sin, cos) = self.view_angles.x.to_radians().sin_cos();
        self.heading() * cos - Vec3::Z * sin
    }

    pub(super) fn right(&self) -> Vec3 {
        self.heading().cross(Vec3::Z)
    }

    /// The velocity asked for on foot, where looking up or down makes no difference.
    pub(super) fn level_wish(&self) -> Vec3 {
        self.heading() * self.forward_move + self.right() * self.side_move
    }

    /// The velocity asked for when swimming or flying, where forward is along the view.
    pub(super) fn free_wish(&self) -> Vec3 {
        self.forward() * self.forward_move + self.right() * self.side_move + Vec3::Z * self.up_move
    }
}
