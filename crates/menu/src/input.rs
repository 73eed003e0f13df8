//! The window's events, as egui's. Keys are physical, so Ctrl+C copies on any layout.

use std::collections::BTreeSet;

use egui::{Event, Modifiers, MouseWheelUnit, PointerButton, Pos2, Vec2};
use shm_protocol::menu::Page;
use tier::keys::Key;

use crate::Menu;

const POINTS_IN_A_NOTCH: f32 = 90.0;

#[derive(Debug, Clone, PartialEq)]
pub enum Input {
    /// A key or a mouse button. A held key goes down again and again.
    Key(Key, bool),
    Text(String),
    Paste(String),
    /// In pixels.
    Pointer([f32; 2]),
    /// In notches; up is positive.
    Wheel(f32),
    /// A path that was dragged onto the window.
    Dropped(String),
    /// The window has lost the keyboard.
    ReleaseAll,
}

#[derive(Default)]
pub struct Devices {
    held: BTreeSet<Key>,
    /// In points, and whether egui has yet to hear of it.
    pointer: Pos2,
    has_moved: bool,
}

impl Devices {
    pub fn modifiers(&self) -> Modifiers {
        let holds = |names: [&str; 2]| self.held.iter().any(|key| names.contains(&key.name()));
        let ctrl = holds(["ctrl", "rctrl"]);
        Modifiers {
            ctrl,
            command: ctrl,
            shift: holds(["shift", "rshift"]),
            ..Modifiers::NONE
        }
    }

    pub fn take_motion(&mut self) -> Vec<Event> {
        Vec::from_iter(
            std::mem::take(&mut self.has_moved).then_some(Event::PointerMoved(self.pointer)),
        )
    }

    fn event(&self, key: Key, pressed: bool) -> Option<Event> {
        use egui::Key::*;
        let modifiers = self.modifiers();
        let key = match key.name() {
            "mouse1" => {
                let (pos, button) = (self.pointer, PointerButton::Primary);
                return Some(Event::PointerButton {
                    pos,
                    button,
                    pressed,
                    modifiers,
                });
            }
            "c" if modifiers.ctrl && pressed => return Some(Event::Copy),
            "x" if modifiers.ctrl && pressed => return Some(Event::Cut),
            "enter" | "kp_enter" => Enter,
            "uparrow" => ArrowUp,
            "downarrow" => ArrowDown,
            "leftarrow" => ArrowLeft,
            "rightarrow" => ArrowRight,
            "space" => Space,
            "tab" => Tab,
            "backspace" => Backspace,
            "del" => Delete,
            "home" => Home,
            "end" => End,
            "pgup" => PageUp,
            "pgdn" => PageDown,
            name => egui::Key::from_name(&name.to_uppercase())?,
        };
        Some(Event::Key {
            key,
            physical_key: None,
            pressed,
            repeat: false,
            modifiers,
        })
    }
}

impl Menu {
    /// Each press has its whole effect before the next, however fast they come.
    pub fn input(&mut self, input: Input) {
        let event = match input {
            Input::Pointer(pixels) => {
                self.devices.pointer = Pos2::from(pixels) / self.pixels_per_point();
                self.devices.has_moved = true;
                None
            }
            Input::Key(key, down) => self.edge(key, down),
            Input::Wheel(notches) if self.pages.settings.keys.is_listening() => {
                let key = Key::from_name(if notches > 0.0 {
                    "mwheelup"
                } else {
                    "mwheeldown"
                });
                key.into_iter()
                    .for_each(|key| self.pages.settings.keys.hear(key, &mut self.cx));
                None
            }
            Input::Wheel(notches) => Some(Event::MouseWheel {
                unit: MouseWheelUnit::Point,
                delta: Vec2::Y * notches * POINTS_IN_A_NOTCH,
                modifiers: Modifiers::NONE,
            }),
            Input::Text(text) => Some(Event::Text(text)),
            Input::Paste(text) => Some(Event::Paste(text.trim().replace(char::is_control, " "))),
            Input::Dropped(path) if self.page == Some(Page::Setup) => {
                self.pages.setup.folder = path;
                None
            }
            Input::Dropped(_) => None,
            Input::ReleaseAll => {
                self.release_keys();
                None
            }
        };
        if let Some(event) = event {
            // Controls are found where the last pass left them, so the pointer goes first.
            let motion = self.devices.take_motion();
            self.settle(motion);
            self.settle(vec![event]);
        }
        self.redraw();
    }

    fn edge(&mut self, key: Key, down: bool) -> Option<Event> {
        let is_change = match down {
            true => self.devices.held.insert(key),
            false => self.devices.held.remove(&key),
        };
        if key.name() == "mouse1" {
            // The click may be on Quit.
            self.pages.settings.commit(&mut self.cx);
        }
        let keys = &mut self.pages.settings.keys;
        match (key.name(), down && is_change) {
            (_, true) if keys.is_listening() => keys.hear(key, &mut self.cx),
            ("escape", true) => self.back(),
            // A held Enter would go on to press whatever the first press brought up.
            ("enter" | "kp_enter" | "space", false) if !is_change => {}
            _ if keys.is_listening() && down => {}
            ("escape", false) => {}
            _ => return self.devices.event(key, down),
        }
        None
    }

    pub(crate) fn release_keys(&mut self) {
        self.devices.held.clear();
        self.egui.input_mut(|input| {
            input.keys_down.clear();
            input.pointer = Default::default();
        });
    }
}
