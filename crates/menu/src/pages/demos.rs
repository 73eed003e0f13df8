//! The demos and packet dumps that can be replayed.

use egui::{Ui, vec2};
use shm_protocol::menu::{Demo, Request};

use super::{MEGABYTES, NO_MATCH, SEARCH, matches};
use crate::Context;
use crate::theme::*;
use crate::widgets::*;

texts! {
    FOLDER = "From {0}, and from your install's demos folder.", "Из папки {0} и из папки демо установленной игры.";
    NONE = "There are none yet. Put a .dem file there, or a dump that --dump has recorded.",
        "Пока ничего нет. Положите туда файл .dem или дамп, записанный с ключом --dump.";
    TODAY = "in the last day", "за последние сутки";
    DAYS = "{0} d ago", "{0} дн. назад";
}

#[derive(Default)]
pub struct Demos {
    search: String,
}

impl Demos {
    pub fn show(&mut self, ui: &mut Ui, cx: &mut Context) {
        if cx.is_new {
            self.search.clear();
        }
        let search = field(ui, &mut self.search, cx.say(SEARCH), ui.available_width());
        cx.focus_first(&search);
        let Some(demos) = &cx.facts.demos else {
            return;
        };
        note(ui, &cx.fill(FOLDER, &[&demos.folder]));
        let found = Vec::from_iter(
            demos
                .files
                .iter()
                .filter(|it| matches(&it.name, &self.search)),
        );
        if found.is_empty() {
            paragraph(
                ui,
                cx.say(if demos.files.is_empty() {
                    NONE
                } else {
                    NO_MATCH
                }),
                TEXT,
            );
        }
        let first = found.first().copied().filter(|_| entered(&search));
        let pressed = scroll(ui, |ui| {
            Vec::from_iter(found.into_iter().filter(|it| entry(ui, it, cx)))
        });
        if let Some(Demo {
            name, is_installs, ..
        }) = pressed.first().copied().or(first).cloned()
        {
            cx.ask(Request::Replay { name, is_installs });
        }
    }
}

/// Returns whether it was pressed.
fn entry(ui: &mut Ui, demo: &Demo, cx: &Context) -> bool {
    let control = row(ui, 40.0, false);
    let inside = control.rect.shrink2(vec2(14.0, 0.0));
    let (name, facts) = inside.split_left_right_at_x(inside.right() - 250.0);
    let (size, age) = facts.split_left_right_at_fraction(0.4);
    let megabytes = format!("{:.1}", (demo.bytes as f64 / 1e6).max(0.1));
    cell(ui, name, &demo.name, TEXT);
    cell(ui, size, &cx.fill(MEGABYTES, &[&megabytes]), DIM);
    cell(
        ui,
        age,
        &cx.fill(
            if demo.age_days == 0 { TODAY } else { DAYS },
            &[&demo.age_days],
        ),
        DIM,
    );
    control.clicked()
}
