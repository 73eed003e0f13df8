//! Traces against maps and models, and the player movement built on them.

#![forbid(unsafe_code)]

mod bounds;
pub mod catalog;
pub mod convex;
pub mod group;
mod map;
pub mod mask;
pub mod movement;
mod shape;
mod solids;
mod space;
mod trace;
mod tree;
mod world;

pub use bounds::Bounds;
pub use formats::bsp::{Contents, SurfaceFlags};
pub use map::{SpawnPoint, brush_shapes, is_solid_entity, rotation, spawn_points};
pub use shape::{Convex, Shape};
pub use solids::{Form, Solid, Solids};
pub use space::{Filter, Space};
pub use trace::{SURFACE_GAP, Surface, Trace};
pub use world::{Outline, SurfaceId, World, WorldBuilder};
