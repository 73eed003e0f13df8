//! The server browser's page.

use shm_protocol::browser::{Details, List, News, Player, Progress, Request, Row, State};
use shm_protocol::control::{Order, Report};
use shm_protocol::menu::{self, Page};

use super::Desk;

fn server(port: u16, name: &str, players: u8, ping_ms: u16) -> Row {
    let details = Details {
        map: format!("map {}", 9999 - port),
        gamemode: "Sandbox".into(),
        players,
        slots: 99,
        needs_password: name == "Locked",
        is_garrys_mod: true,
        ..Details::default()
    };
    Row {
        address: format!("127.0.0.1:{port}"),
        name: name.into(),
        state: State::Answered { details, ping_ms },
        ..Row::default()
    }
}

fn showing(rows: Vec<Row>) -> Desk {
    let mut desk = Desk::on(Page::Servers);
    desk.hear(Order::Browser(News::Rows(List::Favourites, rows)));
    desk.hear(Order::Browser(News::Progress(
        List::Favourites,
        Progress::default(),
    )));
    desk.reports();
    desk
}

fn three() -> Desk {
    let down = Row {
        state: State::Silent,
        ..server(4, "Down", 0, 0)
    };
    showing(vec![
        down,
        server(1, "alpha", 5, 30),
        server(2, "Locked", 9, 20),
        server(3, "Zed", 1, 100),
    ])
}

fn order(desk: &Desk) -> String {
    let names = desk
        .texts()
        .into_iter()
        .filter(|it| ["alpha", "Locked", "Zed", "Down"].contains(&&**it));
    Vec::from_iter(names).join(" ")
}

fn asked(request: Request) -> Vec<Report> {
    vec![Report::Browser(request)]
}

#[test]
fn a_list_is_asked_for_only_as_its_tab_opens() {
    let mut desk = Desk::new();
    for page in Page::ALL.into_iter().filter(|&it| it != Page::Servers) {
        desk.news(menu::News::Open(page));
    }
    assert!(
        !desk
            .reports()
            .iter()
            .any(|it| matches!(it, Report::Browser(_)))
    );
    desk.news(menu::News::Open(Page::Servers));
    assert_eq!(desk.reports(), asked(Request::Open(List::Favourites)));
    desk.click("Internet");
    assert_eq!(desk.reports(), asked(Request::Open(List::Internet)));
    desk.hear(Order::Browser(News::Rows(
        List::Favourites,
        vec![server(1, "alpha", 0, 0)],
    )));
    assert_eq!(order(&desk), "");

    let problem = Some("The internet list needs Steam: Steam is not running".into());
    desk.hear(Order::Browser(News::Progress(
        List::Internet,
        Progress {
            is_busy: false,
            problem,
        },
    )));
    desk.set("gmod_language", "ru");
    desk.assert_shows("нужен Steam: Steam не запущен");
}

#[test]
fn servers_are_sorted_and_searched() {
    let mut desk = three();
    assert_eq!(order(&desk), "Locked alpha Zed Down");
    for (heading, expected) in [
        ("Name", "alpha Down Locked Zed"),
        ("Name ▴", "Zed Locked Down alpha"),
        ("Map", "Zed Locked alpha Down"),
        ("Ping", "Locked alpha Zed Down"),
        ("Ping ▴", "Zed alpha Locked Down"),
    ] {
        desk.click(heading);
        assert_eq!(order(&desk), expected, "by {heading}");
    }
    desk.click("Search");
    desk.write("SAND 9998");
    assert_eq!(order(&desk), "alpha");
    desk.assert_shows("Servers: 1 of 4.");
}

#[test]
fn the_keyboard_reaches_any_of_thousands_and_joins_through_the_prompt() {
    let mut rows = Vec::from_iter((10..3000).map(|port| server(port, &format!("n{port}"), 1, 9)));
    rows.push(server(2, "Locked", 0, 9));
    let mut desk = showing(rows);
    assert!(desk.texts().len() < 200);
    desk.press("downarrow downarrow");
    assert_eq!(desk.focus(), "n100");
    // The selection stays on its server.
    desk.hear(Order::Browser(News::Rows(
        List::Favourites,
        vec![server(1, "alpha", 5, 9)],
    )));
    assert_eq!(desk.focus(), "n100");
    desk.press("end");
    assert_eq!(desk.focus(), "Locked");
    desk.reports();
    desk.press("enter");
    assert_eq!(desk.reports(), []);
    desk.write("a \"; b");
    desk.press("enter");
    let (address, password) = ("127.0.0.1:2".into(), "a \"; b".into());
    assert_eq!(
        desk.requests(),
        [menu::Request::Connect { address, password }]
    );
}

#[test]
fn a_selected_server_shows_its_players_as_text_and_becomes_a_favourite() {
    let (name, address) = ("<b>\"x\";\n\x1b\u{202e}{0}", String::from("127.0.0.1:1"));
    let (shown, mut desk) = (
        "<b>\"x\"; \u{fffd}\u{fffd}{0}",
        showing(vec![server(1, name, 1, 9)]),
    );
    desk.click(shown);
    assert_eq!(desk.reports(), asked(Request::Players(address.clone())));
    let player = Player {
        name: name.into(),
        score: 77,
        seconds: 125,
    };
    desk.hear(Order::Browser(News::Players(
        address.clone(),
        Some(vec![player]),
    )));
    desk.hear(Order::Browser(News::Players("127.0.0.1:2".into(), None)));
    assert_eq!(desk.texts().iter().filter(|it| *it == shown).count(), 3);
    desk.assert_shows("2 min");
    for control in ["Add to favourites", "☆"] {
        desk.click(control);
        assert_eq!(
            desk.reports(),
            asked(Request::Favourite(address.clone(), true))
        );
    }
    desk.hear(Order::Browser(News::Removed(List::Favourites, address)));
    desk.assert_shows("No favourites yet");

    desk.click("Address to add");
    desk.write("127.0.0.1;");
    desk.press("enter");
    desk.assert_shows("An address is");
    desk.press("backspace enter");
    assert_eq!(
        desk.reports(),
        asked(Request::Favourite("127.0.0.1:27015".into(), true))
    );
}

#[test]
fn a_double_click_joins() {
    let mut desk = three();
    let place = desk
        .menu
        .texts()
        .find(|it| it.0 == "Zed")
        .unwrap()
        .1
        .center();
    desk.menu.input(crate::Input::Pointer(place.into()));
    desk.press("mouse1 mouse1");
    let (address, password) = ("127.0.0.1:3".into(), String::new());
    let join = Report::Menu(menu::Request::Connect { address, password });
    assert_eq!(desk.reports().pop(), Some(join));
}

#[test]
fn an_emptied_table_hands_the_keyboard_to_the_search() {
    let mut desk = three();
    desk.press("downarrow");
    assert_eq!(desk.focus(), "Locked");
    desk.hear(Order::Browser(News::Emptied(List::Favourites)));
    assert_eq!(desk.focus(), "Search");
}
