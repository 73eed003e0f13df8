//! What moves a model's vertices: bones, flexes and eyeballs, as rows that `in_world` reads.
//!
//! A pose is three rows for each bone's matrix, two planes for each iris, and one row for each
//! target with its weights on both sides of the face. A flexed vertex has a list of rows: bytes for
//! the target (two), the side and whether it is the last, then its offset and its normal's as halves.

use collision::Bounds;
use formats::mdl::{Eyeball, Mdl, MeshFlex};
use formats::vvd::Vertex;
use glam::{Affine3A, Quat, UVec4, Vec3, Vec4};
use half::f16;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use shm_protocol::scene::Pose;

use crate::gpu::vertex::MeshVertex;

const MAX_TARGETS: usize = 2048;
const MAX_DELTAS: usize = 1 << 20;
const MAX_DELTAS_OF_A_VERTEX: usize = 256;
const MAX_EYES: usize = 16;
/// How far an eye turns, in radians.
const WIDEST_GLANCE: f32 = 0.55;
const IS_LAST: u32 = 1 << 24;

/// A shape that a flex, or a pair of them, blends towards.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Target {
    flexes: [usize; 2],
    /// The bits of the weights at which it starts, is full, starts to fade and is gone.
    ramp: [u32; 4],
}

impl Target {
    fn of(flex: &MeshFlex) -> Self {
        Self {
            flexes: [flex.flex, flex.paired_flex.unwrap_or(flex.flex)],
            ramp: { flex.raw.targets }.map(f32::to_bits),
        }
    }

    fn strength(&self, weight: f32) -> f32 {
        let [start, full, fading, gone] = self.ramp.map(f32::from_bits);
        match weight {
            _ if !(start < weight && weight < gone) => 0.0,
            _ if weight < full => (weight - start) / (full - start),
            _ if weight > fading => (gone - weight) / (gone - fading),
            _ => 1.0,
        }
    }
}

/// A flex that shows how high an eyelid is, which three others raise, rest and lower.
#[derive(Serialize, Deserialize)]
struct Lid {
    flex: usize,
    heights: [(usize, f32); 3],
}

impl Lid {
    /// `None` for the placeholder that an eye without lids has.
    fn new(flex: i32, [raiser, neutral, lowerer]: [i32; 3], heights: [f32; 3]) -> Option<Self> {
        let drivers = [raiser, neutral, lowerer].map(|it| it as usize);
        (raiser != neutral && raiser != lowerer).then(|| Self {
            flex: flex as usize,
            heights: [0, 1, 2].map(|at| (drivers[at], heights[at])),
        })
    }

    fn height(&self, weight: impl Fn(usize) -> f32) -> f32 {
        let [raised, (_, rest), lowered] = self.heights;
        let moved = [raised, lowered].map(|(flex, height)| weight(flex) * (height - rest));
        rest + moved[0] + moved[1]
    }
}

/// In the space of the vertices.
#[derive(Serialize, Deserialize)]
struct Eye {
    bone: usize,
    center: Vec3,
    facing: Vec3,
    /// The ways in which the iris's texture coordinates grow, as long as they do in a unit.
    axes: [Vec3; 2],
}

impl Eye {
    fn new(mdl: &Mdl, eyeball: &Eyeball) -> Self {
        let (raw, to_model) = (
            *eyeball.raw,
            mdl.bones[eyeball.bone].model_to_bone().inverse(),
        );
        let [up, forward] = [raw.up, raw.forward].map(|it| to_model.transform_vector3(it.into()));
        Self {
            bone: eyeball.bone,
            center: to_model.transform_point3(raw.origin.into()),
            facing: forward.normalize_or(Vec3::X),
            axes: [up.cross(forward).normalize_or_zero(), -up].map(|it| it * raw.iris_scale),
        }
    }

    fn planes(&self, turn: Quat) -> [Vec4; 2] {
        let axes = self.axes.map(|axis| turn * axis);
        axes.map(|axis| axis.extend(0.5 - axis.dot(self.center)))
    }

    fn turn_towards(&self, point: Vec3) -> Quat {
        let direction = (point - self.center).normalize_or(self.facing);
        let whole = Quat::from_rotation_arc(self.facing, direction);
        Quat::IDENTITY.rotate_towards(whole, WIDEST_GLANCE)
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Rig {
    /// For each bone, around the vertices that it moves.
    reaches: Vec<Option<Bounds>>,
    eyes: Vec<Eye>,
    lids: Vec<Lid>,
    targets: Vec<Target>,
}

/// Where a pose's bones, eyes and flexes start, counting from 1. 0 if it has none.
pub type Starts = [u32; 3];

impl Rig {
    /// Ties the vertices to it, and returns the lists of their flexes, whose rows count from 1.
    pub fn new(mdl: &Mdl, read: &[Vertex], vertices: &mut [MeshVertex]) -> (Self, Vec<UVec4>) {
        let mut rig = Self {
            reaches: vec![None; mdl.bones.len()],
            ..Self::default()
        };
        for (from, vertex) in read.iter().zip(&mut *vertices) {
            (vertex.bones, vertex.weights) = shares(from);
        }
        let (mut deltas, mut known) = (Vec::new(), FxHashMap::default());
        for submodel in mdl.body_parts.iter().flat_map(|part| &part.submodels) {
            for mesh in &submodel.meshes {
                let range = mesh.vertices.start as usize..mesh.vertices.end as usize;
                let Some(own) = vertices.get_mut(range) else {
                    continue;
                };
                if let Some(eyeball) = mesh.eyeball.and_then(|it| submodel.eyeballs.get(it)) {
                    rig.add_eye(Eye::new(mdl, eyeball), own);
                    let it = *eyeball.raw;
                    let upper = Lid::new(it.upper_lid_flex, it.upper_flexes, it.upper_targets);
                    let lower = Lid::new(it.lower_lid_flex, it.lower_flexes, it.lower_targets);
                    rig.lids.extend(upper.into_iter().chain(lower));
                }
                for flex in &mesh.flexes {
                    let number = *known.entry(Target::of(flex)).or_insert_with_key(|&target| {
                        rig.targets.push(target);
                        rig.targets.len() - 1
                    });
                    let room = (MAX_DELTAS - deltas.len()) * usize::from(number < MAX_TARGETS);
                    deltas.extend(flex.deltas().take(room).map(|it| {
                        let traits = number as u32 | ((it.side * 255.0).round() as u32) << 16;
                        let vertex = mesh.vertices.start + u32::from(it.vertex);
                        (vertex, it.position, row(traits, it.position, it.normal))
                    }));
                }
            }
        }
        rig.targets.truncate(MAX_TARGETS);
        rig.lids.truncate(2 * MAX_EYES);
        vertices.iter().for_each(|it| rig.reach(it, Vec3::ZERO));
        deltas.sort_by_key(|delta| delta.0);
        let mut lists = Vec::with_capacity(deltas.len());
        for own in deltas.chunk_by(|a, b| a.0 == b.0) {
            let vertex = &mut vertices[own[0].0 as usize];
            vertex.flexes = lists.len() as u32 + 1;
            for &(_, offset, row) in own.iter().take(MAX_DELTAS_OF_A_VERTEX) {
                rig.reach(vertex, offset);
                lists.push(row);
            }
            lists.last_mut().into_iter().for_each(|it| it.x |= IS_LAST);
        }
        (rig, lists)
    }

    fn add_eye(&mut self, eye: Eye, vertices: &mut [MeshVertex]) {
        let (planes, has_room) = (eye.planes(Quat::IDENTITY), self.eyes.len() < MAX_EYES);
        self.eyes.extend(has_room.then_some(eye));
        for vertex in vertices {
            let [u, v] = planes.map(|plane| plane.dot(vertex.position.extend(1.0)));
            vertex.lightmap = Vec3::new(u, v, 0.0);
            vertex.bones[3] = self.eyes.len() as u8 * u8::from(has_room);
        }
    }

    fn reach(&mut self, vertex: &MeshVertex, offset: Vec3) {
        let point = Some(vertex.position + offset).filter(|it| it.is_finite());
        let point = point.unwrap_or(vertex.position);
        let bones = vertex.bones.into_iter().zip(vertex.weights);
        for (bone, _) in bones.filter(|&(_, weight)| weight > 0) {
            if let Some(reach) = self.reaches.get_mut(usize::from(bone)) {
                let old = reach.unwrap_or(Bounds::new(point, point));
                *reach = Some(Bounds::new(old.min.min(point), old.max.max(point)));
            }
        }
    }

    pub(super) fn is_within_limits(&self) -> bool {
        self.targets.len() <= MAX_TARGETS && self.eyes.len().max(self.lids.len() / 2) <= MAX_EYES
    }

    /// A pose with other bones was made for another model.
    pub fn takes(&self, pose: &Pose) -> bool {
        !pose.bones.is_empty() && pose.bones.len() == self.reaches.len().min(Pose::MAX_BONES)
    }

    pub fn bounds(&self, pose: &Pose) -> Bounds {
        let moved = (self.reaches.iter().zip(&pose.bones))
            .filter_map(|(reach, bone)| Some(transformed((*reach)?, bone)));
        Bounds::around(moved.flat_map(|it| [it.min, it.max]))
    }

    /// Replaces `rows` by those of a pose that it [`Self::takes`].
    pub fn lay_out(&self, pose: &Pose, rows: &mut Vec<UVec4>) -> Starts {
        let bits = |row: Vec4| UVec4::from(row.to_array().map(f32::to_bits));
        rows.clear();
        rows.extend(pose.bones.iter().flat_map(matrix_rows).map(bits));
        let mut starts = [1, 0, 0];
        if let Some(gaze) = pose.gaze.filter(|_| !self.eyes.is_empty()) {
            starts[1] = rows.len() as u32 + 1;
            let planes = self.eyes.iter().flat_map(|eye| {
                let bone = pose.bones.get(eye.bone).copied().unwrap_or_default();
                eye.planes(eye.turn_towards(bone.inverse().transform_point3(gaze)))
            });
            rows.extend(planes.map(bits));
        }
        if !self.targets.is_empty() {
            let given = |flex: usize| pose.flexes.get(flex).copied().unwrap_or(0.0);
            let weight = |flex| {
                let lid = self.lids.iter().find(|lid| lid.flex == flex);
                lid.map_or(given(flex), |lid| lid.height(given))
            };
            let (start, mut is_flexed) = (rows.len(), false);
            rows.extend(self.targets.iter().map(|target| {
                let [own, paired] = target.flexes.map(|flex| target.strength(weight(flex)));
                is_flexed |= own != 0.0 || paired != 0.0;
                bits(Vec4::new(own, paired, 0.0, 0.0))
            }));
            match is_flexed {
                true => starts[2] = start as u32 + 1,
                false => rows.truncate(start),
            }
        }
        starts
    }
}

/// The same for a pose whose first row is `first`.
pub fn counted_from(first: u32, starts: Starts) -> Starts {
    starts.map(|start| start.checked_sub(1).map_or(0, |it| first + it))
}

/// The box around a box that has been moved.
pub fn transformed(bounds: Bounds, by: &Affine3A) -> Bounds {
    let center = by.transform_point3(bounds.center());
    let reach = by.matrix3.abs() * bounds.size() / 2.0;
    Bounds::new(center - reach, center + reach)
}

pub fn matrix_rows(matrix: &Affine3A) -> [Vec4; 3] {
    [0, 1, 2].map(|row| matrix.matrix3.row(row).extend(matrix.translation[row]))
}

/// Bones and their weights, which add up to exactly one.
fn shares(vertex: &Vertex) -> ([u8; 4], [u8; 4]) {
    let mut all = [(0, 0.0); 4];
    let weighty = vertex.bone_weights().filter(|&(_, weight)| weight > 0.0);
    all.iter_mut().zip(weighty).for_each(|(to, it)| *to = it);
    all.sort_by(|a, b| b.1.total_cmp(&a.1));
    let total: f32 = all.iter().map(|it| it.1).sum();
    let mut weights = all.map(|it| (it.1 / total * 255.0).round() as u8);
    weights[0] = u8::MAX - weights[1] - weights[2];
    (all.map(|it| it.0), weights)
}

fn row(traits: u32, position: Vec3, normal: Vec3) -> UVec4 {
    let half = |it: f32| u32::from(f16::from_f32(if it.abs() < 1e4 { it } else { 0.0 }).to_bits());
    let pair = |low, high| half(low) | half(high) << 16;
    let (p, n) = (position, normal);
    UVec4::new(traits, pair(p.x, p.y), pair(p.z, n.x), pair(n.y, n.z))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lid_rests_at_its_neutral_height() {
        let lid = Lid::new(9, [1, 2, 3], [0.5, 0.25, -0.25]).unwrap();
        assert_eq!(lid.height(|_| 0.0), 0.25);
        assert_eq!(lid.height(|flex| [0.0, 0.0, 0.5, 0.5][flex]), 0.0);
        assert!(Lid::new(40, [40; 3], [0.0; 3]).is_none());
    }

    #[test]
    fn a_target_ramps_up_holds_and_fades() {
        let target = Target {
            flexes: [0; 2],
            ramp: [0.2f32, 0.4, 0.5, 1.0].map(f32::to_bits),
        };
        let weights = [0.0, 0.3, 0.45, 0.875, 1.0, f32::NAN];
        let strengths = weights.map(|it| (target.strength(it) * 100.0).round());
        assert_eq!(strengths, [0.0, 50.0, 100.0, 25.0, 0.0, 0.0]);
    }
}
