//! The game and its Steam helper, across their real process boundary.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use nix::sys::signal::Signal;
use protocol::message::SignonState::Full;
use serde_json::Value;
use tempfile::TempDir;

use crate::downloads::{MAP, Maker, shows_errors};
use crate::harness::{Game, Home, PROGRAM, eventually, is_alive, signal, text};
use crate::joining::{assert_stops, doctor, practice_map};
use crate::nginx::write;
use crate::servers::{Cue, Fault, SERVER_ID, Script};
use crate::stand_in::{self, PERSONA, PLAYER_ID, TICKET};

/// The game in a folder of its own, where a helper of the test's choosing lies beside it.
pub struct Install {
    pub home: Home,
    folder: TempDir,
}

impl Install {
    pub fn with_helper(script: Option<&str>) -> Self {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        fs::hard_link(PROGRAM, folder.path().join("gmod-rs")).unwrap();
        if let Some(script) = script {
            let helper = folder.path().join("gmod-rs-steam");
            fs::write(&helper, format!("#!/bin/sh\n{script}\n")).unwrap();
            fs::set_permissions(helper, fs::Permissions::from_mode(0o755)).unwrap();
        }
        let home = Home::warm();
        home.write("steam/calls", "");
        Self { home, folder }
    }

    /// Its helper is this program, running the one test that can become the stand-in.
    pub fn new() -> Self {
        let (variable, program) = (stand_in::VARIABLE, std::env::current_exe().unwrap());
        let test = "steam::a_ticket_is_bound_to_the_server_and_lives_as_long_as_its_connection";
        let script = format!("{variable}=$HOME/steam exec {program:?} --exact {test}");
        Self::with_helper(Some(&script))
    }

    pub fn command(&self, arguments: &str) -> Command {
        let program = self.folder.path().join("gmod-rs");
        self.home.command_of(&program, arguments)
    }

    pub fn join(&self, address: impl std::fmt::Display) -> Game<'_> {
        let game = self
            .home
            .launch(self.command(&format!("net connect {address}")));
        game.until("it has joined", |status| status["connected"] == true);
        game
    }

    fn examine(&self, script: Script, convars: &str) -> Value {
        let server = script.serve();
        let arguments = format!("net doctor {} {convars}", server.address);
        doctor(self.command(&arguments), &self.home)
    }

    pub fn calls(&self) -> Vec<String> {
        let calls = fs::read_to_string(self.home.path("steam/calls")).unwrap();
        calls.lines().map(String::from).collect()
    }
}

fn logged_on(script: Script) -> Script {
    Script {
        steam_id: SERVER_ID,
        ..script
    }
}

fn issue(number: u32) -> String {
    format!("ticket {number} for Some({SERVER_ID})")
}

#[test]
fn a_ticket_is_bound_to_the_server_and_lives_as_long_as_its_connection() {
    stand_in::serve_if_asked();
    let (install, server) = (Install::new(), logged_on(Script::SOUND).serve());
    let mut game = install.join(server.address);
    assert_eq!(install.calls(), [issue(1)]);
    assert_eq!(game.status()["steam"]["ticket"], "bound");
    {
        let heard = server.heard.lock().unwrap();
        let (connect, introduction) = (&heard.connects[0], &heard.introductions[0]);
        assert_eq!(text(&connect.ticket), format!("{TICKET}1"));
        assert_eq!((connect.steam_id, &*connect.name), (PLAYER_ID, PERSONA));
        assert_eq!(
            (introduction.friends_id, &*introduction.friends_name),
            (12345, PERSONA)
        );
    }

    let mut expected = install.calls();
    for (command, calls) in [
        ("worker_kill net", &["cancel 1", &issue(2)][..]),
        ("disconnect", &["cancel 2"]),
        (
            "steam_identity none; name Kim; retry",
            &["ticket 3 for None"],
        ),
    ] {
        game.ctl(command);
        expected.extend(calls.iter().map(|&call| call.into()));
        game.until(command, |status| {
            install.calls() == expected && status["connected"] == (command != "disconnect")
        });
    }
    assert_eq!(
        server.heard.lock().unwrap().connects.last().unwrap().name,
        "Kim"
    );
    game.ctl("quit");
    assert!(game.broker.0.wait().unwrap().success());
    assert_eq!(install.calls()[expected.len()..], ["cancel 3"]);
}

#[test]
fn a_late_kick_gets_its_ranked_causes_and_the_file_has_no_ticket() {
    let install = Install::new();
    let kick = Script::at(Cue::Signon(Full), Fault::Refuse("Client dropped by server"));
    let report = install.examine(logged_on(kick), "");
    assert_stops(&report, ["stay", "steam", "+steam_identity none"]);
    assert_eq!(install.calls(), [issue(1), "cancel 1".into()]);
    let file = text(&fs::read(report["file"].as_str().unwrap()).unwrap());
    assert!(file.contains("2026.04.29\0") && !file.contains(TICKET));
}

#[test]
fn a_server_cannot_collect_tickets() {
    let install = Install::new();
    let report = install.examine(logged_on(Script::at(Cue::Connect, Fault::NewIds)), "");
    assert_stops(&report, ["steam", "steam", "Start Steam"]);
    let verbs: Vec<_> = install
        .calls()
        .iter()
        .map(|call| call[..8].to_owned())
        .collect();
    assert_eq!(
        verbs,
        [
            "ticket 1", "cancel 1", "ticket 2", "cancel 2", "ticket 3", "cancel 3"
        ]
    );
}

#[test]
fn a_helper_that_is_absent_or_broken_is_named_and_survived() {
    let closed = Install::new();
    closed.home.write("steam/closed", "");
    let broken = |script| Install::with_helper(Some(script));
    let refusal = logged_on(Script::at(Cue::Connect, Fault::Refuse("BadSteamKey")));
    for (install, convars, cause) in [
        (closed, "", "Steam is not running"),
        (Install::with_helper(None), "", "gmod-rs-steam is missing"),
        (
            broken("echo no libsteam_api.so; exit 127"),
            "",
            "127; it last said: no libsteam_api.so",
        ),
        (
            broken("echo garbage >&0; exec /bin/sleep 600"),
            "",
            "sent a malformed message",
        ),
        (
            broken("exec /bin/sleep 600"),
            "+steam_timeout 1",
            "stopped answering",
        ),
    ] {
        let report = install.examine(refusal, convars);
        assert_stops(&report, ["connect", "steam", "Start Steam"]);
        let step = &report["steps"][4];
        assert!(
            step["status"] == "warning" && step["detail"].to_string().contains(cause),
            "{step}"
        );
    }
}

#[test]
fn the_game_outlives_the_helper_and_the_next_join_starts_another() {
    let (install, server) = (Install::new(), logged_on(Script::SOUND).serve());
    let game = install.join(server.address);
    let helper = |status: &Value| status["steam"]["pid"].as_i64();
    signal(helper(&game.status()).unwrap(), Signal::SIGKILL);
    game.until_logged("The Steam ticket is lost");
    assert_eq!(game.status()["connected"], true);
    game.ctl("retry");
    let again = |status: &Value| status["connected"] == true && helper(status).is_some();
    let second = helper(&game.until("it has joined again", again)).unwrap();
    drop(game);
    eventually(|| (!is_alive(second)).then_some(())).expect("the helper dies with the game");
}

#[test]
fn a_workshop_map_holds_the_join_and_300_other_items_follow_it() {
    const MAP: u64 = 1200;
    const GONE: u64 = 1100;
    let (install, ids) = (Install::new(), 1000..=1300);
    let home = &install.home;
    let folder = home.path(&format!("steam/items/{MAP}"));
    for place in [folder.join("maps"), home.path("game/maps")] {
        fs::create_dir_all(&place).unwrap();
        fs::write(place.join("gm_rare.bsp"), practice_map()).unwrap();
    }
    for id in ids.clone().filter(|id| ![MAP, GONE].contains(id)) {
        let archive = fixtures::archive::gma(&[(&format!("materials/{id}.vmt"), "a {}")]);
        home.write(&format!("steam/items/{id}/item.gma"), "");
        fs::write(home.path(&format!("steam/items/{id}/item.gma")), archive).unwrap();
    }
    let listed: String = ids.map(|id| format!(" --downloadable {id}.gma")).collect();
    let (_host, address) = home.host(&format!(
        "--game game --map gm_rare --bots 0 --props 0{listed}"
    ));

    let game = install.join(&address);
    let tally = |status: &Value| {
        ["done", "failed", "total"].map(|key| status["downloads"]["workshop"][key].as_u64())
    };
    let spawned = game.until("it has spawned, and items are on their way", |status| {
        status["position"].is_array()
            && status["downloads"]["workshop"]["bytes"].as_u64() >= Some(8 * 500)
    });
    assert_eq!(tally(&spawned), [1, 0, 301].map(Some));
    assert!(!game.log().contains("could not be had"), "{}", game.log());
    let calls = install.calls();
    assert_eq!(calls[0], format!("download {MAP}, one of 1"));
    assert_eq!(calls[8..], ["download 1007, one of 8"]);

    home.write("steam/go", "");
    let is_complete = |status: &Value| tally(status) == [300, 1, 301].map(Some);
    game.until("all items have ended", is_complete);
    game.until_logged(&format!(
        "Workshop item {GONE} is left out: a file was not found"
    ));
    game.ctl("disconnect");
    // What the last visit spent would pass this, and keep the missing item from being asked for.
    game.ctl("steam_workshop_limit_mb 0");
    game.ctl("retry");
    game.until("they are mounted again", |status| {
        status["connected"] == true && is_complete(status)
    });
    assert_eq!(
        install.calls()[301..],
        [format!("download {GONE}, one of 1")]
    );
}

#[test]
fn a_workshop_item_has_the_map_when_the_players_copy_differs() {
    let install = Install::new();
    let home = &install.home;
    let theirs = Maker::new(home).map();
    write(&home.path("own").join(MAP), practice_map());
    write(&home.path("server").join(MAP), &theirs);
    write(&home.path("steam/items/7").join(MAP), &theirs);
    let (_host, address) =
        home.host("--game server --map yard --bots 0 --props 0 --downloadable 7.gma");
    let game = home.start_command(install.command(&format!(
        "connect {address} --game own --headless +r_preset classic +fps_max 15"
    )));
    // Only the server's version names bricks that nobody has.
    game.until_logged("download/brick");
    game.until("that version shows", |_| shows_errors(&game, home));
    assert!(!game.log().contains("could not be had"), "{}", game.log());
}
