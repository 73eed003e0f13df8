//! MP3 and Ogg Vorbis, decoded a packet at a time through Symphonia.

use std::io::{Cursor, Read};

use symphonia::core::codecs::audio::AudioDecoder;
use symphonia::core::formats::{FormatReader, TrackType};
use symphonia::core::io::{MediaSource, MediaSourceStream, ReadOnlySource};
use symphonia::default::codecs::{MpaDecoder, VorbisDecoder};
use symphonia::default::formats::{MpaReader, OggReader};

use super::compressed::append;
use super::containment::{check_codebooks, contained};
use super::{Sound, without_tags};
use crate::{Bytes, Error, Result};

/// After so many packets in a row that give nothing, a stream is taken to have ended.
const FAILURE_LIMIT: usize = 256;
/// MP3 frames borrow bits from those before, which must therefore be decoded too.
const RUN_UP_FRAMES: u64 = 16_384;

pub struct Stream<'a> {
    pub codec: &'static str,
    pub sample_rate: u32,
    pub channels: usize,
    /// As the file states it or its size suggests.
    pub frames: Option<u64>,
    reader: Box<dyn FormatReader + 'a>,
    decoder: Box<dyn AudioDecoder>,
    track: u32,
    /// Frames to leave out before the next that is wanted.
    skipped: u64,
    /// Frames in the packets decoded so far, even those that failed or were trimmed to nothing.
    pub(super) attempted: u64,
}

impl Stream<'static> {
    /// Whether a file that starts like this is one to stream. A WAV is not.
    pub fn takes(start: &[u8]) -> bool {
        !without_tags(start).starts_with(b"RIFF")
    }

    /// How many of these bytes lie beyond the tags at their start.
    pub fn length_after_tags(start: &[u8]) -> usize {
        without_tags(start).len()
    }

    pub fn of_file(bytes: Bytes) -> Result<Self> {
        let bytes = bytes.slice(bytes.len() - Self::length_after_tags(&bytes)..);
        Self::open(bytes.starts_with(b"OggS"), Box::new(Cursor::new(bytes)))
    }

    /// Of bytes that are still arriving, from a reader that must not run dry before their end.
    pub fn of_reader(mut reader: impl Read + Send + Sync + 'static) -> Result<Self> {
        let cut_short = |_| Error::new("signature", "the sound ends before it");
        loop {
            let mut start = [0; 10];
            reader.read_exact(&mut start).map_err(cut_short)?;
            let Some(tag) = super::tag_length(&start) else {
                let source = ReadOnlySource::new(Cursor::new(start).chain(reader));
                return Self::open(start.starts_with(b"OggS"), Box::new(source));
            };
            let mut tag = (&mut reader).take(tag as u64);
            std::io::copy(&mut tag, &mut std::io::sink()).map_err(cut_short)?;
        }
    }
}

impl<'a> Stream<'a> {
    pub(super) fn open(is_ogg: bool, source: Box<dyn MediaSource + 'a>) -> Result<Self> {
        let codec = if is_ogg { "vorbis" } else { "mp3" };
        contained(codec, || {
            let source = MediaSourceStream::new(source, Default::default());
            let reader: Box<dyn FormatReader> = match is_ogg {
                true => Box::new(
                    OggReader::try_new(source, Default::default())
                        .map_err(|error| Error::new("Ogg header", error.to_string()))?,
                ),
                false => {
                    Box::new(MpaReader::try_new(source, Default::default()).map_err(|_| {
                        Error::new("signature", "this is not a WAV, MP3 or Ogg file")
                    })?)
                }
            };
            let track = reader.default_track(TrackType::Audio);
            let track = track.ok_or_else(|| silent(codec))?;
            let parameters = track.codec_params.as_ref().and_then(|found| found.audio());
            let parameters = parameters.ok_or_else(|| silent(codec))?;
            let channels = parameters.channels.as_ref().map_or(0, |it| it.count());
            let shape = Sound::empty(codec, parameters.sample_rate.unwrap_or(0), channels)?;
            let options = &Default::default();
            let decoder = if is_ogg {
                check_codebooks(parameters.extra_data.as_deref().unwrap_or_default())?;
                VorbisDecoder::try_new(parameters, options).map(|it| Box::new(it) as _)
            } else {
                MpaDecoder::try_new(parameters, options).map(|it| Box::new(it) as _)
            };
            Ok(Self {
                codec,
                sample_rate: shape.sample_rate,
                channels,
                frames: track.num_frames,
                decoder: decoder.map_err(|error| Error::new(codec, error.to_string()))?,
                track: track.id,
                reader,
                skipped: 0,
                attempted: 0,
            })
        })
    }

    /// Leaves out the next so many frames, most of them undecoded.
    pub fn skip(&mut self, frames: u64) {
        self.skipped = frames;
    }

    /// Appends the interleaved samples of a packet, all finite. False at the end. A damaged packet
    /// is left out, and a damaged stream ends there.
    pub fn read(&mut self, samples: &mut Vec<f32>) -> Result<bool> {
        let start = samples.len();
        contained(self.codec, || {
            let mut failures = 0;
            while failures < FAILURE_LIMIT
                && let Ok(Some(packet)) = self.reader.next_packet()
            {
                let frames = packet.block_dur().get();
                if packet.track_id == self.track && self.skipped > frames + RUN_UP_FRAMES {
                    self.skipped -= frames;
                    continue;
                }
                self.attempted = self.attempted.saturating_add(frames);
                if packet.track_id == self.track
                    && let Ok(decoded) = self.decoder.decode(&packet)
                    && decoded.spec().channels().count() == self.channels
                {
                    append(samples, &decoded);
                }
                let made = ((samples.len() - start) / self.channels) as u64;
                failures += usize::from(made == 0);
                let unwanted = made.min(self.skipped);
                self.skipped -= unwanted;
                samples.drain(start..start + unwanted as usize * self.channels);
                if samples.len() > start {
                    let broken = samples[start..].iter_mut().filter(|it| !it.is_finite());
                    broken.for_each(|sample| *sample = 0.0);
                    return Ok(true);
                }
            }
            Ok(false)
        })
    }
}

pub(super) fn silent(codec: &'static str) -> Error {
    Error::new(codec, "holds no sound that can be decoded")
}
