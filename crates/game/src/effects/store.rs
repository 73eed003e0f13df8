//! The effects in a scene, and the changes that bring a renderer up to date with them.

use std::collections::{BTreeSet, VecDeque};

use rustc_hash::FxHashMap;
use shm_protocol::effects::{
    Changes, DECAL_LIMIT, Decal, EFFECT_LIMIT, Effect, EffectId, NAME_LIMIT, Particles,
};
use shm_protocol::spare;

use crate::entities::{ENTITY_LIMIT, Indices};

const FILE_LIMIT: usize = 1024;
/// Bursts that may wait for a slow renderer.
const BURST_LIMIT: usize = 256;

/// An entity's effect has the entity's index for its id. The others come after those.
#[derive(Debug, Default)]
pub struct Effects {
    wanted: FxHashMap<EffectId, Effect>,
    touched: Indices,
    /// Removed since the last commit, even if they have been set again.
    removed: BTreeSet<EffectId>,
    last_id: u32,
    /// Oldest first.
    decals: VecDeque<EffectId>,
    files: Vec<String>,
    files_sent: usize,
    bursts: Vec<Particles>,
}

impl Effects {
    /// `None` if the effect is not valid, or the ids have run out.
    pub fn add(&mut self, effect: Effect) -> Option<EffectId> {
        let (first, next) = (
            ENTITY_LIMIT as u32,
            self.last_id.max(ENTITY_LIMIT as u32 - 1) + 1,
        );
        let mut ids = (next..EFFECT_LIMIT).chain(first..next).map(EffectId);
        let id = ids
            .find(|id| !self.wanted.contains_key(id))
            .filter(|_| effect.is_valid())?;
        self.last_id = id.0;
        self.set(id, effect);
        Some(id)
    }

    pub fn get(&self, id: EffectId) -> Option<&Effect> {
        self.wanted.get(&id)
    }

    /// Moves or changes an effect. A change to something that is not valid is passed over.
    pub fn set(&mut self, id: EffectId, effect: Effect) {
        if self.get(id) != Some(&effect) && effect.is_valid() && id.0 < EFFECT_LIMIT {
            self.wanted.insert(id, effect);
            self.touched.insert(id.0 as usize);
        }
    }

    /// Makes it vanish at once, particles and all.
    pub fn remove(&mut self, id: EffectId) {
        if self.wanted.remove(&id).is_some() {
            self.removed.insert(id);
        }
    }

    /// Plays a particle system to its end.
    pub fn burst(&mut self, particles: Particles) {
        if self.bursts.len() < BURST_LIMIT && particles.is_valid() {
            self.bursts.push(particles);
        }
    }

    /// Makes the systems of a `.pcf` known.
    pub fn add_particle_file(&mut self, path: &str) {
        if self.files.len() < FILE_LIMIT
            && path.len() <= NAME_LIMIT
            && self.files.iter().all(|it| it != path)
        {
            self.files.push(path.to_owned());
        }
    }

    /// The oldest decal makes room. One that is there already is not added again, for a server
    /// announces the map's own.
    pub fn add_decal(&mut self, decal: Decal) {
        let is_same =
            |it: &Effect| it.origin().distance(decal.origin) < 1.0 && *it.name() == *decal.material;
        if self
            .decals
            .iter()
            .filter_map(|&id| self.get(id))
            .any(is_same)
        {
            return;
        }
        let id = self.add(Effect::Decal(decal));
        self.decals.extend(id);
        if self.decals.len() > DECAL_LIMIT
            && let Some(oldest) = self.decals.pop_front()
        {
            self.remove(oldest);
        }
    }

    /// Removes those near a point, oldest first. Returns how many.
    pub fn remove_decals(&mut self, centre: glam::Vec3, radius: f32, most: usize) -> usize {
        let is_near = |id: &EffectId| {
            (self.get(*id)).is_some_and(|it| it.origin().distance(centre) <= radius)
        };
        let doomed: Vec<_> = self
            .decals
            .iter()
            .copied()
            .filter(is_near)
            .take(most)
            .collect();
        doomed.iter().for_each(|&id| self.remove(id));
        self.decals.retain(|id| self.wanted.contains_key(id));
        doomed.len()
    }

    pub(crate) fn start_over(&mut self) {
        self.wanted
            .keys()
            .for_each(|id| self.touched.insert(id.0 as usize));
        self.removed.clear();
        self.files_sent = 0;
    }

    pub(crate) fn take_changes(&mut self) -> Option<Changes> {
        self.touched.sort();
        let touched = self.touched.drain().map(|it| EffectId(it as u32));
        let files_sent = std::mem::replace(&mut self.files_sent, self.files.len());
        let changes = Changes {
            files: self.files[files_sent..].to_vec(),
            remove: std::mem::take(&mut self.removed).into_iter().collect(),
            set: spare::collect(touched.filter_map(|id| Some((id, self.wanted.get(&id)?.clone())))),
            bursts: std::mem::take(&mut self.bursts),
        };
        (changes != Changes::default()).then_some(changes)
    }
}

#[cfg(test)]
mod tests {
    use glam::{Quat, Vec3};

    use super::*;

    fn smoke(x: f32, is_emitting: bool) -> Effect {
        let (name, points) = ("smoke".into(), vec![(Vec3::X * x, Quat::IDENTITY)]);
        Effect::Particles(Particles {
            name,
            points,
            is_emitting,
            is_under_way: false,
        })
    }

    #[test]
    fn a_system_is_started_moved_and_stopped_in_as_few_messages_as_it_takes() {
        let mut effects = Effects::default();
        assert_eq!(effects.add(smoke(f32::NAN, true)), None);
        let id = effects.add(smoke(0.0, true)).unwrap();
        effects.set(id, smoke(1.0, true));
        assert_eq!(
            effects.take_changes().unwrap().set,
            [(id, smoke(1.0, true))]
        );
        effects.set(id, smoke(1.0, true));
        assert_eq!(effects.take_changes(), None);
        effects.set(id, smoke(1.0, false));
        effects.take_changes();
        effects.start_over();
        assert_eq!(
            effects.take_changes().unwrap().set,
            [(id, smoke(1.0, false))]
        );
        effects.remove(id);
        assert_eq!(effects.take_changes().unwrap().remove, [id]);
    }

    #[test]
    fn decals_are_capped_and_never_doubled() {
        let mut effects = Effects::default();
        for x in (0..DECAL_LIMIT + 3).chain([500]) {
            let (material, origin) = ("blood".into(), Vec3::X * x as f32);
            effects.add_decal(Decal {
                material,
                origin,
                scale: 1.0,
            });
        }
        let set = effects.take_changes().unwrap().set;
        assert_eq!((set.len(), set[0].1.origin().x), (DECAL_LIMIT, 3.0));
    }
}
