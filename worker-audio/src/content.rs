//! Reads sound files and scripts from the mounts, leaving a breadcrumb while they are parsed.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use formats::sound::{Sound, SoundScripts, Soundscapes};
use kira::Frame;
use runtime::Breadcrumb;
use vfs::{Bytes, File, Vfs};

/// Garry's Mod loads every file here, listed in the manifest or not.
const SCRIPT_FOLDER: &str = "scripts/sounds";
/// Floating-point files can hold anything, and one infinity would silence the whole mix.
const MAX_SAMPLE: f32 = 4.0;

/// A decoded sound, never empty. Its clones share their frames.
#[derive(Clone)]
pub struct Clip {
    pub frames: Arc<[Frame]>,
    pub sample_rate: u32,
    pub stereo: bool,
    pub loop_start: Option<usize>,
}

/// A file's bytes, which are blamed if the worker dies while they are held.
struct InHand {
    bytes: Bytes,
    _breadcrumb: Breadcrumb,
}

impl InHand {
    fn read(file: &File) -> Result<Self> {
        let (bytes, _breadcrumb) = runtime::read_in_hand(file)?;
        Ok(Self { bytes, _breadcrumb })
    }
}

impl AsRef<[u8]> for InHand {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

pub fn decode(file: &File) -> Result<Clip> {
    let held = InHand::read(file)?;
    Ok(clip(&held.bytes).map_err(|cause| file.damaged(cause))?)
}

pub fn clip(bytes: &[u8]) -> formats::Result<Clip> {
    let sound = Sound::decode(bytes)?;
    if sound.frames() == 0 {
        return Err(formats::Error::new("data", "holds no sound"));
    }
    Ok(Clip {
        frames: frames(&sound.samples, sound.channels).collect(),
        sample_rate: sound.sample_rate,
        stereo: sound.channels > 1,
        loop_start: sound.loop_start,
    })
}

/// The first two of some interleaved channels.
pub fn frames(samples: &[f32], channels: usize) -> impl Iterator<Item = Frame> {
    let right = usize::from(channels > 1);
    samples.chunks_exact(channels).map(move |frame| {
        let [left, right] = [frame[0], frame[right]].map(|one| one.clamp(-MAX_SAMPLE, MAX_SAMPLE));
        Frame::new(left, right)
    })
}

fn read_script(vfs: &Vfs, path: &str) -> Option<InHand> {
    let held = InHand::read(&vfs.file(path)?);
    held.map_err(|error| tracing::warn!("sound script {error}"))
        .ok()
}

fn tell_errors<T>((loaded, errors): (T, Vec<formats::Error>)) -> T {
    for error in errors {
        tracing::warn!("sound script {error}");
    }
    loaded
}

/// Every sound script. The map's own come first, and so override the game's.
pub fn scripts(vfs: &Vfs, map: Option<&str>) -> SoundScripts {
    let in_folder = vfs.find(&format!("{SCRIPT_FOLDER}/*.txt")).files;
    let read = |path: &str| read_script(vfs, path);
    let in_folder = in_folder
        .iter()
        .map(|name| format!("{SCRIPT_FOLDER}/{name}"));
    let of_map = map
        .and_then(stem)
        .map(|map| format!("maps/{map}_level_sounds.txt"));
    tell_errors(SoundScripts::load(of_map, in_folder, read))
}

pub fn soundscapes(vfs: &Vfs, map: Option<&str>) -> Soundscapes {
    tell_errors(Soundscapes::load(map.and_then(stem), |path| {
        read_script(vfs, path)
    }))
}

fn stem(map: &str) -> Option<&str> {
    Path::new(map).file_stem()?.to_str()
}
