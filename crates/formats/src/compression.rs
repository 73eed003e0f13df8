//! Bounded decompression: LZMA in the wrappings that Source uses, and deflate.

use std::io::Read;

use lzma_rust2::LzmaReader;
use zerocopy::FromBytes;
use zerocopy::little_endian::U32;

use crate::reader::{layouts, record, records};
use crate::{Error, Result};

/// The most that one lump or packed file may expand to.
pub(crate) const MAX_UNPACKED: usize = 1 << 30;

/// The largest preset of the usual compressors takes 64 MiB.
const MAX_DICTIONARY: u64 = 256 << 20;

const LUMP_SIGNATURE: &[u8] = b"LZMA";

layouts! {
    pub(crate) struct LzmaProperties {
        pub model: u8,
        pub dictionary_size: U32,
    }

    struct LumpHeader {
        signature: [u8; 4],
        size: U32,
        packed_size: U32,
        properties: LzmaProperties,
    }
}

/// The size that a compressed map lump declares, or `None` for a lump that is not compressed.
pub(crate) fn lump_size(lump: &[u8]) -> Option<usize> {
    let (header, _) = LumpHeader::ref_from_prefix(lump).ok()?;
    (header.signature == LUMP_SIGNATURE).then(|| header.size.get() as usize)
}

/// Unpacks a map lump. Bytes after the stream are ignored.
pub(crate) fn unpack_lump(lump: &[u8]) -> Result<Vec<u8>> {
    let header: &LumpHeader = record(lump, 0, "LZMA header")?;
    let start = size_of::<LumpHeader>() as i64;
    let stream = records(lump, start, header.packed_size.get(), "LZMA stream")?;
    lzma(&header.properties, stream, header.size.get() as usize)
}

/// Unpacks what `util.Compress` makes: the properties, a 64-bit size, then the stream.
pub fn unpack_script_data(packed: &[u8], limit: usize) -> Result<Vec<u8>> {
    let properties: &LzmaProperties = record(packed, 0, "LZMA properties")?;
    let rest = packed[size_of::<LzmaProperties>()..].split_first_chunk();
    let (size, stream) = rest.ok_or_else(|| Error::new("LZMA size", "is cut short"))?;
    match usize::try_from(u64::from_le_bytes(*size)) {
        Ok(size) if size <= limit => lzma(properties, stream, size),
        _ => Err(Error::new("LZMA size", format!("is over {limit} bytes"))),
    }
}

pub(crate) fn lzma(properties: &LzmaProperties, stream: &[u8], size: usize) -> Result<Vec<u8>> {
    let decoder = lzma_reader(properties, stream, size as u64)?;
    read_exactly(decoder, stream.len(), size, "LZMA stream")
}

/// A decoder whose dictionary is no larger than the `size` it will produce.
pub(crate) fn lzma_reader<'a>(
    properties: &LzmaProperties,
    stream: &'a [u8],
    size: u64,
) -> Result<impl Read + use<'a>> {
    let dictionary = u64::from(properties.dictionary_size.get())
        .min(size)
        .clamp(4096, MAX_DICTIONARY);
    LzmaReader::new_with_props(stream, size, properties.model, dictionary as u32, None)
        .map_err(|error| Error::new("LZMA properties", error.to_string()))
}

pub(crate) fn inflate(stream: &[u8], size: usize) -> Result<Vec<u8>> {
    let decoder = flate2::bufread::DeflateDecoder::new(stream);
    read_exactly(decoder, stream.len(), size, "deflate stream")
}

fn read_exactly(
    decoder: impl Read,
    packed_size: usize,
    size: usize,
    field: &'static str,
) -> Result<Vec<u8>> {
    if size > MAX_UNPACKED {
        let problem = format!("declares {size} bytes; the limit is {MAX_UNPACKED}");
        return Err(Error::new(field, problem));
    }
    // The declared size is only a claim: past a usual ratio, memory follows what really comes out.
    let mut unpacked = Vec::with_capacity(size.min(packed_size.saturating_mul(32)));
    decoder
        .take(size as u64)
        .read_to_end(&mut unpacked)
        .map_err(|error| Error::new(field, format!("is damaged ({error})")))?;
    if unpacked.len() < size {
        let problem = format!("ends after {} of {size} bytes", unpacked.len());
        return Err(Error::new(field, problem));
    }
    Ok(unpacked)
}
