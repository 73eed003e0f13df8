//! Other players' voices: Opus frames in, a sound for each speaker out.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use anyhow::{Context, Result};
use formats::sound::Prefixes;
use glam::Vec3;
use kira::Frame;
use protocol::voice::{self, Part};

use crate::flow::Flow;
use crate::output::Engine;
use crate::space::{Listener, Placement};

/// Steam's usual rate. Opus decodes to it whatever the speaker's was.
pub const SPEECH_RATE: u32 = 24_000;
/// 20 ms.
pub const FRAME_SAMPLES: usize = 480;
/// The longest frame that Opus has.
const LONGEST_FRAME: usize = 6 * FRAME_SAMPLES;
/// What is gathered before a speaker is heard, so that a late packet leaves no gap.
const LEAD: usize = 4 * FRAME_SAMPLES;
/// The most by which a speaker can fall behind.
const BACKLOG: usize = 40 * FRAME_SAMPLES;
/// So many lost frames in a row are made up for.
const CONCEALED: i16 = 5;
/// A frame that is further behind than this starts a new count.
const REORDERED: i16 = 25;
const SPEAKER_LIMIT: usize = 64;
const FORGOTTEN_SECONDS: f32 = 3.0;
/// A voice is at full scale up to about 600 units away.
const LEVEL: f32 = 86.0;

struct Speaker {
    opus: opus::Decoder,
    flow: Flow,
    placement: Placement,
    expected: Option<u16>,
    quiet_seconds: f32,
}

#[derive(Default)]
pub struct Speakers {
    by_player: BTreeMap<u16, Speaker>,
    has_complained: bool,
}

pub fn peak(samples: &[f32]) -> f32 {
    (samples.iter())
        .fold(0.0, |peak, it| it.abs().max(peak))
        .min(1.0)
}

impl Speakers {
    /// Returns the packet's loudness.
    pub fn hear(
        &mut self,
        player: u16,
        (origin, volume): (Option<Vec3>, f32),
        packet: &[u8],
        engine: &mut Engine,
    ) -> Option<f32> {
        let placement = Placement {
            origin,
            volume: if volume > 0.0 { volume.min(1.0) } else { 0.0 },
            level: LEVEL,
            prefixes: Prefixes::empty(),
        };
        let heard = self
            .speaker(player, placement, engine)
            .and_then(|it| it.decode(packet));
        let complain = |error| {
            if !std::mem::replace(&mut self.has_complained, true) {
                tracing::warn!("skipped the voice of player {player}: {error}");
            }
        };
        heard.map_err(complain).ok()
    }

    fn speaker(
        &mut self,
        player: u16,
        placement: Placement,
        engine: &mut Engine,
    ) -> Result<&mut Speaker> {
        let has_room = self.by_player.len() < SPEAKER_LIMIT;
        let speaker = match self.by_player.entry(player) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Speaker {
                opus: opus::Decoder::new(SPEECH_RATE, opus::Channels::Mono)?,
                flow: (has_room.then(|| Flow::start(engine, BACKLOG, LEAD, glam::Mat2::ZERO)))
                    .flatten()
                    .context("too many are speaking")?,
                placement,
                expected: None,
                quiet_seconds: 0.0,
            }),
        };
        (speaker.placement, speaker.quiet_seconds) = (placement, 0.0);
        Ok(speaker)
    }

    pub fn move_to(&mut self, player: u16, to: Vec3) {
        let origin = self
            .by_player
            .get_mut(&player)
            .and_then(|it| it.placement.origin.as_mut());
        origin.into_iter().for_each(|origin| *origin = to);
    }

    pub fn advance(&mut self, seconds: f32) {
        self.by_player.retain(|_, speaker| {
            speaker.quiet_seconds += seconds;
            speaker.quiet_seconds < FORGOTTEN_SECONDS
        });
    }

    pub fn follow(&mut self, listener: &Listener) {
        for Speaker {
            flow, placement, ..
        } in self.by_player.values_mut()
        {
            flow.steer(true, SPEECH_RATE as f32, placement.gains(listener, false));
        }
    }
}

impl Speaker {
    fn decode(&mut self, packet: &[u8]) -> Result<f32> {
        let mut loudness = 0.0_f32;
        for part in voice::read(packet)? {
            match part {
                Part::Reset => self.restart()?,
                Part::Frame { sequence, opus } if self.flow.room() > 0 => {
                    match self
                        .expected
                        .map_or(0, |it| sequence.wrapping_sub(it) as i16)
                    {
                        behind if (-REORDERED..0).contains(&behind) => continue,
                        lost @ 0..=CONCEALED => {
                            (0..lost).try_for_each(|_| self.play(&[]).map(drop))?
                        }
                        _ => self.restart()?,
                    }
                    self.expected = Some(sequence.wrapping_add(1));
                    loudness = loudness.max(self.play(opus)?);
                }
                // A flow that runs dry is silent by itself.
                Part::Frame { .. } | Part::Silence(_) | Part::SampleRate(_) => {}
            }
        }
        Ok(loudness)
    }

    fn restart(&mut self) -> Result<()> {
        self.expected = None;
        Ok(self.opus.reset_state()?)
    }

    /// An empty frame stands for a lost one.
    fn play(&mut self, opus: &[u8]) -> Result<f32> {
        let mut samples = [0.0; LONGEST_FRAME];
        let room = if opus.is_empty() {
            FRAME_SAMPLES
        } else {
            LONGEST_FRAME
        };
        let count = self.opus.decode_float(opus, &mut samples[..room], false)?;
        let frames = samples[..count].iter().map(|it| it.clamp(-1.0, 1.0));
        self.flow.supply(frames.map(Frame::from_mono));
        Ok(peak(&samples[..count]))
    }
}
