//! The server browser, through the console and through the window. `browser_lan` is always set to
//! loopback before the LAN list opens.

use std::fs;

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::harness::*;
use crate::listed::{Listed, PLAYERS, ask, names};
use crate::servers::Script;
use crate::steam::Install;
use crate::window::Display;

fn saved(home: &Home, list: &str) -> Value {
    let file = fs::read(home.path(&format!("home/cfg/{list}.json")));
    serde_json::from_slice(&file.unwrap()).unwrap()
}

#[test]
fn each_list_is_asked_only_once_it_is_opened() {
    let (install, played) = (Install::new(), Script::SOUND.serve());
    let home = &install.home;
    let [favourite, past, near, far] = ["favourite", "past", "near", "far"].map(Listed::named);
    let other_game = Listed::of_game("tf", "other");
    let babbler = Listed::answering(|_| b"\xff\xff\xff\xffI\x11cut short".into());
    let history = json!({"version": 1, "servers": [{"address": past.address, "joined": 5}]});
    home.write("home/cfg/history.json", &history.to_string());
    home.write("home/cfg/favourites.json", "{\"version\":");
    let lan = format!("browser_lan \"{} {}\"", near.address, other_game.address);
    home.write("home/cfg/autoexec.cfg", &lan);
    // It is joined at another port than it is asked at.
    home.write(
        "steam/servers",
        &format!("{} {}", played.address, far.address.port()),
    );

    let game = install.join(played.address);
    game.ctl(&format!(
        "browser_add {0}; browser_add {0}; browser_add {1}",
        favourite.address, babbler.address
    ));
    assert_eq!(
        saved(home, "favourites")["servers"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    assert!(home.path("home/cfg/favourites.unread-1.json").exists());
    let asked = || [&favourite, &past, &near, &far].map(|server| server.queries() > 0);
    assert_eq!(asked(), [false; 4]);

    let list = ask(home, "browser_list favourites", |it| {
        names(it) == ["favourite"]
    });
    assert_eq!(asked(), [true, false, false, false]);
    let (up, down) = (&list["servers"][0], &list["servers"][1]);
    assert_eq!(
        [&up["map"], &up["gamemode"]],
        ["gm_favourite", "favourite mode"]
    );
    assert!(up["players"] == PLAYERS && up["favourite"] == true && up["ping_ms"].is_u64());
    assert!(down["address"] == json!(babbler.address) && down["answered"] == false);
    assert_eq!(saved(home, "favourites")["servers"][0]["name"], "favourite");

    let list = ask(home, "browser_list history GM_P", |it| {
        names(it) == ["past"]
    });
    assert_eq!(list["servers"][0]["joined"], 5);
    assert_eq!(
        game.ctl("browser_list history no such words"),
        "history: 0 listed\n"
    );
    assert_eq!(asked(), [true, true, false, false]);

    ask(home, "browser_list lan", |it| {
        names(it) == ["near"] && other_game.queries() > 2
    });
    assert!(install.calls().is_empty() && far.queries() == 0);
    let list = ask(home, "browser_list internet", |it| names(it) == ["far"]);
    assert_eq!(list["servers"][0]["address"], json!(played.address));

    let players = ask(
        home,
        &format!("browser_players {}", played.address),
        Value::is_array,
    );
    assert_eq!(players.as_array().unwrap().len(), usize::from(PLAYERS));
    assert_eq!(
        players[0],
        json!({"name": "199 far", "score": 199, "seconds": 90})
    );

    game.ctl(&format!(
        "browser_remove {}; browser_clear_history",
        babbler.address
    ));
    assert_eq!(
        saved(home, "favourites")["servers"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    assert_eq!(saved(home, "history")["servers"], json!([]));
    for (line, error) in [
        ("browser_add \"a;quit\"", "is not HOST or HOST:PORT"),
        ("browser_remove 127.0.0.1:1", "is not a favourite"),
        ("browser_list friends", "the lists are"),
        ("browser_lan 127.0.0.1; browser_list lan", "not IP:PORT"),
    ] {
        let output = home.command("ctl").arg(line).output().unwrap();
        assert!(
            !output.status.success() && text(&output.stderr).contains(error),
            "{line}"
        );
    }
}

#[test]
fn replies_are_read_by_a_confined_process_that_has_no_network_and_can_be_lost() {
    let (install, played) = (Install::with_helper(None), Script::SOUND.serve());
    let (home, server) = (&install.home, Listed::named("up"));
    let game = install.join(played.address);
    game.ctl(&format!("browser_add {}", server.address));
    let reader = || {
        let list = ask(home, "browser_list favourites", |it| names(it) == ["up"]);
        list["reader_pid"].as_i64()
    };
    // It leaves some seconds after the last reply, so on a slow machine it may have gone.
    let (pid, state, descriptors) = eventually(|| {
        let pid = reader()?;
        let entries = fs::read_dir(format!("/proc/{pid}/fd")).ok()?.flatten();
        let targets = Vec::from_iter(entries.flat_map(|it| fs::read_link(it.path())));
        let state = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
        let pid_now = nix::unistd::Pid::from_raw(pid as i32);
        nix::sys::signal::kill(pid_now, Signal::SIGKILL).ok()?;
        (!state.contains("State:\tZ") && targets.len() >= 4).then_some((pid, state, targets))
    })
    .unwrap();
    for line in ["NoNewPrivs:\t1", "Seccomp:\t2", "CapPrm:\t0000000000000000"] {
        assert!(state.contains(line), "{state}");
    }
    let mut held = Vec::from_iter(descriptors.iter().filter(|it| !it.ends_with("null")));
    held.dedup();
    assert_eq!(held.len(), 1, "only the broker's line: {held:?}");
    assert_ne!(reader(), Some(pid));

    let list = ask(home, "browser_list internet", |it| {
        it["problem"].is_string()
    });
    assert!(list["problem"].as_str().unwrap().contains("needs Steam"));
}

#[test]
fn the_window_finds_a_server_and_joins_it_with_a_password() {
    const NAME: &str = "<b>Locked\"; quit";
    let (display, home) = (Display::of_size("430x240"), Home::warm());
    let (_host, address) = home.host_named(NAME, "--password s3;\"c --bots 1 --props 0");
    let other = Listed::named("other");
    let mut command = home.command("--size 430x240 +menu_welcomed 1 +fps_max 10 +r_preset classic");
    command.args(["+browser_lan", &format!("{address} {}", other.address)]);
    command.env("DISPLAY", &display.name);
    let game = home.launch(command);
    let menu = |key: &str, value: &str| {
        game.until(&format!("the menu's {key} is {value}"), |it| {
            it["menu"][key] == value
        })
    };
    let press = |label: &str| {
        let mut shown = game.status()["menu"].clone();
        for _ in 0..100 {
            if shown["focus"] == label {
                return display.xdotool(&["key", "Return"]);
            }
            display.xdotool(&["key", "Tab"]);
            shown = game.until("the focus moves", |it| it["menu"] != shown)["menu"].clone();
        }
        panic!("Tab never leads to {label}");
    };
    menu("page", "home");
    let focus = "search --sync --onlyvisible --name Source windowfocus --sync";
    display.xdotool(&Vec::from_iter(focus.split(' ')));
    press("Servers");
    menu("focus", "Search");
    display.xdotool(&["type", "locked"]);
    menu("focus", "locked");
    assert_eq!(other.queries(), 0);
    press("LAN");
    game.until("the network is searched", |_| other.queries() > 0);
    // The window shows the same list, which is now sure to be whole.
    ask(&home, "browser_list lan", |it| names(it) == [NAME, "other"]);
    press(NAME);
    menu("page", "connect");
    display.xdotool(&["type", "s3;\"c"]);
    display.xdotool(&["key", "Return"]);
    let status = game.until("it has joined", |it| {
        it["connected"] == true && it["menu"].is_null()
    });
    assert_eq!(status["server"], address);

    let history = saved(&home, "history");
    let visit = &history["servers"][0];
    assert!(visit["address"] == address && visit["name"] == NAME && visit["joined"].is_u64());
    let config = eventually(|| fs::read_to_string(home.path("home/cfg/config.cfg")).ok()).unwrap();
    assert!(
        ![history.to_string(), config, game.log()]
            .concat()
            .contains("s3;")
    );
}
