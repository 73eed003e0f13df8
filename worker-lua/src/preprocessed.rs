//! All of a server's Lua files in one cache entry, each beside its translation from GLua.
//!
//! Only translating again could show that a translation is right, and a wrong one would run on the
//! next server. So no realm may write these. A realm leaves a list of hashes, and a process that
//! runs no script makes the entry, from sources that it has checked against them.

use std::io::Read;
use std::ops::Range;
use std::path::Path;

use cache::{Key, Kind};
use protocol::gmod::LuaHash;
use rustc_hash::FxHashMap;

use crate::cache::LuaCache;
use crate::glua;

const SCRIPTS: Kind = Kind {
    name: "lua",
    version: glua::VERSION,
};
const MAX_FILES: usize = 1 << 13;
/// The files after this many bytes are left out, and read one by one.
const MAX_TEXT: usize = 128 << 20;

/// A hash, then the lengths of the source and the translation. None is stored if they are the same.
type Row = (LuaHash, usize, Option<usize>);

#[derive(Default)]
pub(crate) struct Preprocessed {
    text: Vec<u8>,
    files: FxHashMap<LuaHash, [Range<usize>; 2]>,
}

pub(crate) fn key(hashes: &[LuaHash]) -> Key {
    Key::new(SCRIPTS, [hashes.as_flattened()])
}

impl Preprocessed {
    pub fn parse([table, text]: [Vec<u8>; 2]) -> Option<Self> {
        let mut end = 0_usize;
        let mut next = |length| {
            let start = end;
            end = end.checked_add(length).filter(|&it| it <= text.len())?;
            Some(start..end)
        };
        let place = |(hash, source, translation): Row| {
            let source = next(source)?;
            let translation = translation.map_or(Some(source.clone()), &mut next)?;
            Some((hash, [source, translation]))
        };
        let rows: Vec<Row> = postcard::from_bytes(&table).ok()?;
        let files = rows.into_iter().map(place).collect::<Option<_>>()?;
        Some(Self { text, files })
    }

    pub fn source(&self, hash: &LuaHash) -> Option<&[u8]> {
        Some(&self.text[self.files.get(hash)?[0].clone()])
    }

    pub fn translation(&self, hash: &LuaHash) -> Option<&[u8]> {
        Some(&self.text[self.files.get(hash)?[1].clone()])
    }
}

/// Makes the entry that a realm has asked for in the cache of servers' Lua, which is `folder`.
pub fn preprocess(folder: &Path, limit: u64) -> anyhow::Result<()> {
    let (cache, mut list) = (LuaCache::new(folder, limit), Vec::new());
    let most = MAX_FILES * size_of::<LuaHash>();
    (std::fs::File::open(&cache.wanted)?.take(most as u64)).read_to_end(&mut list)?;
    let (hashes, mut text) = (list.as_chunks().0, Vec::new());
    let add = |hash: &LuaHash| -> Option<Row> {
        let source = (text.len() < MAX_TEXT).then(|| cache.read(hash))??;
        let translation = Some(glua::translate(&source)).filter(|it| *it != source);
        text.extend_from_slice(&source);
        text.extend_from_slice(translation.as_deref().unwrap_or_default());
        Some((*hash, source.len(), translation.map(|it| it.len())))
    };
    let table = postcard::to_stdvec(&Vec::from_iter(hashes.iter().filter_map(add)))?;
    cache.preprocessed.put(&key(hashes), [&table, &text]);
    Ok(())
}
