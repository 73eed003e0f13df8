//! Messages between the game realm and the mixer.
//!
//! Overflow: while the realm's backlog is not empty it drops what [`ToAudio::is_fleeting`]. The
//! mixer likewise drops its reports of progress and loudness. A keyframe is `Reset`, `Resume` for
//! every ambient sound that was not stopped, the soundscape, and the channels that play files.

use glam::Vec3;
use serde::{Deserialize, Serialize};

/// Servers play their ambient loops on this channel.
pub const CHANNEL_STATIC: u8 = 6;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum ToAudio {
    /// Stop everything, and look for sounds in this map's pakfile too.
    Reset {
        map: Option<String>,
    },
    /// Pitch, yaw and roll are in degrees.
    Listener {
        origin: Vec3,
        angles: Vec3,
    },
    Play(Sound),
    /// Plays it only if it loops: the realm cannot tell whether an ambient sound has ended.
    Resume(Sound),
    Stop(Emitter),
    /// Stops the sounds of an entity that have this name.
    StopNamed(u16, String),
    /// Changes the sound of this entity and name, or plays it if there is none.
    Alter {
        sound: Sound,
        volume: bool,
        pitch: bool,
    },
    /// Where the sounds of an entity now come from.
    Move(u16, Vec3),
    Soundscape(Option<Soundscape>),
    Channel(ChannelId, ChannelOrder),
    /// A Steam voice packet.
    Voice {
        player: u16,
        /// Whether it comes from where the player is, which `Move` tells.
        origin: Option<Vec3>,
        volume: f32,
        packet: Vec<u8>,
    },
}

impl ToAudio {
    /// Whether it is only of the moment.
    pub fn is_fleeting(&self) -> bool {
        match self {
            Self::Play(sound) => !sound.looping && sound.emitter.channel != CHANNEL_STATIC,
            other => matches!(other, Self::Listener { .. } | Self::Voice { .. }),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum FromAudio {
    /// The entities that have a sound in the world, whenever they change.
    Sounding(#[serde(deserialize_with = "crate::spare::read_list")] Vec<u16>),
    Channel(ChannelId, ChannelNews),
    /// How loud a player's last packet was, from 0 to 1.
    Loudness(u16, f32),
    /// Whether the microphone is open.
    Microphone(bool),
    /// A Steam voice packet from the microphone, and its loudness.
    Speech(Vec<u8>, f32),
}

/// The background sounds of a place.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Soundscape {
    pub which: SoundscapeName,
    /// The places to which its rules refer by number.
    pub positions: [Option<Vec3>; 8],
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum SoundscapeName {
    /// A server counts them through the files of the manifest.
    Index(u32),
    Text(String),
}

/// A stream that a script controls: an `IGModAudioChannel`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ChannelId(pub u32);

/// The most channels that a realm can have open.
pub const CHANNEL_LIMIT: usize = 64;
/// How many bytes the realm may send a channel beyond those that it has consumed.
pub const CHANNEL_LEAD: u64 = 16 << 20;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum ChannelOrder {
    /// A mounted file, or with `None` the bytes that `Feed` brings.
    Open(Option<String>),
    Feed(Vec<u8>),
    EndOfFeed,
    Set(ChannelSettings),
    /// In seconds, and with a number that the news from there on repeats.
    Seek(f64, u32),
    Close,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct ChannelSettings {
    pub playing: bool,
    pub looping: bool,
    pub volume: f32,
    /// 1 is the recorded speed.
    pub rate: f32,
    /// From -1 on the left to 1 on the right.
    pub pan: f32,
    /// `None` plays it at the listener.
    pub origin: Option<Vec3>,
    /// The distances between which it fades.
    pub fade: [f32; 2],
    /// Its direction, or zero.
    pub facing: Vec3,
    /// The cone's inner and outer angles in degrees, and the volume outside it.
    pub cone: [f32; 3],
    /// Whether [`Progress`] is to carry the samples played.
    pub sampled: bool,
}

impl Default for ChannelSettings {
    fn default() -> Self {
        Self {
            playing: false,
            looping: false,
            volume: 1.0,
            rate: 1.0,
            pan: 0.0,
            origin: None,
            fade: [200.0, 1e9],
            facing: Vec3::ZERO,
            cone: [360.0, 360.0, 0.0],
            sampled: false,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum ChannelNews {
    /// Again when the length becomes known.
    Opened {
        sample_rate: u32,
        seconds: Option<f64>,
    },
    Progress(Progress),
    /// It has played to its end. The number is that of the last `Seek`.
    Ended(u32),
    Failed(String),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// The number of the last `Seek`.
    pub seeks: u32,
    pub seconds: f64,
    /// Bytes of the feed that have been decoded.
    pub consumed: u64,
    /// Whether it waits for more of them.
    pub stalled: bool,
    /// The peak of each side since the last report.
    pub level: [f32; 2],
    /// Mono.
    pub samples: Vec<i16>,
}

/// A new sound replaces the one on the same entity and channel, except on channels 0 and 6.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Emitter {
    pub entity: u16,
    pub channel: u8,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sound {
    /// A path under `sound/`, or the name of a sound script.
    #[serde(deserialize_with = "crate::spare::read_text")]
    pub name: String,
    pub emitter: Emitter,
    /// `None` plays it at the listener.
    pub origin: Option<Vec3>,
    /// From 0 to 1.
    pub volume: f32,
    /// Source's sound level in decibels: 75 is usual, and 0 is heard everywhere.
    pub level: u16,
    /// 100 is the recorded pitch.
    pub pitch: u8,
    /// Repeats even if the file has no loop point.
    pub looping: bool,
}
