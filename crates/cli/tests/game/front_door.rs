//! The menu in a real window under Xvfb, worked with synthetic keys and clicks.

use std::fs;

use protocol::message::SignonState;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::*;
use crate::servers::{Cue, Fault, Script};
use crate::window::Display;

/// A player with a display, whose game has no Steam helper beside it.
struct Player {
    display: Display,
    home: Home,
    folder: TempDir,
}

impl Player {
    fn new() -> Self {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        fs::hard_link(PROGRAM, folder.path().join("gmod-rs")).unwrap();
        let (display, home) = (Display::new(), Home::warm());
        Self {
            display,
            home,
            folder,
        }
    }

    /// Returns once the menu shows this page.
    fn launch(&self, page: &str) -> Game<'_> {
        let program = self.folder.path().join("gmod-rs");
        // No page has to scroll, so the focus moves only by a key.
        let arguments = "--size 480x300 +menu_scale 0.5 +fps_max 10 +r_preset classic";
        let mut command = self.home.command_of(&program, arguments);
        command.env("DISPLAY", &self.display.name);
        let game = self.home.launch(command);
        on(&game, page);
        self.on_window("windowfocus --sync");
        game
    }

    fn on_window(&self, action: &str) {
        let search = ["search", "--sync", "--onlyvisible", "--name", "Source RS"];
        self.display
            .xdotool(&Vec::from_iter(search.into_iter().chain(action.split(' '))));
    }

    fn press(&self, keys: &str) {
        self.display
            .xdotool(&Vec::from_iter(["key"].into_iter().chain(keys.split(' '))));
    }

    /// Replaces the text of the field that has the keyboard.
    fn enter(&self, text: &str) {
        self.press("ctrl+a");
        self.display.xdotool(&["type", text]);
        self.press("Return");
    }

    /// Presses Tab until a control with this text has the keyboard.
    #[track_caller]
    fn tab_to(&self, game: &Game<'_>, text: &str) -> Value {
        let mut status = game.status();
        for _ in 0..80 {
            if status["menu"]["focus"] == text {
                return status;
            }
            self.press("Tab");
            status = game.until("the focus moves", |now| {
                now["menu"]["focus_at"] != status["menu"]["focus_at"]
            });
        }
        panic!("no control says {text:?}");
    }
}

#[track_caller]
fn on(game: &Game<'_>, page: &str) -> Value {
    game.until(&format!("the menu is on {page}"), |status| {
        status["menu"]["page"] == page
    })
}

#[track_caller]
fn focused(game: &Game<'_>, text: &str) -> Value {
    game.until(&format!("{text:?} has the keyboard"), |status| {
        status["menu"]["focus"] == text
    })
}

#[test]
fn the_menu_leads_into_a_server_and_back() {
    let player = Player::new();
    let (_host, address) = player
        .home
        .host("--bots 0 --props 0 --constraints 0 --password a\";quit");
    let game = player.launch("setup");
    game.until("Steam has been looked for", |status| {
        status["steam"]["problem"].is_string()
    });
    player.press("Return Down Down Down Return");
    player.enter(&address);
    focused(&game, "If the server has one");
    player.enter("a\";quit");
    game.until("the game is on", |status| {
        is_playing(status) && status["menu"].is_null()
    });
    // By its answer the window has heard that the loading screen is gone, where Escape would leave.
    game.ctl("screenshot joined.png");

    // The console keeps its key, over the menu too, and scripts are told of both.
    let scripts_see = |expected: &str| {
        let mark = game.log().len();
        game.until(&format!("scripts see {expected}"), |_| {
            game.ctl("lua_run_cl print('seen', gui.IsGameUIVisible(), gui.IsConsoleVisible())");
            game.log()[mark..].contains(&format!("seen\t{expected}"))
        })
    };
    player.press("Escape");
    focused(&game, "Resume");
    scripts_see("true\tfalse");
    player.press("grave");
    scripts_see("true\ttrue");
    player.press("Escape Escape");
    scripts_see("false\tfalse");
    player.press("Escape Down");
    let place = &focused(&game, "Disconnect")["menu"]["focus_at"];
    player.on_window(&format!(
        "mousemove --window %1 {} {} click 1",
        place[0], place[1]
    ));
    assert!(focused(&game, "Practice")["server"].is_null());

    let kicker = Script::at(Cue::Signon(SignonState::New), Fault::Refuse("<b>\"; quit")).serve();
    player.press("Down Down Down Return");
    player.enter(&kicker.address.to_string());
    let status = focused(&game, "Close");
    assert!(
        status["connection"]
            .as_str()
            .unwrap()
            .ends_with("<b>\"; quit")
    );
    assert!(
        kicker
            .heard
            .lock()
            .unwrap()
            .connects
            .iter()
            .all(|it| it.password.is_empty())
    );
    player.press("Return");
    assert!(focused(&game, "Practice")["server"].is_null());
    assert!(
        !game.log().contains("refused the system call"),
        "{}",
        game.log()
    );
}

#[test]
fn a_chosen_install_its_keys_and_a_setting_survive_a_relaunch() {
    let player = Player::new();
    let home = &player.home;
    for folder in ["gmod", "home/data"] {
        let info = "GameInfo { FileSystem { SearchPaths { game+mod |gameinfo_path|. } } }";
        home.write(&format!("{folder}/garrysmod/gameinfo.txt"), info);
    }
    home.write(
        "gmod/garrysmod/cfg/config.cfg",
        "bind \"k\" \"+jump\"\nsensitivity \"1.5\"\nquit\n",
    );
    home.write("gmod/garrysmod/maps/gm_mine.bsp", "");
    let blamed = |hash: &str| json!({"scope": "local", "sha256": hash.repeat(32), "name": hash, "reason": "hung"});
    let quarantine = json!({"version": 1, "entries": [blamed("0a"), blamed("0b")]});
    home.write("home/cfg/quarantine.json", &quarantine.to_string());

    let mut game = player.launch("setup");
    let first_window = pids(&player.tab_to(&game, "The folder that holds garrysmod"))[2];
    player.enter("~/home/data");
    game.until_logged("the folder that was chosen is not an install");
    player.enter("~/gmod");
    game.until("the window reopens", |status| {
        let is_another = worker(status, "render")["pid"] != first_window && !is_alive(first_window);
        is_another && status["menu"]["page"] == "setup"
    });
    player.on_window("windowfocus --sync");
    player.press("Return Down Down Down Down Down Return Tab Return");
    focused(&game, "Display");
    player.tab_to(&game, "90°");
    player.press("End Left");
    game.until("it applies", |_| {
        game.ctl("fov_desired").contains("= \"119\"")
    });

    player.press("Escape Down Return");
    on(&game, "workers");
    player.tab_to(&game, "Restart");
    player.press("Return");
    game.until("net restarts", |status| restarts(status)[0] == 1.0);
    player.tab_to(&game, "Undo");
    player.press("Return");
    game.until("the newest is released", |status| {
        status["quarantine"] == json!(["0a"])
    });
    player.press("Escape Down Down Return");
    assert!(
        eventually(|| game.broker.0.try_wait().unwrap())
            .unwrap()
            .success()
    );

    let game = player.launch("home");
    let settings = game.ctl("fov_desired; sensitivity; bind k; bind space");
    for expected in [
        "= \"119\"",
        "= \"1.5\"",
        "bind k \"+jump\"",
        "bind space \"\"",
    ] {
        assert!(settings.contains(expected), "{settings}");
    }
    player.press("Down Return");
    on(&game, "maps");
    player.tab_to(&game, "gm_mine");
    player.press("Return");
    // The file is empty.
    focused(&game, "Close");
}

#[test]
fn where_nobody_could_choose_the_practice_game_runs() {
    let player = Player::new();
    let mut command = player
        .home
        .command("--frames 1 --report report.json +r_preset classic");
    assert!(
        command
            .env("DISPLAY", &player.display.name)
            .output()
            .unwrap()
            .status
            .success()
    );
    let report: Value =
        serde_json::from_slice(&fs::read(player.home.path("report.json")).unwrap()).unwrap();
    assert_eq!(
        (&report["map"], &report["menu"]),
        (&json!("practice"), &Value::Null)
    );
}
