//! Plays for half an hour while players, props and maps come and go and workers are killed, and fails
//! unless memory stays flat. The arguments are the minutes and a seed.
//!
//! Each round ends in the same scene, where memory is read. A kill would hide a worker's leak, so each
//! is spared for half of the run, and judged over that one life.

use std::collections::BTreeMap;
use std::process::ExitCode;
use std::time::Instant;

use bench::Verdict;
use bench::session::{Session, Stage, number, pause, workers};

/// Small and slow, since memory is what is measured.
const PLAY: &str = "practice --map practice_town --bots 16 --props 200 --constraints 50 --headless --size 320x180 \
    +fps_max 5 +worker_timeout_ms 60000";
/// Those that may be killed in the first half, and in the second.
const VICTIMS: [[&str; 2]; 2] = [["lua:game", "audio"], ["net", "render"]];
/// A heap that is filled and emptied in turns holds a varying amount.
const SLACK_MB: f64 = 4.0;
const SLACK_SHARE: f64 = 0.05;
const SLACK_DESCRIPTORS: f64 = 2.0;
const FEWEST_ROUNDS: usize = 8;

/// Megabytes of a process's own memory, and its open descriptors.
type Reading = [f64; 2];

fn read(pid: u32) -> Reading {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    let kilobytes = |name| {
        let line = status.lines().find_map(|it| it.strip_prefix(name))?;
        line.split_whitespace().next()?.parse::<f64>().ok()
    };
    let memory =
        kilobytes("RssAnon:").expect("the process runs") + kilobytes("VmSwap:").unwrap_or(0.0);
    let descriptors = std::fs::read_dir(format!("/proc/{pid}/fd")).map_or(0, Iterator::count);
    [memory / 1024.0, descriptors as f64]
}

/// SplitMix64.
fn below(state: &mut u64, limit: u64) -> u64 {
    *state = state.wrapping_add(0x9E37_79B9_7F4A_7C15);
    let mixed = (*state ^ *state >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    (mixed ^ mixed >> 31) % limit
}

fn churn(session: &mut Session, random: &mut u64) {
    for _ in 0..3 {
        let (bots, props) = (below(random, 17), 100 + below(random, 500));
        session.ctl(&format!(
            "practice_bots {bots}; practice_props {props}; practice_spawn; say Hello"
        ));
        session.until("the bots have come or gone", |it| it["players"] == bots + 1);
        pause(1.5);
    }
}

fn kill(session: &mut Session, name: &str) {
    let pid = |status: &serde_json::Value| {
        workers(status)
            .iter()
            .find(|it| it["name"] == name)
            .and_then(|it| it["pid"].as_u64())
    };
    let before = pid(&session.status());
    session.ctl(&format!("worker_kill {name}"));
    session.until("the worker is back", |it| {
        pid(it).is_some_and(|it| Some(it) != before)
    });
    // Net may not have told the others yet that it has to join again.
    pause(1.0);
    session.until_playing();
}

/// The first third is for caches to fill. The second is compared with the last.
fn judge(name: &str, readings: &[Reading], verdict: &mut Verdict) {
    let median = |part: &[Reading], which: usize| {
        let mut values = Vec::from_iter(part.iter().map(|it| it[which]));
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    };
    let (count, third) = (readings.len(), readings.len().div_ceil(3));
    let parts = [&readings[count / 3..][..third], &readings[count - third..]];
    let [[early, late], [opened, open]] = [0, 1].map(|which| parts.map(|it| median(it, which)));
    let figures = format!(
        "{early:.1} to {late:.1} MiB and {opened} to {open} descriptors, over {count} rounds"
    );
    let is_flat =
        late <= early * (1.0 + SLACK_SHARE) + SLACK_MB && open <= opened + SLACK_DESCRIPTORS;
    verdict.check(name, &figures, is_flat);
}

fn main() -> ExitCode {
    let argument =
        |at: usize, usual: u32| std::env::args().nth(at).map_or(Ok(usual), |it| it.parse());
    let (Ok(minutes), Ok(seed)) = (argument(1, 30), argument(2, 1)) else {
        eprintln!("Usage: scripts/bench soak -- [MINUTES [SEED]]");
        return ExitCode::from(2);
    };
    let (stage, mut random) = (Stage::prepare(), u64::from(seed));
    let session = &mut stage.start(stage.command(&format!("{PLAY} --seed {seed}")));
    let (start, seconds) = (Instant::now(), f64::from(minutes) * 60.0);
    let (mut lives, mut totals) = (
        BTreeMap::<String, BTreeMap<u32, Vec<Reading>>>::new(),
        Vec::new(),
    );
    while start.elapsed().as_secs_f64() < seconds || totals.len() < FEWEST_ROUNDS {
        let is_late =
            start.elapsed().as_secs_f64() > seconds / 2.0 && totals.len() >= FEWEST_ROUNDS / 2;
        let victim = VICTIMS[usize::from(is_late)][below(&mut random, 2) as usize];
        churn(session, &mut random);
        kill(session, victim);
        session.change_map(["practice", "practice_town_novis"][below(&mut random, 2) as usize]);
        churn(session, &mut random);
        session.change_map("practice_town");
        // Workers return what loading has freed within four seconds.
        pause(5.0);

        let status = session.status();
        let processes = workers(&status)
            .iter()
            .chain([&status["practice"]["process"]]);
        let named = processes.map(|it| {
            (
                it["name"].as_str().unwrap_or_default(),
                number(&it["pid"]) as u32,
            )
        });
        let (mut total, mut line) = ([0.0; 2], String::new());
        for (name, pid) in named.chain([("broker", session.pid())]) {
            let reading = read(pid);
            lives
                .entry(name.into())
                .or_default()
                .entry(pid)
                .or_default()
                .push(reading);
            total = [0, 1].map(|it| total[it] + reading[it]);
            line += &format!(" {name} {:.1}", reading[0]);
        }
        totals.push(total);
        eprintln!(
            "{:4} s, after killing {victim:8}:{line}",
            start.elapsed().as_secs()
        );
    }

    let (status, mut verdict) = (session.status(), Verdict::default());
    for (name, lives) in &lives {
        let longest = lives
            .values()
            .max_by_key(|it| it.len())
            .expect("it has lived");
        judge(
            &format!("The longest life of {name}"),
            longest,
            &mut verdict,
        );
    }
    judge("All processes", &totals, &mut verdict);
    let restarts: f64 = workers(&status)
        .iter()
        .map(|it| number(&it["restarts"]))
        .sum();
    let figures = format!(
        "{restarts} for {} kills in {} s",
        totals.len(),
        start.elapsed().as_secs()
    );
    let is_clean = restarts == totals.len() as f64 && status["quarantine"][0].is_null();
    verdict.check("Restarts", &figures, is_clean);
    verdict.exit_code()
}
