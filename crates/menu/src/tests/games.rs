//! Getting into a game and out of it.

use shm_protocol::join::Cause;
use shm_protocol::menu::*;
use shm_protocol::setup::{Mode, Role};
use tier::mounts::MountTable;

use super::{Desk, mounts};
use crate::{Input, Language};

const HOSTILE: &str = "<b>a</b>\"; quit //{0}\n\u{1b}[2J\u{202e}z";
const HOSTILE_SHOWN: &str = "<b>a</b>\"; quit //{0} \u{fffd}[2J\u{fffd}z";

pub fn ended(session: u32, cause: Cause, text: &str) -> State {
    let (cause, text, address) = (Some(cause), text.into(), "127.0.0.1:1".to_owned());
    State {
        session,
        game: Game::Other(address.clone()),
        ending: Some(Ending {
            cause,
            text,
            address: Some(address),
        }),
        ..State::default()
    }
}

pub fn health() -> Health {
    let (worker, death, culprit) = (
        "lua:game".to_owned(),
        "missed heartbeat".to_owned(),
        "hud.lua".to_owned(),
    );
    Health {
        workers: vec![Process {
            role: Role::Game,
            name: worker.clone(),
            pid: Some(7),
            mode: Mode::Safe,
            cpu_percent: Some(12.4),
            memory_mb: 61,
            restarts: 2,
            last_exit: Some(death.clone()),
        }],
        quarantine: vec![Blamed {
            name: culprit.clone(),
            reason: "lua:game missed heartbeat".into(),
            scope: "local".into(),
            sha256: "ab".into(),
        }],
        more_quarantined: 3,
        recoveries: vec![Recovery::Restarted {
            role: Role::Game,
            worker,
            death,
            culprit: Some(culprit),
            mode: Mode::Safe,
        }],
    }
}

fn connect(address: &str, password: &str) -> Request {
    let (address, password) = (address.into(), password.into());
    Request::Connect { address, password }
}

#[test]
fn the_first_run_says_what_was_found_and_comes_once() {
    let mut desk = Desk::unopened(&mounts("/games/GarrysMod/garrysmod".as_ref()));
    desk.state(State::default());
    desk.news(News::Steam(Steam::Running("Zoë".into())));
    for text in [
        "Welcome",
        "/games/GarrysMod/garrysmod",
        "games: Counter-Strike: Source.",
        "Addons: 1.",
        "as Zoë",
    ] {
        desk.assert_shows(text);
    }
    desk.press("enter");
    assert_eq!(
        desk.requests(),
        [
            Request::CheckSteam,
            Request::Set("menu_welcomed".into(), "1".into())
        ]
    );
    assert_eq!(
        (desk.menu.page, &*desk.focus()),
        (Some(Page::Home), "Practice")
    );
    assert_eq!(Desk::new().menu.page, Some(Page::Home));
}

#[test]
fn without_an_install_it_offers_a_folder_and_the_practice_server() {
    let mut desk = Desk::unopened(&MountTable::default());
    desk.state(State::default());
    desk.news(News::Steam(Steam::Absent("Steam is not running".into())));
    desk.assert_shows("was not found");
    desk.assert_shows("Workshop need Steam");
    desk.requests();
    desk.menu.input(Input::Dropped("/games/x".into()));
    desk.click("Use this folder");
    desk.news(News::Folder(Folder::Refused));
    desk.assert_shows("That is not an install");
    desk.click("Play on the practice server");
    assert_eq!(
        desk.requests(),
        [
            Request::ChooseInstall("/games/x".into()),
            Request::Practice(None)
        ]
    );
}

#[test]
fn the_keyboard_alone_joins_pauses_and_leaves() {
    let mut desk = Desk::new();
    desk.press("downarrow downarrow downarrow enter");
    desk.write(" connect 127.0.0.1:1 ");
    desk.press("downarrow");
    desk.write("a\"; quit");
    assert!(!desk.texts().concat().contains("quit"));
    desk.press("enter");
    assert_eq!(desk.requests(), [connect("127.0.0.1:1", "a\"; quit")]);
    desk.play(1);
    assert!(!desk.menu.is_open() && desk.picture.indices.is_empty());

    desk.menu.open();
    desk.rest();
    assert_eq!(desk.focus(), "Resume");
    desk.press("escape");
    assert!(!desk.menu.is_open());
    desk.menu.open();
    desk.press("tab enter");
    assert_eq!(desk.requests(), [Request::Disconnect]);
    desk.state(State {
        session: 2,
        ..State::default()
    });
    desk.press("escape escape");
    assert_eq!(
        (desk.menu.page, &*desk.focus()),
        (Some(Page::Home), "Practice")
    );
}

#[test]
fn a_kick_brings_the_menu_up_with_the_servers_words_as_text() {
    let mut desk = Desk::new();
    desk.set("gmod_language", "ru");
    desk.play(1);
    desk.state(ended(
        1,
        Cause::Kicked,
        &format!("The server disconnected: {HOSTILE}"),
    ));
    desk.assert_shows(&format!("Сервер разорвал соединение: {HOSTILE_SHOWN}"));
    desk.press("tab enter escape");
    assert_eq!(desk.requests(), [Request::Retry, Request::Disconnect]);
}

#[test]
fn a_wrong_password_is_asked_for_each_time() {
    let mut desk = Desk::new();
    for (session, guess) in [(1, "one"), (2, "two")] {
        desk.state(ended(session, Cause::Password, ""));
        desk.assert_shows("missing or wrong");
        desk.write(guess);
        desk.press("enter");
        assert_eq!(desk.requests(), [connect("127.0.0.1:1", guess)]);
    }
}

#[test]
fn maps_and_demos_are_searched_and_named_exactly() {
    let mut desk = Desk::on(Page::Maps);
    assert!(desk.menu.wants_maps());
    let names = (0..300)
        .map(|number| format!("gm_{number}"))
        .chain([HOSTILE.into(), "RP_Downtown".into()]);
    desk.menu.set_maps(names.collect());
    desk.write("TOWN rp");
    desk.assert_shows("1 of 302");
    desk.press("enter");
    desk.menu.input(Input::Key(super::key("ctrl"), true));
    desk.press("a c");
    assert_eq!(desk.menu.take_copied().unwrap(), "TOWN rp");
    desk.menu.input(Input::ReleaseAll);
    desk.write("quit");
    desk.click("Walk alone");
    desk.click(HOSTILE_SHOWN);
    assert_eq!(
        desk.requests(),
        [
            Request::Practice(Some("RP_Downtown".into())),
            Request::Map(HOSTILE.into())
        ]
    );

    let demo = |name: &str, is_installs| Demo {
        name: name.into(),
        is_installs,
        bytes: 2_500_000,
        age_days: 3,
    };
    let files = vec![demo("a.dump", false), demo(HOSTILE, true)];
    desk.news(News::Demos(Demos {
        folder: "/demos".into(),
        files,
    }));
    desk.click("Demos and dumps");
    desk.press("tab tab enter");
    assert_eq!(
        desk.requests(),
        [Request::Replay {
            name: HOSTILE.into(),
            is_installs: true
        }]
    );
}

#[test]
fn workers_restart_and_the_quarantine_is_undone() {
    let mut desk = Desk::on(Page::Workers);
    desk.news(News::Health(health()));
    for text in [
        "12%",
        "61 MB",
        "missed heartbeat",
        "in safe mode",
        "hud.lua",
    ] {
        desk.assert_shows(text);
    }
    desk.click("Restart");
    desk.click("Undo");
    let (scope, sha256) = ("local".into(), "ab".into());
    assert_eq!(
        desk.requests(),
        [
            Request::Restart(Role::Game),
            Request::Release { scope, sha256 }
        ]
    );
    assert_eq!(
        Language::English.recovery(&health().recoveries[0]),
        "hud.lua brought down the game (missed heartbeat), so it is quarantined (undo: Esc, Workers) and the process was restarted in safe mode."
    );
}

#[test]
fn it_follows_the_window_and_fits_any() {
    let mut desk = Desk::new();
    for (size, display, scale) in [
        ([1280, 720], 1.0, 1.0),
        ([2560, 1440], 1.0, 2.0),
        ([1720, 960], 2.0, 2.0),
        ([1280, 720], 2.0, 1.45),
    ] {
        desk.menu.set_screen(size, display);
        assert_eq!(desk.menu.pixels_per_point(), scale, "{size:?}");
    }
    desk.news(News::Health(health()));
    for size in [[0, 0], [16, 16], [8192, 16], [320, 180]] {
        desk.menu.set_screen(size, 1.0);
        Page::ALL
            .into_iter()
            .for_each(|page| desk.news(News::Open(page)));
    }
    desk.reports();
    desk.click("Quit");
    assert_eq!(desk.requests().pop(), Some(Request::Quit));
}
