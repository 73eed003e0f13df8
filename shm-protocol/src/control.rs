//! Messages between the broker and a worker.

use std::num::NonZeroU32;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use tier::convars::{ConVar, Flags};
use tier::keys::Key;
use tier::mounts::MountChange;

use crate::download::{DownloadOrder, DownloadReport, Loading};
use crate::guest::{Guest, GuestId};
use crate::join::{Failure, Finding, Stage};
use crate::link::{Epoch, Route};
use crate::observation::{Deed, Probe};

/// The largest encoded message. Anything longer would need ipc-channel's fragments.
pub const MESSAGE_LIMIT: usize = 48 << 10;
/// The longest text in a message, in bytes. [`clip`] shortens to it.
pub const TEXT_LIMIT: usize = 4096;

/// SHA-256 of a file.
pub type ContentHash = [u8; 32];
/// A worker's own number for a principal that it declared.
pub type PrincipalId = NonZeroU32;

/// Something that can be blamed for a death: a script or an asset.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Principal {
    /// As the player should read it: `lua/autorun/hud.lua (addon "My HUD")`.
    pub name: String,
    pub hash: ContentHash,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Severity {
    Info,
    Warning,
    Error,
}

/// From the broker.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Order {
    /// A new or changed convar. The runtime has applied it by the time the worker sees it.
    ConVar(ConVar),
    /// The whole quarantine list of this session. The runtime applies it.
    Quarantine(Vec<ContentHash>),
    /// The runtime has applied it to the setup's table by the time the worker sees it.
    Mount(MountChange),
    Download(DownloadOrder),
    /// To render.
    Browser(crate::browser::News),
    /// A new link. A parcel holds its segment and doorbell.
    Attach(Route, Epoch),
    /// To the game realm: a console command that passed the privilege check, name first. It may
    /// come before the realm is in the world, and then waits there.
    Command(Vec<String>),
    /// To the realms and render: what a key is bound to; empty if nothing.
    Bind(Key, String),
    /// To net: a console command for the server. It waits there until signon is complete.
    ToServer(String),
    /// To net, in a replay.
    Replay(crate::replay::Control),
    /// To net: the answer to [`Report::WantTicket`].
    Credentials(crate::steam::Credentials),
    /// To render: a line for the console.
    Print(Severity, String),
    /// To render: a sentence to show over the game for some seconds.
    Notice(String),
    /// To render.
    Loading(Loading),
    /// To render.
    Menu(crate::menu::News),
    /// To render: more names of commands and convars to complete.
    Completions(Vec<String>),
    /// To audio: whether the player holds the key to speak. No realm can open the microphone.
    Microphone(bool),
    /// To render.
    ToggleConsole,
    /// To render.
    ClearConsole,
    /// To render.
    LoseDevice,
    /// To render: write the loaded textures whose paths contain this to its cache, as PNG.
    DumpTextures(String),
    /// To render: draw the newest frame and write it as PNG to the file in a parcel.
    Screenshot,
    /// From the scenario runner or the recorder.
    Probe(Probe),
    /// Exit now, leaving the server politely.
    Quit,
}

/// From a worker. The broker ignores a report that the sender's role has no business making.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Report {
    /// Confinement is complete. With `monitored`, a parcel holds the filter's listener.
    Sealed {
        monitored: bool,
    },
    /// The pass that a [`Probe::Step`] asked for is over.
    Stepped,
    /// From the game realm or the practice server, while recording: after so many user commands.
    Deed(u32, Deed),
    Log(Severity, String),
    /// From render and audio, as they start.
    Device(Device),
    /// Why the worker is about to exit, through no principal's fault.
    Fatal(String),
    /// Text for the console: Lua's `print`, a server's message, chat.
    Print(String),
    /// A console line: typed in the window, or sent by the server.
    Line(String),
    /// One console command, already split: `RunConsoleCommand`, or a convar that a server sets.
    Command(Vec<String>),
    /// From render: a key edge outside the console, for the binds.
    Key(Key, bool),
    /// From render: a key that was tapped in the console, and whose bind still runs.
    ConsoleKey(Key),
    /// From render.
    Menu(crate::menu::Request),
    /// From the game realm, for each press that it got: whether the key's bind is to run.
    Verdict(Key, Verdict),
    Declare(PrincipalId, Principal),
    /// The principal was stopped for this reason, and is to be quarantined.
    Disable(PrincipalId, String),
    /// The worker at the other end of a link broke its rules.
    PeerFault(Route, Epoch, String),
    Download(DownloadReport),
    /// From render.
    Browser(crate::browser::Request),
    /// From net, whenever it changes.
    Connection(Connection),
    /// From net.
    Finding(Finding),
    /// From net: a challenge has come from the server that has this SteamID.
    WantTicket(u64),
    /// From net, a few times a second in a replay.
    Playback(crate::replay::Playback),
    /// From the game realm, a few times a second.
    World(Option<World>),
    /// From the game realm.
    LuaError {
        file: String,
        message: String,
    },
    /// From the game realm: an engine function that a script called and that is not implemented.
    MissingApi(String),
    /// From the game realm: a script has a web request.
    WantFetch,
    /// From the game realm: a script's convar.
    CreateConVar {
        name: String,
        default: String,
        help: String,
        flags: Flags,
    },
    /// From the game realm: a script's console command.
    AddCommand {
        name: String,
        help: String,
    },
    /// From the game realm: the frame limit is reached and the last frame is in the ring, or the
    /// session cannot go on (the map is missing, the script failed), with the reason.
    Finished(Result<(), String>),
    /// From render.
    ScreenshotWritten(Result<(), String>),
    /// From the practice server, a few times a second: where its human players are.
    Players(Vec<ServerPlayer>),
    /// From the game realm: what this guest is to run from now on, in a new process; or nothing.
    Guest(GuestId, Option<Guest>),
}

/// What a worker draws or plays through, by name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Device {
    Hardware(String),
    /// A rasteriser on the processor, or a sound driver that plays nothing.
    Software(String),
    /// With the reason.
    Missing(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    Allowed,
    /// By `PlayerBindPress`.
    Refused,
    /// A panel took the key.
    Captured,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Connection {
    /// The handshake or signon is under way, at the stage named.
    Joining(Stage),
    /// Signon is complete.
    Joined { map: String },
    /// Over, for this reason. The worker stays, idle.
    Closed(Failure),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct World {
    pub map: String,
    pub players: u32,
    pub entities: u32,
    /// The player's predicted origin.
    pub position: Vec3,
    /// Pitch, yaw and roll in degrees.
    pub angles: Vec3,
    /// Snapshots that disagreed with the prediction by more than their quantisation.
    pub prediction_errors: u64,
    /// The classes and messages that the level has had, and that are not implemented.
    pub missing_classes: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ServerPlayer {
    pub name: String,
    pub position: Vec3,
}

/// `text`, cut to [`TEXT_LIMIT`] at a character boundary.
pub fn clip(mut text: String) -> String {
    text.truncate(text.floor_char_boundary(TEXT_LIMIT));
    text
}
