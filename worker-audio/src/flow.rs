//! A sound whose frames the main thread supplies as it plays: a stream, or someone's speech.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use glam::Mat2;
use kira::command::CommandWriter;
use kira::info::Info;
use kira::sound::{Sound, SoundData};
use kira::{Frame, interpolate_frame};
use rtrb::{Consumer, Producer, RingBuffer};

use crate::output::Engine;
use crate::voice::PlacedData;

#[derive(Default)]
struct Controls {
    /// The bits of the frames to take in a second.
    rate: AtomicU32,
    is_playing: AtomicBool,
}

/// The sound ends when this is dropped.
pub struct Flow {
    ring: Producer<Frame>,
    controls: Arc<Controls>,
    gains: CommandWriter<Mat2>,
    supplied: u64,
}

impl Flow {
    /// It is paused. After running dry it waits for `lead` frames, or as long as they would last.
    /// `None` if kira has no room.
    pub fn start(engine: &mut Engine, capacity: usize, lead: usize, gains: Mat2) -> Option<Self> {
        let ((ring, frames), controls) = (RingBuffer::new(capacity), Arc::<Controls>::default());
        let playback = Playback {
            frames,
            controls: Arc::clone(&controls),
            window: [Frame::ZERO; 4],
            phase: 1.0,
            lead,
            waited: Some(0),
            has_ended: false,
        };
        let ((), gains) = engine.play(PlacedData(playback, gains)).ok()?;
        Some(Self {
            ring,
            controls,
            gains,
            supplied: 0,
        })
    }

    pub fn steer(&mut self, is_playing: bool, frames_a_second: f32, gains: Mat2) {
        self.controls.is_playing.store(is_playing, Relaxed);
        self.controls.rate.store(frames_a_second.to_bits(), Relaxed);
        self.gains.write(gains);
    }

    pub fn room(&self) -> usize {
        self.ring.slots()
    }

    pub fn queued(&self) -> usize {
        self.ring.buffer().capacity() - self.room()
    }

    /// What there is no room for is dropped.
    pub fn supply(&mut self, frames: impl IntoIterator<Item = Frame>) {
        for frame in frames {
            self.supplied += u64::from(self.ring.push(frame).is_ok());
        }
    }

    pub fn supplied(&self) -> u64 {
        self.supplied
    }

    pub fn played(&self) -> u64 {
        self.supplied - self.queued() as u64
    }
}

struct Playback {
    frames: Consumer<Frame>,
    controls: Arc<Controls>,
    /// The frames between whose middle two the output lies.
    window: [Frame; 4],
    phase: f32,
    lead: usize,
    /// While it is dry: the frames of output for which some have been waiting.
    waited: Option<usize>,
    has_ended: bool,
}

impl SoundData for Playback {
    type Error = Infallible;
    type Handle = ();

    fn into_sound(self) -> Result<(Box<dyn Sound>, ()), Infallible> {
        Ok((Box::new(self), ()))
    }
}

impl Playback {
    fn next_frame(&mut self) -> Frame {
        let queued = self.frames.slots();
        self.waited = match self.waited {
            _ if queued == 0 => Some(0),
            Some(waited) if waited.max(queued) < self.lead => Some(waited + 1),
            _ => None,
        };
        let frame = self.waited.is_none().then(|| self.frames.pop().ok());
        frame.flatten().unwrap_or(Frame::ZERO)
    }
}

impl Sound for Playback {
    fn process(&mut self, out: &mut [Frame], dt: f64, _: &Info) {
        self.has_ended = self.frames.is_abandoned();
        if !self.controls.is_playing.load(Relaxed) {
            return out.fill(Frame::ZERO);
        }
        let step = f32::from_bits(self.controls.rate.load(Relaxed)) * dt as f32;
        // The last block fades, since a sudden stop clicks.
        let fade = f32::from(self.has_ended) / out.len() as f32;
        for (place, frame) in out.iter_mut().enumerate() {
            while self.phase >= 1.0 {
                self.window.rotate_left(1);
                (self.window[3], self.phase) = (self.next_frame(), self.phase - 1.0);
            }
            let [before, from, to, after] = self.window;
            let between = interpolate_frame(before, from, to, after, self.phase);
            *frame = between * (1.0 - fade * place as f32);
            self.phase += step;
        }
    }

    fn finished(&self) -> bool {
        self.has_ended
    }
}
