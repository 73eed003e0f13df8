//! The Lua files that servers have sent, kept on disk so that none is downloaded twice.
//!
//! A file is its source, named by its hash, which is checked on every read. So whatever is written
//! here, and by whom, a server gets the file that it listed or none.

use std::io::Read;
use std::path::{Path, PathBuf};

use cache::{Cache, Folder, hex};
use protocol::gmod::{LuaHash, MAX_SOURCE_BYTES, lua_hash};
use tier::folders::{PREPROCESSED_LUA, WANTED_LUA};

use crate::preprocessed::{self, Preprocessed};

/// The format's version.
const FOLDER: &str = "v1";
/// Fewer files are not worth starting the preprocessor for.
const LEAST_PREPROCESSED: usize = 64;

pub(crate) struct LuaCache {
    sources: Folder,
    /// A realm cannot write it.
    pub preprocessed: Cache,
    pub wanted: PathBuf,
}

impl LuaCache {
    /// Sources may take `limit` bytes, and their preprocessed form as many again.
    pub fn new(folder: &Path, limit: u64) -> Self {
        Self {
            sources: Folder::new(folder.join(FOLDER), limit),
            preprocessed: Cache::open(&folder.with_file_name(PREPROCESSED_LUA), limit),
            wanted: folder.join(WANTED_LUA),
        }
    }

    pub fn read(&self, hash: &LuaHash) -> Option<Vec<u8>> {
        let file = self.sources.open(&hex(hash))?;
        let mut source = Vec::with_capacity(16 << 10);
        let read = file.take(MAX_SOURCE_BYTES as u64).read_to_end(&mut source);
        (read.is_ok() && lua_hash(&source) == *hash).then_some(source)
    }

    pub fn write(&self, source: &[u8], hash: &LuaHash) {
        self.sources.write(&hex(hash), &[source]);
    }

    /// A server's files all at once. If they are not there, they are asked for, for next time.
    pub fn read_all(&self, hashes: &[LuaHash]) -> Option<Preprocessed> {
        if hashes.len() < LEAST_PREPROCESSED || !self.preprocessed.is_on() {
            return None;
        }
        let found = self.preprocessed.get(&preprocessed::key(hashes));
        let found = found.and_then(Preprocessed::parse);
        if found.is_none() {
            // Without it, the next visit is only slower.
            let _ = std::fs::write(&self.wanted, hashes.as_flattened());
        }
        found
    }
}
