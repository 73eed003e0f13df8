//! Where entities are in the world: between snapshots, and on their parents.

use std::collections::BTreeSet;

use glam::{Quat, Vec3};

use super::{Entities, Entity, EntityHandle, Pose, props};
use crate::attention::Attention;

/// How many parents are followed. A loop of them ends here too.
const ANCESTOR_LIMIT: usize = 32;

/// The part of its parent that a child hangs from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mount {
    /// Counted from 1.
    Attachment(u8),
    Bone(u8),
}

#[derive(Debug, Default)]
pub(super) struct Family {
    /// The indices of each parent and child. The parent need not exist.
    pairs: BTreeSet<(u16, u16)>,
    /// By index, how many of those it is the parent in. Most are in none.
    broods: Vec<u16>,
    mounted: BTreeSet<usize>,
    moved: Vec<EntityHandle>,
    /// How many of those were listed when the last frame had advanced.
    moved_before: usize,
    frame: u64,
    pending: Vec<usize>,
    due: Vec<usize>,
}

impl Family {
    pub fn children(&self, parent: usize) -> impl Iterator<Item = usize> + use<'_> {
        let brood = self.broods.get(parent).copied().filter(|&it| it > 0);
        let pairs = brood.map(|count| self.pairs.range((parent as u16, 0)..).take(count.into()));
        pairs.into_iter().flatten().map(|it| it.1.into())
    }

    fn refile(&mut self, child: u16, from: Option<u16>, to: Option<u16>) {
        if let Some(from) = from.filter(|&it| self.pairs.remove(&(it, child))) {
            self.broods[usize::from(from)] -= 1;
        }
        if let Some(to) = to.filter(|&it| self.pairs.insert((it, child))) {
            self.broods
                .resize(self.broods.len().max(usize::from(to) + 1), 0);
            self.broods[usize::from(to)] += 1;
        }
    }
}

impl Entity {
    fn overruled(&self, pose: Pose) -> Pose {
        Pose {
            origin: self.render_origin.unwrap_or(pose.origin),
            rotation: (self.render_angles).map_or(pose.rotation, collision::rotation),
        }
    }

    /// Says whether there is further to go.
    pub(super) fn glide(&mut self, time: f64) -> bool {
        self.history.advance(time) | self.gaze.as_mut().is_some_and(|it| it.advance(time))
    }

    pub fn mount(&self) -> Option<Mount> {
        let number = self.get(props::PARENT_ATTACHMENT) as u8;
        if self.filed_under.is_none() || self.has_effect(props::BONE_MERGE) {
            None
        } else if self.has_effect(props::FOLLOW_BONE) {
            Some(Mount::Bone(number))
        } else {
            (number > 0).then_some(Mount::Attachment(number))
        }
    }
}

impl Entities {
    pub fn parent(&self, child: &Entity) -> Option<&Entity> {
        self.thing(child.props.parent)
    }

    /// Its parent, then that one's, and so on.
    pub fn ancestors(&self, child: &Entity) -> impl Iterator<Item = &Entity> + use<'_> {
        std::iter::successors(self.parent(child), |it| self.parent(it)).take(ANCESTOR_LIMIT)
    }

    pub fn children(&self, parent: EntityHandle) -> impl Iterator<Item = &Entity> {
        let filed = self.family.children(parent.index());
        (filed.filter_map(|it| self.at(it))).filter(move |it| it.props.parent == parent)
    }

    /// Each child that hangs from a part of its parent, that parent, and the part.
    pub fn mounts(&self) -> impl Iterator<Item = (EntityHandle, EntityHandle, Mount)> {
        self.family.mounted.iter().filter_map(|&index| {
            let child = self.at(index).filter(|it| !it.dormant)?;
            Some((child.handle, self.parent(child)?.handle, child.mount()?))
        })
    }

    /// Says where the part that a child hangs from is, in the space of its parent's drawn pose.
    pub fn set_mount(&mut self, child: EntityHandle, pose: Pose) {
        if let Some(entity) = self.get_mut(child) {
            entity.mount = pose.sane();
            self.reposition(child.index(), false);
        }
    }

    /// Holds an entity at a place in the world, whatever its props say. Its children follow.
    pub fn pin(&mut self, handle: EntityHandle, pose: Option<Pose>) {
        if let Some(entity) = self.get_mut(handle) {
            entity.pin = pose.map(Pose::sane);
            self.reposition(handle.index(), false);
        }
    }

    /// Shows an entity somewhere else, or turned another way. Its children do not follow.
    pub fn overrule(&mut self, handle: EntityHandle, origin: Option<Vec3>, angles: Option<Vec3>) {
        if let Some(entity) = self.get_mut(handle) {
            [entity.render_origin, entity.render_angles] =
                [origin, angles].map(|it| it.map(|it| it.map(super::sane)));
            self.reposition(handle.index(), false);
        }
    }

    /// Turns an entity's model, and what hangs from its parts, but not the entity.
    pub fn turn(&mut self, handle: EntityHandle, rotation: Option<Quat>) {
        let rotation = rotation.filter(|it| it.is_normalized());
        if let Some(entity) = self.get_mut(handle).filter(|it| it.turn != rotation) {
            entity.turn = rotation;
            self.displaced.insert(handle.index());
            self.reposition(handle.index(), true);
        }
    }

    /// Those whose pose has changed since the frame before this one advanced. Some may be gone.
    pub fn moved(&self) -> &[EntityHandle] {
        &self.family.moved
    }

    /// Where the last snapshot put it, in the world.
    pub fn networked_pose(&self, entity: &Entity) -> Pose {
        self.compose(entity, |it| (it.history.newest(), None))
    }

    /// The space that an entity's origin and angles are in.
    pub fn space(&self, entity: &Entity) -> Pose {
        match self.parent(entity) {
            Some(parent) if entity.mount().is_some() => parent.drawn_pose() * entity.mount,
            Some(parent) => parent.pose,
            None => Pose::default(),
        }
    }

    /// `place` gives an entity's pose in its parent's space, and the one that overrules it.
    fn compose(&self, entity: &Entity, place: impl Fn(&Entity) -> (Pose, Option<Pose>)) -> Pose {
        let (mut link, mut inner, mut is_on_model) = (entity, None, false);
        let around = |outer: Pose, inner: Option<Pose>| inner.map_or(outer, |it| outer * it);
        for _ in 0..ANCESTOR_LIMIT {
            let (local, pin) = place(link);
            let Some(parent) = self.parent(link).filter(|_| pin.is_none()) else {
                let mut root = pin.unwrap_or(local);
                root.rotation = link.turn.filter(|_| is_on_model).unwrap_or(root.rotation);
                return around(root, inner);
            };
            let is_merged = link.has_effect(props::BONE_MERGE);
            let mount = link.mount().map(|_| link.mount);
            if !is_merged {
                inner = Some(around(mount.map_or(local, |it| it * local), inner));
            }
            (link, is_on_model) = (parent, is_merged || mount.is_some());
        }
        inner.unwrap_or_default()
    }

    /// Works out an entity's pose again, and its children's if it has moved or `is_forced`.
    pub(super) fn reposition(&mut self, root: usize, mut is_forced: bool) {
        self.family.pending.push(root);
        while let Some(index) = self.family.pending.pop() {
            let (is_forced, frame) = (std::mem::take(&mut is_forced), self.family.frame);
            let shown = |it| self.compose(it, |it| (it.history.pose, it.pin));
            let pose = self.at(index).map(|it| it.overruled(shown(it)));
            self.touched.insert(index);
            let (Some(pose), Some(entity)) = (pose, self.at_mut(index)) else {
                continue;
            };
            let has_moved = std::mem::replace(&mut entity.pose, pose) != pose;
            if has_moved {
                let handle = entity.handle;
                if std::mem::replace(&mut entity.moved_in, frame) != frame {
                    self.family.moved.push(handle);
                }
                self.displaced.insert(index);
            }
            if has_moved || is_forced {
                self.stirred.insert(index);
                let mut pending = std::mem::take(&mut self.family.pending);
                pending.extend(self.family.children(index));
                self.family.pending = pending;
            }
        }
    }

    pub(super) fn file_in_family(&mut self, index: usize) {
        let Some(entity) = self.at_mut(index) else {
            return;
        };
        let parent = Some(entity.props.parent).filter(|it| it.names_a_thing());
        let parent = parent.map(|it| it.index() as u16);
        let before = std::mem::replace(&mut entity.filed_under, parent);
        let is_mounted = entity.mount().is_some();
        if before != parent {
            entity.mount = Pose::default();
            self.family.refile(index as u16, before, parent);
        }
        match is_mounted {
            true => self.family.mounted.insert(index),
            false => self.family.mounted.remove(&index),
        };
    }

    /// Of one that is about to go. The client's own children stay where they are.
    pub(super) fn leave_family(&mut self, handle: EntityHandle) {
        let children = self.children(handle).map(|it| it.handle);
        for child in children.filter(|it| it.is_client()).collect::<Vec<_>>() {
            self.set_parent(child, EntityHandle::NONE, 0);
        }
        if let Some(entity) = self.get_mut(handle) {
            entity.props.parent = EntityHandle::NONE;
            self.file_in_family(handle.index());
        }
    }

    /// That of the last [`Self::advance`].
    pub fn time(&self) -> f64 {
        self.time
    }

    /// Brings entities to where they were at `time`.
    pub fn advance(&mut self, time: f64) {
        self.advance_with(time, None);
    }

    /// The same, but in a crowd only for those whose turn it is.
    pub(crate) fn advance_with(&mut self, time: f64, attention: Option<&Attention>) {
        let attention = attention.filter(|it| it.is_on() && self.gliding.len() > it.motion_budget);
        let before = std::mem::replace(&mut self.time, time);
        self.family.moved.drain(..self.family.moved_before);
        let (mut gliding, mut due) = (
            std::mem::take(&mut self.gliding),
            std::mem::take(&mut self.family.due),
        );
        gliding.retain(|index| {
            if attention.is_some_and(|it| !self.paces.is_due(index, [before, time], it)) {
                return true;
            }
            due.push(index);
            self.at_mut(index).is_some_and(|it| it.glide(time))
        });
        self.gliding = gliding;
        for index in due.drain(..) {
            self.reposition(index, false);
            self.set_pace(index, attention);
        }
        self.family.due = due;
        self.family.moved_before = self.family.moved.len();
        self.family.frame += 1;
    }
}
