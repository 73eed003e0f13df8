//! The menu, worked as a player would, with a stand-in for the broker.

mod games;
mod servers;
mod settings;
mod texts;

use std::time::Duration;

use shm_protocol::control::{Order, Report};
use shm_protocol::menu::{Game, News, Page, Request, State};
use tier::convars::{ConVar, ConVars, Flags};
use tier::keys::Key;
use tier::mounts::{Mount, MountKind, MountTable, Provenance};

use crate::{Input, Menu, Picture};

pub struct Desk {
    pub menu: Menu,
    pub picture: Picture,
    now: Duration,
}

pub fn key(name: &str) -> Key {
    Key::from_name(name).unwrap()
}

pub fn mounts(install: &std::path::Path) -> MountTable {
    let mount = |ids: &[&str], provenance| Mount {
        kind: MountKind::Folder,
        path: install.into(),
        path_ids: ids.iter().map(|&id| id.into()).collect(),
        provenance,
    };
    MountTable {
        mounts: vec![
            mount(&["GAME", "THIRDPARTY"], Provenance::Addon("HoloHUD".into())),
            mount(&["GAME", "MOD"], Provenance::Game),
            mount(&["GAME", "CSTRIKE"], Provenance::Game),
        ],
        ..MountTable::default()
    }
}

impl Desk {
    /// With no game, after the first run.
    pub fn new() -> Self {
        let mut desk = Self::unopened(&MountTable::default());
        desk.set("menu_welcomed", "1");
        desk.state(State::default());
        desk
    }

    pub fn on(page: Page) -> Self {
        let mut desk = Self::new();
        desk.news(News::Open(page));
        desk
    }

    pub fn unopened(mounts: &MountTable) -> Self {
        Self {
            menu: Menu::new(ConVars::default(), mounts, true),
            picture: Picture::default(),
            now: Duration::ZERO,
        }
    }

    /// Lets time pass until nothing moves.
    pub fn rest(&mut self) {
        for _ in 0..100 {
            self.now += Duration::from_millis(100);
            match self.menu.update(self.now) {
                Some(picture) => self.picture = picture,
                None => return,
            }
        }
        panic!("the menu keeps drawing while nobody touches it");
    }

    pub fn hear(&mut self, order: Order) {
        self.menu.hear(&order);
        self.rest();
    }

    pub fn news(&mut self, news: News) {
        self.hear(Order::Menu(news));
    }

    pub fn state(&mut self, state: State) {
        self.news(News::State(state));
    }

    pub fn play(&mut self, session: u32) {
        let game = Game::Other("127.0.0.1:1".into());
        self.state(State {
            session,
            game,
            ..State::default()
        });
    }

    pub fn set(&mut self, name: &str, value: &str) {
        let (name, value, flags) = (name.into(), value.into(), Flags::empty());
        self.hear(Order::ConVar(ConVar { name, value, flags }));
    }

    /// Taps each of the keys, with no time between them.
    pub fn press(&mut self, names: &str) {
        for name in names.split(' ') {
            self.menu.input(Input::Key(key(name), true));
            self.menu.input(Input::Key(key(name), false));
        }
        self.rest();
    }

    pub fn write(&mut self, text: &str) {
        self.menu.input(Input::Text(text.into()));
        self.rest();
    }

    /// Clicks the last text on the screen that is exactly this.
    #[track_caller]
    pub fn click(&mut self, text: &str) {
        let found = self
            .menu
            .texts()
            .filter(|it| it.0 == text)
            .last()
            .map(|it| it.1);
        let place = found.unwrap_or_else(|| panic!("no {text:?} among {:?}", self.texts()));
        self.click_at(place.center());
    }

    pub fn click_at(&mut self, point: egui::Pos2) {
        self.menu.input(Input::Pointer(
            (point * self.menu.pixels_per_point()).into(),
        ));
        self.press("mouse1");
    }

    pub fn texts(&self) -> Vec<String> {
        self.menu.texts().map(|it| it.0.to_owned()).collect()
    }

    #[track_caller]
    pub fn assert_shows(&self, part: &str) {
        assert!(
            self.texts().iter().any(|it| it.contains(part)),
            "no {part:?} in {:?}",
            self.texts()
        );
    }

    pub fn focus(&self) -> String {
        self.menu.shown.focus.clone().unwrap_or_default().0
    }

    /// Since the last call, but for those that only say what is shown.
    pub fn reports(&mut self) -> Vec<Report> {
        let mut reports = self.menu.take_reports();
        reports.retain(|it| !matches!(it, Report::Menu(Request::Shown(_))));
        reports
    }

    pub fn requests(&mut self) -> Vec<Request> {
        let request = |report| match report {
            Report::Menu(request) => request,
            other => panic!("{other:?}"),
        };
        self.reports().into_iter().map(request).collect()
    }
}
