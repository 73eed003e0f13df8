//! The order in which a pose is made: sequences, controllers, IK, then the bones from the root out.

use std::cell::RefCell;
use std::sync::Arc;

use formats::mdl::Procedure;
use glam::{Affine3A, EulerRot, Mat3A, Quat, Vec3, Vec3A};

use crate::joint::unit;
use crate::lanes::{self, Four, LANES};
use crate::mixer::{Mixer, Scratch};
use crate::{Animator, Ground, Manipulation, ik, jiggle, procedural};

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

impl Animator {
    /// Works out the bones and the flex weights. `time` runs the clocked sequences and the springs.
    pub fn pose(&mut self, time: f64) {
        self.pose_among(None, None, time);
    }

    /// The same, with each bone that `parent` also has by name put where that one is.
    pub fn pose_on(&mut self, parent: &Self, time: f64) {
        self.pose_among(Some(parent), None, time);
    }

    /// The same, with feet put on the ground where their animations ask for it.
    pub fn pose_among(&mut self, parent: Option<&Self>, ground: Option<&dyn Ground>, time: f64) {
        if let Some(theirs) = parent.map(|parent| &parent.model)
            && !(self.merge.as_ref()).is_some_and(|known| Arc::ptr_eq(&known.0, theirs))
        {
            let bones = self.model.bones.iter().map(|bone| theirs.bone(&bone.name));
            self.merge = Some((theirs.clone(), bones.collect()));
        }
        let seconds = self.posed_at.replace(time).map_or(0.0, |last| time - last);
        SCRATCH.with_borrow_mut(|scratch| {
            let mut pose = scratch.take();
            self.mix(&mut pose, time, scratch);
            self.adjust(&mut pose);
            if self.uses_ik && !self.is_ragdoll() {
                ik::reach(
                    &self.model,
                    &mut pose,
                    &scratch.goals,
                    ground,
                    &self.transform,
                );
            }
            self.manipulate_joints(&mut pose);
            self.assemble(&pose, parent, seconds as f32);
            scratch.give(pose);
        });
        self.weigh_flexes();
    }

    fn mix(&self, pose: &mut Vec<Four>, time: f64, scratch: &mut Scratch) {
        let model = &*self.model;
        pose.extend_from_slice(&model.rest_pose);
        let mut mixer = Mixer::new(model, &self.parameters, time, scratch);
        // A sequence that the model lacks is its first, as for a server with another version of it.
        let base = Some(self.base.sequence).filter(|&it| it < model.sequences.len());
        mixer.play(pose, base.unwrap_or(0), self.base.cycle, self.base.weight);
        for layer in self
            .fades
            .iter()
            .map(|fade| &fade.layer)
            .chain(&self.layers)
        {
            if layer.weight > 0.0 {
                mixer.play(pose, layer.sequence, layer.cycle, layer.weight);
            }
        }
        mixer.autoplay(pose);
    }

    /// Bone controllers slide a bone along an axis, or turn it about one in degrees.
    fn adjust(&self, pose: &mut [Four]) {
        for rule in self
            .model
            .mdl()
            .bone_controllers
            .iter()
            .take(self.bones.len() * 6)
        {
            let (bone, motion) = (rule.bone as usize, rule.motion.trailing_zeros() as usize);
            if let Some(&Some(input)) = self.controllers.get(rule.input as usize)
                && bone < self.bones.len()
            {
                let value = rule.start + (rule.end - rule.start) * unit(input);
                let (mut joint, axis) = (lanes::get(pose, bone), Vec3::AXES[motion % 3]);
                match motion {
                    0..3 => joint.position += Vec3A::from(axis * value),
                    3..6 => {
                        joint.rotation =
                            Quat::from_axis_angle(axis, value.to_radians()) * joint.rotation
                    }
                    _ => {}
                }
                lanes::set(pose, bone, joint);
            }
        }
    }

    fn manipulate_joints(&self, pose: &mut [Four]) {
        for (bone, change) in (0..self.bones.len()).zip(&self.manipulations) {
            if *change != Manipulation::NONE {
                let mut joint = lanes::get(pose, bone);
                joint.position += Vec3A::from(change.position);
                let [pitch, yaw, roll] = change.angles.to_array().map(f32::to_radians);
                joint.rotation *= Quat::from_euler(EulerRot::ZYX, yaw, pitch, roll);
                lanes::set(pose, bone, joint);
            }
        }
    }

    fn assemble(&mut self, pose: &[Four], parent: Option<&Self>, seconds: f32) {
        let is_plain = parent.is_none() && !self.is_ragdoll() && self.manipulations.is_empty();
        let mut bones = std::mem::take(&mut self.bones);
        let mut spaces = None;
        self.is_jiggling = false;
        for (group, four) in pose.iter().enumerate() {
            let locals = four.matrices();
            for (bone, local) in (group * LANES..bones.len()).zip(&locals) {
                let about = &self.model.mdl().bones[bone];
                bones[bone] = about.parent.map_or(*local, |parent| bones[parent] * *local);
                if !is_plain || about.procedure.is_some() {
                    let spaces = spaces.get_or_insert_with(|| Spaces::new(self, parent));
                    bones[bone] = self.overrule(&bones, bone, parent, spaces, seconds);
                }
            }
        }
        for (bone, change) in bones.iter_mut().zip(&self.manipulations) {
            bone.matrix3 *= Mat3A::from_diagonal(change.scale);
        }
        let sum = |bone: &Affine3A| (bone.x_axis + bone.y_axis) + (bone.z_axis + bone.translation);
        if !bones.iter().map(sum).sum::<Vec3A>().is_finite() {
            bones.copy_from_slice(self.model.rest());
        }
        self.bones = bones;
    }

    /// Where a bone is if a parent, physics, a rule or a spring has a say in it.
    #[inline(never)]
    fn overrule(
        &mut self,
        bones: &[Affine3A],
        bone: usize,
        parent: Option<&Self>,
        spaces: &Spaces,
        seconds: f32,
    ) -> Affine3A {
        if let Some((parent, (_, theirs))) = parent.zip(self.merge.as_ref())
            && let Some(theirs) = theirs[bone]
        {
            return spaces.from_parent * parent.bones[theirs];
        }
        let animated = match self.ragdoll.get(bone) {
            Some(Some(to_world)) => {
                let translation = to_world.translation / spaces.scale;
                spaces.from_unscaled
                    * Affine3A {
                        translation,
                        ..*to_world
                    }
            }
            _ => bones[bone],
        };
        let (scripted, wish) = (
            jiggle::scripted(),
            self.manipulations.get(bone).and_then(|it| it.jiggles),
        );
        let rule = match (&self.model.mdl().bones[bone].procedure, wish) {
            (Some(Procedure::Jiggle(..)), Some(false)) | (None, None | Some(false)) => {
                return animated;
            }
            (&Some(Procedure::Jiggle(rule, boing)), _) => (rule, boing),
            (None, Some(true)) => (&scripted, None),
            (Some(rule), _) => {
                let posed = procedural::pose(&self.model, bones, bone, rule);
                return posed.filter(Affine3A::is_finite).unwrap_or(animated);
            }
        };
        self.is_jiggling = true;
        self.jiggles.resize(bones.len(), Default::default());
        spaces.from_unscaled
            * self.jiggles[bone].follow(rule, spaces.to_unscaled * animated, seconds)
    }

    fn weigh_flexes(&mut self) {
        let scaled = self.flexes.iter().map(|value| value * self.flex_scale);
        if !scaled.clone().eq(self.weighed.iter().copied()) {
            self.weighed.clear();
            self.weighed.extend(scaled);
            self.model.face.weigh(&self.weighed, &mut self.flex_weights);
        }
    }
}

/// Ways between the model's space and others. In the *unscaled* world, the model has its own size.
struct Spaces {
    scale: f32,
    to_unscaled: Affine3A,
    from_unscaled: Affine3A,
    from_parent: Affine3A,
}

impl Spaces {
    fn new(own: &Animator, parent: Option<&Animator>) -> Self {
        let scale = own.transform.x_axis.length();
        let to_unscaled = Affine3A::from_scale(Vec3::splat(scale.recip())) * own.transform;
        let elsewhere = parent.filter(|parent| parent.transform != own.transform);
        Self {
            scale,
            to_unscaled,
            from_unscaled: to_unscaled.inverse(),
            from_parent: elsewhere.map_or(Affine3A::IDENTITY, |it| {
                own.transform.inverse() * it.transform
            }),
        }
    }
}
