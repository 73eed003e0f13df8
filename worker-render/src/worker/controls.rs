//! Sends the window's events to whoever has the keyboard: the console, or the realm and the binds.

use std::collections::{BTreeSet, VecDeque};

use glam::Vec2;
use sdl3::event::{Event, WindowEvent};
use sdl3::keyboard::{Keycode, Mod, Scancode};
use sdl3::mouse::MouseButton;
use shm_protocol::control::Report;
use shm_protocol::input::Input;
use shm_protocol::observation::{Observation, Stimulus};
use tier::keys::Key;

use super::window::Window;
use super::{Realm, keymap, stimulus};
use crate::console::{Console, Edit};
use crate::loading::LoadingScreen;

const LINES_IN_A_PAGE: isize = 12;
const LINES_IN_A_NOTCH: isize = 3;
const MAX_NOTCHES: u32 = 16;

pub struct Controls {
    /// `None` without a display, where only a scenario gives events.
    pub window: Option<Window>,
    /// A scenario's, not handled yet.
    stimuli: VecDeque<Stimulus>,
    /// Keys that the game was told are down.
    held: BTreeSet<Key>,
    motion: Vec2,
    /// Whether the last key was the console's own, whose character is not to be typed.
    skips_text: bool,
}

impl Controls {
    pub fn new(window: Option<Window>) -> Self {
        Self {
            window,
            stimuli: VecDeque::new(),
            held: BTreeSet::new(),
            motion: Vec2::ZERO,
            skips_text: false,
        }
    }

    pub fn stimulate(&mut self, stimulus: Stimulus) {
        self.stimuli.push_back(stimulus);
    }

    fn next_event(&mut self, console: &Console) -> Option<Event> {
        let Some(stimulus) = self.stimuli.pop_front() else {
            return self.window.as_mut()?.next_event();
        };
        let event = stimulus::event(&stimulus);
        runtime::observe(|| Observation::Stimulus(stimulus, console.is_open));
        Some(event)
    }

    fn has_focus(&self) -> bool {
        self.window.as_ref().is_none_or(Window::has_focus)
    }

    /// Handles every waiting event. Returns whether the picture may have to change.
    pub fn pump(
        &mut self,
        console: &mut Console,
        loading: &mut LoadingScreen,
        realm: &mut Realm,
    ) -> bool {
        let mut changed = false;
        while let Some(event) = self.next_event(console) {
            let was_open = console.is_open;
            if loading.is_up() && !was_open && self.offer(&event, loading, &mut changed) {
                continue;
            }
            let is_window = matches!(event, Event::Window { .. });
            let is_motion = matches!(event, Event::MouseMotion { .. });
            self.handle(event, console, realm);
            changed |= is_window || !is_motion && (was_open || console.is_open);
            self.follow(console, loading, realm);
        }
        self.follow(console, loading, realm);
        if self.motion != Vec2::ZERO && realm.backlog() == 0 {
            realm.send(&Input::Mouse(std::mem::take(&mut self.motion)));
        }
        changed
    }

    /// Returns whether the loading screen took the event.
    fn offer(&self, event: &Event, loading: &mut LoadingScreen, changed: &mut bool) -> bool {
        let density = self.window.as_ref().map_or(1.0, Window::pixel_density);
        let cancels = match *event {
            Event::MouseMotion { x, y, .. } => {
                *changed |= loading.point_at(Vec2::new(x, y) * density);
                false
            }
            Event::MouseButtonDown {
                mouse_btn, x, y, ..
            } => {
                loading.point_at(Vec2::new(x, y) * density);
                mouse_btn == MouseButton::Left && loading.is_on_cancel()
            }
            Event::KeyDown {
                scancode: Some(Scancode::Escape),
                repeat,
                ..
            } => !repeat,
            _ => return false,
        };
        if cancels {
            runtime::report(Report::Line("disconnect".into()));
        }
        true
    }

    /// Gives the devices to the game or takes them away.
    fn follow(&mut self, console: &Console, loading: &LoadingScreen, realm: &mut Realm) {
        let is_playing = !console.is_open && !loading.is_up() && self.has_focus();
        if let Some(window) = &mut self.window {
            window.accept_text(console.is_open);
            window.capture_mouse(is_playing);
        }
        if console.is_open && !self.held.is_empty() {
            self.release_all(realm);
        }
    }

    pub fn release_all(&mut self, realm: &mut Realm) {
        realm.send(&Input::ReleaseAll);
        for key in std::mem::take(&mut self.held) {
            runtime::report(Report::Key(key, false));
        }
    }

    fn handle(&mut self, event: Event, console: &mut Console, realm: &mut Realm) {
        match event {
            Event::Quit { .. } => runtime::report(Report::Line("quit".into())),
            Event::Window {
                win_event: WindowEvent::FocusLost,
                ..
            } => self.release_all(realm),
            Event::KeyDown {
                scancode: Some(scancode @ (Scancode::Grave | Scancode::Escape)),
                repeat,
                ..
            } => {
                console.is_open ^= !repeat;
                self.skips_text = scancode == Scancode::Grave;
            }
            Event::KeyDown {
                scancode: Some(Scancode::Return),
                keymod,
                repeat,
                ..
            } if keymod.intersects(Mod::LALTMOD | Mod::RALTMOD) => {
                if !repeat {
                    runtime::report(Report::Line("toggle mat_fullscreen".into()));
                }
            }
            event if console.is_open => self.type_into(console, event),
            event => self.play(&event, realm),
        }
    }

    fn play(&mut self, event: &Event, realm: &mut Realm) {
        let (key, down) = match *event {
            Event::KeyDown {
                scancode, repeat, ..
            } => (scancode.filter(|_| !repeat).and_then(keymap::key), true),
            Event::KeyUp { scancode, .. } => (scancode.and_then(keymap::key), false),
            Event::MouseButtonDown { mouse_btn, .. } => (keymap::button(mouse_btn), true),
            Event::MouseButtonUp { mouse_btn, .. } => (keymap::button(mouse_btn), false),
            Event::MouseWheel { integer_y, .. } => {
                for _ in 0..integer_y.unsigned_abs().min(MAX_NOTCHES) {
                    self.edge(keymap::wheel(integer_y), true, realm);
                    self.edge(keymap::wheel(integer_y), false, realm);
                }
                return;
            }
            Event::MouseMotion { xrel, yrel, .. } if self.has_focus() => {
                return self.motion += Vec2::new(xrel, yrel);
            }
            _ => return,
        };
        self.edge(key, down, realm);
    }

    fn edge(&mut self, key: Option<Key>, down: bool, realm: &mut Realm) {
        let changes = |key: &Key| match down {
            true => self.held.insert(*key),
            false => self.held.remove(key),
        };
        if let Some(key) = key.filter(changes) {
            realm.send(&Input::Key(key, down));
            runtime::report(Report::Key(key, down));
        }
    }

    fn type_into(&mut self, console: &mut Console, event: Event) {
        match event {
            Event::TextInput { text, .. } if !self.skips_text => {
                console.editor.apply(Edit::Insert(text));
            }
            Event::KeyUp { .. } => self.skips_text = false,
            Event::MouseWheel { integer_y, .. } => {
                (console.scrollback).scroll(integer_y as isize * LINES_IN_A_NOTCH);
            }
            Event::KeyDown {
                scancode: Some(scancode),
                keycode,
                keymod,
                repeat,
                ..
            } => {
                self.skips_text = false;
                self.press(console, scancode, keycode, keymod);
                // Their binds still run, so that one bound to `toggleconsole` also closes it.
                if let Some(key) = keymap::function_key(scancode).filter(|_| !repeat) {
                    runtime::report(Report::ConsoleKey(key));
                }
            }
            _ => {}
        }
    }

    fn press(&self, console: &mut Console, key: Scancode, label: Option<Keycode>, held: Mod) {
        let control = held.intersects(Mod::LCTRLMOD | Mod::RCTRLMOD);
        let shift = held.intersects(Mod::LSHIFTMOD | Mod::RSHIFTMOD);
        let is_v = key == Scancode::V || label == Some(Keycode::V);
        match key {
            _ if control && is_v || shift && key == Scancode::Insert => {
                let text = self.window.as_ref().map(Window::clipboard);
                console.editor.apply(Edit::Insert(text.unwrap_or_default()));
            }
            Scancode::Return | Scancode::KpEnter => {
                if let Some(line) = console.submit() {
                    runtime::report(Report::Line(line));
                }
            }
            Scancode::PageUp => console.scrollback.scroll(LINES_IN_A_PAGE),
            Scancode::PageDown => console.scrollback.scroll(-LINES_IN_A_PAGE),
            _ => {
                if let Some(edit) = keymap::edit(key, control) {
                    console.editor.apply(edit);
                }
            }
        }
    }
}
