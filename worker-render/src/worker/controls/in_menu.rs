//! The window's events while the menu has them.

use menu::{Input, Menu};
use sdl3::event::Event;
use sdl3::keyboard::Scancode;
use shm_protocol::control::Report;

use super::{Controls, keymap};

impl Controls {
    pub(super) fn work_menu(&mut self, menu: &mut Menu, event: Event) {
        let density = self.density();
        let input = match event {
            // It may have been held since before the menu opened.
            Event::KeyDown {
                scancode:
                    Some(Scancode::Escape | Scancode::Space | Scancode::Return | Scancode::KpEnter),
                repeat: true,
                ..
            } => None,
            Event::KeyDown {
                scancode: Some(scancode),
                keycode,
                keymod,
                repeat,
                ..
            } => {
                self.skips_text = false;
                // So that keys for screenshots and for the console still work.
                if let Some(key) =
                    keymap::function_key(scancode).filter(|_| !repeat && !menu.awaits_key())
                {
                    runtime::report(Report::ConsoleKey(key));
                }
                match self.pastes(scancode, keycode, keymod) {
                    true => Some(Input::Paste(self.clipboard())),
                    false => keymap::key(scancode).map(|key| Input::Key(key, true)),
                }
            }
            Event::KeyUp { scancode, .. } => scancode
                .and_then(keymap::key)
                .map(|key| Input::Key(key, false)),
            Event::TextInput { text, .. } if !self.skips_text => Some(Input::Text(text)),
            Event::MouseMotion { x, y, .. } => Some(Input::Pointer([x * density, y * density])),
            Event::MouseButtonDown {
                mouse_btn, x, y, ..
            } => {
                // The pointer need not have moved since the menu opened. The console's presses have no place.
                if (x, y) != (0.0, 0.0) {
                    menu.input(Input::Pointer([x * density, y * density]));
                }
                keymap::button(mouse_btn).map(|key| Input::Key(key, true))
            }
            Event::MouseButtonUp { mouse_btn, .. } => {
                keymap::button(mouse_btn).map(|key| Input::Key(key, false))
            }
            Event::MouseWheel { y, .. } if y != 0.0 => Some(Input::Wheel(y)),
            Event::DropFile { filename, .. } => Some(Input::Dropped(filename)),
            _ => None,
        };
        input.into_iter().for_each(|input| menu.input(input));
        if let Some(text) = menu.take_copied() {
            self.copy(&text);
        }
    }
}
