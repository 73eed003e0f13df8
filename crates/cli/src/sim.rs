//! `gmod-rs sim`: gathers a scenario and its content, runs it, and delivers the report.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use broker::Launch;
use clap::Args;
use scenario::{Operation, Scenario};
use sim::{Report, Request, notice};
use vfs::Vfs;

use crate::arguments::{Flags, Scene};
use crate::content;
use crate::play::{self, Game};

const DEFAULT_OUT: &str = "sim-report";
const FOREIGN: &str = "the smoke scenario runs on somebody else's content";

#[derive(Debug, Args)]
pub struct SimJob {
    /// A scenario file. Without one, a smoke scenario is made from the mounted content
    #[arg(long, value_name = "FILE")]
    scenario: Option<PathBuf>,
    /// A further place for the games and addons that the scenario names, besides its own folder
    #[arg(long = "mounts-in", value_name = "DIR")]
    mounts: Vec<PathBuf>,
    /// Run twice, and compare the frame streams
    #[arg(long)]
    determinism: bool,
    /// Run in real time instead of lockstep, to expose races
    #[arg(long)]
    free: bool,
    /// The folder for the report and the dumps [default: sim-report]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the report instead of writing it
    #[arg(long)]
    no_write: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(job: SimJob, mut flags: Flags, commands: Vec<Vec<String>>) -> Result<ExitCode> {
    broker::log::install(false);
    let mut read = job.scenario.as_deref().map(read).transpose()?;
    notice_idle_flags(&job, &flags);
    if let (Some((scenario, problems)), Some(file)) = (&mut read, &job.scenario) {
        for (names, mounts) in [
            (&scenario.games, &mut flags.games),
            (&scenario.addons, &mut flags.addons),
        ] {
            for name in names.iter().filter(|_| problems.is_empty()) {
                mounts.push(find_mount(name, file, &job.mounts)?);
            }
        }
    }
    (flags.headless, flags.frames, flags.report, flags.dump) = (true, None, None, None);
    let (screenshot, seed, size) = (flags.screenshot.take(), flags.seed, flags.size);
    let mut launch = play::prepare(Game::Practice(Scene::default()), flags, commands)?;
    if launch.sandbox {
        sandbox::check_support()?;
    }
    let (mut scenario, excuse) = match (read, &job.scenario) {
        (Some((scenario, problems)), Some(file)) => {
            (complete(scenario, problems, file, &mut launch)?, None)
        }
        _ => smoke(&job, &launch)?,
    };
    if job.no_write && scenario.screenshots {
        notice("the scenario's screenshots have no effect with --no-write");
    }
    if job.no_write && !job.json && !scenario.dump_ticks.is_empty() {
        notice("with --no-write, the scenario's dump_ticks have no effect without --json");
    }
    scenario.seed = seed.unwrap_or(scenario.seed);
    scenario.size = size.unwrap_or(scenario.size);
    let out = (!job.no_write).then(|| job.out.unwrap_or(DEFAULT_OUT.into()));
    if let Some(out) = &out {
        clear(out).with_context(|| format!("cannot write in {}", out.display()))?;
    }
    let request = Request {
        scenario,
        name: job
            .scenario
            .map_or("smoke".into(), |file| file.display().to_string()),
        launch,
        is_free: job.free,
        determinism: job.determinism && !job.free,
        out,
        screenshot,
        excuse,
    };
    let report = sim::run(&request)?;
    deliver(&report, request.out.as_deref(), job.json)?;
    Ok(if report.passed {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

fn find_mount(name: &str, scenario: &Path, folders: &[PathBuf]) -> Result<PathBuf> {
    let folders = scenario
        .parent()
        .into_iter()
        .chain(folders.iter().map(PathBuf::as_path));
    let found = folders.map(|it| it.join(name)).find(|it| it.exists());
    found.with_context(|| {
        format!(
            "the scenario mounts {name}, which is not beside it; say where it is with --mounts-in"
        )
    })
}

fn read(file: &Path) -> Result<(Scenario, Vec<String>)> {
    let read = || {
        anyhow::Ok(Scenario::read(&broker::read_text_up_to(
            file,
            scenario::FILE_LIMIT,
        )?)?)
    };
    read().with_context(|| format!("cannot read the scenario {}", file.display()))
}

/// An earlier run's verdict must not be taken for this one's.
fn clear(out: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(out)?;
    for path in ["report.json", "report.md"].map(|name| out.join(name)) {
        std::fs::write(path, "")?;
    }
    Ok(())
}

fn notice_idle_flags(job: &SimJob, flags: &Flags) {
    for (is_idle, flag, reason) in [
        (flags.headless, "--headless", "sim never opens a window"),
        (
            flags.frames.is_some(),
            "--frames",
            "the scenario's ticks say how long it runs",
        ),
        (
            flags.report.is_some(),
            "--report",
            "the report goes to the folder of --out",
        ),
        (
            flags.dump.is_some(),
            "--dump",
            "a scenario is its own recording",
        ),
        (
            job.out.is_some() && job.no_write,
            "--out",
            "--no-write writes nothing",
        ),
        (
            job.determinism && job.free,
            "--determinism",
            "a free run cannot repeat itself",
        ),
    ] {
        if is_idle {
            notice(&format!("{flag} has no effect: {reason}"));
        }
    }
}

/// Finds what the scenario names, or fails with all that is wrong with it and its content.
fn complete(
    mut scenario: Scenario,
    mut problems: Vec<String>,
    file: &Path,
    launch: &mut Launch,
) -> Result<Scenario> {
    let folder = file.parent().unwrap_or(Path::new(""));
    let changes = scenario
        .timeline
        .iter_mut()
        .filter_map(|step| match &mut step.operation {
            Operation::ChangeMap { map } => Some(map),
            _ => None,
        });
    for map in changes.chain([&mut scenario.map]) {
        let beside = folder.join(&*map);
        if map.to_lowercase().ends_with(".bsp") && beside.is_file() {
            *map = content::admit_map(&beside.to_string_lossy(), &mut launch.mounts);
        }
    }
    problems.extend(sim::content::check(
        &mut scenario,
        folder,
        &Vfs::open(&launch.mounts),
    )?);
    ensure!(
        problems.is_empty(),
        "{} cannot be run:\n  {}",
        file.display(),
        problems.join("\n  ")
    );
    Ok(scenario)
}

fn smoke(job: &SimJob, launch: &Launch) -> Result<(Scenario, Option<String>)> {
    let mut smoke = sim::smoke::build(&Vfs::open(&launch.mounts))?;
    tracing::info!("the smoke scenario uses {}", smoke.choice);
    if smoke.is_foreign {
        notice(&format!(
            "invariant 2 (class_coverage) is skipped: {FOREIGN}"
        ));
        notice(&format!(
            "invariant 9 (prediction_drift) is skipped: {FOREIGN}"
        ));
    }
    smoke.scenario.dump_ticks.retain(|_| !job.no_write);
    Ok((smoke.scenario, smoke.is_foreign.then(|| FOREIGN.into())))
}

fn deliver(report: &Report, out: Option<&Path>, as_json: bool) -> Result<()> {
    tracing::info!("peak memory in MiB: {}", sim::in_mib(&report.memory));
    let (json, markdown) = (
        serde_json::to_string_pretty(report)? + "\n",
        report.markdown()?,
    );
    let mut printed = markdown.clone();
    if let Some(out) = out {
        for (name, text) in [("report.json", &json), ("report.md", &markdown)] {
            let path = out.join(name);
            std::fs::write(&path, text)
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        printed = format!(
            "{}The report is {}\n",
            report.summary()?,
            out.join("report.md").display()
        );
    }
    // The exit status is the verdict, even if the reader has gone.
    let _ = std::io::Write::write_all(
        &mut std::io::stdout(),
        if as_json { &json } else { &printed }.as_bytes(),
    );
    Ok(())
}
