//! The settings. Each change goes to the broker at once, which applies it and saves it.

use egui::{Align, Layout, Ui, vec2};
use shm_protocol::menu::Request;
use tier::convars::parse_number;

use super::keys::Keys;
use super::options::{ADDONS_TAB, Control, KEYS_TAB, Setting, TABS, Unit};
use super::{GIGABYTES, MEGABYTES};
use crate::Context;
use crate::theme::*;
use crate::widgets::*;

texts! {
    MILLISECONDS = "{0} ms", "{0} мс";
    NO_LIMIT = "no limit", "без предела";
    ISOLATION = "In a process of its own", "В отдельном процессе";
    ISOLATION_NOTE = "Such an addon cannot bring the others down, but cannot work with them either. No script can reach your \
        own files.",
        "Такой аддон не уронит остальные, но и не сможет с ними взаимодействовать. Ваши файлы недоступны \
        любым скриптам.";
    NO_ADDONS = "No addons are mounted.", "Аддоны не подключены.";
}

#[derive(Default)]
pub struct Settings {
    tab: usize,
    pub keys: Keys,
    /// The convar whose text is being edited, and that text.
    draft: Option<(&'static str, String)>,
}

impl Settings {
    pub fn show(&mut self, ui: &mut Ui, cx: &mut Context) {
        let (tab, mut descends) = (self.tab, false);
        ui.horizontal_wrapped(|ui| {
            for (number, it) in TABS.iter().enumerate() {
                let control = choice(ui, cx.say(it.title), number == tab);
                if number == tab {
                    cx.focus_first(&control);
                }
                descends |= is_left_downwards(&control);
                if control.clicked() {
                    self.tab = number;
                }
            }
        });
        if descends {
            focus_next(ui);
        }
        ui.add_space(6.0);
        ui.push_id(tab, |ui| {
            scroll(ui, |ui| {
                TABS[tab]
                    .settings
                    .iter()
                    .for_each(|it| self.setting(ui, it, cx));
                match tab {
                    KEYS_TAB => self.keys.show(ui, cx),
                    ADDONS_TAB => isolation(ui, cx),
                    _ => {}
                }
            });
        });
    }

    fn setting(&mut self, ui: &mut Ui, setting: &Setting, cx: &mut Context) {
        let Some(text) = cx.convars.get(setting.convar).map(|it| it.value.clone()) else {
            return;
        };
        let number = parse_number(&text).unwrap_or(0.0);
        let chosen = labelled_row(ui, cx.say(setting.label), |ui| match setting.control {
            Control::Switch => {
                (switch(ui, number != 0.0).clicked()).then(|| u8::from(number == 0.0).to_string())
            }
            Control::Sign => switch(ui, number < 0.0)
                .clicked()
                .then(|| (-number).to_string()),
            Control::Line => {
                self.line(ui, setting.convar, text, cx);
                None
            }
            Control::Choice(choices) => {
                let pressed = choices
                    .iter()
                    .filter(|it| choice(ui, cx.say(it.1), it.0 == text).clicked());
                Vec::from_iter(pressed).first().map(|it| it.0.to_owned())
            }
            Control::Range(.., unit) | Control::Stops(_, unit) => {
                let label = amount(number, unit, cx);
                slider(ui, &setting.control.stops(), number, &label).map(|it| it.to_string())
            }
        });
        chosen
            .into_iter()
            .for_each(|value| cx.set(setting.convar, &value));
    }

    fn line(&mut self, ui: &mut Ui, convar: &'static str, value: String, cx: &mut Context) {
        let mut text = self.draft.as_ref().map_or(value, |draft| draft.1.clone());
        let control = field(ui, &mut text, "", ui.available_width().min(300.0));
        if control.changed() {
            self.draft = Some((convar, text));
        }
        if entered(&control) || !control.has_focus() {
            self.commit(cx);
        }
    }

    /// Not with each letter, since a server announces every change of name.
    pub fn commit(&mut self, cx: &mut Context) {
        if let Some((convar, text)) = self.draft.take().filter(|it| !it.1.trim().is_empty()) {
            cx.set(convar, text.trim());
        }
    }
}

/// A label, and its controls in the second column.
pub fn labelled_row<R>(ui: &mut Ui, label: &str, controls: impl FnOnce(&mut Ui) -> R) -> R {
    let size = vec2((ui.available_width() * 0.42).round(), CONTROL_HEIGHT);
    let columns = |ui: &mut Ui| {
        ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
            ui.set_min_size(size);
            paragraph(ui, label, TEXT);
        });
        ui.horizontal_wrapped(controls).inner
    };
    ui.horizontal_top(columns).inner
}

fn amount(value: f32, unit: Unit, cx: &Context) -> String {
    match unit {
        Unit::Rate if value == 0.0 => cx.say(NO_LIMIT).into(),
        Unit::Plain | Unit::Rate => value.to_string(),
        Unit::Percent => format!("{:.0}%", value * 100.0),
        Unit::Degrees => format!("{value}°"),
        Unit::Milliseconds => cx.fill(MILLISECONDS, &[&value]),
        Unit::Megabytes if value < 1024.0 => cx.fill(MEGABYTES, &[&value]),
        Unit::Megabytes => cx.fill(GIGABYTES, &[&((value / 102.4).round() / 10.0)]),
    }
}

fn isolation(ui: &mut Ui, cx: &mut Context) {
    ui.add_space(10.0);
    subheading(ui, cx.say(ISOLATION), TEXT);
    note(ui, cx.say(ISOLATION_NOTE));
    if cx.facts.addons.is_empty() {
        note(ui, cx.say(NO_ADDONS));
    }
    for addon in cx.facts.addons.clone() {
        let is_isolated = cx.facts.isolated.contains(&addon.to_lowercase());
        if labelled_row(ui, &addon, |ui| switch(ui, is_isolated).clicked()) {
            cx.ask(Request::Isolate(addon, !is_isolated));
        }
    }
}
