//! The column that leads to every page.

use egui::{Color32, Rect, ScrollArea, Sense, Ui, UiBuilder, vec2};
use shm_protocol::menu::{Game, Page, Request};

use crate::context::Turn;
use crate::theme::*;
use crate::widgets::{cell, cell_in, plate};
use crate::{Context, Text};

pub const WIDTH: f32 = 270.0;
const NAME: &str = "Source RS";
const GAP: f32 = 14.0;

texts! {
    TAGLINE = "A Garry's Mod client", "Клиент Garry's Mod";
    IN_PRACTICE = "On the practice server", "На учебном сервере";
    RESUME = "Resume", "Продолжить";
    pub PRACTICE = "Practice", "Тренировка";
    MAPS = "Maps", "Карты";
    SERVERS = "Servers", "Серверы";
    CONNECT = "Direct connect", "Вход по адресу";
    DEMOS = "Demos and dumps", "Демо и дампы";
    SETTINGS = "Settings", "Настройки";
    WORKERS = "Workers", "Процессы";
    SETUP = "Game and Steam", "Игра и Steam";
    DISCONNECT = "Disconnect", "Отключиться";
    QUIT = "Quit", "Выйти";
}

pub fn title(page: Page) -> Text {
    match page {
        Page::Home => TAGLINE,
        Page::Maps => MAPS,
        Page::Servers => SERVERS,
        Page::Connect => CONNECT,
        Page::Demos => DEMOS,
        Page::Settings => SETTINGS,
        Page::Workers => WORKERS,
        Page::Setup => SETUP,
    }
}

pub fn show(ui: &mut Ui, area: Rect, current: Page, cx: &mut Context) {
    ui.painter()
        .rect_filled(area, 0.0, WELL.gamma_multiply(0.97));
    let inside = area.shrink2(vec2(16.0, 0.0));
    let top = (area.height() / 20.0).round();
    let line = |y: f32| {
        Rect::from_min_size(
            inside.min + vec2(14.0, top + y),
            vec2(inside.width() - 14.0, 30.0),
        )
    };
    cell_in(ui, line(0.0), NAME, TEXT, bold(32.0));
    let subtitle = match cx
        .facts
        .state
        .as_ref()
        .filter(|_| cx.facts.is_playing())
        .map(|it| &it.game)
    {
        Some(Game::Practice) => cx.say(IN_PRACTICE),
        Some(Game::Other(name)) => name,
        _ => cx.say(TAGLINE),
    };
    cell_in(ui, line(30.0), subtitle, ACCENT, SMALL);
    let list = inside.with_min_y(inside.top() + 1.5 * top + 62.0);
    let mut ui = ui.new_child(UiBuilder::new().id_salt("sidebar").max_rect(list));
    ui.spacing_mut().item_spacing.y = 2.0;
    let height = ((list.height() - 4.0 * GAP) / 11.0 - 2.0)
        .clamp(26.0, 42.0)
        .floor();
    ScrollArea::vertical().show(&mut ui, |ui| entries(ui, height, current, cx));
}

fn entries(ui: &mut Ui, height: f32, current: Page, cx: &mut Context) {
    // Escape leaves the keyboard on the page that it came from.
    let has_first_turn = current == Page::Home && cx.facts.ending().is_none();
    let return_to = cx
        .came_from
        .filter(|&page| page != Page::Home && page != Page::Setup);
    let entry = |ui: &mut Ui, cx: &mut Context, icon: &str, text: Text, page: Option<Page>| {
        let is_current = page == Some(current);
        let fills = if is_current {
            [SELECTED; 2]
        } else {
            [Color32::TRANSPARENT, CARD]
        };
        let size = vec2(ui.available_width(), height);
        let control = ui
            .push_id(text.0, |ui| plate(ui, size, Sense::click(), fills))
            .inner;
        let (left, right) = control
            .rect
            .split_left_right_at_x(control.rect.left() + 44.0);
        let color = if is_current { TEXT } else { ACCENT };
        (ui.painter()).text(
            left.center() + vec2(2.0, 0.0),
            egui::Align2::CENTER_CENTER,
            icon,
            BODY,
            color,
        );
        cell(ui, right, cx.say(text), TEXT);
        if has_first_turn && (return_to.is_none() || return_to == page) {
            cx.focus_first(&control);
        }
        control.clicked()
    };
    let link = |ui: &mut Ui, cx: &mut Context, icon: &str, page: Page| {
        if entry(ui, cx, icon, title(page), Some(page)) {
            cx.go(page);
        }
    };
    let is_playing = cx.facts.is_playing();
    if is_playing {
        if entry(ui, cx, "▶", RESUME, None) {
            cx.turn = Some(Turn::To(None));
        }
        if entry(ui, cx, "■", DISCONNECT, None) {
            cx.ask(Request::Disconnect);
        }
        ui.add_space(GAP);
    }
    if entry(ui, cx, "◆", PRACTICE, None) {
        cx.ask(Request::Practice(None));
    }
    link(ui, cx, "▦", Page::Maps);
    link(ui, cx, "☰", Page::Servers);
    link(ui, cx, "➜", Page::Connect);
    link(ui, cx, "◉", Page::Demos);
    ui.add_space(GAP);
    link(ui, cx, "⚙", Page::Settings);
    link(ui, cx, "⚒", Page::Workers);
    link(ui, cx, "⌂", Page::Setup);
    ui.add_space(GAP);
    if entry(ui, cx, "✖", QUIT, None) {
        cx.ask(Request::Quit);
    }
}
