//! `gmod-rs lua list` and `lua api-report`, which run no script.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use broker::log::printable;
use protocol::gmod::{LuaFile, MAX_SOURCE_BYTES};
use tier::mounts::{Mount, MountKind, MountTable, Provenance};
use vfs::Vfs;
use worker_lua::Coverage;

/// The hexadecimal digits in the name of a file in the cache of servers' Lua.
const HASH_DIGITS: usize = 64;

pub fn list(table: &MountTable) -> Result<()> {
    let scripts = worker_lua::list_scripts(Vfs::open(table));
    let line = |(name, mount): (String, Mount)| format!("lua/{name}\t{}\n", mount.path.display());
    print(&scripts.into_iter().map(line).collect::<String>())
}

/// Scans the places given, or else what is mounted and the cache.
pub fn api_report(places: &[PathBuf], mounted: &MountTable, cache: &Path) -> Result<()> {
    let mut mounts = (places.iter().map(|place| mount(place))).collect::<Result<Vec<_>>>()?;
    if places.is_empty() {
        mounts = mounted.mounts.iter().cloned().chain(mount(cache)).collect();
    }
    let vfs = Vfs::open(&MountTable {
        roots: (mounts
            .iter()
            .map(|it| &it.path)
            .chain(&mounted.roots)
            .cloned())
        .collect(),
        mounts,
        ..MountTable::default()
    });
    if let Some(failure) = vfs.failures().first().filter(|_| !places.is_empty()) {
        anyhow::bail!("{failure}");
    }
    let scripts = vfs.mounts().flat_map(|mount| {
        let search = vfs.only(mount);
        let paths = search.walk("").into_iter().filter(|path| is_script(path));
        paths.filter_map(move |path| {
            let file = search
                .file(&path)
                .filter(|it| it.size() <= MAX_SOURCE_BYTES as u64)?;
            let bytes = file.read().ok()?;
            // The retail game's cache holds files as they are sent.
            let unpacked = LuaFile::unpack(&bytes).map(|file| file.source);
            Some((path, unpacked.unwrap_or_else(|_| bytes.to_vec())))
        })
    });
    print(&Coverage::of_engine()?.needs(scripts).table())
}

fn mount(place: &Path) -> Result<Mount> {
    let path =
        (place.canonicalize()).with_context(|| format!("cannot read {}", place.display()))?;
    Ok(Mount {
        kind: if path.is_dir() {
            MountKind::Folder
        } else {
            MountKind::Gma
        },
        path,
        path_ids: vec!["GAME".into()],
        provenance: Provenance::Download,
    })
}

fn is_script(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.ends_with(".lua")
        || name.len() == HASH_DIGITS && name.bytes().all(|it| it.is_ascii_hexdigit())
}

/// The reader may leave early, as `head` does.
fn print(text: &str) -> Result<()> {
    match std::io::stdout().write_all(printable(text).as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
