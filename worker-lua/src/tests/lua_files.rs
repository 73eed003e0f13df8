//! The tests written in Lua, under `tests/api`. `LUA_TEST` picks those whose path has a text.
//!
//! Leading lines such as `-- with: game` choose the setting: `game` or `both` for the game's own Lua,
//! `practice` for its map, `server` to join it, and `addon FOLDER` or `public CHECKOUT` for more.
//! `echo NAME…` has the server pool those net messages, and send them back.
//! `lag` has commands reach it 150 ms late.

use std::path::PathBuf;

use super::stage::{Setting, Stage};
use super::*;

const FRAME_LIMIT: u32 = 20_000;

pub(super) fn tests_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests")
}

/// In order, at any depth.
pub(super) fn files_below(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let inside = |path: PathBuf| match path.is_dir() {
        true => files_below(&path),
        false => vec![path],
    };
    paths.into_iter().flat_map(inside).collect()
}

/// Each setting in which a test is to run, of those that can be had.
fn settings(path: &Path, source: &str) -> Vec<Setting> {
    let (mut setting, mut games) = (Setting::default(), vec![false]);
    let header = source.lines().take_while(|line| line.starts_with("--"));
    for wish in header.filter_map(|line| line.strip_prefix("-- with:")) {
        match wish.split_whitespace().collect::<Vec<_>>()[..] {
            ["game"] => games = vec![true],
            ["both"] => games = vec![false, true],
            ["practice"] => setting.has_map = true,
            ["server"] => (setting.has_map, setting.has_server) = (true, true),
            ["echo", ref names @ ..] => setting.echoed.extend(names.iter().map(|&it| it.into())),
            ["lag"] => setting.lag = 10,
            ["addon", name] => setting.addons.push(path.with_file_name(name)),
            ["public", name] => match corpus::public(name) {
                Some(checkout) => setting.addons.push(checkout),
                None => return Vec::new(),
            },
            _ => panic!("{}: what is \"with:{wish}\"?", path.display()),
        }
    }
    let with = |has_game| match has_game {
        true => setting.clone().with_game(),
        false => Some(setting.clone()),
    };
    games.into_iter().filter_map(with).collect()
}

/// Runs a test to its end, and returns what it printed. An error is all that went wrong.
pub(super) fn run(stage: &mut Stage, name: &str, source: &str) -> Result<Vec<String>, String> {
    let harness = std::fs::read_to_string(tests_folder().join("harness.lua")).unwrap();
    let Realm { game, scripts, .. } = &mut stage.realm;
    let vm = scripts.vm.as_ref().ok_or("Lua did not boot")?;
    let owner = vm.owners().add(name, None, false).unwrap().index();
    vm.run_private("harness.lua", &harness, game).unwrap();
    vm.fire(game, "start_test", (owner, name, source)).unwrap();
    let mut printed = Vec::new();
    for _ in 0..FRAME_LIMIT {
        stage.frame();
        let mut lines = std::mem::take(&mut stage.printed).into_iter();
        while let Some(line) = lines.next() {
            let told = line.split_once("test:").map(|(_, told)| told);
            match told.map(|told| told.split_once(' ').unwrap_or((told, ""))) {
                Some(("console", line)) => {
                    stage.command(line.split(' ').map(String::from).collect())
                }
                Some(("forgive", _)) => stage.faults.clear(),
                Some(("server", line)) => stage.tell_server(line),
                Some(("done", _)) if stage.faults.is_empty() => return Ok(printed),
                Some((ending @ ("done" | "failed"), problem)) => {
                    let problem = (ending == "failed").then(|| problem.to_owned());
                    printed.append(&mut stage.faults);
                    printed.extend(problem.into_iter().chain(lines));
                    return Err(printed.join("\n"));
                }
                _ => printed.push(line),
            }
        }
    }
    printed.append(&mut stage.faults);
    Err(format!("it never ended\n{}", printed.join("\n")))
}

#[test]
fn all_pass() {
    let (root, wanted) = (
        tests_folder(),
        std::env::var("LUA_TEST").unwrap_or_default(),
    );
    let (mut runs, mut failures) = (0, Vec::new());
    for path in files_below(&root.join("api")) {
        let name = path.strip_prefix(&root).unwrap().to_str().unwrap();
        // What lies deeper than `api/area/` belongs to an addon.
        if name.matches('/').count() > 2 || !name.ends_with(".lua") || !name.contains(&wanted) {
            continue;
        }
        let source = std::fs::read_to_string(&path).unwrap();
        for setting in settings(&path, &source) {
            runs += 1;
            let lua = ["lua/base", "the game's Lua"][usize::from(setting.game.is_some())];
            match run(&mut Stage::new(&setting), name, &source) {
                Ok(printed) => printed.iter().for_each(|line| println!("{name}: {line}")),
                Err(problem) => failures.push(format!("--- {name}, on {lua}:\n{problem}")),
            }
        }
    }
    assert!(runs > 0, "no test has run");
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}
