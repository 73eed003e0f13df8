//! How large each material is on the screen, which tells what its textures need.
//!
//! Only distance counts. What is behind the player or a wall keeps its texels, so that turning round
//! or opening a door shows no change. Nothing here runs while every texture fits at full size.

use collision::Bounds;
use glam::{IVec3, Vec3};
use rustc_hash::FxHashMap;

use super::{Assets, Kind, MaterialIndex};

/// The map's faces are measured together within cubes of this side.
const CELL: f32 = 512.0;
/// The pixels that a repeat of a texture is taken to cover where that cannot be measured.
const UNMEASURED: f32 = 4096.0;
const MAX_EYES: usize = 8;
const FRAMES_BETWEEN_SURVEYS: u32 = 16;
/// A texture that is no longer needed loses its claim to a mip in this many frames.
const FRAMES_TO_FADE: f32 = 60.0;

/// A camera's place, and the pixels that a unit covers at a distance of one.
pub type Eye = (Vec3, f32);

#[derive(Default)]
pub struct Streaming {
    /// Whether distance counts.
    pub is_on: bool,
    /// The most units that one repeat of a material's textures spans on any mesh.
    repeats: FxHashMap<MaterialIndex, f32>,
    world: FxHashMap<(MaterialIndex, IVec3), (Bounds, f32)>,
    eyes: Vec<Eye>,
    /// The most pixels that a repeat covers, of those seen since the last survey.
    needs: FxHashMap<MaterialIndex, f32>,
    /// Whether the last survey took every texture to be near.
    was_blind: bool,
    frames: u32,
    /// Textures have come or changed since the last survey.
    pub(super) has_news: bool,
}

impl Streaming {
    pub(super) fn forget_map(&mut self) {
        *self = Self {
            is_on: self.is_on,
            ..Self::default()
        };
    }

    pub(super) fn note_repeat(&mut self, material: MaterialIndex, units: f32) {
        let most = self.repeats.entry(material).or_default();
        *most = most.max(units);
    }

    pub fn note_face(&mut self, material: MaterialIndex, bounds: Bounds, repeat: f32) {
        self.note_repeat(material, repeat);
        let cell = (material, (bounds.center() / CELL).floor().as_ivec3());
        let (all, most) = self.world.entry(cell).or_insert((bounds, repeat));
        *all = Bounds::new(all.min.min(bounds.min), all.max.max(bounds.max));
        *most = most.max(repeat);
    }

    /// For what scripts, effects and the sky draw.
    pub fn note_unmeasured(&mut self, material: MaterialIndex) {
        self.needs.insert(material, UNMEASURED);
    }

    pub fn end_frame(&mut self) {
        self.frames = self.frames.saturating_add(1);
    }

    /// A frame without cameras leaves those of the last that had any.
    pub fn note_eyes(&mut self, eyes: impl Iterator<Item = Eye>) {
        let mut eyes = eyes.peekable();
        if eyes.peek().is_some() {
            self.has_news |= self.eyes.is_empty();
            self.eyes.clear();
            self.eyes.reserve(MAX_EYES);
        }
        for eye in eyes {
            if self.eyes.len() < MAX_EYES && !self.eyes.contains(&eye) {
                self.eyes.push(eye);
            }
        }
    }

    /// The most pixels that a unit covers anywhere in a box.
    pub fn nearness(&self, bounds: &Bounds) -> f32 {
        nearness(&self.eyes, bounds)
    }

    pub fn note_placed(&mut self, material: MaterialIndex, pixels_a_unit: f32) {
        let pixels = (self.repeats.get(&material)).map_or(UNMEASURED, |it| it * pixels_a_unit);
        raise(&mut self.needs, material, pixels);
    }
}

fn nearness(eyes: &[Eye], bounds: &Bounds) -> f32 {
    let distance = |eye: Vec3| eye.distance(eye.max(bounds.min).min(bounds.max)).max(1.0);
    let each = eyes.iter().map(|&(eye, pixels)| pixels / distance(eye));
    each.fold(0.0, f32::max)
}

fn raise(needs: &mut FxHashMap<MaterialIndex, f32>, material: MaterialIndex, pixels: f32) {
    let most = needs.entry(material).or_default();
    *most = most.max(pixels.min(UNMEASURED));
}

impl Assets {
    /// If so, each instance is to be noted, and [`Self::stream`] called.
    pub fn is_survey_due(&mut self) -> bool {
        let it = &mut self.streaming;
        if !std::mem::take(&mut it.has_news) && it.frames < FRAMES_BETWEEN_SURVEYS {
            return false;
        }
        let is_short = self.materials.textures.is_short();
        it.frames *= u32::from(is_short);
        is_short
    }

    /// Starts to load some textures again at the sizes that they should have.
    pub fn stream(&mut self) {
        let it = &mut self.streaming;
        for (&(material, _), (bounds, repeat)) in &it.world {
            raise(&mut it.needs, material, repeat * nearness(&it.eyes, bounds));
        }
        let fading = std::mem::take(&mut it.frames) as f32 / FRAMES_TO_FADE;
        let is_blind = !it.is_on || it.eyes.is_empty();
        // What was only assumed does not linger.
        let was_blind = std::mem::replace(&mut it.was_blind, is_blind);
        (self.materials.textures).fade(if was_blind { f32::INFINITY } else { fading });
        if is_blind {
            self.materials.textures.need_all(UNMEASURED);
        }
        for (index, pixels) in it.needs.drain() {
            let material = &self.materials[index];
            // These do not lay their textures on by a mesh's coordinates.
            let is_projected = matches!(material.kind, Kind::Eyes | Kind::EyeRefract | Kind::Water);
            let pixels = if is_projected { UNMEASURED } else { pixels };
            let places = material.textures.each_ref().map(|it| it.as_ref()?.place);
            for place in places.into_iter().flatten() {
                self.materials.textures.need(place, pixels);
            }
        }
        self.materials.textures.resize_some(&mut self.loader);
    }
}
