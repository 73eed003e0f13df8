//! Keeps the cost of a frame from growing with its props.
//!
//! Instances that look alike form a *group*, whose list of members stays on the GPU. Those that sleep
//! are also merged, by place, into *batches*: the cells of a tree. The processor culls only batches and
//! the instances that are awake. A compute shader then picks each group's members for indirect draws.

mod drawing;
mod finding;
mod groups;
mod orders;
mod pool;

use collision::Bounds;
use interest::{CellId, Region, Tree};

use super::impostors::Contraption;
use super::instances::{FIRST_MOVING, FIRST_PROP, Instances};
use super::placed::{Extent, RELIGHT_DISTANCE};
use crate::assets::Assets;
use crate::gpu::Gpu;
use crate::map::Map;
use crate::map::visibility::Footprint;
pub use groups::Group;
use groups::{Groups, Key};
pub use orders::{Indirect, Orders};
pub use pool::Pool;

/// An instance sleeps once it has not changed for this many frames.
const DROWSY_FRAMES: u64 = 32;

#[derive(Clone, Copy)]
enum Home {
    /// Its place in that list.
    Awake(usize),
    /// Whether it is in the 3D sky, and its cell in that tree.
    Asleep(bool, CellId),
}

#[derive(Clone, Copy)]
struct Member {
    group: u32,
    /// In the group's list.
    place: u32,
    home: Home,
}

struct Awake {
    slot: u32,
    group: u32,
    extent: Extent,
    /// The footprint of a box that it has lately been within.
    lately: Option<(Bounds, Footprint)>,
    changed: u64,
    is_uploaded: bool,
}

/// What is known of the sleepers in a cell. It is worked out when the cell is next in view.
#[derive(Default)]
struct Batch {
    is_summed: bool,
    is_uploaded: bool,
    /// Groups, and how many members each has here.
    kinds: Vec<(u32, u32)>,
    footprint: Footprint,
    contraption: Contraption,
}

/// Its number among the batches. Twice that is its bit in a shot's set.
fn batch_number(in_backdrop: bool, cell: CellId) -> usize {
    2 * cell.0 as usize + usize::from(in_backdrop)
}

fn awake_bit(slot: u32) -> u32 {
    2 * (slot - FIRST_MOVING) + 1
}

pub struct Batches {
    /// By slot, from the first that moves.
    members: Vec<Option<Member>>,
    groups: Groups,
    /// Of the world, and of its 3D sky.
    trees: [Tree; 2],
    batches: Vec<Batch>,
    awake: Vec<Awake>,
    /// Every awake instance's bit is below this.
    awake_bits: u32,
    frame: u64,
    cells: Vec<CellId>,
    pending: Vec<drawing::Pending>,
    /// Those of the batches that have changed.
    outdated: Vec<Contraption>,
    pub pool: Pool,
    /// Whether some opaque material shows through walls.
    pub ignores_depth: bool,
}

impl Batches {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            members: Vec::new(),
            groups: Groups::default(),
            trees: Default::default(),
            batches: Vec::new(),
            awake: Vec::new(),
            awake_bits: 0,
            frame: 0,
            cells: Vec::new(),
            pending: Vec::new(),
            outdated: Vec::new(),
            pool: Pool::new(gpu),
            ignores_depth: false,
        }
    }

    fn member(&mut self, slot: u32) -> &mut Option<Member> {
        let place = (slot - FIRST_MOVING) as usize;
        if place >= self.members.len() {
            self.members.resize(place + 1, None);
        }
        &mut self.members[place]
    }

    /// Takes in what has changed since the last frame.
    fn follow(&mut self, instances: &mut Instances, map: Option<&Map>, assets: &Assets) {
        self.frame += 1;
        while let Some(slot) = instances.next_change() {
            let placed = instances.at_mut(slot).filter(|it| it.is_seen);
            let new = placed.and_then(|it| Some((Key::of(it, slot), it.measure(&assets.models)?)));
            let old = *self.member(slot);
            if let Some(((key, extent), member)) = new.zip(old)
                && let Home::Awake(place) = member.home
                && self.groups.keeps(member.group, &key, &extent)
            {
                let awake = &mut self.awake[place];
                (awake.extent, awake.changed, awake.is_uploaded) = (extent, self.frame, false);
                continue;
            }
            let kept = self.leave(slot, new.as_ref());
            if let Some((key, extent)) = new {
                let (group, place) = kept.unwrap_or_else(|| self.groups.join(key, slot, &extent));
                // Most of what is new has been lying there all along.
                let home = match old.is_some() && slot < FIRST_PROP {
                    true => self.wake(slot, group, extent),
                    false => self.settle(slot, extent, instances, map),
                };
                self.enter(slot, Member { group, place, home });
            }
        }
        for place in (0..self.awake.len()).rev() {
            let Awake {
                slot,
                extent,
                changed,
                ..
            } = self.awake[place];
            if self.frame - changed > DROWSY_FRAMES
                && let Some(member) = *self.member(slot)
            {
                self.vacate(slot, member.home);
                let home = self.settle(slot, extent, instances, map);
                self.enter(slot, Member { home, ..member });
            }
        }
        self.trees.iter_mut().for_each(Tree::tighten);
    }

    fn enter(&mut self, slot: u32, member: Member) {
        let bit = match member.home {
            Home::Awake(_) => awake_bit(slot),
            Home::Asleep(in_backdrop, cell) => 2 * batch_number(in_backdrop, cell) as u32,
        };
        self.groups.set_bit(member.group, member.place, bit);
        *self.member(slot) = Some(member);
    }

    /// Returns its group and its place in that, if it stays there.
    fn leave(&mut self, slot: u32, new: Option<&(Key, Extent)>) -> Option<(u32, u32)> {
        let Member { group, place, home } = self.member(slot).take()?;
        self.vacate(slot, home);
        if new.is_some_and(|(key, extent)| self.groups.keeps(group, key, extent)) {
            return Some((group, place));
        }
        let moved = self.groups.leave(group, place)?;
        self.member(moved).as_mut()?.place = place;
        None
    }

    fn vacate(&mut self, slot: u32, home: Home) {
        match home {
            Home::Awake(place) => {
                self.awake.swap_remove(place);
                if let Some(moved) = self.awake.get(place).map(|it| it.slot)
                    && let Some(member) = self.member(moved)
                {
                    member.home = home;
                }
            }
            Home::Asleep(in_backdrop, cell) => {
                self.trees[usize::from(in_backdrop)].remove(slot, cell);
                self.disturb(batch_number(in_backdrop, cell));
            }
        }
    }

    fn wake(&mut self, slot: u32, group: u32, extent: Extent) -> Home {
        self.awake_bits = self.awake_bits.max(awake_bit(slot) + 1);
        self.awake.push(Awake {
            slot,
            group,
            extent,
            lately: None,
            changed: self.frame,
            is_uploaded: false,
        });
        Home::Awake(self.awake.len() - 1)
    }

    fn settle(
        &mut self,
        slot: u32,
        extent: Extent,
        instances: &mut Instances,
        map: Option<&Map>,
    ) -> Home {
        let mut in_backdrop = false;
        if let Some(placed) = instances.at_mut(slot) {
            in_backdrop = map.is_some_and(|map| placed.locate(map, extent.bounds).in_backdrop);
            // While it moved, it may have made do with light from further away.
            placed.uploaded &= !placed.lacks_light(&extent, RELIGHT_DISTANCE);
        }
        let region = Region {
            bounds: extent.bounds,
            largest: extent.diameter,
        };
        let cell = self.trees[usize::from(in_backdrop)].insert(slot, region);
        self.disturb(batch_number(in_backdrop, cell));
        Home::Asleep(in_backdrop, cell)
    }

    fn disturb(&mut self, number: usize) {
        if number >= self.batches.len() {
            self.batches.resize_with(number + 1, Batch::default);
        }
        let batch = &mut self.batches[number];
        (batch.is_summed, batch.is_uploaded) = (false, false);
        let old = std::mem::replace(&mut batch.contraption, Contraption::Absent(self.frame));
        if !matches!(old, Contraption::Absent(_)) {
            self.outdated.push(old);
        }
    }
}

impl super::Scene {
    pub(super) fn follow_instances(&mut self) {
        let settings = &self.settings;
        if !(settings.culling && settings.interest.batches && self.assets.gpu.draws_indirectly()) {
            return self.drop_batches();
        }
        let batches = self.batches.get_or_insert_with(|| {
            self.instances.track_changes(true);
            Box::new(Batches::new(&self.assets.gpu))
        });
        batches.follow(&mut self.instances, self.map.as_ref(), &self.assets);
        for contraption in batches.outdated.drain(..) {
            self.impostors.release(contraption, &mut self.assets.poses);
        }
        (batches.groups).refresh(&self.instances, &mut self.assets, &mut batches.pool);
        batches.ignores_depth = false;
        for group in batches.groups.iter_mut() {
            let mut states = group
                .parts
                .iter()
                .map(|it| self.assets.materials[it.1].state);
            batches.ignores_depth |= states
                .any(|it| it.blend.is_none() && it.depth_compare == wgpu::CompareFunction::Always);
            group.impostor = self.impostors.of(group, &self.assets);
        }
    }

    pub(super) fn drop_batches(&mut self) {
        let Some(batches) = self.batches.take() else {
            return;
        };
        self.instances.track_changes(false);
        batches.groups.release(&mut self.assets.poses);
        for batch in batches.batches {
            (self.impostors).release(batch.contraption, &mut self.assets.poses);
        }
    }
}
