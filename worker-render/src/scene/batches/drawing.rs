//! Turns the groups that a shot may show into jobs for the GPU, and into as few calls as will do.

use std::ops::Range;

use super::Indirect;
use super::groups::{Group, Tally};
use super::pool::BOX;
use crate::assets::{Kind, MaterialIndex, ModelIndex, Shading};
use crate::gpu::programs::Features;
use crate::scene::impostors::Standing;
use crate::scene::passes::MAX_DRAWS;
use crate::scene::{MeshDraw, Paint, Retained, Scene, Shot};

/// A model is drawn as it is if its impostor would not save this many triangles.
const FEW_TRIANGLES: usize = 64;
const EVERY_COARSENESS: Range<f32> = 0.0..f32::MAX;

/// A command that waits for its place among those that can share a call.
pub struct Pending {
    paint: Paint,
    /// `None` for the pool's triangles.
    model: Option<ModelIndex>,
    indices: Range<u32>,
    first_vertex: u32,
    job: u32,
    instances: u32,
}

fn impostor(paint: Paint, row: u32, job: u32, instances: u32) -> Pending {
    Pending {
        paint,
        model: None,
        indices: 0..BOX.len() as u32,
        first_vertex: 8 * row,
        job,
        instances,
    }
}

/// The first row lists its slot as a group would, and its volume follows.
pub fn add_contraption(scene: &mut Scene, shot: &Shot, row: u32, pending: &mut Vec<Pending>) {
    if let Some(paint) = scene.impostor_paint(shot.view) {
        let job = scene.orders.job([row, 1], 1, &EVERY_COARSENESS);
        pending.push(impostor(paint, row + 1, job, 1));
    }
}

impl Scene {
    /// Appends the draws of the instances in a pass that is not sorted by distance.
    pub(in crate::scene) fn add_batches(
        &mut self,
        shot: &Shot,
        pass: Retained,
        draws: &mut Vec<MeshDraw>,
    ) {
        let is_open = !self.is_loading && !self.orders.is_full();
        let Some(mut batches) = self.batches.take_if(|_| is_open) else {
            return;
        };
        batches.find(self, shot);
        let (groups, pending) = (&mut batches.groups, &mut batches.pending);
        for number in groups.counted.drain(..) {
            let group = &mut groups.list[number as usize];
            if pending.len() < MAX_DRAWS && !self.orders.is_full() {
                self.add_group(shot, pass, group, pending);
            }
            group.tally = Tally::default();
        }
        // Ties are broken the same way in every frame, or they would flicker.
        pending.sort_unstable_by_key(|it| {
            let (paint, is_one_sided) = (&it.paint, it.paint.state.cull.is_some());
            let order = (paint.shader.features, paint.material, is_one_sided);
            (order, it.model, it.first_vertex, it.indices.start, it.job)
        });
        for alike in pending.chunk_by(|a, b| (a.paint, a.model) == (b.paint, b.model)) {
            let mut indirect = Indirect {
                offset: u32::MAX,
                commands: alike.len() as u32,
                is_chosen: true,
                is_pooled: alike[0].model.is_none(),
                triangles: 0,
            };
            for it in alike {
                let offset = self.orders.command(it.job, &it.indices, it.first_vertex);
                indirect.offset = indirect.offset.min(offset);
                indirect.triangles += it.indices.len() as u64 / 3 * u64::from(it.instances);
            }
            draws.push(MeshDraw {
                paint: alike[0].paint,
                model: alike[0].model.unwrap_or(ModelIndex::ERROR),
                indices: 0..0,
                instances: 0..0,
                indirect: Some(indirect),
                distance: 0.0,
                height: 0.0,
            });
        }
        pending.clear();
        self.batches = Some(batches);
    }

    fn add_group(
        &mut self,
        shot: &Shot,
        pass: Retained,
        group: &mut Group,
        pending: &mut Vec<Pending>,
    ) {
        let (key, smallest) = (group.key, self.gauge(shot.view).1);
        let model = self.assets.model(key.look.model);
        let has_baked_shadow = key.is_static_prop || model.geometry.shading == Shading::Lightmap;
        let is_left_out = key.look.faded
            || key.is_scripted && !self.viewpoint(shot.view).is_indirect
            || pass == Retained::ShadowCasters && has_baked_shadow;
        let is_shown = !is_left_out && group.largest >= smallest * group.tally.finest();
        let Some(row) = group.block.as_ref().map(|it| it.start).filter(|_| is_shown) else {
            return;
        };
        let (members, total) = ([row, group.members.len() as u32], group.tally.total);
        if pass == Retained::ShadowCasters {
            self.budgets.shadows.spend(total as usize);
        }
        let mut far = model.bounds.size().length() / shot.impostor_size..f32::MAX;
        let level_there = group
            .levels
            .iter()
            .find(|it| it.coarseness.contains(&far.start));
        let is_worth_it =
            level_there.is_some_and(|it| it.triangles >= BOX.len() / 3 + FEW_TRIANGLES);
        let distant = is_worth_it
            .then(|| group.tally.within(&far, group.scales))
            .flatten();
        match (distant, group.impostor) {
            (Some(count), Standing::Ready { row, .. }) => {
                let job = self.orders.job(members, total, &far);
                pending.extend(
                    self.impostor_paint(shot.view)
                        .map(|it| impostor(it, row, job, count)),
                );
            }
            _ => {
                distant.inspect(|_| self.impostors.ask_for(group, &mut self.assets));
                far.start = f32::MAX;
            }
        }
        // Each member is counted at the finest level that it may have, which should be the heaviest.
        let gets_lighter = group.levels.is_sorted_by(|a, b| a.triangles >= b.triangles);
        for level in &group.levels {
            let range = level.coarseness.start..level.coarseness.end.min(far.start);
            let Some(count) = group
                .tally
                .within(&range, group.scales)
                .filter(|_| !range.is_empty())
            else {
                continue;
            };
            let mut job = None;
            for (indices, material) in &group.parts[level.parts.clone()] {
                let Some(paint) = self.batch_paint(shot, pass, group, *material) else {
                    continue;
                };
                // Baked light is found by the number of a vertex in its own model.
                let pooled = group
                    .pooled
                    .filter(|_| !paint.shader.features.contains(Features::BAKED));
                let first = pooled.map_or(0, |it| it.first_index);
                pending.push(Pending {
                    paint,
                    model: pooled.is_none().then_some(key.look.model),
                    indices: first + indices.start..first + indices.end,
                    first_vertex: pooled.map_or(0, |it| it.first_vertex),
                    job: *job.get_or_insert_with(|| self.orders.job(members, total, &range)),
                    instances: if gets_lighter { count } else { total },
                });
            }
        }
    }

    /// Makes one call of each run of draws, from `start` on, that differ only in what they count. Culling
    /// leaves the world in many such pieces.
    pub(in crate::scene) fn join_calls(&mut self, draws: &mut Vec<MeshDraw>, start: usize) {
        if self.batches.is_none() || self.orders.is_full() {
            return;
        }
        let (mut next, mut kept) = (start, start);
        while let Some(first) = draws.get(next) {
            let is_alike = |it: &&MeshDraw| {
                it.indirect.is_none() && (it.paint, it.model) == (first.paint, first.model)
            };
            let (count, mut joined) = (
                draws[next..].iter().take_while(is_alike).count(),
                first.clone(),
            );
            if count > 1 {
                let run = &draws[next..next + count];
                let offsets = run
                    .iter()
                    .map(|it| self.orders.fixed_command(&it.indices, &it.instances));
                joined.indirect = Some(Indirect {
                    offset: offsets.fold(u32::MAX, u32::min),
                    commands: count as u32,
                    is_chosen: false,
                    is_pooled: false,
                    triangles: run.iter().map(MeshDraw::triangles).sum(),
                });
                (joined.indices, joined.instances) = (0..0, 0..0);
            }
            draws[kept] = joined;
            (next, kept) = (next + count.max(1), kept + 1);
        }
        draws.truncate(kept);
    }

    /// Depth is the same in any material without holes, so one call can draw them all.
    fn batch_paint(
        &mut self,
        shot: &Shot,
        pass: Retained,
        group: &Group,
        material: MaterialIndex,
    ) -> Option<Paint> {
        let mut paint = self.paint_in(pass, shot.view, material, group.key.look)?;
        if pass.is_depth_only() && !paint.shader.features.contains(Features::ALPHA_TEST) {
            paint.material = MaterialIndex::WHITE;
            paint.binding = self.assets.materials.bind(paint.material)?.0;
        }
        Some(paint)
    }

    /// Lists the instances that may have something to draw in a pass that is sorted by distance.
    pub(in crate::scene) fn gather_blended(
        &mut self,
        shot: &Shot,
        pass: Retained,
    ) -> Option<[usize; 2]> {
        self.batches
            .as_ref()
            .filter(|_| !self.is_loading && !self.lists.is_full())?;
        self.recall_sight(shot);
        let (start, gauge) = (self.lists.visible.len(), self.gauge(shot.view));
        let viewpoint = *self.viewpoint(shot.view);
        for group in self.batches.as_mut()?.groups.iter_mut() {
            let is_faded = group.key.look.faded || group.key.fades;
            let belongs = |part: &(_, MaterialIndex)| match &self.assets.materials[part.1] {
                material if material.kind == Kind::Water => pass == Retained::Water,
                material => {
                    pass == Retained::Translucent && (is_faded || material.is_translucent())
                }
            };
            if group.parts.iter().any(belongs) {
                let (slots, camera) = (
                    group.members.iter().map(|it| it.x),
                    (&viewpoint, &shot.frustum, gauge),
                );
                let (map, found) = (self.map.as_ref(), &mut self.lists.visible);
                self.instances
                    .gather(slots, camera, map, &mut self.assets, found);
            }
        }
        self.lists.visible[start..].sort_unstable();
        Some([start, self.lists.visible.len()])
    }
}
