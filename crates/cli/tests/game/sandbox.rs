//! The game's own sandbox, played through the real workers. These need `GMOD_RS_PUBLIC`.

use serde_json::json;

use crate::harness::*;
use crate::sim::{Run, SCENARIOS};
use crate::window::Display;

const CRATE: &str = "models/practice/crate.mdl";

#[test]
fn a_player_spawns_welds_and_undoes() {
    let Some(install) = corpus::public("garrysmod") else {
        return;
    };
    let scenario = format!("--scenario {SCENARIOS}/public/building.json");
    let arguments = format!(
        "--no-write --size 1024x640 {scenario} --game {}",
        install.display()
    );
    let run = Run::of(&Home::warm(), &arguments).passed();
    assert!(!run.stderr.contains("not implemented"), "{}", run.stderr);
}

#[test]
fn the_spawn_menu_answers_to_a_real_mouse_and_keyboard() {
    let Some(install) = corpus::public("garrysmod") else {
        return;
    };
    let (display, home) = (Display::of_size("800x480"), Home::warm());
    let mut command = home.command("practice --size 800x480 --bots 0 --props 0 --game");
    command
        .arg(install)
        .args(["+r_preset", "classic", "+fps_max", "20"]);
    command.env("DISPLAY", &display.name);
    let game = home.start_command(command);
    display.focus(&game);
    let until_lua = |condition: &str| {
        let mark = game.log().len();
        game.until(condition, |_| {
            game.ctl(&format!("lua_run_cl print('it is', not not ({condition}))"));
            game.log()[mark..].contains("it is\ttrue")
        });
    };

    display.xdotool(&["keydown", "q"]);
    until_lua("g_SpawnMenu:IsVisible()");
    game.until_frames_flow();
    // The search field, which keeps the menu open.
    display.xdotool(&["mousemove", "80", "68", "click", "1"]);
    until_lua("vgui.GetKeyboardFocus()");
    display.xdotool(&["keyup", "q"]);
    game.until_frames_flow();
    display.xdotool(&["key", "ctrl+a", "c", "r", "a", "t", "e", "Return"]);
    until_lua("g_SpawnMenu.SearchPropPanel:GetCount() > 1");
    game.until_frames_flow();
    game.ctl(&format!("vgui_point {CRATE}"));
    game.until_frames_flow();
    display.xdotool(&["click", "1"]);
    until_lua("#undo.GetTable() == 1");

    let lua = &game.status()["lua"];
    for list in ["errors", "missing_api", "stopped"] {
        assert_eq!(lua[list], json!([]), "{list}");
    }
}
