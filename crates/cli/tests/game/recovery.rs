//! A death costs one worker, and the right party is blamed.

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::harness::*;

const PRACTICE: &str = "practice --headless --bots 2 --props 10";

fn only_one_was_replaced(before: &Value, after: &Value, victim: usize) {
    let kept: Vec<bool> = (0..4)
        .map(|at| pids(before)[at] == pids(after)[at])
        .collect();
    assert_eq!(
        kept,
        (0..4).map(|at| at != victim).collect::<Vec<_>>(),
        "{after:#}"
    );
}

fn each_worker_survives(blow: Signal, last_exit: &str) {
    let home = Home::new();
    let game = home.start(PRACTICE);
    for (victim, name) in WORKERS.into_iter().enumerate() {
        let before = game.until_at_rest();
        let joins = game.log().matches("joined the server").count();
        signal(pids(&before)[victim], blow);
        game.until("it is replaced", |status| {
            assert!(name == "net" || status["connected"] == true, "{status:#}");
            worker(status, name)["restarts"] == 1
        });
        let after = game.until_frames_flow();
        only_one_was_replaced(&before, &after, victim);
        assert!(!is_alive(pids(&before)[victim]));
        assert_eq!(worker(&after, name)["last_exit"], last_exit);
        assert_eq!(worker(&after, name)["safe_mode"], true);
        assert_eq!(
            (&after["quarantine"], &after["players"]),
            (&json!([]), &json!(3))
        );
        assert_eq!(
            game.log().matches("joined the server").count(),
            joins + usize::from(name == "net")
        );

        let rested = game.until_at_rest();
        let button = ["forward", "back"][victim % 2];
        game.ctl(&format!("+{button}"));
        let heard = number(&rested["audio"]["audible_blocks"]);
        game.until_moved(&rested, 40.0);
        game.until("steps are heard", |status| {
            number(&status["audio"]["audible_blocks"]) > heard
        });
        game.ctl(&format!("-{button}"));
    }
    game.ctl("screenshot after.png");
    assert_shows_a_world(&home.path("after.png"));
}

#[test]
fn each_worker_can_be_killed() {
    each_worker_survives(Signal::SIGKILL, "killed by SIGKILL");
}

#[test]
fn each_worker_can_be_stopped() {
    each_worker_survives(Signal::SIGSTOP, "missed heartbeat while stopped");
}

#[test]
fn the_player_can_kill_and_restart_a_worker() {
    let home = Home::new();
    let game = home.start(PRACTICE);
    game.ctl("worker_kill lua:game");
    let before = game.until("it is back", |status| {
        restarts(status)[1] == 1.0 && is_playing(status)
    });
    assert!(game.ctl("workers").contains("killed by SIGKILL"));
    game.ctl("worker_restart lua:game");
    let after = game.until_frames_flow();
    only_one_was_replaced(&before, &after, 1);
    assert_eq!(worker(&after, "lua:game")["safe_mode"], false);
    assert!(!home.run("ctl worker_restart nobody").status.success());
}

#[test]
fn killing_the_broker_leaves_nothing_behind() {
    let home = Home::new();
    let game = home.start(PRACTICE);
    let (status, broker) = (game.status(), game.broker.0.id());
    let server = status["practice"]["process"]["pid"].as_i64().unwrap();
    signal(pids(&status)[2], Signal::SIGSTOP);
    drop(game);
    for pid in pids(&status).into_iter().chain([server]) {
        eventually(|| (!is_alive(pid)).then_some(())).expect("the worker dies with the broker");
    }
    let names = || {
        let all = std::fs::read_dir("/dev/shm")
            .unwrap()
            .map(|entry| entry.unwrap().file_name());
        all.filter(|name| {
            name.to_string_lossy()
                .starts_with(&format!("gmod-rs-{broker}-"))
        })
        .count()
    };
    assert_eq!(names(), 0);

    // As if it had been killed while a segment still had its name.
    std::fs::write(format!("/dev/shm/gmod-rs-{broker}-0-0"), "").unwrap();
    home.start(PRACTICE);
    assert_eq!(names(), 0);
}

#[test]
fn a_corrupt_snapshot_costs_no_worker_and_no_connection() {
    let home = Home::new();
    let game = home.start(PRACTICE);
    let before = game.until_at_rest();
    game.ctl("practice_corrupt_snapshot");
    game.until_logged("full update");
    game.ctl("+forward");
    game.until_moved(&before, 100.0);
    game.ctl("-forward");
    let after = game.until_at_rest();
    assert_eq!(
        (pids(&before), &before["entities"]),
        (pids(&after), &after["entities"])
    );
    assert_eq!(game.log().matches("joined the server").count(), 1);
}

/// Plays with a script whose HUD hook runs `body`, and an honest script beside it.
fn with_hud_hook(body: &str) -> Value {
    let home = Home::new();
    let hook = format!("print('bad is loaded') hook.Add('HUDPaint', 'bad', function() {body} end)");
    home.write("addon/lua/autorun/client/bad.lua", &hook);
    home.write(
        "addon/lua/autorun/client/good.lua",
        "hook.Add('HUDPaint', 'good', function() surface.SetDrawColor(255, 0, 0) surface.DrawRect(100, 0, 100, 60) end)",
    );
    let arguments = format!("{PRACTICE} --addon addon +lua_watchdog_ms 300");
    let game = home.start(&arguments);
    game.until("the script is named", |status| {
        status["quarantine"].to_string().contains("bad.lua")
    });
    let status = game.until_frames_flow();
    assert_eq!(status["quarantine"].as_array().unwrap().len(), 1);
    assert!(status["lua"]["stopped"].to_string().contains("bad.lua"));
    assert_eq!(game.log().matches("joined the server").count(), 1);
    game.ctl("screenshot hud.png");
    assert!(share_of_pixels(&home.path("hud.png"), |pixel| pixel == [255, 0, 0]) > 0.02);
    drop(game);

    let game = home.start(&arguments);
    assert_eq!(restarts(&game.until_frames_flow()), [0.0; 4]);
    assert!(
        !game.log().contains("bad is loaded"),
        "it is skipped on the next launch"
    );
    game.ctl("quarantine_clear; retry");
    game.until_logged("bad is loaded");
    status
}

#[test]
fn an_endless_hud_hook_is_stopped_in_place() {
    assert_eq!(restarts(&with_hud_hook("while true do end")), [0.0; 4]);
}

#[test]
fn a_hook_that_cannot_be_interrupted_costs_only_the_realm() {
    let status = with_hud_hook("string.find(('a'):rep(4e7), ('a'):rep(2e7) .. 'b', 1, true)");
    assert_eq!(restarts(&status), [0.0, 1.0, 0.0, 0.0]);
    let realm = worker(&status, "lua:game");
    assert_eq!(
        (&realm["last_exit"], &realm["safe_mode"]),
        (&json!("missed heartbeat"), &json!(true))
    );
}

#[test]
fn repeated_crashes_step_the_realm_down() {
    let home = Home::new();
    home.write(
        "addon/lua/autorun/client/hello.lua",
        "print('hello from the addon')",
    );
    let game = home.start(&format!("{PRACTICE} --addon addon"));
    for (crash, mode) in ["safe", "safe", "reduced", "reduced", "minimal"]
        .into_iter()
        .enumerate()
    {
        signal(pids(&game.status())[1], Signal::SIGABRT);
        game.until("it is replaced", |status| {
            worker(status, "lua:game")["restarts"] == crash + 1
        });
        let status = game.until_frames_flow();
        assert_eq!(worker(&status, "lua:game")["mode"], mode);
        assert_eq!(status["lua"]["files_loaded"] == 0, mode == "minimal");
    }
    assert_eq!(game.log().matches("hello from the addon").count(), 3);
}
