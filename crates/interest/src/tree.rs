//! A loose tree of boxes that seldom move. Its leaves are cubic cells, which hold what has its centre
//! in them, and each node above spans four times as far.

use collision::Bounds;
use glam::{IVec3, Vec3};
use rustc_hash::FxHashMap;

const CELL_SIDE: f32 = 256.0;
/// The level of the nodes under the root.
const TOP: u8 = 3;
const ROOT: u32 = 0;
const EMPTY: Region = Region {
    bounds: Bounds::new(Vec3::INFINITY, Vec3::NEG_INFINITY),
    largest: 0.0,
};

/// Small numbers, which are used again once a cell is empty.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CellId(pub u32);

/// One item, or all that is under a node.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Region {
    pub bounds: Bounds,
    /// How many units across the largest item is.
    pub largest: f32,
}

impl Region {
    fn with(self, other: Self) -> Self {
        let (a, b) = (self.bounds, other.bounds);
        Self {
            bounds: Bounds::new(a.min.min(b.min), a.max.max(b.max)),
            largest: self.largest.max(other.largest),
        }
    }
}

/// A place, a level, and whether it is the cell for items that would stretch the ordinary one.
type Key = (IVec3, u8, bool);

struct Node {
    region: Region,
    key: Key,
    parent: u32,
    children: Vec<u32>,
    items: Vec<(u32, Region)>,
    is_loose: bool,
}

pub struct Tree {
    nodes: Vec<Node>,
    by_key: FxHashMap<Key, u32>,
    free: Vec<u32>,
}

impl Default for Tree {
    fn default() -> Self {
        let mut tree = Self {
            nodes: Vec::new(),
            by_key: FxHashMap::default(),
            free: Vec::new(),
        };
        tree.node((IVec3::ZERO, TOP + 1, false));
        tree
    }
}

impl Tree {
    fn node(&mut self, key: Key) -> u32 {
        if let Some(&known) = self.by_key.get(&key) {
            return known;
        }
        let parent = match key {
            (place, level @ ..TOP, _) => Some(self.node((place >> 2, level + 1, false))),
            (_, TOP, _) => Some(ROOT),
            _ => None,
        };
        let number = self.free.pop().unwrap_or_else(|| {
            self.nodes.push(Node {
                region: EMPTY,
                key,
                parent: ROOT,
                children: Vec::new(),
                items: Vec::new(),
                is_loose: false,
            });
            self.nodes.len() as u32 - 1
        });
        if let Some(parent) = parent {
            let node = &mut self.nodes[number as usize];
            (node.key, node.parent) = (key, parent);
            self.nodes[parent as usize].children.push(number);
        }
        self.by_key.insert(key, number);
        number
    }

    fn upwards(&mut self, CellId(mut number): CellId, mut change: impl FnMut(&mut Node)) {
        loop {
            let node = &mut self.nodes[number as usize];
            change(node);
            if std::mem::replace(&mut number, node.parent) == ROOT {
                return;
            }
        }
    }

    /// The box must be finite.
    pub fn insert(&mut self, item: u32, region: Region) -> CellId {
        let place = (region.bounds.center() / CELL_SIDE).floor().as_ivec3();
        let cell = CellId(self.node((place, 0, region.largest > 2.0 * CELL_SIDE)));
        self.nodes[cell.0 as usize].items.push((item, region));
        self.upwards(cell, |node| node.region = node.region.with(region));
        cell
    }

    /// The regions around it stay as large as they were until [`Self::tighten`].
    pub fn remove(&mut self, item: u32, cell: CellId) {
        let items = &mut self.nodes[cell.0 as usize].items;
        if let Some(place) = items.iter().position(|it| it.0 == item) {
            items.swap_remove(place);
            self.upwards(cell, |node| node.is_loose = true);
        }
    }

    /// Shrinks the regions that have lost items, and drops the empty nodes.
    pub fn tighten(&mut self) {
        self.tighten_node(ROOT);
    }

    fn tighten_node(&mut self, number: u32) -> Region {
        let node = &mut self.nodes[number as usize];
        if !std::mem::take(&mut node.is_loose) {
            return node.region;
        }
        let mut region = node.items.iter().fold(EMPTY, |all, it| all.with(it.1));
        let mut children = std::mem::take(&mut node.children);
        children.retain(|&child| {
            let own = self.tighten_node(child);
            region = region.with(own);
            if own == EMPTY {
                self.by_key.remove(&self.nodes[child as usize].key);
                self.free.push(child);
            }
            own != EMPTY
        });
        let node = &mut self.nodes[number as usize];
        (node.region, node.children) = (region, children);
        region
    }

    /// Every cell's number is below this.
    pub fn cell_limit(&self) -> usize {
        self.nodes.len()
    }

    pub fn region(&self, cell: CellId) -> &Region {
        &self.nodes[cell.0 as usize].region
    }

    pub fn items(&self, cell: CellId) -> &[(u32, Region)] {
        &self.nodes[cell.0 as usize].items
    }

    /// Appends the cells that are wanted. A region within one that is not wanted is not asked about.
    pub fn find(&self, is_wanted: &impl Fn(&Region) -> bool, found: &mut Vec<CellId>) {
        self.find_under(ROOT, is_wanted, found);
    }

    fn find_under(&self, at: u32, is_wanted: &impl Fn(&Region) -> bool, found: &mut Vec<CellId>) {
        for &number in &self.nodes[at as usize].children {
            let node = &self.nodes[number as usize];
            match node.key.1 {
                _ if !is_wanted(&node.region) => {}
                0 => found.push(CellId(number)),
                _ => self.find_under(number, is_wanted, found),
            }
        }
    }
}
