//! Source's key codes, which are also Lua's `KEY_*` and `MOUSE_*` values.
//!
//! A code names a physical key by its label on a US keyboard, whatever the player's layout.

use serde::{Deserialize, Serialize};

/// The names that `bind` takes, in code order from 1.
#[rustfmt::skip]
const NAMES: [&str; 113] = [
    "0", "1", "2", "3", "4", "5", "6", "7", "8", "9",
    "a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m",
    "n", "o", "p", "q", "r", "s", "t", "u", "v", "w", "x", "y", "z",
    "kp_ins", "kp_end", "kp_downarrow", "kp_pgdn", "kp_leftarrow",
    "kp_5", "kp_rightarrow", "kp_home", "kp_uparrow", "kp_pgup",
    "kp_slash", "kp_multiply", "kp_minus", "kp_plus", "kp_enter", "kp_del",
    "[", "]", "semicolon", "'", "`", ",", ".", "/", "\\", "-", "=",
    "enter", "space", "backspace", "tab", "capslock", "numlock", "escape", "scrolllock",
    "ins", "del", "home", "end", "pgup", "pgdn", "pause",
    "shift", "rshift", "alt", "ralt", "ctrl", "rctrl", "lwin", "rwin", "app",
    "uparrow", "leftarrow", "downarrow", "rightarrow",
    "f1", "f2", "f3", "f4", "f5", "f6", "f7", "f8", "f9", "f10", "f11", "f12",
    "capslocktoggle", "numlocktoggle", "scrolllocktoggle",
    "mouse1", "mouse2", "mouse3", "mouse4", "mouse5", "mwheelup", "mwheeldown",
];

/// A key, a mouse button or a direction of the wheel.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "u8", into = "u8")]
pub struct Key(u8);

#[derive(Debug, thiserror::Error)]
#[error("{0} is not a key code")]
pub struct NotAKey(u8);

impl Key {
    pub fn from_name(name: &str) -> Option<Self> {
        let name = match name {
            ";" => "semicolon",
            "~" => "`",
            other => other,
        };
        Self::all().find(|key| key.name().eq_ignore_ascii_case(name))
    }

    pub fn all() -> impl Iterator<Item = Self> {
        (1..=NAMES.len() as u8).map(Self)
    }

    pub fn name(self) -> &'static str {
        NAMES[usize::from(self.0) - 1]
    }

    pub fn code(self) -> u8 {
        self.0
    }
}

impl TryFrom<u8> for Key {
    type Error = NotAKey;

    fn try_from(code: u8) -> Result<Self, NotAKey> {
        (1..=NAMES.len())
            .contains(&code.into())
            .then_some(Self(code))
            .ok_or(NotAKey(code))
    }
}

impl From<Key> for u8 {
    fn from(key: Key) -> Self {
        key.0
    }
}

/// The buttons that the game realm holds down while `+name` is in effect.
#[rustfmt::skip]
pub const BUTTONS: [&str; 22] = [
    "alt1", "alt2", "attack", "attack2", "back", "duck", "forward", "jump", "left", "lookdown", "lookup",
    "movedown", "moveleft", "moveright", "moveup", "reload", "right", "showscores", "speed", "use", "walk", "zoom",
];

/// The button of a bind that is exactly `+button`.
///
/// The game realm acts on such binds straight from the input ring. The broker runs all others.
pub fn bound_button(command: &str) -> Option<&'static str> {
    let name = command.trim().strip_prefix('+')?;
    BUTTONS
        .into_iter()
        .find(|button| button.eq_ignore_ascii_case(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_are_those_of_the_wire() {
        for (name, code) in [
            ("A", 11),
            ("w", 33),
            ("space", 65),
            ("shift", 79),
            ("MOUSE1", 107),
        ] {
            assert_eq!(Key::from_name(name).map(Key::code), Some(code), "{name}");
        }
        assert!(Key::try_from(0).is_err() && Key::try_from(114).is_err());
    }
}
