//! Isolated addons and chips, each in a process of its own.

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::harness::*;

/// Compiling shaders beside so many realms can take a busy machine a long time.
const PATIENT: &str = "+r_preset classic +fps_max 15 +worker_timeout_ms 30000";
const GREEN: [u8; 3] = [0, 255, 0];
const BLUE: [u8; 3] = [0, 0, 255];

/// The names and process ids of the realms besides the game's.
fn guests(status: &Value) -> Vec<(String, i64)> {
    let all = status["workers"].as_array().unwrap().iter();
    let all = all.filter(|it| it["kind"] == "lua" && it["name"] != "lua:game");
    let running = all.filter(|it| it["state"] == "running");
    let named = |it: &Value| {
        (
            it["name"].as_str().unwrap().into(),
            it["pid"].as_i64().unwrap(),
        )
    };
    running.map(named).collect()
}

/// Waits for the isolated HUD's half of the picture to have a colour or not, beside the other addon's.
#[track_caller]
fn until_shown(game: &Game, home: &Home, color: [u8; 3], is_shown: bool) {
    game.until(&format!("{color:?} is shown: {is_shown}"), |_| {
        game.ctl("screenshot now.png");
        let picture = image::open(home.path("now.png")).unwrap().into_rgb8();
        let at = |x| picture.get_pixel(x, 75).0;
        [at(2), at(150)].map(|it| it == color) == [is_shown; 2] && at(317) == BLUE
    });
}

/// Asks until the addon that stays in the game realm gives this answer.
#[track_caller]
fn until_other_sees(game: &Game, word: &str, answer: &str) {
    game.until(&format!("{word}: the other addon sees {answer}"), |_| {
        game.ctl(&format!("other_report {word}"));
        game.log().contains(&format!("other sees {word}\t{answer}"))
    });
}

#[test]
fn an_isolated_addon_is_composited_and_takes_only_itself_down() {
    const HUD: &str = "lua:addon:hud";
    let home = Home::warm();
    home.write("hud/lua/autorun/a_hud.lua", include_str!("realms/hud.lua"));
    home.write(
        "other/lua/autorun/other.lua",
        include_str!("realms/other.lua"),
    );
    home.write("served/autorun/empty.lua", "");
    let (_host, address) =
        home.host("--bots 2 --props 0 --lua served --net-echo echo --global motto=onward");
    let connect = format!("connect {address} --headless --addon hud --addon other {PATIENT}");
    let game = home.start(&connect);
    until_shown(&game, &home, GREEN, true);
    until_other_sees(&game, "shared", "true\ttrue");

    game.ctl("addon_isolate HUD");
    let before = game.until("it has a realm", |it| {
        is_playing(it) && guests(it).len() == 1
    });
    assert!(game.ctl("workers").contains(HUD));
    until_other_sees(&game, "isolated", "nil\ttrue");
    until_shown(&game, &home, GREEN, true);
    game.ctl("test_hud_report");
    game.until_logged("hud sees\t3\tnil\tnil\tonward");
    game.until_logged("echoed by way of the game realm");
    assert!(home.path("home/realms/v1/addons/hud/data/hud.txt").exists());
    assert!(!home.path("home/data/hud.txt").exists());
    game.ctl("test_hud_green 99");
    until_shown(&game, &home, [0, 99, 0], true);
    game.ctl("test_hud_green 255; worker_restart render");
    until_shown(&game, &home, GREEN, true);

    let pid = guests(&before)[0].1;
    signal(pid, Signal::SIGKILL);
    game.until("it is replaced", |it| {
        guests(it).first().is_some_and(|it| it.1 != pid)
    });
    until_shown(&game, &home, GREEN, true);

    // Its drawing and its answers go, and nothing else does.
    game.ctl("lua_watchdog_ms 500; worker_timeout_ms 4000; test_hud_hang");
    until_other_sees(&game, "hung", "nil\tfalse");
    game.until_logged("The lua:addon:hud worker (missed heartbeat) restarts in safe mode");
    game.ctl("worker_timeout_ms 30000");
    game.until("it runs again", |it| guests(it).len() == 1);
    until_shown(&game, &home, GREEN, false);
    let after = game.status();
    assert_eq!(
        after["quarantine"],
        json!(["lua/autorun/a_hud.lua (addon \"hud\")"])
    );
    assert_eq!(worker(&after, HUD)["safe_mode"], true);
    assert_eq!(
        worker(&after, "lua:game")["pid"],
        worker(&before, "lua:game")["pid"]
    );
    assert_eq!(after["lua"]["errors"], json!([]));

    game.ctl("quarantine_clear");
    drop(game);
    let game = home.start(&connect);
    let status = game.until("the choice has lasted", |it| guests(it).len() == 1);
    assert_eq!(status["isolated_addons"], json!(["hud"]));
    game.ctl("addon_rejoin hud");
    game.until("its realm is gone", |it| {
        is_playing(it) && guests(it).is_empty()
    });
    until_other_sees(&game, "rejoined", "true\ttrue");
}

#[test]
fn a_hostile_chip_costs_only_its_owner() {
    const FAULTS: [&str; 7] = [
        "loop", "pattern", "memory", "draws", "targets", "meshes", "search",
    ];
    let home = Home::warm();
    home.write("host/lua/autorun/host.lua", include_str!("realms/host.lua"));
    let play = &format!(
        "practice --bots 8 --props 0 --constraints 0 --headless --addon host {PATIENT} \
         +lua_watchdog_ms 500 +lua_memory_limit_mb 256 +r_script_memory_mb 64"
    );
    let game = home.start(play);
    let until_beating = |word: &str, count: usize| {
        game.ctl(&format!("beats {word} {count}"));
        game.until_logged(&format!("all beat {word}"));
    };
    game.ctl("setang 0 0");
    (1..=8).for_each(|bot| drop(game.ctl(&format!("chip {bot} screen"))));
    until_beating("at_first", 8);
    let first = game.status();
    assert_eq!(guests(&first).len(), 8);

    // The game's nearer wall hides half of the screens, and its further one none.
    game.ctl("screenshot screens.png");
    let picture = image::open(home.path("screens.png")).unwrap().into_rgb8();
    let is_red = |[red, green, blue]: [u8; 3]| red > 150 && green < 60 && blue < 60;
    let row = Vec::from_iter((0..320).map(|x| is_red(picture.get_pixel(x, 80).0)));
    let edges = |part: &[bool]| part.windows(2).filter(|it| it == &[false, true]).count();
    assert_eq!([edges(&row[..158]), edges(&row[162..])], [4, 0]);

    for (bot, fault) in (1..).zip(FAULTS) {
        let before = guests(&game.status());
        if fault == "search" {
            game.ctl("worker_timeout_ms 4000");
        }
        game.ctl(&format!("chip {bot} {fault}"));
        game.until_logged(&format!("halted {fault}: is quarantined"));
        game.ctl("worker_timeout_ms 30000");
        // Even its owner's other chip goes on.
        until_beating(fault, 8);
        let status = game.status();
        let named = status["quarantine"][bot - 1].as_str().unwrap();
        assert!(
            named.starts_with(&format!("{fault} (a chip of ")),
            "{named}"
        );
        let replaced = guests(&status)
            .into_iter()
            .filter(|it| !before.contains(it));
        assert_eq!(replaced.count(), usize::from(fault == "search"), "{fault}");
    }
    let before = guests(&game.status());
    signal(before[7].1, Signal::SIGKILL);
    game.until("it is replaced", |it| {
        guests(it).len() == 8 && guests(it) != before
    });
    until_beating("killed", 8);
    let last = game.status();
    assert_eq!(guests(&last)[..7], before[..7]);
    assert_eq!(last["quarantine"].as_array().unwrap().len(), FAULTS.len());
    assert_eq!(
        (pids(&last), &last["connected"]),
        (pids(&first), &json!(true))
    );

    let until_running = |count| game.until("so many run", |it| guests(it).len() == count);
    game.ctl("lua_chip_realms 3");
    until_running(3);
    game.until_frames_flow();
    game.ctl("owners");
    game.until("five are paused", |_| {
        game.log().matches("chips   paused").count() == 5
    });
    game.ctl("lua_chip_realms 1");
    drop(game);

    let game = home.start(play);
    game.ctl("chip 2 loop; chip 2 screen");
    game.until_logged("halted loop: is quarantined");
    let owner = guests(&game.until("the other chip runs", |it| guests(it).len() == 1))
        .remove(0)
        .0;
    let name = owner.rsplit(':').next().unwrap().replace('_', " ");
    game.ctl("lend");
    game.until_logged("change 2, drawn: false");
    game.ctl(&format!("owner_block {name}"));
    game.until_logged("change 3, drawn: true");
    game.until("the owner is blocked", |it| guests(it).is_empty());
    game.ctl(&format!("owner_allow {name}"));
    game.until("the owner is allowed", |it| guests(it).len() == 1);
}

#[test]
fn starfalls_chips_run_in_their_owners_realms() {
    let (Some(install), Some(starfall)) =
        (corpus::public("garrysmod"), corpus::public("StarfallEx"))
    else {
        return;
    };
    let home = Home::warm();
    let chip = |body| format!("--@client\n{body}");
    let red = "hook.add('render', '', function() render.setColor(Color(255, 0, 0)) render.drawRect(0, 0, 512, 512) end)";
    let slow = "hook.add('think', '', function() local t = timer.systime() while timer.systime() < t + 0.1 do end end)";
    home.write("own/starfall/red.txt", &chip(red));
    home.write("own/starfall/slow.txt", &chip(slow));
    home.write(
        "own/starfall/flood.txt",
        &chip("for n = 1, 20 do render.createRenderTarget('t' .. n) end"),
    );
    let play = format!("practice --bots 2 --props 0 --headless --addon own +lua_http 0 {PATIENT}");
    let mut command = home.command(&play);
    command
        .arg("--game")
        .arg(install)
        .arg("--addon")
        .arg(starfall);
    let game = home.start_command(command);
    game.ctl("setang 0 0; r_script_memory_mb 256");
    game.until_frames_flow();
    game.ctl("practice_chip red.txt owner=17; practice_chip slow.txt owner=18 screen=none");
    game.until_logged("'slow.txt' owned by");
    game.until_logged("CPU usage exceeded");
    game.ctl("practice_chip flood.txt owner=18 screen=none");
    let status = game.until("a chip is quarantined", |it| it["quarantine"] != json!([]));
    assert!(
        status["quarantine"][0]
            .as_str()
            .unwrap()
            .starts_with("flood.txt (a chip of")
    );
    game.until("the first chip's screen shows", |_| {
        game.ctl("screenshot now.png");
        let is_red = |[red, green, blue]: [u8; 3]| red > 150 && green < 60 && blue < 60;
        share_of_pixels(&home.path("now.png"), is_red) > 0.05
    });
    assert_eq!(worker(&game.status(), "lua:game")["restarts"], 0);
}
