//! What a worker is told once, before it is confined.

use std::collections::BTreeMap;
use std::os::fd::RawFd;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tier::convars::ConVars;
use tier::mounts::MountTable;

use crate::control::ContentHash;
use crate::guest::{Guest, GuestId};
use crate::observation::Scrutiny;

/// The first argument with which the broker starts the executable as a worker.
pub const WORKER_ARGUMENT: &str = "--as-worker";

/// The descriptors that a worker inherits besides its standard streams.
pub mod descriptor {
    use super::RawFd;

    /// A `SOCK_SEQPACKET` socket for [`crate::control`] messages.
    pub const CONTROL: RawFd = 3;
    /// A `SOCK_SEQPACKET` socket for the descriptors that some messages announce.
    pub const PARCELS: RawFd = 4;
    /// A file holding the [`super::Setup`].
    pub const SETUP: RawFd = 5;
    pub const STATUS: RawFd = 6;
    /// For net: the file to which it appends a dump, if one is wanted.
    pub const DUMP: RawFd = 20;
    /// For net: the file to replay.
    pub const RECORDING: RawFd = 21;
    /// The UDP socket of net or the practice server.
    pub const SOCKET: RawFd = 7;
    /// The pipe for [`crate::observation`]s, under the scenario runner.
    pub const TAP: RawFd = 8;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Role {
    Net,
    Game,
    Render,
    Audio,
    /// The built-in server.
    Practice,
    /// Runs only while there is something to download, or once a script has made a request.
    Fetch,
    /// The realm of an isolated addon, or of one owner's chips.
    Guest(GuestId),
}

impl Role {
    /// Those of which there is one.
    pub const ALL: [Self; 6] = [
        Self::Net,
        Self::Game,
        Self::Render,
        Self::Audio,
        Self::Practice,
        Self::Fetch,
    ];

    pub fn guests() -> impl Iterator<Item = Self> + Clone {
        GuestId::all().map(Self::Guest)
    }

    /// [`Self::ALL`], then the guests.
    pub fn every() -> impl Iterator<Item = Self> + Clone {
        Self::ALL.into_iter().chain(Self::guests())
    }

    /// The name in the console, the log and the process list.
    pub fn name(self) -> &'static str {
        match self {
            Self::Net => "net",
            Self::Game => "lua:game",
            Self::Render => "render",
            Self::Audio => "audio",
            Self::Practice => "practice",
            Self::Fetch => "fetch",
            Self::Guest(id) => id.name(),
        }
    }

    pub fn kind(self) -> &'static str {
        self.name().split(':').next().unwrap_or_default()
    }

    /// By name or by kind.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::every().find(|role| name == role.name() || name == role.kind())
    }
}

/// How far a worker has stepped down after its deaths.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Mode {
    Normal,
    /// Everything but what is quarantined.
    Safe,
    /// The game realm without addons, the renderer without effects, audio muted.
    Reduced,
    /// The game realm without Lua, the renderer without models.
    Minimal,
}

impl Mode {
    pub fn name(self) -> &'static str {
        match self {
            Self::Normal => "normal",
            Self::Safe => "safe",
            Self::Reduced => "reduced",
            Self::Minimal => "minimal",
        }
    }
}

/// What the player is playing. A change of session replaces every worker but render.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Session {
    /// Nothing: the menu, or without a window the console.
    Idle,
    /// A map with no server: a mounted name, or an absolute path.
    Offline { map: String },
    /// Whatever arrives from the net worker.
    Online,
    /// The same, but net reads it from a file.
    Replay,
    /// One model, by its mounted path, with what the `model` command is to be given first.
    Model {
        path: String,
        settings: Vec<Vec<String>>,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PracticeScene {
    /// A mounted name, or an absolute path.
    pub map: String,
    pub bots: u32,
    pub props: u32,
    pub constraints: u32,
}

/// A script that the game realm runs after its boot, reporting [`crate::control::Report::Finished`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Script {
    pub name: String,
    pub source: Vec<u8>,
}

/// The folders in which a realm's scripts keep things.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Storage {
    /// Their `DATA` path.
    pub data: PathBuf,
    /// Their database, presets and spawn lists.
    pub settings: PathBuf,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Confinement {
    /// False only under `--no-sandbox`.
    pub enabled: bool,
    /// The broker's own folders, which stay closed even where they lie inside a mount.
    pub private: Vec<PathBuf>,
    /// This worker's own writable folder, if its role has one.
    pub cache: Option<PathBuf>,
    pub storage: Option<Storage>,
    /// System calls that the player allowed besides those of the role.
    pub extra_calls: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Setup {
    pub role: Role,
    pub mode: Mode,
    pub session: Session,
    /// The address of the server, if there is one.
    pub server: Option<std::net::SocketAddr>,
    pub confinement: Confinement,
    pub mounts: MountTable,
    /// Kept current by the runtime.
    pub convars: ConVars,
    /// For net: the files of imported send tables, by version.
    pub send_tables: BTreeMap<String, Vec<u8>>,
    pub quarantine: Vec<ContentHash>,
    /// The source of all randomness in the game.
    pub seed: u64,
    pub scrutiny: Scrutiny,
    pub headless: bool,
    pub size: [u32; 2],
    /// For the game realm: frames in the world after which it stops and reports `Finished`.
    pub frame_limit: Option<u64>,
    pub script: Option<Script>,
    pub practice: Option<PracticeScene>,
    /// For a guest: what it is to run.
    pub guest: Option<Guest>,
    /// The addons that the game realm is to leave to guests, in lower case.
    pub isolated: Vec<String>,
}
