//! One open mount, whatever holds its files, and a file found in one.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use formats::Bytes;
use formats::bsp::Pakfile;
use tier::mounts::{Mount, MountKind, Provenance};

use crate::archive::Archive;
use crate::folder::Folder;
use crate::index::{Index, IndexBuilder, Key, Location};
use crate::{Error, Result, cache, path, read_file};

pub(crate) struct Layer {
    pub mount: Mount,
    pub store: Store,
}

pub(crate) enum Store {
    Folder(Folder),
    Archive(Archive),
    /// A location's offset is the number of the pakfile's entry.
    Pakfile(Index, Pakfile),
    /// The index has the names that are listed.
    Generated(Index, Generator),
}

/// Files that are made by code when they are read.
#[derive(Clone, Copy)]
pub struct Generator {
    /// The paths that listings show.
    pub list: fn() -> Vec<String>,
    /// These two take a normal path, which need not be listed.
    pub has: fn(&str) -> bool,
    pub make: fn(&str) -> Option<Vec<u8>>,
}

enum Place {
    Disk(PathBuf),
    /// A script may change it at any time, so it is copied and never mapped.
    Volatile(PathBuf),
    Indexed(Location),
    Generated(Generator),
}

/// A file that was found, and not yet read.
pub struct File {
    layer: Arc<Layer>,
    path: String,
    place: Place,
}

impl Store {
    pub fn generated(generator: Generator) -> Self {
        let mut index = IndexBuilder::new();
        for path in (generator.list)() {
            index.add(&path, Location::default());
        }
        Self::Generated(index.finish(), generator)
    }

    pub fn pakfile(pakfile: Pakfile) -> Self {
        let mut index = IndexBuilder::new();
        for (entry, number) in pakfile.entries().iter().zip(0_u64..) {
            let location = Location {
                offset: number.into(),
                size: entry.size().into(),
                ..Location::default()
            };
            index.add(&entry.path, location);
        }
        Self::Pakfile(index.finish(), pakfile)
    }
}

impl Layer {
    /// In a folder, links are followed only to places under `allowed`.
    pub fn open(
        mount: &Mount,
        indexes: Option<&Path>,
        allowed: Arc<[PathBuf]>,
    ) -> Result<Arc<Self>> {
        let cached = || cache::load(indexes?, &mount.path);
        let store = match mount.kind {
            MountKind::Folder => Store::Folder(Folder::new(&mount.path, allowed)),
            kind => Store::Archive(cached().map_or_else(|| Archive::open(&mount.path, kind), Ok)?),
        };
        let mount = mount.clone();
        Ok(Arc::new(Self { mount, store }))
    }

    /// Besides Source's path ids, an addon answers to its own name.
    pub fn answers_to(&self, path_id: &str) -> bool {
        let addon = match &self.mount.provenance {
            Provenance::Addon(name) => Some(name),
            _ => None,
        };
        let mut names = self.mount.path_ids.iter().chain(addon);
        names.any(|name| name.eq_ignore_ascii_case(path_id))
    }

    pub fn find(self: &Arc<Self>, key: Key<'_>) -> Option<File> {
        let place = match &self.store {
            Store::Folder(folder) => Place::Disk(folder.find(key.path)?),
            Store::Generated(_, it) => (it.has)(key.path).then_some(Place::Generated(*it))?,
            Store::Archive(Archive { index, .. }) | Store::Pakfile(index, _) => {
                Place::Indexed(index.get(key)?)
            }
        };
        Some(File {
            layer: self.clone(),
            path: key.path.into(),
            place,
        })
    }

    /// For the layer of the scripts' `data` folder, whose names are all in lower case.
    pub fn find_volatile(self: &Arc<Self>, path: &str) -> Option<File> {
        let place = self.mount.path.join(path.strip_prefix("data/")?);
        place.is_file().then(|| File {
            layer: self.clone(),
            path: path.into(),
            place: Place::Volatile(place),
        })
    }

    pub fn children(&self, folder: &str, found: impl FnMut(&str, bool)) {
        match &self.store {
            Store::Folder(store) => store.children(folder, found),
            Store::Archive(Archive { index, .. })
            | Store::Pakfile(index, _)
            | Store::Generated(index, _) => {
                index.children(&path::prefix(folder), found);
            }
        }
    }

    pub fn walk(&self, folder: &str, files: &mut Vec<String>) {
        match &self.store {
            Store::Folder(store) => store.walk(folder, files),
            Store::Archive(Archive { index, .. })
            | Store::Pakfile(index, _)
            | Store::Generated(index, _) => {
                files.extend(
                    index
                        .under(&path::prefix(folder))
                        .map(|(path, _)| path.into()),
                );
            }
        }
    }
}

impl File {
    /// Its normal path.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The folder, archive or map that holds it.
    pub fn mount(&self) -> &Mount {
        &self.layer.mount
    }

    pub fn provenance(&self) -> &Provenance {
        &self.layer.mount.provenance
    }

    /// Its size in bytes; zero if it has gone from the disk.
    pub fn size(&self) -> u64 {
        match &self.place {
            Place::Disk(place) | Place::Volatile(place) => {
                place.metadata().map_or(0, |metadata| metadata.len())
            }
            Place::Indexed(location) => location.total_size(),
            Place::Generated(_) => self.read().map_or(0, |bytes| bytes.len() as u64),
        }
    }

    pub fn read(&self) -> Result<Bytes> {
        match (&self.place, &self.layer.store) {
            (Place::Disk(place), _) => read_file(place),
            (Place::Volatile(place), _) => (std::fs::read(place).map(Bytes::from))
                .map_err(|_| Error::NotFound(self.path.clone())),
            (Place::Indexed(location), Store::Archive(archive)) => archive.read(location),
            (Place::Indexed(location), Store::Pakfile(_, pakfile)) => pakfile
                .read(&pakfile.entries()[location.offset.get() as usize])
                .map_err(|cause| self.damaged(cause)),
            (Place::Generated(it), _) if let Some(made) = (it.make)(&self.path) => Ok(made.into()),
            _ => Err(Error::NotFound(self.path.clone())),
        }
    }

    /// Reads it, and compares it with the checksum that its archive holds, if any.
    pub fn read_verified(&self) -> Result<Bytes> {
        let content = self.read()?;
        match &self.place {
            Place::Indexed(Location { crc32, .. })
                if *crc32 != 0 && *crc32 != crc32fast::hash(&content) =>
            {
                let cause = formats::Error::new("checksum", "does not match the content");
                Err(self.damaged(cause))
            }
            _ => Ok(content),
        }
    }

    /// A parser's error, with the name of this file and of what holds it.
    pub fn damaged(&self, cause: formats::Error) -> Error {
        let file = match &self.place {
            Place::Disk(place) | Place::Volatile(place) => place.display().to_string(),
            _ => format!("{} in {}", self.path, self.mount().path.display()),
        };
        Error::Damaged { file, cause }
    }
}
