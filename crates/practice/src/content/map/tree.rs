//! Divides the map into box-shaped leaves that are solid, water or air.

use collision::convex::Plane;
use collision::{Bounds, Contents};
use formats::bsp::Child;
use glam::Vec3;

use super::brush::{Brush, overlap};

/// No open leaf is wider than this, so that culling and ambient light have something to go by.
const BLOCK: f32 = 1024.0;

pub struct Node {
    pub bounds: Bounds,
    /// Faces along an axis.
    pub plane: Plane,
    /// Front, then back.
    pub children: [Child; 2],
}

pub struct Leaf {
    pub bounds: Bounds,
    pub solid: bool,
    pub water: bool,
}

#[derive(Default)]
pub struct Tree {
    /// The root is first.
    pub nodes: Vec<Node>,
    pub leaves: Vec<Leaf>,
}

impl Tree {
    pub fn new(brushes: &[Brush]) -> Self {
        let structural = brushes.iter().filter(|brush| brush.structural);
        let solids: Vec<&Brush> = structural.collect();
        let all = Bounds::around(solids.iter().flat_map(|it| [it.bounds.min, it.bounds.max]));
        let mut tree = Self::default();
        // By convention leaf 0 is solid and in no node.
        tree.leaf(Bounds::POINT, Contents::SOLID);
        tree.divide(all, &solids);
        tree
    }

    /// Each is a cluster of its own.
    pub fn open_leaves(&self) -> impl Iterator<Item = Bounds> {
        self.leaves
            .iter()
            .filter(|it| !it.solid)
            .map(|it| it.bounds)
    }

    fn leaf(&mut self, bounds: Bounds, contents: Contents) -> Child {
        let [solid, water] = [Contents::SOLID, Contents::WATER].map(|it| contents.contains(it));
        self.leaves.push(Leaf {
            bounds,
            solid,
            water,
        });
        Child::Leaf(self.leaves.len() - 1)
    }

    fn divide(&mut self, bounds: Bounds, solids: &[&Brush]) -> Child {
        let inside = solids
            .iter()
            .copied()
            .filter(|it| overlap(it.bounds, bounds));
        let solids: Vec<&Brush> = inside.collect();
        let fills = |it: &&&Brush| it.bounds.contains(bounds.min) && it.bounds.contains(bounds.max);
        if let Some(brush) = solids.iter().find(fills) {
            return self.leaf(bounds, brush.finish.contents());
        }
        let Some((axis, distance)) = best_cut(bounds, &solids) else {
            return self.leaf(bounds, Contents::empty());
        };
        let (index, normal) = (self.nodes.len(), Vec3::AXES[axis]);
        self.nodes.push(Node {
            bounds,
            plane: Plane { normal, distance },
            children: [Child::Leaf(0); 2],
        });
        let (mut front, mut back) = (bounds, bounds);
        (front.min[axis], back.max[axis]) = (distance, distance);
        self.nodes[index].children = [front, back].map(|half| self.divide(half, &solids));
        Child::Node(index)
    }
}

/// The axis and distance to cut at: the side that covers most of the box's cross-section, but a
/// block boundary if the box is too wide and no side covers all of it.
fn best_cut(bounds: Bounds, solids: &[&Brush]) -> Option<(usize, f32)> {
    let sides = solids.iter().map(|it| it.bounds).flat_map(|solid| {
        let part = (solid.max.min(bounds.max) - solid.min.max(bounds.min)) / bounds.size();
        (0..3).flat_map(move |axis| {
            let cover = part[(axis + 1) % 3] * part[(axis + 2) % 3];
            [solid.min[axis], solid.max[axis]].map(|distance| (axis, distance, cover))
        })
    });
    let blocks = (0..2)
        .filter(|&axis| bounds.size()[axis] > BLOCK)
        .map(|axis| {
            let distance = (bounds.center()[axis] / BLOCK).round() * BLOCK;
            (axis, distance, 1.0 - BLOCK / bounds.size()[axis] * 0.5)
        });
    sides
        .chain(blocks)
        .filter(|&(axis, distance, _)| bounds.min[axis] < distance && distance < bounds.max[axis])
        .max_by(|a, b| a.2.total_cmp(&b.2))
        .map(|(axis, distance, _)| (axis, distance))
}
