//! Traces against a map and the entities in it together.

use glam::Vec3;

use crate::trace::Sweep;
use crate::{Bounds, Contents, Solid, Solids, Trace, World, group};

type Passes<'a> = &'a dyn Fn(u16, &Solid) -> bool;

/// Which entities a trace can meet.
#[derive(Clone, Copy, Default)]
pub struct Filter<'a> {
    /// An entity's index, or 0. Its owner and what it owns are passed through too.
    pub ignore: u16,
    /// The trace's `COLLISION_GROUP_*`.
    pub group: u8,
    /// True for further entities to pass through.
    pub passes: Option<Passes<'a>>,
}

impl Filter<'_> {
    /// That of the movement of the player at `index`.
    pub fn player(index: u16) -> Self {
        Self {
            ignore: index,
            group: group::PLAYER_MOVEMENT,
            passes: None,
        }
    }
}

/// All that is solid to someone.
#[derive(Clone, Copy)]
pub struct Space<'a> {
    pub world: &'a World,
    /// With these, the map's brush entities are solid only if they are among them.
    pub solids: Option<&'a Solids>,
    pub filter: Filter<'a>,
}

impl<'a> From<&'a World> for Space<'a> {
    fn from(world: &'a World) -> Self {
        Self {
            world,
            solids: None,
            filter: Filter::default(),
        }
    }
}

impl<'a> Space<'a> {
    /// Whether an entity for which `is_wanted` holds is within `reach` of a hull.
    pub fn is_near(
        &self,
        origin: Vec3,
        hull: Bounds,
        reach: f32,
        mut is_wanted: impl FnMut(u16) -> bool,
    ) -> bool {
        let (mut is_found, around) = (false, Bounds::new(hull.min - reach, hull.max + reach));
        self.solids
            .unwrap_or(Solids::NONE)
            .along((origin, origin), around, |index, solid| {
                is_found |=
                    self.admits(index, solid, crate::mask::PLAYER_SOLID) && is_wanted(index);
                1.0
            });
        is_found
    }

    pub fn solid(&self, index: u16) -> Option<&'a Solid> {
        self.solids?.get(index)
    }

    /// Whether a trace with this mask looks at an entity at all.
    pub fn admits(&self, index: u16, solid: &Solid, mask: Contents) -> bool {
        let Filter { ignore, passes, .. } = self.filter;
        let is_own = || {
            let owner = self.solid(ignore).map(|it| it.owner);
            index == ignore || solid.owner == ignore || owner == Some(index)
        };
        mask.contains(solid.needs)
            && (solid.group != group::DEBRIS || mask.contains(Contents::DEBRIS))
            && group::collide(self.filter.group, solid.group)
            && (ignore == 0 || !is_own())
            && !passes.is_some_and(|passes| passes(index, solid))
    }

    /// Sweeps `hull` from `start` to `end`, up to the first thing in `mask`.
    pub fn trace_hull(&self, start: Vec3, end: Vec3, hull: Bounds, mask: Contents) -> Trace<'a> {
        let mut trace = (self.world).trace(start, end, hull, mask, self.solids.is_none());
        if let Some(solids) = self.solids.filter(|_| !trace.all_solid) {
            let sweep = Sweep::new(start, end, hull);
            solids.along((start, end), hull, |index, solid| {
                if self.admits(index, solid, mask) {
                    solid.meet(&sweep, mask, |contact, contents, surface| {
                        trace.shorten(contact, contents, surface, index)
                    });
                }
                trace.reach()
            });
            trace.finish(start, end);
        }
        trace
    }

    /// Whether `hull` at `origin` touches nothing in `mask`.
    pub fn fits(&self, origin: Vec3, hull: Bounds, mask: Contents) -> bool {
        !self.trace_hull(origin, origin, hull, mask).start_solid
    }

    /// The contents of the map and of brush entities at `point`.
    pub fn point_contents(&self, point: Vec3) -> Contents {
        let mut all = self.world.contents(point, self.solids.is_none());
        let sweep = Sweep::new(point, point, Bounds::POINT);
        let solids = self.solids.unwrap_or(Solids::NONE);
        solids.along((point, point), Bounds::POINT, |_, solid| {
            if !solid.needs.contains(Contents::MONSTER) {
                solid.meet(&sweep, Contents::all(), |_, contents, _| {
                    all |= contents;
                    1.0
                });
            }
            1.0
        });
        all
    }
}
