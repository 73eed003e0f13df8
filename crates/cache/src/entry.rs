//! An entry's file: a signature, the key, each part's length and CRC-32, and then the parts.

use std::fs::File;
use std::io::Read;

use crate::Key;

/// The layout's version.
pub const FOLDER: &str = "v1";
const SIGNATURE: &[u8] = b"GMRSCACH";
/// Bounds what a planted file can make its reader allocate.
const MAX_BYTES: u64 = 256 << 20;

/// `None` if the parts are too large.
pub fn header(key: &Key, parts: &[&[u8]]) -> Option<Vec<u8>> {
    let mut header = [SIGNATURE, key.as_ref()].concat();
    for part in parts {
        header.extend((part.len() as u32).to_le_bytes());
        header.extend(crc32fast::hash(part).to_le_bytes());
    }
    let bytes: usize = parts.iter().map(|part| part.len()).sum();
    (bytes as u64 <= MAX_BYTES).then_some(header)
}

pub fn read<const N: usize>(mut file: File, key: &Key) -> Option<[Vec<u8>; N]> {
    let mut header = vec![0; SIGNATURE.len() + size_of::<Key>() + 8 * N];
    file.read_exact(&mut header).ok()?;
    let table = header.strip_prefix(SIGNATURE)?.strip_prefix(key.as_ref())?;
    let table = table.as_chunks::<4>().0.as_chunks::<2>().0.iter();
    let table = table.map(|words| words.map(u32::from_le_bytes));
    let bytes: u64 = table.clone().map(|[length, _]| u64::from(length)).sum();
    if bytes > MAX_BYTES || file.metadata().ok()?.len() != header.len() as u64 + bytes {
        return None;
    }
    let part = |[length, crc32]: [u32; 2]| {
        let mut part = Vec::with_capacity(length as usize);
        (&mut file)
            .take(length.into())
            .read_to_end(&mut part)
            .ok()?;
        (part.len() == length as usize && crc32fast::hash(&part) == crc32).then_some(part)
    };
    table.map(part).collect::<Option<Vec<_>>>()?.try_into().ok()
}
