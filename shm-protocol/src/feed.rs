//! Messages between net and the game realm.
//!
//! Overflow: entity state coalesces. Net sends a [`Snapshot`] only while nothing waits in its
//! backlog, and that snapshot holds the newest value of all that changed since the last one sent.
//! Events wait at net, and follow the snapshot of their tick. The realm drops user commands while
//! its backlog is not empty.
//!
//! A keyframe is the `LuaList` and every `LuaFile` that net holds, `Level`, `Classes`, every
//! `StringTable`, the `ConVars` and `Variables`, then a `Snapshot` in which every entity enters, and
//! the events that stand for state. So is the start of each map. What is large comes in parts.

use glam::Vec3;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum FromNet {
    /// Forget all entities, classes and tables. `None` while no server has named a map.
    Level(Option<Level>),
    /// Indexed by class id.
    Classes(Vec<Class>),
    /// New and changed entries of a table, such as `modelprecache` or `soundprecache`.
    StringTable {
        name: String,
        entries: Vec<StringEntry>,
    },
    Snapshot(Snapshot),
    /// What net adds to a [`UserCommand`]'s number on the wire, from which the server derives its
    /// random seed. It changes when a packet leaves without a command.
    Numbering(u32),
    /// In a replay.
    Moment(crate::replay::Moment),
    Event {
        tick: u32,
        event: Event,
    },
    /// New and changed NW variables. NW2 variables are props.
    Variables(Vec<NamedVariable>),
    /// New and changed convars of the server's, by name.
    ConVars(Vec<(String, String)>),
    /// Replaces the list, and is to be answered with [`ToNet::LacksLua`]. It is apart from `Level`,
    /// which waits for the map.
    LuaList(LuaList),
    /// The source of a listed file, which its hash tells.
    LuaFile(Vec<u8>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum ToNet {
    /// One tick of input.
    Move(UserCommand),
    /// A console command for the server.
    Command(String),
    /// A Steam voice packet, in which net puts the player's SteamID.
    Voice(Vec<u8>),
    /// A message of the net library, beginning with the index of its name.
    Net { data: Bits, reliable: bool },
    /// The indices of the files that are neither cached nor installed.
    LacksLua { list: LuaListId, indices: Vec<u16> },
    /// While an entity does nothing but move, it is enough to hear of it every [`SLOW_SECONDS`]. That
    /// lapses after [`SLOW_LEASE_SECONDS`], so the two sides cannot disagree for long.
    Slow { index: u16, is_slow: bool },
}

/// Less than the usual `cl_interp`, so that there is always a next place to glide to.
pub const SLOW_SECONDS: f32 = 0.091;
pub const SLOW_LEASE_SECONDS: f32 = 2.0;

/// The longest message of the net library, with its name's index.
pub const NET_MESSAGE_BYTES: usize = (64 << 10) - 1;

/// A body that need not be whole bytes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bits {
    pub bytes: Vec<u8>,
    pub length: u32,
}

/// The level's id, and the revision of its list.
pub type LuaListId = (u64, u64);

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LuaList {
    pub id: LuaListId,
    /// The folders that are the top of the Lua tree, the first winning.
    pub roots: Vec<String>,
    pub files: Vec<ListedLua>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ListedLua {
    pub index: u16,
    /// From the server's game folder: `addons/ulib/lua/autorun/ulib_init.lua`.
    pub path: String,
    /// SHA-256 of the source followed by a zero byte.
    pub hash: [u8; 32],
}

/// The value of an NW or NW2 variable.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Variable {
    Float(f32),
    Int(i32),
    Bool(bool),
    Vector(Vec3),
    Angle(Vec3),
    /// An index and a serial number, or no entity.
    Entity(Option<(u16, u16)>),
    Text(Vec<u8>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NamedVariable {
    /// The entity's index. The world has the global variables.
    pub index: u16,
    pub serial: u16,
    pub name: String,
    /// `None` removes it.
    pub value: Option<Variable>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Level {
    /// Differs for each connection and each map, and is the same in every keyframe of one.
    pub id: u64,
    pub map: String,
    pub sky: String,
    pub host_name: String,
    pub gamemode: String,
    pub tick_interval: f32,
    pub max_players: u16,
    /// The entity index of this client's player.
    pub player: u16,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Class {
    /// `CGMOD_Player`.
    pub name: String,
    /// The flattened props, in wire order.
    pub props: Vec<PropName>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PropName {
    /// The send table that declares the prop: `DT_BaseEntity`.
    pub table: String,
    /// `m_vecOrigin`.
    pub name: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StringEntry {
    pub index: u16,
    pub text: String,
    pub data: Vec<u8>,
}

/// For a string table of models, what turns an entry into the low 16 bits of its `m_nModelIndex`.
///
/// A dynamic model's index is below -1. The odd ones are a client's own, and no table names them.
pub fn model_indices(table: &str) -> Option<fn(u16) -> u16> {
    match table {
        "modelprecache" => Some(|entry| entry),
        "DynamicModels" => Some(|entry| (-2 - 2 * i32::from(entry)) as u16),
        _ => None,
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub tick: u32,
    /// The number of the last [`UserCommand`] that the server had run. `None` if it has run none
    /// of those that came over this link.
    pub last_command: Option<u32>,
    #[serde(deserialize_with = "crate::spare::read_list")]
    pub changes: Vec<EntityChange>,
}

/// Props by their index in [`Class::props`].
pub type Props = Vec<(u16, Value)>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum EntityChange {
    /// Comes into view with its whole state; a prop that is not listed is zero. Replaces any
    /// entity at that index.
    Enter {
        index: u16,
        class: u16,
        serial: u16,
        props: Props,
    },
    Update {
        index: u16,
        #[serde(deserialize_with = "crate::spare::read_list")]
        props: Props,
    },
    /// Goes out of view, and stays as a dormant entity.
    Leave {
        index: u16,
    },
    Delete {
        index: u16,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Value {
    One(Scalar),
    /// Arrays do not nest, so decoding cannot be made to recurse.
    Array(Vec<Scalar>),
    /// The NW2 variables that changed, by their index in `networkvars`. `None` removes one.
    Variables(Vec<(u16, Option<Variable>)>),
}

/// Floats may be NaN or infinite: they are the server's word.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Scalar {
    Int(i64),
    Float(f32),
    Vector(Vec3),
    /// The raw words of a two-component vector, which may be the halves of an `f64`.
    VectorXY([u32; 2]),
    Text(Vec<u8>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Event {
    /// The server turns the player's view: pitch, yaw and roll in degrees.
    FixAngle {
        angles: Vec3,
        relative: bool,
    },
    Sound(ServerSound),
    /// A line for the chat box.
    Chat(String),
    /// Who is in a player's entity; `None` when they leave. Part of a keyframe too.
    Player {
        index: u16,
        info: Option<PlayerInfo>,
    },
    /// The entity that the player sees through. Part of a keyframe too.
    View(u16),
    /// Part of a keyframe too.
    Paused(bool),
    /// A decal that the map or the server placed. Part of a keyframe too.
    Decal {
        position: Vec3,
        /// An index in `decalprecache`.
        texture: u16,
        entity: u16,
    },
    /// An effect such as an explosion. A prop that is not listed is zero.
    TempEntity {
        class: u16,
        /// In seconds.
        delay: f32,
        props: Props,
    },
    /// A game event, such as `player_hurt`.
    Game {
        name: String,
        fields: Vec<(String, Variable)>,
    },
    /// A message of the net library, beginning with the index of its name.
    Net(Bits),
    /// Any user message but `NetworkedVar`. One that the dialect does not name has its number.
    UserMessage {
        name: String,
        data: Bits,
    },
    EntityMessage {
        index: u16,
        class: u16,
        data: Bits,
    },
    /// Source that the server wants run.
    RunLua(Vec<u8>),
    /// A Lua file that was edited on the server, by its path in the [`LuaList`].
    LuaRefreshed {
        path: String,
        source: Vec<u8>,
    },
    /// A Steam voice packet from the player with this entity index.
    Voice {
        player: u16,
        /// Whether it comes from where the player is.
        positional: bool,
        data: Vec<u8>,
    },
    /// An index in `soundprecache`: it is about to be played.
    Prefetch(u16),
    /// Where automatic aim points, relative to the view.
    CrosshairAngle(Vec3),
    /// Binary KeyValues: a plug-in's menu of the type given, or else a command.
    KeyValues {
        menu: Option<u16>,
        data: Vec<u8>,
    },
}

impl Event {
    /// Whether it is only of the moment, and may be dropped when its reader is behind.
    pub fn is_fleeting(&self) -> bool {
        matches!(
            self,
            Self::Sound(_) | Self::TempEntity { .. } | Self::Voice { .. } | Self::Prefetch(_)
        )
    }

    /// Roughly the memory that it takes.
    pub fn size(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Net(data)
                | Self::UserMessage { data, .. }
                | Self::EntityMessage { data, .. } => data.bytes.len(),
                Self::RunLua(data) | Self::Voice { data, .. } | Self::KeyValues { data, .. } => {
                    data.len()
                }
                Self::LuaRefreshed { path, source } => path.len() + source.len(),
                Self::Chat(text) => text.len(),
                Self::TempEntity { props, .. } => props.iter().map(|(_, value)| value.size()).sum(),
                Self::Game { name, fields } => {
                    let sizes = fields.iter().map(|(key, value)| key.len() + value.size());
                    name.len() + sizes.sum::<usize>()
                }
                _ => 0,
            }
    }
}

/// Roughly the memory that a value takes, and more than it takes in a message.
impl Value {
    pub fn size(&self) -> usize {
        let size = |scalar: &Scalar| match scalar {
            Scalar::Text(text) => SMALL_VALUE_BYTES + text.len(),
            _ => SMALL_VALUE_BYTES,
        };
        match self {
            Self::One(scalar) => size(scalar),
            Self::Array(scalars) => scalars.iter().map(size).sum(),
            Self::Variables(changes) => (changes.iter())
                .map(|(_, value)| value.as_ref().map_or(SMALL_VALUE_BYTES, Variable::size))
                .sum(),
        }
    }
}

impl Variable {
    pub fn size(&self) -> usize {
        match self {
            Self::Text(text) => SMALL_VALUE_BYTES + text.len(),
            _ => SMALL_VALUE_BYTES,
        }
    }
}

const SMALL_VALUE_BYTES: usize = 16;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PlayerInfo {
    pub name: String,
    pub user_id: i32,
    pub is_bot: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ServerSound {
    /// An index in `soundprecache`.
    pub sound: u16,
    pub entity: u16,
    pub channel: u8,
    pub origin: Vec3,
    pub volume: f32,
    pub level: u16,
    pub pitch: u8,
    pub stop: bool,
    /// Whether it only gives a new volume or pitch to the same sound, if that is playing.
    pub new_volume: bool,
    pub new_pitch: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct UserCommand {
    /// Rises by one with each command of a realm. Net renumbers commands for the wire.
    pub number: u32,
    pub tick: u32,
    pub angles: Vec3,
    /// Forward, right and up. A held key gives ±10,000.
    pub movement: Vec3,
    /// Source's `IN_*` bits.
    pub buttons: u32,
    pub impulse: u8,
    /// The entity index of the weapon to switch to, or 0.
    pub weapon: u16,
    pub mouse: [i16; 2],
    /// Notches, away from the player.
    pub wheel: i8,
    /// The direction through the cursor, while its clicks go to the world.
    pub world_click: Option<Vec3>,
    pub is_typing: bool,
    /// Codes of held keys, zero-padded.
    pub keys: [u8; 5],
}
