//! 8. Keys in the scenario, the bindings and the user commands agree.

use std::collections::{BTreeMap, BTreeSet};

use scenario::Operation;
use shm_protocol::control::Verdict;
use shm_protocol::feed::{ToNet, UserCommand};
use shm_protocol::input::Input;
use shm_protocol::observation::{Audit, Observation, Stimulus};
use shm_protocol::setup::Role;
use tier::keys::Key;

use super::{Context, Event, Invariant, Message, Verdicts, Watch};

/// Source's `IN_*` bits, stated apart from the client's table so that they check it.
#[rustfmt::skip]
pub const BUTTONS: [(&str, u32); 18] = [
    ("+attack", 0), ("+jump", 1), ("+duck", 2), ("+forward", 3), ("+back", 4), ("+use", 5), ("+left", 7), ("+right", 8),
    ("+moveleft", 9), ("+moveright", 10), ("+attack2", 11), ("+reload", 13), ("+speed", 17), ("+walk", 18),
    ("+alt1", 14), ("+alt2", 15), ("+showscores", 16), ("+zoom", 19),
];
/// They open and close the console, and never reach the game.
const CONSOLE_KEYS: [&str; 2] = ["`", "escape"];

/// What one user command should hold.
struct Expected {
    /// Each with the button that it was bound to when it went down.
    keys: BTreeMap<Key, u32>,
    console_buttons: u32,
    /// Those that scripts or the weapon selection may have changed either way.
    altered_buttons: u32,
}

#[derive(Default)]
pub struct Keys {
    is_used: bool,
    /// Down in the window.
    pressed: BTreeSet<Key>,
    /// Edges at the window less those at the realm, with the ticks for which they have differed.
    under_way: BTreeMap<(Key, bool), (i32, u32)>,
    /// Down in the realm, and pressed there since its last command.
    held: BTreeMap<Key, u32>,
    tapped: BTreeMap<Key, u32>,
    console_buttons: u32,
    commands_made: u32,
    /// By command number, with the ticks since. In real time either half may be heard of first.
    commands: BTreeMap<u32, (Option<Expected>, Option<UserCommand>, u32)>,
}

fn bind<'a>(client: &'a Context, key: Key) -> &'a str {
    let found = client.game.binds().find(|&(bound, _)| bound == key);
    found.map_or("", |(_, command)| command.trim())
}

impl Watch for Keys {
    fn invariant(&self) -> Invariant {
        Invariant::Keys
    }

    fn see(&mut self, event: &Event, client: &Context, verdicts: &mut Verdicts) {
        match *event {
            Event::Operation(
                who,
                Operation::KeyDown {
                    key,
                    bound_to: Some(expected),
                },
            ) if who == client.name => {
                match Key::from_name(key).map_or("", |key| bind(client, key)) {
                    found if found.eq_ignore_ascii_case(expected) => verdicts.pass(),
                    found => verdicts.fail(
                        client.own_entity(),
                        found,
                        format!("{key} is not bound to {expected}"),
                    ),
                }
            }
            Event::Seen(Observation::Stimulus(stimulus, false)) => self.at_window(stimulus),
            Event::Frame(_, Ok(Message::Input(input))) => self.at_realm(input, client),
            Event::Seen(Observation::Realm(audit)) => self.expect(audit),
            Event::Frame(_, Ok(Message::ToNet(ToNet::Move(command)))) => {
                self.commands.entry(command.number).or_default().1 = Some(command.clone());
            }
            Event::Replaced(Role::Game) => {
                *self = Self {
                    is_used: self.is_used,
                    ..Self::default()
                }
            }
            Event::Replaced(Role::Render) => self.under_way.clear(),
            Event::TickEnd => self.judge(client, verdicts),
            _ => {}
        }
    }

    fn is_waiting(&self) -> bool {
        !self.under_way.is_empty()
    }
}

impl Keys {
    fn count(&mut self, key: Key, down: bool, by: i32) {
        self.is_used = true;
        self.under_way.entry((key, down)).or_default().0 += by;
        self.under_way.retain(|_, (count, _)| *count != 0);
    }

    fn at_window(&mut self, stimulus: &Stimulus) {
        match *stimulus {
            Stimulus::Key(key, _) if CONSOLE_KEYS.contains(&key.name()) => {}
            Stimulus::Key(key, true) if self.pressed.insert(key) => self.count(key, true, 1),
            Stimulus::Key(key, false) if self.pressed.remove(&key) => self.count(key, false, 1),
            Stimulus::Wheel(notches) => {
                if let Some(key) = Key::from_name(if notches > 0 {
                    "mwheelup"
                } else {
                    "mwheeldown"
                }) {
                    self.count(key, true, notches.abs());
                    self.count(key, false, notches.abs());
                }
            }
            _ => {}
        }
    }

    fn at_realm(&mut self, input: &Input, client: &Context) {
        match *input {
            Input::Key(key, down) => {
                self.count(key, down, -1);
                self.held.remove(&key);
                if down {
                    let button = BUTTONS
                        .iter()
                        .find(|it| it.0.eq_ignore_ascii_case(bind(client, key)));
                    let bit = button.map_or(0, |it| 1 << it.1);
                    self.held.insert(key, bit);
                    *self.tapped.entry(key).or_default() |= bit;
                }
            }
            Input::ReleaseAll => {
                // A key whose edge is still under way went down after this.
                self.pressed
                    .retain(|&key| self.under_way.contains_key(&(key, true)));
                self.held.clear();
            }
            _ => {}
        }
    }

    fn expect(&mut self, audit: &Audit) {
        self.console_buttons |= audit.console_buttons;
        for &(key, verdict) in &audit.withheld_keys {
            for keys in [&mut self.held, &mut self.tapped] {
                keys.entry(key).and_modify(|bit| *bit = 0);
                keys.retain(|&it, _| it != key || verdict != Verdict::Captured);
            }
        }
        for number in self.commands_made + 1..=audit.commands_made {
            let mut keys = std::mem::take(&mut self.tapped);
            self.held
                .iter()
                .for_each(|(&key, bit)| *keys.entry(key).or_default() |= bit);
            let console_buttons =
                std::mem::replace(&mut self.console_buttons, audit.console_buttons);
            self.commands.entry(number).or_default().0 = Some(Expected {
                keys,
                console_buttons,
                altered_buttons: audit.altered_buttons,
            });
        }
        self.commands_made = audit.commands_made;
    }

    fn judge(&mut self, client: &Context, verdicts: &mut Verdicts) {
        let own = client.own_entity();
        for ((key, down), (count, _)) in self
            .under_way
            .extract_if(.., |_, it| client.is_overdue(&mut it.1, 0))
        {
            let edge = if down { "press" } else { "release" };
            let fault = if count > 0 {
                "never reached the realm"
            } else {
                "came from nowhere"
            };
            verdicts.fail(own, key.name(), format!("a key's {edge} {fault}"));
        }
        self.commands.retain(|number, entry| match entry {
            (Some(expected), Some(command), _) => {
                match expected.fault(command) {
                    Some((value, fault)) => {
                        verdicts.fail(own, value, format!("user command {number} {fault}"))
                    }
                    None if self.is_used => verdicts.pass(),
                    None => {}
                }
                false
            }
            // Commands are dropped while net is away.
            (.., waited) => !client.is_overdue(waited, 0),
        });
    }
}

impl Expected {
    fn fault(&self, command: &UserCommand) -> Option<(String, String)> {
        let codes: Vec<u8> = command.keys.into_iter().filter(|&code| code != 0).collect();
        let is_down = |code: &u8| self.keys.keys().any(|key| key.code() == *code);
        let names = || self.keys.keys().map(|key| key.name()).collect::<Vec<_>>();
        if !codes.iter().all(is_down) || codes.len() != self.keys.len().min(command.keys.len()) {
            return Some((
                format!("{codes:?}"),
                format!("has other key codes than those of {:?}", names()),
            ));
        }
        let bound = self.keys.values().fold(0, |bits, bit| bits | bit);
        let wrong =
            (command.buttons ^ bound) & (bound | !self.console_buttons) & !self.altered_buttons;
        let (name, bit) = BUTTONS.iter().find(|it| wrong >> it.1 & 1 == 1)?;
        let fault = if bound >> bit & 1 == 1 {
            "lacks"
        } else {
            "holds"
        };
        Some((
            format!("{:#x}", command.buttons),
            format!("{fault} {name}, with the keys {:?} down", names()),
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lost_button_a_stuck_one_and_a_wrong_code_are_faults() {
        let keys = BTreeMap::from([(Key::from_name("w").unwrap(), 1 << 3)]);
        let expected = Expected {
            keys,
            console_buttons: 1 << 2,
            altered_buttons: 0,
        };
        let fault = |buttons, code| {
            let command = UserCommand {
                buttons,
                keys: [code, 0, 0, 0, 0],
                ..Default::default()
            };
            expected.fault(&command).map(|it| it.1).unwrap_or_default()
        };
        assert_eq!(fault(0b1100, 33), "");
        assert!(fault(0, 33).starts_with("lacks +forward"));
        assert!(fault(0b1010, 33).starts_with("holds +jump"));
        assert!(fault(0b1000, 0).starts_with("has other key codes"));
    }
}
