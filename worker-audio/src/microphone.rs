//! The microphone, which is open only while the player holds the key to speak.

use anyhow::{Context, Result};
use protocol::voice::{self, Part};
use sdl3::AudioSubsystem;
use sdl3::audio::AudioStreamOwner;
use shm_protocol::sound::FromAudio;

use crate::device::float_samples;
use crate::speech::{FRAME_SAMPLES, SPEECH_RATE, peak};

const BITS_A_SECOND: i32 = 32_000;
const FRAME_BYTES: usize = 400;
const FRAMES_PER_PACKET: usize = 4;

/// Turns samples into voice packets.
pub struct Encoder {
    opus: opus::Encoder,
    waiting: Vec<f32>,
    sequence: u16,
}

impl Encoder {
    pub fn new() -> Result<Self> {
        let mut opus =
            opus::Encoder::new(SPEECH_RATE, opus::Channels::Mono, opus::Application::Voip)?;
        opus.set_bitrate(opus::Bitrate::Bits(BITS_A_SECOND))?;
        Ok(Self {
            opus,
            waiting: Vec::new(),
            sequence: 0,
        })
    }

    /// Adds a packet for each whole frame or few that there are samples for.
    pub fn encode(&mut self, samples: &[f32], news: &mut Vec<FromAudio>) -> Result<()> {
        self.waiting.extend(samples);
        let whole = self.waiting.len() / FRAME_SAMPLES * FRAME_SAMPLES;
        for samples in self.waiting[..whole].chunks(FRAMES_PER_PACKET * FRAME_SAMPLES) {
            let frames = samples.chunks(FRAME_SAMPLES);
            let frames = frames.map(|frame| self.opus.encode_vec_float(frame, FRAME_BYTES));
            let frames = frames.collect::<Result<Vec<_>, _>>()?;
            let mut parts = vec![Part::SampleRate(SPEECH_RATE as u16)];
            for opus in &frames {
                let sequence = self.sequence;
                parts.push(Part::Frame { sequence, opus });
                self.sequence = sequence.wrapping_add(1);
            }
            news.push(FromAudio::Speech(voice::write(&parts), peak(samples)));
        }
        self.waiting.drain(..whole);
        Ok(())
    }
}

enum State {
    Closed,
    Open(AudioStreamOwner, Encoder),
    /// Not tried again until the key is released.
    Failed,
}

pub struct Microphone {
    pub is_held: bool,
    audio: Option<AudioSubsystem>,
    state: State,
}

impl Microphone {
    pub fn new(audio: Option<AudioSubsystem>) -> Self {
        Self {
            is_held: false,
            audio,
            state: State::Closed,
        }
    }

    /// Opens or closes the device as the key says, and returns what the realm is to hear of it.
    pub fn listen(&mut self, is_enabled: bool) -> Vec<FromAudio> {
        let (was_open, mut news) = (matches!(self.state, State::Open(..)), Vec::new());
        if !(self.is_held && is_enabled) {
            self.state = State::Closed;
        } else if let Err(error) = self.record(&mut news) {
            tracing::warn!("the others cannot hear you: {error:#}");
            self.state = State::Failed;
        }
        match (was_open, matches!(self.state, State::Open(..))) {
            (false, true) => news.insert(0, FromAudio::Microphone(true)),
            (true, false) => news.extend([
                FromAudio::Speech(voice::write(&[Part::Reset]), 0.0),
                FromAudio::Microphone(false),
            ]),
            _ => {}
        }
        news
    }

    fn record(&mut self, news: &mut Vec<FromAudio>) -> Result<()> {
        if let State::Closed = self.state {
            let audio = self.audio.as_ref().context("there is no sound system")?;
            let device = audio.default_recording_device();
            let stream = device.open_device_stream(Some(&float_samples(SPEECH_RATE, 1)));
            let stream = stream.context("opening the microphone")?;
            stream.resume()?;
            self.state = State::Open(stream, Encoder::new()?);
        }
        if let State::Open(stream, encoder) = &mut self.state {
            let mut samples = [0.0; FRAMES_PER_PACKET * FRAME_SAMPLES];
            let count = stream.read_f32_samples(&mut samples)?;
            encoder.encode(&samples[..count], news)?;
        }
        Ok(())
    }
}
