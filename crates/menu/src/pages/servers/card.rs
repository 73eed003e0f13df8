//! The selected server: its details, its players and the buttons that act on it.

use egui::text::LayoutJob;
use egui::{Label, ScrollArea, Sense, Ui, UiBuilder, vec2};
use shm_protocol::browser::{Details, Player, Request, Row, State};

use super::ask;
use super::table::{NO_ANSWER, join};
use crate::theme::*;
use crate::widgets::*;
use crate::{Context, plain};

const LINE_HEIGHT: f32 = 20.0;
const MARGIN: f32 = 12.0;

texts! {
    CHOOSE = "Choose a server to see who is playing.", "Выберите сервер, чтобы увидеть игроков.";
    JOIN = "Join", "Войти";
    STAR = "Add to favourites", "В избранное";
    UNSTAR = "Remove favourite", "Из избранного";
    PASSWORD = "Needs a password.", "Нужен пароль.";
    SECURED = "Secured by VAC: you join at your own risk.", "Под защитой VAC: вход на ваш риск.";
    OTHER_GAME = "It runs another game.", "На нём другая игра.";
    COUNT = "Players: {0}, bots among them: {1}", "Игроков: {0}, из них ботов: {1}";
    UNTOLD = "It does not tell who they are.", "Сервер не сообщает их имён.";
    JOINING = "(joining)", "(подключается)";
    MINUTES = "{0} min", "{0} мин";
}

#[derive(Default)]
pub enum Roster {
    #[default]
    Awaited,
    Untold,
    Known(Vec<Player>),
}

#[derive(Default)]
pub struct Card {
    /// The server whose players were last asked for.
    asked: String,
    roster: Roster,
}

impl Card {
    pub fn hear(&mut self, address: &str, roster: Roster) {
        if address == self.asked {
            self.roster = roster;
        }
    }

    pub fn show(&mut self, ui: &mut Ui, row: Option<&Row>, cx: &mut Context) {
        let area = ui.max_rect();
        ui.painter().rect_filled(area, RADIUS + 2.0, CARD);
        let ui = &mut ui.new_child(UiBuilder::new().max_rect(area.shrink(MARGIN)));
        ui.spacing_mut().item_spacing.y = 6.0;
        let Some(row) = row else {
            return note(ui, cx.say(CHOOSE));
        };
        let area = ScrollArea::vertical()
            .id_salt(&row.address)
            .auto_shrink(false);
        area.show(ui, |ui| self.contents(ui, row, cx));
    }

    fn contents(&mut self, ui: &mut Ui, row: &Row, cx: &mut Context) {
        let mut title =
            LayoutJob::simple(plain(row.title()), bold(16.0), TEXT, ui.available_width());
        title.wrap.max_rows = 2;
        ui.add(Label::new(ui.painter().layout_job(title)).show_tooltip_when_elided(false));
        line(ui, &row.address);
        ui.horizontal_wrapped(|ui| {
            if primary(ui, cx.say(JOIN)).clicked() {
                join(row, cx);
            }
            if button(ui, cx.say(if row.is_favourite { UNSTAR } else { STAR })).clicked() {
                ask(
                    cx,
                    Request::Favourite(row.address.clone(), !row.is_favourite),
                );
            }
        });
        let Some(details) = row.details() else {
            let is_silent = row.state == State::Silent;
            return line(ui, if is_silent { cx.say(NO_ANSWER) } else { "…" });
        };
        if self.asked != row.address {
            (self.asked, self.roster) = (row.address.clone(), Roster::Awaited);
            ask(cx, Request::Players(row.address.clone()));
        }
        describe(ui, details, cx);
        match &self.roster {
            Roster::Awaited => line(ui, "…"),
            Roster::Untold => note(ui, cx.say(UNTOLD)),
            Roster::Known(players) => list(ui, players, cx),
        }
    }
}

fn line(ui: &mut Ui, text: &str) {
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 16.0), Sense::hover());
    cell_in(ui, rect, text, DIM, SMALL);
}

fn describe(ui: &mut Ui, details: &Details, cx: &Context) {
    line(ui, &format!("{} · {}", details.gamemode, details.map));
    for (holds, text) in [
        (!details.is_garrys_mod, OTHER_GAME),
        (details.needs_password, PASSWORD),
        (details.is_secured, SECURED),
    ] {
        if holds {
            note(ui, cx.say(text));
        }
    }
    ui.separator();
    line(ui, &cx.fill(COUNT, &[&details.players, &details.bots]));
}

fn list(ui: &mut Ui, players: &[Player], cx: &Context) {
    ui.spacing_mut().item_spacing.y = 0.0;
    for player in players {
        let (rect, _) =
            ui.allocate_exact_size(vec2(ui.available_width(), LINE_HEIGHT), Sense::hover());
        let (name, figures) = rect.split_left_right_at_x(rect.right() - 96.0);
        let (score, time) = figures.split_left_right_at_x(figures.left() + 40.0);
        let name = name.with_max_x(name.right() - 6.0);
        match player.name.is_empty() {
            true => cell_in(ui, name, cx.say(JOINING), DIM, SMALL),
            false => cell_in(ui, name, &player.name, TEXT, SMALL),
        }
        cell_in(ui, score, &player.score.to_string(), DIM, SMALL);
        cell_in(
            ui,
            time,
            &cx.fill(MINUTES, &[&(player.seconds / 60)]),
            DIM,
            SMALL,
        );
    }
}
