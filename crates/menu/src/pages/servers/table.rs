//! The table of servers. Only the rows in view are laid out, and the keyboard sees it as one control.

use egui::{
    Color32, EventFilter, Id, Key, Pos2, Rect, Response, ScrollArea, Sense, Stroke, StrokeKind, Ui,
    vec2,
};
use shm_protocol::browser::{Request, Row, State};

use super::ask;
use super::rows::{Column, Rows};
use crate::theme::*;
use crate::widgets::{cell_in, plate};
use crate::{Context, Text};

const ROW_HEIGHT: f32 = 30.0;
const ROW_GAP: f32 = 2.0;
const STAR_WIDTH: f32 = 28.0;
const LOCK_WIDTH: f32 = 18.0;
const SCROLL_BAR_WIDTH: f32 = 14.0;
const PADDING: f32 = 4.0;
const LEAST_NAME_WIDTH: f32 = 180.0;
/// In milliseconds.
const GOOD_PING: u16 = 80;
const BAD_PING: u16 = 200;

texts! {
    NAME = "Name", "Название";
    MAP = "Map", "Карта";
    GAMEMODE = "Gamemode", "Режим";
    PLAYERS = "Players", "Игроки";
    PING = "Ping", "Пинг";
    pub NO_ANSWER = "no answer", "нет ответа";
}

/// Each column and its width. The name takes what is left, and a narrow table has fewer.
fn columns(row: Rect) -> impl Iterator<Item = (Column, Text, Rect)> {
    let mut others = vec![
        (Column::Gamemode, GAMEMODE, 96.0),
        (Column::Map, MAP, 116.0),
        (Column::Players, PLAYERS, 74.0),
        (Column::Ping, PING, 52.0),
    ];
    let mut left = row.left() + STAR_WIDTH + LOCK_WIDTH;
    let room = row.right() - left;
    let rest = |others: &[(Column, Text, f32)]| room - others.iter().map(|it| it.2).sum::<f32>();
    while others.len() > 2 && rest(&others) < LEAST_NAME_WIDTH {
        others.remove(0);
    }
    let name = (Column::Name, NAME, rest(&others).max(2.0 * PADDING));
    [name]
        .into_iter()
        .chain(others)
        .map(move |(column, title, width)| {
            left += width;
            (column, title, row.with_min_x(left - width).with_max_x(left))
        })
}

pub fn cursor_id() -> Id {
    Id::new("server")
}

fn width(ui: &Ui) -> f32 {
    ui.available_width() - SCROLL_BAR_WIDTH
}

pub fn heading(ui: &mut Ui, rows: &mut Rows, cx: &Context) {
    let strip = Rect::from_min_size(ui.cursor().min, vec2(width(ui), ROW_HEIGHT));
    ui.spacing_mut().item_spacing = vec2(0.0, ROW_GAP);
    ui.horizontal(|ui| {
        ui.add_space(STAR_WIDTH + LOCK_WIDTH);
        for (column, title, rect) in columns(strip) {
            let control = plate(
                ui,
                rect.size(),
                Sense::click(),
                [Color32::TRANSPARENT, CONTROL],
            );
            let (mark, color) = match rows.sort().filter(|it| it.column == column) {
                Some(sort) => (if sort.descends { " ▾" } else { " ▴" }, TEXT),
                None => ("", DIM),
            };
            let inside = control.rect.shrink2(vec2(PADDING, 0.0));
            cell_in(
                ui,
                inside,
                &format!("{}{mark}", cx.say(title)),
                color,
                SMALL,
            );
            if control.clicked() {
                rows.sort_by(column);
                ui.ctx().request_repaint();
            }
        }
    });
}

/// Returns the control that has the keyboard for the table. Up from the first row leads to `above`.
pub fn body(ui: &mut Ui, rows: &mut Rows, above: &Response, cx: &mut Context) -> Response {
    let width = width(ui);
    let contents = |ui: &mut Ui, view: Rect| {
        let size = vec2(width, rows.shown() as f32 * ROW_HEIGHT);
        let (all, mouse) = ui.allocate_exact_size(size, Sense::CLICK);
        let rect_of = |place: usize| {
            let corner = all.min + vec2(0.0, place as f32 * ROW_HEIGHT);
            Rect::from_min_size(corner, vec2(width, ROW_HEIGHT - ROW_GAP))
        };
        let place_of = |point: Pos2| ((point.y - all.top()) / ROW_HEIGHT) as usize;

        let before = rows.selected_place();
        let cursor = ui.interact(
            rect_of(before.unwrap_or(0)),
            cursor_id(),
            Sense::focusable_noninteractive(),
        );
        if cursor.has_focus() {
            let page = ((view.height() / ROW_HEIGHT) as usize).max(2) - 1;
            steer(ui, &cursor, rows, page, above, cx);
        }
        let moved_to = rows
            .selected_place()
            .filter(|&place| Some(place) != before || cursor.gained_focus());
        if let Some(place) = moved_to {
            ui.scroll_to_rect(rect_of(place), None);
            ui.ctx().request_repaint();
        }
        if let Some(point) = mouse.interact_pointer_pos().filter(|_| mouse.clicked())
            && let Some(row) = rows.at(place_of(point)).cloned()
        {
            if point.x < all.left() + STAR_WIDTH {
                ask(cx, Request::Favourite(row.address, !row.is_favourite));
            } else if mouse.double_clicked() && before == Some(place_of(point)) {
                join(&row, cx);
            } else {
                rows.select(&row.address);
                cursor.request_focus();
            }
        }

        let (selected, hovered) = (rows.selected_place(), mouse.hover_pos().map(place_of));
        for place in (view.top() / ROW_HEIGHT) as usize..=(view.bottom() / ROW_HEIGHT) as usize {
            let Some(row) = rows.at(place) else {
                break;
            };
            let (rect, is_selected) = (rect_of(place), selected == Some(place));
            let unselected = if hovered == Some(place) {
                CONTROL
            } else {
                CARD
            };
            ui.painter()
                .rect_filled(rect, 4.0, if is_selected { SELECTED } else { unselected });
            if is_selected && cursor.has_focus() {
                ui.painter()
                    .rect_stroke(rect, 4.0, Stroke::new(2.0_f32, TEXT), StrokeKind::Inside);
            }
            paint(ui, rect, row, cx);
        }
        cursor
    };
    let area = ScrollArea::vertical()
        .auto_shrink(false)
        .min_scrolled_height(ROW_HEIGHT);
    area.show_viewport(ui, contents).inner
}

fn steer(
    ui: &Ui,
    cursor: &Response,
    rows: &mut Rows,
    page: usize,
    above: &Response,
    cx: &mut Context,
) {
    let filter = EventFilter {
        vertical_arrows: true,
        ..EventFilter::default()
    };
    ui.memory_mut(|memory| memory.set_focus_lock_filter(cursor.id, filter));
    let is_pressed = |key| ui.input(|input| input.key_pressed(key));
    let place = match rows.selected_place() {
        None => 0,
        Some(0) if is_pressed(Key::ArrowUp) => return above.request_focus(),
        Some(place) if is_pressed(Key::ArrowUp) => place - 1,
        Some(place) if is_pressed(Key::ArrowDown) => place + 1,
        Some(place) if is_pressed(Key::PageUp) => place.saturating_sub(page),
        Some(place) if is_pressed(Key::PageDown) => place + page,
        Some(_) if is_pressed(Key::Home) => 0,
        Some(_) if is_pressed(Key::End) => usize::MAX,
        Some(place) => {
            if let Some(row) = rows.at(place).filter(|_| is_pressed(Key::Enter)) {
                join(row, cx);
            }
            place
        }
    };
    if let Some(row) = rows.at(place.min(rows.shown().saturating_sub(1))) {
        rows.select(&row.address.clone());
    }
}

pub fn join(row: &Row, cx: &mut Context) {
    cx.join(
        &row.address,
        row.details().is_some_and(|it| it.needs_password),
    );
}

fn paint(ui: &Ui, rect: Rect, row: &Row, cx: &Context) {
    let star = rect
        .with_min_x(rect.left() + 8.0)
        .with_max_x(rect.left() + STAR_WIDTH);
    match row.is_favourite {
        true => cell_in(ui, star, "★", WARNING, BODY),
        false => cell_in(ui, star, "☆", DIM, BODY),
    }
    let details = row.details();
    if details.is_some_and(|it| it.needs_password) {
        padlock(
            ui,
            rect.left_center() + vec2(STAR_WIDTH + LOCK_WIDTH / 2.0, 0.0),
        );
    }
    for (column, _, place) in columns(rect) {
        let place = place.shrink2(vec2(PADDING, 0.0));
        let put = |text: &str, color| cell_in(ui, place, text, color, SMALL);
        match (column, details.zip(row.ping_ms())) {
            (Column::Name, _) => put(row.title(), if details.is_some() { TEXT } else { DIM }),
            (Column::Players, None) => {
                let text = if row.state == State::Silent {
                    cx.say(NO_ANSWER)
                } else {
                    "…"
                };
                cell_in(ui, place.with_max_x(rect.right()), text, DIM, SMALL);
            }
            (_, None) => {}
            (Column::Map, Some((it, _))) => put(&it.map, DIM),
            (Column::Gamemode, Some((it, _))) => put(&it.gamemode, DIM),
            (Column::Players, Some((it, _))) => {
                let color = if it.players >= it.slots {
                    WARNING
                } else {
                    TEXT
                };
                put(&format!("{} / {}", it.players, it.slots), color);
            }
            (Column::Ping, Some((_, ping))) => put(
                &ping.to_string(),
                match ping {
                    ..GOOD_PING => GOOD,
                    GOOD_PING..BAD_PING => WARNING,
                    _ => BAD,
                },
            ),
        }
    }
}

/// The fonts have none, and no name can hold this one.
fn padlock(ui: &Ui, middle: Pos2) {
    ui.painter()
        .circle_stroke(middle - vec2(0.0, 2.5), 3.0, Stroke::new(1.5_f32, WARNING));
    ui.painter().rect_filled(
        Rect::from_center_size(middle + vec2(0.0, 2.0), vec2(10.0, 8.0)),
        1.5,
        WARNING,
    );
}
