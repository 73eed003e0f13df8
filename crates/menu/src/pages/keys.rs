//! The key bindings.

use egui::Ui;
use shm_protocol::menu::Request;
use tier::keys::Key;

use super::settings::labelled_row;
use crate::import::{RESERVED_KEYS, import};
use crate::theme::*;
use crate::widgets::*;
use crate::{Context, Text};

texts! {
    KEYS = "Keys", "Клавиши";
    HOW = "Choose a key to change it, or + to add one. Then Backspace clears it and Esc keeps it. Keys have their names on a US keyboard.",
        "Выберите клавишу, чтобы заменить её, или +, чтобы добавить. Затем Backspace убирает её, Esc оставляет. Названия даны по английской раскладке.";
    PRESS = "Press a key…", "Нажмите клавишу…";
    IMPORT = "Import from Garry's Mod", "Взять из Garry's Mod";
    DEFAULTS = "Restore the defaults", "Вернуть стандартные";
    pub IMPORTED = "Your controls are imported from {0}. Keys: {1}.", "Управление взято из {0}. Клавиш: {1}.";
    NO_FILE = "The install has no controls in cfg/config.cfg or cfg/config_default.cfg.",
        "В cfg/config.cfg и cfg/config_default.cfg игры нет настроек управления.";
}

#[rustfmt::skip]
pub const ACTIONS: &[(&str, Text)] = &[
    ("+forward", Text("Forward", "Вперёд")), ("+back", Text("Back", "Назад")),
    ("+moveleft", Text("Left", "Влево")), ("+moveright", Text("Right", "Вправо")),
    ("+jump", Text("Jump", "Прыжок")), ("+duck", Text("Crouch", "Присесть")),
    ("+speed", Text("Sprint", "Бег")), ("+walk", Text("Walk slowly", "Медленный шаг")),
    ("noclip", Text("Fly", "Полёт")), ("+use", Text("Use", "Использовать")),
    ("+attack", Text("Fire", "Основной огонь")), ("+attack2", Text("Secondary fire", "Дополнительный огонь")),
    ("+reload", Text("Reload", "Перезарядка")), ("+zoom", Text("Zoom", "Приближение")),
    ("impulse 100", Text("Flashlight", "Фонарик")), ("invnext", Text("Next weapon", "Следующее оружие")),
    ("invprev", Text("Previous weapon", "Предыдущее оружие")), ("lastinv", Text("Last weapon", "Последнее оружие")),
    ("slot1", Text("Weapon slot 1", "Слот оружия 1")), ("slot2", Text("Weapon slot 2", "Слот оружия 2")),
    ("slot3", Text("Weapon slot 3", "Слот оружия 3")), ("slot4", Text("Weapon slot 4", "Слот оружия 4")),
    ("slot5", Text("Weapon slot 5", "Слот оружия 5")), ("slot6", Text("Weapon slot 6", "Слот оружия 6")),
    ("+menu", Text("Spawn menu", "Меню создания")), ("+menu_context", Text("Context menu", "Контекстное меню")),
    ("gmod_undo", Text("Undo", "Отменить действие")), ("+showscores", Text("Scoreboard", "Таблица игроков")),
    ("messagemode", Text("Chat", "Чат")), ("messagemode2", Text("Team chat", "Командный чат")),
    ("+voicerecord", Text("Speak", "Говорить")), ("gm_showhelp", Text("Gamemode's help", "Справка режима")),
    ("gm_showteam", Text("Gamemode's teams", "Команды режима")), ("gm_showspare1", Text("Gamemode's menu 1", "Меню режима 1")),
    ("gm_showspare2", Text("Gamemode's menu 2", "Меню режима 2")), ("screenshot", Text("Screenshot", "Снимок экрана")),
    ("toggleconsole", Text("Console", "Консоль")),
];

#[derive(Default)]
pub struct Keys {
    /// The command that the next key is for, and the key that it replaces.
    listening: Option<(&'static str, Option<Key>)>,
    /// What came of the button, once it has been pressed.
    imported: Option<Option<(&'static str, usize)>>,
}

impl Keys {
    pub fn is_listening(&self) -> bool {
        self.listening.is_some()
    }

    pub fn stop_listening(&mut self) {
        self.listening = None;
    }

    pub fn hear(&mut self, key: Key, cx: &mut Context) {
        let Some((command, old)) = self
            .listening
            .take()
            .filter(|_| !RESERVED_KEYS.contains(&key.name()))
        else {
            return;
        };
        let new = Some(key).filter(|key| key.name() != "backspace");
        let freed = old
            .filter(|_| old != new)
            .map(|old| Request::Bind(old, String::new()));
        let bound = new.map(|key| Request::Bind(key, command.into()));
        freed
            .into_iter()
            .chain(bound)
            .for_each(|request| cx.ask(request));
    }

    pub fn show(&mut self, ui: &mut Ui, cx: &mut Context) {
        ui.add_space(10.0);
        subheading(ui, cx.say(KEYS), TEXT);
        ui.horizontal_wrapped(|ui| {
            if cx.facts.install.is_some() && button(ui, cx.say(IMPORT)).clicked() {
                self.imported = Some(import(cx));
            }
            if button(ui, cx.say(DEFAULTS)).clicked() {
                self.imported = None;
                cx.ask(Request::DefaultBinds);
            }
        });
        match self.imported {
            Some(Some((file, keys))) => note(ui, &cx.fill(IMPORTED, &[&file, &keys])),
            Some(None) => note(ui, cx.say(NO_FILE)),
            None => note(ui, cx.say(HOW)),
        }
        for &(command, label) in ACTIONS {
            let bound = cx
                .facts
                .binds
                .iter()
                .filter(|it| it.1.trim().eq_ignore_ascii_case(command));
            labelled_row(ui, cx.say(label), |ui| {
                for key in bound.map(|it| Some(*it.0)).chain([None]) {
                    let control = match key {
                        _ if self.listening == Some((command, key)) => primary(ui, cx.say(PRESS)),
                        Some(key) => button(ui, &key.name().to_uppercase()),
                        None => choice(ui, "+", false),
                    };
                    if control.clicked() {
                        self.listening = Some((command, key));
                    }
                }
            });
        }
    }
}
