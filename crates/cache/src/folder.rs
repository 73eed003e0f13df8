//! A folder of limited size, whose files appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

/// The least that a file or a folder takes on disk.
const BLOCK: u64 = 4096;

/// Any number of threads and processes may use one at once.
pub struct Folder {
    path: PathBuf,
    limit: AtomicU64,
    /// Counted when the first file is written.
    bytes: Mutex<Option<u64>>,
    has_failed: AtomicBool,
}

impl Folder {
    pub fn new(path: PathBuf, limit: u64) -> Self {
        Self {
            path,
            limit: limit.into(),
            bytes: Mutex::default(),
            has_failed: false.into(),
        }
    }

    pub fn limit(&self) -> u64 {
        self.limit.load(Relaxed)
    }

    pub fn set_limit(&self, limit: u64) {
        self.limit.store(limit, Relaxed);
    }

    pub fn open(&self, name: &str) -> Option<File> {
        (self.limit() > 0).then(|| File::open(self.path.join(name)).ok())?
    }

    /// Evicts others to make room. What is larger than half of the limit is not kept.
    pub fn write(&self, name: &str, parts: &[&[u8]]) {
        let size = on_disk(parts.iter().map(|part| part.len() as u64).sum());
        if size > self.limit() / 2 {
            return;
        }
        if let Err(error) = self.make_room(size).and_then(|()| self.place(name, parts)) {
            // The player may have deleted the folder.
            *self.bytes.lock().unwrap_or_else(PoisonError::into_inner) = None;
            if !self.has_failed.swap(true, Relaxed) {
                let folder = self.path.display();
                tracing::warn!("loading will stay slower: cannot write in {folder}: {error}");
            }
        }
    }

    fn make_room(&self, size: u64) -> io::Result<()> {
        let room = self.limit().saturating_sub(size);
        let mut bytes = self.bytes.lock().unwrap_or_else(PoisonError::into_inner);
        let before = match *bytes {
            Some(before) if before <= room => before,
            _ => fs::create_dir_all(&self.path).map(|()| trim(&self.path, room))?,
        };
        *bytes = Some(before + size);
        Ok(())
    }

    /// Nothing is synced: a file that a power cut leaves short fails its reader's check.
    fn place(&self, name: &str, parts: &[&[u8]]) -> io::Result<()> {
        static DRAFTS: AtomicU64 = AtomicU64::new(0);
        let (process, number) = (std::process::id(), DRAFTS.fetch_add(1, Relaxed));
        let draft = self.path.join(format!("draft-{process}-{number}"));
        let mut file = File::create(&draft)?;
        let written = parts.iter().try_for_each(|part| file.write_all(part));
        let placed = written.and_then(|()| fs::rename(&draft, self.path.join(name)));
        placed.inspect_err(|_| drop(fs::remove_file(&draft)))
    }
}

fn on_disk(size: u64) -> u64 {
    size.div_ceil(BLOCK).max(1).saturating_mul(BLOCK)
}

/// If the files below a folder take more than `limit` bytes, removes those unused for longest until
/// three quarters of that are left. Returns what they take then. It opens no file and follows no link.
pub fn trim(folder: &Path, limit: u64) -> u64 {
    trim_beside(folder, "", limit)
}

/// The same without the folder of this name that is in it.
pub fn trim_beside(folder: &Path, spared: &str, limit: u64) -> u64 {
    let (mut files, mut folders) = (Vec::new(), vec![folder.to_owned()]);
    let spared = folder.join(spared);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            match entry.metadata() {
                Ok(about) if about.is_dir() => {
                    folders.extend(Some(entry.path()).filter(|it| *it != spared));
                }
                Ok(about) => {
                    // Workers may not set times. Most systems note a read once a day.
                    let used = about.accessed().ok().max(about.modified().ok());
                    let used = used.unwrap_or(SystemTime::UNIX_EPOCH);
                    files.push((used, on_disk(about.len()), entry.path()));
                }
                Err(_) => {}
            }
        }
    }
    let mut bytes = (files.iter()).fold(0u64, |sum, file| sum.saturating_add(file.1));
    if bytes > limit {
        files.sort_unstable();
        for (_, size, path) in files {
            if bytes > limit / 4 * 3 && fs::remove_file(path).is_ok() {
                bytes = bytes.saturating_sub(size);
            }
        }
    }
    bytes
}
