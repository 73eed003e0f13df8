//! From starting the game to its first complete picture on a server, with empty caches and with
//! those that such a visit leaves. The server is another process, on a corpus map, and sends 2,000
//! Lua files. It plays the real game, which it builds first unless `GMOD_RS` names the executable.
//!
//! Both sides have the map installed, the built-in content generated and the files in the page cache.

use std::fmt::Write;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

use bench::session::Stage;
use bench::{Verdict, median};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use serde_json::Value;

const ROUNDS: usize = 5;
const TARGET: f64 = 0.25;
const CONTENT: &str = "bsp/jazztronauts";
const HOST: &str = "host --listen 127.0.0.1:0 --map jazz_apartments --lua served";
/// Small, so that a software rasteriser's pixels are little of the time.
const JOIN: &str =
    "--headless --size 320x180 --seed 1 --frames 1 --screenshot first.png --report report.json";
const ADDONS: usize = 20;
/// With the one that includes the others.
const FILES_OF_AN_ADDON: usize = 100;
/// That makes 5 KB a file, the mean of the game's own.
const FUNCTIONS_OF_A_FILE: usize = 12;

/// Kills it when dropped.
struct Host(Child);

impl Drop for Host {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Real time until the picture, and the CPU time of the broker and all of its workers until the exit.
#[derive(Clone, Copy)]
struct Cost {
    real: Duration,
    cpu: Duration,
}

fn script(number: usize) -> String {
    let mut text = format!("local Part = {{ count = 0 }}\nParts[{number}] = Part\n");
    for function in 0..FUNCTIONS_OF_A_FILE {
        let salt = (number * FUNCTIONS_OF_A_FILE + function).wrapping_mul(2_654_435_761) % 999_983;
        let _ = write!(
            text,
            "
// Finds the entries of kind {salt:x} that are near enough.
function Part:Find{salt}(entries, origin)
	local found_{salt:x} = {{}}
	for index, entry in ipairs(entries) do
		if !entry.active || entry.kind != \"kind_{salt:x}\" then continue end
		if entry.position:DistToSqr(origin) < {salt} then -- squared
			found_{salt:x}[index] = Vector({function}, {number}, entry.height * 0.{salt})
		end
	end
	return found_{salt:x}
end
"
        );
    }
    text
}

/// Returns how many bytes they are.
fn write_scripts(folder: &Path) -> usize {
    let mut bytes = 0;
    let mut write = |path: String, text: String| {
        let path = folder.join(path);
        std::fs::create_dir_all(path.parent().expect("a parent")).expect("a folder");
        bytes += text.len();
        std::fs::write(path, text).expect("a file");
    };
    for addon in 0..ADDONS {
        let mut loader = String::from("Parts = Parts or {}\n");
        for file in 1..FILES_OF_AN_ADDON {
            let path = format!("addon{addon}/part{file}.lua");
            let _ = writeln!(loader, "include(\"{path}\")");
            write(path, script(addon * FILES_OF_AN_ADDON + file));
        }
        write(format!("autorun/addon{addon}.lua"), loader);
    }
    bytes
}

fn children_cpu() -> Duration {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN).expect("a clock");
    Duration::from_micros((usage.user_time() + usage.system_time()).num_microseconds() as u64)
}

fn visit(mut join: Command, folder: &Path, requested: usize) -> Cost {
    let (start, before) = (Instant::now(), children_cpu());
    let mut game = join
        .stderr(Stdio::piped())
        .spawn()
        .expect("the game starts");
    let (mut log, mut real) = (String::new(), None);
    for line in BufReader::new(game.stderr.take().expect("a pipe")).lines() {
        let line = line.expect("text");
        real = real.or(line.ends_with("wrote first.png").then(|| start.elapsed()));
        log += &(line + "\n");
    }
    let has_succeeded = game.wait().is_ok_and(|it| it.success());
    let (real, cpu) = (real.expect(&log), children_cpu() - before);
    let was_asked = log.contains(&format!("Lua files; requesting {requested}\n"));
    assert!(has_succeeded && was_asked, "{log}");
    let report = std::fs::read(folder.join("report.json")).expect("a report");
    let lua = &serde_json::from_slice::<Value>(&report).expect("JSON")["lua"];
    let has_run = lua["files_loaded"].as_u64() >= Some((ADDONS * FILES_OF_AN_ADDON) as u64);
    assert!(has_run && lua["errors"][0].is_null(), "{lua}");
    Cost { real, cpu }
}

/// Leaves the built-in content, which is made once for an installation.
fn empty_caches(cache: &Path, is_kept: impl Fn(&Path) -> bool) {
    let entries = std::fs::read_dir(cache).expect("a cache").flatten();
    for path in entries.map(|it| it.path()).filter(|it| !is_kept(it)) {
        std::fs::remove_dir_all(path).expect("a folder");
    }
}

fn main() -> ExitCode {
    let Some(content) = corpus::path(CONTENT) else {
        return ExitCode::SUCCESS;
    };
    let stage = Stage::prepare();
    let folder = stage.path("");
    let bytes = write_scripts(&folder.join("served"));
    let command = |arguments: &str| {
        let mut command = stage.command(arguments);
        command.arg("--game").arg(&content);
        command
    };
    let mut host = command(HOST);
    let host = host.stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
    let (mut host, mut line) = (Host(host.expect("the server starts")), String::new());
    let said = BufReader::new(host.0.stdout.take().expect("a pipe")).read_line(&mut line);
    let address = said.ok().and(line.trim().strip_prefix("listening on "));
    let join = format!("connect {} {JOIN}", address.expect("the server listens"));
    command(&join).output().expect("the game starts");

    let (cache, files) = (folder.join("home/cache"), ADDONS * FILES_OF_AN_ADDON);
    let round = |_| {
        empty_caches(&cache, |it| it.ends_with("content"));
        let cold = visit(command(&join), &folder, files);
        let warm = visit(command(&join), &folder, 0);
        empty_caches(&cache.join("render"), |it| !it.ends_with("assets"));
        empty_caches(&cache, |it| {
            it.ends_with("content") || it.ends_with("render")
        });
        [cold, warm, visit(command(&join), &folder, files)]
    };
    let rounds: Vec<_> = (0..ROUNDS).map(round).collect();
    let [cold, warm, compiled] = [0, 1, 2].map(|side| Cost {
        real: median(rounds.iter().map(|it| it[side].real).collect()),
        cpu: median(rounds.iter().map(|it| it[side].cpu).collect()),
    });
    let compare = |warm: Duration, cold: Duration| {
        let ratio = warm.div_duration_f64(cold);
        let (warm, cold) = (warm.as_millis(), cold.as_millis());
        (format!("{warm} ms against {cold} ms, {ratio:.2}x"), ratio)
    };
    println!("       {files} Lua files of {} KB in all", bytes / 1000);
    let (mut verdict, (figures, ratio)) = (Verdict::default(), compare(warm.real, cold.real));
    let figures = format!("{figures} (at most {TARGET}x)");
    verdict.check("A warm launch to spawn", &figures, ratio <= TARGET);
    println!("       In CPU time: {}", compare(warm.cpu, cold.cpu).0);
    let (real, cpu) = (
        compare(warm.real, compiled.real),
        compare(warm.cpu, compiled.cpu),
    );
    println!(
        "       Against cold but for the driver's pipelines: {}",
        real.0
    );
    println!("       In CPU time: {}", cpu.0);
    verdict.exit_code()
}
