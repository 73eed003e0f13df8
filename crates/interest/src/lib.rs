//! What is worth drawing and animating. Nothing here needs a GPU, and no query allocates.
//!
//! Every test errs towards the visible: what it rejects cannot be seen, or is smaller than asked.

mod budget;
mod frustum;
mod gauge;
mod occlusion;
mod planes;
#[cfg(test)]
mod tests;
mod tree;
mod volume;
mod walls;

pub use budget::Budget;
pub use frustum::Frustum;
pub use gauge::{Gauge, presence};
pub use occlusion::Occlusion;
pub use tree::{CellId, Region, Tree};
pub use volume::{Sample, Volume, VolumeBuilder};
pub use walls::Wall;
