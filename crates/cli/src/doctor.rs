//! `gmod-rs doctor`: plays for a moment, and says what this machine lacks and what to do about it.

mod checks;

use std::fmt::Write as _;
use std::io::Write as _;
use std::process::ExitCode;

use anyhow::{Context, Result};
use broker::{Errand, Launch, Target};
use serde_json::json;
use tier::folders::Folders;
use tier::mounts::MountTable;

use crate::arguments::{Flags, Scene};
use crate::play::PROGRAM;
use crate::{content, display};
use checks::{Check, Status};

const SIZE: [u32; 2] = [640, 360];
const FRAMES: u64 = 10;

pub fn run(as_json: bool, flags: Flags, commands: Vec<Vec<String>>) -> Result<ExitCode> {
    broker::log::install(true);
    let home = flags.home.as_deref().map(std::path::absolute).transpose()?;
    let mut again = "gmod-rs doctor".to_owned();
    if let Some(home) = home {
        again += &format!(
            " --home '{}'",
            home.to_string_lossy().replace('\'', r"'\''")
        );
    }
    let checks = examine(flags, commands, &again)?;
    let can_run = checks.iter().all(|check| check.status != Status::Fail);
    let kernel = std::fs::read_to_string("/proc/sys/kernel/osrelease").unwrap_or_default();
    let (version, kernel) = (env!("CARGO_PKG_VERSION"), kernel.trim());
    let text = if as_json {
        let report =
            json!({ "ok": can_run, "version": version, "kernel": kernel, "checks": checks });
        format!("{report:#}\n")
    } else {
        format!(
            "gmod-rs {version} on Linux {kernel}\n\n{}",
            describe(&checks, can_run)
        )
    };
    // A reader that has left, such as `head`, changes nothing about the machine.
    let _ = std::io::stdout().write_all(text.as_bytes());
    Ok(ExitCode::from(u8::from(!can_run)))
}

/// `again` is the command that runs the doctor on the same configuration.
fn examine(mut flags: Flags, commands: Vec<Vec<String>>, again: &str) -> Result<Vec<Check>> {
    let confined = !flags.no_sandbox;
    if confined && let Err(error) = sandbox::check_support() {
        return Ok(checks::unconfinable(&error.to_string(), again));
    }
    let (mounts, unmountable) = mount(&mut flags, &commands)?;
    let damage = broker::indexer::check(PROGRAM.as_ref(), &mounts, confined);
    let damage = damage.unwrap_or_else(|error| Some(format!("{error:#}")));
    let lacks_display = !flags.headless && !display::is_present();
    let scene = shm_protocol::setup::PracticeScene::from(Scene::default());
    let launch = Launch {
        program: PROGRAM.into(),
        folders: Folders::locate(flags.home.as_deref())?,
        mounts: mounts.clone(),
        target: Target::Map(scene.map.clone()),
        errand: Errand::Play,
        practice: scene,
        sandbox: confined,
        headless: flags.headless || lacks_display,
        size: flags.size.unwrap_or(SIZE),
        seed: flags.seed,
        frames: Some(FRAMES),
        screenshot: flags.screenshot,
        report: None,
        dump: None,
        script: None,
        commands,
    };
    let checkup = broker::check_up(launch, !flags.headless)?;
    let checks = [
        checks::sandbox(&checkup, confined),
        checks::gpu(&checkup, flags.headless, lacks_display),
        checks::audio(&checkup, flags.headless),
        checks::steam(&checkup.steam),
        checks::content(&checkup, &mounts, unmountable, damage),
    ];
    Ok(checks.map(|check| check.finish(&checkup, again)).into())
}

/// If what the flags name cannot be mounted: the rest, so that the other checks still run, and why.
fn mount(flags: &mut Flags, commands: &[Vec<String>]) -> Result<(MountTable, Option<String>)> {
    content::plan(flags, commands, true)
        .map(|mounts| (mounts, None))
        .or_else(|error| {
            (flags.games, flags.addons) = Default::default();
            let mounts = content::plan(flags, &[vec!["game_path".into(), String::new()]], true);
            let advice = "the game's own folders cannot be used; choose others with --home";
            Ok((mounts.context(advice)?, Some(format!("{error:#}"))))
        })
}

fn describe(checks: &[Check], can_run: bool) -> String {
    let mut text = String::new();
    for check in checks {
        let _ = writeln!(
            text,
            "{:<6}{:<9}{}",
            check.status.name(),
            check.name,
            check.found
        );
        for line in check.advice.iter().chain(&check.allow) {
            let _ = writeln!(text, "{:15}{line}", "");
        }
    }
    text + if can_run {
        "\nThe game can run.\n"
    } else {
        "\nThe game cannot run.\n"
    }
}
