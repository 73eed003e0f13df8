//! The wire codec of Source's protocol 24, both directions, without sockets.
//!
//! From the bottom up: [`bits`], [`datagram`], [`handshake`] and [`netchannel`] carry
//! [`message`]s; a [`level::Level`] turns those into string tables and entities, whether they
//! come from a server or from a [`demo`]. What differs between games is a [`Dialect`].

pub mod bits;
mod compression;
pub mod datagram;
pub mod demo;
mod dialect;
pub mod dump;
pub mod entity;
mod error;
pub mod game_event;
pub mod gmod;
pub mod handshake;
pub mod level;
pub mod message;
pub mod netchannel;
pub mod player_info;
pub mod query;
pub mod recording;
pub mod send_table;
pub mod sound;
pub mod string_table;
pub mod user_command;
pub mod user_message;
pub mod voice;

pub use dialect::{Dialect, parse_word};
pub use error::{Error, Result};

/// The number that every dialect announces.
pub const VERSION: u32 = 24;

/// A count of the server's simulation steps.
pub type Tick = i32;
/// An entity's place in the server's list. 0 is the world, and players follow it.
pub type EntityIndex = u16;
/// A class's place in the server's class list.
pub type ClassId = u16;
