//! Flying, through everything or not.

use glam::Vec3;

use super::{Buttons, Mover};

impl Mover<'_> {
    pub(super) fn fly(&mut self) {
        self.find_ground();
        self.duck();
        let wish = self.command.free_wish();
        self.accelerate(wish, self.settings.accelerate, f32::INFINITY);
        self.carried(Self::slide);
        self.find_water();
    }

    /// `factor` is how many times as fast as on foot.
    pub(super) fn noclip(&mut self, mut factor: f32) {
        self.player.on_ground = false;
        self.duck();
        let top_speed = self.settings.top_speed(self.command.buttons).max(0.0);
        let mut wish = self.command.free_wish();
        if self.command.buttons.contains(Buttons::JUMP) {
            wish += Vec3::Z * top_speed;
        }
        if self.command.buttons.contains(Buttons::DUCK) {
            factor *= self.settings.crouch_factor;
        }
        let wish = wish.clamp_length_max(top_speed) * factor;
        self.accelerate(wish, self.settings.noclip_accelerate, f32::INFINITY);
        self.apply_friction(self.settings.friction, top_speed * factor / 4.0);
        self.limit_velocity();
        self.player.origin += self.player.velocity * self.seconds;
        self.find_water();
    }
}
