//! A folder that scripts write in, within a quota. Paths are normal ones, so in lower case.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

const EXTENSIONS: &str =
    "ani csv dat dem gma jpeg jpg json mdl mp3 ogg phy png txt vcd vmt vtf vtx vvd wav xml";
/// The least that a file or a folder takes on disk.
const BLOCK: u64 = 4096;
/// Below the size at which the kernel would kill the worker.
const FILE_LIMIT: u64 = 2 << 30;
const DEPTH_LIMIT: usize = 32;
/// Added to the name of a file's next content. No script can name such a file.
const DRAFT: &str = ":draft";

/// Names an open file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Handle(pub u32);

struct Writer {
    path: String,
    file: BufWriter<File>,
    position: u64,
    size: u64,
    /// A file that is being replaced stays whole until the first flush.
    is_draft: bool,
    has_failed: bool,
}

pub(crate) struct Store {
    root: PathBuf,
    pub quota: u64,
    /// Counted before the first change.
    used: Option<u64>,
    has_warned: bool,
    writers: BTreeMap<Handle, Writer>,
}

fn cost(size: u64) -> u64 {
    size.max(BLOCK)
}

fn check_folder(path: &str) -> io::Result<()> {
    let is_plain = !path.contains(['"', ':']) && !path.contains("  ");
    match is_plain && !path.is_empty() && path.split('/').count() <= DEPTH_LIMIT {
        true => Ok(()),
        false => Err(ErrorKind::InvalidFilename.into()),
    }
}

fn check_file(path: &str) -> io::Result<()> {
    let extension = path.rsplit_once('.').unwrap_or_default().1;
    match EXTENSIONS.split(' ').any(|allowed| allowed == extension) {
        true => check_folder(path),
        false => Err(ErrorKind::InvalidFilename.into()),
    }
}

/// Also removes the drafts that a killed realm left.
fn measure(folder: &Path) -> u64 {
    runtime::beat();
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let sizes = entries.map(|entry| match entry.metadata() {
        Ok(about) if about.is_dir() => BLOCK + measure(&entry.path()),
        _ if is_draft(&entry) && fs::remove_file(entry.path()).is_ok() => 0,
        about => cost(about.map_or(0, |it| it.len())),
    });
    sizes.sum()
}

fn is_draft(entry: &fs::DirEntry) -> bool {
    (entry.file_name().as_encoded_bytes()).ends_with(DRAFT.as_bytes())
}

impl Store {
    pub fn new(root: PathBuf) -> Self {
        Self {
            root,
            quota: u64::MAX,
            used: None,
            has_warned: false,
            writers: BTreeMap::new(),
        }
    }

    /// Where a file is. The player may have put it there under a name with capitals.
    pub fn place(&self, path: &str) -> PathBuf {
        let exact = self.root.join(path);
        if exact.exists() {
            return exact;
        }
        path.split('/').fold(self.root.clone(), |folder, name| {
            let exact = folder.join(name);
            let entries = (!exact.exists()).then(|| fs::read_dir(&folder).ok());
            let mut entries = entries.flatten().into_iter().flatten().flatten();
            let found = entries.find(|it| it.file_name().to_string_lossy().to_lowercase() == name);
            found.map_or(exact, |entry| entry.path())
        })
    }

    /// The names that match a pattern, sorted.
    pub fn find(&self, pattern: &str) -> vfs::Listing {
        let (folder, pattern) = pattern.rsplit_once('/').unwrap_or(("", pattern));
        let mut listing = vfs::Listing::default();
        let entries = fs::read_dir(self.place(folder)).into_iter().flatten();
        for entry in entries.flatten().filter(|entry| !is_draft(entry)) {
            let name = entry.file_name().to_string_lossy().to_lowercase();
            match vfs::matches(pattern, &name) {
                true if entry.path().is_dir() => listing.folders.push(name),
                true => listing.files.push(name),
                false => {}
            }
        }
        listing.files.sort();
        listing.folders.sort();
        listing
    }

    fn used(&mut self) -> &mut u64 {
        self.used.get_or_insert_with(|| measure(&self.root))
    }

    fn charge(&mut self, bytes: u64) -> io::Result<()> {
        if bytes == 0 || *self.used() + bytes <= self.quota {
            *self.used() += bytes;
            return Ok(());
        }
        if !std::mem::replace(&mut self.has_warned, true) {
            let (root, quota) = (self.root.display(), self.quota >> 20);
            tracing::warn!(
                "scripts cannot save more: {root} has reached its {quota} MiB. \
                 Delete files there, or raise lua_data_quota_mb"
            );
        }
        Err(ErrorKind::QuotaExceeded.into())
    }

    fn refund(&mut self, bytes: u64) {
        *self.used() = self.used().saturating_sub(bytes);
    }

    /// Runs `make`, which adds one file or folder.
    fn add<T>(&mut self, make: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
        self.charge(BLOCK)?;
        make().inspect_err(|_| self.refund(BLOCK))
    }

    fn remove_file(&mut self, place: &Path) -> io::Result<()> {
        self.used();
        let size = place.metadata()?.len();
        fs::remove_file(place).map(|()| self.refund(cost(size)))
    }

    fn draft_of(&self, path: &str) -> PathBuf {
        let mut name = self.place(path).into_os_string();
        name.push(DRAFT);
        name.into()
    }

    /// Makes the folders that are missing.
    pub fn create_folder(&mut self, path: &str) -> io::Result<()> {
        check_folder(path)?;
        let ends = path.match_indices('/').map(|(end, _)| end);
        for end in ends.chain([path.len()]) {
            let place = self.place(&path[..end]);
            if !place.is_dir() {
                self.add(|| fs::create_dir(place))?;
            }
        }
        Ok(())
    }

    /// Deletes a file or an empty folder.
    pub fn delete(&mut self, path: &str) -> io::Result<()> {
        check_folder(path)?;
        self.used();
        self.close_path(path);
        match self.place(path) {
            place if place.is_dir() => fs::remove_dir(place).map(|()| self.refund(BLOCK)),
            place => self.remove_file(&place),
        }
    }

    pub fn rename(&mut self, from: &str, to: &str) -> io::Result<()> {
        let is_folder = self.place(from).is_dir();
        let check = if is_folder { check_folder } else { check_file };
        check(from).and_then(|()| check(to))?;
        let inside = format!("{from}/");
        self.close_where(|path| path == from || path == to || path.starts_with(&inside));
        let (source, target) = (self.place(from), self.place(to));
        if source == target {
            return source.metadata().map(drop);
        }
        self.used();
        let replaced = target.metadata().map_or(0, |about| cost(about.len()));
        match fs::rename(&source, &target) {
            // Landlock lets nothing move between folders.
            Err(error) if error.kind() == ErrorKind::CrossesDevices && !is_folder => {
                let draft = self.draft_of(to);
                let copy = || fs::write(&draft, fs::read(&source)?);
                (copy().and_then(|()| fs::rename(&draft, &target)))
                    .inspect_err(|_| drop(fs::remove_file(&draft)))?;
                fs::remove_file(source)?;
            }
            other => other?,
        }
        self.refund(replaced);
        Ok(())
    }

    /// Opens a file for writing. Whoever was writing it before can write no more.
    pub fn open(&mut self, handle: Handle, path: &str, appends: bool) -> io::Result<()> {
        check_file(path)?;
        self.used();
        self.close_path(path);
        let place = self.place(path);
        let (mut file, is_draft) = match place.exists() {
            true if appends || place.is_dir() => (File::options().write(true).open(place)?, false),
            true => {
                let draft = self.draft_of(path);
                (self.add(|| File::create(draft))?, true)
            }
            false => (self.add(|| File::create(place))?, false),
        };
        let size = file.seek(SeekFrom::End(0))?;
        let writer = Writer {
            path: path.to_owned(),
            file: BufWriter::new(file),
            position: size,
            size,
            is_draft,
            has_failed: false,
        };
        self.writers.insert(handle, writer);
        Ok(())
    }

    fn writer(&mut self, handle: Handle) -> io::Result<&mut Writer> {
        (self.writers.get_mut(&handle)).ok_or(ErrorKind::NotFound.into())
    }

    /// After one write has failed, so do the others: a file never has a gap.
    pub fn write(&mut self, handle: Handle, bytes: &[u8]) -> io::Result<()> {
        let writer = self.writer(handle)?;
        let end = writer.position + bytes.len() as u64;
        if std::mem::replace(&mut writer.has_failed, true) || end > FILE_LIMIT {
            return Err(ErrorKind::FileTooLarge.into());
        }
        let growth = cost(end).saturating_sub(cost(writer.size));
        self.charge(growth)?;
        let writer = self.writer(handle)?;
        writer.file.write_all(bytes)?;
        (writer.position, writer.size, writer.has_failed) = (end, writer.size.max(end), false);
        Ok(())
    }

    /// The position and the size of a file that is being written.
    pub fn extent(&self, handle: Handle) -> Option<[u64; 2]> {
        (self.writers.get(&handle)).map(|writer| [writer.position, writer.size])
    }

    pub fn seek(&mut self, handle: Handle, position: u64) -> io::Result<()> {
        let writer = self.writer(handle)?;
        writer.position = (writer.file).seek(SeekFrom::Start(position.min(FILE_LIMIT)))?;
        Ok(())
    }

    pub fn flush(&mut self, handle: Handle) -> io::Result<()> {
        let writer = self.writer(handle)?;
        writer.file.flush()?;
        if writer.is_draft && !writer.has_failed {
            let path = writer.path.clone();
            let place = self.place(&path);
            let replaced = place.metadata().map_or(0, |about| cost(about.len()));
            fs::rename(self.draft_of(&path), place)?;
            self.refund(replaced);
            self.writer(handle)?.is_draft = false;
        }
        Ok(())
    }

    /// Whether all was written. If not, a file that was being replaced keeps its old content.
    pub fn close(&mut self, handle: Handle) -> bool {
        let is_flushed = self.flush(handle).is_ok();
        self.writers.remove(&handle).is_some_and(|writer| {
            if writer.is_draft {
                let _ = self.remove_file(&self.draft_of(&writer.path));
            }
            is_flushed && !writer.has_failed
        })
    }

    fn close_path(&mut self, path: &str) {
        self.close_where(|open| open == path);
    }

    fn close_where(&mut self, is_doomed: impl Fn(&str) -> bool) {
        let doomed = self.writers.iter().filter(|(_, it)| is_doomed(&it.path));
        for handle in Vec::from_iter(doomed.map(|(handle, _)| *handle)) {
            self.close(handle);
        }
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.close_where(|_| true);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn save(store: &mut Store, path: &str, bytes: &[u8]) -> bool {
        let written = (store.open(Handle(1), path, false)).map(|()| store.write(Handle(1), bytes));
        written.is_ok() && store.close(Handle(1))
    }

    #[test]
    fn a_file_that_cannot_be_replaced_keeps_its_content() {
        let folder = tempfile::tempdir().unwrap();
        let mut store = Store::new(folder.path().into());
        store.quota = 4 * BLOCK;
        assert!(save(&mut store, "a.txt", b"old"));
        assert!(!save(&mut store, "a.txt", &[0; 4 * BLOCK as usize]));
        assert_eq!(fs::read(store.place("a.txt")).unwrap(), b"old");

        // As when the realm is killed.
        store.open(Handle(2), "a.txt", false).unwrap();
        store.write(Handle(2), b"new").unwrap();
        std::mem::forget(store);
        let mut store = Store::new(folder.path().into());
        assert_eq!(store.find("*").files, ["a.txt"]);
        assert_eq!(fs::read(store.place("a.txt")).unwrap(), b"old");
        assert_eq!(*store.used(), BLOCK);
    }

    #[test]
    fn the_count_follows_the_disk() {
        let folder = tempfile::tempdir().unwrap();
        let mut store = Store::new(folder.path().into());
        let mut random = fastrand::Rng::with_seed(1);
        let paths = ["a.txt", "b.dat", "c/d.txt", "c"];
        for _ in 0..400 {
            let (handle, path) = (Handle(random.u32(..3)), random.choice(paths).unwrap());
            let _ = match random.u8(..7) {
                0 if store.extent(handle).is_none() => store.open(handle, path, random.bool()),
                1 => store.write(handle, &vec![1; random.usize(..20_000)]),
                2 => store.seek(handle, random.u64(..9000)),
                3 => store.delete(path),
                4 => store.rename(path, random.choice(paths).unwrap()),
                5 => store.create_folder("c"),
                _ => store.flush(handle),
            };
        }
        store.close_where(|_| true);
        assert_eq!(*store.used(), measure(folder.path()));
    }

    #[test]
    fn the_players_own_capitals_do_not_hide_a_file() {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("Chips")).unwrap();
        fs::write(folder.path().join("Chips/Clock.txt"), "old").unwrap();
        let mut store = Store::new(folder.path().into());
        assert_eq!(store.find("chips/*.txt").files, ["clock.txt"]);
        assert!(save(&mut store, "chips/clock.txt", b"new"));
        assert_eq!(
            fs::read(folder.path().join("Chips/Clock.txt")).unwrap(),
            b"new"
        );
    }
}
