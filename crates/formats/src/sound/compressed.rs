//! A whole MP3 or Ogg Vorbis file.

use std::io::Cursor;

use symphonia::core::audio::GenericAudioBufferRef;

use super::stream::silent;
use super::{Sound, Stream, check_length};
use crate::Result;

pub(super) fn decode(bytes: &[u8], limit: usize) -> Result<Sound> {
    let mut stream = Stream::open(bytes.starts_with(b"OggS"), Box::new(Cursor::new(bytes)))?;
    let mut sound = Sound::empty(stream.codec, stream.sample_rate, stream.channels)?;
    let mut has_more = true;
    while has_more {
        has_more = stream.read(&mut sound.samples)?;
        // Packets that fail, or are trimmed to nothing, take time too.
        let attempted = (stream.attempted as usize).saturating_mul(stream.channels);
        check_length(sound.samples.len().max(attempted / 2), limit)?;
    }
    match sound.samples.is_empty() {
        true => Err(silent(stream.codec)),
        false => Ok(sound),
    }
}

pub(super) fn append(samples: &mut Vec<f32>, decoded: &GenericAudioBufferRef) {
    let start = samples.len();
    samples.resize(start + decoded.samples_interleaved(), 0.0);
    decoded.copy_to_slice_interleaved(&mut samples[start..]);
}
