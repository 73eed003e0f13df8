//! Sound files (WAV, MP3 and Ogg Vorbis), and the scripts and names that refer to them.

mod adpcm;
mod compressed;
mod containment;
mod name;
mod script;
mod soundscape;
mod stream;
mod wav;

use std::ops::RangeInclusive;

pub use name::{Prefixes, SoundName};
pub use script::{Interval, MANIFEST, SoundScript, SoundScripts};
pub use soundscape::{Background, Rule, SOUNDSCAPE_MANIFEST, Soundscapes, Spot};
pub use stream::Stream;
pub use wav::check_complete;

use crate::{Error, Result};

/// About 12 minutes of stereo at 44.1 kHz, and 256 MiB.
pub const MAX_SAMPLES: usize = 1 << 26;
const SAMPLE_RATES: RangeInclusive<u32> = 100..=384_000;
const CHANNELS: RangeInclusive<usize> = 1..=8;

#[derive(Debug, Clone, PartialEq)]
pub struct Sound {
    /// As FFmpeg names it: `pcm_s16le`, `adpcm_ms`, `mp3`, `vorbis`.
    pub codec: &'static str,
    pub sample_rate: u32,
    pub channels: usize,
    /// Whole frames of interleaved channels, all finite. Full scale is 1.
    pub samples: Vec<f32>,
    /// The frame that playing returns to after the last. Without one, the sound plays once.
    pub loop_start: Option<usize>,
    /// Whether a WAV has a `cue ` chunk, the usual way to mark a loop.
    pub has_cue: bool,
}

impl Sound {
    /// Decodes a whole file. Its content decides the format, since addons misname their files.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        Self::decode_at_most(bytes, MAX_SAMPLES)
    }

    /// Like [`Self::decode`], with another limit on the samples of all channels together.
    pub fn decode_at_most(bytes: &[u8], limit: usize) -> Result<Self> {
        let mut sound = match without_tags(bytes) {
            wav @ [b'R', b'I', b'F', b'F', ..] => wav::decode(wav, limit),
            other => compressed::decode(other, limit),
        }?;
        sound.samples.truncate(sound.frames() * sound.channels);
        sound.loop_start = sound.loop_start.filter(|&start| start < sound.frames());
        for sample in sound
            .samples
            .iter_mut()
            .filter(|sample| !sample.is_finite())
        {
            *sample = 0.0;
        }
        Ok(sound)
    }

    pub fn frames(&self) -> usize {
        self.samples.len() / self.channels
    }

    fn empty(codec: &'static str, sample_rate: u32, channels: usize) -> Result<Self> {
        if !SAMPLE_RATES.contains(&sample_rate) {
            let problem = format!("{sample_rate} is outside {SAMPLE_RATES:?}");
            return Err(Error::new("sample rate", problem));
        }
        if !CHANNELS.contains(&channels) {
            return Err(Error::new(
                "channels",
                format!("{channels} is outside {CHANNELS:?}"),
            ));
        }
        let samples = Vec::new();
        Ok(Self {
            codec,
            sample_rate,
            channels,
            samples,
            loop_start: None,
            has_cue: false,
        })
    }
}

fn check_length(samples: usize, limit: usize) -> Result<()> {
    if samples > limit {
        return Err(Error::new(
            "length",
            format!("is over the limit of {limit} samples"),
        ));
    }
    Ok(())
}

/// Skips ID3 tags, whose cover pictures could be mistaken for MP3 frames.
fn without_tags(mut bytes: &[u8]) -> &[u8] {
    while let Some(length) = bytes.first_chunk().and_then(tag_length) {
        bytes = bytes[10..].get(length..).unwrap_or_default();
    }
    bytes
}

/// How much of an ID3 tag follows this header, if it is one.
fn tag_length(header: &[u8; 10]) -> Option<usize> {
    let digits = header.starts_with(b"ID3").then_some(&header[6..])?.iter();
    Some(digits.fold(0, |sum, &byte| sum << 7 | usize::from(byte & 0x7f)))
}
