//! Ragdolls that the server simulates, and the posing of every ragdoll's bones.

use std::rc::Rc;

use glam::Vec3;
use physics::{Model, Pose};

use super::{Physics, rigid};
use crate::entities::{self, History, PerEntity, Prop, Span};
use crate::{EntityHandle, Game};

const POSITIONS: Prop<Vec3> = Prop::named("m_ragPos");
const ANGLES: Prop<Vec3> = Prop::named("m_ragAngles");

#[derive(Debug)]
pub(super) struct Limbs {
    model: Rc<Model>,
    model_index: u16,
    histories: Vec<History>,
    is_listed: bool,
}

#[derive(Debug, Default)]
pub(super) struct Networked {
    pub all: PerEntity<Limbs>,
    /// Those that are between two poses. No other is visited in a frame.
    moving: Vec<EntityHandle>,
    span: Span,
}

impl Physics {
    /// Says which snapshot the next news is of.
    pub(crate) fn begin_snapshot(&mut self, span: Span) {
        self.networked.span = span;
    }

    pub(crate) fn limb_pose(&self, handle: EntityHandle, limb: usize) -> Option<Pose> {
        match self.networked.all.get(handle) {
            Some(limbs) => Some(rigid(limbs.histories.get(limb)?.pose)),
            None => self
                .world
                .as_ref()?
                .shown(*self.objects.get(handle)?.bodies.get(limb)?),
        }
    }
}

impl Game {
    pub(super) fn follow_limbs(&mut self, handle: EntityHandle) -> Option<()> {
        let entity = self.entities()?.get(handle)?;
        entity.raw(POSITIONS).or(entity.raw(POSITIONS.at(1)))?;
        let model_index = entity.props.look.model;
        let known = self.physics()?.networked.all.get(handle);
        if known.is_none_or(|it| it.model_index != model_index) {
            self.physics()?.networked.all.remove(handle);
            let (model, histories) = (self.physics_model_of(handle)?, Vec::new());
            let limbs = Limbs {
                model,
                model_index,
                histories,
                is_listed: false,
            };
            self.physics()?.networked.all.insert(handle, limbs);
        }
        let level = self.level.as_mut()?;
        let (entity, networked) = (level.entities.get(handle)?, &mut level.physics.networked);
        let limbs = networked.all.get_mut(handle)?;
        for limb in 0..limbs.model.limbs.len() {
            let pose =
                entities::Pose::new(entity.get(POSITIONS.at(limb)), entity.get(ANGLES.at(limb)));
            match limbs.histories.get_mut(limb) {
                Some(history) => history.record(networked.span, pose, false),
                None => limbs.histories.push(History::at_rest(pose)),
            }
        }
        if !std::mem::replace(&mut limbs.is_listed, true) {
            networked.moving.push(handle);
        }
        Some(())
    }

    pub(super) fn show_networked_limbs(&mut self) -> Option<()> {
        let time = self.entities()?.time();
        let mut moving = std::mem::take(&mut self.physics()?.networked.moving);
        moving.retain(|&handle| self.show_limbs(handle, time) == Some(true));
        self.physics()?.networked.moving = moving;
        Some(())
    }

    /// Says whether it has further to go.
    fn show_limbs(&mut self, handle: EntityHandle, time: f64) -> Option<bool> {
        let physics = self.physics()?;
        let limbs = physics.networked.all.get_mut(handle)?;
        let histories = limbs.histories.iter_mut();
        limbs.is_listed = histories.fold(false, |goes_on, it| it.advance(time) | goes_on);
        physics.poses.clear();
        (physics.poses).extend(limbs.histories.iter().map(|it| rigid(it.pose)));
        let (model, goes_on) = (Rc::clone(&limbs.model), limbs.is_listed);
        self.pose_limbs(handle, &model);
        Some(goes_on)
    }

    /// Puts an entity's bones at [`Physics::poses`].
    pub(super) fn pose_limbs(&mut self, handle: EntityHandle, model: &Model) -> Option<()> {
        let physics = self.physics()?;
        let (mut bones, limbs) = (std::mem::take(&mut physics.bones), model.limbs.iter());
        bones.clear();
        bones.extend(
            limbs
                .zip(&physics.poses)
                .filter_map(|(limb, &pose)| Some((limb.bone?, pose.into()))),
        );
        if let Some(animator) = self.animator_mut(handle) {
            animator.set_ragdoll(&bones);
        }
        self.physics()?.bones = bones;
        Some(())
    }
}
