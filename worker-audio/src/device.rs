//! Hands mixed blocks to the sound device, or takes them at the clock's pace without one.

use std::time::{Duration, Instant};

use anyhow::Result;
use sdl3::AudioSubsystem;
use sdl3::audio::{AudioCallback, AudioFormat, AudioSpec, AudioStream, AudioStreamWithCallback};
use shm_protocol::control::{Device, Report};
use tier::clock::Clock;

use crate::output::{BLOCK_FRAMES, Blocks, SAMPLE_RATE};

const BLOCK_TIME: Duration = Duration::from_millis(10);
/// Time lost beyond this, as in a suspend, is not made up for.
const MAX_LAG: Duration = Duration::from_millis(250);
const START_TIMEOUT: Duration = Duration::from_secs(2);

impl AudioCallback<f32> for Blocks {
    fn callback(&mut self, stream: &mut AudioStream, samples: i32) {
        for _ in 0..usize::try_from(samples)
            .unwrap_or(0)
            .div_ceil(BLOCK_FRAMES * 2)
        {
            // SDL plays silence in place of a block that it could not take.
            let _ = stream.put_data_f32(&self.mix());
        }
    }
}

/// Keeps the device open.
pub struct Output {
    /// Present if there is a sound system, even one that cannot play.
    pub audio: Option<AudioSubsystem>,
    _device: Option<AudioStreamWithCallback<Blocks>>,
}

impl Output {
    /// Connects to the sound server, so it must come before the system calls are filtered.
    pub fn open(blocks: Blocks, headless: bool, clock: Clock) -> Result<Self> {
        let warn = |error: anyhow::Error| {
            tracing::warn!("no sound device ({error}); the game will be silent");
            runtime::report(Report::Device(Device::Missing(error.to_string())));
        };
        let audio = (!headless).then(|| connect().map_err(warn).ok()).flatten();
        let device = (audio.as_ref()).and_then(|it| play(it, blocks.clone()).map_err(warn).ok());
        if device.is_none() {
            let mut pace = Pace::new(blocks, clock);
            let pacer = std::thread::Builder::new().name("audio clock".into());
            pacer.spawn(move || {
                loop {
                    std::thread::sleep(pace.catch_up());
                }
            })?;
        }
        Ok(Self {
            audio,
            _device: device,
        })
    }
}

fn connect() -> Result<AudioSubsystem> {
    sdl3::hint::set("SDL_NO_SIGNAL_HANDLERS", "1");
    sdl3::hint::set("SDL_APP_NAME", "Source RS");
    // PulseAudio's protocol, which PipeWire speaks too, opens the microphone on the connection that
    // it has. PipeWire's own would need a new socket, which the filter refuses.
    sdl3::hint::set("SDL_AUDIO_DRIVER", "pulseaudio,pipewire,alsa");
    Ok(sdl3::init()?.audio()?)
}

pub fn float_samples(rate: u32, channels: i32) -> AudioSpec {
    AudioSpec {
        freq: Some(rate.cast_signed()),
        channels: Some(channels),
        format: Some(AudioFormat::f32_sys()),
    }
}

fn play(audio: &AudioSubsystem, blocks: Blocks) -> Result<AudioStreamWithCallback<Blocks>> {
    let stream = audio.open_playback_stream(&float_samples(SAMPLE_RATE, 2), blocks.clone())?;
    stream.resume()?;
    // SDL's thread first raises its own priority, which the filter would refuse.
    let opened = Instant::now();
    while !blocks.have_started() && opened.elapsed() < START_TIMEOUT {
        std::thread::sleep(Duration::from_millis(1));
    }
    let driver = audio.current_audio_driver();
    tracing::info!("sound through {driver}");
    runtime::report(Report::Device(match driver {
        "dummy" | "disk" => Device::Software(driver.into()),
        _ => Device::Hardware(driver.into()),
    }));
    Ok(stream)
}

/// Mixes blocks for nobody, as the clock passes.
pub struct Pace {
    blocks: Blocks,
    clock: Clock,
    due: Duration,
}

impl Pace {
    pub fn new(blocks: Blocks, clock: Clock) -> Self {
        let due = clock.now();
        Self { blocks, clock, due }
    }

    /// Returns the time until the next block.
    pub fn catch_up(&mut self) -> Duration {
        let now = self.clock.now();
        self.due = self.due.max(now.saturating_sub(MAX_LAG));
        while self.due <= now {
            self.blocks.mix();
            self.due += BLOCK_TIME;
        }
        self.due - now
    }
}
