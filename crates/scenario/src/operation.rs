//! What can happen in a scenario's timeline.

use std::collections::BTreeMap;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::fields::Fields;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Step {
    /// `None` is before the first signon.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tick: Option<u32>,
    /// `None` is the first participant, or everyone for a fault of the network.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub who: Option<String>,
    #[serde(flatten)]
    pub operation: Operation,
}

/// Declares each operation once: its name, its fields and the defaults of those that have one.
macro_rules! operations {
    (@read $fields:ident $field:ident) => { $fields.need(stringify!($field)) };
    (@read $fields:ident $field:ident $default:expr) => { $fields.or(stringify!($field), $default) };
    ($($variant:ident $name:literal { $($field:ident: $type:ty $(= $default:expr)?),* })*) => {
        #[derive(Debug, Clone, PartialEq, Serialize)]
        #[serde(tag = "op")]
        pub enum Operation {
            $(#[serde(rename = $name)] $variant { $($field: $type),* },)*
        }

        impl Operation {
            const NAMES: &[&str] = &[$($name),*];

            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$variant { .. } => $name,)*
                }
            }

            fn read(name: &str, fields: &mut Fields) -> Option<Self> {
                Some(match name {
                    $($name => Self::$variant {
                        $($field: operations!(@read fields $field $($default)?)),*
                    },)*
                    _ => return None,
                })
            }
        }
    };
}

operations! {
    Join "join" {}
    Leave "leave" {}
    KeyDown "key_down" { key: String, bound_to: Option<String> = None }
    KeyUp "key_up" { key: String }
    Aim "aim" { pitch: f32, yaw: f32, roll: f32 = 0.0, hold: bool = false }
    Mouse "mouse" { dx: f32 = 0.0, dy: f32 = 0.0 }
    Cursor "cursor" { x: f32, y: f32 }
    Click "click" { key: String = "mouse1".into() }
    Wheel "wheel" { notches: i8 }
    Type "type" { text: String }
    Chat "chat" { text: String }
    Console "console" { line: String, may_fail: bool = false }
    Script "script" { code: Option<String> = None, file: Option<String> = None, hostile: bool = false }
    Expect "expect" {
        position: Option<Vec3> = None, health: Option<u32> = None, bots: Option<Vec<Vec3>> = None,
        tolerance: f32 = 0.01
    }
    Received "received" {
        userinfo: BTreeMap<String, String> = BTreeMap::new(), commands: Vec<String> = Vec::new(),
        keys: Vec<String> = Vec::new(), buttons: Vec<String> = Vec::new(), wheel: Option<i32> = None,
        world_click: Option<Click> = None, typing: bool = false, absent: bool = false
    }
    Pace "pace" { line: String, after: u32 }

    Spawn "spawn" { id: String, model: String, at: Option<Vec3> = None, angles: Vec3 = Vec3::ZERO }
    Remove "remove" { id: String }
    Set "set" { id: String, prop: String, value: Value }
    Push "push" { velocity: Vec3 }
    Hurt "hurt" { amount: u32 }
    ChangeMap "change_map" { map: String }

    Loss "loss" { percent: f32, way: Way = Way::Both }
    Delay "delay" { ms: u16, jitter_ms: u16 = 0, way: Way = Way::Both }
    Reorder "reorder" { percent: f32, way: Way = Way::Both }
    Corrupt "corrupt" { what: Damage = Damage::Datagram }
    Kill "kill" { worker: String }
    Hang "hang" { worker: String }
}

/// A click on the world.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Click {
    /// Written `true`.
    Anywhere(bool),
    Towards(Vec3),
}

impl Click {
    pub fn direction(self) -> Option<Vec3> {
        match self {
            Self::Anywhere(_) => None,
            Self::Towards(direction) => Some(direction.normalize_or_zero()),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Way {
    ToServer,
    ToClient,
    Both,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Damage {
    /// Bits of the server's next datagram, so that its checksum fails.
    Datagram,
    /// The next snapshot, in a packet that is otherwise sound.
    Snapshot,
    /// Net's next frame to the game realm.
    Ring,
}

impl Operation {
    /// Whether it changes the network between a client and the server.
    pub fn is_weather(&self) -> bool {
        matches!(
            self,
            Self::Loss { .. } | Self::Delay { .. } | Self::Reorder { .. }
        )
    }

    /// Whether it only looks at the server, once its tick is over.
    pub fn is_a_check(&self) -> bool {
        matches!(self, Self::Expect { .. } | Self::Received { .. })
    }

    /// Whether it needs its participant to be in the game.
    pub fn needs_a_client(&self) -> bool {
        use Operation::{ChangeMap, Join, Remove, Set, Spawn};
        let is_elsewhere = matches!(
            self,
            Join {} | Spawn { .. } | Remove { .. } | Set { .. } | ChangeMap { .. }
        );
        !is_elsewhere && !self.is_weather()
    }
}

impl Step {
    /// For the first participant.
    pub fn at(tick: Option<u32>, operation: Operation) -> Self {
        Self {
            tick,
            who: None,
            operation,
        }
    }

    pub(crate) fn read(index: usize, value: Value, problems: &mut Vec<String>) -> Option<Self> {
        let Value::Object(object) = value else {
            problems.push(format!("timeline[{index}]: {value} is not an object"));
            return None;
        };
        let has_name = object.get("op").is_some_and(Value::is_string);
        let mut fields = Fields::new(format!("timeline[{index}]."), object, problems);
        let (tick, who) = (fields.or("tick", None), fields.or("who", None));
        let name: String = fields.need("op");
        let Some(operation) = Operation::read(&name, &mut fields) else {
            if has_name {
                let known = Operation::NAMES.join(", ");
                fields.complain("op", &format!("there is no \"{name}\"; there are {known}"));
            }
            return None;
        };
        (fields.finish().is_empty()).then_some(Self {
            tick,
            who,
            operation,
        })
    }
}

/// The value of a `set`: a number or a list of them, where `"nan"` and `"inf"` count as numbers.
pub fn numbers(value: &Value) -> Option<Vec<f64>> {
    let number = |value: &Value| value.as_f64().or_else(|| value.as_str()?.parse().ok());
    let list = value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice);
    list.iter().map(number).collect()
}
