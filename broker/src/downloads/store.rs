//! The folder that every worker can read and none can write, and the threads that fill it.
//!
//! | Path | Holds |
//! |---|---|
//! | `servers/ADDRESS/files/PATH` | What that server sent |
//! | `servers/ADDRESS/MD5/PATH` | One version of one of its maps |
//! | `addons/ID-STAMP/` | A Workshop item |
//! | `addons/script-SHA256/` | An archive that a script mounted |
//! | `hashes/SHA256` | A second name for each of servers' files, so that equal ones share space |
//!
//! Nothing is written in place, so a worker never sees part of a file or loses one that it mapped.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Weak};
use std::time::{Duration, SystemTime};

use nix::libc::{O_NOFOLLOW, O_NONBLOCK};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

/// The store's folder for this layout.
pub const VERSION: &str = "1";
/// The least that a file or a folder takes of a disk.
pub const BLOCK: u64 = 4096;
/// What was used this lately may be in use by another game.
const KEPT_FOR: Duration = Duration::from_secs(24 * 60 * 60);

type Task<T> = Box<dyn FnOnce() -> T + Send>;

/// Runs tasks in order on a thread that starts with the first. Dropping it drops those that wait.
pub struct Errands<T> {
    running: Option<(Sender<Task<T>>, Receiver<T>)>,
    is_wanted: Arc<()>,
}

impl<T> Default for Errands<T> {
    fn default() -> Self {
        Self {
            running: None,
            is_wanted: Arc::default(),
        }
    }
}

impl<T: Send + 'static> Errands<T> {
    pub fn add(&mut self, task: impl FnOnce() -> T + Send + 'static) -> io::Result<()> {
        if self.running.is_none() {
            let (tasks, inbox) = mpsc::channel::<Task<T>>();
            let (outbox, results) = mpsc::channel();
            let owner: Weak<()> = Arc::downgrade(&self.is_wanted);
            std::thread::Builder::new()
                .name("store".into())
                .spawn(move || {
                    let mut wanted = inbox.iter().take_while(|_| owner.strong_count() > 0);
                    wanted.try_for_each(|task| outbox.send(task()).ok())
                })?;
            self.running = Some((tasks, results));
        }
        let sent = (self.running.as_ref()).and_then(|(tasks, _)| tasks.send(Box::new(task)).ok());
        sent.ok_or_else(|| io::Error::other("the store's thread has ended"))
    }

    pub fn finished(&self) -> Vec<T> {
        let results = self.running.iter().map(|(_, results)| results);
        results.flat_map(Receiver::try_iter).collect()
    }
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Opens a file that someone else controls, if it is a plain one.
pub fn open_plain(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    let file = (options.read(true).custom_flags(O_NOFOLLOW | O_NONBLOCK)).open(path)?;
    match file.metadata()?.is_file() {
        true => Ok(file),
        false => Err(io::Error::other("it is not a plain file")),
    }
}

/// Copies into a draft in `folder`, and then hashes the copy, which nobody else can change.
pub fn copy_in(
    source: impl Read,
    folder: &Path,
    limit: u64,
) -> io::Result<(NamedTempFile, String, u64)> {
    fs::create_dir_all(folder)?;
    let mut draft = NamedTempFile::new_in(folder)?;
    let size = io::copy(
        &mut source.take(limit.saturating_add(1)),
        draft.as_file_mut(),
    )?;
    if size > limit {
        return Err(io::Error::other("it is over the size limit"));
    }
    draft.as_file().sync_data()?;
    let (mut copy, mut hasher, mut block) = (draft.reopen()?, Sha256::new(), vec![0; 1 << 16]);
    while let length @ 1.. = copy.read(&mut block)? {
        hasher.update(&block[..length]);
    }
    Ok((draft, hex(&hasher.finalize()), size))
}

/// Puts a server's file in its place, in one step, and returns its size.
pub fn keep(store: &Path, source: impl Read, place: &Path, limit: u64) -> io::Result<u64> {
    let hashes = store.join("hashes");
    let (draft, hash, size) = copy_in(source, &hashes, limit)?;
    fs::create_dir_all(place.parent().unwrap_or(store))?;
    let by_hash = hashes.join(hash);
    let twin = tempfile::Builder::new().make_in(&hashes, |path| fs::hard_link(&by_hash, path));
    match twin {
        Ok(twin) => twin.persist(place).map_err(|failed| failed.error)?,
        Err(_) => {
            // Where links are not to be had, equal files only take more space.
            let _ = fs::hard_link(draft.path(), &by_hash);
            draft.persist(place)?;
        }
    }
    Ok(size)
}

/// Marks a server's folder or an addon as in use.
pub fn touch(folder: &Path) {
    let _ = File::open(folder).and_then(|folder| folder.set_modified(SystemTime::now()));
}

/// Removes the servers, addons and unfinished downloads that were used longest ago, until the rest
/// fit in `limit` bytes.
pub fn prune(store: &Path, staging: &Path, limit: u64) {
    let children = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
    let age = |path: &Path| path.metadata().ok()?.modified().ok()?.elapsed().ok();
    let is_unused = |path: &Path| age(path).is_some_and(|age| age > KEPT_FOR);
    let mut kept = Vec::new();
    for folder in [&store.join("servers"), &store.join("addons"), staging] {
        for path in children(folder).map(|entry| entry.path()) {
            let files = walkdir::WalkDir::new(&path).into_iter().flatten();
            let sizes = files
                .flat_map(|file| file.metadata())
                .map(|it| it.len().max(BLOCK));
            kept.push((age(&path), sizes.sum::<u64>(), path));
        }
    }
    kept.sort();
    let mut total = 0;
    for (_, size, folder) in kept {
        total += size;
        if total > limit && is_unused(&folder) {
            let _ = fs::remove_dir_all(folder);
        }
    }
    for entry in children(&store.join("hashes")) {
        if entry.metadata().is_ok_and(|found| found.nlink() == 1) && is_unused(&entry.path()) {
            let _ = fs::remove_file(entry.path());
        }
    }
}
