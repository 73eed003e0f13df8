//! Sequences: which animations they blend at given pose parameters, how fast, and how far.

use std::array::from_fn;
use std::sync::Arc;

use formats::mdl::{self, AnimationFlags, raw};
use glam::Vec3;
use wide::f32x4;

use crate::Model;
use crate::joint::unit;
use crate::lanes;
use crate::model::Part;

/// An animation with less weight than this is left out of a blend.
const NEGLIGIBLE: f32 = 0.001;
const LIST_LIMIT: usize = 256;

#[derive(Debug, Clone, PartialEq)]
pub struct Parameter {
    pub name: String,
    pub start: f32,
    pub end: f32,
    /// The period of a value that wraps round, or 0.
    pub wrap: f32,
}

impl Parameter {
    /// The nearest value that the parameter can take.
    pub fn limit(&self, mut value: f32) -> f32 {
        if self.wrap != 0.0 {
            let lowest = (self.start + self.end - self.wrap) / 2.0;
            value = lowest + (value - lowest).rem_euclid(self.wrap);
        }
        (value.max(self.start.min(self.end))).min(self.start.max(self.end))
    }

    /// From 0 at the start to 1 at the end, which is how servers send it.
    pub fn to_part(&self, value: f32) -> f32 {
        unit((value - self.start) / (self.end - self.start))
    }

    pub fn from_part(&self, part: f32) -> f32 {
        self.start + unit(part) * (self.end - self.start)
    }
}

/// Something that happens at a point of a sequence, such as a footstep.
#[derive(Debug, Clone, PartialEq)]
pub struct Event {
    pub cycle: f32,
    /// Means nothing where there is a name.
    pub number: i32,
    pub flags: u32,
    pub name: Arc<str>,
    pub options: Arc<str>,
}

#[derive(Debug, Clone)]
pub struct Sequence {
    pub name: String,
    /// Such as `ACT_WALK`, or nothing.
    pub activity: String,
    /// How often it is chosen among those of its activity.
    pub activity_weight: u32,
    pub flags: AnimationFlags,
    pub events: Vec<Event>,
    pub bounds: (Vec3, Vec3),
    pub fade_in: f32,
    pub fade_out: f32,
    /// The model's part that it comes from, and its place in that file.
    pub(crate) part: usize,
    pub(crate) local: usize,
    pub(crate) weights: Box<[f32x4]>,
    axes: [Axis; 2],
    /// The cycles a second of each cell of the grid, row by row; or one, if all are the same.
    rates: Box<[f32]>,
}

/// The columns or the rows of a grid of animations.
#[derive(Debug, Clone, Default)]
struct Axis {
    parameter: usize,
    /// The parameter's value at each. Empty where nothing is blended.
    keys: Vec<f32>,
}

impl Axis {
    fn new(found: &mdl::Sequence, axis: usize, part: &Part) -> Option<Self> {
        let steps = found.grid[axis].checked_sub(1).filter(|&steps| steps > 0)?;
        let (start, end) = (
            { found.raw.pose_starts }[axis],
            { found.raw.pose_ends }[axis],
        );
        let even = |step: usize| start + (end - start) * step as f32 / steps as f32;
        let key = |step: usize| (found.pose_keys()).map_or(even(step), |it| it[axis][step].get());
        Some(Self {
            parameter: (*part.parameters.get(found.pose_parameters[axis]?)?)?,
            keys: (0..=steps.min(LIST_LIMIT)).map(key).collect(),
        })
    }

    fn cells(&self) -> usize {
        self.keys.len().max(1)
    }

    /// The cell at or before the parameter's value, and how far it is to the next.
    #[inline]
    fn locate(&self, values: &[f32]) -> (usize, f32) {
        let mut found = (0, 0.0);
        for (cell, pair) in self.keys.windows(2).enumerate() {
            found = (
                cell,
                (values[self.parameter] - pair[0]) / (pair[1] - pair[0]),
            );
            if found.1 <= 1.0 {
                break;
            }
        }
        (found.0, unit(found.1))
    }
}

impl Sequence {
    pub(crate) fn new(parts: &[Part], part: usize, local: usize) -> Self {
        let from = &parts[part];
        let found = &from.source.mdl().sequences[local];
        let event = |event: &mdl::Event| Event {
            cycle: event.raw.cycle,
            number: event.raw.number,
            flags: event.raw.flags,
            name: event.name.as_ref().into(),
            options: event.options.as_ref().into(),
        };
        let axes: [Axis; 2] = from_fn(|axis| Axis::new(found, axis, from).unwrap_or_default());
        let [columns, rows] = axes.each_ref().map(Axis::cells);
        let rate = |cell: usize| {
            let animation = found.animation(cell % columns, cell / columns);
            let animation = animation.map(|it| &from.source.mdl().animations[it]);
            let moving = animation.filter(|it| it.frames > 1);
            moving.map_or(0.0, |it| finite(it.raw.fps / (it.frames - 1) as f32))
        };
        let mut rates = Vec::from_iter((0..columns * rows).take(LIST_LIMIT).map(rate));
        if rates.iter().all(|&it| it == rates[0]) {
            rates.truncate(1);
        }
        Self {
            name: found.name.to_string(),
            activity: found.activity.to_string(),
            activity_weight: found.raw.activity_weight.unsigned_abs(),
            flags: found.flags(),
            events: found.events.iter().take(LIST_LIMIT).map(event).collect(),
            bounds: (found.raw.mins.into(), found.raw.maxs.into()),
            fade_in: found.raw.fade_in,
            fade_out: found.raw.fade_out,
            part,
            local,
            weights: lanes::numbers(from.theirs.len(), |bone| {
                from.theirs[bone].map_or(0.0, |bone| unit(found.bone_weight(bone)))
            }),
            axes,
            rates: rates.into(),
        }
    }

    pub fn looping(&self) -> bool {
        self.flags.contains(AnimationFlags::LOOPING)
    }

    /// Whether a pose parameter chooses among its animations.
    pub fn blends_by(&self, parameter: usize) -> bool {
        (self.axes.iter()).any(|axis| !axis.keys.is_empty() && axis.parameter == parameter)
    }

    /// The cells that make the pose, with their weights. Each square of the grid is cut into two
    /// triangles, along diagonals that alternate, so three at most are needed.
    #[inline]
    pub(crate) fn triangle(&self, values: &[f32]) -> impl Iterator<Item = ([usize; 2], f32)> {
        let [(x, s), (y, t)] = [0, 1].map(|axis| self.axes[axis].locate(values));
        let corners = match (x + y) % 2 {
            0 if s > t => [(0, 0, 1.0 - s), (1, 0, s - t), (1, 1, t)],
            0 => [(1, 1, s), (0, 1, t - s), (0, 0, 1.0 - t)],
            _ if s + t > 1.0 => [(1, 0, 1.0 - t), (1, 1, s + t - 1.0), (0, 1, 1.0 - s)],
            _ => [(0, 1, t), (0, 0, 1.0 - s - t), (1, 0, s)],
        };
        (corners.into_iter())
            .filter(|corner| corner.2 >= NEGLIGIBLE)
            .map(move |(right, up, weight)| ([x + right, y + up], weight))
    }
}

impl Model {
    /// The sequence as its file has it.
    pub fn stored_sequence(&self, sequence: &Sequence) -> &mdl::Sequence<'_> {
        &self.parts[sequence.part].source.mdl().sequences[sequence.local]
    }

    /// How many animations there are in the files before a sequence's own.
    pub fn first_animation(&self, sequence: &Sequence) -> usize {
        (self
            .files()
            .take(sequence.part)
            .map(|it| it.animations.len()))
        .sum()
    }

    /// The animations that time a sequence, weighted over the whole square of the grid.
    pub fn animations(
        &self,
        sequence: usize,
        parameters: &[f32],
    ) -> impl Iterator<Item = (&mdl::Animation<'_>, f32)> {
        let sequence = self.sequences.get(sequence);
        let sequence = sequence.filter(|_| parameters.len() == self.parameters.len());
        let square = sequence.map(|sequence| {
            let [(x, s), (y, t)] = [0, 1].map(|axis| sequence.axes[axis].locate(parameters));
            let mdl = self.parts[sequence.part].source.mdl();
            let corner = move |corner: usize| {
                let (right, up) = (corner % 2, corner / 2);
                let weight = [1.0 - s, s][right] * [1.0 - t, t][up];
                let stored = Some(&mdl.sequences[sequence.local]).filter(|_| weight > 0.0)?;
                Some((
                    &mdl.animations[stored.animation(x + right, y + up)?],
                    weight,
                ))
            };
            (0..4).filter_map(corner)
        });
        square.into_iter().flatten()
    }

    pub fn cycles_per_second(&self, sequence: usize, parameters: &[f32]) -> f32 {
        let sequence = self.sequences.get(sequence);
        let Some(sequence) = sequence.filter(|_| parameters.len() == self.parameters.len()) else {
            return 0.0;
        };
        if let [rate] = *sequence.rates {
            return rate.max(0.0);
        }
        let [(x, s), (y, t)] = [0, 1].map(|axis| sequence.axes[axis].locate(parameters));
        // A cell beyond the grid's edge has no weight.
        let at = |cell: usize| sequence.rates.get(cell).copied().unwrap_or(0.0);
        let row = |y: usize| {
            let first = y * sequence.axes[0].cells() + x;
            at(first) * (1.0 - s) + at(first + 1) * s
        };
        finite(row(y) * (1.0 - t) + row(y + 1) * t).max(0.0)
    }

    /// How far a sequence has carried its model at a point of its cycle, and its turn in degrees.
    /// `None` if it does not travel.
    pub fn travel(&self, sequence: usize, parameters: &[f32], cycle: f32) -> Option<(Vec3, f32)> {
        let each = (self.animations(sequence, parameters)).filter_map(|(animation, weight)| {
            let (moved, yaw) = travel(animation, cycle)?;
            Some((moved * weight, yaw * weight))
        });
        let (moved, yaw) = each.reduce(|a, b| (a.0 + b.0, a.1 + b.1))?;
        Some((moved.map(finite), finite(yaw)))
    }
}

fn travel(animation: &mdl::Animation, cycle: f32) -> Option<(Vec3, f32)> {
    let whole = animation.movements.last()?;
    let loops = if cycle == 1.0 { 0.0 } else { cycle.floor() };
    let frame = (cycle - loops) * animation.frames.saturating_sub(1) as f32;
    let legs = animation.movements;
    let at = legs.iter().position(|leg| leg.end_frame as f32 >= frame)?;
    let end_of = |leg: &raw::Movement| (leg.end_frame as f32, Vec3::from(leg.position), leg.yaw);
    let (first, start, yaw) = legs[..at].last().map(end_of).unwrap_or_default();
    let leg = &legs[at];
    let part = unit((frame - first) / (leg.end_frame as f32 - first));
    let distance = part * (leg.start_speed + (leg.end_speed - leg.start_speed) * part / 2.0);
    Some((
        start + Vec3::from(leg.direction) * distance + Vec3::from(whole.position) * loops,
        yaw + (leg.yaw - yaw) * part + whole.yaw * loops,
    ))
}

pub(crate) fn finite(number: f32) -> f32 {
    if number.is_finite() { number } else { 0.0 }
}
