//! Takes mixed blocks from kira.

use std::convert::Infallible;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use kira::backend::{Backend, Renderer};
use kira::track::MainTrackBuilder;
use kira::{AudioManager, AudioManagerSettings};
use runtime::FrameMeter;
use shm_protocol::status::Counter;

use crate::mixer::MAX_VOICES;

/// The rate of nearly all of Source's sounds.
pub const SAMPLE_RATE: u32 = 44_100;
pub const BLOCK_FRAMES: usize = 441;
/// A sample below this rounds to zero in 16 bits.
const AUDIBLE: f32 = 1.0 / 65_536.0;

pub type Engine = AudioManager<Handover>;
/// Left and right, interleaved.
pub type Block = [f32; BLOCK_FRAMES * 2];

/// A backend that only hands kira's renderer over to [`Blocks`].
pub struct Handover(Option<Renderer>);

impl Backend for Handover {
    type Settings = ();
    type Error = Infallible;

    fn setup((): (), _buffer_size: usize) -> Result<(Self, u32), Infallible> {
        Ok((Self(None), SAMPLE_RATE))
    }

    fn start(&mut self, renderer: Renderer) -> Result<(), Infallible> {
        self.0 = Some(renderer);
        Ok(())
    }
}

/// The two ends of the mixer: where sounds go in, and where blocks come out.
pub fn engine() -> Result<(Engine, Blocks)> {
    let mut engine = Engine::new(AudioManagerSettings {
        // A stream that has been replaced keeps its place while it fades.
        main_track_builder: MainTrackBuilder::new().sound_capacity(MAX_VOICES * 4),
        internal_buffer_size: BLOCK_FRAMES,
        ..Default::default()
    })?;
    let renderer = engine
        .backend_mut()
        .0
        .take()
        .context("kira did not start its backend")?;
    Ok((engine, Blocks(Arc::new(Mutex::new((renderer, None))))))
}

/// Shared only so that the clock can take over from a device that failed to open.
#[derive(Clone)]
pub struct Blocks(Arc<Mutex<(Renderer, Option<FrameMeter>)>>);

impl Blocks {
    pub fn mix(&self) -> Block {
        let (renderer, meter) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // A meter measures the thread that made it.
        let meter = meter.get_or_insert_default();
        let mut block = [0.0; _];
        renderer.on_start_processing();
        renderer.process(&mut block, 2);
        if block.iter().any(|sample| sample.abs() >= AUDIBLE) {
            runtime::count(Counter::AudibleBlocks);
        }
        meter.end_frame();
        block
    }

    #[cfg(feature = "device")]
    pub fn have_started(&self) -> bool {
        self.0.lock().is_ok_and(|shared| shared.1.is_some())
    }
}
