//! What the broker tells the window's menu, and what the menu asks of it.
//!
//! Requests are typed, so no text from a server, a script or a file is ever parsed as a command.
//! They have the window's privilege.

use serde::{Deserialize, Serialize};
use tier::keys::Key;

use crate::join::Cause;
use crate::setup::{Mode, Role};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Page {
    Home,
    Maps,
    Servers,
    Connect,
    Demos,
    Settings,
    Workers,
    /// What was found of the game and of Steam: the first run's page.
    Setup,
}

impl Page {
    #[rustfmt::skip]
    pub const ALL: [Self; 8] = [
        Self::Home, Self::Maps, Self::Servers, Self::Connect, Self::Demos, Self::Settings, Self::Workers, Self::Setup,
    ];

    /// In the `menu` command and the status object.
    pub fn name(self) -> &'static str {
        match self {
            Self::Home => "home",
            Self::Maps => "maps",
            Self::Servers => "servers",
            Self::Connect => "connect",
            Self::Demos => "demos",
            Self::Settings => "settings",
            Self::Workers => "workers",
            Self::Setup => "setup",
        }
    }
}

/// From the broker. Each but the last two replaces the one before it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum News {
    State(State),
    Steam(Steam),
    Folder(Folder),
    /// While the workers' page is open.
    Health(Health),
    /// As their page opens.
    Demos(Demos),
    /// The addons that run in processes of their own, in lower case.
    Isolated(Vec<String>),
    Recovery(Recovery),
    /// The `menu` command.
    Open(Page),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// Counts sessions.
    pub session: u32,
    pub game: Game,
    /// A server's name that is being resolved.
    pub looking_up: Option<String>,
    pub ending: Option<Ending>,
    /// Whether the binds and the sensitivity are as the game came.
    pub has_default_keys: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub enum Game {
    #[default]
    Nothing,
    Practice,
    /// A server's address, or the name of a map, a demo or a model.
    Other(String),
}

/// Why a game ended, or never began.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ending {
    /// `None` if no server had a part in it.
    pub cause: Option<Cause>,
    pub text: String,
    /// The server to try again.
    pub address: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub enum Steam {
    #[default]
    Unknown,
    /// With the player's name.
    Running(String),
    /// With the reason.
    Absent(String),
}

/// What became of [`Request::ChooseInstall`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Folder {
    Mounting,
    /// It never says why, or the window could learn which files exist.
    Refused,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Health {
    pub workers: Vec<Process>,
    /// The newest first.
    pub quarantine: Vec<Blamed>,
    /// Older entries, for which the message had no room.
    pub more_quarantined: u32,
    /// The newest first.
    pub recoveries: Vec<Recovery>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Process {
    pub role: Role,
    pub name: String,
    /// `None` while it waits to be started again.
    pub pid: Option<i32>,
    pub mode: Mode,
    /// Of one core, lately. `None` until it has been measured twice.
    pub cpu_percent: Option<f32>,
    pub memory_mb: u32,
    pub restarts: u32,
    pub last_exit: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Blamed {
    pub name: String,
    pub reason: String,
    /// `local`, or a server's address.
    pub scope: String,
    pub sha256: String,
}

/// Who did what, and what was done about it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Recovery {
    Restarted {
        role: Role,
        worker: String,
        death: String,
        /// It is quarantined.
        culprit: Option<String>,
        mode: Mode,
    },
    /// A worker stopped and quarantined a script, and lives on.
    Stopped { culprit: String, deed: String },
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Demos {
    /// Where the player is to put them.
    pub folder: String,
    /// The newest first.
    pub files: Vec<Demo>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Demo {
    pub name: String,
    /// In the install's `demos` folder, not in ours.
    pub is_installs: bool,
    pub bytes: u64,
    pub age_days: u32,
}

/// From the window.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Request {
    Shown(Shown),
    /// On a mounted map, or on its own.
    Practice(Option<String>),
    Map(String),
    Connect {
        address: String,
        password: String,
    },
    Replay {
        name: String,
        is_installs: bool,
    },
    Retry,
    Disconnect,
    Quit,
    /// A built-in convar's name and value.
    Set(String, String),
    /// An empty command unbinds.
    Bind(Key, String),
    DefaultBinds,
    Isolate(String, bool),
    Restart(Role),
    Release {
        scope: String,
        sha256: String,
    },
    ChooseInstall(String),
    CheckSteam,
}

/// What the menu shows, whenever that changes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Shown {
    /// `None` while it is closed.
    pub page: Option<Page>,
    /// The text on the control that has the keyboard, and its middle in pixels.
    pub focus: Option<(String, [u32; 2])>,
}
