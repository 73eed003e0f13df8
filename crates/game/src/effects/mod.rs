//! Effects: those that the map places, those that a server sends, and flashlights.
//!
//! A real server sends the map's effects as entities, and the practice server does not. So the
//! map's are shown until an entity turns out to be one of them, and then all of that kind give way.

mod burning;
mod decals;
pub(crate) mod flashlight;
mod fleeting;
mod motes;
mod named;
pub(crate) mod networked;
pub(crate) mod placed;
mod ropes;
mod sprays;
mod store;
mod systems;
mod temporary;
mod trails;

use std::borrow::Cow;
use std::sync::Arc;

use glam::{Quat, Vec2, Vec3};
use shm_protocol::effects::{Decal, Effect, EffectId, Light};

pub use fleeting::{Anchor, Fleeting};
pub use motes::{Mote, MoteId};
pub use named::EffectData;
pub use store::Effects;
pub use systems::{ControlPoint, System};

use crate::Game;

/// A rope is this much shorter than its length and slack add up to.
const ROPE_SHORTFALL: f32 = 100.0;
/// The `renderfx` of a glow that is as bright at any distance.
const NO_DISSIPATION: u8 = 14;
/// An entity this near to one of the map's effects is that effect.
const SAME_PLACE: f32 = 2.0;

/// Which effects a level has put in the scene.
#[derive(Debug, Default)]
pub(crate) struct Shown {
    /// The map's, once they are there.
    placed: Option<Vec<EffectId>>,
    /// Those of entities, but for ropes.
    networked: Vec<EffectId>,
    /// Kept from frame to frame for its memory.
    wanted: Vec<(EffectId, Effect)>,
    ropes: ropes::Ropes,
    trails: crate::entities::PerEntity<trails::Trail>,
    /// Offline, where no server says so.
    pub has_flashlight: bool,
}

impl Shown {
    /// If an entity's new effect is one of the map's, all the map's of that kind give way.
    fn set(&mut self, id: EffectId, effect: Effect, store: &mut Effects) {
        if let Some(placed) = self.placed.as_mut().filter(|_| store.get(id).is_none()) {
            let alike = |id: &EffectId| store.get(*id).filter(|it| it.kind() == effect.kind());
            let is_here = |it: &Effect| it.origin().distance(effect.origin()) < SAME_PLACE;
            if placed.iter().filter_map(alike).any(is_here) {
                let replaced: Vec<_> = placed.extract_if(.., |id| alike(id).is_some()).collect();
                replaced.into_iter().for_each(|id| store.remove(id));
            }
        }
        store.set(id, effect);
    }
}

/// A material or a texture as the renderer wants it named.
pub(crate) fn material_name(path: &str) -> Arc<str> {
    plain_material(path).into()
}

/// The same, without a copy where it is in that form but for its ends.
pub(crate) fn plain_material(path: &str) -> Cow<'_, str> {
    if path
        .bytes()
        .any(|it| it.is_ascii_uppercase() || it == b'\\')
    {
        let lower = path.to_ascii_lowercase().replace('\\', "/");
        return plain_material(&lower).into_owned().into();
    }
    let name = path.trim_start_matches("materials/");
    let stem = [".vmt", ".spr", ".vtf"]
        .iter()
        .find_map(|it| name.strip_suffix(it));
    stem.unwrap_or(name).into()
}

/// `cone` is the inner and outer angle; a light without one shines all round.
fn dynamic_light(
    (origin, rotation): (Vec3, Quat),
    color: Vec3,
    exponent: f32,
    radius: f32,
    cone: Vec2,
) -> Effect {
    Effect::Light(Light {
        origin,
        color: color * exponent.min(16.0).exp2(),
        radius,
        cone: (cone.y > 0.0).then_some((rotation * Vec3::X, cone)),
    })
}

impl Game {
    fn string(&self, table: &str, index: u16) -> Option<&str> {
        Some(&self.networked()?.table(table)?.get(index)?.text)
    }

    /// A server's decal on the world. `texture` is an index in `decalprecache`.
    pub(crate) fn place_decal(&mut self, origin: Vec3, texture: u16) {
        if let Some(material) = self.string("decalprecache", texture).map(material_name) {
            self.scene.effects.add_decal(Decal {
                material,
                origin,
                scale: 1.0,
            });
        }
    }

    /// Brings the scene's effects to where their entities are shown.
    pub(crate) fn show_effects(&mut self) {
        self.lengthen_trails();
        let Some(mut shown) = self
            .level
            .as_mut()
            .map(|level| std::mem::take(&mut level.effects))
        else {
            return;
        };
        let mut wanted = std::mem::take(&mut shown.wanted);
        wanted.extend(
            self.networked_effects(shown.has_flashlight)
                .filter(|it| it.1.is_valid()),
        );
        wanted.sort_unstable_by_key(|it| it.0);
        let store = &mut self.scene.effects;
        shown.placed.get_or_insert_with(|| {
            let placed = self.map.iter().flat_map(|map| map.effects.iter().cloned());
            let ids = placed.filter_map(|effect| match effect {
                Effect::Decal(decal) => {
                    store.add_decal(decal);
                    None
                }
                other => store.add(other),
            });
            ids.collect()
        });
        let is_gone = |id: &EffectId| wanted.binary_search_by_key(id, |it| it.0).is_err();
        (shown.networked.drain(..).filter(is_gone)).for_each(|id| store.remove(id));
        self.show_ropes(&mut shown);
        for (id, effect) in wanted.drain(..) {
            shown.networked.push(id);
            shown.set(id, effect, &mut self.scene.effects);
        }
        shown.wanted = wanted;
        if let Some(level) = &mut self.level {
            level.effects = shown;
        }
    }

    fn networked_effects(&self, has_flashlight: bool) -> impl Iterator<Item = (EffectId, Effect)> {
        let entities = self.level.iter().map(|level| &level.entities);
        let things = entities.clone().flat_map(move |entities| {
            entities
                .effects_but_ropes()
                .filter_map(move |(entity, kind)| {
                    let system_name = |index| self.string("ParticleEffectNames", index);
                    Some((
                        entity.handle,
                        networked::effect(
                            entities,
                            &self.level.as_ref()?.physics,
                            entity,
                            kind,
                            system_name,
                        )?,
                    ))
                })
        });
        let players =
            entities.flat_map(|entities| self.players().filter_map(|it| entities.get(it)));
        let flashlights = players.filter_map(move |player| {
            let is_own = Some(player.handle) == self.local_player();
            let is_on =
                player.props.look.effects & flashlight::IS_ON != 0 || is_own && has_flashlight;
            let state = self.entity(Some(player.handle).filter(|_| is_on && !player.dormant)?)?;
            let eyes = self
                .camera
                .filter(|_| is_own)
                .map_or(state.eyes, |camera| camera.origin);
            Some((
                player.handle,
                Effect::Projector(flashlight::held(eyes, state.eye_angles, is_own)),
            ))
        });
        things
            .chain(flashlights)
            .map(|(handle, effect)| (EffectId(handle.index() as u32), effect))
    }
}
