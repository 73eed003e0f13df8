//! `gmod-rs sim`: its command line, the scenarios that ship, and recording.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::harness::*;

pub const SCENARIOS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scenarios");

pub struct Run {
    pub report: Value,
    pub stderr: String,
}

impl Run {
    /// The exit status must be the verdict.
    #[track_caller]
    pub fn of(home: &Home, arguments: &str) -> Self {
        Self::with_environment(home, arguments, &[])
    }

    #[track_caller]
    fn with_environment(home: &Home, arguments: &str, variables: &[(&str, &str)]) -> Self {
        let mut command = home.command(&format!("sim --json {arguments} +r_preset classic"));
        let output = command.envs(variables.iter().copied()).output().unwrap();
        let stderr = text(&output.stderr);
        let report: Value = serde_json::from_slice(&output.stdout).expect(&stderr);
        assert_eq!(
            output.status.code(),
            Some(i32::from(report["passed"] != true)),
            "{stderr}"
        );
        Self { report, stderr }
    }

    /// The numbers of the invariants that have this status.
    pub fn with_status(&self, status: &str) -> Vec<usize> {
        let invariants = self.report["invariants"].as_array().unwrap();
        (1..=invariants.len())
            .filter(|number| invariants[number - 1]["status"] == status)
            .collect()
    }

    #[track_caller]
    pub fn passed(self) -> Self {
        assert_eq!(
            self.report["passed"], true,
            "{:#}\n{}",
            self.report, self.stderr
        );
        self
    }

    fn notices(&self) -> Vec<&str> {
        self.stderr
            .lines()
            .filter_map(|line| line.strip_prefix("notice: "))
            .collect()
    }
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

#[test]
fn the_smoke_scenario_checks_all_but_determinism_and_writes_its_report() {
    let home = Home::warm();
    let run = Run::of(&home, "--out out --screenshot last.png").passed();
    assert_eq!(
        (run.with_status("skip"), run.with_status("pass").len()),
        (vec![12], 12)
    );
    assert_eq!(
        run.report["invariants"][11]["reason"],
        "it needs --determinism"
    );
    assert!(run.notices().is_empty(), "{}", run.stderr);
    assert_eq!(read_json(&home.path("out/report.json")), run.report);
    assert!(
        fs::read_to_string(home.path("out/report.md"))
            .unwrap()
            .starts_with("# PASS")
    );
    assert_shows_a_world(&home.path("last.png"));

    let scene = &read_json(&home.path("out/scene-299.json"))["clients"];
    assert!(scene["guest"].is_null());
    let entities = scene["player"]["entities"].as_array().unwrap();
    let players: Vec<_> = entities
        .iter()
        .filter(|it| it["class"] == "CGMOD_Player")
        .collect();
    assert_eq!(
        (players.len(), &players[0]["culled"]),
        (3, &json!("OwnPlayer"))
    );
    assert_eq!(players[0]["props"]["m_iHealth"], 75);
    assert!(players[1]["instance"]["origin"].is_array());
}

#[test]
fn on_other_content_the_smoke_scenario_takes_its_map_model_and_key() {
    let Some(corpus) = corpus::path("") else {
        return;
    };
    let home = Home::warm();
    home.write(
        "game/cfg/config_default.cfg",
        "bind \"UPARROW\" \"+forward\"\r\n",
    );
    fs::create_dir(home.path("game/maps")).unwrap();
    let map = corpus.join("bsp/neotokyo/maps/ntre_shooting_tut.bsp");
    fs::copy(map, home.path("game/maps/range.bsp")).unwrap();
    let models = corpus.join("mdl/wire");
    let flags = "--no-write --out out --frames 3 --game game";
    let run = Run::of(&home, &format!("{flags} --addon {}", models.display())).passed();
    assert_eq!(
        (&run.report["map"], run.with_status("skip")),
        (&json!("range"), vec![2, 9, 12])
    );
    assert!(
        run.stderr.contains("the key uparrow") && !run.stderr.contains("the model models/practice")
    );
    let subjects = run
        .notices()
        .into_iter()
        .map(|it| it.split([':', '(']).next().unwrap());
    let expected = [
        "--frames has no effect",
        "--out has no effect",
        "invariant 2 ",
        "invariant 9 ",
    ];
    assert_eq!(subjects.collect::<Vec<_>>(), expected);
    assert!(!home.path("out").exists() && !home.path("sim-report").exists());
}

#[test]
fn all_that_is_missing_is_listed_before_anything_runs() {
    let home = Home::warm();
    let scenario = json!({
        "version": 1, "map": "nowhere", "participants": ["a"], "unused_classes": "all",
        "convars": {"fov_desired": "wide", "sandbox_allow_render": "execve"},
        "content": {"maps/practice.bsp": "0".repeat(64), "sound/absent.wav": null},
        "timeline": [{"op": "spawn", "id": "x", "model": "models/none.mdl"}, {"op": "script", "file": "no.lua"}],
    });
    home.write(
        "bad.json",
        &format!("\u{feff}{scenario:#}").replace('\n', "\r\n"),
    );
    let output = home.run("sim --scenario bad.json");
    let stderr = text(&output.stderr);
    assert_eq!(output.status.code(), Some(1));
    for part in [
        "seed: this field is missing",
        "ticks: this field is missing",
        "unused_classes: \"all\"",
        "the map nowhere",
        "the model models/none.mdl",
        "the script no.lua",
        "maps/practice.bsp: the mounted one differs",
        "the file sound/absent.wav",
        "fov_desired takes a number",
        "may not set sandbox_allow_render",
    ] {
        assert!(stderr.contains(part), "{part}:\n{stderr}");
    }
    assert!(!home.path("sim-report").exists());
}

#[test]
fn every_scenario_in_the_folder_passes_and_repeats_itself() {
    let home = Home::warm();
    let files: Vec<_> = fs::read_dir(SCENARIOS)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|it| it == "json"))
        .collect();
    assert!(files.iter().any(|file| file.ends_with("crowd.json")));
    for file in files {
        let run = Run::of(
            &home,
            &format!("--determinism --no-write --scenario {}", file.display()),
        )
        .passed();
        assert!(run.with_status("pass").contains(&12));
    }
}

#[test]
fn prediction_holds_on_a_real_map_at_150_ms_and_5_percent_loss() {
    let Some(map) = corpus::path("bsp/packed/maps/gg_purplemania.bsp") else {
        return;
    };
    let mut timeline = vec![
        json!({"op": "delay", "ms": 75}),
        json!({"op": "loss", "percent": 5}),
        json!({"tick": 0, "op": "key_down", "key": "w"}),
    ];
    for (leg, key) in (0..12).zip(["shift", "space", "a", "ctrl"].into_iter().cycle()) {
        timeline.extend([
            json!({"tick": leg * 40, "op": "aim", "pitch": 0, "yaw": leg * 77 % 360 - 180}),
            json!({"tick": leg * 40 + 5, "op": "key_down", "key": key}),
            json!({"tick": leg * 40 + 35, "op": "key_up", "key": key}),
        ]);
    }
    let scenario = json!({
        "version": 1, "seed": 3, "map": map, "participants": ["alice"], "ticks": 500, "size": [160, 90],
        "drift": {"position": 0.04, "velocity": 0.1}, "convars": {"fps_max": "10"}, "timeline": timeline,
    });
    let home = Home::warm();
    home.write("lag.json", &scenario.to_string());
    let run = Run::of(&home, "--no-write --scenario lag.json").passed();
    let drift = &run.report["invariants"][8];
    assert!(number(&drift["checks"]) > 300.0, "{drift:#}");
}

#[test]
fn workers_also_recover_in_real_time() {
    let arguments =
        format!("--free --determinism --no-write --scenario {SCENARIOS}/dying-workers.json");
    let run = Run::of(&Home::warm(), &arguments).passed();
    assert_eq!(run.report["mode"], "free");
    assert!(
        run.notices()
            .iter()
            .any(|notice| notice.starts_with("--determinism has no effect"))
    );
    assert!(run.with_status("skip").contains(&12) && run.with_status("pass").contains(&13));
}

#[test]
fn memory_stays_flat_over_ten_times_the_ticks() {
    let home = Home::warm();
    let mut scenario = read_json(&Path::new(SCENARIOS).join("crowd.json"));
    scenario["ticks"] = 9000.into();
    home.write("long.json", &scenario.to_string());
    // What the driver takes for its first pictures differs by 35 MiB between equal runs, so a run is
    // compared with itself. With threads of its own, lavapipe would also hold more whenever they lag.
    let inline = [("LP_NUM_THREADS", "0")];
    let run = Run::with_environment(&home, "--no-write --scenario long.json", &inline).passed();
    let peaks = |label: &str| -> Vec<(&str, f64)> {
        let line = run.stderr.lines().find_map(|it| it.split_once(label));
        let peaks = line
            .unwrap()
            .1
            .split(", ")
            .map(|it| it.split_once(' ').unwrap());
        peaks
            .map(|(name, size)| (name, size.parse().unwrap()))
            .collect()
    };
    let [short, long] = ["peak MiB at tick 900: ", "peak memory in MiB: "].map(peaks);
    assert_eq!((short.len(), long.len()), (6, 6));
    for ((name, short), (_, long)) in short.iter().zip(&long) {
        assert!(
            *long <= short * 1.05 + 1.0,
            "{name} grew from {short} to {long} MiB"
        );
    }
}

#[test]
fn a_recorded_game_replays_to_the_same_state() {
    let home = Home::warm();
    let game =
        home.start("practice --headless --bots 3 --props 8 +r_preset classic +alias fly noclip");
    game.ctl("scenario_record walk");
    let start = game.until("the server has the player", |status| {
        on_server(status).is_some()
    });
    game.ctl("+forward; status; +left; +jump");
    let walked = game.until_moved(&start, 40.0);
    game.ctl("-left; setang -30 40; fly");
    game.until_moved(&walked, 300.0);
    game.ctl("fly; -forward; -jump");
    let end = game.until_at_rest();
    for mistake in ["ctl typo", "ctl scenario_stop stderr/under_a_file"] {
        assert!(!home.run(mistake).status.success());
    }
    assert!(game.ctl("scenario_stop").starts_with("wrote"));
    drop(game);

    let scenario = read_json(&home.path("walk.json"));
    let expectation = scenario["timeline"].as_array().unwrap().last().unwrap();
    assert_eq!(
        (
            &scenario["seed"],
            expectation["bots"].as_array().unwrap().len()
        ),
        (&json!(1), 3)
    );
    let run = Run::of(&home, "--no-write --scenario walk.json").passed();
    assert_eq!(run.report["expectations"], 1);
    let (replayed, played) = (
        vector(&run.report["clients"][0]["position"]),
        on_server(&end),
    );
    assert!((0..3).all(|axis| (replayed.unwrap()[axis] - played.unwrap()[axis]).abs() < 0.01));

    // Another seed gives the bots other ways.
    let output = home.run("sim --no-write --scenario walk.json --seed 2");
    assert!(text(&output.stdout).contains("expect: bot 1 is at") && !output.status.success());
}
