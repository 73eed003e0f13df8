//! An instance with the realm's ids resolved, and how each of its parts is drawn.

use glam::{Affine3A, Vec3, Vec4};
use shm_protocol::scene::Instance;

use super::names::Names;
use crate::assets::{MaterialIndex, Model, ModelIndex, Part};
use crate::gpu::programs::Features;

/// A model's switch points are the units that this many pixels cover.
pub const SWITCH_PIXELS: f32 = 50.0;

/// Instances that are alike in this are drawn together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Look {
    pub model: ModelIndex,
    pub lod: u8,
    pub skin: u16,
    pub body: u32,
    /// In place of all of its own.
    pub material: Option<MaterialIndex>,
    /// Its slot, if it has submaterials.
    pub dressed: Option<u32>,
    pub faded: bool,
    pub is_additive: bool,
    pub casts_shadow: bool,
    /// Whether its vertices have baked light.
    pub baked: bool,
}

impl Look {
    pub fn plain(model: ModelIndex) -> Self {
        Self {
            model,
            lod: 0,
            skin: 0,
            body: 0,
            material: None,
            dressed: None,
            faded: false,
            is_additive: false,
            casts_shadow: true,
            baked: false,
        }
    }

    pub fn features(self) -> Features {
        match self.baked {
            true => Features::BAKED,
            false => Features::empty(),
        }
    }

    /// `None` if the part belongs to another body or level of detail.
    pub fn material_of(&self, part: &Part, swaps: &[(u8, MaterialIndex)]) -> Option<MaterialIndex> {
        let own = (part.material(self.skin, self.body)).filter(|_| part.lod == self.lod)?;
        let is_for_it = |swap: &&(u8, _)| Some(swap.0.into()) == part.place(self.skin);
        let swapped = swaps.iter().rfind(is_for_it).map(|swap| swap.1);
        self.material.or(swapped).or(Some(own))
    }
}

#[derive(Debug, Clone)]
pub struct Figure {
    pub look: Look,
    pub transform: Affine3A,
    /// Gamma-encoded, where 1 is white.
    pub color: Vec4,
    pub submaterials: Vec<(u8, MaterialIndex)>,
    pub player_color: Option<Vec3>,
    pub lighting_origin: Option<Vec3>,
    pub forced_lod: Option<u8>,
}

impl Figure {
    pub fn plain(model: ModelIndex, transform: Affine3A) -> Self {
        Self {
            look: Look::plain(model),
            transform,
            color: Vec4::ONE,
            submaterials: Vec::new(),
            player_color: None,
            lighting_origin: None,
            forced_lod: None,
        }
    }

    pub fn new(instance: &Instance, model: ModelIndex, names: &Names) -> Self {
        let swaps = instance.submaterials.iter();
        Self {
            look: Look {
                skin: instance.skin,
                body: instance.body,
                material: instance.material.map(|id| names.material(id)),
                faded: instance.color[3] < u8::MAX || instance.is_additive,
                is_additive: instance.is_additive,
                casts_shadow: instance.casts_shadow,
                ..Look::plain(model)
            },
            transform: instance.transform(),
            color: Vec4::from(instance.color.map(f32::from)) / 255.0,
            submaterials: swaps.map(|&(at, id)| (at, names.material(id))).collect(),
            player_color: instance.player_color,
            lighting_origin: instance.lighting_origin,
            forced_lod: instance.lod,
        }
    }

    pub fn tinted(mut self, color: Vec4) -> Self {
        self.color *= color;
        self.look.faded |= self.color.w < 1.0;
        self
    }

    /// Takes the level of detail for a place where a pixel covers so many units.
    pub fn choose_lod(&mut self, model: &Model, units_a_pixel: f32) {
        // Baked light is only for the vertices of the finest.
        if model.switches.is_empty() || self.look.baked {
            return self.look.lod = 0;
        }
        let axes = self.transform.matrix3;
        let lengths = [axes.x_axis, axes.y_axis, axes.z_axis].map(|it| it.length());
        let covered = SWITCH_PIXELS * units_a_pixel / Vec3::from(lengths).max_element();
        let passed = model.switches.iter().filter(|&&switch| switch <= covered);
        let lod = self.forced_lod.unwrap_or(passed.count() as u8);
        self.look.lod = lod.min(model.switches.len() as u8);
    }
}
