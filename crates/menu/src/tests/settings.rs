//! Settings, key bindings, and their import.

use shm_protocol::control::Order;
use shm_protocol::menu::{News, Page, Request, State};
use tier::convars::{BUILT_IN, Flags};
use tier::privilege::Origin;

use super::{Desk, key, mounts};
use crate::Input;
use crate::import::parse;
use crate::pages::options::TABS;

fn set(name: &str, value: &str) -> Request {
    Request::Set(name.into(), value.into())
}

fn bind(name: &str, command: &str) -> Request {
    Request::Bind(key(name), command.into())
}

#[test]
fn every_setting_is_a_saved_convar_that_takes_what_is_offered() {
    for setting in TABS.iter().flat_map(|tab| tab.settings) {
        let name = setting.convar;
        let declared = BUILT_IN.iter().find(|it| it.name == name).expect(name);
        assert!(
            declared.flags.contains(Flags::ARCHIVE) && Origin::Window.is_in(declared.set_by),
            "{name}"
        );
        let (stops, (least, greatest)) =
            (setting.control.stops(), declared.range.unwrap_or_default());
        assert!(
            stops.is_sorted() && stops.iter().all(|it| (least..=greatest).contains(it)),
            "{name}"
        );
        assert!(
            stops.is_empty() || stops.contains(&declared.default.parse().unwrap()),
            "{name} cannot be put back"
        );
    }
}

#[test]
fn a_change_shows_at_once_and_a_late_echo_does_not_undo_the_next() {
    let mut desk = Desk::on(Page::Settings);
    desk.press("rightarrow enter downarrow downarrow downarrow downarrow");
    assert_eq!(desk.focus(), "90°");
    desk.press("rightarrow rightarrow");
    desk.set("fov_desired", "91");
    assert_eq!(desk.focus(), "92°");
    assert_eq!(
        desk.requests(),
        [set("fov_desired", "91"), set("fov_desired", "92")]
    );
    let label = desk.menu.texts().find(|it| it.0 == "92°").unwrap().1;
    desk.click("92°");
    desk.click_at(label.left_center() - egui::vec2(10.0, 0.0));
    desk.click("Graphics");
    desk.click("Classic");
    desk.click("General");
    desk.click("Русский");
    desk.assert_shows("Настройки");
    assert_eq!(
        desk.requests(),
        [
            set("fov_desired", "120"),
            set("r_preset", "classic"),
            set("gmod_language", "ru")
        ]
    );
}

#[test]
fn a_name_is_set_once_however_its_field_is_left() {
    for (leave, name) in [
        ("enter", "a"),
        ("tab", "b"),
        ("escape", "c"),
        ("mouse1", "\"; quit"),
    ] {
        let mut desk = Desk::on(Page::Settings);
        desk.press("downarrow downarrow end backspace");
        desk.write(name);
        assert_eq!(desk.requests(), []);
        desk.press(leave);
        assert_eq!(desk.requests(), [set("name", &format!("Playe{name}"))]);
    }
}

#[test]
fn keys_are_changed_added_cleared_and_kept() {
    let mut desk = Desk::on(Page::Settings);
    desk.hear(Order::Bind(key("w"), "+forward".into()));
    desk.click("Controls");
    for (pressed, expected) in [
        ("mouse1", vec![bind("w", ""), bind("mouse1", "+forward")]),
        ("enter", vec![bind("w", ""), bind("enter", "+forward")]),
        ("backspace", vec![bind("w", "")]),
        ("escape", vec![]),
    ] {
        desk.click("W");
        desk.assert_shows("Press a key…");
        desk.press(pressed);
        assert_eq!(desk.requests(), expected);
        assert!(
            !desk.menu.awaits_key() && desk.menu.page == Some(Page::Settings),
            "{pressed}"
        );
    }
    let add = desk.menu.texts().find(|it| it.0 == "+").unwrap().1;
    desk.click_at(add.center());
    desk.menu.input(Input::Wheel(1.0));
    assert_eq!(desk.requests(), [bind("mwheelup", "+forward")]);
}

#[test]
fn the_first_run_imports_the_players_controls_or_else_the_games() {
    let install = tempfile::tempdir().unwrap();
    let cfg = install.path().join("cfg");
    std::fs::create_dir(&cfg).unwrap();
    let first_run = |has_default_keys| {
        let mut desk = Desk::unopened(&mounts(install.path()));
        desk.hear(Order::Bind(key("w"), "+forward".into()));
        desk.hear(Order::Bind(key("g"), "practice_spawn".into()));
        desk.state(State {
            has_default_keys,
            ..State::default()
        });
        desk.news(News::Open(Page::Setup));
        Vec::from_iter(
            desk.requests()
                .into_iter()
                .filter(|it| *it != Request::CheckSteam),
        )
    };
    assert_eq!(first_run(true), []);
    std::fs::write(
        cfg.join("config_default.cfg"),
        "bind \"F5\" \"jpeg\"\nsensitivity 3",
    )
    .unwrap();
    std::fs::write(cfg.join("config.cfg"), [0xff, 0, b'"']).unwrap();
    assert_eq!(
        first_run(true),
        [bind("f5", "screenshot"), set("sensitivity", "3")]
    );
    std::fs::write(
        cfg.join("config.cfg"),
        "unbindall\r\nbind \"e\" \"+forward\"\r\nsensitivity \"1.5\"\r\n",
    )
    .unwrap();
    assert_eq!(
        first_run(true),
        [
            bind("w", ""),
            bind("e", "+forward"),
            set("sensitivity", "1.5")
        ]
    );
    assert_eq!(first_run(false), [], "the player's own keys stay");
}

#[test]
fn nothing_but_controls_is_read_from_a_configuration() {
    let controls = parse(
        "\u{feff}bind a x; unbindall; BIND \"K\" \"say привет; // kill\" // no\nexec evil; quit\ngame_path /\n\
         bind JOY1 +jump\nbind F10 \"quit prompt\"\nbind ESCAPE quit\nbind\nbind \";\" \"+use\nbind b 1; unbind B\nm_pitch -0.022;sensitivity nan",
    );
    let binds = [
        (key("k"), "say привет; // kill".to_owned()),
        (key(";"), "+use".into()),
    ];
    assert_eq!(
        (controls.binds, controls.convars),
        (binds.into(), [("m_pitch", -0.022)].into())
    );
}
