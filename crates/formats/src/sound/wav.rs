//! WAV files: their chunks, plain samples and loop points.
//!
//! Like the engine, this ignores the stated length of the file and plays what there is of a
//! last chunk that is cut short. Streaming recorders leave both lengths wrong.

use zerocopy::little_endian::{U16, U32};

use super::{Sound, adpcm, check_length, compressed};
use crate::offsets::packed_records;
use crate::reader::record;
use crate::{Error, Result};

const PCM: u16 = 1;
const MICROSOFT_ADPCM: u16 = 2;
const FLOAT: u16 = 3;
const IMA_ADPCM: u16 = 0x11;
const MP3: u16 = 0x55;
/// The real encoding follows, at the start of a GUID.
const EXTENSIBLE: u16 = 0xfffe;
/// A recorder that does not know the length yet writes at least this.
const UNKNOWN_LENGTH: usize = 0x7fff_0000;

packed_records! {
    struct Format: 16 {
        encoding: u16,
        channels: u16,
        sample_rate: u32,
        bytes_per_second: u32,
        block_length: u16,
        bits_per_sample: u16,
    }
}

pub(super) fn decode(bytes: &[u8], limit: usize) -> Result<Sound> {
    if bytes.get(8..12) != Some(b"WAVE") {
        return Err(Error::new("signature", "this RIFF file is not a WAV"));
    }
    let chunk = |id: &[u8; 4]| {
        chunks(&bytes[12..])
            .find(|chunk| chunk.id == id)
            .map(|chunk| chunk.body)
    };
    let required = |id, field| chunk(id).ok_or_else(|| Error::new(field, "is missing"));
    let (format, data) = (
        required(b"fmt ", "format chunk")?,
        required(b"data", "data chunk")?,
    );
    let mut sound = samples(format, data, limit)?;
    let cue = chunk(b"cue ");
    sound.has_cue = cue.is_some();
    // The first cue point's sample, or else the start of the sampler's first loop.
    let marked = |chunk: Option<&[u8]>, count_at: i32, start_at: i32| {
        let word = |at| Some(record::<U32>(chunk?, at, "loop").ok()?.get() as usize);
        word(start_at).filter(|_| word(count_at) > Some(0))
    };
    sound.loop_start = marked(cue, 0, 24).or_else(|| marked(chunk(b"smpl"), 28, 44));
    Ok(sound)
}

/// Fails for a WAV that ends before its samples do, though it plays. Any other file passes.
pub fn check_complete(bytes: &[u8]) -> Result<()> {
    let wave = bytes.get(8..).and_then(|rest| rest.strip_prefix(b"WAVE"));
    match chunks(wave.unwrap_or_default()).find(|chunk| chunk.id == b"data") {
        Some(Chunk { body, stated, .. }) if body.len() < stated && stated < UNKNOWN_LENGTH => {
            let problem = format!("is cut short at {} of {stated} bytes", body.len());
            Err(Error::new("data chunk", problem))
        }
        _ => Ok(()),
    }
}

struct Chunk<'a> {
    id: &'a [u8; 4],
    body: &'a [u8],
    /// The length in its header.
    stated: usize,
}

fn chunks(mut rest: &[u8]) -> impl Iterator<Item = Chunk<'_>> {
    std::iter::from_fn(move || {
        let (id, after) = rest.split_first_chunk()?;
        let (length, after) = after.split_first_chunk()?;
        let stated = u32::from_le_bytes(*length) as usize;
        let (body, after) = after.split_at(after.len().min(stated));
        // A zero pads an odd chunk, though some editors leave it out.
        rest = after
            .strip_prefix(&[0])
            .filter(|_| body.len() % 2 == 1)
            .unwrap_or(after);
        Some(Chunk { id, body, stated })
    })
}

fn samples(format_chunk: &[u8], data: &[u8], limit: usize) -> Result<Sound> {
    let format: &Format = record(format_chunk, 0, "format chunk")?;
    let encoding = match format.encoding {
        EXTENSIBLE => record::<U16>(format_chunk, 24, "extended encoding")?.get(),
        encoding => encoding,
    };
    let sound = Sound::empty("", format.sample_rate, format.channels.into())?;
    let (channels, block) = (sound.channels, usize::from(format.block_length));
    let (codec, samples) = match (encoding, format.bits_per_sample) {
        (PCM, 8) => ("pcm_u8", plain(data, limit, |[byte]| signed([byte ^ 0x80]))),
        (PCM, 16) => ("pcm_s16le", plain(data, limit, signed::<2>)),
        (PCM, 24) => ("pcm_s24le", plain(data, limit, signed::<3>)),
        (PCM, 32) => ("pcm_s32le", plain(data, limit, signed::<4>)),
        (FLOAT, 32) => ("pcm_f32le", plain(data, limit, f32::from_le_bytes)),
        (FLOAT, 64) => (
            "pcm_f64le",
            plain(data, limit, |bytes| f64::from_le_bytes(bytes) as f32),
        ),
        (MICROSOFT_ADPCM, 4) => ("adpcm_ms", adpcm::microsoft(data, channels, block, limit)),
        (IMA_ADPCM, 4) => ("adpcm_ima_wav", adpcm::ima(data, channels, block, limit)),
        (MP3, _) => return compressed::decode(data, limit),
        (_, bits) => {
            let problem = format!("{encoding:#x} at {bits} bits is unknown; save it as 16-bit PCM");
            return Err(Error::new("encoding", problem));
        }
    };
    Ok(Sound {
        codec,
        samples: samples?,
        ..sound
    })
}

fn plain<const N: usize>(
    data: &[u8],
    limit: usize,
    convert: impl Fn([u8; N]) -> f32,
) -> Result<Vec<f32>> {
    check_length(data.len() / N, limit)?;
    Ok(data.as_chunks().0.iter().copied().map(convert).collect())
}

fn signed<const N: usize>(bytes: [u8; N]) -> f32 {
    let mut widened = [0; 4];
    widened[4 - N..].copy_from_slice(&bytes);
    i32::from_le_bytes(widened) as f32 / -(i32::MIN as f32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_known_length_can_be_cut_short() {
        for (stated, is_complete) in [(4, true), (5, false), (u32::MAX, true)] {
            let file = [&b"RIFF\0\0\0\0WAVEdata"[..], &stated.to_le_bytes(), b"four"].concat();
            assert_eq!(check_complete(&file).is_ok(), is_complete, "{stated}");
        }
    }
}
