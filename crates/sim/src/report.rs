//! The verdict, as JSON and as Markdown. In lockstep it is the same for every run.

use std::fmt::Write;

use broker::Driven;
use glam::Vec3;
use serde::Serialize;
use serde_json::Value;
use shm_protocol::setup::Role;

use crate::Request;
use crate::invariants::{Findings, Invariant, Violation};
use crate::participant::Participant;

const VERSION: u32 = 1;

/// What a run leaves behind.
#[derive(Default)]
pub struct Outcome {
    pub findings: Findings,
    /// It ended before its time.
    pub is_cut_short: bool,
    pub expectations: u32,
    pub clients: Vec<Client>,
    pub files: Vec<String>,
    pub scenes: Vec<Value>,
    pub memory: Vec<(String, u64)>,
}

/// A client as the last tick left it.
#[derive(Serialize)]
pub struct Client {
    name: String,
    map: Option<String>,
    position: Vec3,
    angles: Vec3,
    entities: usize,
    user_commands: u32,
    restarts: u32,
}

impl From<&Participant> for Client {
    fn from(
        Participant {
            name, view, game, ..
        }: &Participant,
    ) -> Self {
        Self {
            name: name.clone(),
            map: view.decoded.level.as_ref().map(|level| level.map.clone()),
            position: view.audit.position,
            angles: view.audit.angles,
            entities: view.decoded.rows.0.len(),
            user_commands: view.audit.commands_made,
            restarts: Role::ALL
                .iter()
                .map(|&role| game.vitals(role).restarts)
                .sum(),
        }
    }
}

#[derive(Serialize)]
struct Verdict {
    number: usize,
    name: &'static str,
    status: &'static str,
    /// Why it was skipped.
    reason: Option<String>,
    checks: u64,
    /// There may be more than are listed.
    violation_count: u64,
    violations: Vec<Violation>,
    #[serde(skip)]
    contract: &'static str,
}

#[derive(Serialize)]
pub struct Report {
    version: u32,
    pub passed: bool,
    scenario: String,
    seed: u64,
    map: String,
    ticks: u32,
    mode: &'static str,
    invariants: Vec<Verdict>,
    expectations: u32,
    error_count: u64,
    errors: Vec<Violation>,
    clients: Vec<Client>,
    files: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    scenes: Vec<Value>,
    /// The peak resident memory of each process that lived to the end, in KiB.
    #[serde(skip)]
    pub memory: Vec<(String, u64)>,
}

impl Report {
    pub(crate) fn new(request: &Request, outcome: Outcome) -> Self {
        let error_count = outcome.findings.error_count;
        let (tallies, errors) = outcome.findings.into_parts();
        let verdicts = Invariant::ALL
            .into_iter()
            .zip(tallies)
            .map(|(invariant, tally)| {
                let (name, contract) = invariant.describe();
                let status = match (tally.violation_count, tally.checks) {
                    (1.., _) => "fail",
                    (0, 0) => "skip",
                    (0, 1..) => "pass",
                };
                Verdict {
                    number: invariant as usize + 1,
                    name,
                    status,
                    reason: (status == "skip").then(|| invariant.why_skipped(request)),
                    checks: tally.checks,
                    violation_count: tally.violation_count,
                    violations: tally.violations,
                    contract,
                }
            });
        let (invariants, scenario): (Vec<_>, _) = (verdicts.collect(), &request.scenario);
        Self {
            version: VERSION,
            passed: errors.is_empty() && invariants.iter().all(|it| it.violation_count == 0),
            scenario: request.name.clone(),
            seed: scenario.seed,
            map: scenario.map.clone(),
            ticks: scenario.ticks,
            mode: if request.is_free { "free" } else { "lockstep" },
            invariants,
            expectations: outcome.expectations,
            error_count,
            errors,
            clients: outcome.clients,
            files: outcome.files,
            scenes: outcome.scenes,
            memory: outcome.memory,
        }
    }

    /// The verdict, and the first of each kind of failure.
    pub fn summary(&self) -> Result<String, std::fmt::Error> {
        let count = |status| {
            self.invariants
                .iter()
                .filter(|it| it.status == status)
                .count()
        };
        let [passed, failed, skipped] = ["pass", "fail", "skip"].map(count);
        let (verdict, errors) = (self.verdict(), self.error_count);
        let mut text = format!(
            "{verdict}: {passed} passed, {failed} failed, {skipped} skipped; errors: {errors}\n"
        );
        let firsts = self
            .invariants
            .iter()
            .map(|it| (it.name, it.violations.first()));
        for (name, first) in firsts.chain([("error", self.errors.first())]) {
            first
                .iter()
                .try_for_each(|first| writeln!(text, "  {name}: {first}"))?;
        }
        Ok(text)
    }

    fn verdict(&self) -> &'static str {
        if self.passed { "PASS" } else { "FAIL" }
    }

    pub fn markdown(&self) -> Result<String, std::fmt::Error> {
        let Self {
            scenario,
            seed,
            map,
            ticks,
            mode,
            ..
        } = self;
        let verdict = self.verdict();
        let mut text =
            format!("# {verdict}: {scenario}\n\n{ticks} ticks on {map}, seed {seed}, {mode}.\n\n");
        text += "| # | Invariant | Status | Detail |\n|---|---|---|---|\n";
        for it in &self.invariants {
            let detail = match (&it.reason, it.violation_count) {
                (Some(reason), _) => reason.clone(),
                (None, 0) => format!("checks: {}", it.checks),
                (None, count) => format!("violations: {count}"),
            };
            writeln!(
                text,
                "| {} | {} | {} | {detail} |",
                it.number, it.name, it.status
            )?;
        }
        for it in self.invariants.iter().filter(|it| it.violation_count > 0) {
            writeln!(text, "\n## {}. {}\n", it.number, it.contract)?;
            it.violations
                .iter()
                .try_for_each(|it| writeln!(text, "- {it}"))?;
            if let more @ 1.. = it.violation_count - it.violations.len() as u64 {
                writeln!(text, "- and {more} more")?;
            }
        }
        if !self.errors.is_empty() {
            text += "\n## Errors\n\n";
            self.errors
                .iter()
                .try_for_each(|it| writeln!(text, "- {it}"))?;
        }
        text += "\n## At the last tick\n\n| Client | Position | Entities | User commands | Restarts |\n|---|---|---|---|---|\n";
        for Client {
            name,
            position,
            entities,
            user_commands,
            restarts,
            ..
        } in &self.clients
        {
            writeln!(
                text,
                "| {name} | {position:.2} | {entities} | {user_commands} | {restarts} |"
            )?;
        }
        if !self.files.is_empty() {
            writeln!(text, "\nDumped: {}.", self.files.join(", "))?;
        }
        Ok(text)
    }
}

/// Each name with its size, given in KiB.
pub fn in_mib(memory: &[(String, u64)]) -> String {
    let size = |(name, kb): &(String, u64)| format!("{name} {:.1}", *kb as f64 / 1024.0);
    Vec::from_iter(memory.iter().map(size)).join(", ")
}

pub fn peak_memory<'a>(
    server: &Driven,
    clients: impl Iterator<Item = &'a Participant>,
) -> Vec<(String, u64)> {
    let mut processes = vec![("runner".to_owned(), Some(std::process::id().cast_signed()))];
    processes.push(("server".into(), server.vitals(Role::Practice).pid));
    for Participant { name, game, .. } in clients {
        processes.extend(
            Role::ALL.map(|role| (format!("{name}/{}", role.name()), game.vitals(role).pid)),
        );
    }
    let peak = |(name, pid): (String, Option<i32>)| Some((name, broker::memory_kb(pid?, "VmHWM")?));
    processes.into_iter().filter_map(peak).collect()
}
