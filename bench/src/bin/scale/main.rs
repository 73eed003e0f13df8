//! What a built-up server costs the client, through the real broker, workers and UDP. The arguments
//! name the parts to run. It builds the game first, unless `GMOD_RS` names the executable.

mod addons;
mod sample;
mod tables;

use std::process::{Command, ExitCode};

use bench::session::{Session, Stage, number, pause, target_folder};
use sample::{Sample, percentiles};
use tables::Tables;

const ROUNDS: usize = 3;
const TOWN: &str = "practice --map practice_town --constraints 500";
const REQUIRED: &str = "--bots 63 --props 2000";
const AWAKE: u32 = 400;
/// A busy machine is no reason to replace a worker here.
const COMMON: &str = "--headless --size 1920x1080 --seed 1 +fps_max 60 +worker_timeout_ms 60000";

type Part = fn(&Stage, &mut Tables);

const PARTS: [(&str, Part); 8] = [
    ("required", required),
    ("novis", novis),
    ("sleeping", sleeping),
    ("burst", burst),
    ("large", large),
    ("addons", with_addons),
    ("replay", replay),
    ("pictures", pictures),
];

/// Mesa's software rasteriser then fills no pixels, which leaves the cores to the game.
fn unrasterised(stage: &Stage, arguments: &str) -> Command {
    let mut command = stage.command(&format!("{arguments} {COMMON}"));
    command.env("LP_NO_RAST", "1");
    // The impostors baked then are noise, which must not be kept for the screenshots.
    command.args(["+cache_assets_mb", "0"]);
    command
}

/// Nor does it transform vertices, so it keeps up and every frame is drawn.
fn stub_without_gpu(session: &mut Session) {
    if session.status()["software_rendering"] == true {
        session.ctl("mat_stub 1");
    }
}

fn settled(mut session: Session) -> Session {
    stub_without_gpu(&mut session);
    pause(5.0);
    session.until_playing();
    session
}

fn play<'a>(stage: &'a Stage, crowd: &str) -> Session<'a> {
    settled(stage.start(unrasterised(stage, &format!("{TOWN} {crowd}"))))
}

/// The median sample of each of two states, which take turns.
fn compare(session: &mut Session, enter: impl Fn(&mut Session, usize)) -> [Sample; 2] {
    let mut samples = [Vec::new(), Vec::new()];
    for side in [0, 1].repeat(ROUNDS) {
        enter(session, side);
        samples[side].push(Sample::take(session));
    }
    samples.map(Sample::median)
}

/// On a GPU, how long frames take when nothing limits their rate.
fn time_frames(name: &str, session: &mut Session, tables: &mut Tables) {
    if session.status()["software_rendering"] == false {
        session.ctl("fps_max 0");
        let wanted = number(&session.until_playing()["frames_presented"]) + 300.0;
        let status = session.until("frames are drawn", |it| {
            number(&it["frames_presented"]) > wanted
        });
        tables.frame_times(name, &status);
        session.ctl("fps_max 60");
    }
}

fn describe(name: &str, session: &mut Session, tables: &mut Tables) {
    let samples = (0..ROUNDS).map(|_| Sample::take(session));
    tables.scene(name, &Sample::median(samples.collect()));
    time_frames(name, session, tables);
}

fn required(stage: &Stage, tables: &mut Tables) {
    let session = &mut play(stage, REQUIRED);
    let [without, with] = compare(session, |session, side| {
        session.ctl(&format!("r_interest {side}"));
        pause(1.5);
        session.until_playing();
    });
    tables.scene("Required", &with);
    tables.scene("Required, `r_interest 0`", &without);
    tables.ratio(
        "Client CPU against `r_interest 0`",
        [with.total_ms(), without.total_ms()],
        0.1,
    );

    let mut counts = ["net", "lua", "render", "audio"].map(|it| with.per_frame(it, "allocations"));
    let [drawing, planning] =
        ["drawing_allocations", "planning_allocations"].map(|it| with.per_frame("render", it));
    counts[2] += planning - drawing;
    let ([net, realm, render, audio], all) = (counts, counts.iter().sum::<f64>());
    let figures = format!(
        "Net {net:.2}, realm {realm:.2}, render {render:.2}, audio {audio:.2}; {:.0} more where wgpu is called",
        drawing - planning
    );
    tables.target(
        "Allocations in a frame",
        figures,
        format!("{all:.2}"),
        "None",
        all.abs() < 0.05,
    );

    session.ctl("perf_rings 1");
    let timed = Sample::median((0..ROUNDS).map(|_| Sample::take(session)).collect());
    let [rings, waking] = ["ring_cpu_ms", "wake_cpu_ms"].map(|it| timed.of_all(it));
    let (total, share) = (
        timed.total_ms(),
        (rings + waking) / timed.total_ms() * 100.0,
    );
    let figures = format!(
        "{rings:.3} ms to encode, copy and decode, and {waking:.3} ms for {:.1} wake-ups, of {total:.2} ms",
        timed.of_all("wakeups")
    );
    tables.target(
        "Rings and wake-ups",
        figures,
        format!("{share:.1}%"),
        "At most 5%",
        share <= 5.0,
    );
    session.ctl("perf_rings 0");
    time_frames("Required", session, tables);
}

fn novis(stage: &Stage, tables: &mut Tables) {
    let session = &mut play(stage, REQUIRED);
    let [without, with] = compare(session, |session, side| {
        session.change_map(["practice_town_novis", "practice_town"][side]);
        pause(3.0);
    });
    tables.scene("Required, without vis", &without);
    tables.ratio(
        "Without vis against with it",
        [without.total_ms(), with.total_ms()],
        1.3,
    );
    if with.after["software_rendering"] == false {
        session.change_map("practice_town_novis");
        time_frames("Required, without vis", session, tables);
    }
}

fn set_props(session: &mut Session, others: f64, count: u32) {
    session.ctl(&format!("practice_props {count}"));
    session.until("the props are there", |it| {
        number(&it["entities"]) == others + f64::from(count)
    });
}

fn sleeping(stage: &Stage, tables: &mut Tables) {
    let session = &mut play(stage, REQUIRED);
    let others = number(&session.status()["entities"]) - 2000.0;
    let [few, many] = compare(session, |session, side| {
        // In steps, each of which fits in a snapshot.
        for asleep in (700..=[700, 7000][side]).step_by(900) {
            set_props(session, others, AWAKE + asleep);
        }
        pause(4.0);
    });
    tables.scene("700 sleeping props", &few);
    tables.scene("7,000 sleeping props", &many);
    tables.ratio(
        "7,000 sleeping props against 700",
        [many.total_ms(), few.total_ms()],
        1.5,
    );
}

/// The percentiles are over 256 frames. With three bursts in those, the 99th is a burst's frame.
fn burst(stage: &Stage, tables: &mut Tables) {
    let session = &mut play(stage, REQUIRED);
    let round = |_| {
        for (count, seconds) in [(2500, 0.8), (2000, 0.3)].repeat(3) {
            session.ctl(&format!("practice_props {count}"));
            pause(seconds);
        }
        let status = session.status();
        let times = percentiles(&status, "lua:game", "frame_cpu_ms");
        ["p99", "p50", "max"].map(|it| number(&times[it]))
    };
    let mut rounds = Vec::from_iter((0..ROUNDS).map(round));
    rounds.sort_by(|a, b| (a[0] / a[1]).total_cmp(&(b[0] / b[1])));
    let [slow, median, longest] = rounds[ROUNDS / 2];
    let figures = format!("{slow:.2} ms against {median:.2} ms; the longest {longest:.2} ms");
    let what = "The realm's 99th-percentile frame against its median, while 500 props spawn";
    tables.target(
        what,
        figures,
        format!("{:.2}x", slow / median),
        "At most 3x",
        slow <= 3.0 * median,
    );
}

fn large(stage: &Stage, tables: &mut Tables) {
    let session = &mut play(stage, "--bots 127 --props 7000");
    describe("128 players, 7,000 props", session, tables);
}

fn with_addons(stage: &Stage, tables: &mut Tables) {
    let Some(mounts) = addons::mounts() else {
        return eprintln!("skipped: GMOD_RS_PUBLIC lacks garrysmod, pac3, StarfallEx or wire");
    };
    let mut command = unrasterised(
        stage,
        &format!("{TOWN} {REQUIRED} +lua_http 0 +r_script_memory_mb 2048"),
    );
    command.args(mounts);
    let session = &mut stage.start(command);
    stub_without_gpu(session);
    addons::furnish(stage, session);
    describe("Required, with addons", session, tables);
}

/// Records the required scene once, and plays it back.
fn play_dump(stage: &Stage, command: Command) -> Session<'_> {
    if !stage.path("required.dump").exists() {
        let _recording = play(stage, &format!("{REQUIRED} --dump required.dump"));
        pause(17.0);
    }
    stage.start(command)
}

fn replay(stage: &Stage, tables: &mut Tables) {
    let command = unrasterised(stage, "replay required.dump");
    let session = &mut settled(play_dump(stage, command));
    session.ctl("replay_seek 25%");
    pause(2.0);
    describe("Required, replayed", session, tables);
}

/// The replay is paused, so that both show the same moment.
fn pictures(stage: &Stage, _: &mut Tables) {
    let command = stage.command(&format!(
        "replay required.dump {COMMON} +replay_hud 0 +fps_max 5"
    ));
    let session = &mut play_dump(stage, command);
    session.ctl("replay_seek 50%; replay_pause 1");
    // Until the HUD's hints have gone.
    pause(12.0);
    let folder = target_folder().join("scale");
    std::fs::create_dir_all(&folder).expect("a folder");
    for interest in [1, 0] {
        session.ctl(&format!("r_interest {interest}"));
        (0..2 + 2 * interest).for_each(|_| drop(session.until_playing()));
        let name = format!("interest_{interest}.png");
        session.ctl(&format!("screenshot {name}"));
        std::fs::copy(stage.path(&name), folder.join(&name)).expect("the screenshot is written");
        println!(
            "The scene with r_interest {interest}: {}",
            folder.join(name).display()
        );
    }
}

fn main() -> ExitCode {
    let (named, names) = (
        Vec::from_iter(std::env::args().skip(1)),
        PARTS.map(|it| it.0),
    );
    if let Some(unknown) = named.iter().find(|it| !names.contains(&it.as_str())) {
        eprintln!("There is no part {unknown}. There are: {}", names.join(" "));
        return ExitCode::from(2);
    }
    let (stage, mut tables) = (Stage::prepare(), Tables::default());
    for (name, part) in PARTS {
        if named.is_empty() || named.iter().any(|it| it == name) {
            part(&stage, &mut tables);
        }
    }
    tables.print()
}
