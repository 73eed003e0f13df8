//! Workshop items that a server names: from Steam's folder into the store, and into the mounts.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};
use shm_protocol::control::clip;
use tier::mounts::{Mount, MountChange, MountKind, MountTable, Provenance};

use super::store;
use crate::indexer;
use crate::main_loop::Broker;

/// The most items that one server can name.
pub const ITEM_LIMIT: usize = 4096;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ItemState {
    #[default]
    Wanted,
    Storing,
    Mounted,
    Failed,
}

#[derive(Default)]
pub struct Item {
    pub state: ItemState,
    pub title: String,
    pub bytes: u64,
    /// Zero while unknown.
    pub size: u64,
}

impl Item {
    pub fn is_open(&self) -> bool {
        matches!(self.state, ItemState::Wanted | ItemState::Storing)
    }
}

impl Broker {
    fn wanted_item(&mut self, id: u64) -> Option<&mut Item> {
        let item = self.downloads.items.get_mut(&id);
        item.filter(|item| item.state == ItemState::Wanted)
    }

    pub fn workshop_progress(&mut self, id: u64, bytes: u64, size: u64) {
        if let Some(item) = self.wanted_item(id) {
            let before = std::mem::replace(&mut item.bytes, bytes);
            item.size = size;
            self.downloads.meter.add(bytes.saturating_sub(before));
        }
    }

    pub fn workshop_item_failed(&mut self, id: u64, reason: &str) {
        if let Some(item) = self.downloads.items.get_mut(&id).filter(|it| it.is_open()) {
            item.state = ItemState::Failed;
            tracing::warn!("Workshop item {id} is left out: {}", clip(reason.into()));
            self.downloads.has_news = true;
        }
    }

    /// `path` is an archive, plain or packed with LZMA, or a folder with one or with loose files.
    pub fn mount_workshop_item(&mut self, id: u64, title: &str, path: PathBuf) {
        let Some(item) = self.wanted_item(id) else {
            return;
        };
        (item.state, item.title) = (ItemState::Storing, clip(title.into()));
        let (launch, store) = (&self.launch, self.downloads.store.clone());
        let (program, confined) = (launch.program.clone(), launch.sandbox);
        let index_cache = launch.mounts.late_index_cache();
        let index_cache = index_cache.filter(|it| fs::create_dir_all(it).is_ok());
        let task = move || {
            let mount = copy_item(id, &path, &store)
                .with_context(|| format!("cannot copy {}", path.display()))?;
            let table = MountTable {
                roots: vec![mount.path.clone()],
                mounts: vec![mount.clone()],
                index_cache,
                ..MountTable::default()
            };
            let damage = indexer::check(&program, &table, confined)?;
            damage.map_or(Ok(mount), |damage| Err(anyhow::Error::msg(damage)))
        };
        self.make_room();
        if let Err(error) = self.downloads.addon_errands.add(move || (id, task())) {
            self.workshop_item_failed(id, &error.to_string());
        }
    }

    pub(super) fn on_item_stored(&mut self, id: u64, mount: Result<Mount>) {
        match mount {
            Ok(mount) => {
                let downloads = &mut self.downloads;
                let item = downloads.items.entry(id).or_default();
                (item.state, item.bytes) = (ItemState::Mounted, item.size);
                tracing::info!("mounted Workshop item {id} {}", item.title);
                downloads.unannounced.push(MountChange::Addon(mount));
                if let Some(level) = &mut downloads.level {
                    // A stream of items must not keep a level that has its map from settling.
                    level.is_stale |= level.is_ready || !level.has_map();
                }
                downloads.has_news = true;
            }
            Err(error) => self.workshop_item_failed(id, &format!("{error:#}")),
        }
    }
}

/// An item that is unchanged since it was last copied is not copied again.
pub(super) fn copy_item(id: u64, source: &Path, store: &Path) -> Result<Mount> {
    let source = source.canonicalize()?;
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(&source).sort_by_file_name() {
        files.extend(Some(entry?).filter(|entry| entry.file_type().is_file()));
    }
    let archive = files.iter().position(|file| {
        let name = file.file_name().to_string_lossy().to_lowercase();
        let is_archive = name.ends_with(".gma") || name.ends_with("_legacy.bin");
        file.depth() == 0 || file.depth() == 1 && is_archive
    });
    if let Some(at) = archive {
        files = vec![files.swap_remove(at)];
    }
    let mut stamp = Sha256::new();
    for file in &files {
        let found = file.metadata()?;
        let state = (file.path(), found.len(), found.mtime(), found.mtime_nsec());
        stamp.update(format!("{state:?}"));
    }
    let addons = store.join("addons");
    let folder = addons.join(format!("{id}-{}", store::hex(&stamp.finalize()[..8])));
    if !folder.is_dir() {
        fs::create_dir_all(&addons)?;
        let draft = tempfile::tempdir_in(&addons)?;
        for file in &files {
            let opened = store::open_plain(file.path())?;
            let (copy, hash, _) = store::copy_in(opened, draft.path(), u64::MAX)?;
            let place = match archive {
                Some(_) => draft.path().join(hash).with_extension("gma"),
                None => draft.path().join(file.path().strip_prefix(&source)?),
            };
            fs::create_dir_all(place.parent().unwrap_or(&addons))?;
            copy.persist(place)?;
        }
        // Another game may have been quicker.
        let renamed = fs::rename(draft.path(), &folder);
        renamed.or_else(|error| folder.is_dir().then_some(()).ok_or(error))?;
    }
    store::touch(&folder);
    let (kind, path) = match archive {
        Some(_) => {
            let copy = folder.read_dir()?.next().context("its copy has gone")?;
            (MountKind::Gma, copy?.path())
        }
        None => (MountKind::Folder, folder),
    };
    Ok(Mount {
        kind,
        path,
        path_ids: ["GAME", "THIRDPARTY", "WORKSHOP"].map(String::from).into(),
        provenance: Provenance::Addon(id.to_string()),
    })
}
