//! What adds geometry or light to the scene: particles, sprites, beams, ropes, overlays, decals,
//! grass, dynamic lights and projected textures.
//!
//! They join the scene's retained passes as ordinary draws, so every view shows them.

mod details;
mod drawing;
mod guests;
mod lights;
mod marks;
mod projection;
mod ropes;
mod shapes;
mod stream;
mod systems;

use std::collections::{BTreeMap, VecDeque};

use glam::Vec3;
use particles::{Eye, Quad};
use shm_protocol::effects::{Changes, DECAL_LIMIT, EFFECT_LIMIT, Effect, EffectId, SpriteMode};

use crate::assets::{Assets, MaterialIndex, Usage, written};
use crate::frame::Detail;
use crate::gpu::slots::Slots;
use crate::map::Map;
use crate::scene::{MeshDraw, Retained, Scene, Shot};
use drawing::Painter;
pub use guests::GuestEffects;
use marks::Marks;
pub use marks::Scenery;
use systems::{Key, Systems};

/// After a stall, particles move on by no more than this many seconds.
const LONGEST_FRAME: f64 = 0.25;
/// How many new decals are cut out between two frames.
const DECALS_AT_ONCE: usize = 64;

struct Item {
    effect: Effect,
    material: MaterialIndex,
}

type Items = BTreeMap<EffectId, Item>;

#[derive(Default)]
pub struct Effects {
    /// All but particles, ropes and decals.
    items: Items,
    ropes: ropes::Ropes,
    systems: Systems,
    /// Each with its number in order of arrival.
    decals: BTreeMap<EffectId, (u64, Item)>,
    decals_seen: u64,
    uncut: VecDeque<EffectId>,
    decal_marks: Marks,
    overlays: Marks,
    /// Whether the overlays are those of the map that is loaded.
    knows_map: bool,
    detail_material: Option<MaterialIndex>,
    lights: lights::Lights,
    stream: stream::Stream,
    quads: Vec<Quad>,
    /// Of the last frame; `None` before the scene's first.
    time: Option<f64>,
    /// Where the world was first seen from in a frame.
    eye: Option<Vec3>,
    has_refused: bool,
    pub wants_depth: bool,
}

/// The colour of a white thing at a point, in sRGB.
fn light_at(map: Option<&Map>, point: Vec3) -> Vec3 {
    map.map_or(Vec3::ONE, |map| {
        map.lights.all_round(&map.bsp, point).powf(1.0 / 2.2)
    })
}

impl Effects {
    /// Removes the realm's.
    pub fn clear(&mut self, assets: &mut Assets) {
        while let Some(&id) = self.items.keys().chain(self.decals.keys()).next() {
            self.remove(id, assets);
        }
        self.systems.stop_all();
        self.ropes = Default::default();
        self.time = None;
    }

    /// When the map has been loaded, or loaded again.
    pub fn enter_map(&mut self) {
        self.knows_map = false;
    }

    pub fn remount(&mut self) {
        self.systems.read_again();
    }

    pub fn is_shining(&self) -> bool {
        self.lights.are_shining()
    }

    /// With those of the lights filled.
    pub fn slots(&self) -> Slots {
        self.lights.slots()
    }

    /// What is not valid is passed over, and the first such thing is logged.
    pub fn apply(&mut self, mut changes: Changes, assets: &mut Assets) {
        if assets.detail != Detail::Full {
            return;
        }
        changes
            .files
            .iter()
            .for_each(|path| self.systems.add_file(path));
        changes
            .remove
            .iter()
            .for_each(|&id| self.remove(id, assets));
        let mut is_sound = true;
        for (id, effect) in changes.set.drain(..) {
            is_sound &= id.0 < EFFECT_LIMIT && effect.is_valid() && self.set(id, effect, assets);
        }
        shm_protocol::spare::give(changes.set);
        for burst in &changes.bursts {
            is_sound &= burst
                .is_valid()
                .then(|| self.systems.burst(burst))
                .is_some();
        }
        if !is_sound && !std::mem::replace(&mut self.has_refused, true) {
            tracing::warn!(
                "an effect is not shown: a name, a number or the count of effects is out of range"
            );
        }
    }

    fn remove(&mut self, id: EffectId, assets: &mut Assets) {
        self.systems.remove(Key::Kept(id));
        self.ropes.remove(id);
        if let Some((number, _)) = self.decals.remove(&id) {
            self.decal_marks.remove(number);
            self.uncut.retain(|&it| it != id);
        }
        if let Some(Item {
            effect: Effect::Projector(_),
            material,
            ..
        }) = self.items.remove(&id)
        {
            assets.remove_material(material);
        }
    }

    /// Returns whether there was room for it.
    fn set(&mut self, id: EffectId, effect: Effect, assets: &mut Assets) -> bool {
        if let Effect::Rope(rope) = &effect
            && self.ropes.shift(id, rope)
        {
            return true;
        }
        self.ropes.remove(id);
        let is_alike = |item: &&mut Item| {
            item.effect.kind() == effect.kind() && item.effect.name() == effect.name()
        };
        if let Some(item) = self.items.get_mut(&id).filter(is_alike) {
            item.effect = effect;
            return true;
        }
        let is_system = matches!(effect, Effect::Particles(_));
        if !is_system || self.items.contains_key(&id) || self.decals.contains_key(&id) {
            self.remove(id, assets);
        }
        let material = match &effect {
            Effect::Particles(particles) => {
                self.systems.set(Key::Kept(id), particles);
                return true;
            }
            Effect::Decal(_) if self.decals.len() == DECAL_LIMIT => return false,
            Effect::Projector(it) => {
                assets.create_material(written("unlitgeneric", &[("$basetexture", &it.texture)]))
            }
            _ if effect.name().is_empty() => MaterialIndex::WHITE,
            _ => assets.material(effect.name(), Usage::Surface),
        };
        if let Effect::Rope(rope) = effect {
            self.ropes.add(id, rope, material);
            return true;
        }
        let item = Item { effect, material };
        if let Effect::Decal(_) = item.effect {
            self.decals_seen += 1;
            self.decals.insert(id, (self.decals_seen, item));
            self.uncut.push_back(id);
        } else {
            self.items.insert(id, item);
        }
        true
    }

    /// Carries on with what waits for the map or for files. Unless it `is_patient`, only briefly.
    pub fn prepare(
        &mut self,
        map_name: Option<&str>,
        map: Option<&Map>,
        assets: &mut Assets,
        is_patient: bool,
    ) {
        if assets.detail != Detail::Full || map_name.is_some() && map.is_none() {
            return;
        }
        self.systems
            .prepare(map_name.unwrap_or_default(), map, assets);
        let Some(map) = map else {
            return;
        };
        if !std::mem::replace(&mut self.knows_map, true) {
            self.overlays.clear(assets);
            self.decal_marks.clear(assets);
            self.overlays.add_overlays(map, assets);
            self.uncut = self.decals.keys().copied().collect();
            self.ropes.enter_map();
            let details = Some(&map.scenery.details).filter(|it| !it.clumps.is_empty());
            self.detail_material = details.map(|it| assets.material(&it.material, Usage::Surface));
        }
        let mut left = if is_patient {
            DECAL_LIMIT
        } else {
            DECALS_AT_ONCE
        };
        self.uncut.retain(|id| {
            let Some((
                number,
                Item {
                    effect: Effect::Decal(decal),
                    material,
                    ..
                },
            )) = self.decals.get(id)
            else {
                return false;
            };
            let is_cut = left > 0
                && self
                    .decal_marks
                    .add_decal(*number, decal, *material, map, assets);
            left -= usize::from(is_cut);
            !is_cut
        });
        self.overlays.upload(assets);
        self.decal_marks.upload(assets);
    }

    fn advance(&mut self, time: f64, scene: &mut Scene) {
        let seconds = self
            .time
            .replace(time)
            .map_or(0.0, |last| (time - last).min(LONGEST_FRAME));
        let (map, materials) = (scene.map.as_ref(), &scene.assets.materials);
        self.stream.clear();
        let is_thrifty = scene.interest().particle_budget > 0;
        self.systems.advance(seconds as f32, map, is_thrifty);
        let mut cards = self
            .systems
            .playing
            .values()
            .flat_map(|it| &it.looks)
            .filter_map(|it| it.0);
        self.wants_depth = cards.any(|it| {
            materials[it]
                .number("$depthblend")
                .is_some_and(|it| it != 0.0)
        });
        self.wants_depth |= self.items.values().any(|item| {
            matches!(&item.effect, Effect::Sprite(it) if matches!(it.mode, SpriteMode::Glow | SpriteMode::WorldGlow))
        });
        self.lights.plan(&self.items, self.eye.take(), scene);
    }

    fn draws(&mut self, scene: &mut Scene, shot: &Shot, pass: Retained, draws: &mut Vec<MeshDraw>) {
        if pass == Retained::World {
            self.overlays.draws(scene, shot, draws);
            return self.decal_marks.draws(scene, shot, draws);
        }
        let axis = |row| {
            scene
                .viewpoint(shot.view)
                .view
                .row(row)
                .truncate()
                .normalize_or_zero()
        };
        let mut painter = Painter {
            eye: Eye {
                origin: shot.eye,
                right: axis(0),
                up: axis(1),
            },
            scene,
            shot,
            time: self.time.unwrap_or_default(),
            stream: &mut self.stream,
            quads: &mut self.quads,
            draws,
        };
        painter.ropes(&mut self.ropes, pass == Retained::Opaque);
        if pass == Retained::Translucent {
            self.items.values().for_each(|item| painter.item(item));
            (self.systems.playing.values_mut()).for_each(|it| painter.particles(it));
            self.detail_material
                .into_iter()
                .for_each(|it| painter.details(it));
        }
    }
}

impl Scene {
    /// Effects ask the scene for paints and shots, so they are outside it while they work.
    fn with_effects(&mut self, work: impl FnOnce(&mut Effects, &mut Self)) {
        let mut effects = std::mem::take(&mut self.effects);
        work(&mut effects, self);
        self.effects = effects;
    }

    pub(crate) fn advance_effects(&mut self, time: f64) {
        self.with_effects(|effects, scene| effects.advance(time, scene));
    }

    /// Appends the effects of a pass, in no order of distance.
    pub(crate) fn add_effects(&mut self, shot: &Shot, pass: Retained, draws: &mut Vec<MeshDraw>) {
        if !matches!(
            pass,
            Retained::World | Retained::Opaque | Retained::Translucent
        ) || self.loading().is_some()
        {
            return;
        }
        self.recall_sight(shot);
        if let Some((from, _)) = shot
            .sight
            .filter(|it| it.1 != crate::map::visibility::Zone::Backdrop)
        {
            self.effects.eye.get_or_insert(from.unwrap_or(shot.eye));
        }
        self.with_effects(|effects, scene| effects.draws(scene, shot, pass, draws));
    }

    /// After the rest of the frame's uploads. Returns how many bytes it sent.
    pub(crate) fn upload_effects(&self, encoder: &mut wgpu::CommandEncoder) -> usize {
        self.effects.lights.record(self, encoder);
        self.effects.stream.upload(&self.assets.gpu)
    }
}
