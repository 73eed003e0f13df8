//! The poses of the retained instances. Like those, they coalesce and are sent only when changed.

use std::collections::VecDeque;

use glam::{Affine3A, Vec3};
use shm_protocol::scene::{ID_LIMIT, InstanceId, Pose, ToRender};

use super::Scene;

/// A commit sends no more, so that the ring's backlog stays under its limit.
const BYTES_AT_ONCE: usize = 8 << 20;

#[derive(Debug, Default)]
pub(super) struct Poses {
    /// By instance, each with whether it is in `stale`.
    slots: Vec<(Pose, bool)>,
    stale: VecDeque<usize>,
}

impl Poses {
    fn touch(&mut self, index: usize) {
        if !std::mem::replace(&mut self.slots[index].1, true) {
            self.stale.push_back(index);
        }
    }

    fn has(&self, index: usize) -> bool {
        (self.slots.get(index)).is_some_and(|(pose, _)| !pose.bones.is_empty())
    }

    pub fn resend(&mut self, index: usize) {
        if self.has(index) {
            self.touch(index);
        }
    }

    pub fn send(&mut self, is_placed: impl Fn(usize) -> bool, mut send: impl FnMut(&ToRender)) {
        let mut bytes = 0;
        while let Some(index) = self.stale.pop_front_if(|_| bytes < BYTES_AT_ONCE) {
            let (pose, is_stale) = &mut self.slots[index];
            *is_stale = false;
            if is_placed(index) {
                bytes += pose.bytes();
                let message = ToRender::Pose(InstanceId(index as u32), std::mem::take(pose));
                send(&message);
                if let ToRender::Pose(_, lent) = message {
                    *pose = lent;
                }
            }
        }
    }
}

impl Scene {
    /// Poses an entity's instance until [`Self::unpose`], even if that comes and goes meanwhile.
    /// The arguments are the fields of [`Pose`].
    pub fn pose(
        &mut self,
        entity: usize,
        bones: impl IntoIterator<Item = Affine3A>,
        flexes: &[f32],
        gaze: Option<Vec3>,
    ) {
        let slots = &mut self.poses.slots;
        if entity < ID_LIMIT as usize {
            slots.resize_with(slots.len().max(entity + 1), Default::default);
            slots[entity].0.set(bones, flexes, gaze);
            self.poses.touch(entity);
        }
    }

    pub(super) fn pose_of(&self, entity: usize) -> Option<&Pose> {
        (self.poses.has(entity)).then(|| &self.poses.slots[entity].0)
    }

    pub fn unpose(&mut self, entity: usize) {
        if self.poses.has(entity) {
            self.poses.slots[entity].0 = Pose::default();
            self.poses.touch(entity);
        }
    }
}
