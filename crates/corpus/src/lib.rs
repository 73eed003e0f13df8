//! Finds the reference files that some tests need.
//!
//! The files belong to other people, so they live outside the repository: in `../shared`, or in
//! the folder that `GMOD_RS_SHARED` names.

use std::io::Write;
use std::path::{Path, PathBuf};

/// A file or folder under the shared folder, such as `spec/protocol-data`.
///
/// Where it is absent, says that the calling test is skipped and returns `None`.
///
/// # Panics
/// If it is absent and `GMOD_RS_REQUIRE_CORPUS` is set.
pub fn shared(relative: &str) -> Option<PathBuf> {
    let root = std::env::var_os("GMOD_RS_SHARED").map_or_else(
        || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared"),
        PathBuf::from,
    );
    let path = root.join(relative);
    if let Ok(found) = path.canonicalize() {
        return Some(found);
    }
    assert!(
        std::env::var_os("GMOD_RS_REQUIRE_CORPUS").is_none(),
        "{} is required and absent",
        path.display()
    );
    skip(relative)
}

/// A path under the folder that `GMOD_RS_PUBLIC` names, which holds checkouts of public
/// repositories by their names, such as `garrysmod`. The tests that need one are opt-in: without
/// the variable, says that the calling test is skipped and returns `None`.
///
/// # Panics
/// If the variable is set and the path is absent.
pub fn public(relative: &str) -> Option<PathBuf> {
    let Some(root) = std::env::var_os("GMOD_RS_PUBLIC") else {
        return skip(&format!("{relative} in GMOD_RS_PUBLIC"));
    };
    let path = Path::new(&root).join(relative);
    Some((path.canonicalize()).unwrap_or_else(|error| panic!("{}: {error}", path.display())))
}

fn skip(lacking: &str) -> Option<PathBuf> {
    // The test harness captures `eprintln!`, but not the stream itself.
    let thread = std::thread::current();
    let test = thread.name().unwrap_or("a test");
    let _ = writeln!(std::io::stderr(), "skipped: {test} needs {lacking}");
    None
}

/// A file or folder of the corpus, such as `demo/tf2_small.dem`. Absent files act as in [`shared`].
pub fn path(relative: &str) -> Option<PathBuf> {
    shared(&format!("corpus/{relative}"))
}

/// A corpus file with the values that independent parsers read from it.
pub struct Sample {
    pub name: String,
    pub path: PathBuf,
    pub values: serde_json::Map<String, serde_json::Value>,
}

/// Every file of one kind in `expected.json`; none where the corpus is absent.
pub fn samples(kind: &str) -> Vec<Sample> {
    let Some(index) = path("expected.json") else {
        return Vec::new();
    };
    let text = std::fs::read(&index).expect("expected.json is readable");
    let entries: serde_json::Map<String, serde_json::Value> =
        serde_json::from_slice(&text).expect("expected.json is an object");
    let samples: Vec<Sample> = entries
        .into_iter()
        .filter(|(_, entry)| entry["kind"] == kind)
        .map(|(name, entry)| Sample {
            path: index.with_file_name(&name),
            values: entry["values"].as_object().cloned().unwrap_or_default(),
            name,
        })
        .collect();
    assert!(!samples.is_empty(), "the corpus has no {kind} files");
    samples
}
