//! One animated thing: what it is asked to do, and where its bones then are.

use std::sync::Arc;

use glam::{Affine3A, Mat3A, Vec3, Vec3A};

use crate::jiggle::Jiggle;
use crate::playback::{FADE_LIMIT, Fade};
use crate::{LAYERS, Layer, Model};

/// How far flesh is taken to reach beyond a bone, at least.
const FLESH: f32 = 8.0;

/// What a script or a tool does to one bone, on top of its animation.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Manipulation {
    /// In the parent's space.
    pub position: Vec3,
    /// Pitch, yaw and roll in degrees, in the bone's own space.
    pub angles: Vec3,
    /// Of this bone's flesh alone, not of its children.
    pub scale: Vec3,
    /// Whether it jiggles, if not as the model says.
    pub jiggles: Option<bool>,
}

impl Manipulation {
    pub const NONE: Self = Self {
        position: Vec3::ZERO,
        angles: Vec3::ZERO,
        scale: Vec3::ONE,
        jiggles: None,
    };
}

#[derive(Debug, Clone)]
pub struct Animator {
    pub base: Layer,
    /// Played over `base`, in order.
    pub layers: [Layer; LAYERS],
    /// The inputs of the bone controllers, from 0 to 1. `None` leaves a bone as it is animated.
    pub controllers: [Option<f32>; 4],
    /// One value for each flex controller, in its own range.
    pub flexes: Vec<f32>,
    /// Multiplies them all.
    pub flex_scale: f32,
    /// Where the eyes look, in the world.
    pub view_target: Option<Vec3>,
    /// The same in the space of the attachment `eyes`. It goes first.
    pub local_view_target: Option<Vec3>,
    /// For the first so many bones.
    pub manipulations: Vec<Manipulation>,
    pub uses_ik: bool,
    /// From the model's space to the world.
    pub transform: Affine3A,
    pub(crate) model: Arc<Model>,
    pub(crate) parameters: Vec<f32>,
    /// The newest first.
    pub(crate) fades: Vec<Fade>,
    /// Empty, or for each bone where physics has it in the world.
    pub(crate) ragdoll: Vec<Option<Affine3A>>,
    /// The model last merged onto, and its bone for each of ours.
    pub(crate) merge: Option<(Arc<Model>, Vec<Option<usize>>)>,
    /// Empty until a bone jiggles, then one for each bone.
    pub(crate) jiggles: Vec<Jiggle>,
    pub(crate) is_jiggling: bool,
    pub(crate) bones: Vec<Affine3A>,
    /// The scaled controllers that `flex_weights` were worked out for.
    pub(crate) weighed: Vec<f32>,
    pub(crate) flex_weights: Vec<f32>,
    pub(crate) posed_at: Option<f64>,
}

fn at_rest(parameter: &crate::Parameter) -> f32 {
    match parameter.start < 0.0 && parameter.end > 0.0 {
        true => 0.0,
        false => parameter.from_part(0.5),
    }
}

impl Animator {
    /// Plays the first sequence, at the world's origin. The bones are at rest until it is posed.
    pub fn new(model: Arc<Model>) -> Self {
        Self {
            base: Layer::new(0),
            layers: [Layer::OFF; LAYERS],
            controllers: [None; 4],
            flexes: vec![0.0; model.face.controllers.len()],
            flex_scale: 1.0,
            view_target: None,
            local_view_target: None,
            manipulations: Vec::new(),
            uses_ik: true,
            transform: Affine3A::IDENTITY,
            parameters: model.parameters.iter().map(at_rest).collect(),
            fades: Vec::with_capacity(FADE_LIMIT),
            ragdoll: Vec::new(),
            merge: None,
            jiggles: Vec::new(),
            is_jiggling: false,
            bones: model.rest().to_vec(),
            weighed: Vec::new(),
            flex_weights: vec![0.0; model.face.flexes],
            posed_at: None,
            model,
        }
    }

    pub fn model(&self) -> &Arc<Model> {
        &self.model
    }

    /// The value of each pose parameter.
    pub fn parameters(&self) -> &[f32] {
        &self.parameters
    }

    /// Sets a pose parameter, in the model's units, to the nearest value that it can take.
    pub fn set_parameter(&mut self, index: usize, value: f32) {
        if let Some(parameter) = self
            .model
            .parameters
            .get(index)
            .filter(|_| value.is_finite())
        {
            self.parameters[index] = parameter.limit(value);
        }
    }

    pub fn manipulation(&self, bone: usize) -> Manipulation {
        *self.manipulations.get(bone).unwrap_or(&Manipulation::NONE)
    }

    pub fn manipulate(&mut self, bone: usize, change: Manipulation) {
        let all = &mut self.manipulations;
        if bone < self.bones.len() {
            all.resize(all.len().max(bone + 1), Manipulation::NONE);
            all[bone] = change;
            while all.pop_if(|it| *it == Manipulation::NONE).is_some() {}
        }
    }

    /// Puts each pose parameter at zero, or in the middle of a range that does not span it.
    pub fn clear_parameters(&mut self) {
        (self.parameters).splice(.., self.model.parameters.iter().map(at_rest));
    }

    /// Puts these bones at these places in the world until further notice. The others follow their
    /// parents.
    pub fn set_ragdoll(&mut self, bones: &[(usize, Affine3A)]) {
        self.ragdoll.clear();
        for &(bone, to_world) in bones.iter().filter(|it| it.0 < self.bones.len()) {
            self.ragdoll.resize(self.bones.len(), None);
            self.ragdoll[bone] = Some(to_world);
        }
    }

    pub fn is_ragdoll(&self) -> bool {
        !self.ragdoll.is_empty()
    }

    pub fn has_pose(&self) -> bool {
        self.posed_at.is_some()
    }

    /// From each bone's space to the model's.
    pub fn bones(&self) -> &[Affine3A] {
        &self.bones
    }

    /// For each bone, from a vertex at rest to where it is posed in the model's space.
    pub fn skinning(&self) -> impl ExactSizeIterator<Item = Affine3A> {
        (self.bones.iter().zip(&self.model.bones)).map(|(&posed, bone)| posed * bone.model_to_bone)
    }

    /// One for each of the model's flexes.
    pub fn flex_weights(&self) -> &[f32] {
        &self.flex_weights
    }

    /// Where the eyes look, in the model's space. `None` is straight ahead.
    pub fn eye_target(&self) -> Option<Vec3> {
        let eyes = || self.attachment(self.model.attachment("eyes")?);
        let local = |target| eyes().unwrap_or(self.transform).transform_point3(target);
        let target = self.local_view_target.map(local).or(self.view_target)?;
        Some(self.transform.inverse().transform_point3(target)).filter(|it| it.is_finite())
    }

    pub fn bone_to_world(&self, bone: usize) -> Option<Affine3A> {
        Some(self.transform * *self.bones.get(bone)?)
    }

    /// Moves one bone, but not its children, until the next pose.
    pub fn set_bone_to_world(&mut self, bone: usize, to_world: Affine3A) {
        let to_model = self.transform.inverse() * to_world;
        if let Some(bone) = self.bones.get_mut(bone).filter(|_| to_model.is_finite()) {
            *bone = to_model;
        }
    }

    /// From an attachment's space to the world.
    pub fn attachment(&self, index: usize) -> Option<Affine3A> {
        let attachment = self.model.attachments.get(index)?;
        let mut to_world = self.bone_to_world(attachment.bone)? * attachment.to_bone;
        if attachment.is_world_aligned {
            to_world.matrix3 = Mat3A::IDENTITY;
        }
        Some(to_world)
    }

    /// The corners of a box around the pose, in the model's space.
    pub fn bounds(&self) -> (Vec3, Vec3) {
        let model = &*self.model;
        let hitboxes = model
            .hitbox_sets
            .iter()
            .take(1)
            .flat_map(|set| &set.hitboxes);
        let flesh = hitboxes.map(|hitbox| {
            let bone = &self.bones[hitbox.bone];
            let middle = bone.transform_point3a(hitbox.mins.midpoint(hitbox.maxs).into());
            (
                middle,
                bone.matrix3.abs() * Vec3A::from(hitbox.maxs - hitbox.mins).abs() / 2.0,
            )
        });
        let joints = self
            .bones
            .iter()
            .map(|bone| (bone.translation, Vec3A::splat(FLESH)));
        let boxes = flesh
            .chain(joints)
            .map(|(middle, half)| (middle - half, middle + half));
        let around = boxes.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        around.map_or(model.view_bounds, |(mins, maxs)| (mins.into(), maxs.into()))
    }
}
