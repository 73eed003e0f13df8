//! What a server or another player says stays text, wherever it is shown or kept.

use std::fs;

use protocol::message::SignonState::Full;
use serde_json::Value;
use tier::text::is_active;

use crate::harness::*;
use crate::listed::{Listed, ask, names};
use crate::servers::{Cue, Fault, Script};

/// If any of it were run as a command, `sensitivity` would change.
const HOSTILE: &str = "<b>\"; sensitivity 9;\nsensitivity 9\r\x1b[2J\x07\u{9b}\u{202e}%s";
const AS_A_NAME: &str = "<b>\"; sensitivity 9; sensitivity 9 [2J %s";
/// A script that saves its server's name.
const KEEPER: &str = r#"CreateClientConVar("last_server", "")
RunConsoleCommand("last_server", GetHostName())
RunConsoleCommand("say", GetHostName())
print("welcome to " .. GetHostName())"#;

#[track_caller]
fn assert_inert(text: &str) {
    assert!(
        !text.contains(|it| is_active(it) && it != '\n' && it != '\t'),
        "{text:?}"
    );
}

fn read(home: &Home, path: &str) -> String {
    text(&fs::read(home.path(path)).unwrap())
}

#[test]
fn names_and_chat_stay_text_in_the_console_the_log_and_the_saved_files() {
    let (home, listed) = (Home::warm(), Listed::named(HOSTILE));
    let heckler = Script::at(Cue::Signon(Full), Fault::Heckle(HOSTILE)).serve();
    home.write("addon/lua/autorun/client/keeper.lua", KEEPER);
    let (_host, address) = home.host_named(HOSTILE, "--bots 0 --props 0");
    let command = format!(
        "connect {address} --headless --addon addon --size 64x64 +fps_max 10 +r_preset classic"
    );
    let game = home.start(&command);
    game.until_logged("Player: <b>'; sensitivity 9; sensitivity 9");
    game.until_logged("welcome to <b>\"; sensitivity 9;\n");

    game.ctl(&format!("browser_add; browser_add {}", listed.address));
    let list = ask(&home, "browser_list favourites", |it| {
        names(it) == [AS_A_NAME; 2]
    });
    assert_eq!(list["servers"][0]["map"], format!("gm_{AS_A_NAME}"));
    let players = ask(
        &home,
        &format!("browser_players {}", listed.address),
        Value::is_array,
    );
    assert_eq!(players[0]["name"], format!("199 {AS_A_NAME}"));
    let table = game.ctl("browser_list favourites");
    assert_eq!(table.lines().count(), 4, "{table}");

    game.ctl(&format!("connect {}", heckler.address));
    let status = game.until("it is kicked", |it| {
        it["connection"]
            .as_str()
            .is_some_and(|it| it.contains("kicked"))
    });
    assert!(
        status["connection"].as_str().unwrap().contains("\x1b[2J"),
        "JSON keeps the value"
    );
    game.until_logged(
        "said <b>\"; sensitivity 9; sensitivity 9 \u{fffd}[2J\u{fffd}\u{fffd}\u{fffd}%s\n",
    );
    game.until_logged("printed <b>");
    let summary = game.ctl("status");
    assert!(!summary.contains("\nsensitivity"), "{summary}");
    let json = text(&home.run("ctl status --json").stdout);
    [table, summary, json, game.log()]
        .iter()
        .for_each(|it| assert_inert(it));
    let saved_name = || broker::saved_value(&home.path("home/cfg"), "last_server");
    game.until("the name is saved", |_| saved_name().is_some());
    for file in [
        "cfg/config.cfg",
        "cfg/favourites.json",
        "cfg/history.json",
        "logs/gmod-rs.log",
    ] {
        let content = read(&home, &format!("home/{file}"));
        assert_inert(&content);
        assert!(
            !content.contains("\nsensitivity"),
            "{file} has a forged line:\n{content}"
        );
    }

    // As the next launch would.
    game.ctl("exec config.cfg");
    assert!(game.ctl("sensitivity").starts_with("sensitivity = \"3\""));
    assert_eq!(saved_name().unwrap(), HOSTILE.replace(is_active, " "));
}
