//! `IGModAudioChannel`: streams from files and from the web.

use std::f32::consts::TAU;

use game::{Channel, ChannelState};
use glam::{Vec2, Vec3};
use shm_protocol::sound::{ChannelId, ChannelSettings};

use super::Library;
use super::tree::{Item, Tree};
use crate::vm::{Call, Outcome};

#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("engine.open_channel", open),
    ("engine.close_channel", |call| id(call).map(|id| call.game.close_channel(id))),
    ("engine.channel_state", state),
    ("engine.set_channel", set),
    ("engine.seek_channel", |call| call.number(2).and_then(|to| channel(call).map(|it| it.seek(to)))),
    ("engine.channel_spectrum", channel_spectrum),
];

fn id(call: &Call<'_>) -> Outcome<ChannelId> {
    Ok(ChannelId(call.number(1)? as u32))
}

fn channel<'a>(call: &'a mut Call<'_>) -> Outcome<&'a mut Channel> {
    let id = id(call)?;
    Ok(call
        .game
        .channel(id)
        .ok_or("Tried to use a NULL IGModAudioChannel!")?)
}

/// `(path or URL, is a URL)`: returns its number, or why it cannot be opened.
fn open(call: &mut Call<'_>) -> Outcome {
    match call
        .game
        .open_channel(call.text(1)?.into_owned(), call.is_true(2))
    {
        Ok(id) => call.push_number(id.0),
        Err(problem) => call.push_text(&problem),
    }
}

/// Returns "failed" and why; or "opening", "ended", "paused", "stalled" or "playing", the time, the
/// length, the sample rate, the two levels and the bytes that have come.
fn state(call: &mut Call<'_>) -> Outcome {
    let channel = channel(call)?;
    let state = match channel.state.clone() {
        ChannelState::Failed(problem) => {
            return call
                .push_text("failed")
                .and_then(|()| call.push_text(&problem));
        }
        ChannelState::Opening => "opening",
        ChannelState::Ended => "ended",
        ChannelState::Ready if !channel.settings.playing => "paused",
        ChannelState::Ready if channel.progress.stalled => "stalled",
        ChannelState::Ready => "playing",
    };
    let [left, right] = channel.progress.level.map(f64::from);
    let (seconds, length) = (channel.progress.seconds, channel.length.unwrap_or(-1.0));
    let numbers = [
        seconds,
        length,
        channel.sample_rate.into(),
        left,
        right,
        channel.bytes as f64,
    ];
    call.push_text(state)?;
    numbers.into_iter().try_for_each(|it| call.push_number(it))
}

/// `(id, playing, looping, in 3D, volume, rate, pan, origin, facing, two distances, the cone)`.
fn set(call: &mut Call<'_>) -> Outcome {
    let [volume, rate, pan] = call.floats(5)?;
    let settings = ChannelSettings {
        playing: call.is_true(2),
        looping: call.is_true(3),
        origin: Some(call.vector(8)?).filter(|_| call.is_true(4)),
        facing: Vec3::from(call.floats(11)?),
        fade: call.floats(14)?,
        cone: call.floats(16)?,
        sampled: channel(call)?.settings.sampled,
        volume,
        rate,
        pan,
    };
    channel(call)?.settings = settings;
    Ok(())
}

/// `(id, from 0 for 256 samples to 7 for 32,768)`: leaves half as many magnitudes as the tree.
fn channel_spectrum(call: &mut Call<'_>) -> Outcome {
    let size = 256 << (call.number(2)? as u32).min(7);
    let channel = channel(call)?;
    channel.settings.sampled = true;
    let newest = channel
        .samples
        .iter()
        .rev()
        .map(|&it| f32::from(it) / 32_768.0);
    let samples = Vec::from_iter(newest.chain(std::iter::repeat(0.0)).take(size));
    call.host.tree = Tree::default();
    spectrum(&samples).for_each(|it| call.host.tree.add(Item::Number(it.into())));
    Ok(())
}

/// Through a Hann window, and scaled so that a sine of full scale gives 1. The length is a power of 2.
fn spectrum(samples: &[f32]) -> impl Iterator<Item = f32> + use<> {
    let size = samples.len();
    let windowed = |at: usize| samples[at] * (1.0 - (TAU * at as f32 / size as f32).cos());
    let shuffled = (0..size).map(|at| windowed(at.reverse_bits() >> (usize::BITS - size.ilog2())));
    let mut bins = Vec::from_iter(shuffled.map(|real| Vec2::X * real));
    for half in (0..size.ilog2()).map(|step| 1 << step) {
        for at in 0..half {
            let turn = Vec2::from_angle(-TAU * at as f32 / (2 * half) as f32);
            for even in (at..size).step_by(2 * half) {
                let odd = turn.rotate(bins[even + half]);
                (bins[even], bins[even + half]) = (bins[even] + odd, bins[even] - odd);
            }
        }
    }
    (bins.into_iter().take(size / 2)).map(move |bin| bin.length() * 2.0 / size as f32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sine_shows_in_its_own_bin_and_at_half_in_the_two_beside() {
        let sine = Vec::from_iter((0..256).map(|at| 0.5 * (TAU * 20.0 * at as f32 / 256.0).sin()));
        for (bin, magnitude) in spectrum(&sine).enumerate() {
            let wanted = [0.5, 0.25].get(bin.abs_diff(20)).unwrap_or(&0.0);
            assert!((magnitude - wanted).abs() < 1e-4, "{bin}: {magnitude}");
        }
    }
}
