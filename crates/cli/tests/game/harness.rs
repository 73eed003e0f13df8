//! Starts games in folders of their own, and watches them through `ctl`.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;
use tempfile::TempDir;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_gmod-rs");
pub const WORKERS: [&str; 4] = ["net", "lua:game", "render", "audio"];
/// Only ends a test that would never pass. No test depends on how fast the game is.
const PATIENCE: Duration = Duration::from_secs(120);

/// Polls until `attempt` gives a value.
pub fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        if let Some(value) = attempt() {
            return Some(value);
        }
        std::thread::sleep(Duration::from_millis(40));
    }
    None
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

pub fn built_in_content() -> PathBuf {
    practice::content::install(env!("CARGO_TARGET_TMPDIR").as_ref()).unwrap()
}

/// A player's folder, with no install to find and no display.
pub struct Home(TempDir);

impl Home {
    pub fn new() -> Self {
        Self(tempfile::tempdir_in("/tmp").unwrap())
    }

    /// With the built-in content, which takes longer to generate than many tests to run.
    pub fn warm() -> Self {
        let (home, content) = (Self::new(), built_in_content());
        for cache in ["home/cache", "server/home/cache"].map(|it| home.path(it)) {
            fs::create_dir_all(&cache).unwrap();
            std::os::unix::fs::symlink(content.parent().unwrap(), cache.join("content")).unwrap();
        }
        home
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    pub fn write(&self, relative: &str, content: &str) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Arguments are separated by spaces, and paths are relative to this folder.
    pub fn command_of(&self, program: &Path, arguments: &str) -> Command {
        let mut command = Command::new(program);
        if !arguments.contains("--size") {
            command.args(["--size", "320x180"]);
        }
        command
            .args(["--home", "home", "--seed", "1"])
            .args(arguments.split_whitespace());
        command
            .current_dir(&self.0)
            .env_clear()
            .env("HOME", self.0.path());
        command
            .env("SDL_AUDIO_DRIVER", "dummy")
            .stdin(Stdio::null());
        command
    }

    pub fn command(&self, arguments: &str) -> Command {
        self.command_of(PROGRAM.as_ref(), arguments)
    }

    pub fn run(&self, arguments: &str) -> Output {
        self.command(arguments).output().unwrap()
    }

    /// Runs a game to its end, and returns its report and its log.
    pub fn play(&self, arguments: &str) -> (Value, String) {
        let output = self.run(&format!("--report report.json {arguments}"));
        assert!(output.status.success(), "{}", text(&output.stderr));
        let report = serde_json::from_slice(&fs::read(self.path("report.json")).unwrap());
        (report.unwrap(), text(&output.stderr))
    }

    pub fn start(&self, arguments: &str) -> Game<'_> {
        self.start_command(self.command(arguments))
    }

    /// Returns once the player is in the world and every worker runs.
    pub fn start_command(&self, command: Command) -> Game<'_> {
        let game = self.launch(command);
        game.until("the game is on", is_playing);
        game
    }

    /// Starts `host` on a free port, and returns it with its address.
    pub fn host(&self, arguments: &str) -> (Killed, String) {
        self.host_named("Practice", arguments)
    }

    pub fn host_named(&self, name: &str, arguments: &str) -> (Killed, String) {
        let mut command = self.command(&format!("host --listen 127.0.0.1:0 {arguments}"));
        command.args(["--hostname", name]);
        let mut host = Killed(command.stdout(Stdio::piped()).spawn().unwrap());
        let mut lines = BufReader::new(host.0.stdout.take().unwrap()).lines();
        let line = lines.next().unwrap().unwrap();
        (host, line.rsplit(' ').next().unwrap().to_owned())
    }

    /// Returns at once.
    pub fn launch(&self, mut command: Command) -> Game<'_> {
        let child = command
            .stderr(File::create(self.path("stderr")).unwrap())
            .spawn()
            .unwrap();
        Game {
            home: self,
            broker: Killed(child),
        }
    }
}

pub fn is_playing(status: &Value) -> bool {
    let all_run = WORKERS
        .iter()
        .all(|name| worker(status, name)["state"] == "running");
    let is_joined = status["server"].is_null() || status["connected"] == true;
    all_run
        && is_joined
        && status["position"].is_array()
        && number(&status["frames_presented"]) > 0.0
}

/// A process that ends with its test.
pub struct Killed(pub Child);

impl Drop for Killed {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Game<'a> {
    home: &'a Home,
    pub broker: Killed,
}

impl Game<'_> {
    /// Runs a console line that must succeed, and returns what it printed.
    pub fn ctl(&self, line: &str) -> String {
        let output = self.home.command("ctl").arg(line).output().unwrap();
        assert!(output.status.success(), "{line}: {}", text(&output.stderr));
        text(&output.stdout)
    }

    pub fn log(&self) -> String {
        text(&fs::read(self.home.path("stderr")).unwrap())
    }

    pub fn status(&self) -> Value {
        self.until("it answers", |_| true)
    }

    /// The first status for which `holds` is true.
    #[track_caller]
    pub fn until(&self, what: &str, holds: impl Fn(&Value) -> bool) -> Value {
        let mut last = Value::Null;
        let found = eventually(|| {
            assert!(
                is_alive(self.broker.0.id().into()),
                "the game ended before {what}:\n{}",
                self.log()
            );
            last = serde_json::from_slice(&self.home.run("ctl status --json").stdout).ok()?;
            holds(&last).then(|| last.clone())
        });
        found.unwrap_or_else(|| panic!("never saw that {what}: {last:#}\n{}", self.log()))
    }

    #[track_caller]
    pub fn until_logged(&self, part: &str) {
        self.until(&format!("the log has {part:?}"), |_| {
            self.log().contains(part)
        });
    }

    /// Waits for new frames, both made and presented.
    #[track_caller]
    pub fn until_frames_flow(&self) -> Value {
        let before = self.until("the game is on", is_playing);
        self.until("frames flow", |status| {
            let rose = |key| number(&status[key]) > number(&before[key]) + 10.0;
            is_playing(status) && rose("game_frames") && rose("frames_presented")
        })
    }

    /// Waits until the practice server has the player `distance` from where it had them before.
    #[track_caller]
    pub fn until_moved(&self, before: &Value, distance: f64) -> Value {
        let [x, y, _] = on_server(before).unwrap();
        self.until("the server moves the player", |status| {
            on_server(status).is_some_and(|now| (now[0] - x).hypot(now[1] - y) > distance)
        })
    }

    /// Waits until the server and the prediction agree that the player is at rest.
    #[track_caller]
    pub fn until_at_rest(&self) -> Value {
        let since = std::cell::Cell::new((None, 0.0));
        self.until("the player is at rest", |status| {
            let (place, frames) = (on_server(status), number(&status["game_frames"]));
            if place != since.get().0 {
                since.set((place, frames));
            }
            let agree = place
                .zip(vector(&status["position"]))
                .is_some_and(|(server, client)| {
                    (0..3).all(|axis| (server[axis] - client[axis]).abs() < 0.5)
                });
            agree && frames > since.get().1 + 40.0
        })
    }
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

pub fn vector(value: &Value) -> Option<[f64; 3]> {
    serde_json::from_value(value.clone()).ok()
}

/// The player's position as the practice server itself reports it.
pub fn on_server(status: &Value) -> Option<[f64; 3]> {
    vector(&status["practice"]["players"][0]["position"])
}

pub fn worker<'a>(status: &'a Value, name: &str) -> &'a Value {
    let workers = status["workers"].as_array().unwrap();
    workers
        .iter()
        .find(|worker| worker["name"] == name)
        .unwrap()
}

pub fn pids(status: &Value) -> [i64; 4] {
    WORKERS.map(|name| worker(status, name)["pid"].as_i64().unwrap())
}

pub fn restarts(status: &Value) -> [f64; 4] {
    WORKERS.map(|name| number(&worker(status, name)["restarts"]))
}

pub fn signal(pid: i64, signal: Signal) {
    kill(Pid::from_raw(pid as i32), signal).unwrap();
}

/// A process that has exited and waits to be collected is not alive.
pub fn is_alive(pid: i64) -> bool {
    fs::read_to_string(format!("/proc/{pid}/status"))
        .is_ok_and(|status| !status.contains("State:\tZ"))
}

/// What share of a picture's pixels pass a test.
pub fn share_of_pixels(path: &Path, test: impl Fn([u8; 3]) -> bool) -> f64 {
    let picture = image::open(path).unwrap().into_rgb8();
    picture.pixels().filter(|pixel| test(pixel.0)).count() as f64 / picture.pixels().len() as f64
}

pub fn is_checkerboard_magenta([red, green, blue]: [u8; 3]) -> bool {
    red > 60 && green < 8 && blue > 60
}

/// Lit and textured: neither blank, nor black, nor the checkerboard.
#[track_caller]
pub fn assert_shows_a_world(path: &Path) {
    let picture = image::open(path).unwrap().into_rgb8();
    let colours: std::collections::HashSet<_> = picture.pixels().collect();
    assert!(colours.len() > 300, "{} colours", colours.len());
    assert!(share_of_pixels(path, |pixel| pixel.iter().all(|&value| value < 8)) < 0.3);
    assert!(share_of_pixels(path, is_checkerboard_magenta) < 0.05);
}
