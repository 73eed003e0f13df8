//! A bounding volume hierarchy that finds the shapes near a sweep, nearest first.

use glam::Vec3A;

use crate::trace::Sweep;
use crate::{Bounds, Contents};

/// Boxes are grown by more than the surface gap plus rounding, so that none hides a contact.
const MARGIN: f32 = 0.125;
/// Past this depth, splits halve the count, which bounds the depth whatever the map holds.
const FREE_DEPTH: usize = 24;
const MAX_DEPTH: usize = FREE_DEPTH + u32::BITS as usize;
const BINS: usize = 12;

/// A shape to be placed in the tree.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Item {
    pub bounds: Bounds,
    pub contents: Contents,
    pub shape: u32,
}

#[derive(Debug, Clone, Copy)]
enum Below {
    Shape(u32),
    /// The first child is the next node; this is the second.
    Children(u32),
}

#[derive(Debug)]
struct Node {
    extent: Extent,
    contents: Contents,
    below: Below,
}

#[derive(Debug, Default)]
pub(crate) struct Tree {
    nodes: Vec<Node>,
}

/// A sweep, made ready to be tested against boxes.
pub(crate) struct Path {
    inverse: Vec3A,
    front: Vec3A,
    back: Vec3A,
}

impl Path {
    #[inline]
    pub fn new(sweep: &Sweep) -> Self {
        let delta = sweep.end - sweep.start;
        let still = delta.abs().cmplt(Vec3A::splat(1e-20));
        let reach = sweep.half_size + MARGIN;
        Self {
            inverse: Vec3A::select(still, Vec3A::splat(1e20), delta.recip()),
            front: sweep.start + reach,
            back: sweep.start - reach,
        }
    }

    /// The part of the way after which the sweep touches a box, if it does.
    #[inline]
    pub fn enters(&self, min: Vec3A, max: Vec3A) -> Option<f32> {
        let low = (min - self.front) * self.inverse;
        let high = (max - self.back) * self.inverse;
        let enter = low.min(high).max_element().max(0.0);
        (enter <= low.max(high).min_element()).then_some(enter)
    }
}

impl Tree {
    pub const EMPTY: Self = Self { nodes: Vec::new() };

    pub fn new(mut items: Vec<Item>) -> Self {
        let nodes = Vec::with_capacity(items.len() * 2);
        let mut tree = Self { nodes };
        if !items.is_empty() {
            tree.add(&mut items, 0);
        }
        tree
    }

    fn add(&mut self, items: &mut [Item], depth: usize) {
        let index = self.nodes.len();
        self.nodes.push(Node {
            extent: items.iter().fold(Extent::EMPTY, Extent::with_item),
            contents: items.iter().map(|item| item.contents).collect(),
            below: Below::Shape(items[0].shape),
        });
        if items.len() > 1 {
            let count = split(items, depth);
            let (first, second) = items.split_at_mut(count);
            self.add(first, depth + 1);
            self.nodes[index].below = Below::Children(self.nodes.len() as u32);
            self.add(second, depth + 1);
        }
    }

    /// Calls `meet` with each shape in `mask` that the sweep may touch. `meet` returns how much of
    /// the sweep is still clear, and shapes beyond that are passed over.
    #[inline]
    pub fn visit(&self, sweep: &Sweep, mask: Contents, mut meet: impl FnMut(usize) -> f32) {
        let path = Path::new(sweep);
        let arrival = |index: usize| {
            let node = self.nodes.get(index)?;
            let enter = path.enters(node.extent.min, node.extent.max)?;
            (node.contents.intersects(mask)).then_some((index as u32, enter))
        };

        let mut clear = 1.0;
        let mut waiting = [(0, 0.0); MAX_DEPTH];
        let mut count = 0;
        let mut next = arrival(0);
        loop {
            let Some((index, _)) = next.filter(|&(_, enter)| enter <= clear) else {
                if count == 0 {
                    return;
                }
                count -= 1;
                next = Some(waiting[count]);
                continue;
            };
            next = match self.nodes[index as usize].below {
                Below::Shape(shape) => {
                    clear = meet(shape as usize);
                    None
                }
                Below::Children(second) => {
                    match (arrival(index as usize + 1), arrival(second as usize)) {
                        (Some(a), Some(b)) => {
                            let (near, far) = if a.1 <= b.1 { (a, b) } else { (b, a) };
                            waiting[count] = far;
                            count += 1;
                            Some(near)
                        }
                        (a, b) => a.or(b),
                    }
                }
            };
        }
    }
}

/// Orders the items along their longest spread and returns where to divide them.
fn split(items: &mut [Item], depth: usize) -> usize {
    let spread = Bounds::around(items.iter().map(|item| item.bounds.center()));
    let axis = spread.size().max_position();
    let place = |item: &Item| item.bounds.center()[axis];
    let scale = BINS as f32 / spread.size()[axis];
    let bin = |item: &Item| (((place(item) - spread.min[axis]) * scale) as usize).min(BINS - 1);
    let cheapest = (depth < FREE_DEPTH && items.len() > 2).then(|| cheapest_split(items, bin));
    let count = cheapest.flatten().unwrap_or(items.len() / 2);
    items.select_nth_unstable_by(count, |a, b| place(a).total_cmp(&place(b)));
    count
}

/// How many items go first so that a sweep is least likely to meet many: the surface area heuristic.
fn cheapest_split(items: &[Item], bin: impl Fn(&Item) -> usize) -> Option<usize> {
    let mut bins = [(Extent::EMPTY, 0); BINS];
    for item in items {
        let (extent, count) = &mut bins[bin(item)];
        *extent = extent.with_item(item);
        *count += 1;
    }
    let total = |bins: &[(Extent, usize)]| {
        let extent = bins.iter().fold(Extent::EMPTY, |all, bin| all.with(bin.0));
        let count: usize = bins.iter().map(|bin| bin.1).sum();
        (extent.area() * count as f32, count)
    };
    (1..BINS)
        .filter(|&at| bins[at].1 > 0)
        .map(|at| (total(&bins[..at]), total(&bins[at..])))
        .filter(|(first, _)| first.1 > 0)
        .map(|(first, second)| (first.0 + second.0, first.1))
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, count)| count)
}

/// [`Bounds`] in vector registers.
#[derive(Debug, Clone, Copy)]
struct Extent {
    min: Vec3A,
    max: Vec3A,
}

impl Extent {
    const EMPTY: Self = Self {
        min: Vec3A::INFINITY,
        max: Vec3A::NEG_INFINITY,
    };

    fn with(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }

    fn with_item(self, item: &Item) -> Self {
        self.with(Self {
            min: item.bounds.min.into(),
            max: item.bounds.max.into(),
        })
    }

    fn area(self) -> f32 {
        let size = self.max - self.min;
        size.x * size.y + size.y * size.z + size.z * size.x
    }
}
