//! The mixer alone on a file, for the fuzzer and for `gmod-rs worker audio`.

use anyhow::{Result, bail};
use shm_protocol::sound::{
    ChannelId, ChannelNews, ChannelOrder, ChannelSettings, FromAudio, ToAudio,
};
use tier::mounts::MountTable;
use vfs::Vfs;

use crate::library::Library;
use crate::mixer::Mixer;
use crate::output;

const SIGNATURES: [&[u8]; 4] = [b"RIFF", b"OggS", b"ID3", b"\xff"];
const BLOCK_SECONDS: f32 = 0.01;
/// The most that is mixed after the last message.
const LAST_BLOCKS: usize = 100;

fn messages(mut input: &[u8]) -> Vec<ToAudio> {
    if SIGNATURES.iter().any(|start| input.starts_with(start)) {
        let settings = ChannelSettings {
            playing: true,
            ..ChannelSettings::default()
        };
        let start = [ChannelOrder::Open(None), ChannelOrder::Set(settings)];
        let orders = start
            .into_iter()
            .chain([ChannelOrder::Feed(input.to_vec()), ChannelOrder::EndOfFeed]);
        return orders
            .map(|it| ToAudio::Channel(ChannelId(0), it))
            .collect();
    }
    let next = || {
        let message;
        (message, input) = postcard::take_from_bytes(input).ok()?;
        Some(message)
    };
    std::iter::from_fn(next).collect()
}

/// Mixes a sound file, or a realm's messages in postcard one after another, and says what came of
/// it. An error is a refusal of the input.
///
/// # Panics
/// If a mixed sample is not finite.
pub fn exercise(input: &[u8], mounts: &MountTable) -> Result<String> {
    let messages = messages(input);
    if messages.is_empty() {
        bail!("it is neither a sound file nor a realm's messages");
    }
    let (engine, blocks) = output::engine()?;
    let mut library = Library::new(Vfs::open(mounts))?;
    library.decodes_at_once = true;
    let (mut mixer, count) = (Mixer::new(engine, library, 0), messages.len());
    let (mut messages, mut mixed, mut peak) = (messages.into_iter(), 0, 0.0_f32);
    while mixed < count || mixed < count + LAST_BLOCKS && mixer.is_busy() {
        mixer.advance(BLOCK_SECONDS);
        mixer.update(messages.next())?;
        for sample in blocks.mix() {
            assert!(sample.is_finite(), "a mixed sample is {sample}");
            peak = peak.max(sample.abs());
        }
        mixed += 1;
        for news in mixer.news.drain(..) {
            if let FromAudio::Channel(ChannelId(0), ChannelNews::Failed(problem)) = news {
                bail!(problem);
            }
        }
    }
    Ok(format!("{count} messages, {mixed} blocks, peak {peak:.3}"))
}
