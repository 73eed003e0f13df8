//! The scenario runner: it drives the production broker, workers and practice server, watches what
//! they say to each other, and judges it by thirteen invariants. See `docs/debugging.md`.

#![forbid(unsafe_code)]

pub mod content;
mod invariants;
mod participant;
mod receipts;
mod relay;
mod report;
mod run;
mod scene_dump;
pub mod smoke;
mod timeline;
mod view;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use broker::Launch;
use scenario::Scenario;

use invariants::{Findings, Stream};
pub use report::{Report, in_mib};
use run::Run;

/// The practice server's.
const TICK: Duration = Duration::from_millis(15);

pub struct Request {
    /// It has passed [`content::check`].
    pub scenario: Scenario,
    /// What the report calls it.
    pub name: String,
    /// What each game starts from. Of its folders only the cache is used.
    pub launch: Launch,
    /// In real time, instead of lockstep.
    pub is_free: bool,
    /// Run twice, and compare.
    pub determinism: bool,
    /// Where scenes are dumped. Without it they are part of the report.
    pub out: Option<PathBuf>,
    /// For the first participant's last frame.
    pub screenshot: Option<PathBuf>,
    /// Why invariants 2 and 9 are off, if the scenario's author had no say in it.
    pub excuse: Option<String>,
}

/// An error means that the scenario could not be started. All that goes wrong later is in the report.
pub fn run(request: &Request) -> Result<Report> {
    let mut stream = match request.determinism {
        true => Stream::record()?,
        false => Stream::Ignored,
    };
    let mut outcome = Run::new(request, &mut stream, true)?.finish()?;
    if request.determinism && !outcome.is_cut_short {
        stream.rewind()?;
        let second: Findings = Run::new(request, &mut stream, false)?.finish()?.findings;
        outcome.findings.add_second_run(second);
    }
    Ok(Report::new(request, outcome))
}

/// Tells the user of something that does not change the verdict.
pub fn notice(text: &str) {
    eprintln!("notice: {text}");
}
