//! Has archives indexed, or Lua preprocessed, by a confined, short-lived process, and waits for it.
//!
//! Workers only read what those write, so none of them can feed another through it.

use std::io::{Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use tier::mounts::{MountKind, MountTable};

pub const ARGUMENT: &str = "--as-indexer";
pub const PREPROCESSOR_ARGUMENT: &str = "--as-preprocessor";
const MAX_REASON_BYTES: u64 = 1024;

/// Returns what was wrong with the first archive that could not be indexed.
pub fn check(program: &Path, table: &MountTable, confined: bool) -> Result<Option<String>> {
    run(program, table, confined, false)
}

/// The same, but each model and texture is read and posed, and nothing is cached.
pub fn try_out(program: &Path, table: &MountTable, confined: bool) -> Result<Option<String>> {
    run(program, table, confined, true)
}

fn run(
    program: &Path,
    table: &MountTable,
    confined: bool,
    is_trial: bool,
) -> Result<Option<String>> {
    if (table.mounts.iter()).all(|mount| mount.kind == MountKind::Folder) {
        return Ok(None);
    }
    let job = serde_json::to_vec(&(table, confined, is_trial))?;
    hand_over(program, ARGUMENT, &job)
}

/// `folder` is the cache of servers' Lua, and `limit` in bytes.
pub(crate) fn preprocess(program: &Path, folder: &Path, limit: u64, confined: bool) -> Result<()> {
    let job = serde_json::to_vec(&(folder, limit, confined))?;
    let complaint = hand_over(program, PREPROCESSOR_ARGUMENT, &job)?;
    complaint.map_or(Ok(()), |it| Err(anyhow::Error::msg(it)))
}

/// Returns what the process complained of.
fn hand_over(program: &Path, argument: &str, job: &[u8]) -> Result<Option<String>> {
    let mut command = Command::new(program);
    command.arg(argument).env_clear();
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped());
    let mut child = sandbox::descriptors::spawn(command, &[])?;
    let sent = child.stdin.take().context("no pipe")?.write_all(job);
    let mut reason = Vec::new();
    let stderr = child.stderr.take().context("no pipe")?;
    stderr.take(MAX_REASON_BYTES).read_to_end(&mut reason)?;
    let (status, reason) = (child.wait()?, String::from_utf8_lossy(&reason));
    ensure!(
        status.success(),
        "the indexer ended with {status}: {:?}",
        reason.trim()
    );
    sent?;
    Ok(Some(reason.trim().to_owned()).filter(|reason| !reason.is_empty()))
}
