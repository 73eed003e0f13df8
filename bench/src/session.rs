//! Plays the real game, and steers it through `ctl`.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

const PATIENCE: Duration = Duration::from_secs(180);

/// The executable, and a folder that holds its home.
pub struct Stage {
    program: PathBuf,
    folder: tempfile::TempDir,
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .expect("the benchmarks are in the repository")
}

pub fn target_folder() -> PathBuf {
    repository().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

fn build() -> PathBuf {
    let mut cargo = Command::new("cargo");
    cargo.current_dir(repository()).args([
        "build",
        "--quiet",
        "--release",
        "--locked",
        "-p",
        "gmod-rs",
    ]);
    assert!(
        cargo.status().is_ok_and(|it| it.success()),
        "the game builds"
    );
    target_folder().join("release/gmod-rs")
}

impl Stage {
    /// Builds the game, unless `GMOD_RS` names it.
    pub fn prepare() -> Self {
        let program = std::env::var_os("GMOD_RS").map_or_else(build, PathBuf::from);
        Self {
            program: program.canonicalize().expect("the executable exists"),
            folder: tempfile::tempdir().expect("a folder"),
        }
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    /// Arguments are separated by spaces, and paths are relative to the folder.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(&self.program);
        command.current_dir(&self.folder).args(["--home", "home"]);
        // An install would be found there, and change the scene.
        command.env("HOME", self.folder.path()).stdin(Stdio::null());
        command.args(arguments.split_whitespace());
        command
    }

    /// Returns once the player is in the world. What an earlier game saved is forgotten, but for caches.
    pub fn start(&self, mut command: Command) -> Session<'_> {
        let _ = std::fs::remove_dir_all(self.path("home/cfg"));
        let log = std::fs::File::create(self.path("log")).expect("a file");
        let broker = command.stderr(log).spawn().expect("the game starts");
        let mut session = Session {
            stage: self,
            broker,
        };
        session.until_playing();
        session
    }
}

pub struct Session<'a> {
    stage: &'a Stage,
    broker: Child,
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        let _ = self.stage.command("ctl quit").output();
        let start = Instant::now();
        while matches!(self.broker.try_wait(), Ok(None)) && start.elapsed().as_secs() < 10 {
            pause(0.1);
        }
        let _ = self.broker.kill();
        let _ = self.broker.wait();
    }
}

pub fn pause(seconds: f64) {
    std::thread::sleep(Duration::from_secs_f64(seconds));
}

/// Zero if it is absent.
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_default()
}

pub fn workers(status: &Value) -> &[Value] {
    status["workers"].as_array().map_or(&[], Vec::as_slice)
}

impl Session<'_> {
    pub fn pid(&self) -> u32 {
        self.broker.id()
    }

    fn log_tail(&self) -> String {
        let log = std::fs::read_to_string(self.stage.path("log")).unwrap_or_default();
        log[log.floor_char_boundary(log.len().saturating_sub(4000))..].into()
    }

    pub fn ctl(&self, line: &str) {
        let output = self
            .stage
            .command("ctl")
            .arg(line)
            .output()
            .expect("ctl runs");
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.success(),
            "{line}: {said}\n{}",
            self.log_tail()
        );
    }

    /// The first status for which `holds` is true.
    pub fn until(&mut self, what: &str, holds: impl Fn(&Value) -> bool) -> Value {
        let start = Instant::now();
        loop {
            let output = self
                .stage
                .command("ctl status --json")
                .output()
                .expect("ctl runs");
            let status: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
            if status.is_object() && holds(&status) {
                return status;
            }
            let may_come = start.elapsed() < PATIENCE && matches!(self.broker.try_wait(), Ok(None));
            assert!(
                may_come,
                "never saw that {what}: {status}\n{}",
                self.log_tail()
            );
            pause(0.25);
        }
    }

    pub fn status(&mut self) -> Value {
        self.until("the game answers", |_| true)
    }

    /// Waits until every worker runs, and new frames of the world are made and presented.
    pub fn until_playing(&mut self) -> Value {
        let is_playing = |status: &Value| {
            let is_joined = status["server"].is_null() || status["connected"] == true;
            let all_run = workers(status).iter().all(|it| it["state"] == "running");
            is_joined && all_run && number(&status["entities"]) > 0.0
        };
        let before = self.until("the game is on", is_playing);
        self.until("frames flow", |status| {
            let rose = |key| number(&status[key]) > number(&before[key]) + 3.0;
            is_playing(status) && rose("game_frames") && rose("frames_presented")
        })
    }

    /// Has the practice server change to another map than the present one.
    pub fn change_map(&mut self, map: &str) -> Value {
        self.ctl(&format!("practice_changelevel {map}"));
        self.until("the map has changed", |it| it["map"] == map);
        self.until_playing()
    }
}
