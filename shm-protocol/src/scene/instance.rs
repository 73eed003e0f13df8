//! A model in the world: where it is, how it is dressed, and how it is posed.

use glam::{Affine3A, Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::{Color, MaterialId, ModelId};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Instance {
    pub model: ModelId,
    pub origin: Vec3,
    pub rotation: Quat,
    pub scale: f32,
    /// Moves the model before the three above do.
    pub matrix: Option<Box<Affine3A>>,
    pub color: Color,
    /// Whether it adds its light to what is behind it.
    pub is_additive: bool,
    pub skin: u16,
    pub body: u32,
    /// In place of all of the model's materials.
    pub material: Option<MaterialId>,
    /// In place of single ones, by their places in the model's list.
    pub submaterials: Vec<(u8, MaterialId)>,
    /// For the PlayerColor proxy. 1 is white.
    pub player_color: Option<Vec3>,
    /// A level of detail, whatever its size on the screen. 0 is the finest.
    pub lod: Option<u8>,
    /// Where it takes its light from, if not its centre.
    pub lighting_origin: Option<Vec3>,
    pub casts_shadow: bool,
    /// A script draws it, so the retained scene shows it only in shadows and reflections.
    pub is_scripted: bool,
}

impl Instance {
    pub const MAX_SUBMATERIALS: usize = 32;

    /// The model as its file has it, at the world's origin.
    pub fn new(model: ModelId) -> Self {
        Self {
            model,
            origin: Vec3::ZERO,
            rotation: Quat::IDENTITY,
            scale: 1.0,
            matrix: None,
            color: [u8::MAX; 4],
            is_additive: false,
            skin: 0,
            body: 0,
            material: None,
            submaterials: Vec::new(),
            player_color: None,
            lod: None,
            lighting_origin: None,
            casts_shadow: true,
            is_scripted: false,
        }
    }

    /// From the model's space to the world. It is not finite if the rotation is none.
    pub fn transform(&self) -> Affine3A {
        let rotation = self.rotation / self.rotation.length();
        let placed = Affine3A::from_rotation_translation(rotation, self.origin)
            * Affine3A::from_scale(Vec3::splat(self.scale));
        self.matrix.as_ref().map_or(placed, |it| placed * **it)
    }
}

/// Without bones, a model stands in the first frame of its first sequence.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Pose {
    /// For each of the model's bones, how it moves its vertices, in the model's space.
    #[serde(with = "super::bones")]
    pub bones: Vec<Affine3A>,
    /// The weight of each of the model's flexes.
    #[serde(deserialize_with = "crate::spare::read_list")]
    pub flexes: Vec<f32>,
    /// What the eyes look at, in the model's space.
    pub gaze: Option<Vec3>,
}

impl Pose {
    pub const MAX_BONES: usize = 256;
    pub const MAX_FLEXES: usize = 1024;

    /// Keeps its memory.
    pub fn set(
        &mut self,
        bones: impl IntoIterator<Item = Affine3A>,
        flexes: &[f32],
        gaze: Option<Vec3>,
    ) {
        self.bones.clear();
        (self.bones).extend(bones.into_iter().take(Self::MAX_BONES));
        self.flexes.clear();
        // Most faces are at rest.
        if flexes.iter().any(|&weight| weight != 0.0) {
            (self.flexes).extend(flexes.iter().take(Self::MAX_FLEXES));
        }
        self.gaze = gaze;
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.bones[..]) + size_of_val(&self.flexes[..])
    }
}
