//! Lays sequences over a pose: their blends, weight lists, auto-layers and locks.

use formats::mdl::{self, AnimationFlags, raw};
use wide::f32x4;

use crate::clip::Clip;
use crate::ik::{self, Goal, Lock};
use crate::joint::{Joint, ease, ramp, unit};
use crate::lanes::{self, Four, LANES};
use crate::model::Part;
use crate::{Model, Sequence};

/// Sequences in one pose, and the depth of their layers. Layers may name each other in a circle.
const SEQUENCE_LIMIT: u32 = 96;
const DEPTH_LIMIT: u32 = 8;
const LIST_LIMIT: usize = 32;

/// The flags of an auto-layer.
mod layer {
    pub const EASED: u32 = 0x40;
    pub const CROSS_FADE: u32 = 0x80;
    pub const OWN_WEIGHT: u32 = 0x200;
    /// Goes over its sequence alone, before that goes over the pose.
    pub const LOCAL: u32 = 0x1000;
    pub const BY_PARAMETER: u32 = 0x4000;
}

/// Memory that one thread uses again for each pose.
#[derive(Default)]
pub(crate) struct Scratch {
    spare: Vec<Vec<Four>>,
    locks: Vec<Lock>,
    pub goals: Vec<Goal>,
}

impl Scratch {
    pub fn take(&mut self) -> Vec<Four> {
        let mut pose = self.spare.pop().unwrap_or_default();
        pose.clear();
        pose
    }

    pub fn give(&mut self, pose: Vec<Four>) {
        self.spare.push(pose);
    }
}

pub(crate) struct Mixer<'a> {
    model: &'a Model,
    parameters: &'a [f32],
    time: f64,
    scratch: &'a mut Scratch,
    played: u32,
    depth: u32,
}

impl<'a> Mixer<'a> {
    pub fn new(
        model: &'a Model,
        parameters: &'a [f32],
        time: f64,
        scratch: &'a mut Scratch,
    ) -> Self {
        scratch.goals.clear();
        Self {
            model,
            parameters,
            time,
            scratch,
            played: 0,
            depth: 0,
        }
    }

    /// The sequences that always play.
    pub fn autoplay(&mut self, pose: &mut [Four]) {
        let model = self.model;
        if !model.autoplay.is_empty() {
            self.locked(pose, &model.autoplay_locks, |mixer, pose| {
                for &sequence in &model.autoplay {
                    mixer.play(pose, sequence, mixer.cycle_by_clock(sequence), 1.0);
                }
            });
        }
    }

    pub fn play(&mut self, pose: &mut [Four], index: usize, cycle: f32, weight: f32) {
        let (model, weight) = (self.model, unit(weight));
        let is_allowed = weight > 0.0 && self.played < SEQUENCE_LIMIT && self.depth < DEPTH_LIMIT;
        let Some(sequence) = model.sequences.get(index).filter(|_| is_allowed) else {
            return;
        };
        let (part, stored) = (&model.parts[sequence.part], model.stored_sequence(sequence));
        (self.played, self.depth) = (self.played + 1, self.depth + 1);
        self.locked(pose, stored.ik_locks, |mixer, pose| {
            let own_cycle = mixer.own_cycle(index, stored, cycle);
            let mut own = mixer.scratch.take();
            if let Some(clip) = mixer.sample(sequence, stored, own_cycle, &mut own) {
                let targets = &own[part.bones.len().div_ceil(LANES)..];
                ik::collect(
                    &mut mixer.scratch.goals,
                    clip,
                    part,
                    targets,
                    own_cycle,
                    weight,
                );
                mixer.reorder(&mut own, part);
                if sequence.flags.contains(AnimationFlags::LOCAL) {
                    mixer.layers(&mut own, part, stored, layer::LOCAL, cycle, 1.0);
                }
                mixer.lay(pose, &own, sequence, weight);
            }
            mixer.scratch.give(own);
            mixer.layers(pose, part, stored, 0, cycle, weight);
        });
        self.depth -= 1;
    }

    /// Keeps the ends of some chains where they are, whatever `change` does to the pose.
    #[inline]
    fn locked(
        &mut self,
        pose: &mut [Four],
        locks: &[raw::IkLock],
        change: impl FnOnce(&mut Self, &mut [Four]),
    ) {
        let before = self.scratch.locks.len();
        for lock in locks.iter().take(LIST_LIMIT) {
            self.scratch.locks.extend(Lock::new(self.model, pose, lock));
        }
        change(self, pose);
        for lock in self.scratch.locks.drain(before..) {
            lock.restore(self.model, pose);
        }
    }

    fn cycle_by_clock(&self, sequence: usize) -> f32 {
        let rate = self.model.cycles_per_second(sequence, self.parameters);
        unit((self.time * f64::from(rate)).rem_euclid(1.0) as f32)
    }

    fn own_cycle(&self, index: usize, stored: &mdl::Sequence, cycle: f32) -> f32 {
        let sequence = &self.model.sequences[index];
        if sequence.flags.contains(AnimationFlags::REAL_TIME) {
            self.cycle_by_clock(index)
        } else if sequence.flags.contains(AnimationFlags::CYCLE_FROM_POSE) {
            let part = &self.model.parts[sequence.part];
            let at = listed(&part.parameters, stored.raw.cycle_pose_parameter);
            at.map_or(0.0, |at| {
                self.model.parameters[at].to_part(self.parameters[at])
            })
        } else if sequence.looping() && !(0.0..1.0).contains(&cycle) {
            unit(cycle.rem_euclid(1.0))
        } else {
            unit(cycle)
        }
    }

    /// Blends a sequence's grid into `out`, in its file's order of bones. Gives the clip that
    /// weighs most.
    fn sample(
        &self,
        sequence: &Sequence,
        stored: &mdl::Sequence,
        cycle: f32,
        out: &mut Vec<Four>,
    ) -> Option<&'a Clip> {
        let source = &*self.model.parts[sequence.part].source;
        let (mut total, mut heaviest) = (0.0, (None, 0.0));
        for ([column, row], weight) in sequence.triangle(self.parameters) {
            let clip = source.clip(stored.animation(column, row)?);
            let (frames, part) = clip.around(source, cycle);
            let (before, after) = frames.split_at(clip.width);
            let (is_exact, is_first) = (part == 0.0, total == 0.0);
            total += weight;
            let (part, share) = (f32x4::splat(part), f32x4::splat(weight / total));
            let between = before.iter().zip(after);
            let between = between.map(|(before, after)| before.blend(after, part, Four::SHORTEST));
            match (is_first, is_exact) {
                (true, true) => out.extend_from_slice(before),
                (true, false) => out.extend(between),
                (false, true) => mix(out, before.iter().copied(), share, &source.shortest),
                (false, false) => mix(out, between, share, &source.shortest),
            }
            if weight > heaviest.1 {
                heaviest = (Some(clip), weight);
            }
        }
        heaviest.0
    }

    /// From the order of a file's bones to the model's. Those that the file lacks have no weight.
    fn reorder(&mut self, pose: &mut Vec<Four>, part: &Part) {
        match &part.offsets {
            Some(offsets) => {
                let mut ordered = self.scratch.take();
                ordered.extend(offsets.iter().map(|&four| lanes::gather(pose, four)));
                self.scratch.give(std::mem::replace(pose, ordered));
            }
            None => pose.resize(self.model.rest_pose.len(), Four::IDENTITY),
        }
    }

    fn lay(&mut self, pose: &mut [Four], own: &[Four], sequence: &Sequence, weight: f32) {
        if sequence.flags.contains(AnimationFlags::WORLD_SPACE) {
            return self.lay_in_model_space(pose, own, sequence, weight);
        }
        let is_delta = sequence.flags.contains(AnimationFlags::DELTA);
        let is_post = sequence.flags.contains(AnimationFlags::POST);
        let lanes = sequence.weights.iter().zip(&self.model.shortest);
        for ((four, own), (&listed, &shortest)) in pose.iter_mut().zip(own).zip(lanes) {
            match listed * weight {
                weight if weight.simd_gt(f32x4::ZERO).none() => {}
                weight if is_delta => four.add(own, weight, is_post),
                weight => four.cover(own, weight, shortest),
            }
        }
    }

    /// Each bone turns towards how it lies in the whole of `own`, whatever its parents do.
    fn lay_in_model_space(&mut self, pose: &mut [Four], own: &[Four], of: &Sequence, weight: f32) {
        // In the model's space, as far as the bones are done: the pose, `own` and the result.
        let mut whole = [(); 3].map(|()| self.scratch.take());
        whole.iter_mut().for_each(|it| it.extend_from_slice(pose));
        let weights: &[f32] = bytemuck::cast_slice(&of.weights);
        for (bone, about) in self.model.bones.iter().enumerate() {
            let above = |it: &Vec<Four>| about.parent.map(|parent| lanes::get(it, parent));
            let [from, to, parent] = whole
                .each_ref()
                .map(|it| above(it).unwrap_or(Joint::IDENTITY));
            let (from, to) = (from * lanes::get(pose, bone), to * lanes::get(own, bone));
            let weight = weights[bone] * weight;
            if weight > 0.0 {
                let local = lanes::get(pose, bone).towards(lanes::get(own, bone), weight);
                let rotation = parent.rotation.conjugate() * from.towards(to, weight).rotation;
                lanes::set(pose, bone, Joint { rotation, ..local });
            }
            let placed = [from, to, parent * lanes::get(pose, bone)];
            (whole.iter_mut().zip(placed)).for_each(|(it, joint)| lanes::set(it, bone, joint));
        }
        whole.into_iter().for_each(|it| self.scratch.give(it));
    }

    /// Plays those of a sequence's auto-layers whose flag `LOCAL` is `local`.
    fn layers(
        &mut self,
        pose: &mut [Four],
        part: &Part,
        stored: &mdl::Sequence,
        local: u32,
        cycle: f32,
        weight: f32,
    ) {
        for found in stored.layers.iter().take(LIST_LIMIT) {
            let has = |flag| found.flags & flag != 0;
            let sequence = listed(&part.sequences, found.sequence.into());
            let Some(sequence) = sequence.filter(|_| found.flags & layer::LOCAL == local) else {
                continue;
            };
            let (start, tail, end) = (found.ramp.start, found.ramp.tail, found.ramp.end);
            if start == end {
                self.play(pose, sequence, cycle, weight);
                continue;
            }
            let (at, cycle) = if has(layer::BY_PARAMETER) {
                let parameter = listed(&part.parameters, found.pose_parameter.into());
                (parameter.map_or(0.0, |it| self.parameters[it]), cycle)
            } else {
                (cycle, (cycle - start) / (end - start))
            };
            let on = ramp(found.ramp, at);
            let on = if has(layer::EASED) { ease(on) } else { on };
            let weight = match () {
                () if has(layer::CROSS_FADE) && at > tail => {
                    on * weight / (1.0 - weight + on * weight)
                }
                () if has(layer::OWN_WEIGHT) => on,
                () => on * weight,
            };
            self.play(pose, sequence, cycle, weight);
        }
    }
}

#[inline(always)]
fn mix(
    out: &mut Vec<Four>,
    other: impl ExactSizeIterator<Item = Four>,
    share: f32x4,
    shortest: &[f32x4],
) {
    out.truncate(other.len());
    for (index, (four, other)) in out.iter_mut().zip(other).enumerate() {
        let shortest = shortest.get(index).copied().unwrap_or(Four::SHORTEST);
        *four = four.blend(&other, share, shortest);
    }
}

/// What one of a file's own numbers stands for in the model.
pub(crate) fn listed(table: &[Option<usize>], index: i32) -> Option<usize> {
    *table.get(usize::try_from(index).ok()?)?
}
