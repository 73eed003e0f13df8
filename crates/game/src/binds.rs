//! Input on its way to the controls, past the scripts that may refuse it.
//!
//! The broker runs every bind that is not a plain `+button`. It waits for the realm's verdict on
//! each press, which can stop a bind and never start one.

use glam::{Vec2, Vec3};
use shm_protocol::control::{Report, Verdict};
use tier::keys::Key;

use crate::moving::MovementCue;
use crate::{Game, Scripts};

/// What the player did since the last [`Game::advance`].
#[derive(Debug, Clone, Copy)]
pub(crate) enum Gesture {
    Key(Key, bool),
    Captured(Key),
    ReleaseAll,
}

impl Game {
    /// A panel took this press.
    pub fn key_captured(&mut self, key: Key) {
        self.controls.gestures.push_back(Gesture::Captured(key));
    }

    /// Empty if the key is not bound.
    pub fn bind_of(&self, key: Key) -> &str {
        self.controls.bind_of(key)
    }

    /// Asks for the weapon with this entity index, in the next command.
    pub fn select_weapon(&mut self, index: u16) {
        self.controls.weapon = index;
    }

    /// The direction through the cursor, while its clicks go to the world.
    pub fn set_world_click(&mut self, direction: Option<Vec3>) {
        self.controls.world_click = direction.and_then(Vec3::try_normalize);
    }

    pub fn set_typing(&mut self, is_typing: bool) {
        self.controls.is_typing = is_typing;
    }

    pub(crate) fn take_input(&mut self, scripts: &mut impl Scripts) {
        while let Some(gesture) = self.controls.gestures.pop_front() {
            match gesture {
                Gesture::Key(key, down) => self.take_key(key, down, scripts),
                Gesture::Captured(key) => self.judge(key, Verdict::Captured),
                Gesture::ReleaseAll => self.controls.release_keys(),
            }
        }
        let counts = std::mem::take(&mut self.controls.unused_mouse);
        if counts != Vec2::ZERO {
            self.take_mouse(counts * self.convars.number("sensitivity"), scripts);
        }
    }

    fn take_key(&mut self, key: Key, down: bool, scripts: &mut impl Scripts) {
        let bind = self.bind_of(key).trim().to_owned();
        let is_heard =
            !bind.is_empty() && (down || bind.starts_with('+') && self.controls.holds(key));
        let is_refused = is_heard && self.ask(MovementCue::Bind(key, &bind, down), scripts);
        match (down, is_refused) {
            (false, _) => self.controls.release(key),
            (true, true) => self.judge(key, Verdict::Refused),
            (true, false) => self.judge(key, Verdict::Allowed),
        }
    }

    fn judge(&mut self, key: Key, verdict: Verdict) {
        self.controls.press(key, verdict);
        self.outbox.broker.push(Report::Verdict(key, verdict));
    }

    fn take_mouse(&mut self, counts: Vec2, scripts: &mut impl Scripts) {
        let angles = self.controls.angles();
        self.exchange.command.angles = angles;
        self.exchange.sensitivity = 1.0;
        let is_handled = self.ask(MovementCue::Look(counts.into()), scripts);
        let counts = counts * self.exchange.sensitivity;
        if is_handled {
            self.controls.look(self.exchange.command.angles);
        } else if !self.controls.is_view_locked {
            let [pitch, yaw] = ["m_pitch", "m_yaw"].map(|name| self.convars.number(name));
            (self.controls).look(angles + Vec3::new(counts.y * pitch, -counts.x * yaw, 0.0));
        }
        self.controls.count_mouse(counts);
    }
}
