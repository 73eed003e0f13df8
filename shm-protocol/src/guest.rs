//! Guests: the realms besides the game's, and what passes between each and the game realm.
//!
//! Overflow: the game realm writes only to a guest that has taken all it was sent, so glances
//! coalesce. The feed waits in a bounded queue, beyond which a keyframe replaces it. A guest is read
//! once a frame, and what is over its allowance waits.
//!
//! A keyframe is every `Script`, then net's own keyframe without the Lua files, then a `Glance`.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::feed::{Bits, FromNet};
use crate::input::{Input, Request};
use crate::scene::Camera;

/// The game realm chooses a free one for each guest that it asks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "u8")]
pub struct GuestId(u8);

impl GuestId {
    pub const LIMIT: usize = 32;

    pub fn all() -> impl Iterator<Item = Self> + Clone {
        (0..Self::LIMIT as u8).map(Self)
    }

    pub fn number(self) -> u8 {
        self.0
    }

    /// In the process list. The console knows it by [`Guest::name`].
    pub fn name(self) -> &'static str {
        #[rustfmt::skip]
        const NAMES: [&str; GuestId::LIMIT] = [
            "lua:0", "lua:1", "lua:2", "lua:3", "lua:4", "lua:5", "lua:6", "lua:7",
            "lua:8", "lua:9", "lua:10", "lua:11", "lua:12", "lua:13", "lua:14", "lua:15",
            "lua:16", "lua:17", "lua:18", "lua:19", "lua:20", "lua:21", "lua:22", "lua:23",
            "lua:24", "lua:25", "lua:26", "lua:27", "lua:28", "lua:29", "lua:30", "lua:31",
        ];
        NAMES[usize::from(self.0)]
    }
}

impl TryFrom<u8> for GuestId {
    type Error = &'static str;

    fn try_from(number: u8) -> Result<Self, Self::Error> {
        let is_known = usize::from(number) < Self::LIMIT;
        is_known.then_some(Self(number)).ok_or("no such guest")
    }
}

/// What runs in a guest.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Guest {
    /// One that the player chose to isolate, by its name.
    Addon(String),
    /// All of one player's chips.
    Chips {
        owner: String,
        /// What names the owner from one game to the next: a SteamID.
        key: String,
        /// The starts of the paths, in the merged Lua tree, of the scripts that run chips.
        hosts: Vec<String>,
    },
}

impl Guest {
    /// One word.
    pub fn name(&self) -> String {
        match self {
            Self::Addon(name) => format!("lua:addon:{}", plain(name)),
            Self::Chips { owner, .. } => format!("lua:chips:{}", plain(owner)),
        }
    }
}

/// A short word that can be typed, printed and used as a file's name.
pub fn plain(text: &str) -> String {
    let letter = |it: char| match it.is_ascii_alphanumeric() || it == '-' {
        true => it.to_ascii_lowercase(),
        false => '_',
    };
    text.chars().take(40).map(letter).collect()
}

/// The far end of one of a guest's links.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Leg {
    Game,
    Render,
    Audio,
    Fetch,
}

impl Leg {
    pub const ALL: [Self; 4] = [Self::Game, Self::Render, Self::Audio, Self::Fetch];
}

/// The places in the game's frame where guests draw. A guest's frame has a view for each, in order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Layer {
    /// Only for render targets.
    Offscreen,
    Opaque,
    Translucent,
    /// Over the finished world.
    Effects,
    Hud,
    Panels,
}

impl Layer {
    pub const ALL: [Self; 6] = [
        Self::Offscreen,
        Self::Opaque,
        Self::Translucent,
        Self::Effects,
        Self::Hud,
        Self::Panels,
    ];
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum ToGuest {
    /// One of the server's Lua files, by its path in the tree.
    Script {
        path: String,
        addon: Option<String>,
        source: Vec<u8>,
    },
    Feed(FromNet),
    Input(Input),
    /// From the engine's Lua to itself.
    Message(Vec<u8>),
    /// The guest answers with a frame.
    Glance(Glance),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum FromGuest {
    Net {
        data: Bits,
        reliable: bool,
    },
    /// A console command, name first.
    Command(Vec<String>),
    Desktop(Request),
    Message(Vec<u8>),
}

/// What only the game realm knows of a frame: its time, its camera and the predicted player.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Glance {
    pub time: f64,
    pub camera: Camera,
    /// The handle of the entity that the camera is in.
    pub inside: Option<u32>,
    pub origin: Vec3,
    pub velocity: Vec3,
    pub angles: Vec3,
    pub buttons: u32,
    pub on_ground: bool,
    pub ducked: bool,
}
