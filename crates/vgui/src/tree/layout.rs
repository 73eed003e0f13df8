//! Sizes, docking, and which panels are due to be laid out.

use std::hash::{Hash, Hasher};

use glam::{BVec2, IVec2};

use super::{Flags, Panel, PanelId, Tree};

/// Sums of places and sizes down the tree cannot overflow within this.
const EXTENT: IVec2 = IVec2::splat(1 << 22);

/// In the order of Lua's numbers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Dock {
    #[default]
    None,
    Fill,
    Left,
    Right,
    Top,
    Bottom,
}

impl Dock {
    pub const ALL: [Self; 6] = [
        Self::None,
        Self::Fill,
        Self::Left,
        Self::Right,
        Self::Top,
        Self::Bottom,
    ];
}

/// Left and top, then right and bottom.
pub type Edges = [IVec2; 2];

impl Panel {
    /// The side, the margin and the padding.
    pub fn docking(&self) -> (Dock, Edges, Edges) {
        (self.dock, self.margin, self.padding)
    }
}

impl Tree {
    /// A parent that is being laid out has made the change itself.
    pub(super) fn disturb_parent(&mut self, id: PanelId) {
        if let Some(parent) = self[id].parent {
            self.disturb(parent);
        }
    }

    fn disturb(&mut self, id: PanelId) {
        if !self[id].is(Flags::IN_LAYOUT) {
            self[id].flags |= Flags::NEEDS_LAYOUT;
        }
    }

    /// Returns whether the size has changed.
    pub fn resize(&mut self, id: PanelId, size: IVec2) -> bool {
        let size = size.max(self[id].minimum_size).clamp(IVec2::ZERO, EXTENT);
        let has_changed = std::mem::replace(&mut self[id].size, size) != size;
        if has_changed {
            self.disturb(id);
            self.disturb_parent(id);
        }
        has_changed
    }

    pub fn set_docking(&mut self, id: PanelId, (dock, margin, padding): (Dock, Edges, Edges)) {
        let panel = &mut self[id];
        if panel.docking() != (dock, margin, padding) {
            (panel.dock, panel.margin, panel.padding) = (dock, margin, padding);
            self.disturb(id);
            self.disturb_parent(id);
        }
    }

    /// Before a panel's own layout callback. False if that is running already.
    pub fn begin_layout(&mut self, id: PanelId) -> bool {
        if self[id].is(Flags::IN_LAYOUT) {
            return false;
        }
        self[id].flags = (self[id].flags - Flags::NEEDS_LAYOUT) | Flags::IN_LAYOUT;
        self[id].arrangement = self.dock_children(id);
        true
    }

    /// After it. If the callback changed what it was given, the panel is due once more.
    pub fn end_layout(&mut self, id: PanelId) {
        let is_settled = self.dock_children(id) == self[id].arrangement;
        self[id].flags -= Flags::IN_LAYOUT;
        if !is_settled {
            self.disturb(id);
        }
    }

    /// Returns a summary of the result.
    fn dock_children(&mut self, id: PanelId) -> u64 {
        let mut summary = rustc_hash::FxHasher::default();
        self[id].size.hash(&mut summary);
        let (mut from, mut to) = (self[id].padding[0], self[id].size - self[id].padding[1]);
        for fills in [false, true] {
            let mut next = 0;
            while let Some((place, child)) = self.visible_child(id, next) {
                next = place + 1;
                let Panel {
                    dock, margin, size, ..
                } = self[child];
                if dock == Dock::None || (dock == Dock::Fill) != fills {
                    continue;
                }
                let (mut near, mut far) = (from + margin[0], to - margin[1]);
                let axis = usize::from(matches!(dock, Dock::Top | Dock::Bottom));
                if matches!(dock, Dock::Left | Dock::Top) {
                    far[axis] = near[axis] + size[axis];
                    from[axis] = (far[axis] + margin[1][axis]).clamp(-EXTENT.x, EXTENT.x);
                } else if !fills {
                    near[axis] = far[axis] - size[axis];
                    to[axis] = (near[axis] - margin[0][axis]).clamp(-EXTENT.x, EXTENT.x);
                }
                self[child].position = near;
                if self.resize(child, far - near) {
                    self.resized.push(child);
                }
                (near, self[child].size).hash(&mut summary);
            }
        }
        summary.finish()
    }

    /// From a panel's corner to beyond its furthest visible child.
    pub fn children_size(&self, id: PanelId) -> IVec2 {
        let children = self[id].children.iter().map(|&it| &self[it]);
        let children =
            children.filter(|it| it.flags & (Flags::VISIBLE | Flags::POPUP) == Flags::VISIBLE);
        let corners = children.map(|it| {
            let margin = IVec2::select(
                BVec2::splat(it.dock != Dock::None),
                it.margin[1],
                IVec2::ZERO,
            );
            it.position + it.size + margin
        });
        corners.fold(IVec2::ZERO, IVec2::max) + self[id].padding[1]
    }

    /// Where its corner is on the screen.
    pub fn origin(&self, id: PanelId) -> IVec2 {
        let mut origin = IVec2::ZERO;
        for panel in self.ancestry(id).map(|it| &self[it]) {
            origin += panel.position;
            if panel.is(Flags::POPUP) {
                break;
            }
        }
        origin
    }
}
