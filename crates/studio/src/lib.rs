//! Poses from models: sequences, blends, IK and flexes.
//!
//! A [`Model`] is a file with its include models merged in, and never changes. An [`Animator`] is
//! one thing that wears it: what it plays, and the bones that result.

#![forbid(unsafe_code)]

mod animator;
mod clip;
mod flex;
mod hitboxes;
mod ik;
mod importance;
mod jiggle;
mod joint;
mod lanes;
mod mixer;
mod model;
mod models;
mod playback;
mod procedural;
mod sequence;
mod skeleton;
mod source;

pub use animator::{Animator, Manipulation};
pub use flex::{Face, FlexController};
pub use hitboxes::{Hitbox, HitboxHit, HitboxSet};
pub use ik::Ground;
pub use importance::{Rate, Viewer, pose_all};
pub use model::{Attachment, BodyPart, Bone, Model};
pub use models::Models;
pub use playback::{LAYERS, Layer};
pub use sequence::{Event, Parameter, Sequence};
pub use vfs::Error;
