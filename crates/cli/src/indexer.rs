//! The confined, short-lived processes that refresh the cache of archive indexes, try out an archive
//! that a script wants mounted, and preprocess a server's Lua.

use std::path::{Path, PathBuf};

use anyhow::Result;
pub use broker::indexer::{ARGUMENT, PREPROCESSOR_ARGUMENT};
use nix::sys::resource::{Resource, setrlimit};
use sandbox::Grants;
use sandbox::policy::INDEXER;
use tier::mounts::MountTable;

/// Of processor time, after which the kernel ends a trial.
const TRIAL_SECONDS: u64 = 10;

/// A failure only costs time: workers index what is not cached, and report what is damaged.
pub fn refresh(program: &Path, table: &MountTable, confined: bool) {
    if let Err(error) = broker::indexer::check(program, table, confined) {
        tracing::warn!("archives were not indexed: {error:#}");
    }
}

pub fn run() -> Result<()> {
    let (table, confined, is_trial): (MountTable, bool, bool) =
        serde_json::from_reader(std::io::stdin().lock())?;
    if is_trial {
        setrlimit(Resource::RLIMIT_CPU, TRIAL_SECONDS, TRIAL_SECONDS)?;
    }
    if confined {
        confine(table.roots.clone(), table.index_cache.clone())?;
    }
    if is_trial {
        if let Err(damage) = crate::trial::try_all(&vfs::Vfs::open(&table)) {
            eprintln!("{damage:#}");
        }
    } else if let Some(failure) = vfs::refresh_cache(&table).failures.first() {
        eprintln!("{failure}");
    }
    Ok(())
}

pub fn preprocess() -> Result<()> {
    let (folder, limit, confined): (PathBuf, u64, bool) =
        serde_json::from_reader(std::io::stdin().lock())?;
    setrlimit(Resource::RLIMIT_CPU, TRIAL_SECONDS, TRIAL_SECONDS)?;
    if confined {
        let output = folder.with_file_name(tier::folders::PREPROCESSED_LUA);
        confine(vec![folder.clone()], Some(output))?;
    }
    worker_lua::preprocess(&folder, limit)
}

fn confine(content: Vec<PathBuf>, cache: Option<PathBuf>) -> Result<()> {
    let grants = Grants {
        content,
        cache,
        ..Grants::default()
    };
    INDEXER.restrict_files(&grants)?;
    // With its listener closed, the filter makes every unlisted call fail.
    drop(INDEXER.restrict_calls(&grants)?);
    Ok(())
}
