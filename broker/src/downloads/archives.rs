//! The archives that scripts mount: from their folder into the store, through a disposable process
//! that tries what is in them, and into the mounts.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use shm_protocol::control::clip;
use tier::mounts::{Mount, MountChange, MountKind, MountTable, Provenance};

use super::store;
use crate::indexer;
use crate::main_loop::Broker;

/// In the scripts' `data` folder.
const FOLDER: &str = "mounting";
const SIZE_LIMIT: u64 = 256 << 20;
/// In one session.
const COUNT_LIMIT: u32 = 1024;
const BYTE_LIMIT: u64 = 2 << 30;

#[derive(Default)]
pub(super) struct Archives {
    errands: store::Errands<Result<Mount>>,
    count: u32,
    bytes: u64,
}

impl Broker {
    /// `hash` names a file that `game.MountGMA` has written.
    pub fn mount_archive(&mut self, hash: &str) -> Result<(), String> {
        if hash.len() != 64 || !hash.bytes().all(|it| it.is_ascii_hexdigit()) {
            return Err("mount_archive takes the SHA-256 of a file in data/mounting".into());
        }
        let (launch, downloads) = (&self.launch, &mut self.downloads);
        let source = launch
            .folders
            .data()
            .join(FOLDER)
            .join(format!("{hash}.dat"));
        let size = source
            .symlink_metadata()
            .map_or(0, |it| it.len())
            .min(SIZE_LIMIT);
        let archives = &mut downloads.archives;
        (archives.count, archives.bytes) =
            (archives.count.saturating_add(1), archives.bytes + size);
        if archives.count > COUNT_LIMIT || archives.bytes > BYTE_LIMIT {
            return Err("scripts have mounted too much in this session".into());
        }
        let (program, confined) = (launch.program.clone(), launch.sandbox);
        let folder = downloads
            .store
            .join("addons")
            .join(format!("script-{hash}"));
        let task = move || {
            let mount = admit(&source, size, &folder, &program, confined);
            if mount.is_err() {
                // This is how the script learns of it.
                let _ = fs::remove_file(&source);
            }
            mount
        };
        archives
            .errands
            .add(task)
            .map_err(|error| error.to_string())?;
        self.make_room();
        Ok(())
    }

    pub(super) fn take_archives(&mut self) {
        for mount in self.downloads.archives.errands.finished() {
            match mount {
                Ok(mount) if self.launch.mounts.late.addons.contains(&mount) => {}
                Ok(mount) => self.downloads.unannounced.push(MountChange::Addon(mount)),
                Err(error) => tracing::warn!(
                    "a script's archive is not mounted: {}",
                    clip(format!("{error:#}"))
                ),
            }
        }
    }
}

fn admit(source: &Path, size: u64, folder: &Path, program: &Path, confined: bool) -> Result<Mount> {
    let drafts = folder.parent().context("the store has no folder")?;
    let (copy, hash, _) = store::copy_in(store::open_plain(source)?, drafts, size)?;
    let mut mount = Mount {
        kind: MountKind::Gma,
        path: copy.path().into(),
        path_ids: vec!["GAME".into()],
        provenance: Provenance::Download,
    };
    let table = MountTable {
        roots: vec![mount.path.clone()],
        mounts: vec![mount.clone()],
        ..MountTable::default()
    };
    if let Some(damage) = indexer::try_out(program, &table, confined)? {
        // So the script can tell a fault of the archive's from one of this machine's.
        let _ = fs::rename(source, source.with_extension("damaged.dat"));
        anyhow::bail!(damage);
    }
    fs::create_dir_all(folder)?;
    mount.path = folder.join(hash).with_extension("gma");
    copy.persist(&mount.path)?;
    store::touch(folder);
    Ok(mount)
}
