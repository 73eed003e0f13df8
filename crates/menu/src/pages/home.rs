//! Beside the sidebar: why the last game ended, or the keys that work the menu.

use egui::{Rect, Ui, UiBuilder, vec2};
use shm_protocol::join::Cause;
use shm_protocol::menu::{Ending, Page, Request};

use crate::theme::*;
use crate::widgets::*;
use crate::{Context, Text};

const CARD_WIDTH: f32 = 620.0;

texts! {
    KEYS = "Arrows or Tab move, Enter chooses, Esc goes back, ~ opens the console",
        "Стрелки или Tab — выбор, Enter — открыть, Esc — назад, ~ — консоль";
    FAILED = "That did not start", "Не удалось запустить";
    NO_ANSWER = "The server does not answer", "Сервер не отвечает";
    PASSWORD = "The server wants another password", "Серверу нужен другой пароль";
    FULL = "The server is full", "Сервер заполнен";
    BANNED = "You are banned from this server", "Вы забанены на этом сервере";
    VERSION = "The server runs another version", "На сервере другая версия игры";
    STEAM = "The server wants Steam", "Серверу нужен Steam";
    REFUSED = "The server did not let you in", "Сервер вас не пустил";
    KICKED = "The server dropped you", "Сервер вас отключил";
    LOST = "The connection has ended", "Соединение прервано";
    AGAIN = "Try again", "Повторить";
    CLOSE = "Close", "Закрыть";
}

pub fn show(ui: &mut Ui, cx: &mut Context) {
    let area = ui.max_rect();
    if let Some(ending) = cx.facts.ending().cloned() {
        let width = area.width().min(CARD_WIDTH);
        let corner = area.center_top() + vec2(-width / 2.0, area.height() / 5.0);
        let place = Rect::from_min_size(corner, vec2(width, area.height() * 0.8));
        ui.scope_builder(UiBuilder::new().max_rect(place), |ui| {
            card(ui, |ui| explain(ui, &ending, cx))
        });
    } else if !cx.facts.is_playing() {
        let line = Rect::from_min_size(area.left_bottom(), vec2(area.width(), 24.0));
        cell_in(ui, line, cx.say(KEYS), DIM, SMALL);
    }
}

fn headline(ending: &Ending) -> Text {
    match ending.cause {
        None if ending.address.is_none() => FAILED,
        None | Some(Cause::NoAnswer) => NO_ANSWER,
        Some(Cause::Password) => PASSWORD,
        Some(Cause::Full) => FULL,
        Some(Cause::Banned) => BANNED,
        Some(Cause::Version | Cause::Tables) => VERSION,
        Some(Cause::Steam) => STEAM,
        Some(Cause::Refused) => REFUSED,
        Some(Cause::Kicked) => KICKED,
        Some(_) => LOST,
    }
}

fn explain(ui: &mut Ui, ending: &Ending, cx: &mut Context) {
    subheading(ui, cx.say(headline(ending)), WARNING);
    ending.address.iter().for_each(|address| note(ui, address));
    paragraph(ui, &cx.language().relay(&ending.text), TEXT);
    ui.add_space(6.0);
    ui.horizontal(|ui| {
        let close = primary(ui, cx.say(CLOSE));
        cx.focus_first(&close);
        if close.clicked() {
            cx.ask(Request::Disconnect);
        }
        if (ending.cause.is_some() || ending.address.is_some())
            && button(ui, cx.say(AGAIN)).clicked()
        {
            match ending.cause {
                Some(_) => cx.ask(Request::Retry),
                None => cx.go(Page::Connect),
            }
        }
    });
}
