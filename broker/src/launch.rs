//! What the command line asks of a game.

use std::path::PathBuf;

use shm_protocol::setup::{PracticeScene, Script};
use tier::folders::Folders;
use tier::mounts::MountTable;

/// What to play.
#[derive(Debug, Clone, PartialEq)]
pub enum Target {
    Nothing,
    /// A mounted name or an absolute path, with no server.
    Map(String),
    Practice(PracticeScene),
    /// `HOST` or `HOST:PORT`.
    Server(String),
    /// A dump or a demo.
    Replay(PathBuf),
    /// A mounted path, and the first settings of its viewer.
    Model(String, Vec<Vec<String>>),
}

#[derive(Debug, Clone)]
pub struct Launch {
    /// The executable that serves as every worker.
    pub program: PathBuf,
    pub folders: Folders,
    pub mounts: MountTable,
    pub target: Target,
    pub errand: crate::Errand,
    /// The scene of the `practice` command.
    pub practice: PracticeScene,
    pub sandbox: bool,
    pub headless: bool,
    pub size: [u32; 2],
    pub seed: Option<u64>,
    /// Quit after this many frames in the world.
    pub frames: Option<u64>,
    pub screenshot: Option<PathBuf>,
    pub report: Option<PathBuf>,
    /// Record every connection here.
    pub dump: Option<PathBuf>,
    /// With a script, what the realm prints goes to standard output.
    pub script: Option<Script>,
    /// Console commands, each with its name first.
    pub commands: Vec<Vec<String>>,
}
