//! The rules for instances and their poses.

use std::collections::HashMap;

use shm_protocol::scene::{ID_LIMIT, Instance, InstanceId, Pose};

use crate::budget::{Refusal, limit, require};

/// The memory of the retained poses.
#[derive(Debug, Default)]
pub(crate) struct Poses {
    each: HashMap<InstanceId, usize>,
    total: usize,
}

impl Poses {
    pub fn set(&mut self, id: InstanceId, pose: &Pose) -> Result<(), Refusal> {
        require(id.0 < ID_LIMIT, Refusal::Handle)?;
        check_pose(pose)?;
        let total = self.total - self.each.get(&id).unwrap_or(&0) + pose.bytes();
        require(total <= limit::POSE_MEMORY, Refusal::Bones)?;
        self.each.insert(id, pose.bytes());
        self.total = total;
        Ok(())
    }

    pub fn remove(&mut self, id: InstanceId) {
        self.total -= self.each.remove(&id).unwrap_or(0);
    }
}

pub(crate) fn check_instance(it: &Instance) -> Result<(), Refusal> {
    let fits = it.submaterials.len() <= Instance::MAX_SUBMATERIALS;
    require(fits, Refusal::Size)?;
    let vectors = [Some(it.origin), it.player_color, it.lighting_origin];
    let is_finite = vectors.iter().flatten().all(|it| it.is_finite())
        && it.rotation.is_finite()
        && it.scale.is_finite()
        && it.matrix.as_ref().is_none_or(|it| it.is_finite());
    require(is_finite, Refusal::Number)
}

pub(crate) fn check_pose(pose: &Pose) -> Result<(), Refusal> {
    let fits = pose.bones.len() <= Pose::MAX_BONES && pose.flexes.len() <= Pose::MAX_FLEXES;
    require(fits, Refusal::Size)?;
    let is_finite = pose.bones.iter().all(|it| it.is_finite())
        && pose.flexes.iter().all(|it| it.is_finite())
        && pose.gaze.is_none_or(|it| it.is_finite());
    require(is_finite, Refusal::Number)
}
