//! The lights and particle systems of a realm besides the game's, which has only a few of each.

use std::collections::BTreeMap;
use std::mem::Discriminant;

use shm_protocol::effects::{Changes, EFFECT_LIMIT, Effect, EffectId};
use shm_protocol::guest::GuestId;

use crate::frame::Detail;
use crate::scene::Scene;

const LIGHTS: usize = 8;
/// Each may draw the scene again, for its shadows.
const PROJECTORS: usize = 1;
const SYSTEMS: usize = 16;

/// What a guest has in the scene, by its id there.
#[derive(Default)]
pub struct GuestEffects(BTreeMap<EffectId, Discriminant<Effect>>);

fn allowance(effect: &Effect) -> usize {
    match effect {
        Effect::Light(_) => LIGHTS,
        Effect::Projector(_) => PROJECTORS,
        Effect::Particles(_) => SYSTEMS,
        _ => 0,
    }
}

impl GuestEffects {
    /// Files and bursts are passed over, as they could not be taken back when the guest goes.
    pub fn apply(&mut self, guest: GuestId, changes: Changes, scene: &mut Scene) {
        let (effects, assets) = (&mut scene.effects, &mut scene.assets);
        let first = EFFECT_LIMIT * (u32::from(guest.number()) + 1);
        let own = |id: EffectId| (id.0 < EFFECT_LIMIT).then(|| EffectId(first + id.0));
        for id in changes.remove.into_iter().filter_map(own) {
            self.0.remove(&id);
            effects.remove(id, assets);
        }
        for (id, mut effect) in changes.set {
            let Some(id) = own(id).filter(|_| assets.detail == Detail::Full) else {
                continue;
            };
            let alike = (self.0.iter()).filter(|it| *it.0 != id && *it.1 == effect.kind());
            if alike.count() < allowance(&effect) && effect.is_valid() {
                if let Effect::Particles(it) = &mut effect {
                    // A head start costs the frame in which it is made.
                    it.is_under_way = false;
                }
                self.0.insert(id, effect.kind());
                effects.set(id, effect, assets);
            }
        }
    }

    pub fn clear(&mut self, scene: &mut Scene) {
        for id in std::mem::take(&mut self.0).into_keys() {
            scene.effects.remove(id, &mut scene.assets);
        }
    }
}
