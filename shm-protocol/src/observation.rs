//! What the scenario runner and the recorder ask of workers, and what workers show them.
//!
//! Under the runner each worker has a pipe, its *tap*, on which it writes [`Observation`]s as they
//! happen: a little-endian `u32` length, then the message.

use std::time::Duration;

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use tier::keys::Key;

use crate::control::Verdict;
use crate::feed::{EntityChange, UserCommand};
use crate::link::Route;

/// Who watches a worker.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Scrutiny {
    #[default]
    None,
    /// The broker writes down what the player does.
    Recording,
    /// The runner, in real time.
    Free,
    /// The runner, on a virtual clock that stood at this time when the worker started.
    Lockstep(Duration),
}

impl Scrutiny {
    pub fn has_tap(self) -> bool {
        matches!(self, Self::Free | Self::Lockstep(_))
    }
}

/// From the runner or the recorder, through the broker.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Probe {
    /// Make one pass of the main loop at this virtual time, then report `Stepped`.
    Step(Duration),
    /// Report `Stepped`, and never make progress again.
    Hang,
    /// Put a byte too many in the next ring frame.
    StrayByte,
    /// To render: as if it came from the window.
    Input(Stimulus),
    /// To render: in lockstep, draw the newest frame. Others are not drawn.
    Draw,
    /// To the game realm: point the view, and with `hold` keep it there until the next of these.
    Aim { angles: Vec3, hold: bool },
    /// To the game realm or the practice server: answer with a [`Deed`] that says when this came.
    Mark,
    /// To the game realm: keep the commands that follow until the next [`Self::Mark`], and run them then.
    Gather,
    /// To the practice server.
    Direct(Direction),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Stimulus {
    Key(Key, bool),
    /// Counts to the right and down.
    Mouse(Vec2),
    /// Notches, away from the player.
    Wheel(i32),
    Text(String),
    /// Pixels from the top left.
    Cursor(Vec2),
}

/// The UDP port from which the practice server hears a client.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Port(pub u16);

/// What a scenario has the practice server do. Things go by the scenario's names for them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Direction {
    /// Bots and props stand still.
    Hold,
    /// They move again, having moved for this many ticks already; or, if negative, that much later.
    Release(i32),
    Spawn {
        id: String,
        model: String,
        /// `None` is in front of the first spawn point.
        at: Option<Vec3>,
        angles: Vec3,
    },
    Remove(String),
    Set {
        id: String,
        prop: String,
        value: Vec<f64>,
    },
    ChangeMap(String),
    Push(Port, Vec3),
    Hurt(Port, u32),
    /// Damages the client's next snapshot.
    Garble(Port),
    /// The next time that the client sends this line, it waits until so many user commands have run.
    Pace(Port, String, u32),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Observation {
    /// A frame as it came out of a ring, before it was decoded.
    Frame(Route, Vec<u8>),
    /// From net or the practice server: a datagram, message or snapshot could not be read.
    Undecodable(String),
    /// From the game realm, after each pass of its loop.
    Realm(Audit),
    /// From Lua, after an audit: what a script gets for the player's health.
    Health(Option<f64>),
    /// From Lua, likewise: the rounds in the active weapon's clip, and those in reserve for it.
    Ammo(Option<[f64; 2]>),
    /// From Lua: a line that reached the chat hooks.
    Chat(String),
    /// From the game realm: the code of a `lua_run_cl` has run.
    Ran,
    /// From render: whether the stimulus that it has just taken was kept from the game.
    Stimulus(Stimulus, bool),
    /// From the practice server: the classes that it can make entities of.
    Classes(Vec<String>),
    /// From the practice server: how what it shows a client changed, before any quantisation.
    Truth {
        port: Port,
        tick: u32,
        changes: Vec<EntityChange>,
    },
    /// From the practice server, after each pass of its loop.
    Stage(Stage),
    /// From the practice server: why a direction could not be followed.
    Refused(String),
    /// From the practice server.
    Received(Port, Receipt),
}

/// What a client sent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Receipt {
    /// A convar's name and value.
    UserInfo(String, String),
    Line(String),
    Move(UserCommand),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Audit {
    pub in_world: bool,
    pub snapshot_tick: u32,
    pub commands_made: u32,
    /// Predicted.
    pub position: Vec3,
    pub angles: Vec3,
    /// The `IN_*` bits that the console held at any time since the last audit.
    pub console_buttons: u32,
    /// Those that scripts or the weapon selection changed in a command, in the same time.
    pub altered_buttons: u32,
    /// The presses since the last audit that were not allowed.
    pub withheld_keys: Vec<(Key, Verdict)>,
    /// The entities that have no instance, and why.
    pub culled: Vec<(u16, Cull)>,
    /// Those since the last audit.
    pub corrections: Vec<Correction>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cull {
    /// The renderer draws the map by itself.
    World,
    /// The camera is inside it.
    OwnPlayer,
    Hidden,
    Dormant,
    /// Parents are not followed.
    Parented,
    NoModel,
    /// Its model is a sprite or the like, which is no instance.
    NotAMesh,
}

/// The outcome of one user command, as predicted and as the server had it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Correction {
    pub command: u32,
    /// The last of the later commands that were run again.
    pub replayed_to: u32,
    pub position: [Vec3; 2],
    pub velocity: [Vec3; 2],
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Stage {
    pub map: String,
    /// Rises with each change of map.
    pub spawn_count: i32,
    /// The ticks for which bots and props have moved.
    pub age: u32,
    pub seats: Vec<Seat>,
    pub bots: Vec<Vec3>,
}

/// A person's player on the practice server.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Seat {
    pub port: Port,
    pub entity: u16,
    pub position: Vec3,
    pub health: u32,
    pub commands_run: u32,
}

/// Part of a recording. It is reported with the number of user commands that came before it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Deed {
    Key(Key, bool),
    ReleaseAll,
    /// The angles of the next user command.
    Aim(Vec3),
    /// The game realm's answer to [`Probe::Mark`].
    Mark,
    /// The practice server ran the player's console line.
    ServerLine(String),
    /// The practice server's answer to [`Probe::Mark`].
    Stage(Stage),
}
