//! Each process with its cost and its history, and the quarantine.

use egui::{Align, Layout, Rect, Sense, Ui, UiBuilder, vec2};
use shm_protocol::menu::{Blamed, Process, Request};
use shm_protocol::setup::{Mode, Role};

use super::MEGABYTES;
use crate::Context;
use crate::theme::*;
use crate::widgets::*;

const ROW_HEIGHT: f32 = 50.0;
const BUTTON_WIDTH: f32 = 150.0;
/// Where each column ends, as a share of the room beside the button.
const COLUMNS: [f32; 5] = [0.26, 0.36, 0.5, 0.66, 1.0];
/// The cause of death then has the second line.
const NARROW_COLUMNS: [f32; 5] = [0.32, 0.48, 0.72, 1.0, 1.0];

texts! {
    PROCESS = "Process", "Процесс";
    CPU = "CPU", "ЦП";
    MEMORY = "Memory", "Память";
    RESTARTS = "Restarts", "Перезапуски";
    LAST_EXIT = "Last cause of death", "Последняя причина сбоя";
    WAITING = "waits to start again", "ожидает запуска";
    RESTART = "Restart", "Перезапустить";
    REJOIN = "Rejoin", "Перезайти";
    REJOIN_NOTE = "A restarted game has lost what the server sent only once.", "После перезапуска игра теряет то, что сервер присылает один раз.";
    QUARANTINE = "Quarantine", "Карантин";
    EMPTY = "Nothing is quarantined. A script or a file that brings a process down is listed here, and skipped from then on.",
        "Карантин пуст. Сюда попадают скрипты и файлы, из-за которых упал процесс; больше они не загружаются.";
    UNDO = "Undo", "Вернуть";
    AFTER_UNDO = "What you release loads again when its process restarts, or on the next join.",
        "Возвращённое загрузится после перезапуска процесса или при следующем подключении.";
    LOCAL = "offline and in practice", "без сервера и на тренировке";
    MORE = "Older entries: {0}.", "Более старых записей: {0}.";
    LATELY = "Lately", "Недавние события";
}

pub fn show(ui: &mut Ui, cx: &mut Context) {
    let health = cx.facts.health.clone();
    scroll(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 4.0;
        let (header, _) = ui.allocate_exact_size(vec2(ui.available_width(), 22.0), Sense::hover());
        for (place, title) in columns(header)
            .into_iter()
            .zip([PROCESS, CPU, MEMORY, RESTARTS, LAST_EXIT])
        {
            cell_in(ui, place, cx.say(title), DIM, SMALL);
        }
        health.workers.iter().for_each(|it| process(ui, it, cx));
        let is_game_restarted = |it: &Process| it.role == Role::Game && it.restarts > 0;
        if cx.facts.is_playing() && health.workers.iter().any(is_game_restarted) {
            ui.horizontal(|ui| {
                if button(ui, cx.say(REJOIN)).clicked() {
                    cx.ask(Request::Retry);
                }
                note(ui, cx.say(REJOIN_NOTE));
            });
        }
        ui.add_space(14.0);
        subheading(ui, cx.say(QUARANTINE), TEXT);
        note(
            ui,
            cx.say(if health.quarantine.is_empty() {
                EMPTY
            } else {
                AFTER_UNDO
            }),
        );
        health.quarantine.iter().for_each(|it| blamed(ui, it, cx));
        if health.more_quarantined > 0 {
            note(ui, &cx.fill(MORE, &[&health.more_quarantined]));
        }
        if !health.recoveries.is_empty() {
            ui.add_space(14.0);
            subheading(ui, cx.say(LATELY), TEXT);
            health
                .recoveries
                .iter()
                .for_each(|it| note(ui, &cx.language().recovery(it)));
        }
    });
}

fn beside_button(row: Rect) -> Rect {
    row.with_min_x(row.left() + 14.0)
        .with_max_x(row.right() - BUTTON_WIDTH)
}

fn is_narrow(row: Rect) -> bool {
    row.width() < 720.0
}

fn columns(row: Rect) -> [Rect; 5] {
    let (room, mut start) = (beside_button(row), 0.0);
    let x = |share: f32| room.left() + share * room.width();
    let ends = if is_narrow(row) {
        NARROW_COLUMNS
    } else {
        COLUMNS
    };
    ends.map(|end| {
        room.with_min_x(x(std::mem::replace(&mut start, end)))
            .with_max_x(x(end) - 6.0)
    })
}

fn two_lines(place: Rect) -> (Rect, Rect) {
    place
        .shrink2(vec2(0.0, 6.0))
        .split_top_bottom_at_fraction(0.52)
}

/// Returns the row's place, and its button. The keyboard stays with `id` when rows come and go.
fn strip(ui: &mut Ui, id: impl std::hash::Hash, label: &str) -> (Rect, egui::Response) {
    let (row, _) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::hover());
    ui.painter().rect_filled(row, RADIUS, CARD);
    let place = UiBuilder::new()
        .id(egui::Id::new(id))
        .max_rect(row.shrink(8.0));
    let mut inside = ui.new_child(place.layout(Layout::right_to_left(Align::Center)));
    (row, button(&mut inside, label))
}

fn process(ui: &mut Ui, process: &Process, cx: &mut Context) {
    let (row, restart) = strip(ui, &process.name, cx.say(RESTART));
    let (language, (top, below)) = (cx.language(), two_lines(row));
    let [name, cpu, memory, restarts, exit] = columns(if is_narrow(row) { top } else { row });
    let share = process
        .cpu_percent
        .map_or("…".into(), |it| format!("{it:.0}%"));
    cell(ui, name.intersect(top), &process.name, TEXT);
    cell(ui, cpu, &share, TEXT);
    cell(ui, memory, &cx.fill(MEGABYTES, &[&process.memory_mb]), TEXT);
    cell(
        ui,
        restarts,
        &process.restarts.to_string(),
        if process.restarts > 0 { WARNING } else { DIM },
    );
    let death = process.last_exit.as_ref().map(|it| language.relay(it));
    let state = match (process.pid, process.mode) {
        (None, _) => Some(cx.say(WAITING)),
        (_, Mode::Normal) => None,
        (_, mode) => Some(language.mode(process.role, mode)),
    };
    let (job, below) = (language.job(process.role), beside_button(below));
    if is_narrow(row) {
        match Vec::from_iter(death.as_deref().into_iter().chain(state)).join(" · ") {
            trouble if trouble.is_empty() => cell_in(ui, below, job, DIM, SMALL),
            trouble => cell_in(ui, below, &trouble, WARNING, SMALL),
        }
    } else {
        cell_in(ui, name.intersect(below), job, DIM, SMALL);
        let (place, color) = (
            state.map_or(exit, |_| exit.intersect(top)),
            death.as_ref().map_or(DIM, |_| TEXT),
        );
        cell_in(ui, place, death.as_deref().unwrap_or("—"), color, SMALL);
        state
            .into_iter()
            .for_each(|it| cell_in(ui, exit.intersect(below), it, WARNING, SMALL));
    }
    if restart.clicked() {
        cx.ask(Request::Restart(process.role));
    }
}

fn blamed(ui: &mut Ui, entry: &Blamed, cx: &mut Context) {
    let (row, undo) = strip(ui, (&entry.scope, &entry.sha256), cx.say(UNDO));
    let (name, why) = two_lines(beside_button(row));
    let scope = if entry.scope == "local" {
        cx.say(LOCAL)
    } else {
        &entry.scope
    };
    cell(ui, name, &entry.name, TEXT);
    // A death's reason begins with its worker's name.
    let reason = match entry.reason.split_once(' ') {
        Some((worker, death)) if cx.language().relay(death) != death => {
            format!("{worker}: {}", cx.language().relay(death))
        }
        _ => cx.language().relay(&entry.reason),
    };
    cell_in(ui, why, &format!("{scope} · {reason}"), DIM, SMALL);
    if undo.clicked() {
        let (scope, sha256) = (entry.scope.clone(), entry.sha256.clone());
        cx.ask(Request::Release { scope, sha256 });
    }
}
