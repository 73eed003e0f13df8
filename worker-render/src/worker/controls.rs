//! Sends the window's events to whoever has the keyboard: the console, the menu, or the realm and the binds.

mod in_menu;

use std::collections::{BTreeSet, VecDeque};

use glam::Vec2;
use menu::Menu;
use sdl3::event::{Event, WindowEvent};
use sdl3::keyboard::{Keycode, Mod, Scancode};
use sdl3::mouse::MouseButton;
use shm_protocol::control::Report;
use shm_protocol::input::{CLIPBOARD_LIMIT, CursorShape, Input, Request, Wishes};
use shm_protocol::observation::{Observation, Stimulus};
use shm_protocol::scene::Rect;
use tier::keys::Key;

use super::window::Window;
use super::{Realm, keymap, stimulus};
use crate::console::{Console, Edit};
use crate::loading::LoadingScreen;

const LINES_IN_A_PAGE: isize = 12;
const LINES_IN_A_NOTCH: isize = 3;
const MAX_NOTCHES: u32 = 16;

pub struct Controls {
    /// `None` without a display, where only a scenario or the console gives events.
    pub window: Option<Window>,
    /// A scenario's, not handled yet.
    stimuli: VecDeque<Stimulus>,
    /// Keys that the game was told are down.
    held: BTreeSet<Key>,
    motion: Vec2,
    /// Whether the last key was the console's own, whose character is not to be typed.
    skips_text: bool,
    /// A realm that does not answer is not granted its wishes.
    pub is_realm_late: bool,
    wishes: Wishes,
    /// In pixels, and whether the realm has yet to hear of it.
    cursor: Vec2,
    has_cursor_moved: bool,
    /// Whether the desktop's cursor is ours to move.
    shows_cursor: bool,
    was_captured: bool,
    was_console_open: bool,
    was_menu_open: bool,
    /// As the realm was last told.
    had_focus: Option<bool>,
    /// Stands in for the desktop's, without a display.
    clipboard: String,
}

impl Controls {
    pub fn new(window: Option<Window>) -> Self {
        Self {
            window,
            stimuli: VecDeque::new(),
            held: BTreeSet::new(),
            motion: Vec2::ZERO,
            skips_text: false,
            is_realm_late: false,
            wishes: Wishes::default(),
            cursor: Vec2::ZERO,
            has_cursor_moved: false,
            shows_cursor: false,
            was_captured: false,
            was_console_open: false,
            was_menu_open: false,
            had_focus: None,
            clipboard: String::new(),
        }
    }

    pub fn stimulate(&mut self, stimulus: Stimulus) {
        self.stimuli.push_back(stimulus);
    }

    fn next_event(&mut self, console: &Console) -> Option<Event> {
        let Some(stimulus) = self.stimuli.pop_front() else {
            return self.window.as_mut()?.next_event();
        };
        let event = stimulus::event(&stimulus, self.cursor, self.density());
        runtime::observe(|| Observation::Stimulus(stimulus, console.is_open));
        Some(event)
    }

    pub fn forget_wishes(&mut self) {
        (self.wishes, self.was_console_open) = (Wishes::default(), false);
        (self.had_focus, self.was_menu_open) = (None, false);
    }

    fn wishes(&self) -> Wishes {
        Some(self.wishes)
            .filter(|_| !self.is_realm_late)
            .unwrap_or_default()
    }

    /// Does what the realm's panels ask. Returns whether the console has opened.
    pub fn grant(&mut self, request: &Request, console: &mut Console, menu: &mut Menu) -> bool {
        match *request {
            Request::Wishes(wishes) => self.wishes = wishes,
            Request::Warp(to) if to.is_finite() => {
                (self.cursor, self.has_cursor_moved) = (to, false);
                if let Some(window) = self.window.as_ref().filter(|_| self.shows_cursor) {
                    self.cursor = to.clamp(Vec2::ZERO, glam::UVec2::from(window.size()).as_vec2());
                    window.warp_cursor(self.cursor);
                }
            }
            Request::Copy(ref text) if text.len() <= CLIPBOARD_LIMIT => self.copy(text),
            Request::OpenConsole if menu.is_automatic() => menu.open(),
            Request::OpenConsole => return !std::mem::replace(&mut console.is_open, true),
            Request::Flash => self.window.iter_mut().for_each(Window::flash),
            Request::Warp(_) | Request::Copy(_) => {}
        }
        false
    }

    fn copy(&mut self, text: &str) {
        match &self.window {
            Some(window) if window.has_focus() => window.set_clipboard(text),
            Some(_) => {}
            None => text.clone_into(&mut self.clipboard),
        }
    }

    fn clipboard(&self) -> String {
        let mut text =
            (self.window.as_ref()).map_or_else(|| self.clipboard.clone(), Window::clipboard);
        text.truncate(text.floor_char_boundary(CLIPBOARD_LIMIT));
        text
    }

    fn density(&self) -> f32 {
        self.window.as_ref().map_or(1.0, Window::pixel_density)
    }

    /// A scenario's events carry no modifiers.
    fn holds(&self, modifiers: Mod, wanted: Mod, keys: [Scancode; 2]) -> bool {
        let mut keys = keys.into_iter().filter_map(keymap::key);
        modifiers.intersects(wanted) || keys.any(|key| self.held.contains(&key))
    }

    fn holds_shift(&self, modifiers: Mod) -> bool {
        self.holds(
            modifiers,
            Mod::LSHIFTMOD | Mod::RSHIFTMOD,
            [Scancode::LShift, Scancode::RShift],
        )
    }

    fn pastes(&self, key: Scancode, label: Option<Keycode>, modifiers: Mod) -> bool {
        let control = self.holds(
            modifiers,
            Mod::LCTRLMOD | Mod::RCTRLMOD,
            [Scancode::LCtrl, Scancode::RCtrl],
        );
        let is_v = key == Scancode::V || label == Some(Keycode::V);
        control && is_v || key == Scancode::Insert && self.holds_shift(modifiers)
    }

    /// Whether the console's key or the menu's goes to the panels. Shift and Escape never does.
    fn is_for_panels(&self, key: Scancode, modifiers: Mod) -> bool {
        let wishes = self.wishes();
        match key {
            Scancode::Grave => wishes.caret.is_some(),
            _ => (wishes.keyboard || wishes.cursor.is_some()) && !self.holds_shift(modifiers),
        }
    }

    fn send_cursor(&mut self, realm: &mut Realm) {
        if std::mem::take(&mut self.has_cursor_moved) {
            realm.send(&Input::Cursor(self.cursor));
        }
    }

    fn has_focus(&self) -> bool {
        self.window.as_ref().is_none_or(Window::has_focus)
    }

    /// Handles every waiting event. Returns whether the picture may have to change.
    pub fn pump(
        &mut self,
        console: &mut Console,
        loading: &mut LoadingScreen,
        menu: &mut Menu,
        realm: &mut Realm,
    ) -> bool {
        let mut changed = false;
        while let Some(event) = self.next_event(console) {
            let was_open = console.is_open;
            let is_covered = was_open || menu.is_open();
            if loading.is_up() && !is_covered && self.offer(&event, loading, &mut changed) {
                continue;
            }
            let is_window = matches!(event, Event::Window { .. });
            let is_motion = matches!(event, Event::MouseMotion { .. });
            self.handle(event, console, menu, realm);
            changed |= is_window || !is_motion && (was_open || console.is_open);
            self.follow(console, loading, menu, realm);
        }
        self.follow(console, loading, menu, realm);
        if realm.backlog() == 0 {
            self.send_cursor(realm);
            if self.motion != Vec2::ZERO {
                realm.send(&Input::Mouse(std::mem::take(&mut self.motion)));
            }
        }
        changed
    }

    /// Returns whether the loading screen took the event.
    fn offer(&self, event: &Event, loading: &mut LoadingScreen, changed: &mut bool) -> bool {
        let density = self.density();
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
    fn follow(
        &mut self,
        console: &Console,
        loading: &LoadingScreen,
        menu: &Menu,
        realm: &mut Realm,
    ) {
        let is_covered = console.is_open || menu.is_open();
        let is_playing = !is_covered && !loading.is_up() && self.has_focus();
        let wishes = Some(self.wishes())
            .filter(|_| is_playing)
            .unwrap_or_default();
        self.shows_cursor = wishes.cursor.is_some();
        if let Some(window) = &mut self.window {
            window.accept_text(is_covered || wishes.caret.is_some());
            let menus_caret = menu.caret().map(|[origin, size]| Rect {
                origin: origin.into(),
                size: size.into(),
            });
            if let Some(caret) = wishes.caret.or(menus_caret) {
                window.place_caret(caret);
            }
            window.capture_mouse(is_playing && !self.shows_cursor);
            let beam = menu.is_pointing_at_text().then_some(CursorShape::Beam);
            window.shape_cursor(wishes.cursor.or(beam).unwrap_or(CursorShape::Arrow));
            if self.shows_cursor && self.was_captured {
                window.warp_cursor(self.cursor);
            }
            self.was_captured = is_playing && !self.shows_cursor;
        }
        if std::mem::replace(&mut self.was_console_open, console.is_open) != console.is_open {
            realm.send(&Input::Console(console.is_open));
        }
        if std::mem::replace(&mut self.was_menu_open, menu.is_open()) != menu.is_open() {
            realm.send(&Input::Menu(menu.is_open()));
        }
        let has_focus = self.has_focus();
        if self.had_focus.replace(has_focus) != Some(has_focus) {
            realm.send(&Input::Focus(has_focus));
        }
        if is_covered && !self.held.is_empty() {
            self.release_all(realm);
        }
    }

    pub fn release_all(&mut self, realm: &mut Realm) {
        realm.send(&Input::ReleaseAll);
        for key in std::mem::take(&mut self.held) {
            runtime::report(Report::Key(key, false));
        }
    }

    fn handle(&mut self, event: Event, console: &mut Console, menu: &mut Menu, realm: &mut Realm) {
        match event {
            Event::Quit { .. } => runtime::report(Report::Line("quit".into())),
            Event::Window {
                win_event: WindowEvent::FocusLost,
                ..
            } => {
                menu.input(menu::Input::ReleaseAll);
                self.release_all(realm);
            }
            Event::KeyDown {
                scancode: Some(scancode @ (Scancode::Grave | Scancode::Escape)),
                keymod,
                repeat,
                ..
            } if console.is_open
                || match menu.is_open() {
                    true => scancode == Scancode::Grave && menu.caret().is_none(),
                    false => !self.is_for_panels(scancode, keymod),
                } =>
            {
                self.skips_text = scancode == Scancode::Grave;
                if self.skips_text || console.is_open || !menu.is_automatic() {
                    console.is_open ^= !repeat;
                    menu.input(menu::Input::ReleaseAll);
                } else if !repeat {
                    menu.open();
                }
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
            event if menu.is_open() => self.work_menu(menu, event),
            event => self.play(&event, realm),
        }
    }

    fn play(&mut self, event: &Event, realm: &mut Realm) {
        let wishes = self.wishes();
        let (key, down) = match *event {
            Event::KeyDown {
                scancode: Some(scancode),
                keycode,
                keymod,
                repeat,
                ..
            } => {
                let (key, has_room) = (keymap::key(scancode), realm.backlog() == 0);
                if wishes.caret.is_some() && has_room && self.pastes(scancode, keycode, keymod) {
                    realm.send(&Input::Paste(self.clipboard()));
                }
                if let Some(key) = key.filter(|_| repeat && wishes.keyboard && has_room) {
                    realm.send(&Input::Repeat(key));
                }
                (key.filter(|_| !repeat), true)
            }
            Event::TextInput { ref text, .. } if !self.skips_text => {
                return realm.send(&Input::Text(text.clone()));
            }
            Event::TextEditing { ref text, .. } => {
                return realm.send(&Input::Composing(text.clone()));
            }
            Event::MouseMotion { x, y, .. } if wishes.cursor.is_some() => {
                return (self.cursor, self.has_cursor_moved) =
                    (Vec2::new(x, y) * self.density(), true);
            }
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
        self.skips_text = false;
        self.edge(key, down, realm);
    }

    fn edge(&mut self, key: Option<Key>, down: bool, realm: &mut Realm) {
        let changes = |key: &Key| match down {
            true => self.held.insert(*key),
            false => self.held.remove(key),
        };
        if let Some(key) = key.filter(changes) {
            self.send_cursor(realm);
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
        match key {
            _ if self.pastes(key, label, held) => {
                console.editor.apply(Edit::Insert(self.clipboard()))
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
