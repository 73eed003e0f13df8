//! Rigid bodies, joints and ragdolls on Jolt, in Source's units. Spins are in radians a second.
//!
//! Jolt trusts its caller, so every number is checked here: a call with one that is not finite, or
//! with a body that is gone, does nothing. The same calls in the same order give the same motion.

#![allow(unsafe_code)]

mod body;
mod joint;
mod jolt;
mod map;
mod model;
mod pose;
mod processor;
mod shape;
mod world;

pub use body::{Body, Layer, Motion, Properties, State};
pub use joint::{Joint, Link};
pub use model::{Hinge, Limb, Model};
pub use pose::Pose;
pub use processor::{Unavailable, start};
pub use shape::Shape;
pub use world::{Hit, Impact, World};
