//! `gmod-rs worker KIND --input F`: one worker's code alone on a file, confined as in a game.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixDatagram;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use clap::ValueEnum;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use protocol::send_table::Store;
use sandbox::descriptors::{inherited, send_parcel, spawn, take_parcel};
use sandbox::policy::Refusal;
use sandbox::{Grants, Policy};
use serde::{Deserialize, Serialize};
use shm_protocol::setup::{Role, descriptor};
use tier::mounts::MountTable;
use worker_render::{Detail, Gpu, Renderer};

pub const ARGUMENT: &str = "--as-lone-worker";
const PATIENCE: Duration = Duration::from_secs(300);
const MAX_OUTPUT_BYTES: u64 = 1 << 20;

#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum Kind {
    /// Takes a dump, a demo or an input of the net fuzzer
    Net,
    /// Takes a script, or an input of the realm's fuzzers
    Lua,
    /// Takes a realm's messages, such as an input of the render fuzzer
    Render,
    /// Takes a sound file, or a realm's messages such as an input of the audio fuzzer
    Audio,
}

/// What the worker is told, besides its input.
#[derive(Serialize, Deserialize)]
pub struct Job {
    pub mounts: MountTable,
    pub send_tables: BTreeMap<String, Vec<u8>>,
    pub confined: bool,
}

/// Takes the input, and says what came of it.
type Work = Box<dyn FnOnce(&[u8]) -> Result<String>>;

impl Kind {
    fn role(self) -> Role {
        match self {
            Self::Net => Role::Net,
            Self::Lua => Role::Game,
            Self::Render => Role::Render,
            Self::Audio => Role::Audio,
        }
    }

    /// Trusted set-up, such as opening the GPU. Landlock is in force, and seccomp not yet.
    fn prepare(self, job: Job) -> Result<Work> {
        Ok(match self {
            Self::Net => Box::new(|input| worker_net::exercise(input, Store::new(job.send_tables))),
            Self::Audio => Box::new(move |input| worker_audio::exercise(input, &job.mounts)),
            Self::Lua => {
                Box::new(move |input| worker_lua::exercise(input, vfs::Vfs::open(&job.mounts)))
            }
            Self::Render => {
                let (gpu, mounts) = (Gpu::offscreen()?, job.mounts);
                Box::new(move |input| {
                    Renderer::offscreen(&gpu, &mounts, Detail::Full)?.replay(input)
                })
            }
        })
    }
}

enum News {
    Refused(String),
    Ended(Vec<u8>),
}

/// Fails if the worker refuses the input, dies, hangs or makes a forbidden call.
pub fn run(kind: Kind, input: &Path, job: &Job) -> Result<()> {
    let file = File::open(input).with_context(|| format!("cannot read {}", input.display()))?;
    if job.confined {
        sandbox::check_support()?;
    }
    let (name, policy) = (kind.role().kind(), Policy::of(kind.role()));
    let (parcels, their_parcels) = UnixDatagram::pair()?;
    let (output, their_output) = std::io::pipe()?;
    let mut command = Command::new(crate::play::PROGRAM);
    let kept = |name: &std::ffi::OsStr| name.to_str().is_some_and(|it| policy.keeps_variable(it));
    (command.args([ARGUMENT, name]).current_dir("/").env_clear())
        .envs(std::env::vars_os().filter(|(name, _)| kept(name)))
        .stdin(Stdio::piped())
        .stdout(their_output.try_clone()?)
        .stderr(their_output);
    let given = [
        (their_parcels.as_fd(), descriptor::PARCELS),
        (file.as_fd(), descriptor::RECORDING),
    ];
    let mut child = spawn(command, &given)?;
    let job = serde_json::to_vec(job)?;
    child.stdin.take().context("no pipe")?.write_all(&job)?;

    let (news, heard) = mpsc::channel();
    watch(parcels, policy, news.clone());
    std::thread::spawn(move || {
        let mut text = Vec::new();
        let _ = output.take(MAX_OUTPUT_BYTES).read_to_end(&mut text);
        news.send(News::Ended(text))
    });
    let ending = loop {
        match heard.recv_timeout(PATIENCE) {
            Ok(News::Ended(text)) => break Ok(text),
            Ok(News::Refused(call)) if policy.refusal == Refusal::Fail => {
                eprintln!("{name} was refused the system call {call}");
            }
            Ok(News::Refused(call)) => break Err(anyhow!("{name} made the forbidden call {call}")),
            Err(_) => break Err(anyhow!("{name} still ran after {PATIENCE:?}")),
        }
    };
    if ending.is_err() {
        child.kill()?;
    }
    let status = child.wait()?;
    let text = broker::log::printable(String::from_utf8_lossy(&ending?).trim());
    match status.code() {
        Some(0) => Ok(writeln!(std::io::stdout(), "{text}")?),
        Some(1) => bail!("{name} refused {}: {text}", input.display()),
        _ => bail!("{name} crashed ({status}): {text}"),
    }
}

/// Serves the worker's filter, once its listener has come.
fn watch(parcels: UnixDatagram, policy: &'static Policy, news: Sender<News>) {
    std::thread::spawn(move || {
        let mut watched = [PollFd::new(parcels.as_fd(), PollFlags::POLLIN)];
        poll(&mut watched, PollTimeout::NONE).ok()?;
        let [listener] = take_parcel(&parcels.into()).ok()?;
        sandbox::monitor::serve(&listener, policy, |call| {
            let _ = news.send(News::Refused(call));
        });
        Some(())
    });
}

/// The worker's side.
pub fn serve(kind: &str) -> Result<()> {
    let kind = Kind::from_str(kind, false).map_err(anyhow::Error::msg)?;
    let by_hand = "use gmod-rs worker KIND --input FILE";
    let parcels = inherited(descriptor::PARCELS).context(by_hand)?;
    let mut file = File::from(inherited(descriptor::RECORDING).context(by_hand)?);
    let job: Job = serde_json::from_reader(std::io::stdin().lock())?;
    let (mounts, confined) = (&job.mounts, job.confined);
    let (policy, content) = (Policy::of(kind.role()), mounts.roots.iter());
    let grants = Grants {
        content: content.chain(&mounts.index_cache).cloned().collect(),
        control: vec![parcels.as_raw_fd()],
        ..Grants::default()
    };
    if confined {
        policy.restrict_files(&grants)?;
    }
    let work = kind.prepare(job)?;
    if confined && let Some(listener) = policy.restrict_calls(&grants)? {
        send_parcel(&parcels, &[listener.as_fd()])?;
    }
    // The filter forbids closing it.
    std::mem::forget(parcels);
    println!("{}", work(&worker_net::read_recording(&mut file)?)?);
    Ok(())
}
