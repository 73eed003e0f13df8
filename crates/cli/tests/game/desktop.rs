//! The confined renderer and mixer with a real Wayland compositor and a real sound server.

use std::fs;
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};

use crate::harness::*;

/// A login session: a home folder, and one for sockets.
struct Session(Home);

impl Session {
    fn new() -> Self {
        let (home, mut folder) = (Home::warm(), fs::DirBuilder::new());
        folder.mode(0o700).create(home.path("run")).unwrap();
        Self(home)
    }

    fn enter(&self, command: &mut Command) {
        command.env("XDG_RUNTIME_DIR", self.0.path("run"));
        command.env("WAYLAND_DISPLAY", "display");
    }

    fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let mut command = Command::new(words.next().unwrap());
        command.args(words).current_dir(self.0.path(""));
        self.enter(command.env_clear().env("HOME", self.0.path("")));
        command.stdout(Stdio::null()).stderr(Stdio::null());
        command
    }

    fn serve(&self, line: &str, socket: &str) -> Killed {
        let server = Killed(self.command(line).spawn().expect(line));
        eventually(|| UnixStream::connect(self.0.path(socket)).ok()).expect(line);
        server
    }

    fn compositor(&self, shell: &str) -> Killed {
        let line = format!(
            "weston --debug --backend=headless-backend.so --use-pixman --shell={shell}-shell.so \
             --no-config --socket=display --width=400 --height=240 --idle-time=0"
        );
        self.serve(&line, "run/display")
    }

    fn game(&self) -> Command {
        let mut command =
            (self.0).command("practice --bots 0 --props 4 +fps_max 10 +r_preset classic");
        self.enter(&mut command);
        command
    }

    /// The share of the compositor's own picture that is green, as the map's lawn is.
    fn share_of_green(&self) -> f64 {
        self.command("weston-screenshooter").status().unwrap();
        let files = fs::read_dir(self.0.path("")).unwrap().flatten();
        let mut pictures = files.map(|it| it.path());
        let Some(path) = pictures.find(|it| it.extension().is_some_and(|it| it == "png")) else {
            return 0.0;
        };
        let share = share_of_pixels(&path, |[red, green, blue]| {
            green.saturating_sub(20) > red.max(blue)
        });
        fs::remove_file(path).unwrap();
        share
    }
}

#[test]
fn the_game_is_seen_under_wayland_and_heard_through_pulseaudio() {
    let session = Session::new();
    let _compositor = session.compositor("desktop");
    let _sound = session.serve(
        "pulseaudio -n --exit-idle-time=-1 -L module-null-sink -L module-native-protocol-unix",
        "run/pulse/native",
    );
    let heard = session.0.path("heard.raw");
    let mut recorder =
        session.command("parec --device=null.monitor --format=s16le --latency-msec=50");
    recorder.stdout(fs::File::create(&heard).unwrap());
    let _recorder = Killed(recorder.spawn().unwrap());
    assert!(session.share_of_green() < 0.005);

    let mut command = session.game();
    command.env_remove("SDL_AUDIO_DRIVER");
    let game = session.0.start_command(command);
    game.until("the compositor shows the map", |_| {
        session.share_of_green() > 0.01
    });
    game.until("the sound server hears it", |_| {
        game.ctl("play weapons/pistol_shoot.wav");
        let bytes = fs::read(&heard).unwrap();
        let mut samples = bytes.as_chunks().0.iter().map(|it| i16::from_le_bytes(*it));
        samples.any(|sample| sample > 2000)
    });
    assert_eq!(restarts(&game.until_frames_flow()), [0.0; 4]);
    let log = game.log();
    assert!(!log.contains("refused the system call"), "{log}");
}

/// With no input devices, the kiosk shows no window: to the game, that is being minimised.
#[test]
fn a_window_that_wayland_does_not_show_keeps_drawing() {
    let session = Session::new();
    let _compositor = session.compositor("kiosk");
    let game = session.0.start_command(session.game());
    assert_eq!(restarts(&game.until_frames_flow()), [0.0; 4]);
}
