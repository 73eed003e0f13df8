//! The server browser: its tabs, its search and what it asks of the broker.

pub mod card;
pub mod rows;
pub mod table;

use egui::{FocusDirection, Key, Response, Ui, UiBuilder, vec2};
use shm_protocol::browser::{List, News, Progress, Request, address};
use shm_protocol::control::Report;

use super::{NO_MATCH, SEARCH};
use crate::theme::*;
use crate::widgets::*;
use crate::{Context, Text};
use card::{Card, Roster};
use rows::Rows;

const GAP: f32 = 12.0;
/// Of the two beside the fields.
const BUTTONS_WIDTH: f32 = 230.0;
const FOOTER_HEIGHT: f32 = 24.0;

texts! {
    FAVOURITES = "Favourites", "Избранное";
    HISTORY = "History", "История";
    LAN = "LAN", "Локальные";
    INTERNET = "Internet", "Интернет";
    REFRESH = "Refresh", "Обновить";
    ADDRESS = "Address to add", "Новый адрес";
    ADD = "Add", "Добавить";
    CLEAR = "Clear history", "Очистить историю";
    COUNT = "Servers: {0} of {1}.", "Серверов: {0} из {1}.";
    ASKING = "Asking servers…", "Опрос серверов…";
    NOT_AN_ADDRESS = "An address is a name or an IP address, and a port after a colon.",
        "Адрес — это имя или IP-адрес и порт через двоеточие.";
    NO_FAVOURITES = "No favourites yet. Add an address, or press the star beside a server in another list.",
        "В избранном пока пусто. Добавьте адрес или нажмите звёздочку у сервера в другом списке.";
    NO_HISTORY = "Servers that you join will be listed here.", "Здесь появятся серверы, на которых вы играли.";
    NO_NEIGHBOURS = "No server on your network answered.", "В вашей сети не ответил ни один сервер.";
    NO_SERVERS = "No server answered.", "Ни один сервер не ответил.";
}

/// Its tab, and what is said while it is empty.
fn words(list: List) -> [Text; 2] {
    match list {
        List::Favourites => [FAVOURITES, NO_FAVOURITES],
        List::History => [HISTORY, NO_HISTORY],
        List::Lan => [LAN, NO_NEIGHBOURS],
        List::Internet => [INTERNET, NO_SERVERS],
    }
}

fn ask(cx: &mut Context, request: Request) {
    cx.report(Report::Browser(request));
}

#[derive(Default)]
pub struct Servers {
    list: List,
    rows: Rows,
    progress: Progress,
    /// Whether the list was whole when it was last on the screen.
    was_whole: bool,
    search: String,
    new_address: String,
    is_address_wrong: bool,
    card: Card,
}

impl Servers {
    pub fn hear(&mut self, news: &News) {
        match news {
            News::Emptied(list) if *list == self.list => self.rows.clear(),
            News::Rows(list, rows) if *list == self.list => self.rows.update(rows),
            News::Removed(list, address) if *list == self.list => self.rows.remove(address),
            News::Progress(list, progress) if *list == self.list => {
                self.progress = progress.clone()
            }
            News::Players(address, players) => {
                self.card.hear(
                    address,
                    players.clone().map_or(Roster::Untold, Roster::Known),
                );
            }
            _ => {}
        }
    }

    fn open(&mut self, list: List, cx: &mut Context) {
        if std::mem::replace(&mut self.list, list) != list {
            self.rows = Rows::default();
        }
        self.progress = Progress {
            is_busy: true,
            problem: None,
        };
        (self.card, self.is_address_wrong) = Default::default();
        ask(cx, Request::Open(list));
    }

    pub fn show(&mut self, ui: &mut Ui, cx: &mut Context) {
        // The internet's list takes a minute to come again.
        if cx.is_new && !(self.list == List::Internet && self.was_whole) {
            self.open(self.list, cx);
        }
        self.tabs(ui, cx);
        let search = ui.horizontal(|ui| self.tools(ui, cx)).inner;
        cx.focus_first(&search);
        if self.rows.arrange(&self.search) {
            // The place of the focus is known a pass late.
            ui.ctx().request_repaint();
        }
        self.was_whole = self.progress == Progress::default();

        let area = ui.available_rect_before_wrap();
        let card_width = (area.width() * 0.28).clamp(190.0, 280.0);
        let (left, right) = area.split_left_right_at_x(area.right() - card_width);
        let left = left.with_max_x(left.right() - GAP);
        let (list, footer) = left.split_top_bottom_at_y(left.bottom() - FOOTER_HEIGHT);
        let mut inside =
            |salt: &str, rect| ui.new_child(UiBuilder::new().id_salt(salt).max_rect(rect));
        let (mut list, mut right) = (inside("table", list), inside("card", right));
        table::heading(&mut list, &mut self.rows, cx);
        if self.rows.shown() == 0 {
            self.explain_emptiness(&mut list, cx);
            if ui.memory(|memory| memory.has_focus(table::cursor_id())) {
                search.request_focus();
            }
        } else {
            let cursor = table::body(&mut list, &mut self.rows, &search, cx);
            if search.has_focus()
                && (entered(&search) || ui.input(|it| it.key_pressed(Key::ArrowDown)))
            {
                ui.memory_mut(|memory| memory.move_focus(FocusDirection::None));
                cursor.request_focus();
            }
        }
        self.card.show(&mut right, self.rows.selected(), cx);

        let (text, color) = match self.problem(cx) {
            _ if self.is_address_wrong => (cx.say(NOT_AN_ADDRESS).into(), WARNING),
            Some(problem) if self.rows.shown() > 0 => (problem, WARNING),
            _ => {
                let count = cx.fill(COUNT, &[&self.rows.shown(), &self.rows.total()]);
                let asking = if self.progress.is_busy {
                    cx.say(ASKING)
                } else {
                    ""
                };
                (format!("{count} {asking}"), DIM)
            }
        };
        cell_in(ui, footer.translate(vec2(0.0, 6.0)), &text, color, SMALL);
    }

    fn problem(&self, cx: &Context) -> Option<String> {
        Some(cx.language().relay(self.progress.problem.as_ref()?))
    }

    fn explain_emptiness(&self, ui: &mut Ui, cx: &Context) {
        ui.add_space(GAP);
        match self.problem(cx) {
            Some(problem) => paragraph(ui, &problem, WARNING),
            None if self.rows.total() > 0 => paragraph(ui, cx.say(NO_MATCH), DIM),
            None if self.progress.is_busy => {}
            None => paragraph(ui, cx.say(words(self.list)[1]), DIM),
        }
    }

    fn tabs(&mut self, ui: &mut Ui, cx: &mut Context) {
        ui.horizontal_wrapped(|ui| {
            for list in List::ALL {
                if choice(ui, cx.say(words(list)[0]), list == self.list).clicked()
                    && list != self.list
                {
                    self.open(list, cx);
                }
            }
        });
    }

    /// Returns the search's field.
    fn tools(&mut self, ui: &mut Ui, cx: &mut Context) -> Response {
        let width = ui.available_width() - BUTTONS_WIDTH;
        let search = field(ui, &mut self.search, cx.say(SEARCH), width * 0.55);
        if button(ui, cx.say(REFRESH)).clicked() {
            self.open(self.list, cx);
        }
        match self.list {
            List::Favourites => {
                let typed = field(ui, &mut self.new_address, cx.say(ADDRESS), width * 0.45);
                self.is_address_wrong &= !typed.changed();
                if button(ui, cx.say(ADD)).clicked() || entered(&typed) {
                    let address = address(&self.new_address);
                    self.is_address_wrong = address.is_none();
                    if let Some(address) = address {
                        self.new_address.clear();
                        self.rows.select(&address);
                        ask(cx, Request::Favourite(address, true));
                    }
                }
            }
            List::History if self.rows.total() > 0 && button(ui, cx.say(CLEAR)).clicked() => {
                ask(cx, Request::ClearHistory);
            }
            _ => {}
        }
        search
    }
}
