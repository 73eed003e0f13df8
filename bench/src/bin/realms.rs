//! The game realm's CPU time in a frame while a chip loops for ever, against the same while that chip
//! is idle; and the memory of an idle chip's realm. It plays the real game, which it builds first
//! unless `GMOD_RS` names the executable.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitCode, Stdio};
use std::time::Duration;

use bench::{Verdict, in_turns};
use serde_json::Value;

const ROUNDS: usize = 7;
/// The game's figure is a median over 128 frames, at 60 a second.
const PHASE: Duration = Duration::from_secs(4);
const TARGET: f64 = 1.1;
/// The guards are set so that the loop is never stopped.
const PLAY: &str = "practice --headless --size 160x90 --seed 1 --bots 8 --props 100 --addon host \
    +lua_watchdog_ms 600000 +worker_timeout_ms 600000";

const HOST: &str = r#"
local host = chips.Register("bench", "autorun/host.lua")
function host.OnStart(chip) CompileString(chip.Source, chip.Name)() end
local SOURCES = { idle = "", runaway = "hook.Add('Think', 'loop', function() while true do end end)" }
local chip
concommand.Add("chip", function(_, _, words)
    if chip then chip:Remove() end
    chip = host:Run({ Owner = player.GetBots()[1], Name = words[1], Source = SOURCES[words[1]] })
end)
"#;

struct Game<'a> {
    program: &'a Path,
    folder: &'a Path,
    broker: Child,
}

impl Drop for Game<'_> {
    fn drop(&mut self) {
        let _ = self.broker.kill();
        let _ = self.broker.wait();
    }
}

fn command(program: &Path, folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).args(["--home", "home"]);
    command
        .args(arguments.split_whitespace())
        .stderr(Stdio::null());
    command
}

impl Game<'_> {
    fn ctl(&self, line: &str) -> Value {
        let output = command(self.program, self.folder, &format!("ctl {line} --json")).output();
        serde_json::from_slice(&output.expect("ctl runs").stdout).unwrap_or_default()
    }

    /// The first whose name starts so.
    fn worker(&self, start: &str) -> Option<Value> {
        let is_it = |it: &&Value| it["name"].as_str().is_some_and(|it| it.starts_with(start));
        self.ctl("workers").as_array()?.iter().find(is_it).cloned()
    }

    /// Gives the owner this chip alone, and returns their worker as it is a while later.
    fn run_chip(&self, chip: &str) -> Value {
        for _ in 0..30 {
            self.ctl(&format!("chip {chip}"));
            if let Some(worker) = self.worker("lua:chips") {
                self.ctl(&format!(
                    "worker_restart {}",
                    worker["name"].as_str().unwrap_or_default()
                ));
                std::thread::sleep(PHASE);
                return self.worker("lua:chips").expect("the chip's realm runs");
            }
            std::thread::sleep(PHASE / 2);
        }
        panic!("the chip's realm did not start");
    }

    fn time_with(&self, chip: &str) -> Duration {
        self.run_chip(chip);
        let realm = self.worker("lua:game").expect("the game realm runs");
        Duration::from_secs_f64(realm["cpu_ms_per_frame"].as_f64().expect("a figure") / 1e3)
    }
}

fn build() -> PathBuf {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut cargo = Command::new("cargo");
    cargo
        .current_dir(&root)
        .args(["build", "--quiet", "--release", "--locked", "-p", "gmod-rs"]);
    assert!(
        cargo.status().is_ok_and(|it| it.success()),
        "the game builds"
    );
    root.join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
        .join("release/gmod-rs")
}

fn main() -> ExitCode {
    let program = &std::env::var_os("GMOD_RS").map_or_else(build, PathBuf::from);
    let temporary = tempfile::tempdir().expect("a folder");
    let (folder, scripts) = (temporary.path(), temporary.path().join("host/lua/autorun"));
    std::fs::create_dir_all(&scripts).expect("a folder");
    std::fs::write(scripts.join("host.lua"), HOST).expect("a file");
    let broker = command(program, folder, PLAY)
        .spawn()
        .expect("the game starts");
    let game = Game {
        program,
        folder,
        broker,
    };

    let idle = game.run_chip("idle");
    let rollup = std::fs::read_to_string(format!("/proc/{}/smaps_rollup", idle["pid"]));
    let own = (rollup.unwrap_or_default().lines()).find_map(|it| {
        it.strip_prefix("Private_Dirty:")?
            .split_whitespace()
            .next()?
            .parse::<f64>()
            .ok()
    });
    let (resident, own) = (&idle["rss_mb"], own.unwrap_or(f64::NAN) / 1024.0);
    println!("       An idle chip's realm: {resident} MiB resident, {own:.1} MiB of it its own");

    let (with, without) = in_turns(
        ROUNDS,
        || game.time_with("runaway"),
        || game.time_with("idle"),
    );
    let (ratio, mut verdict) = (with.div_duration_f64(without), Verdict::default());
    let figures = format!("{with:.2?} against {without:.2?}, {ratio:.2}x (at most {TARGET}x)");
    verdict.check(
        "The game realm's frame beside a runaway chip",
        &figures,
        ratio <= TARGET,
    );
    verdict.exit_code()
}
