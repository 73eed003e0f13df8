//! What the server has received from each participant, for the `received` operation.

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec3;
use scenario::Operation;
use shm_protocol::observation::Receipt;
use tier::keys::Key;

use crate::invariants::BUTTONS;

/// The cosine of the angle by which a click's direction may differ: about 2.5 degrees.
const CLICK_TOLERANCE: f32 = 0.999;
/// Lines that a complaint quotes.
const QUOTED: usize = 8;

/// Convars keep their last value. The rest is what came since [`Self::clear`].
#[derive(Debug, Default)]
pub struct Receipts {
    userinfo: BTreeMap<String, String>,
    lines: Vec<String>,
    keys: BTreeSet<u8>,
    buttons: u32,
    wheel: i32,
    /// The directions of commands that held an attack button while the cursor was on the world.
    clicks: Vec<Vec3>,
    was_typing: bool,
}

/// A line's words, whichever of them were quoted.
fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split([' ', '\t', '"']).filter(|it| !it.is_empty())
}

impl Receipts {
    pub fn take(&mut self, receipt: Receipt) {
        match receipt {
            Receipt::UserInfo(name, value) => drop(self.userinfo.insert(name, value)),
            Receipt::Line(line) => self.lines.push(line),
            Receipt::Move(command) => {
                self.keys.extend(command.keys);
                self.buttons |= command.buttons;
                self.wheel += i32::from(command.wheel);
                self.was_typing |= command.is_typing;
                let attacks = |it: &(&str, u32)| {
                    it.0.starts_with("+attack") && command.buttons >> it.1 & 1 == 1
                };
                self.clicks
                    .extend(command.world_click.filter(|_| BUTTONS.iter().any(attacks)));
            }
        }
    }

    pub fn clear(&mut self) {
        *self = Self {
            userinfo: std::mem::take(&mut self.userinfo),
            ..Self::default()
        };
    }

    /// What is not as a `received` operation says.
    pub fn misses(&self, operation: &Operation) -> Vec<String> {
        let Operation::Received {
            userinfo,
            commands,
            keys,
            buttons,
            wheel,
            world_click,
            typing,
            absent,
        } = operation
        else {
            return Vec::new();
        };
        let mut misses = Vec::new();
        let mut check = |has_come: bool, what: String| match (has_come, absent) {
            (false, false) => misses.push(format!("the server did not get {what}")),
            (true, true) => misses.push(format!("the server got {what}")),
            _ => {}
        };
        for (name, value) in userinfo {
            let found = self.userinfo.get(&name.to_ascii_lowercase());
            check(
                found == Some(value),
                format!("{name} \"{value}\" (it has {found:?})"),
            );
        }
        for command in commands {
            let begins =
                |line: &String| words(line).take(words(command).count()).eq(words(command));
            let last = &self.lines[self.lines.len().saturating_sub(QUOTED)..];
            check(
                self.lines.iter().any(begins),
                format!("the command {command} (the last were {last:?})"),
            );
        }
        for name in keys {
            let is_held = Key::from_name(name).is_some_and(|it| self.keys.contains(&it.code()));
            check(is_held, format!("the key {name}"));
        }
        for name in buttons {
            let bit = BUTTONS.iter().find(|it| it.0.eq_ignore_ascii_case(name));
            check(
                bit.is_some_and(|it| self.buttons >> it.1 & 1 == 1),
                format!("the button {name}"),
            );
        }
        if let Some(notches) = wheel {
            check(
                self.wheel == *notches,
                format!("{notches} notches of the wheel (it got {})", self.wheel),
            );
        }
        if let Some(wanted) = world_click {
            let is_it = |it: &Vec3| {
                wanted
                    .direction()
                    .is_none_or(|wanted| wanted.dot(*it) >= CLICK_TOLERANCE)
            };
            check(
                self.clicks.iter().any(is_it),
                format!("that world click (the last was {:?})", self.clicks.last()),
            );
        }
        if *typing {
            check(
                self.was_typing,
                "a command that says the player is typing".into(),
            );
        }
        misses
    }
}

#[cfg(test)]
mod tests {
    use shm_protocol::feed::UserCommand;

    use super::*;

    #[test]
    fn what_did_not_come_is_missed() {
        let mut receipts = Receipts::default();
        receipts.take(Receipt::Line("gm_spawn \"models/a.mdl\" 0".into()));
        receipts.take(Receipt::UserInfo("gmod_toolmode".into(), "weld".into()));
        receipts.take(Receipt::Move(UserCommand {
            keys: [107, 0, 0, 0, 0],
            buttons: 1,
            world_click: Some(Vec3::X),
            ..Default::default()
        }));
        let misses = |receipts: &Receipts, fields: &str| {
            let head = r#""version": 1, "seed": 1, "map": "m", "participants": ["a"], "ticks": 1"#;
            let text = format!(r#"{{{head}, "timeline": [{{"op": "received", {fields}}}]}}"#);
            let (scenario, problems) = scenario::Scenario::read(&text).unwrap();
            assert_eq!(problems, [""; 0]);
            receipts.misses(&scenario.timeline[0].operation).len()
        };
        let right = r#""commands": ["gm_spawn models/a.mdl"], "userinfo": {"gmod_toolmode": "weld"},
            "keys": ["mouse1"], "buttons": ["+attack"], "world_click": [2, 0, 0]"#;
        let wrong = r#""commands": ["gm_spawn models/a"], "userinfo": {"gmod_toolmode": "rope"}, "keys": ["e"],
            "buttons": ["+use"], "world_click": [0, 1, 0], "wheel": 1, "typing": true"#;
        assert_eq!([right, wrong].map(|it| misses(&receipts, it)), [0, 7]);
        assert_eq!(misses(&receipts, &format!(r#"{right}, "absent": true"#)), 5);
        receipts.clear();
        assert_eq!(misses(&receipts, right), 4);
    }
}
