//! The client's own screens, made with egui: input and the broker's news in, triangles and requests out.
//!
//! It needs no GPU. The render worker feeds a [`Menu`] and paints its [`Picture`].

#![forbid(unsafe_code)]

#[macro_use]
mod text;

mod backdrop;
mod context;
mod import;
mod input;
mod pages;
mod picture;
mod recovery;
mod relayed;
mod sidebar;
#[cfg(test)]
mod tests;
pub mod theme;
pub mod widgets;

use std::time::Duration;

use egui::epaint::ClippedShape;
use egui::{Event, Pos2, RawInput, Rect, Vec2, ViewportId};
use shm_protocol::control::{Order, Report};
use shm_protocol::join::Cause;
use shm_protocol::menu::{News, Page, Request, Shown, State};
use tier::convars::ConVars;
use tier::mounts::MountTable;

pub use context::{Context, Facts};
pub use input::Input;
use pages::Pages;
pub use picture::{Atlas, Batch, Picture, Vertex};
pub use text::{Language, Text, plain};

const WELCOMED: &str = "menu_welcomed";
/// The menu grows with a window that is taller than this, and shrinks to keep the least room.
const USUAL_HEIGHT: f32 = 720.0;
const LEAST_ROOM: Vec2 = Vec2::new(860.0, 480.0);
const ATLAS_SIDE: usize = 2048;
/// A press can open a page, which then takes the focus, and only then claims the arrow keys.
const PASSES_TO_SETTLE: usize = 2;

pub struct Menu {
    egui: egui::Context,
    cx: Context,
    pages: Pages,
    /// `None` while it is closed.
    page: Option<Page>,
    /// Whether it opens by itself when there is no game.
    is_automatic: bool,
    devices: input::Devices,
    size: [u32; 2],
    display_scale: f32,
    now: Duration,
    /// When it is to be laid out again.
    due: Option<Duration>,
    shapes: Vec<ClippedShape>,
    atlas: std::sync::Arc<Atlas>,
    output: egui::PlatformOutput,
    copied: Option<String>,
    shown: Shown,
}

impl Menu {
    pub fn new(convars: ConVars, mounts: &MountTable, is_automatic: bool) -> Self {
        let egui = egui::Context::default();
        theme::install(&egui);
        Self {
            egui,
            cx: Context::new(convars, mounts),
            pages: Pages::default(),
            page: None,
            is_automatic,
            devices: Default::default(),
            size: [1280, 720],
            display_scale: 1.0,
            now: Duration::ZERO,
            due: None,
            shapes: Vec::new(),
            atlas: Default::default(),
            output: Default::default(),
            copied: None,
            shown: Shown::default(),
        }
    }

    pub fn is_open(&self) -> bool {
        self.page.is_some()
    }

    pub fn is_automatic(&self) -> bool {
        self.is_automatic
    }

    /// Whether the next key will be bound.
    pub fn awaits_key(&self) -> bool {
        self.pages.settings.keys.is_listening()
    }

    pub fn facts(&self) -> &Facts {
        &self.cx.facts
    }

    pub fn language(&self) -> Language {
        self.cx.language()
    }

    pub fn open(&mut self) {
        if !self.is_open() {
            self.go(Some(Page::Home));
        }
    }

    fn go(&mut self, page: Option<Page>) {
        let before = std::mem::replace(&mut self.page, page);
        if before == Some(Page::Setup) && page != before && !self.cx.convars.is_on(WELCOMED) {
            self.cx.set(WELCOMED, "1");
        }
        if before.is_none() {
            self.release_keys();
        }
        self.cx.came_from = before;
        (self.cx.is_new, self.cx.wants_focus) = (true, true);
        self.pages.settings.keys.stop_listening();
        self.pages.settings.commit(&mut self.cx);
        self.redraw();
    }

    fn redraw(&mut self) {
        self.due = Some(Duration::ZERO);
    }

    /// Takes every order that the renderer gets.
    pub fn hear(&mut self, order: &Order) {
        let facts = &mut self.cx.facts;
        match order {
            Order::ConVar(convar) => self.cx.convars.confirm(convar.clone()),
            Order::Bind(key, command) if command.is_empty() => drop(facts.binds.remove(key)),
            Order::Bind(key, command) => drop(facts.binds.insert(*key, command.clone())),
            Order::Browser(news) => self.pages.servers.hear(news),
            Order::Menu(news) => match news.clone() {
                News::State(state) => self.follow(state),
                News::Steam(steam) => facts.steam = steam,
                News::Folder(folder) => facts.folder = Some(folder),
                News::Health(health) => facts.health = health,
                News::Demos(demos) => facts.demos = Some(demos),
                News::Isolated(addons) => facts.isolated = addons,
                News::Open(page) => self.go(Some(page)),
                News::Recovery(_) => {}
            },
            _ => return,
        }
        self.redraw();
    }

    /// Opens when a game ends, and closes when one begins.
    fn follow(&mut self, state: State) {
        let was_playing = self.cx.facts.is_playing();
        let before = self.cx.facts.state.replace(state.clone());
        let is_another_game = before
            .as_ref()
            .is_some_and(|it| it.session != state.session || !was_playing);
        if self.cx.facts.is_playing() {
            if is_another_game {
                self.go(None);
            }
            return;
        }
        if !self.is_automatic && !self.is_open() {
            return;
        }
        let is_new_ending = before
            .as_ref()
            .is_none_or(|it| it.ending != state.ending || it.session != state.session);
        match state.ending.filter(|_| is_new_ending) {
            Some(ending) => match (ending.cause, ending.address) {
                (Some(Cause::Password), Some(address)) => self.prompt(address),
                _ => self.go(Some(Page::Home)),
            },
            None if before.is_none() && self.is_open() => {}
            None if before.is_none() && !self.cx.convars.is_on(WELCOMED) => {
                self.go(Some(Page::Setup))
            }
            None if was_playing || !self.is_open() => self.go(Some(Page::Home)),
            // The card that had the keyboard is gone.
            None if is_new_ending && self.page == Some(Page::Home) => self.go(self.page),
            None => {}
        }
    }

    fn prompt(&mut self, address: String) {
        self.pages.connect.prompt(address);
        self.go(Some(Page::Connect));
    }

    fn back(&mut self) {
        match self.page {
            Some(Page::Home) if self.cx.facts.ending().is_some() => {
                self.cx.ask(Request::Disconnect)
            }
            Some(Page::Home) if self.cx.facts.is_playing() || !self.is_automatic => self.go(None),
            _ => self.go(Some(Page::Home)),
        }
    }

    /// Whether the list of maps is needed, and has not been given.
    pub fn wants_maps(&self) -> bool {
        self.page == Some(Page::Maps) && self.cx.facts.maps.is_none()
    }

    pub fn set_maps(&mut self, names: Vec<String>) {
        self.cx.facts.maps = Some(names);
        self.redraw();
    }

    /// The sentences to show along the bottom, the newest first.
    pub fn set_notices(&mut self, notices: Vec<String>) {
        if self.cx.facts.notices != notices {
            self.cx.facts.notices = notices;
            self.redraw();
        }
    }

    /// Takes the frame's size in pixels, and the pixels in a point of the desktop.
    pub fn set_screen(&mut self, size: [u32; 2], scale: f32) {
        if (size, scale) != (self.size, self.display_scale) {
            (self.size, self.display_scale) = (size, scale);
            self.redraw();
        }
    }

    fn pixels(&self) -> Vec2 {
        Vec2::from(self.size.map(|side| side.max(1) as f32))
    }

    fn pixels_per_point(&self) -> f32 {
        let usual = self.display_scale.max(self.pixels().y / USUAL_HEIGHT);
        let wanted = usual * self.cx.convars.number("menu_scale");
        let scale = wanted.min((self.pixels() / LEAST_ROOM).min_elem());
        // In steps, because each one has glyphs of its own.
        ((scale * 20.0 + 0.01).floor() / 20.0).clamp(0.3, 6.0)
    }

    /// The picture, if it has been laid out again. `now` is read from any steady clock.
    pub fn update(&mut self, now: Duration) -> Option<Picture> {
        self.now = now;
        self.due.take_if(|due| *due <= now)?;
        let events = self.devices.take_motion();
        self.settle(events);
        let shown = Shown {
            page: self.page,
            focus: self.page.and_then(|_| self.focus()),
        };
        if shown != self.shown {
            self.shown = shown.clone();
            self.cx.ask(Request::Shown(shown));
        }
        let shapes = self.page.map(|_| self.shapes.clone()).unwrap_or_default();
        let scale = self.egui.pixels_per_point();
        let meshes = self
            .page
            .map(|_| self.egui.tessellate(shapes, scale))
            .unwrap_or_default();
        Some(Picture::new(meshes, self.size, scale, &self.atlas))
    }

    fn settle(&mut self, events: Vec<Event>) {
        let may_change = self.cx.is_new
            || events
                .iter()
                .any(|it| !matches!(it, Event::PointerMoved(_)));
        self.pass(events);
        for _ in 0..if may_change { PASSES_TO_SETTLE } else { 0 } {
            self.pass(Vec::new());
        }
    }

    fn pass(&mut self, events: Vec<Event>) {
        let Some(page) = self.page else {
            return;
        };
        let scale = self.pixels_per_point();
        let mut input = RawInput {
            screen_rect: Some(Rect::from_min_size(Pos2::ZERO, self.pixels() / scale)),
            max_texture_side: Some(ATLAS_SIDE),
            time: Some(self.now.as_secs_f64()),
            modifiers: self.devices.modifiers(),
            events,
            ..RawInput::default()
        };
        input
            .viewports
            .entry(ViewportId::ROOT)
            .or_default()
            .native_pixels_per_point = Some(scale);
        let (pages, cx) = (&mut self.pages, &mut self.cx);
        let mut output = self.egui.run(input, |egui| pages.show(egui, page, cx));
        self.cx.is_new = false;
        picture::update_atlas(&mut self.atlas, &output.textures_delta);
        for command in output.platform_output.commands.drain(..) {
            if let egui::OutputCommand::CopyText(text) = command {
                self.copied = Some(text);
            }
        }
        let delay = output
            .viewport_output
            .get(&ViewportId::ROOT)
            .map(|it| it.repaint_delay);
        self.due =
            delay.and_then(|delay| self.now.checked_add(delay.max(Duration::from_millis(15))));
        (self.shapes, self.output) = (output.shapes, output.platform_output);
        match self.cx.turn.take() {
            Some(context::Turn::To(page)) => self.go(page),
            Some(context::Turn::Prompt(address)) => self.prompt(address),
            None => {}
        }
    }

    /// Each text that can be seen, and where, in points.
    fn texts(&self) -> impl Iterator<Item = (&str, Rect)> {
        self.shapes
            .iter()
            .filter_map(|clipped| match &clipped.shape {
                egui::Shape::Text(text) => {
                    let rect = text.galley.rect.translate(text.pos.to_vec2());
                    clipped
                        .clip_rect
                        .intersects(rect)
                        .then_some((text.galley.text(), rect))
                }
                _ => None,
            })
    }

    fn focus(&self) -> Option<(String, [u32; 2])> {
        let control = self
            .egui
            .read_response(self.egui.memory(|it| it.focused())?)?
            .rect;
        let inside = self
            .texts()
            .filter(|(_, rect)| control.contains(rect.left_center() + Vec2::X));
        let label = inside
            .map(|it| it.0)
            .find(|text| text.contains(char::is_alphanumeric));
        let middle = control.center() * self.egui.pixels_per_point();
        Some((
            plain(label.unwrap_or_default()),
            [middle.x as u32, middle.y as u32],
        ))
    }

    pub fn take_reports(&mut self) -> Vec<Report> {
        std::mem::take(&mut self.cx.reports)
    }

    /// For the clipboard.
    pub fn take_copied(&mut self) -> Option<String> {
        self.copied.take()
    }

    /// While text is being edited: the caret's corner and size, in pixels.
    pub fn caret(&self) -> Option<[[f32; 2]; 2]> {
        let caret =
            self.page.and(self.output.ime.as_ref())?.cursor_rect * self.egui.pixels_per_point();
        Some([caret.min.into(), caret.size().into()])
    }

    pub fn is_pointing_at_text(&self) -> bool {
        self.is_open() && self.output.cursor_icon == egui::CursorIcon::Text
    }
}
