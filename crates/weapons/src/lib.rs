//! The rules of firing that a server and its predicting client share.

#![forbid(unsafe_code)]

mod firearm;
mod random;

pub use firearm::{Action, Firearm, Gun, Rhythm, Trigger, refill};
pub use random::{Random, scatter};

/// Source's `IN_*` bits that weapons read.
pub const ATTACK: u32 = 1;
pub const USE: u32 = 1 << 5;
pub const ATTACK2: u32 = 1 << 11;
pub const RELOAD: u32 = 1 << 13;

/// How far a bullet flies: the diagonal of the largest map.
pub const RANGE: f32 = 56_756.0;

/// Drawing a weapon keeps its owner busy for its animation's length over this.
pub const DEPLOY_SPEED: f32 = 4.0;
