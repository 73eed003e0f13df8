//! Input on its way to the controls, past the scripts that may refuse it.
//!
//! The broker runs every bind that is not a plain `+button`. It waits for the realm's verdict on
//! each press, which can stop a bind and never start one.

use glam::{Vec2, Vec3};
use shm_protocol::control::{Report, Verdict};
use tier::keys::Key;

use crate::entities::Entity;
use crate::level::Level;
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

    pub fn world_click(&self) -> Option<Vec3> {
        self.predicted()
            .map_or(self.controls.world_click, |it| it.command.world_click)
    }

    /// Where a player shoots.
    pub fn aim_of(&self, player: &Entity) -> Vec3 {
        let is_own = Some(player.handle) == self.local_player();
        let angles = if is_own {
            self.own_eye_angles()
        } else {
            player.eye_angles()
        };
        (self.world_click().filter(|_| is_own))
            .unwrap_or_else(|| collision::rotation(angles) * Vec3::X)
    }

    /// Those of user commands, which in a seat are relative to it.
    pub fn control_angles(&self) -> Vec3 {
        self.controls.angles()
    }

    pub fn look(&mut self, angles: Vec3) {
        self.controls.look(angles);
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
        let mut counts = std::mem::take(&mut self.controls.unused_mouse);
        if counts != Vec2::ZERO {
            // A narrower view turns more slowly.
            let usual = self.convars.number("fov_desired");
            let own = self.entities().and_then(|it| it.own());
            self.exchange.sensitivity = own.map_or(1.0, |it| (self.fov_of(it) / usual).min(1.0));
            self.ask(MovementCue::Sensitivity(usual), scripts);
            counts *= self.exchange.sensitivity * self.convars.number("sensitivity");
        }
        self.take_mouse(counts, scripts);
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
        let whole = counts.as_i16vec2().into();
        (self.exchange.command.angles, self.exchange.command.mouse) = (angles, whole);
        let is_handled = self.ask(MovementCue::Look(counts.into()), scripts);
        if is_handled {
            self.controls.look(self.exchange.command.angles);
        } else if !self.level.as_ref().is_some_and(Level::is_frozen)
            && !self.controls.is_view_locked
        {
            let [pitch, yaw] = ["m_pitch", "m_yaw"].map(|name| self.convars.number(name));
            (self.controls).look(angles + Vec3::new(counts.y * pitch, -counts.x * yaw, 0.0));
        }
        let told = self.exchange.command.mouse;
        let told = (told != whole).then(|| Vec2::from(told.map(f32::from)));
        self.controls.count_mouse(told.unwrap_or(counts));
    }
}
