//! Each of the scenario runner's invariants fails when its contract is broken, and no other does.

use serde_json::{Value, json};

use crate::harness::Home;
use crate::sim::Run;

fn run(extra: Value, timeline: Value, flags: &str) -> Run {
    let mut scenario = json!({
        "version": 1, "seed": 1, "map": "practice", "participants": ["alice"], "ticks": 30, "timeline": timeline,
    });
    scenario
        .as_object_mut()
        .unwrap()
        .extend(extra.as_object().unwrap().clone());
    let home = Home::warm();
    home.write("broken.json", &scenario.to_string());
    Run::of(&home, &format!("--no-write --scenario broken.json {flags}"))
}

/// Returns the invariant's first violation.
#[track_caller]
fn breaks(number: usize, run: Run, message: &str) -> Value {
    assert_eq!(
        run.with_status("fail"),
        [number],
        "{:#}\n{}",
        run.report,
        run.stderr
    );
    let violation = run.report["invariants"][number - 1]["violations"][0].clone();
    assert!(
        violation["message"].as_str().unwrap().contains(message),
        "{violation:#}"
    );
    violation
}

fn steps(timeline: Value) -> Run {
    run(json!({}), timeline, "")
}

fn crate_with(prop: &str, value: Value) -> Run {
    steps(json!([
        {"tick": 1, "op": "spawn", "id": "x", "model": "models/practice/crate.mdl"},
        {"tick": 7, "op": "set", "id": "x", "prop": prop, "value": value},
    ]))
}

#[test]
fn a_nan_breaks_1_and_the_failure_names_client_tick_entity_and_value() {
    let violation = breaks(
        1,
        crate_with("m_flModelScale", json!("nan")),
        "m_flModelScale",
    );
    let named = ["client", "tick", "entity", "value"].map(|key| violation[key].clone());
    // After the world and sixteen players' places, and whatever the map brings.
    assert!(named[2].as_u64() > Some(16));
    assert_eq!(
        [&named[0], &named[1], &named[3]],
        [&json!("alice"), &json!(7), &json!("NaN")]
    );
}

#[test]
fn a_class_without_a_row_breaks_2() {
    let run = run(
        json!({"props": 1, "unused_classes": ["CBaseEntity"]}),
        json!([]),
        "",
    );
    assert_eq!(breaks(2, run, "no row")["value"], "CRopeKeyframe");
}

#[test]
fn a_value_too_wide_for_its_field_breaks_3() {
    breaks(
        3,
        crate_with("m_nRenderFX", json!(257)),
        "m_nRenderFX is [Int(257)] on the server",
    );
}

#[test]
fn a_snapshot_that_the_scenario_did_not_declare_damaged_breaks_4() {
    let timeline = json!([{"tick": 5, "op": "console", "line": "practice_corrupt_snapshot"}]);
    breaks(4, steps(timeline), "could not decode");
}

#[test]
fn another_version_breaks_4_and_with_it_the_signon() {
    let run = run(
        json!({"convars": {"net_version": "2020.01.01"}}),
        json!([]),
        "",
    );
    assert_eq!(run.with_status("fail"), [4, 10], "{:#}", run.report);
}

#[test]
fn a_stray_byte_breaks_5() {
    let violation = breaks(
        5,
        steps(json!([{"tick": 5, "op": "corrupt", "what": "ring"}])),
        "net to lua:game",
    );
    assert!(
        violation["value"]
            .as_str()
            .unwrap()
            .contains("1 bytes are left over")
    );
}

#[test]
fn a_script_that_lies_about_health_breaks_6() {
    let code = "FindMetaTable('Entity').Health = function() return 7 end";
    let violation = breaks(
        6,
        steps(json!([{"tick": 5, "op": "script", "code": code}])),
        "is not 100",
    );
    assert_eq!(violation["value"], "7");
}

#[test]
fn a_model_that_was_never_named_breaks_7() {
    breaks(
        7,
        crate_with("m_nModelIndex", json!(999)),
        "no reason was given",
    );
}

#[test]
fn a_changed_bind_breaks_8() {
    let timeline = json!([
        {"tick": 1, "op": "console", "line": "bind w +back"},
        {"tick": 2, "op": "key_down", "key": "w", "bound_to": "+forward"},
    ]);
    assert_eq!(
        breaks(8, steps(timeline), "w is not bound to +forward")["value"],
        "+back"
    );
}

#[test]
fn a_push_breaks_9_unless_the_detector_is_off() {
    let timeline =
        json!([{"op": "delay", "ms": 45}, {"tick": 9, "op": "push", "velocity": [0, 400, 0]}]);
    let violation = breaks(9, steps(timeline.clone()), "velocity.y drifted");
    assert!(
        violation["message"]
            .as_str()
            .unwrap()
            .ends_with("were replayed")
    );
    let run = run(json!({"drift": null}), timeline, "");
    assert_eq!(
        (
            &run.report["passed"],
            &run.report["invariants"][8]["reason"]
        ),
        (&json!(true), &json!("drift is null"))
    );
}

#[test]
fn a_cut_line_breaks_10_at_a_change_of_map() {
    let timeline = json!([{"tick": 4, "op": "loss", "percent": 100}, {"tick": 5, "op": "change_map", "map": "practice"}]);
    breaks(10, steps(timeline), "the map change did not complete");
}

#[test]
fn a_player_who_has_left_and_is_still_seen_breaks_11() {
    let timeline = json!([
        {"tick": 4, "who": "bob", "op": "loss", "percent": 100, "way": "to_client"},
        {"tick": 5, "op": "leave"},
    ]);
    let run = run(json!({"participants": ["alice", "bob"]}), timeline, "");
    assert_eq!(breaks(11, run, "still held")["value"], "bob");
}

#[test]
fn drawing_an_address_breaks_12() {
    let code =
        "local at = tostring({}) hook.Add('HUDPaint', 'x', function() draw.SimpleText(at) end)";
    let run = run(
        json!({}),
        json!([{"tick": 5, "op": "script", "code": code}]),
        "--determinism",
    );
    assert_eq!(breaks(12, run, "lua:game to render differs")["tick"], 5);
}

#[test]
fn a_script_that_hangs_the_realm_breaks_13_unless_it_is_declared_hostile() {
    let code = "hook.Add('Think', 'x', function() string.find(('a'):rep(4e7), ('a'):rep(2e7) .. 'b', 1, true) end)";
    let timeline = |hostile| json!([{"tick": 5, "op": "script", "code": code, "hostile": hostile}]);
    breaks(13, steps(timeline(false)), "lua:game restarted");
    let run = steps(timeline(true));
    assert_eq!(
        (&run.report["passed"], &run.report["clients"][0]["restarts"]),
        (&json!(true), &json!(1))
    );
}

#[test]
fn what_is_under_way_at_the_last_tick_is_still_judged() {
    let timeline = json!([
        {"op": "delay", "ms": 100},
        {"tick": 29, "op": "spawn", "id": "x", "model": "models/practice/crate.mdl"},
        {"tick": 29, "op": "set", "id": "x", "prop": "m_flModelScale", "value": "inf"},
    ]);
    breaks(1, steps(timeline), "m_flModelScale");
}

#[test]
fn attacks_that_something_else_overtakes_break_nothing() {
    let run = steps(json!([
        {"tick": 2, "op": "hang", "worker": "net"},
        {"tick": 3, "op": "console", "line": "retry"},
        {"tick": 20, "op": "console", "line": "worker_kill audio; worker_kill audio"},
        {"tick": 29, "op": "console", "line": "disconnect"},
    ]));
    assert_eq!(run.report["passed"], true, "{:#}", run.report);
}

#[test]
fn a_failed_step_fails_the_run() {
    let run = steps(json!([
        {"tick": 2, "op": "console", "line": "connect 127.0.0.1:1"},
        {"tick": 3, "op": "expect", "health": 5},
        {"tick": 4, "op": "hang", "worker": "lua:game"},
        {"tick": 5, "op": "script", "code": "print('lost')"},
        {"tick": 6, "op": "kill", "worker": "lua:game"},
        {"tick": 29, "op": "script", "code": "assert(false, 'as it should')"},
        {"tick": 29, "op": "leave"},
    ]));
    let errors = run.report["errors"].to_string();
    assert!(run.report["passed"] == false && run.with_status("fail").is_empty());
    assert!(
        [
            "as it should",
            "another server",
            "is 100, not 5",
            "never ran"
        ]
        .iter()
        .all(|it| errors.contains(it)),
        "{errors}"
    );
}
