//! What was worked out from content, kept on disk by its hash.
//!
//! A [`Cache`] holds entries under [`Key`]s, in a [`Folder`] of limited size. An entry that is
//! damaged or cut short is a miss. A checksum does not tell who wrote an entry, so a reader must
//! check one as it would a stranger's file, unless only a trusted process can write the folder.

mod entry;
mod folder;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use sha2::{Digest, Sha256};

pub use folder::{Folder, trim, trim_beside};

/// What an entry holds.
#[derive(Debug, Clone, Copy)]
pub struct Kind {
    pub name: &'static str,
    /// Of the code that makes it. Raising it leaves the old entries to be evicted.
    pub version: u32,
}

/// The SHA-256 of a kind and of all that an entry is made from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key([u8; 32]);

impl Key {
    pub fn new(kind: Kind, sources: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        let mut hash = Sha256::new();
        // With its length, no part can pass for the end of one and the start of the next.
        let mut add = |part: &[u8]| {
            hash.update((part.len() as u64).to_le_bytes());
            hash.update(part);
        };
        add(kind.name.as_bytes());
        add(&kind.version.to_le_bytes());
        sources.into_iter().for_each(|it| add(it.as_ref()));
        Self(hash.finalize().into())
    }
}

impl AsRef<[u8]> for Key {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// A file's name for a hash.
pub fn hex(hash: &[u8]) -> String {
    let digits = hash.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    (digits.filter_map(|digit| char::from_digit(digit.into(), 16))).collect()
}

/// A clone is the same cache, for any thread. The default keeps nothing.
#[derive(Clone, Default)]
pub struct Cache(Option<Arc<Shared>>);

struct Shared {
    folder: Folder,
    hits: AtomicU64,
    misses: AtomicU64,
}

impl Cache {
    /// `limit` is in bytes. With none, nothing is read or written.
    pub fn open(folder: &Path, limit: u64) -> Self {
        Self(Some(Arc::new(Shared {
            folder: Folder::new(folder.join(entry::FOLDER), limit),
            hits: AtomicU64::new(0),
            misses: AtomicU64::new(0),
        })))
    }

    /// Counts from the next write.
    pub fn set_limit(&self, limit: u64) {
        self.0.iter().for_each(|it| it.folder.set_limit(limit));
    }

    fn shared(&self) -> Option<&Shared> {
        self.0.as_deref().filter(|it| it.folder.limit() > 0)
    }

    /// Whether a key is worth working out.
    pub fn is_on(&self) -> bool {
        self.shared().is_some()
    }

    /// The parts that were put.
    pub fn get<const N: usize>(&self, key: &Key) -> Option<[Vec<u8>; N]> {
        let shared = self.shared()?;
        let file = shared.folder.open(&hex(&key.0));
        let parts = file.and_then(|file| entry::read(file, key));
        [&shared.misses, &shared.hits][usize::from(parts.is_some())].fetch_add(1, Relaxed);
        parts
    }

    /// A failure is logged once, and costs only the time to make the entry again.
    pub fn put<const N: usize>(&self, key: &Key, parts: [&[u8]; N]) {
        if let Some((shared, header)) = self.shared().zip(entry::header(key, &parts)) {
            let all = Vec::from_iter([&header[..]].into_iter().chain(parts));
            shared.folder.write(&hex(&key.0), &all);
        }
    }

    /// How often [`Self::get`] has found an entry, and how often not.
    pub fn hits_and_misses(&self) -> [u64; 2] {
        let counts = |it: &Shared| [&it.hits, &it.misses].map(|it| it.load(Relaxed));
        self.0.as_deref().map(counts).unwrap_or_default()
    }
}
