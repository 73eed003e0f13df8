//! A long sound, decoded a little ahead of where it plays.

use std::collections::VecDeque;

use anyhow::{Context, Result};
use formats::sound::Stream;
use glam::Mat2;
use kira::Frame;
use vfs::Bytes;

use crate::content::{self, Clip};
use crate::flow::Flow;
use crate::output::Engine;

/// Half a second and more, so that the main thread may be busy for a while.
const AHEAD: usize = 1 << 15;
/// How many frames are kept for [`Track::take_played`].
const HISTORY: usize = 2 * AHEAD;

/// A whole sound, which can be played from anywhere.
#[derive(Clone)]
pub enum Recording {
    Compressed(Bytes),
    Decoded(Clip),
}

impl Recording {
    pub fn of(bytes: Bytes) -> Result<Self> {
        Ok(match Stream::takes(&bytes) {
            true => Self::Compressed(bytes),
            false => Self::Decoded(content::clip(&bytes)?),
        })
    }

    pub fn open(&self, first_frame: u64) -> Result<Reader> {
        Ok(match self {
            Self::Compressed(bytes) => {
                let mut stream = Stream::of_file(bytes.clone())?;
                stream.skip(first_frame);
                Reader::Stream(stream)
            }
            Self::Decoded(clip) => Reader::Clip(clip.clone(), first_frame as usize),
        })
    }
}

pub enum Reader {
    Stream(Stream<'static>),
    /// With the next frame.
    Clip(Clip, usize),
}

impl Reader {
    pub fn sample_rate(&self) -> u32 {
        match self {
            Self::Stream(stream) => stream.sample_rate,
            Self::Clip(clip, _) => clip.sample_rate,
        }
    }

    pub fn is_stereo(&self) -> bool {
        match self {
            Self::Stream(stream) => stream.channels > 1,
            Self::Clip(clip, _) => clip.stereo,
        }
    }

    pub fn seconds(&self) -> Option<f64> {
        let frames = match self {
            Self::Stream(stream) => stream.frames?,
            Self::Clip(clip, _) => clip.frames.len() as u64,
        };
        Some(frames as f64 / f64::from(self.sample_rate()))
    }

    /// Appends some frames. False at the end.
    fn read(&mut self, frames: &mut VecDeque<Frame>) -> bool {
        match self {
            Self::Stream(stream) => {
                let mut samples = Vec::new();
                let has_more = stream.read(&mut samples).unwrap_or(false);
                frames.extend(content::frames(&samples, stream.channels));
                has_more
            }
            Self::Clip(clip, next) => {
                let rest = clip.frames.get(*next..).unwrap_or_default();
                let piece = &rest[..rest.len().min(1024)];
                *next += piece.len();
                frames.extend(piece);
                !piece.is_empty()
            }
        }
    }
}

pub struct Track {
    pub flow: Flow,
    pub reader: Reader,
    /// What it can start again from.
    pub recording: Option<Recording>,
    pub is_looping: bool,
    /// Decoded, and not yet in the flow.
    waiting: VecDeque<Frame>,
    is_read: bool,
    first_frame: u64,
    /// The counts of supplied frames at which it started again.
    laps: VecDeque<u64>,
    /// The last of the supplied frames.
    history: VecDeque<Frame>,
}

impl Track {
    pub fn start(
        engine: &mut Engine,
        reader: Reader,
        first_frame: u64,
        gains: Mat2,
    ) -> Result<Self> {
        Ok(Self {
            flow: Flow::start(engine, AHEAD, 0, gains).context("too many sounds are playing")?,
            reader,
            recording: None,
            is_looping: false,
            waiting: VecDeque::new(),
            is_read: false,
            first_frame,
            laps: VecDeque::new(),
            history: VecDeque::new(),
        })
    }

    /// Fills the flow, for as long as the reader `has_bytes`.
    pub fn pump(&mut self, has_bytes: impl Fn() -> bool) {
        while self.flow.room() > 0 {
            if !self.waiting.is_empty() {
                let frames = self
                    .waiting
                    .drain(..self.waiting.len().min(self.flow.room()));
                self.flow
                    .supply(frames.inspect(|&frame| self.history.push_back(frame)));
            } else if !self.is_read && has_bytes() {
                self.is_read = !self.reader.read(&mut self.waiting);
            } else if !(self.is_read && self.start_lap()) {
                break;
            }
        }
        self.history
            .drain(..self.history.len().saturating_sub(HISTORY));
        while self
            .laps
            .get(1)
            .is_some_and(|&lap| lap <= self.flow.played())
        {
            self.laps.pop_front();
        }
    }

    fn start_lap(&mut self) -> bool {
        // A lap that gave nothing would be run for ever, and so would a tiny one that is reopened.
        let least = if let Reader::Clip(..) = self.reader {
            1
        } else {
            256
        };
        let has_moved = (self.laps.back()).is_none_or(|lap| lap + least <= self.flow.supplied());
        let recording = (self.recording.as_ref()).filter(|_| self.is_looping && has_moved);
        let Some(reader) = recording.and_then(|it| it.open(0).ok()) else {
            return false;
        };
        (self.reader, self.is_read) = (reader, false);
        self.laps.push_back(self.flow.supplied());
        true
    }

    pub fn is_dry(&self) -> bool {
        self.flow.queued() == 0 && self.waiting.is_empty()
    }

    pub fn has_ended(&self) -> bool {
        self.is_read && self.is_dry()
    }

    pub fn seconds(&self) -> f64 {
        let played = self.flow.played();
        let lap = self.laps.front().filter(|&&lap| lap <= played);
        let frame = lap.map_or(self.first_frame + played, |lap| played - lap);
        frame as f64 / f64::from(self.reader.sample_rate())
    }

    /// The frames that have been played since the last call.
    pub fn take_played(&mut self) -> impl Iterator<Item = Frame> {
        (self.history).drain(..self.history.len().saturating_sub(self.flow.queued()))
    }
}
