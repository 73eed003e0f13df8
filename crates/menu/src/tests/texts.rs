//! No text lacks a language, a place or a glyph.

use std::collections::BTreeSet;

use shm_protocol::join::{Cause, Stage};
use shm_protocol::menu::{Demos, Folder, News, Page, Steam};

use super::Desk;
use super::games::{ended, health};
use crate::pages::options::{Control, TABS};
use crate::pages::*;
use crate::{Language, Text, pages, recovery, relayed, sidebar, theme};

/// Names, which stay in Latin letters.
#[rustfmt::skip]
const NAMES: &[&str] = &[
    "Source", "RS", "Garry", "s", "Mod", "Steam", "garrysmod", "gameinfo", "txt", "IP", "VAC", "Enter", "Esc", "Tab",
    "Backspace", "dem", "dump", "English", "SMAA", "TAA", "LAN", "lua", "game", "hud",
];

fn all() -> Vec<Text> {
    #[rustfmt::skip]
    let mut all = [
        pages::TEXTS, connect::TEXTS, demos::TEXTS, home::TEXTS, keys::TEXTS, maps::TEXTS, servers::TEXTS,
        settings::TEXTS, setup::TEXTS, workers::TEXTS, recovery::TEXTS, relayed::TEXTS, sidebar::TEXTS,
        servers::card::TEXTS, servers::table::TEXTS,
    ].concat();
    all.extend(keys::ACTIONS.iter().map(|it| it.1));
    all.extend(TABS.iter().map(|tab| tab.title));
    for setting in TABS.iter().flat_map(|tab| tab.settings) {
        all.push(setting.label);
        if let Control::Choice(choices) = setting.control {
            all.extend(choices.iter().map(|it| it.1).filter(|it| it.0 != "Русский"));
        }
    }
    all
}

fn is_cyrillic(letter: char) -> bool {
    ('\u{400}'..='\u{4ff}').contains(&letter)
}

fn has_english(text: &str) -> bool {
    text.split(|it: char| !it.is_ascii_alphabetic())
        .any(|word| !word.is_empty() && !NAMES.contains(&word))
}

#[test]
fn every_text_is_in_both_languages_with_the_same_places() {
    let places =
        |text: &'static str| BTreeSet::from_iter(text.split('{').skip(1).map(|it| it.get(..2)));
    for Text(english, russian) in all() {
        assert!(
            !english.is_empty() && !english.contains(is_cyrillic),
            "{english}"
        );
        assert!(
            !russian.is_empty() && (russian.contains(is_cyrillic) || !has_english(english)),
            "{english}"
        );
        assert_eq!(places(english), places(russian), "{english}");
    }
}

#[test]
fn no_page_shows_english_in_russian_or_lacks_a_glyph() {
    let mut desk = Desk::new();
    desk.set("gmod_language", "ru");
    desk.set("name", "Игрок");
    // Tall enough to show all of any page.
    desk.menu.set_screen([860, 4000], 1.0);
    desk.menu.set_maps(Vec::new());
    desk.news(News::Health(health()));
    desk.news(News::Demos(Demos::default()));
    desk.news(News::Folder(Folder::Refused));
    desk.news(News::Steam(Steam::Absent("Steam is not running".into())));
    desk.state(ended(1, Cause::Full, "The server refused: it is full."));
    let mut shown = desk.texts();
    desk.play(2);
    for page in Page::ALL {
        desk.news(News::Open(page));
        shown.extend(desk.texts());
    }
    desk.news(News::Open(Page::Settings));
    for tab in TABS {
        desk.click(tab.title.1);
        shown.extend(desk.texts());
    }
    assert_eq!(
        Vec::from_iter(shown.iter().filter(|it| has_english(it))),
        [""; 0]
    );

    shown.extend(all().iter().map(|text| [text.0, text.1].concat()));
    for font in [theme::BODY, theme::bold(16.0)] {
        let letters = BTreeSet::from_iter(shown.iter().flat_map(|it| it.chars()));
        let lacks = |&letter: &char| {
            !desk
                .menu
                .egui
                .fonts_mut(|fonts| fonts.has_glyph(&font, letter))
        };
        assert_eq!(String::from_iter(letters.into_iter().filter(lacks)), "");
    }
}

#[test]
fn other_processes_sentences_are_translated_around_their_names() {
    use Stage::*;
    let lua = Lua {
        received: 1,
        total: 2,
    };
    for stage in [
        Query, Challenge, Ticket, Connect, ServerInfo, Content, Classes, lua, Spawn, Snapshot,
        NextMap,
    ] {
        assert!(
            Language::Russian
                .relay(&stage.to_string())
                .contains(is_cyrillic),
            "{stage}"
        );
    }
    for (english, russian) in [
        ("done: 1.5 MB of 20.0 MB", "done: 1.5 МБ из 20.0 МБ"),
        (
            "3 of 9 files, 12 kB, 1 failed",
            "файлов: 3 из 9, 12 кБ, ошибок: 1",
        ),
        (
            "The server disconnected: done",
            "Сервер разорвал соединение: done",
        ),
        (
            "The server refused: {5} of {0}",
            "Сервер отказал: {5} of {0}",
        ),
        ("anything else", "anything else"),
    ] {
        assert_eq!(Language::Russian.relay(english), russian);
        assert_eq!(Language::English.relay(english), english);
    }
}
