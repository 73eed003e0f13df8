//! The pages, and the frame around them.

pub mod connect;
pub mod demos;
pub mod home;
pub mod keys;
pub mod maps;
pub mod options;
pub mod servers;
pub mod settings;
pub mod setup;
pub mod workers;

use egui::{CentralPanel, Color32, Frame, Painter, Rect, Ui, UiBuilder, vec2};
use shm_protocol::menu::Page;

use crate::theme::*;
use crate::{Context, Text, backdrop, plain, sidebar};

const MARGIN: f32 = 20.0;
const WIDEST: f32 = 1080.0;
const NOTICES: usize = 2;

texts! {
    LOOKING_UP = "Looking up {0}…", "Поиск адреса {0}…";
    pub SEARCH = "Search", "Поиск";
    pub NO_MATCH = "Nothing matches.", "Ничего не найдено.";
    pub MEGABYTES = "{0} MB", "{0} МБ";
    pub GIGABYTES = "{0} GB", "{0} ГБ";
}

#[derive(Default)]
pub struct Pages {
    pub connect: connect::Connect,
    pub demos: demos::Demos,
    pub maps: maps::Maps,
    pub servers: servers::Servers,
    pub settings: settings::Settings,
    pub setup: setup::Setup,
}

impl Pages {
    pub fn show(&mut self, egui: &egui::Context, page: Page, cx: &mut Context) {
        CentralPanel::default().frame(Frame::NONE).show(egui, |ui| {
            let screen = ui.max_rect();
            let (left, right) = screen.split_left_right_at_x(sidebar::WIDTH);
            if cx.facts.is_playing() {
                ui.painter()
                    .rect_filled(screen, 0.0, Color32::from_black_alpha(70));
            } else {
                backdrop::sky(ui.painter(), screen);
                if page == Page::Home && cx.facts.ending().is_none() {
                    backdrop::scene(ui.painter(), right);
                }
            }
            sidebar::show(ui, left, page, cx);
            let area = right.shrink2(vec2(MARGIN.max((right.width() - WIDEST) / 2.0), MARGIN));
            let area = notices(ui.painter(), area, cx);
            let mut inside = ui.new_child(
                UiBuilder::new()
                    .id_salt(page.name())
                    .max_rect(area.shrink(24.0)),
            );
            if page != Page::Home {
                // So that the game shows what a setting does.
                let opacity = if page == Page::Settings && cx.facts.is_playing() {
                    0.84
                } else {
                    1.0
                };
                inside
                    .painter()
                    .rect_filled(area, 12.0, PANEL.gamma_multiply(opacity));
                inside.heading(cx.say(self.title(page, cx)));
                inside.add_space(6.0);
            }
            self.body(&mut inside, page, cx);
        });
    }

    fn title(&self, page: Page, cx: &Context) -> Text {
        match page {
            Page::Setup if !cx.convars.is_on(crate::WELCOMED) => setup::WELCOME,
            _ => sidebar::title(page),
        }
    }

    fn body(&mut self, ui: &mut Ui, page: Page, cx: &mut Context) {
        match page {
            Page::Home => home::show(ui, cx),
            Page::Maps => self.maps.show(ui, cx),
            Page::Servers => self.servers.show(ui, cx),
            Page::Connect => self.connect.show(ui, cx),
            Page::Demos => self.demos.show(ui, cx),
            Page::Settings => self.settings.show(ui, cx),
            Page::Workers => workers::show(ui, cx),
            Page::Setup => self.setup.show(ui, cx),
        }
    }
}

/// Stacks them at the bottom, and returns the room above.
fn notices(painter: &Painter, mut area: Rect, cx: &Context) -> Rect {
    let sought = cx
        .facts
        .state
        .as_ref()
        .and_then(|state| state.looking_up.as_ref());
    let sought = sought.map(|name| cx.fill(LOOKING_UP, &[name]));
    for notice in sought.iter().chain(&cx.facts.notices).take(NOTICES) {
        let mut job =
            egui::text::LayoutJob::simple(plain(notice), SMALL, TEXT, area.width() - 32.0);
        job.wrap.max_rows = 3;
        let galley = painter.layout_job(job);
        let strip = area.with_min_y(area.bottom() - galley.size().y - 20.0);
        painter.rect_filled(strip, RADIUS, CONTROL);
        painter.rect_filled(strip.with_max_x(strip.left() + 4.0), 2.0, WARNING);
        painter.galley(strip.min + vec2(16.0, 10.0), galley, TEXT);
        area.max.y = strip.top() - 8.0;
    }
    area
}

/// Whether a name has every word of a search, in any letter case.
pub fn matches(name: &str, search: &str) -> bool {
    let name = name.to_lowercase();
    search
        .to_lowercase()
        .split_whitespace()
        .all(|word| name.contains(word))
}
