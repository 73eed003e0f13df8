//! The scripts in `tests/glua`, `tests/library` and `tests/chaos`, run as `lua run` would. Each
//! prints `ok`, unless it is to be stopped.

use super::lua_files::{files_below, tests_folder};
use super::*;

/// With the start of the reason.
const STOPPED: [(&str, &str); 5] = [
    ("chaos/jit_loop.lua", "ran for more than 1500 ms"),
    ("chaos/memory_growth.lua", "used up the 32 MiB"),
    ("chaos/pattern_backtracking.lua", "ran for more than"),
    ("chaos/pcall_swallowed_loop.lua", "ran for more than"),
    ("chaos/string_doubling.lua", "used up the 32 MiB"),
];
/// It logs an error first, and has a test of its own in drawing.rs.
pub(super) const LEFT_OPEN: &str = "chaos/render_state_left_open.lua";
const FRAME_LIMIT: u32 = 400;

#[test]
fn sound_scripts_print_ok() {
    let (root, wanted) = (
        tests_folder(),
        std::env::var("LUA_TEST").unwrap_or_default(),
    );
    let folders = ["glua", "library", "chaos"].into_iter();
    for path in folders.flat_map(|folder| files_below(&root.join(folder))) {
        let name = path.strip_prefix(&root).unwrap().to_str().unwrap();
        let is_stopped = STOPPED.iter().any(|(stopped, _)| *stopped == name);
        if is_stopped || name == LEFT_OPEN || !name.contains(&wanted) {
            continue;
        }
        let (mut realm, mut lines) = (Realm::run(name), output());
        for _ in 0..FRAME_LIMIT {
            if !lines.is_empty() {
                break;
            }
            realm.hud();
            lines = output();
        }
        assert_eq!(lines, ["ok"], "{name}");
        assert_eq!(realm.scripts.verdict(), Ok(()));
    }
}

#[test]
fn runaway_scripts_are_stopped_by_name_and_the_hud_goes_on() {
    for (name, reason) in STOPPED {
        let mut realm = Realm::run(name);
        let verdict = realm.scripts.verdict().unwrap_err();
        let expected = format!("{name} was stopped: it {reason}");
        assert!(verdict.starts_with(&expected), "{verdict}");
        assert!(realm.shows("100"), "{name}");
        realm.command(&[
            "lua_run_cl",
            "print(ChaosHoard, collectgarbage('count') < 8192)",
        ]);
        assert_eq!(output(), ["nil\ttrue"], "{name}");
    }
}
