//! The cache of archive indexes, and of wrapped addons in their plain form.
//!
//! `KEY.index` is a header, the archive's path, and an [`Index`]; `KEY.gma` is the plain addon.
//! Readers ignore whatever is stale or damaged, and [`refresh_cache`] replaces it.

use std::ffi::OsStr;
use std::io::{BufWriter, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use formats::{Bytes, gma};
use sha2::{Digest, Sha256};
use tier::mounts::{Mount, MountKind, MountTable};
use zerocopy::little_endian::{I64, U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use crate::archive::{Archive, build_index};
use crate::index::Index;
use crate::{Error, Result, read_file};

const SIGNATURE: [u8; 8] = *b"GMRSINDX";
/// Raise it when the layout here or in `index.rs` changes.
const VERSION: u32 = 3;

/// A file this old is no longer being written by another process.
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Header {
    signature: [u8; 8],
    version: U32,
    /// Of everything after the header.
    crc32: U32,
    archive: Stamp,
    /// Zero unless the archive is a wrapped addon.
    plain_copy: Stamp,
    path_length: U32,
}

/// Tells one state of a file from another. Unlike the time of modification, the time of the last
/// change cannot be carried over by a copy.
#[derive(Default, PartialEq, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Stamp {
    size: U64,
    changed: [I64; 2],
}

impl Stamp {
    fn of(path: &Path) -> Result<Self> {
        let metadata = path.metadata().map_err(Error::io(path))?;
        Ok(Self {
            size: metadata.len().into(),
            changed: [metadata.ctime(), metadata.ctime_nsec()].map(I64::new),
        })
    }
}

/// What [`refresh_cache`] did.
#[derive(Debug, Default)]
pub struct CacheReport {
    pub current: usize,
    pub rebuilt: usize,
    /// Archives that cannot be indexed, and cache files that cannot be written.
    pub failures: Vec<Error>,
}

/// Indexes each archive whose cached index is missing, stale or damaged, and drops the indexes of
/// archives that are gone. Files are replaced by renaming, so readers and other writers may run.
///
/// This parses strangers' data. It reads the table's roots and writes only to its `index_cache`.
pub fn refresh_cache(table: &MountTable) -> CacheReport {
    let mut report = CacheReport::default();
    let Some(cache) = &table.index_cache else {
        return report;
    };
    let archives = table.mounts.iter();
    for mount in archives.filter(|mount| mount.kind != MountKind::Folder) {
        if load(cache, &mount.path).is_some() {
            report.current += 1;
            continue;
        }
        match rebuild(cache, mount) {
            Ok(()) => report.rebuilt += 1,
            Err(error) => report.failures.push(error),
        }
    }
    remove_leftovers(cache);
    report
}

/// The archive with its cached index, if that is sound and current.
pub(crate) fn load(cache: &Path, archive: &Path) -> Option<Archive> {
    let file = index_file(cache, archive);
    let bytes = read_file(&file).ok()?;
    let (header, path, index) = split(&bytes)?;
    let mut plain = archive.to_owned();
    if header.plain_copy != Stamp::default() {
        plain = file.with_extension("gma");
        Stamp::of(&plain)
            .ok()
            .filter(|now| *now == header.plain_copy)?;
    }
    let sound = path == archive
        && header.archive == Stamp::of(archive).ok()?
        && header.crc32 == crc32fast::hash(&bytes[size_of::<Header>()..]);
    let index = Index::view(bytes.slice_ref(index)).filter(|_| sound)?;
    Some(Archive::with_index(archive, &plain, index))
}

fn split(bytes: &[u8]) -> Option<(&Header, &Path, &[u8])> {
    let (header, rest) = Header::ref_from_prefix(bytes).ok()?;
    let (path, index) = rest.split_at_checked(header.path_length.get() as usize)?;
    let known = header.signature == SIGNATURE && header.version == VERSION;
    known.then_some((header, Path::new(OsStr::from_bytes(path)), index))
}

fn index_file(cache: &Path, archive: &Path) -> PathBuf {
    let digest = Sha256::digest(archive.as_os_str().as_bytes());
    let key: String = digest[..16].iter().map(|b| format!("{b:02x}")).collect();
    cache.join(key).with_extension("index")
}

fn rebuild(cache: &Path, mount: &Mount) -> Result<()> {
    let file = index_file(cache, &mount.path);
    // Stamped before reading, so that a change meanwhile leaves the index stale.
    let archive = Stamp::of(&mount.path)?;
    let mut plain = read_file(&mount.path)?;
    let mut plain_copy = Stamp::default();
    if mount.kind == MountKind::Gma && gma::is_wrapped(&plain) {
        (plain, plain_copy) = unwrap(&mount.path, &plain, &file.with_extension("gma"))?;
    }
    let index = build_index(&plain, mount.kind).map_err(Error::damaged(&mount.path))?;
    let path = mount.path.as_os_str().as_bytes();
    let mut crc32 = crc32fast::Hasher::new();
    crc32.update(path);
    crc32.update(index.bytes());
    let header = Header {
        signature: SIGNATURE,
        version: VERSION.into(),
        crc32: crc32.finalize().into(),
        archive,
        plain_copy,
        path_length: U32::new(path.len() as u32),
    };
    replace(&file, |out| {
        let parts = [header.as_bytes(), path, index.bytes()];
        let written = parts.iter().try_for_each(|part| out.write_all(part));
        written.map_err(Error::io(&file))
    })
}

fn unwrap(archive: &Path, wrapped: &[u8], copy: &Path) -> Result<(Bytes, Stamp)> {
    replace(copy, |mut out| {
        gma::unwrap(wrapped, gma::MAX_UNWRAPPED, &mut out).map_err(Error::damaged(archive))
    })?;
    Ok((read_file(copy)?, Stamp::of(copy)?))
}

fn replace(file: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let folder = file.parent().unwrap_or(file);
    if !folder.is_dir() {
        std::fs::create_dir_all(folder).map_err(Error::io(folder))?;
    }
    let draft = tempfile::NamedTempFile::new_in(folder).map_err(Error::io(folder))?;
    let mut out = BufWriter::new(draft);
    write(&mut out)?;
    let draft = out.into_inner().map_err(|error| error.into_error());
    let placed = draft.and_then(|draft| Ok(draft.persist(file)?));
    placed.map(drop).map_err(Error::io(file))
}

/// Removes what belongs to archives that are gone, and what an interrupted refresh left behind.
fn remove_leftovers(cache: &Path) {
    let files = std::fs::read_dir(cache).into_iter().flatten().flatten();
    for file in files.map(|entry| entry.path()).filter(|it| it.is_file()) {
        let index = file.with_extension("index");
        let unwanted = match read_file(&index) {
            Ok(bytes) => split(&bytes)
                .is_none_or(|(_, archive, _)| matches!(archive.try_exists(), Ok(false))),
            Err(_) => age(&file).is_some_and(|age| age > ABANDONED_AFTER),
        };
        if unwanted {
            for file in [index.with_extension("gma"), index, file] {
                // A file that stays costs only its space.
                let _ = std::fs::remove_file(file);
            }
        }
    }
}

fn age(file: &Path) -> Option<Duration> {
    file.metadata().ok()?.modified().ok()?.elapsed().ok()
}
