//! Works out which leaves see which, among walls that reach from the ground to the sky.
//!
//! Lines are tried between points around the leaves' outlines. Each wall is first shrunk by half the
//! distance between those points, so a leaf that can be seen from anywhere in another is never missed.

use collision::Bounds;
use glam::{Vec2, vec2};
use rayon::prelude::*;

const SPACING: f32 = 128.0;

fn outline(leaf: &Bounds) -> Vec<Vec2> {
    let (min, max) = (leaf.min.truncate(), leaf.max.truncate());
    let corners = [min, vec2(max.x, min.y), max, vec2(min.x, max.y), min];
    let side = |ends: &[Vec2]| {
        let (from, to) = (ends[0], ends[1]);
        let steps = (from.distance(to) / SPACING).ceil();
        (0..steps as u16).map(move |step| from.lerp(to, f32::from(step) / steps))
    };
    corners.windows(2).flat_map(side).collect()
}

fn crosses([min, max]: [Vec2; 2], from: Vec2, to: Vec2) -> bool {
    let (half, middle) = ((to - from) / 2.0, from.midpoint(to) - min.midpoint(max));
    let reach = (max - min) / 2.0;
    middle.abs().cmplt(reach + half.abs()).all()
        && half.perp_dot(middle).abs() < reach.dot(half.perp().abs())
}

/// For each leaf, whether it may see each.
pub fn rows(leaves: &[Bounds], walls: &[Bounds]) -> Vec<Vec<bool>> {
    let shrunk = |it: &Bounds| {
        [
            it.min.truncate() + SPACING / 2.0,
            it.max.truncate() - SPACING / 2.0,
        ]
    };
    let walls: Vec<_> = walls.iter().map(shrunk).collect();
    let outlines: Vec<_> = leaves.iter().map(outline).collect();
    let sees = |near: &[Vec2], far: &[Vec2]| {
        // Most lines end on the wall that stopped the one before.
        let mut last = 0;
        let mut is_clear = |from: Vec2, to: Vec2| {
            let mut order = (last..walls.len()).chain(0..last);
            let stop = order.find(|&it| crosses(walls[it], from, to));
            last = stop.unwrap_or(last);
            stop.is_none()
        };
        (near.iter()).any(|&from| far.iter().any(|&to| is_clear(from, to)))
    };
    let row = |own: usize| Vec::from_iter((0..=own).map(|it| sees(&outlines[own], &outlines[it])));
    let half: Vec<_> = (0..leaves.len()).into_par_iter().map(row).collect();
    let whole =
        |own: usize| Vec::from_iter((0..leaves.len()).map(|it| half[own.max(it)][own.min(it)]));
    (0..leaves.len()).map(whole).collect()
}
