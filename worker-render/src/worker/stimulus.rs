//! A scenario's input, as the events that a window would give.

use glam::Vec2;
use sdl3::event::Event;
use sdl3::keyboard::Mod;
use sdl3::mouse::{MouseButton, MouseState, MouseWheelDirection};
use shm_protocol::observation::Stimulus;
use tier::keys::Key;

use super::keymap;

const BUTTONS: [MouseButton; 5] = {
    use MouseButton::*;
    [Left, Right, Middle, X1, X2]
};

#[rustfmt::skip]
pub fn event(stimulus: &Stimulus, cursor: Vec2, density: f32) -> Event {
    let (timestamp, window_id, which, x, y) = (0, 0, 0, 0.0, 0.0);
    match *stimulus {
        Stimulus::Key(key, down) => edge(key, down),
        Stimulus::Text(ref text) => Event::TextInput { timestamp, window_id, text: text.clone() },
        Stimulus::Mouse(by) => {
            let mousestate = MouseState::from_sdl_state(0);
            let Vec2 { x, y } = (cursor + by) / density;
            Event::MouseMotion { timestamp, window_id, which, mousestate, x, y, xrel: by.x, yrel: by.y }
        }
        Stimulus::Cursor(to) => {
            let mousestate = MouseState::from_sdl_state(0);
            Event::MouseMotion { timestamp, window_id, which, mousestate, x: to.x / density, y: to.y / density, xrel: x, yrel: y }
        }
        Stimulus::Wheel(notches) => Event::MouseWheel {
            timestamp, window_id, which, x, y: notches as f32, direction: MouseWheelDirection::Normal,
            mouse_x: x, mouse_y: y, integer_x: 0, integer_y: notches,
        },
    }
}

#[rustfmt::skip]
fn edge(key: Key, down: bool) -> Event {
    let (timestamp, window_id, which, x, y, clicks, raw) = (0, 0, 0, 0.0, 0.0, 1, 0);
    let (keycode, scancode, keymod, repeat) = (None, keymap::scancode(key), Mod::NOMOD, false);
    match (BUTTONS.into_iter().find(|&it| keymap::button(it) == Some(key)), down) {
        (Some(mouse_btn), true) => Event::MouseButtonDown { timestamp, window_id, which, mouse_btn, clicks, x, y },
        (Some(mouse_btn), false) => Event::MouseButtonUp { timestamp, window_id, which, mouse_btn, clicks, x, y },
        (None, true) => Event::KeyDown { timestamp, window_id, keycode, scancode, keymod, repeat, which, raw },
        (None, false) => Event::KeyUp { timestamp, window_id, keycode, scancode, keymod, repeat, which, raw },
    }
}
