//! A real window under Xvfb, played with synthetic key presses.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use nix::sys::signal::Signal;

use crate::harness::*;

// X11's codes of physical keys.
const W: &str = "25";
const V: &str = "55";
const SPACE: &str = "65";
const CTRL: &str = "37";
const TILDE: &str = "49";

pub struct Display {
    pub name: String,
    _server: Killed,
}

impl Display {
    pub fn new() -> Self {
        Self::of_size("480x300")
    }

    pub fn of_size(size: &str) -> Self {
        let mut xvfb = Command::new("Xvfb");
        // On a busy machine a tap can last long enough to repeat.
        xvfb.args(["-ardelay", "60000"]);
        xvfb.args(format!("-displayfd 1 -screen 0 {size}x24 -nolisten tcp -noreset").split(' '));
        let mut server = Killed(
            xvfb.stdout(Stdio::piped())
                .spawn()
                .expect("Xvfb is installed"),
        );
        let number = BufReader::new(server.0.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap();
        Self {
            name: format!(":{}", number.unwrap()),
            _server: server,
        }
    }

    pub fn run(&self, program: &str, arguments: &[&str]) {
        let status = Command::new(program)
            .args(arguments)
            .env("DISPLAY", &self.name)
            .status();
        assert!(status.unwrap().success(), "{program} {arguments:?}");
    }

    pub fn xdotool(&self, arguments: &[&str]) {
        self.run("xdotool", arguments);
    }

    fn start<'a>(&self, home: &'a Home) -> Game<'a> {
        let mut command = home.command("practice --bots 2 --props 10 +fps_max 60");
        command.env("DISPLAY", &self.name);
        let game = home.start_command(command);
        self.focus(&game);
        game
    }

    /// There is no window manager to do it.
    pub fn focus(&self, game: &Game<'_>) {
        self.xdotool(&[
            "search",
            "--sync",
            "--onlyvisible",
            "--name",
            "Source RS",
            "windowfocus",
            "--sync",
        ]);
        game.until_frames_flow();
    }

    fn enter(&self, line: &str) {
        self.xdotool(&["type", line]);
        self.xdotool(&["key", "Return"]);
    }
}

#[test]
fn keys_and_mouse_move_the_player_on_any_layout() {
    let (display, home) = (Display::new(), Home::new());
    // On this layout the key above S types a Z.
    display.run("setxkbmap", &["fr"]);
    let game = display.start(&home);
    let start = game.until_at_rest();
    let floor = on_server(&start).unwrap()[2];
    let height = |status: &serde_json::Value| on_server(status).unwrap()[2] - floor;

    display.xdotool(&["keydown", W]);
    game.until_moved(&start, 60.0);
    display.xdotool(&["keyup", W]);
    game.until_at_rest();

    game.until("the player jumps", |status| {
        display.xdotool(&["key", SPACE]);
        height(status) > 10.0
    });
    game.until_at_rest();

    display.xdotool(&["keydown", CTRL]);
    game.until("the eyes come down", |_| {
        game.ctl("lua_run_cl print('eyes at', math.floor(LocalPlayer():EyePos().z - LocalPlayer():GetPos().z + 0.5))");
        game.log().contains("eyes at\t28")
    });
    display.xdotool(&["keyup", CTRL]);

    game.until("the mouse looks up", |status| {
        display.xdotool(&["mousemove_relative", "--", "0", "-60"]);
        vector(&status["angles"]).unwrap()[0] < -45.0
    });
    display.xdotool(&["key", V, "keydown", W]);
    game.until("noclip flies up", |status| height(status) > 200.0);

    // The key is still down when the window goes.
    signal(pids(&start)[2], Signal::SIGKILL);
    display.xdotool(&["keyup", W]);
    game.until("the window reopens", |status| {
        restarts(status)[2] == 1.0 && is_playing(status)
    });
    display.focus(&game);
    let rested = game.until_at_rest();
    display.xdotool(&["keydown", W]);
    game.until_moved(&rested, 10.0);
    assert!(
        !game.log().contains("refused the system call"),
        "{}",
        game.log()
    );
}

#[test]
fn the_console_completes_remembers_and_has_the_windows_privilege() {
    let (display, home) = (Display::new(), Home::new());
    let game = display.start(&home);
    let start = game.until_at_rest();
    display.xdotool(&["key", TILDE]);
    game.until_frames_flow();

    display.enter("status");
    game.until_logged("map:     practice");
    display.xdotool(&["type", "worker_res"]);
    display.xdotool(&["key", "Tab"]);
    display.enter(" audio");
    game.until("audio restarts", |status| restarts(status)[3] == 1.0);
    display.xdotool(&["key", "Up", "Return"]);
    game.until("it restarts again", |status| restarts(status)[3] == 2.0);
    display.enter("workers");
    game.until_logged("restarted by the player");

    display.enter("sandbox_allow_render execve");
    game.until_logged("the window's console may not set sandbox_allow_render");
    display.enter("screenshot ../out");
    game.until_logged("not a path");
    assert_eq!(
        on_server(&game.status()),
        on_server(&start),
        "typing moves nobody"
    );

    display.xdotool(&["key", TILDE]);
    game.until_frames_flow();
    display.xdotool(&["keydown", W]);
    game.until_moved(&start, 40.0);
    game.ctl("screenshot window.png");
    assert_shows_a_world(&home.path("window.png"));
}
