//! Eight wearers, of whom one at a time puts on a hostile outfit.

use serde_json::{Value, json};

use super::{PLAY, part, site, with_pac3, write_outfit};
use crate::harness::*;

const WEARERS: usize = 8;
const FIRST_BOT: usize = 17;

/// An outfit's one part, and what it is stopped for.
type Fault = (Value, &'static str);

fn hat(settings: Value, children: &[Value]) -> Value {
    part("model2", "hat", settings, children)
}

fn faults(url: &impl Fn(&str) -> String) -> Vec<Fault> {
    const BALL: &str = "models/practice/ball.mdl";
    let sized = |expression| {
        let proxy = json!({"VariableName": "Size", "Expression": expression});
        hat(json!({"Model": BALL}), &[part("proxy", "knot", proxy, &[])])
    };
    let painted = hat(json!({"Model": BALL, "Material": url("giant.png")}), &[]);
    let broken = hat(json!({"Model": url("broken.zip")}), &[]);
    let pattern = sized("('a'):rep(99):find(('a*'):rep(20) .. 'b')");
    let search = sized("('a'):rep(4e6):Split(('a'):rep(2e6) .. 'b')");
    vec![
        (painted, "brought 16 MB at once"),
        (broken, "brought a damaged model"),
        (pattern, "ran for more than"),
        (search, "began a search"),
        (sized("#('a'):rep(2e9)"), "used up the"),
    ]
}

/// Waits until `owners` has each wearer's outfit drawn in the last frame, except the one that is stopped.
#[track_caller]
fn until_drawn(game: &Game, names: &[&str], stopped: Option<&str>) {
    let start = game.log().len();
    game.until(&format!("all are drawn but {stopped:?}"), |_| {
        game.ctl("owners");
        let log = game.log();
        names.iter().all(|&name| {
            let lead = format!("{name:20} outfit  ");
            let row = log[start..]
                .lines()
                .rev()
                .find_map(|it| it.split_once(&lead));
            row.is_some_and(|(_, row)| match stopped == Some(name) {
                true => row.starts_with("stopped") && row.contains(" 0 triangles"),
                false => row.starts_with("running") && !row.contains(" 0 triangles"),
            })
        })
    });
}

/// `wear` is the command that takes a player and a file.
fn play(home: &Home, mounts: &str, wear: &str, url: &impl Fn(&str) -> String, faults: &[Fault]) {
    let honest = json!({"Model": url("whole.zip"), "Material": url("small.png")});
    write_outfit(home, "honest", &[hat(honest.clone(), &[])]);
    let sink = part("model2", "sink", json!({"Model": url("endless.zip")}), &[]);
    write_outfit(home, "flood", &[hat(honest, &[]), sink]);
    for (number, (part, _)) in faults.iter().enumerate() {
        write_outfit(home, &format!("fault{number}"), std::slice::from_ref(part));
    }
    home.write("addon/lua/autorun/watcher.lua", include_str!("dressed.lua"));
    let start = || {
        let game = home.start(&format!("{PLAY} --bots {WEARERS} {mounts}"));
        game.ctl("pac_draw_distance 0; outfit_max_ms 1000");
        game.ctl("outfit_max_texture_mb 8; outfit_max_download_mb 2");
        game
    };
    let dress = |game: &Game, wearer: usize, name: &str| {
        game.ctl(&format!("{wear} {} {name}.json", FIRST_BOT + wearer));
    };

    let mut game = start();
    (0..WEARERS).for_each(|wearer| dress(&game, wearer, "honest"));
    game.until_logged("all are dressed");
    let first = game.status();
    let log = game.log();
    let names = log
        .lines()
        .find_map(|it| it.split_once("all are dressed: "));
    let names = Vec::from_iter(names.unwrap().1.split(", "));
    assert_eq!(names.len(), WEARERS);
    until_drawn(&game, &names, None);

    for (wearer, (_, deed)) in faults.iter().enumerate() {
        dress(&game, wearer, &format!("fault{wearer}"));
        let status = game.until(deed, |it| it["quarantine"][wearer].is_string());
        let culprit = format!("the outfit of {}", names[wearer]);
        assert_eq!(status["quarantine"][wearer], culprit, "{}", game.log());
        game.until(&format!("{culprit} {deed}"), |_| {
            (game.log().lines()).any(|it| it.contains(&culprit) && it.contains(deed))
        });
        until_drawn(&game, &names, Some(names[wearer]));
        // It is the outfit that is quarantined, and not its wearer.
        dress(&game, wearer, "honest");
        until_drawn(&game, &names, None);
    }

    // A download without end is cut off at the wearer's budget, and the rest of the outfit stays.
    dress(&game, WEARERS - 1, "flood");
    let name = names[WEARERS - 1];
    game.until_logged(&format!(
        "{name} is simplified: it is over outfit_max_download_mb"
    ));
    until_drawn(&game, &names, None);
    let log = game.log();
    let row = (log.lines()).rfind(|it| it.contains(name) && it.ends_with("MB downloaded"));
    let megabytes: f64 = row.unwrap().rsplit(' ').nth(2).unwrap().parse().unwrap();
    assert!((2.0..2.2).contains(&megabytes), "{row:?}");

    let last = game.status();
    assert_eq!(last["quarantine"].as_array().unwrap().len(), faults.len());
    assert_eq!((pids(&last), restarts(&last)), (pids(&first), [0.0; 4]));
    assert_eq!(last["connected"], true);
    assert_eq!(last["lua"]["errors"], json!([]));
    game.ctl("quit");
    assert!(game.broker.0.wait().unwrap().success());

    // Whoever wears them next.
    let game = start();
    dress(&game, 0, "honest");
    for number in 0..faults.len() {
        dress(&game, number + 1, &format!("fault{number}"));
        game.until_logged(&format!("outfit of {} is quarantined", names[number + 1]));
    }
    until_drawn(&game, &names[..2], Some(names[1]));
    assert_eq!(game.status()["quarantine"], last["quarantine"]);
}

#[test]
fn a_hostile_outfit_costs_only_its_wearer() {
    let (home, url) = (Home::warm(), site::serve());
    home.write("addon/lua/autorun/host.lua", include_str!("host.lua"));
    let flags = "+lua_watchdog_ms 500";
    play(&home, flags, "test_outfit", &url, &faults(&url));
}

#[test]
fn a_hostile_pac3_outfit_costs_only_its_wearer() {
    let Some(pac3) = with_pac3() else { return };
    let (home, url) = (Home::warm(), site::serve());
    let mut faults = faults(&url);
    let giant = json!({"basetexture": url("giant.png")});
    let broken = hat(json!({"Model": url("broken.obj")}), &[]);
    faults.push((part("material_3d", "paint", giant, &[]), "brought 16 MB"));
    faults.push((broken, "brought a damaged model"));
    play(&home, &pac3, "practice_outfit", &url, &faults);
}
