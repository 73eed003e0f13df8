//! Looks a path up through the mounts in order.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, PoisonError, RwLock};

use formats::Bytes;
use rustc_hash::FxHashMap;
use tier::mounts::{Mount, MountKind, MountTable, Provenance};

use crate::index::Key;
use crate::late::Late;
use crate::layer::{File, Generator, Layer, Store};
use crate::{Error, Result, normalize, path};

/// The path id of everything that the game loads.
pub(crate) const GAME: &str = "GAME";

/// The mounted content. Paths match in any letter case and with either slash.
///
/// The methods here search `GAME`; [`Self::path_id`] searches another part.
#[derive(Default)]
pub struct Vfs {
    layers: Vec<Arc<Layer>>,
    /// The same layers, for [`Self::only`], which callers repeat for thousands of addons.
    by_path: FxHashMap<OsString, Vec<Arc<Layer>>>,
    map: RwLock<Option<Arc<Layer>>>,
    late: RwLock<Arc<Late>>,
    stand_ins: Option<Arc<Layer>>,
    data: Option<Arc<Layer>>,
    failures: Vec<Error>,
}

/// Some of the mounts, in order.
#[derive(Clone, Copy)]
pub struct Search<'a> {
    vfs: &'a Vfs,
    scope: Scope<'a>,
}

#[derive(Clone, Copy)]
enum Scope<'a> {
    PathId(&'a str),
    Layer(Option<&'a Arc<Layer>>),
}

/// The names in a folder, in lower case, sorted, each once.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Listing {
    pub files: Vec<String>,
    pub folders: Vec<String>,
}

impl Vfs {
    /// Never writes, and never fails: a mount that cannot be opened is logged, left out and kept
    /// in [`Self::failures`]. Folders are not looked into until a file is asked for.
    pub fn open(table: &MountTable) -> Self {
        let folders = table.mounts.iter().map(|mount| &mount.path);
        let allowed: Arc<[PathBuf]> = table.roots.iter().chain(folders).cloned().collect();
        let mut vfs = Self::default();
        for mount in &table.mounts {
            match Layer::open(mount, table.index_cache.as_deref(), allowed.clone()) {
                Ok(layer) => {
                    let same_path = vfs.by_path.entry(mount.path.clone().into()).or_default();
                    same_path.push(layer.clone());
                    vfs.layers.push(layer);
                }
                Err(error) => {
                    tracing::warn!("not mounted: {error}");
                    vfs.failures.push(error);
                }
            }
        }
        vfs.data = table.data.clone().and_then(|path| {
            let mount = Mount {
                kind: MountKind::Folder,
                path,
                path_ids: vec![GAME.into(), "MOD".into()],
                provenance: Provenance::Download,
            };
            Layer::open(&mount, None, Arc::default()).ok()
        });
        vfs.remount(table);
        vfs
    }

    /// Adds files that serve where no mount has them.
    pub fn with_stand_ins(mut self, generator: Generator) -> Self {
        let mount = Mount {
            kind: MountKind::Folder,
            path_ids: vec![GAME.into()],
            provenance: Provenance::BuiltIn,
            path: "the stand-ins".into(),
        };
        let store = Store::generated(generator);
        self.stand_ins = Some(Arc::new(Layer { mount, store }));
        self
    }

    /// Follows the table's late mounts, and returns whether its version was a new one.
    pub fn remount(&self, table: &MountTable) -> bool {
        let before = self.late();
        let is_new = before.version != table.version;
        if is_new {
            let late = Arc::new(before.follow(table));
            *self.late.write().unwrap_or_else(PoisonError::into_inner) = late;
        }
        is_new
    }

    /// The addons that a server brought.
    pub fn late_mounts(&self) -> Vec<Mount> {
        let late = self.late();
        let addons = late.layers().filter(|it| it.mount.kind == MountKind::Gma);
        addons.map(|layer| layer.mount.clone()).collect()
    }

    fn late(&self) -> Arc<Late> {
        (self.late.read().unwrap_or_else(PoisonError::into_inner)).clone()
    }

    /// The file as each late addon has it, hidden or not, with the addon's index in the table.
    pub fn late_copies(&self, path: &str) -> Vec<(usize, File)> {
        normalize(path).map_or_else(Vec::new, |path| self.late().copies(Key::new(&path)))
    }

    pub fn failures(&self) -> &[Error] {
        &self.failures
    }

    /// The mounts that did open, in search order, without the map and the late ones.
    pub fn mounts(&self) -> impl Iterator<Item = &Mount> {
        self.layers.iter().map(|layer| &layer.mount)
    }

    /// The mounts with a path id such as `MOD`, `DOWNLOAD`, `THIRDPARTY`, `WORKSHOP` or `BSP`, or
    /// those of the game or addon of that name.
    pub fn path_id<'a>(&'a self, id: &'a str) -> Search<'a> {
        let scope = Scope::PathId(id);
        Search { vfs: self, scope }
    }

    /// One of [`Self::mounts`] alone, with the files that earlier mounts hide.
    pub fn only(&self, mount: &Mount) -> Search<'_> {
        let mut same_path = self
            .by_path
            .get(mount.path.as_os_str())
            .into_iter()
            .flatten();
        let scope = Scope::Layer(same_path.find(|layer| layer.mount == *mount));
        Search { vfs: self, scope }
    }

    pub fn file(&self, path: &str) -> Option<File> {
        self.path_id(GAME).file(path)
    }

    pub fn read(&self, path: &str) -> Result<Bytes> {
        self.path_id(GAME).read(path)
    }

    /// Whether there is a file of this name. For folders, see [`Search::is_folder`].
    pub fn exists(&self, path: &str) -> bool {
        self.file(path).is_some()
    }

    /// See [`Search::find`].
    pub fn find(&self, pattern: &str) -> Listing {
        self.path_id(GAME).find(pattern)
    }

    /// See [`Search::walk`].
    pub fn walk(&self, folder: &str) -> Vec<String> {
        self.path_id(GAME).walk(folder)
    }

    pub(crate) fn set_map(&self, layer: Option<Layer>) {
        *self.map.write().unwrap_or_else(PoisonError::into_inner) = layer.map(Arc::new);
    }
}

impl Search<'_> {
    /// Visits the layers in order until one gives an answer.
    fn first<T>(self, visit: impl FnMut(&Arc<Layer>) -> Option<T>) -> Option<T> {
        let id = match self.scope {
            Scope::PathId(id) => id,
            Scope::Layer(layer) => return layer.and_then(visit),
        };
        let map = self.vfs.map.read().unwrap_or_else(PoisonError::into_inner);
        let late = self.vfs.late();
        let layers = map.iter().chain(&self.vfs.layers).chain(late.layers());
        let layers = layers.chain(&self.vfs.stand_ins);
        layers.filter(|layer| layer.answers_to(id)).find_map(visit)
    }

    fn each(self, mut visit: impl FnMut(&Layer)) {
        self.first(|layer| {
            visit(layer);
            None::<()>
        });
    }

    pub fn file(self, path: &str) -> Option<File> {
        let path = normalize(path)?;
        let key = Key::new(&path);
        let foremost = match self.scope {
            Scope::PathId(id) if path.ends_with(".bsp") => self.vfs.late().map_file(id, key),
            Scope::PathId(id) => (self.vfs.data.as_ref())
                .filter(|data| path.starts_with("data/") && data.answers_to(id))
                .and_then(|data| data.find_volatile(&path)),
            _ => None,
        };
        foremost.or_else(|| self.first(|layer| layer.find(key)))
    }

    pub fn read(self, path: &str) -> Result<Bytes> {
        self.require(path)?.read()
    }

    pub(crate) fn require(self, path: &str) -> Result<File> {
        self.file(path).ok_or_else(|| Error::NotFound(path.into()))
    }

    pub fn is_folder(self, path: &str) -> bool {
        normalize(path).is_some_and(|path| {
            let (parent, name) = path::split(&path);
            path.is_empty() || !self.list(parent, |found| found == name).folders.is_empty()
        })
    }

    /// The names that match a pattern such as `lua/autorun/*.lua` or `maps/*`. Only the last part
    /// may hold `*` and `?`.
    pub fn find(self, pattern: &str) -> Listing {
        normalize(pattern).map_or_else(Listing::default, |pattern| {
            let (folder, pattern) = path::split(&pattern);
            self.list(folder, |name| path::matches(pattern, name))
        })
    }

    fn list(self, folder: &str, wanted: impl Fn(&str) -> bool) -> Listing {
        let mut listing = Listing::default();
        self.each(|layer| {
            layer.children(folder, |name, is_folder| match (wanted(name), is_folder) {
                (true, true) => listing.folders.push(name.into()),
                (true, false) => listing.files.push(name.into()),
                (false, _) => {}
            });
        });
        Listing {
            files: sorted(listing.files),
            folders: sorted(listing.folders),
        }
    }

    /// The whole path of every file below a folder, sorted, each once. The root is `""`.
    pub fn walk(self, folder: &str) -> Vec<String> {
        let mut files = Vec::new();
        if let Some(folder) = normalize(folder) {
            self.each(|layer| layer.walk(&folder, &mut files));
        }
        sorted(files)
    }

    /// How many files the archives hold that are hidden because their paths lead out of the mount.
    pub fn refused_paths(self) -> u32 {
        let mut refused = 0;
        self.each(|layer| {
            if let Store::Archive(archive) = &layer.store {
                refused += archive.index.refused();
            }
        });
        refused
    }
}

fn sorted(mut names: Vec<String>) -> Vec<String> {
    names.sort();
    names.dedup();
    names
}
