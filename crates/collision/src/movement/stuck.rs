//! Freeing a player whom rounding, a teleport or the end of noclip left inside something.

use glam::Vec3;

use super::Mover;
use crate::{Bounds, SURFACE_GAP, Space, World, mask};

/// The first few undo rounding and quantisation; the last lifts a hull out of a floor.
const DISTANCES: [f32; 9] = [SURFACE_GAP, 0.125, 0.5, 1.0, 2.0, 4.0, 8.0, 18.0, 40.0];

/// `origin` if a player's hull fits there, or else the nearest place within 40 units on each axis
/// where it does, preferring up.
pub fn nearest_free_spot(world: &World, origin: Vec3, hull: Bounds) -> Option<Vec3> {
    nearest_free_spot_in(world.into(), origin, hull)
}

/// The same among entities.
pub fn nearest_free_spot_in(space: Space<'_>, origin: Vec3, hull: Bounds) -> Option<Vec3> {
    const SIGNS: [f32; 3] = [0.0, 1.0, -1.0];
    let direction = |n: usize| Vec3::new(SIGNS[n / 9], SIGNS[n / 3 % 3], SIGNS[n % 3]);
    let nearby = DISTANCES
        .iter()
        .flat_map(|&distance| (1..27).map(move |n| origin + direction(n) * distance));
    std::iter::once(origin)
        .chain(nearby)
        .find(|&spot| space.fits(spot, hull, mask::PLAYER_SOLID))
}

impl Mover<'_> {
    /// Returns whether the player is now free.
    pub(super) fn get_unstuck(&mut self) -> bool {
        let (origin, hull) = (self.player.origin, self.hull());
        let free = nearest_free_spot_in(self.space, origin, hull);
        self.player.origin = free.unwrap_or(origin);
        free.is_some()
    }
}
