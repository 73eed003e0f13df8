//! Runs loads on a pool of threads, and collects what they give.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use anyhow::Result;
use formats::vmt;
use shm_protocol::status::Activity;

use super::content::Content;
use super::studio_model::StudioModel;
use super::textures::{Reading, Texture};
use super::{MaterialIndex, ModelIndex};
use crate::map::Plans;

/// After this long without news, the frame waits for the loads. That stops the heartbeat, so a
/// file that hangs its thread is blamed.
const PATIENCE: Duration = Duration::from_secs(10);

pub enum Loaded {
    /// With the map whose pakfile it holds.
    Content(Arc<Content>, Option<Box<Result<Plans>>>),
    Model(ModelIndex, Box<Result<StudioModel>>),
    Material(MaterialIndex, Result<vmt::Material>),
    Texture((String, Reading), Result<Texture>),
    /// By its place among those that stream.
    Resized(usize, Result<Texture>),
    Nothing,
}

type Job = Box<dyn FnOnce(&Content) -> Loaded + Send>;

pub struct Loader {
    pub content: Arc<Content>,
    sender: Sender<Loaded>,
    receiver: Receiver<Loaded>,
    running: usize,
    /// While the content is being replaced, the jobs that wait for it.
    held: Option<Vec<Job>>,
    is_abandoned: Arc<AtomicBool>,
    last_news: Instant,
}

impl Loader {
    pub fn new(content: Arc<Content>) -> Self {
        let (sender, receiver) = channel();
        Self {
            content,
            sender,
            receiver,
            running: 0,
            held: None,
            is_abandoned: Arc::default(),
            last_news: Instant::now(),
        }
    }

    pub fn is_busy(&self) -> bool {
        self.running > 0
    }

    pub fn run(&mut self, job: impl FnOnce(&Content) -> Loaded + Send + 'static) {
        if let Some(held) = &mut self.held {
            return held.push(Box::new(job));
        }
        if !self.is_busy() {
            self.last_news = Instant::now();
        }
        self.running += 1;
        let (content, sender) = (Arc::clone(&self.content), self.sender.clone());
        let is_abandoned = Arc::clone(&self.is_abandoned);
        rayon::spawn(move || {
            if !is_abandoned.load(Relaxed) {
                // Nobody listens any more if the map has changed.
                let _ = sender.send(job(&content));
            }
        });
    }

    /// Runs a job that gives new content. Later jobs wait for it.
    pub fn reopen(&mut self, job: impl FnOnce() -> Loaded + Send + 'static) {
        self.run(|_| job());
        self.held.get_or_insert_default();
    }

    /// The next load that has ended. Unless it `waits`, only one that has ended already.
    pub fn next(&mut self, waits: bool) -> Option<Loaded> {
        if !self.is_busy() {
            return None;
        }
        let loaded = match self.receiver.try_recv() {
            Ok(loaded) => loaded,
            Err(_) if !waits && self.last_news.elapsed() < PATIENCE => return None,
            Err(_) => {
                let _busy = runtime::busy(Activity::Loading);
                self.receiver.recv().ok()?
            }
        };
        (self.running, self.last_news) = (self.running - 1, Instant::now());
        if let Loaded::Content(content, _) = &loaded {
            self.content = Arc::clone(content);
            for job in self.held.take().into_iter().flatten() {
                self.run(job);
            }
        }
        Some(loaded)
    }
}

impl Drop for Loader {
    fn drop(&mut self) {
        self.is_abandoned.store(true, Relaxed);
    }
}
