//! Traces against maps and models, and the player movement built on them.

#![forbid(unsafe_code)]

mod bounds;
pub mod convex;
mod map;
pub mod mask;
pub mod movement;
mod trace;
mod tree;
mod world;

pub use bounds::Bounds;
pub use formats::bsp::{Contents, SurfaceFlags};
pub use map::{SpawnPoint, rotation, spawn_points};
pub use trace::{SURFACE_GAP, Surface, Trace};
pub use world::{Outline, SurfaceId, World, WorldBuilder};
