//! What makes a model move: its bones, what hangs on them, and its sequences.

use std::ops::RangeInclusive;

use collision::Bounds;
use formats::mdl::AnimationFlags;
use glam::{Affine3A, Vec3};

#[derive(Clone)]
pub struct Bone {
    pub name: String,
    pub parent: Option<usize>,
    /// From the bone to the model.
    pub rest: Affine3A,
}

pub struct Attachment {
    pub name: &'static str,
    pub bone: usize,
    /// From the attachment to the model, at rest.
    pub rest: Affine3A,
}

/// A part of a body, which has a hitbox and a solid.
pub struct Limb {
    pub bone: usize,
    pub hit_group: i32,
    /// In the bone's space.
    pub bounds: Bounds,
    /// In kilograms.
    pub mass: f32,
    /// The degrees that it turns either way about its x, y and z axes.
    pub limits: [[f32; 2]; 3],
}

/// Three bones that bend in the middle, towards the first one's +y.
pub type Chain = (&'static str, [usize; 3]);

pub struct Animation {
    /// In each frame, each bone in its parent's space, or its change for a delta.
    pub frames: Vec<Vec<Affine3A>>,
    pub is_delta: bool,
    pub seconds: f32,
    /// How far the model is meant to go meanwhile.
    pub travel: Vec3,
}

#[derive(Clone)]
pub struct Sequence {
    pub name: String,
    pub activity: String,
    pub flags: AnimationFlags,
    /// One, or three rows of three.
    pub animations: Vec<usize>,
    /// Those that choose the column and the row.
    pub parameters: Option<[usize; 2]>,
    /// Sequences that play on top of it.
    pub layers: Vec<usize>,
}

#[derive(Default)]
pub struct Rig {
    pub bones: Vec<Bone>,
    pub attachments: Vec<Attachment>,
    pub limbs: Vec<Limb>,
    pub chains: Vec<Chain>,
    pub parameters: Vec<(&'static str, RangeInclusive<f32>)>,
    pub animations: Vec<Animation>,
    pub sequences: Vec<Sequence>,
}

impl Rig {
    pub const STATIC_BONE: &str = "static_prop";

    /// One bone that stays where it is.
    pub fn rigid(name: &str, rest: Affine3A) -> Self {
        let (name, parent) = (name.to_owned(), None);
        let mut rig = Self {
            bones: vec![Bone { name, parent, rest }],
            ..Self::default()
        };
        let still = rig.add_animation(Animation {
            frames: vec![vec![rest]],
            is_delta: false,
            seconds: 0.0,
            travel: Vec3::ZERO,
        });
        rig.add_sequence("idle", "", vec![still]).flags = AnimationFlags::LOOPING;
        rig
    }

    pub fn add_animation(&mut self, animation: Animation) -> usize {
        self.animations.push(animation);
        self.animations.len() - 1
    }

    pub fn add_sequence(
        &mut self,
        name: &str,
        activity: &str,
        animations: Vec<usize>,
    ) -> &mut Sequence {
        let mut flags = AnimationFlags::DELTA | AnimationFlags::POST;
        flags.set(flags, self.animations[animations[0]].is_delta);
        self.sequences.push_mut(Sequence {
            name: name.to_owned(),
            activity: activity.to_owned(),
            flags,
            animations,
            parameters: None,
            layers: Vec::new(),
        })
    }

    /// A bone at rest in its parent's space.
    pub fn local(&self, bone: usize) -> Affine3A {
        let Bone { parent, rest, .. } = self.bones[bone];
        parent.map_or(rest, |parent| self.bones[parent].rest.inverse() * rest)
    }

    /// The limb that a bone moves with.
    pub fn limb_of(&self, bone: usize) -> Option<usize> {
        let own = self.limbs.iter().position(|limb| limb.bone == bone);
        own.or_else(|| self.limb_of(self.bones[bone].parent?))
    }
}
