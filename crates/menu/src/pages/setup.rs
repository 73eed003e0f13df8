//! The first run's page: what was found of the game and of Steam, and what follows from that.

use egui::Ui;
use shm_protocol::menu::{Folder, Page, Request, Steam};

use super::keys::IMPORTED;
use super::options::LANGUAGES;
use crate::import::import;
use crate::theme::*;
use crate::widgets::*;
use crate::{Context, WELCOMED};

const WARNINGS: usize = 8;

#[rustfmt::skip]
const GAMES: [(&str, &str); 19] = [
    ("hl2", "Half-Life 2"), ("cstrike", "Counter-Strike: Source"), ("dod", "Day of Defeat: Source"),
    ("tf", "Team Fortress 2"), ("ep2", "Half-Life 2: Episode Two"), ("episodic", "Half-Life 2: Episode One"),
    ("hl2mp", "Half-Life 2: Deathmatch"), ("lostcoast", "Half-Life 2: Lost Coast"), ("hl1", "Half-Life: Source"),
    ("hl1mp", "Half-Life Deathmatch: Source"), ("left4dead2", "Left 4 Dead 2"), ("left4dead", "Left 4 Dead"),
    ("portal2", "Portal 2"), ("portal", "Portal"), ("swarm", "Alien Swarm"), ("zps", "Zombie Panic! Source"),
    ("synergy", "Synergy"), ("dystopia", "Dystopia"), ("bms", "Black Mesa"),
];

texts! {
    pub WELCOME = "Welcome", "Добро пожаловать";
    FOUND = "✔ Garry's Mod was found", "✔ Garry's Mod найден";
    OTHER_FOUND = "✔ A game was found", "✔ Игра найдена";
    GAMES_FOUND = "Mounted games: {0}.", "Подключённые игры: {0}.";
    NO_GAMES = "No other game is mounted. Maps that use Counter-Strike: Source will lack textures.",
        "Другие игры не подключены. На картах с контентом Counter-Strike: Source не будет части текстур.";
    ADDONS = "Addons: {0}.", "Аддонов: {0}.";
    NOT_FOUND = "⚠ Garry's Mod was not found", "⚠ Garry's Mod не найден";
    WITHOUT = "The practice server works without it. Real servers need its models, maps and scripts. If it is installed, \
        type its folder, or drop the folder on this window.",
        "Учебный сервер работает и без него. Настоящим серверам нужны его модели, карты и скрипты. Если игра установлена, \
        введите путь к её папке или перетащите папку в это окно.";
    FOLDER_HINT = "The folder that holds garrysmod", "Папка, в которой лежит garrysmod";
    OTHER_HINT = "Another folder that holds garrysmod", "Другая папка, в которой лежит garrysmod";
    USE = "Use this folder", "Выбрать эту папку";
    MOUNTING = "Reading the folder. The window will open again.", "Чтение папки. Окно откроется заново.";
    REFUSED = "That is not an install. Give the whole path of a folder that has garrysmod/gameinfo.txt, outside any downloads and addons.",
        "Это не папка игры. Нужен полный путь к папке, где есть garrysmod/gameinfo.txt, вне загрузок и аддонов.";
    LOOKING = "Looking for Steam…", "Поиск Steam…";
    RUNNING = "✔ Steam is running, as {0}", "✔ Steam запущен: {0}";
    WITH_STEAM = "You can join public servers, see the internet list and download from the Workshop.",
        "Можно заходить на публичные серверы, смотреть их список и скачивать из Мастерской.";
    ABSENT = "⚠ Steam is not there", "⚠ Steam недоступен";
    WITHOUT_STEAM = "Practice, maps, demos and LAN servers work. Public servers, the internet list and the Workshop need Steam, \
        running with an account that owns Garry's Mod.",
        "Работают тренировка, карты, демо и серверы локальной сети. Публичным серверам, их списку и Мастерской нужен \
        запущенный Steam с аккаунтом, на котором есть Garry's Mod.";
    LOOK_AGAIN = "Look again", "Проверить снова";
    CONTINUE = "Continue", "Далее";
    PRACTICE = "Play on the practice server", "Играть на учебном сервере";
}

#[derive(Default)]
pub struct Setup {
    pub folder: String,
    has_tried_import: bool,
    imported: Option<(&'static str, usize)>,
}

impl Setup {
    pub fn show(&mut self, ui: &mut Ui, cx: &mut Context) {
        if cx.is_new {
            cx.ask(Request::CheckSteam);
        }
        // Choosing a folder reopens the window, still on its first run.
        let is_fresh = cx
            .facts
            .state
            .as_ref()
            .is_some_and(|state| state.has_default_keys);
        if is_fresh
            && !cx.convars.is_on(WELCOMED)
            && !std::mem::replace(&mut self.has_tried_import, true)
        {
            self.imported = import(cx);
        }
        ui.horizontal_wrapped(|ui| {
            let onward = primary(ui, cx.say(CONTINUE));
            cx.focus_first(&onward);
            if onward.clicked() {
                cx.go(Page::Home);
            }
            if button(ui, cx.say(PRACTICE)).clicked() {
                cx.ask(Request::Practice(None));
            }
            ui.add_space(16.0);
            for (code, name) in LANGUAGES {
                if choice(ui, name.0, cx.convars.text("gmod_language") == *code).clicked() {
                    cx.set("gmod_language", code);
                }
            }
        });
        ui.add_space(6.0);
        scroll(ui, |ui| {
            card(ui, |ui| {
                self.content(ui, cx);
                self.choose(ui, cx);
            });
            ui.add_space(4.0);
            card(ui, |ui| steam(ui, cx));
        });
    }

    fn content(&self, ui: &mut Ui, cx: &Context) {
        let facts = &cx.facts;
        if let Some(install) = &facts.install {
            let is_ours = install
                .file_name()
                .is_some_and(|it| it.eq_ignore_ascii_case("garrysmod"));
            subheading(ui, cx.say(if is_ours { FOUND } else { OTHER_FOUND }), GOOD);
            note(ui, &install.to_string_lossy());
            let title = |id: &String| {
                GAMES
                    .iter()
                    .find(|it| it.0 == id)
                    .map_or(id.clone(), |it| it.1.into())
            };
            let games = Vec::from_iter(facts.games.iter().map(title)).join(", ");
            paragraph(
                ui,
                &cx.fill(
                    if games.is_empty() {
                        NO_GAMES
                    } else {
                        GAMES_FOUND
                    },
                    &[&games],
                ),
                TEXT,
            );
            paragraph(ui, &cx.fill(ADDONS, &[&facts.addons.len()]), TEXT);
        } else {
            subheading(ui, cx.say(NOT_FOUND), WARNING);
            paragraph(ui, cx.say(WITHOUT), TEXT);
        }
        if let Some((file, keys)) = self.imported {
            paragraph(ui, &cx.fill(IMPORTED, &[&file, &keys]), TEXT);
        }
        facts
            .warnings
            .iter()
            .take(WARNINGS)
            .for_each(|it| paragraph(ui, it, WARNING));
    }

    fn choose(&mut self, ui: &mut Ui, cx: &mut Context) {
        ui.horizontal(|ui| {
            let hint = cx
                .facts
                .install
                .as_ref()
                .map_or(FOLDER_HINT, |_| OTHER_HINT);
            let folder = field(
                ui,
                &mut self.folder,
                cx.say(hint),
                ui.available_width() - 185.0,
            );
            if button(ui, cx.say(USE)).clicked() || entered(&folder) {
                cx.ask(Request::ChooseInstall(self.folder.clone()));
            }
            cx.facts
                .folder
                .take_if(|it| folder.changed() && *it == Folder::Refused);
        });
        match cx.facts.folder {
            Some(Folder::Mounting) => paragraph(ui, cx.say(MOUNTING), ACCENT),
            Some(Folder::Refused) => paragraph(ui, cx.say(REFUSED), BAD),
            None => {}
        }
    }
}

fn steam(ui: &mut Ui, cx: &mut Context) {
    match &cx.facts.steam {
        Steam::Unknown => subheading(ui, cx.say(LOOKING), DIM),
        Steam::Running(name) => {
            subheading(ui, &cx.fill(RUNNING, &[name]), GOOD);
            paragraph(ui, cx.say(WITH_STEAM), TEXT);
        }
        Steam::Absent(reason) => {
            subheading(ui, cx.say(ABSENT), WARNING);
            note(ui, &cx.language().relay(reason));
            paragraph(ui, cx.say(WITHOUT_STEAM), TEXT);
            if button(ui, cx.say(LOOK_AGAIN)).clicked() {
                cx.ask(Request::CheckSteam);
            }
        }
    }
}
