//! The client's simulation: from snapshots and input to a scene.
//!
//! It knows no processes and no real time. Its owner hands a [`Game`] messages and the time, and
//! carries off the [`Outbox`] and the [`Scene`]'s changes. Scripts are called through [`Scripts`].

#![forbid(unsafe_code)]

mod animation;
mod attention;
mod audit;
mod binds;
mod camera;
mod commands;
mod controls;
mod desktop;
mod effects;
pub mod entities;
mod environment;
mod footsteps;
mod frame;
mod game;
mod guest;
mod hud;
mod level;
mod map;
mod moving;
mod networked;
mod offline;
mod online;
mod own_player;
mod physics;
mod prediction;
mod preloading;
mod queries;
mod replay;
mod scene;
mod scripts;
mod server_lua;
mod sounds;
mod spectating;
#[cfg(test)]
mod tests;
mod timeline;
mod viewer;
mod weapons;
mod web;

pub use animation::{AnimationCue, AnimationEvent};
mod traces;

pub use self::weapons::{WeaponCue, Weapons};
pub use camera::Viewpoint;
pub use desktop::Desktop;
pub use effects::{ControlPoint, EffectData, Effects, Fleeting, Mote, MoteId, System};
pub use entities::EntityHandle;
pub use frame::{PASSES, Stage};
pub use game::{Game, Outbox};
pub use hud::{Display, Fade, Notice, Shake};
pub use map::{Map, MapError};
pub use moving::{Exchange, MoveData, MovementCue};
pub use networked::{Networked, StringTable, Variables};
pub use own_player::hulls;
pub use physics::{Build, Collision, Gib, Physics};
pub use prediction::Predicted;
pub use queries::EntityState;
pub use scene::{Lens, Scene, Sight};
pub use scripts::{Cue, Scripts};
pub use server_lua::ServerLua;
pub use sounds::{Channel, ChannelState, Sounds};
pub use studio::Models;
pub use traces::{Hit, Sweep};
pub use viewer::Viewer;
pub use web::{Response, Web};
