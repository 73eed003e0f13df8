//! Plays all decoded clips as one of kira's sounds, so that starting one allocates nothing and one
//! that is out of earshot costs nothing.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use glam::{Mat2, Vec2};
use kira::info::Info;
use kira::sound::{Sound, SoundData};
use kira::{Frame, interpolate_frame};
use rtrb::{Consumer, Producer, RingBuffer};

use crate::content::Clip;
use crate::mixer::MAX_VOICES;
use crate::output::Engine;

/// A voice that has been replaced keeps its place while it fades.
const CAPACITY: usize = MAX_VOICES * 4;

/// What the two threads share of one clip. Only the main thread ever frees the clip.
#[derive(Default)]
struct Controls {
    clip: Option<Clip>,
    /// The bits of the gains' columns, and of the rate.
    gains: [AtomicU32; 4],
    rate: AtomicU32,
    is_stopped: AtomicBool,
    has_ended: AtomicBool,
}

impl Controls {
    fn gains(&self) -> Mat2 {
        let number = |bits: &AtomicU32| f32::from_bits(bits.load(Relaxed));
        Mat2::from_cols_array(&self.gains.each_ref().map(number))
    }
}

/// The clip fades over one block when this is dropped, since a sudden stop clicks.
pub struct Playing(Arc<Controls>);

impl Playing {
    /// A rate of 1 is the recorded pitch.
    pub fn steer(&self, gains: Mat2, rate: f32) {
        for (bits, gain) in self.0.gains.iter().zip(gains.to_cols_array()) {
            bits.store(gain.to_bits(), Relaxed);
        }
        self.0.rate.store(rate.to_bits(), Relaxed);
    }

    pub fn has_ended(&self) -> bool {
        self.0.has_ended.load(Relaxed)
    }
}

impl Drop for Playing {
    fn drop(&mut self) {
        self.0.is_stopped.store(true, Relaxed);
    }
}

pub struct Clips {
    starts: Producer<Cursor>,
    busy: Vec<Arc<Controls>>,
    idle: Vec<Arc<Controls>>,
}

impl Clips {
    pub fn new(engine: &mut Engine) -> Self {
        let (starts, waiting) = RingBuffer::new(CAPACITY);
        let cursors = Vec::with_capacity(CAPACITY);
        if engine.play(Bank { waiting, cursors }).is_err() {
            tracing::warn!("the mixer has no room for short sounds");
        }
        Self {
            starts,
            busy: Vec::with_capacity(CAPACITY),
            idle: (0..CAPACITY).map(|_| Arc::default()).collect(),
        }
    }

    /// Lets go of the clips that are over.
    pub fn tidy(&mut self) {
        let is_over = |it: &mut Arc<Controls>| Arc::get_mut(it).map(std::mem::take).is_some();
        self.idle.extend(self.busy.extract_if(.., is_over));
    }

    /// `None` if too many are playing.
    pub fn play(&mut self, clip: Clip, loops: bool, gains: Mat2, rate: f32) -> Option<Playing> {
        let start = clip.loop_start.filter(|&it| it < clip.frames.len());
        let loop_start = (loops && !clip.frames.is_empty()).then(|| start.unwrap_or(0));
        let mut controls = self.idle.pop()?;
        Arc::get_mut(&mut controls)?.clip = Some(clip);
        self.busy.push(Arc::clone(&controls));
        let playing = Playing(Arc::clone(&controls));
        playing.steer(gains, rate);
        let cursor = Cursor {
            controls,
            loop_start,
            position: 0.0,
            gains,
        };
        self.starts.push(cursor).ok().map(|()| playing)
    }
}

/// How far a clip has got.
struct Cursor {
    controls: Arc<Controls>,
    /// Within the clip.
    loop_start: Option<usize>,
    /// In frames. In a loop it may count up to a lap too far.
    position: f64,
    gains: Mat2,
}

impl Cursor {
    /// Past the end come the loop's frames, or silence.
    fn frame(&self, frames: &[Frame], at: usize) -> Frame {
        let again = |start| frames[start + (at - start) % (frames.len() - start)];
        (frames.get(at).copied()).unwrap_or_else(|| self.loop_start.map_or(Frame::ZERO, again))
    }

    fn sample(&self, frames: &[Frame], position: f64) -> Frame {
        // Signed conversions are the cheap ones.
        let at = position as i64;
        let (part, at) = ((position - at as f64) as f32, at as usize);
        let near = frames
            .get(at.wrapping_sub(1)..)
            .and_then(<[_]>::first_chunk);
        let [before, from, to, after] = near.copied().unwrap_or_else(|| {
            [at.saturating_sub(1), at, at + 1, at + 2].map(|it| self.frame(frames, it))
        });
        match part {
            0.0 => from,
            _ => interpolate_frame(before, from, to, after, part),
        }
    }

    /// Adds a block to `out`, and says whether there is more.
    fn mix(&mut self, out: &mut [Frame], dt: f64) -> bool {
        let Some(clip) = &self.controls.clip else {
            return false;
        };
        let is_stopped = self.controls.is_stopped.load(Relaxed);
        let target = self.controls.gains() * f32::from(!is_stopped);
        let rate = f64::from(f32::from_bits(self.controls.rate.load(Relaxed)));
        // Rounded, so that a clip at the mixer's own rate is only copied.
        let step = f64::from((rate * f64::from(clip.sample_rate) * dt) as f32);
        if self.gains != Mat2::ZERO || target != Mat2::ZERO {
            let (mut gains, mut position) = (self.gains, self.position);
            let change = (target - gains) / out.len() as f32;
            for frame in out.iter_mut() {
                let sample = self.sample(&clip.frames, position);
                (gains, position) = (gains + change, position + step);
                let ears = gains * Vec2::new(sample.left, sample.right);
                *frame += Frame::new(ears.x, ears.y);
            }
        }
        self.gains = target;
        self.position += step * out.len() as f64;
        let end = clip.frames.len() as f64;
        match self.loop_start.map(|it| it as f64) {
            // From one past the end, so that the frame before is the loop's too.
            Some(start) if self.position >= end + 1.0 => {
                self.position = start + 1.0 + (self.position - end - 1.0) % (end - start);
            }
            None if self.position >= end => return false,
            _ => {}
        }
        !is_stopped
    }
}

struct Bank {
    waiting: Consumer<Cursor>,
    cursors: Vec<Cursor>,
}

impl SoundData for Bank {
    type Error = Infallible;
    type Handle = ();

    fn into_sound(self) -> Result<(Box<dyn Sound>, ()), Infallible> {
        Ok((Box::new(self), ()))
    }
}

impl Sound for Bank {
    fn process(&mut self, out: &mut [Frame], dt: f64, _: &Info) {
        out.fill(Frame::ZERO);
        (self.cursors).extend(std::iter::from_fn(|| self.waiting.pop().ok()));
        self.cursors.retain_mut(|cursor| {
            let has_more = cursor.mix(out, dt);
            cursor.controls.has_ended.store(!has_more, Relaxed);
            has_more
        });
    }

    fn finished(&self) -> bool {
        self.waiting.is_abandoned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::output::{self, BLOCK_FRAMES, SAMPLE_RATE};

    /// The left ear's samples of a ramp of ten frames, which is silent for the first blocks.
    fn heard(loop_start: Option<usize>, rate: f32, silent_blocks: usize) -> Vec<f32> {
        let (mut engine, blocks) = output::engine().unwrap();
        let mut clips = Clips::new(&mut engine);
        let clip = Clip {
            frames: (0..10).map(|n| Frame::from_mono(n as f32 / 16.0)).collect(),
            sample_rate: SAMPLE_RATE,
            stereo: false,
            loop_start,
        };
        let first = Mat2::IDENTITY * f32::from(silent_blocks == 0);
        let playing = clips.play(clip, loop_start.is_some(), first, rate).unwrap();
        for block in 1..=silent_blocks {
            playing.steer(Mat2::IDENTITY * f32::from(block == silent_blocks), rate);
            blocks.mix();
        }
        blocks.mix().iter().step_by(2).map(|it| it * 16.0).collect()
    }

    #[test]
    fn a_clip_ends_or_loops_and_keeps_time_while_it_is_silent() {
        assert_eq!(heard(None, 1.0, 0)[7..12], [7.0, 8.0, 9.0, 0.0, 0.0]);
        assert_eq!(heard(None, 0.5, 0)[4..8], [2.0, 2.5, 3.0, 3.5]);
        assert_eq!(heard(Some(6), 1.0, 0)[8..12], [8.0, 9.0, 6.0, 7.0]);
        assert_eq!(heard(Some(99), 2.0, 0)[3..7], [6.0, 8.0, 0.0, 2.0]);
        let expected = 6 + (3 * BLOCK_FRAMES - 6) % 4;
        assert_eq!(heard(Some(6), 1.0, 3)[0], expected as f32);
    }
}
