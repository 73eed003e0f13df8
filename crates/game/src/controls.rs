//! Keys, buttons and the mouse, and the user command that they make.

use std::collections::VecDeque;

use collision::movement::Buttons;
use glam::{Vec2, Vec3};
use rustc_hash::FxHashMap;
use shm_protocol::control::Verdict;
use shm_protocol::feed::UserCommand;
use tier::keys::{Key, bound_button};

use crate::binds::Gesture;

/// What a held key asks for, on the wire.
const FULL_SPEED: f32 = 10_000.0;
/// Degrees of pitch and yaw a second, when turning by keyboard.
const TURN_SPEED: Vec2 = Vec2::new(225.0, 210.0);
const PITCH_LIMIT: f32 = 89.0;
/// Presses that are kept for an audit, which may never come.
const WITHHELD_LIMIT: usize = 64;

/// What holding a button does: its `IN_*` bit, its move (forward, right, up) and its turn.
type Effect = (&'static str, Buttons, Vec3, Vec2);

#[rustfmt::skip]
const EFFECTS: [Effect; tier::keys::BUTTONS.len()] = [
    ("alt1", Buttons::ALT1, Vec3::ZERO, Vec2::ZERO),
    ("alt2", Buttons::ALT2, Vec3::ZERO, Vec2::ZERO),
    ("attack", Buttons::ATTACK, Vec3::ZERO, Vec2::ZERO),
    ("attack2", Buttons::ATTACK2, Vec3::ZERO, Vec2::ZERO),
    ("back", Buttons::BACK, Vec3::NEG_X, Vec2::ZERO),
    ("duck", Buttons::DUCK, Vec3::ZERO, Vec2::ZERO),
    ("forward", Buttons::FORWARD, Vec3::X, Vec2::ZERO),
    ("jump", Buttons::JUMP, Vec3::ZERO, Vec2::ZERO),
    ("left", Buttons::from_bits_retain(1 << 7), Vec3::ZERO, Vec2::Y),
    ("lookdown", Buttons::empty(), Vec3::ZERO, Vec2::X),
    ("lookup", Buttons::empty(), Vec3::ZERO, Vec2::NEG_X),
    ("movedown", Buttons::empty(), Vec3::NEG_Z, Vec2::ZERO),
    ("moveleft", Buttons::MOVE_LEFT, Vec3::NEG_Y, Vec2::ZERO),
    ("moveright", Buttons::MOVE_RIGHT, Vec3::Y, Vec2::ZERO),
    ("moveup", Buttons::empty(), Vec3::Z, Vec2::ZERO),
    ("reload", Buttons::RELOAD, Vec3::ZERO, Vec2::ZERO),
    ("right", Buttons::from_bits_retain(1 << 8), Vec3::ZERO, Vec2::NEG_Y),
    ("showscores", Buttons::SCORE, Vec3::ZERO, Vec2::ZERO),
    ("speed", Buttons::SPEED, Vec3::ZERO, Vec2::ZERO),
    ("use", Buttons::USE, Vec3::ZERO, Vec2::ZERO),
    ("walk", Buttons::WALK, Vec3::ZERO, Vec2::ZERO),
    ("zoom", Buttons::ZOOM, Vec3::ZERO, Vec2::ZERO),
];

/// One bit for each row of [`EFFECTS`].
type ButtonSet = u32;

fn button(name: &str) -> Option<ButtonSet> {
    let row = EFFECTS
        .iter()
        .position(|row| row.0.eq_ignore_ascii_case(name));
    row.map(|row| 1 << row)
}

#[derive(Debug, Default)]
pub(crate) struct Controls {
    binds: FxHashMap<Key, String>,
    /// With the button that each pressed, which a later `bind` must not change.
    held_keys: Vec<(Key, ButtonSet)>,
    /// Held by `+name` in the console.
    commanded: ButtonSet,
    /// The same, at any time since the last audit.
    once_commanded: ButtonSet,
    /// Pressed since the last command, so that a tap between two ticks still counts.
    tapped: ButtonSet,
    tapped_keys: Vec<Key>,
    pub gestures: VecDeque<Gesture>,
    /// Counts that have yet to turn the view, and those since the last command.
    pub unused_mouse: Vec2,
    mouse: Vec2,
    wheel: i8,
    /// The mouse goes into commands, and does not turn the view.
    pub is_view_locked: bool,
    pub weapon: u16,
    pub world_click: Option<Vec3>,
    pub is_typing: bool,
    /// Since the last audit: the presses that were not allowed, and the bits that scripts changed.
    pub withheld: Vec<(Key, Verdict)>,
    pub altered_buttons: u32,
    angles: Vec3,
    /// A scenario holds the view.
    pub is_pinned: bool,
    pub impulse: u8,
}

impl Controls {
    pub fn bind(&mut self, key: Key, command: String) {
        self.binds.insert(key, command);
    }

    /// The first key that is bound to exactly this command.
    pub fn key_for(&self, command: &str) -> Option<Key> {
        let binds = self.binds.iter();
        let bound = binds.filter(|(_, bound)| bound.trim().eq_ignore_ascii_case(command));
        bound.map(|(&key, _)| key).min()
    }

    pub fn bind_of(&self, key: Key) -> &str {
        self.binds.get(&key).map_or("", String::as_str)
    }

    pub fn holds(&self, key: Key) -> bool {
        self.held_keys.iter().any(|&(held, _)| held == key)
    }

    pub fn release(&mut self, key: Key) {
        self.held_keys.retain(|&(held, _)| held != key);
    }

    /// The server hears of a key whose bind is refused, and not of one that a panel took.
    pub fn press(&mut self, key: Key, verdict: Verdict) {
        self.release(key);
        if verdict != Verdict::Allowed && self.withheld.len() < WITHHELD_LIMIT {
            self.withheld.push((key, verdict));
        }
        match (verdict, key.name()) {
            (Verdict::Captured, _) => return,
            (_, "mwheelup") => self.wheel = self.wheel.saturating_add(1),
            (_, "mwheeldown") => self.wheel = self.wheel.saturating_sub(1),
            _ => {}
        }
        let bound = bound_button(self.bind_of(key)).filter(|_| verdict == Verdict::Allowed);
        let buttons = bound.and_then(button).unwrap_or(0);
        self.held_keys.push((key, buttons));
        self.tapped |= buttons;
        if !self.tapped_keys.contains(&key) {
            self.tapped_keys.push(key);
        }
    }

    /// Buttons that the console holds stay down.
    pub fn release_keys(&mut self) {
        self.held_keys.clear();
    }

    /// Runs `+name` or `-name`. False if the command is neither.
    pub fn command(&mut self, command: &str) -> bool {
        if let Some(pressed) = command.strip_prefix('+').and_then(button) {
            self.commanded |= pressed;
            self.once_commanded |= pressed;
            self.tapped |= pressed;
        } else if let Some(released) = command.strip_prefix('-').and_then(button) {
            self.commanded &= !released;
        } else {
            return false;
        }
        true
    }

    /// The `IN_*` bits that the console has held since this was last asked.
    pub fn take_console_buttons(&mut self) -> u32 {
        let still = self.commanded | self.once_commanded & self.tapped;
        let held = std::mem::replace(&mut self.once_commanded, still);
        effects_of(held).fold(0, |bits, effect| bits | effect.1.bits())
    }

    pub fn move_mouse(&mut self, counts: Vec2) {
        if (self.unused_mouse + counts).is_finite() {
            self.unused_mouse += counts;
        }
    }

    /// Has the next command carry these counts.
    pub fn count_mouse(&mut self, counts: Vec2) {
        if (self.mouse + counts).is_finite() {
            self.mouse += counts;
        }
    }

    /// Turns the view as the held keys ask.
    pub fn turn(&mut self, seconds: f32) {
        let turn: Vec2 = self.effects().map(|effect| effect.3).sum();
        self.look(self.angles + (turn * TURN_SPEED * seconds).extend(0.0));
    }

    /// Pitch, yaw and roll, each from -180 to 180.
    pub fn angles(&self) -> Vec3 {
        self.angles
    }

    /// Points the view, no further than almost straight up or down.
    pub fn look(&mut self, angles: Vec3) {
        if angles.is_finite() && !self.is_pinned {
            let pitch = angles.x.clamp(-PITCH_LIMIT, PITCH_LIMIT);
            self.angles = signed_angles(angles).with_x(pitch);
        }
    }

    /// The command for the next tick, not yet numbered.
    pub fn take_command(&mut self) -> UserCommand {
        let mut command = UserCommand {
            angles: self.angles,
            impulse: std::mem::take(&mut self.impulse),
            mouse: self.mouse.as_i16vec2().into(),
            wheel: std::mem::take(&mut self.wheel),
            weapon: std::mem::take(&mut self.weapon),
            world_click: self.world_click,
            is_typing: self.is_typing,
            ..UserCommand::default()
        };
        for (_, bit, movement, _) in self.effects() {
            command.buttons |= bit.bits();
            command.movement += movement * FULL_SPEED;
        }
        (self.tapped, self.mouse) = (0, self.mouse.fract());
        self.tapped_keys
            .retain(|key| self.held_keys.iter().all(|(held, _)| held != key));
        let held = self.held_keys.iter().map(|&(key, _)| key);
        let keys = held.chain(self.tapped_keys.drain(..));
        for (slot, key) in command.keys.iter_mut().zip(keys) {
            *slot = key.code();
        }
        command
    }

    pub fn asks_for_scores(&self) -> bool {
        self.effects().any(|effect| effect.1 == Buttons::SCORE)
    }

    fn effects(&self) -> impl Iterator<Item = Effect> + use<> {
        let keys = self.held_keys.iter();
        effects_of(keys.fold(self.commanded | self.tapped, |down, key| down | key.1))
    }
}

fn effects_of(down: ButtonSet) -> impl Iterator<Item = Effect> {
    let rows = EFFECTS.into_iter().enumerate();
    rows.filter_map(move |(row, effect)| (down >> row & 1 == 1).then_some(effect))
}

/// The same directions, with each angle from -180 to 180.
pub(crate) fn signed_angles(angles: Vec3) -> Vec3 {
    angles.map(|angle| (angle - 360.0 * (angle / 360.0).round()).clamp(-180.0, 180.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bound(key: &str, command: &str) -> (Controls, Key) {
        let (mut controls, key) = (Controls::default(), Key::from_name(key).unwrap());
        controls.bind(key, command.to_owned());
        (controls, key)
    }

    #[test]
    fn every_button_has_an_effect() {
        assert_eq!(EFFECTS.map(|effect| effect.0), tier::keys::BUTTONS);
    }

    #[test]
    fn a_tap_between_ticks_counts_once() {
        let (mut controls, space) = bound("space", "+jump");
        controls.press(space, Verdict::Allowed);
        controls.release(space);
        let command = controls.take_command();
        assert_eq!((command.buttons, command.keys), (2, [65, 0, 0, 0, 0]));
        assert_eq!(controls.take_command(), UserCommand::default());
    }

    #[test]
    fn losing_focus_releases_keys_but_not_the_console() {
        let (mut controls, w) = bound("w", "+forward");
        controls.press(w, Verdict::Allowed);
        assert!(controls.command("+moveleft") && !controls.command("+dance"));
        assert_eq!(controls.take_command().movement, Vec3::new(1e4, -1e4, 0.0));
        controls.release_keys();
        assert_eq!(controls.take_command().movement, Vec3::new(0.0, -1e4, 0.0));
    }

    #[test]
    fn the_mouse_turns_the_view_within_limits() {
        let mut game = crate::Game::new(Default::default(), [640, 480]);
        game.controls.move_mouse(Vec2::new(3000.0, 5000.0));
        game.controls.move_mouse(Vec2::NAN);
        game.take_input(&mut crate::tests::Cues::default());
        let controls = game.controls;
        // 3000 counts to the right are 198 degrees.
        let expected = Vec3::new(89.0, 162.0, 0.0);
        assert!(controls.angles().abs_diff_eq(expected, 1e-3));
    }
}
