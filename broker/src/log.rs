//! The one log: every process's lines, to standard error, a file and the window's console.

use std::fmt::{Debug, Write as _};
use std::fs::File;
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use shm_protocol::control::{Severity, clip};
use tracing::field::{Field, Visit};
use tracing::{Level, Subscriber};
use tracing_subscriber::filter::LevelFilter;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::util::SubscriberInitExt;

/// At this size the file becomes the previous log, and a new one begins.
const FILE_LIMIT: u64 = 16 << 20;
const WAITING_LIMIT: usize = 4096;

struct Sinks {
    file: Option<(PathBuf, File)>,
    /// Lines from before the file was opened.
    early: Vec<String>,
    console: Vec<(Severity, String)>,
    /// Which of several games in this process the lines are about.
    speaker: Option<String>,
}

fn sinks() -> MutexGuard<'static, Sinks> {
    static SINKS: Mutex<Sinks> = Mutex::new(Sinks {
        file: None,
        early: Vec::new(),
        console: Vec::new(),
        speaker: None,
    });
    SINKS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts logging, to standard error until a game opens the file. A `quiet` terminal gets only
/// warnings and errors.
pub fn install(quiet: bool) {
    let start = Instant::now();
    let log = tracing_subscriber::registry().with(LevelFilter::INFO);
    let _ = log.with(Log { start, quiet }).try_init();
}

/// With `fresh`, the existing log becomes the previous one. Otherwise it is added to.
pub(crate) fn open_file(folder: &Path, fresh: bool) -> io::Result<()> {
    let path = folder.join("gmod-rs.log");
    let mut file = open(&path, fresh)?;
    let mut sinks = sinks();
    file.write_all(std::mem::take(&mut sinks.early).concat().as_bytes())?;
    sinks.file = Some((path, file));
    Ok(())
}

fn open(path: &Path, fresh: bool) -> io::Result<File> {
    if fresh && path.exists() {
        std::fs::rename(path, path.with_extension("previous.log"))?;
    }
    File::options().create(true).append(true).open(path)
}

pub(crate) fn set_speaker(speaker: Option<String>) {
    sinks().speaker = speaker;
}

/// The lines logged since the last call, for the window's console.
pub(crate) fn take_console_lines() -> Vec<(Severity, String)> {
    std::mem::take(&mut sinks().console)
}

/// Text without the characters by which a stranger could drive a terminal or turn a line around.
pub fn printable(text: &str) -> String {
    text.replace(
        |c: char| tier::text::is_active(c) && c != '\n' && c != '\t',
        "\u{fffd}",
    )
}

struct Log {
    start: Instant,
    quiet: bool,
}

impl<S: Subscriber> Layer<S> for Log {
    fn on_event(&self, event: &tracing::Event<'_>, _: Context<'_, S>) {
        let mut fields = Fields::default();
        event.record(&mut fields);
        let level = *event.metadata().level();
        let severity = match level {
            Level::ERROR => Severity::Error,
            Level::WARN => Severity::Warning,
            _ => Severity::Info,
        };
        let source = fields.worker.as_deref().unwrap_or("broker");
        let seconds = self.start.elapsed().as_secs_f32();
        let mut sinks = sinks();
        let speaker = sinks.speaker.as_ref();
        let source = speaker.map_or(source.to_owned(), |speaker| format!("{speaker}/{source}"));
        // Each line gets its own heading, so that no worker can forge another's.
        for text in printable(&fields.message).lines() {
            let line = format!("{seconds:8.3} {level:<5} {source:<8} {text}\n");
            if !self.quiet || severity != Severity::Info {
                let _ = io::stderr().write_all(line.as_bytes());
            }
            sinks.write(line);
            if sinks.console.len() < WAITING_LIMIT {
                sinks.console.push((severity, clip(text.to_owned())));
            }
        }
    }
}

impl Sinks {
    fn write(&mut self, line: String) {
        let Some((path, file)) = &mut self.file else {
            if self.early.len() < WAITING_LIMIT {
                self.early.push(line);
            }
            return;
        };
        let _ = file.write_all(line.as_bytes());
        if file.metadata().is_ok_and(|found| found.len() > FILE_LIMIT)
            && let Ok(new) = open(path, true)
        {
            *file = new;
        }
    }
}

#[derive(Default)]
struct Fields {
    worker: Option<String>,
    message: String,
}

impl Visit for Fields {
    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        match field.name() {
            "worker" => self.worker = Some(format!("{value:?}")),
            "message" => drop(write!(self.message, "{value:?}")),
            name => drop(write!(self.message, " {name}={value:?}")),
        }
    }
}
