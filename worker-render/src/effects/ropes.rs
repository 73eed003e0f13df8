//! Ropes, of which a built-up server has hundreds. Those out of sight cost a test against the frustum.

use collision::Bounds;
use glam::Vec3;
use rustc_hash::FxHashMap;
use shm_protocol::effects::{EffectId, Rope};

use super::drawing::{Look, Painter};
use super::stream::{CABLE, GENERIC};
use super::{light_at, shapes};
use crate::assets::{Kind, MaterialIndex};
use crate::map::visibility::Footprint;

/// The colour of a rope without a material.
const HEMP: Vec3 = Vec3::new(0.59, 0.46, 0.31);
/// A rope's end is lit anew when it has moved this far, at the least.
const RELIGHT: f32 = 32.0;
/// How far a rope can move before its footprint is worked out again.
const LEEWAY: f32 = 32.0;
/// Being long, a rope shows at this share of the least size of a model.
const THINNEST: f32 = 0.1;
const UNLIT: [(Vec3, Vec3); 2] = [(Vec3::MAX, Vec3::ONE); 2];

struct Hung {
    id: EffectId,
    rope: Rope,
    material: MaterialIndex,
    bounds: Bounds,
    /// The footprint of a box that it has lately been within.
    lately: Option<(Bounds, Footprint)>,
    /// For each end, where its light was taken, and that light in sRGB.
    light: [(Vec3, Vec3); 2],
}

#[derive(Default)]
pub struct Ropes {
    /// By material, unless some have come or gone.
    list: Vec<Hung>,
    is_sorted: bool,
    places: FxHashMap<EffectId, usize>,
}

impl Ropes {
    pub fn add(&mut self, id: EffectId, rope: Rope, material: MaterialIndex) {
        self.places.insert(id, self.list.len());
        self.is_sorted = false;
        self.list.push(Hung {
            id,
            material,
            bounds: shapes::rope_bounds(&rope),
            lately: None,
            light: UNLIT,
            rope,
        });
    }

    /// Returns whether it was there already, with the same material.
    pub fn shift(&mut self, id: EffectId, rope: &Rope) -> bool {
        let hung = self.places.get(&id).map(|&place| &mut self.list[place]);
        let hung = hung.filter(|it| it.rope.material == rope.material);
        hung.map(|it| (it.rope, it.bounds) = (rope.clone(), shapes::rope_bounds(rope)))
            .is_some()
    }

    pub fn remove(&mut self, id: EffectId) {
        if let Some(place) = self.places.remove(&id) {
            self.list.swap_remove(place);
            self.places
                .extend(self.list.get(place).map(|it| (it.id, place)));
            self.is_sorted = false;
        }
    }

    pub fn enter_map(&mut self) {
        (self.list.iter_mut()).for_each(|it| (it.lately, it.light) = (None, UNLIT));
    }
}

impl Painter<'_> {
    pub fn ropes(&mut self, ropes: &mut Ropes, is_opaque_pass: bool) {
        if !std::mem::replace(&mut ropes.is_sorted, true) {
            ropes.list.sort_unstable_by_key(|it| (it.material, it.id));
            (ropes.places).extend(
                ropes
                    .list
                    .iter()
                    .enumerate()
                    .map(|(place, it)| (it.id, place)),
            );
        }
        let mut rest = &mut ropes.list[..];
        while let Some(material) = rest.first().map(|it| it.material) {
            let alike;
            (alike, rest) = rest.split_at_mut(rest.partition_point(|it| it.material == material));
            self.ropes_of(material, alike, is_opaque_pass);
        }
    }

    fn ropes_of(&mut self, own: MaterialIndex, ropes: &mut [Hung], is_opaque_pass: bool) {
        let is_plain = own == MaterialIndex::WHITE || self.scene.assets.materials[own].is_missing();
        let (index, dye) = [(own, Vec3::ONE), (MaterialIndex::WHITE, HEMP)][usize::from(is_plain)];
        let material = &self.scene.assets.materials[index];
        if material.is_translucent() == is_opaque_pass {
            return;
        }
        // Ropes of other shaders, such as the game's lasers, give their own light.
        let is_lit = is_plain || material.kind == Kind::Cable;
        let look = Look {
            program: if is_lit { &CABLE } else { &GENERIC },
            covers: None,
            is_solid: is_opaque_pass,
        };
        let (texture_height, is_tested) = (
            material.size()[1] as f32,
            material.state.depth_compare != wgpu::CompareFunction::Always,
        );
        let (gauge, smallest) = self.scene.gauge(self.shot.view);
        let thinnest = self.scene.budgets.ropes.raise(smallest) * THINNEST;
        for hung in ropes
            .iter_mut()
            .filter(|it| self.shot.frustum.sees(&it.bounds))
        {
            let units_a_pixel = gauge.finest(&hung.bounds);
            let share = interest::presence(hung.rope.width, thinnest * units_a_pixel);
            if share == 0.0
                || self.quads.len() >= self.stream.room()
                || is_tested && self.scene.is_walled_off(self.shot, &hung.bounds)
                || !self.has_in_sight(hung)
            {
                continue;
            }
            self.scene.budgets.ropes.spend(1);
            if is_lit {
                self.light(hung, units_a_pixel);
            }
            let tint = shapes::fractions(hung.rope.color).truncate() * dye;
            let colors = hung
                .light
                .map(|it| (if is_lit { tint * it.1 } else { tint }).extend(1.0));
            let add = |quad| self.quads.push(quad);
            shapes::rope((&hung.rope, share), colors, texture_height, &self.eye, add);
            if !is_opaque_pass {
                self.flush(index, look, hung.bounds.center());
            }
        }
        self.flush(index, look, self.eye.origin);
    }

    fn has_in_sight(&self, hung: &mut Hung) -> bool {
        self.scene.map.as_ref().is_none_or(|map| {
            let footprint = map
                .visibility
                .follow(&map.bsp, hung.bounds, LEEWAY, &mut hung.lately);
            map.visibility
                .sight()
                .is_some_and(|it| it.includes(footprint))
        })
    }

    fn light(&mut self, hung: &mut Hung, units_a_pixel: f32) {
        let is_thrifty = self.scene.interest().relight_budget > 0;
        let reach = self
            .scene
            .budgets
            .relight_reach(units_a_pixel * f32::from(is_thrifty));
        let [from, to] = hung.rope.ends;
        for (light, part) in hung.light.iter_mut().zip([0.25, 0.75]) {
            let end = from.lerp(to, part);
            if light.0.distance(end) > reach.max(RELIGHT) {
                *light = (end, light_at(self.scene.map.as_ref(), end));
                self.scene.budgets.relights.spend(1);
            }
        }
    }
}
