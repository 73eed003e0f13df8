//! The mounted maps.

use egui::{Sense, Ui, vec2};
use shm_protocol::menu::Request;

use super::{NO_MATCH, SEARCH, matches};
use crate::Context;
use crate::theme::*;
use crate::widgets::*;

const TILE_WIDTH: f32 = 220.0;

texts! {
    WITH_SERVER = "On the practice server", "На учебном сервере";
    ALONE = "Walk alone", "В одиночку";
    READING = "Reading the list of maps…", "Чтение списка карт…";
    COUNT = "{0} of {1} maps. Enter starts the first.", "Карт: {0} из {1}. Enter запускает первую.";
}

#[derive(Default)]
pub struct Maps {
    search: String,
    is_alone: bool,
}

impl Maps {
    pub fn show(&mut self, ui: &mut Ui, cx: &mut Context) {
        if cx.is_new {
            self.search.clear();
        }
        let search = ui.horizontal_wrapped(|ui| {
            let width = (ui.available_width() - 340.0).max(160.0);
            let search = field(ui, &mut self.search, cx.say(SEARCH), width);
            for (text, is_alone) in [(WITH_SERVER, false), (ALONE, true)] {
                if choice(ui, cx.say(text), self.is_alone == is_alone).clicked() {
                    self.is_alone = is_alone;
                }
            }
            search
        });
        cx.focus_first(&search.inner);
        let Some(maps) = &cx.facts.maps else {
            return note(ui, cx.say(READING));
        };
        let found = Vec::from_iter(maps.iter().filter(|name| matches(name, &self.search)));
        match found.len() {
            0 => note(ui, cx.say(NO_MATCH)),
            count => note(ui, &cx.fill(COUNT, &[&count, &maps.len()])),
        }
        let first = found.first().copied().filter(|_| entered(&search.inner));
        if let Some(name) = scroll(ui, |ui| tiles(ui, &found)).or(first).cloned() {
            cx.ask(match self.is_alone {
                true => Request::Map(name),
                false => Request::Practice(Some(name)),
            });
        }
    }
}

/// Returns the one that was pressed.
fn tiles<'a>(ui: &mut Ui, names: &[&'a String]) -> Option<&'a String> {
    let (gap, mut pressed) = (ui.spacing().item_spacing.x, None);
    let columns = (ui.available_width() / TILE_WIDTH).floor().max(1.0);
    let size = vec2(((ui.available_width() + gap) / columns - gap).floor(), 44.0);
    for names in names.chunks(columns as usize) {
        ui.horizontal(|ui| {
            for &name in names {
                let tile = plate(ui, size, Sense::click(), [CARD, CONTROL]);
                cell(ui, tile.rect.shrink2(vec2(14.0, 0.0)), name, TEXT);
                pressed = pressed.or(tile.clicked().then_some(name));
            }
        });
    }
    pressed
}
