//! A server's ropes. One is looked at only when it, or what it is tied to, has stirred.

use shm_protocol::effects::EffectId;

use super::Shown;
use super::networked::{self, Kind};
use crate::Game;
use crate::entities::{self, Indices};

#[derive(Debug, Default)]
pub(super) struct Ropes {
    /// By rope: the indices of the entities at its ends, or 0. `None` where there is no rope.
    ends: Vec<Option<[u16; 2]>>,
    /// By entity: the ropes that end on it.
    tied: Vec<Vec<u16>>,
    stale: Indices,
}

impl Ropes {
    fn tie(&mut self, rope: usize, ends: Option<[u16; 2]>) {
        self.ends.resize(self.ends.len().max(rope + 1), None);
        let before = std::mem::replace(&mut self.ends[rope], ends);
        let things = |ends: Option<[u16; 2]>| {
            ends.into_iter()
                .flatten()
                .filter(|&it| it > 0)
                .map(usize::from)
        };
        if before != ends {
            things(before).for_each(|thing| self.tied[thing].retain(|&it| usize::from(it) != rope));
            for thing in things(ends) {
                self.tied.resize(self.tied.len().max(thing + 1), Vec::new());
                self.tied[thing].push(rope as u16);
            }
        }
    }
}

impl Game {
    pub(super) fn show_ropes(&mut self, shown: &mut Shown) -> Option<()> {
        let (level, store) = (self.level.as_mut()?, &mut self.scene.effects);
        let mut stale = std::mem::take(&mut shown.ropes.stale);
        for index in level.entities.take_stirred() {
            stale.insert(index);
            (shown.ropes.tied.get(index).into_iter().flatten())
                .for_each(|&it| stale.insert(it.into()));
        }
        let (all, physics) = (&level.entities, &level.physics);
        stale.retain(|index| {
            let (id, was_rope) = (
                EffectId(index as u32),
                matches!(shown.ropes.ends.get(index), Some(Some(_))),
            );
            let Some(rope) = all
                .at(index)
                .filter(|it| it.kind == entities::Kind::Effect(Kind::Rope))
            else {
                if was_rope {
                    shown.ropes.tie(index, None);
                    store.remove(id);
                }
                return false;
            };
            let ends = || rope.props.effect.iter().flat_map(|it| it.ends());
            let mut indices = ends().map(|it| it.index() as u16);
            shown
                .ropes
                .tie(index, Some([(); 2].map(|()| indices.next().unwrap_or(0))));
            match networked::effect(all, physics, rope, Kind::Rope, |_| None)
                .filter(|it| it.is_valid())
            {
                Some(effect) => shown.set(id, effect, store),
                None => store.remove(id),
            }
            // Limbs move while their entity does not.
            ends().any(|it| physics.limb_pose(it, 0).is_some())
        });
        shown.ropes.stale = stale;
        Some(())
    }
}
