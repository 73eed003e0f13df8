//! The processor's part of culling: the batches and the awake instances that a shot may show.

use interest::{CellId, Gauge, Region};

use super::groups::Span;
use super::{Batches, awake_bit, batch_number};
use crate::map::visibility::Footprint;
use crate::scene::instances::FIRST_MOVING;
use crate::scene::placed::RELIGHT_DISTANCE;
use crate::scene::{Scene, Shot};

/// How far an awake instance can move before its footprint is worked out again.
const LEEWAY: f32 = 32.0;

impl Batches {
    /// Sets the bits and the groups' tallies for a shot, and readies the records of what it may show.
    pub(super) fn find(&mut self, scene: &mut Scene, shot: &Shot) {
        let (gauge, smallest) = scene.gauge(shot.view);
        let bits = (2 * self.batches.len()).max(self.awake_bits as usize);
        (scene.orders).begin_shot(&shot.frustum, &gauge, smallest, bits);
        scene.recall_sight(shot);
        let mut cells = std::mem::take(&mut self.cells);
        for in_backdrop in [false, true] {
            let is_wanted = |it: &Region| {
                // A contraption may be large enough even though its parts are not.
                let size = match shot.impostor_size > 0.0 {
                    true => it.bounds.size().length().max(it.largest),
                    false => it.largest,
                };
                shot.frustum.sees(&it.bounds)
                    && size >= smallest * gauge.finest(&it.bounds)
                    && !scene.is_walled_off(shot, &it.bounds)
            };
            if shot.sight.is_none_or(|(_, zone)| zone.holds(in_backdrop)) {
                self.trees[usize::from(in_backdrop)].find(&is_wanted, &mut cells);
            }
            for cell in cells.drain(..) {
                self.take_batch(scene, shot, (in_backdrop, cell), (&gauge, smallest));
            }
        }
        self.cells = cells;
        self.take_awake(scene, shot, (&gauge, smallest));
    }

    fn take_batch(
        &mut self,
        scene: &mut Scene,
        shot: &Shot,
        (in_backdrop, cell): (bool, CellId),
        (gauge, smallest): (&Gauge, f32),
    ) {
        let (tree, number) = (
            &self.trees[usize::from(in_backdrop)],
            batch_number(in_backdrop, cell),
        );
        let (batch, region, items) = (
            &mut self.batches[number],
            tree.region(cell),
            tree.items(cell),
        );
        let group_of = |slot: u32| Some(self.members[(slot - FIRST_MOVING) as usize]?.group);
        if !std::mem::replace(&mut batch.is_summed, true) {
            batch.kinds.clear();
            (batch.kinds).extend(items.iter().filter_map(|it| Some((group_of(it.0)?, 1))));
            batch.kinds.sort_unstable();
            batch.kinds.dedup_by(|next, kind| {
                kind.1 += u32::from(kind.0 == next.0);
                kind.0 == next.0
            });
            let footprints = items
                .iter()
                .filter_map(|it| scene.instances.at(it.0)?.footprint);
            batch.footprint = footprints.fold(Footprint::default(), Footprint::with);
        }
        let sight = scene.map.as_ref().and_then(|map| map.visibility.sight());
        if sight.is_some_and(|it| !it.includes(&batch.footprint)) {
            return;
        }
        let finest = gauge.finest(&region.bounds);
        if shot.impostor_size * finest >= crate::scene::impostors::takeover(region) {
            let parts = items.iter().filter_map(|it| Some((it.0, group_of(it.0)?)));
            let sleepers = (region, &batch.kinds[..], parts);
            let groups = &mut self.groups.list;
            if let Some(row) =
                scene.contraption(&mut batch.contraption, sleepers, groups, self.frame)
            {
                return super::drawing::add_contraption(scene, shot, row, &mut self.pending);
            }
        }
        if region.largest < smallest * finest {
            return;
        }
        if !std::mem::replace(&mut batch.is_uploaded, true) {
            for &(slot, _) in items {
                (scene.instances).ready(
                    slot,
                    RELIGHT_DISTANCE,
                    scene.map.as_ref(),
                    &mut scene.assets,
                );
            }
        }
        scene.orders.show(2 * number as u32);
        let span = Span::new(finest, gauge.coarsest(&region.bounds));
        for &(group, members) in &batch.kinds {
            self.groups.count(group, members, span);
        }
    }

    fn take_awake(&mut self, scene: &mut Scene, shot: &Shot, (gauge, smallest): (&Gauge, f32)) {
        for awake in &mut self.awake {
            let bounds = awake.extent.bounds;
            if !shot.frustum.sees(&bounds) {
                continue;
            }
            let units_a_pixel = gauge.at(bounds.center());
            if awake.extent.diameter < smallest * units_a_pixel {
                continue;
            }
            if let Some(map) = &scene.map
                && let Some(sight) = map.visibility.sight().filter(|_| map.visibility.divides())
            {
                let footprint = map
                    .visibility
                    .follow(&map.bsp, bounds, LEEWAY, &mut awake.lately);
                if !sight.includes(footprint) {
                    continue;
                }
            }
            if scene.is_walled_off(shot, &bounds) {
                continue;
            }
            if !std::mem::replace(&mut awake.is_uploaded, true) {
                let (reach, map) = (
                    scene.budgets.relight_reach(units_a_pixel),
                    scene.map.as_ref(),
                );
                let is_relit = scene
                    .instances
                    .ready(awake.slot, reach, map, &mut scene.assets);
                scene.budgets.relights.spend(is_relit.into());
            }
            scene.orders.show(awake_bit(awake.slot));
            (self.groups).count(awake.group, 1, Span::new(units_a_pixel, units_a_pixel));
        }
    }
}
