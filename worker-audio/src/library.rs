//! Finds the clip for a path: in the cache, decoded at once, or on the decoder's thread.

use std::collections::HashSet;
use std::sync::mpsc::{self, Receiver, Sender};

use anyhow::{Context, Result, anyhow};
use formats::sound::{SoundScript, SoundScripts, Soundscapes, Stream};
use runtime::Breadcrumb;
use shm_protocol::status::Activity;
use tier::mounts::MountTable;
use vfs::{Bytes, File, Vfs};

use crate::cache::Cache;
use crate::content::{self, Clip};
use crate::track::{Reader, Recording};

const CACHE_BYTES: usize = 512 << 20;
/// A file larger than this is streamed, or if it is a WAV goes to the decoder's thread.
pub const LARGE_FILE: u64 = 256 << 10;
const MAX_QUEUED: usize = 64;
/// Past this many, further bad sounds are neither remembered nor logged.
const MAX_BAD: usize = 4096;

pub enum Lookup {
    Ready(Clip),
    Streamed(Recording, Reader),
    /// [`Library::collect`] will have it later.
    Decoding,
    Unplayable,
}

pub struct Library {
    /// Whether the decoder's thread is left idle, so that nothing depends on its timing.
    pub decodes_at_once: bool,
    vfs: Vfs,
    map: Option<String>,
    scripts: SoundScripts,
    /// Read when they are first needed.
    soundscapes: Option<Soundscapes>,
    cache: Cache,
    /// Paths that are missing or damaged, and have been logged.
    bad: HashSet<String>,
    decoder: Decoder,
}

/// Its thread ends when this is dropped.
struct Decoder {
    queued: HashSet<String>,
    jobs: Sender<(String, File)>,
    results: Receiver<(String, Result<Clip>)>,
}

impl Decoder {
    fn start() -> Result<Self> {
        let (jobs, inbox) = mpsc::channel::<(String, File)>();
        // With no room in the channel, one clip at most waits outside the cache's budget.
        let (outbox, results) = mpsc::sync_channel(0);
        std::thread::Builder::new()
            .name("audio decoder".into())
            .spawn(move || {
                inbox
                    .into_iter()
                    .try_for_each(|(path, file)| outbox.send((path, content::decode(&file))).ok())
            })?;
        Ok(Self {
            queued: HashSet::new(),
            jobs,
            results,
        })
    }
}

impl Library {
    pub fn new(vfs: Vfs) -> Result<Self> {
        let _loading = runtime::busy(Activity::Loading);
        Ok(Self {
            decodes_at_once: false,
            soundscapes: None,
            scripts: content::scripts(&vfs, None),
            vfs,
            map: None,
            cache: Cache::new(CACHE_BYTES),
            bad: HashSet::new(),
            decoder: Decoder::start()?,
        })
    }

    /// A map's pakfile can replace any sound or script, so all that was found before is forgotten.
    pub fn set_map(&mut self, map: Option<String>) -> Result<()> {
        if map == self.map {
            return Ok(());
        }
        let _loading = runtime::busy(Activity::Loading);
        self.vfs.close_map();
        if let Some(Err(error)) = map.as_ref().map(|map| self.vfs.open_map(map)) {
            tracing::warn!("the map's own sounds will not play: {error}");
        }
        self.scripts = content::scripts(&self.vfs, map.as_deref());
        self.map = map;
        self.soundscapes = None;
        self.cache = Cache::new(CACHE_BYTES);
        self.bad.clear();
        self.decoder = Decoder::start()?;
        Ok(())
    }

    /// Looks again for what was missing, if the mounts have changed.
    pub fn remount(&mut self, mounts: &MountTable) {
        let _loading = runtime::busy(Activity::Loading);
        let scripts = |vfs: &Vfs| ["scripts/sounds/*.txt", "maps/*.txt"].map(|it| vfs.find(it));
        let before = scripts(&self.vfs);
        self.vfs.remount(mounts);
        self.soundscapes = None;
        self.bad.retain(|path| !self.vfs.exists(path));
        if scripts(&self.vfs) != before {
            self.scripts = content::scripts(&self.vfs, self.map.as_deref());
        }
    }

    pub fn script(&self, name: &str) -> Option<&SoundScript> {
        self.scripts.get(name)
    }

    pub fn soundscapes(&mut self) -> &Soundscapes {
        self.soundscapes.get_or_insert_with(|| {
            let _loading = runtime::busy(Activity::Loading);
            content::soundscapes(&self.vfs, self.map.as_deref())
        })
    }

    /// A file, which is blamed for a death while the breadcrumb lives.
    pub fn read(&self, path: &str) -> Result<(Bytes, Breadcrumb)> {
        runtime::read_in_hand(&self.vfs.file(path).context("there is no such file")?)
    }

    pub fn is_decoding(&self) -> bool {
        !self.decoder.queued.is_empty()
    }

    pub fn clip(&mut self, path: &str) -> Lookup {
        if let Some(clip) = self.cache.get(path) {
            return Lookup::Ready(clip);
        }
        if self.bad.contains(path) {
            return Lookup::Unplayable;
        }
        if self.decoder.queued.contains(path) {
            return Lookup::Decoding;
        }
        let decoded = match self.vfs.file(path) {
            Some(file) if file.size() > LARGE_FILE && is_compressed(&file) => match stream(&file) {
                Ok(found) => return found,
                Err(error) => Err(error),
            },
            Some(file) if file.size() > LARGE_FILE && !self.decodes_at_once => {
                return self.queue(path, file);
            }
            Some(file) => {
                let _loading = runtime::busy(Activity::Loading);
                content::decode(&file)
            }
            None => Err(anyhow!("{path}: no sound file or script has this name")),
        };
        self.keep(path, decoded)
            .map_or(Lookup::Unplayable, Lookup::Ready)
    }

    /// A path that the decoder has finished with, and its clip if it could be read.
    pub fn collect(&mut self) -> Option<(String, Option<Clip>)> {
        let (path, decoded) = self.decoder.results.try_recv().ok()?;
        self.decoder.queued.remove(&path);
        let clip = self.keep(&path, decoded);
        Some((path, clip))
    }

    fn queue(&mut self, path: &str, file: File) -> Lookup {
        let Decoder { queued, jobs, .. } = &mut self.decoder;
        if queued.len() >= MAX_QUEUED || jobs.send((path.to_owned(), file)).is_err() {
            return Lookup::Unplayable;
        }
        queued.insert(path.to_owned());
        Lookup::Decoding
    }

    fn keep(&mut self, path: &str, decoded: Result<Clip>) -> Option<Clip> {
        let error = match decoded {
            Ok(clip) if self.cache.insert(path, &clip) => return Some(clip),
            Ok(_) => anyhow!("{path}: the sounds now playing leave no memory for it"),
            Err(error) => error,
        };
        if self.bad.len() < MAX_BAD && self.bad.insert(path.to_owned()) {
            tracing::warn!("skipped {error}");
        }
        None
    }
}

fn is_compressed(file: &File) -> bool {
    file.read().is_ok_and(|bytes| Stream::takes(&bytes))
}

fn stream(file: &File) -> Result<Lookup> {
    let (bytes, _blame) = runtime::read_in_hand(file)?;
    let reader = Stream::of_file(bytes.clone()).map_err(|cause| file.damaged(cause))?;
    Ok(Lookup::Streamed(
        Recording::Compressed(bytes),
        Reader::Stream(reader),
    ))
}
