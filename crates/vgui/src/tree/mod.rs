//! The tree of panels: who holds whom, and in what order.
//!
//! It calls no script. Its owner walks it, and runs the callbacks that it says are due.

mod focus;
mod layout;
#[cfg(test)]
mod tests;

use std::ops::{Index, IndexMut};

use glam::IVec2;
pub use layout::{Dock, Edges};
use shm_protocol::input::CursorShape;

const PANEL_LIMIT: usize = 1 << 17;
/// Walks of the tree recurse, here and in scripts.
const DEPTH_LIMIT: usize = 128;

/// That of a deleted panel is given out again.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct PanelId(u32);

impl PanelId {
    /// The parent of panels that were given none.
    pub const WORLD: Self = Self(0);
    /// Its panels are drawn with the HUD, and take no input.
    pub const HUD: Self = Self(1);

    pub fn number(self) -> u32 {
        self.0
    }
}

bitflags::bitflags! {
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
    pub struct Flags: u32 {
        const VISIBLE = 1;
        const MOUSE = 1 << 1;
        const KEYBOARD = 1 << 2;
        /// Placed on the screen, not in its parent, and drawn over all that is no popup.
        const POPUP = 1 << 3;
        const STAYS_AT_BACK = 1 << 4;
        const ON_TOP = 1 << 5;
        const MODAL = 1 << 6;
        const PAINTED_MANUALLY = 1 << 7;
        const UNCLIPPED = 1 << 8;
        const WORLD_CLICKER = 1 << 9;
        const DISABLED = 1 << 10;
        const TAKES_TEXT = 1 << 11;
        /// Goes to the world when its parent is deleted.
        const OUTLIVES_PARENT = 1 << 12;
        const NEEDS_LAYOUT = 1 << 13;
        const NEEDS_SCHEME = 1 << 14;
        const IN_LAYOUT = 1 << 15;
        /// It has said that the cursor is not on it.
        const SHUNS_CURSOR = 1 << 16;
        const EXISTS = 1 << 17;
    }
}

#[derive(Debug, Default)]
pub struct Panel {
    /// In its parent.
    pub position: IVec2,
    pub minimum_size: IVec2,
    pub alpha: u8,
    pub cursor: Option<CursorShape>,
    pub tab_position: u32,
    size: IVec2,
    flags: Flags,
    z: i16,
    dock: Dock,
    margin: Edges,
    padding: Edges,
    parent: Option<PanelId>,
    /// From the back to the front.
    children: Vec<PanelId>,
    /// The one within it that asked for the focus last.
    focus: Option<PanelId>,
    /// A summary of its size and its docked children's places when its layout began.
    arrangement: u64,
}

impl Panel {
    pub fn is(&self, flags: Flags) -> bool {
        self.flags.contains(flags)
    }

    pub fn is_any(&self, flags: Flags) -> bool {
        self.flags.intersects(flags)
    }

    pub fn size(&self) -> IVec2 {
        self.size
    }

    pub fn z(&self) -> i16 {
        self.z
    }

    pub fn parent(&self) -> Option<PanelId> {
        self.parent
    }

    pub fn children(&self) -> &[PanelId] {
        &self.children
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("there are too many panels; at most {PANEL_LIMIT} can exist")]
    Count,
    #[error("panels are nested more than {DEPTH_LIMIT} deep")]
    Depth,
    #[error("a panel cannot be put inside itself")]
    Cycle,
    #[error("the world's and the HUD's panels cannot be moved")]
    Root,
}

#[derive(Debug)]
pub struct Tree {
    panels: Vec<Panel>,
    unused: Vec<PanelId>,
    /// Both from the back to the front.
    popups: Vec<PanelId>,
    on_top: Vec<PanelId>,
    /// Those whose size docking has changed, for their owner to tell.
    pub resized: Vec<PanelId>,
}

impl Index<PanelId> for Tree {
    type Output = Panel;

    fn index(&self, id: PanelId) -> &Panel {
        &self.panels[id.0 as usize]
    }
}

impl IndexMut<PanelId> for Tree {
    fn index_mut(&mut self, id: PanelId) -> &mut Panel {
        &mut self.panels[id.0 as usize]
    }
}

fn fresh() -> Panel {
    let to_do = Flags::NEEDS_LAYOUT | Flags::NEEDS_SCHEME;
    Panel {
        size: IVec2::new(64, 24),
        alpha: u8::MAX,
        flags: Flags::EXISTS | Flags::VISIBLE | Flags::MOUSE | Flags::KEYBOARD | to_do,
        ..Panel::default()
    }
}

impl Default for Tree {
    fn default() -> Self {
        Self {
            panels: vec![fresh(), fresh()],
            unused: Vec::new(),
            popups: Vec::new(),
            on_top: Vec::new(),
            resized: Vec::new(),
        }
    }
}

impl Tree {
    pub fn find(&self, number: u32) -> Option<PanelId> {
        let panel = self.panels.get(number as usize)?;
        panel.is(Flags::EXISTS).then_some(PanelId(number))
    }

    pub fn create(&mut self, parent: PanelId) -> Result<PanelId, Refusal> {
        if self.ancestry(parent).count() >= DEPTH_LIMIT {
            return Err(Refusal::Depth);
        }
        if self.unused.is_empty() && self.panels.len() < PANEL_LIMIT {
            self.unused.push(PanelId(self.panels.len() as u32));
            self.panels.push(Panel::default());
        }
        let id = self.unused.pop().ok_or(Refusal::Count)?;
        self[id] = fresh();
        self.attach(id, parent);
        Ok(id)
    }

    /// Its children go to the world, so delete them first.
    pub fn delete(&mut self, id: PanelId) {
        if self[id].parent.is_none() {
            return;
        }
        while let Some(&child) = self[id].children.last() {
            self.detach(child);
            self.attach(child, PanelId::WORLD);
        }
        self.set(id, Flags::POPUP | Flags::ON_TOP, false);
        self.detach(id);
        self[id] = Panel::default();
        self.unused.push(id);
    }

    /// The panel, its parent, and so on.
    pub fn ancestry(&self, id: PanelId) -> impl Iterator<Item = PanelId> {
        std::iter::successors(Some(id), |&it| self[it].parent)
    }

    pub fn is_within(&self, id: PanelId, ancestor: PanelId) -> bool {
        self.ancestry(id).any(|it| it == ancestor)
    }

    /// Whether it and all that hold it are visible.
    pub fn is_shown(&self, id: PanelId) -> bool {
        self.ancestry(id).all(|it| self[it].is(Flags::VISIBLE))
    }

    fn height(&self, id: PanelId) -> usize {
        let children = self[id].children.iter();
        1 + children.map(|&it| self.height(it)).max().unwrap_or(0)
    }

    pub fn set_parent(&mut self, id: PanelId, parent: PanelId) -> Result<(), Refusal> {
        if self[id].parent.ok_or(Refusal::Root)? == parent {
            return Ok(());
        } else if self.is_within(parent, id) {
            return Err(Refusal::Cycle);
        } else if self.ancestry(parent).count() + self.height(id) > DEPTH_LIMIT {
            return Err(Refusal::Depth);
        }
        self.detach(id);
        self.attach(id, parent);
        Ok(())
    }

    fn attach(&mut self, id: PanelId, parent: PanelId) {
        self[id].parent = Some(parent);
        self.insert(id, true);
    }

    fn detach(&mut self, id: PanelId) {
        self.extract(id);
        let mut holder = self[id].parent;
        while let Some(it) = holder {
            if self[it]
                .focus
                .is_some_and(|focus| self.is_within(focus, id))
            {
                self[it].focus = None;
            }
            holder = self[it].parent;
        }
        self[id].parent = None;
    }

    /// Puts it among its siblings, before or after those of the same z.
    fn insert(&mut self, id: PanelId, in_front: bool) {
        let (Some(parent), z) = (self[id].parent, self[id].z) else {
            return;
        };
        let is_behind = |it: &PanelId| self[*it].z < z || self[*it].z == z && in_front;
        let place = self[parent].children.partition_point(is_behind);
        self[parent].children.insert(place, id);
        self.disturb_parent(id);
    }

    fn extract(&mut self, id: PanelId) {
        if let Some(parent) = self[id].parent
            && let Some(place) = self[parent].children.iter().rposition(|it| *it == id)
        {
            self[parent].children.remove(place);
            self.disturb_parent(id);
        }
    }

    /// It passes no more of its siblings than it must.
    pub fn set_z(&mut self, id: PanelId, z: i16) {
        let before = std::mem::replace(&mut self[id].z, z);
        if before != z {
            self.extract(id);
            self.insert(id, z < before);
        }
    }

    /// Among the popups if it is one, or else among its siblings of the same z.
    pub fn move_to_end(&mut self, id: PanelId, front: bool) {
        if self[id].is(Flags::POPUP) {
            let goes_forward = front && !self[id].is(Flags::STAYS_AT_BACK);
            let mut popups = std::mem::take(&mut self.popups);
            popups.sort_by_key(|&it| {
                (
                    self.is_within(it, id) == goes_forward,
                    self.is_within(it, id) && it != id,
                )
            });
            self.popups = popups;
        } else {
            self.extract(id);
            self.insert(id, front);
        }
    }

    /// `KEYBOARD` holds for all that is within it too.
    pub fn set(&mut self, id: PanelId, flags: Flags, value: bool) {
        let flags = match self[id].parent {
            Some(_) => flags - Flags::EXISTS,
            None => {
                flags
                    & (Flags::NEEDS_LAYOUT
                        | Flags::NEEDS_SCHEME
                        | Flags::IN_LAYOUT
                        | Flags::WORLD_CLICKER)
            }
        };
        let before = self[id].flags;
        self[id].flags.set(flags, value);
        let changed = before ^ self[id].flags;
        for (flag, list) in [
            (Flags::POPUP, &mut self.popups),
            (Flags::ON_TOP, &mut self.on_top),
        ] {
            match changed.contains(flag) {
                true if value => list.push(id),
                true => list.retain(|it| *it != id),
                false => {}
            }
        }
        if changed.contains(Flags::VISIBLE) {
            self.disturb_parent(id);
        }
        for place in (0..self[id].children.len()).filter(|_| flags.contains(Flags::KEYBOARD)) {
            self.set(self[id].children[place], Flags::KEYBOARD, value);
        }
    }

    /// The first visible child from a place on, with its place.
    pub fn visible_child(&self, id: PanelId, from: usize) -> Option<(usize, PanelId)> {
        let mut rest = (from..).zip(self[id].children.get(from..)?.iter().copied());
        rest.find(|&(_, it)| self[it].is(Flags::VISIBLE))
    }

    /// What is drawn after the world's panels, in order, each with all that it holds.
    pub fn layers(&self) -> impl Iterator<Item = PanelId> {
        let popups = self
            .popups
            .iter()
            .filter(|&&it| !self[it].is(Flags::ON_TOP));
        let is_drawn = |it: &PanelId| self.is_shown(*it) && !self[*it].is(Flags::PAINTED_MANUALLY);
        popups.chain(&self.on_top).copied().filter(is_drawn)
    }
}
