//! Poses the plain way, one bone and one number at a time, without IK or procedural bones. The tests
//! compare with it, and so does the benchmark.

use std::borrow::Cow;

use formats::mdl::{AnimationFlags, BonePose, Mdl, Sequence};
use studio::{Animator, Model};

type Rotation = [f32; 4];
/// Three rows.
pub type Matrix = [[f32; 4]; 3];

#[derive(Clone, Copy)]
struct Joint {
    rotation: Rotation,
    position: [f32; 3],
}

impl From<BonePose> for Joint {
    fn from(it: BonePose) -> Self {
        Self {
            rotation: it.rotation.to_array(),
            position: it.position.to_array(),
        }
    }
}

fn dot(a: Rotation, b: Rotation) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]
}

fn sum(a: Rotation, of_a: f32, b: Rotation, of_b: f32) -> Rotation {
    let of_b = if dot(a, b) < 0.0 { -of_b } else { of_b };
    let sum = [0, 1, 2, 3].map(|i| a[i] * of_a + b[i] * of_b);
    let scale = 1.0 / dot(sum, sum).sqrt();
    sum.map(|it| it * scale)
}

fn slerp(a: Rotation, b: Rotation, part: f32) -> Rotation {
    if part >= 1.0 {
        return b;
    }
    let angle = dot(a, b).abs().min(0.999_999).acos();
    sum(a, ((1.0 - part) * angle).sin(), b, (part * angle).sin())
}

fn product([ax, ay, az, aw]: Rotation, [bx, by, bz, bw]: Rotation) -> Rotation {
    [
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by + ay * bw + az * bx - ax * bz,
        aw * bz + az * bw + ax * by - ay * bx,
        aw * bw - ax * bx - ay * by - az * bz,
    ]
}

fn between(a: [f32; 3], b: [f32; 3], part: f32) -> [f32; 3] {
    [0, 1, 2].map(|i| a[i] + (b[i] - a[i]) * part)
}

impl Joint {
    fn blend(self, other: Self, part: f32) -> Self {
        let rotation = sum(self.rotation, 1.0 - part, other.rotation, part);
        Self {
            rotation,
            position: between(self.position, other.position, part),
        }
    }

    fn lay(&mut self, other: Self, weight: f32, flags: AnimationFlags) {
        if !flags.contains(AnimationFlags::DELTA) {
            self.rotation = slerp(self.rotation, other.rotation, weight);
            return self.position = between(self.position, other.position, weight);
        }
        let turn = slerp([0.0, 0.0, 0.0, 1.0], other.rotation, weight);
        self.rotation = match flags.contains(AnimationFlags::POST) {
            true => product(self.rotation, turn),
            false => product(turn, self.rotation),
        };
        self.position = [0, 1, 2].map(|i| self.position[i] + other.position[i] * weight);
    }

    fn matrix(self) -> Matrix {
        let ([x, y, z, w], at) = (self.rotation, self.position);
        [
            [
                1.0 - 2.0 * (y * y + z * z),
                2.0 * (x * y - w * z),
                2.0 * (x * z + w * y),
                at[0],
            ],
            [
                2.0 * (x * y + w * z),
                1.0 - 2.0 * (x * x + z * z),
                2.0 * (y * z - w * x),
                at[1],
            ],
            [
                2.0 * (x * z - w * y),
                2.0 * (y * z + w * x),
                1.0 - 2.0 * (x * x + y * y),
                at[2],
            ],
        ]
    }
}

/// Plays the sequences of a model's last file.
pub struct Reference<'a> {
    model: &'a Model,
    file: &'a Mdl<'a>,
    /// For each of the file's bones and pose parameters, the model's.
    bones: Vec<Option<usize>>,
    parameters: Vec<usize>,
    /// By animation and frame. Empty where they are read from the file as they play, as Source does.
    frames: Vec<Vec<Vec<Joint>>>,
    autoplay: Vec<usize>,
    sampled: Vec<Joint>,
    pose: Vec<Joint>,
    pub matrices: Vec<Matrix>,
}

fn decode(file: &Mdl, animation: usize, frame: u32) -> Vec<Joint> {
    let poses = file.pose(animation, frame, &[]).expect("a sound animation");
    poses.into_iter().map(Joint::from).collect()
}

impl<'a> Reference<'a> {
    pub fn new(model: &'a Model, keeps_frames: bool) -> Self {
        let file = model.files().last().expect("a model has a file");
        let kept = (file.animations.iter().enumerate()).filter(|_| keeps_frames);
        let always = |&it: &usize| {
            file.sequences[it]
                .flags()
                .contains(AnimationFlags::AUTOPLAY)
        };
        Self {
            model,
            file,
            bones: file.bones.iter().map(|it| model.bone(&it.name)).collect(),
            parameters: file
                .pose_parameters
                .iter()
                .flat_map(|it| model.parameter(&it.name))
                .collect(),
            frames: kept
                .map(|(number, it)| {
                    (0..it.frames)
                        .map(|frame| decode(file, number, frame))
                        .collect()
                })
                .collect(),
            autoplay: (0..file.sequences.len()).filter(always).collect(),
            sampled: Vec::new(),
            pose: Vec::new(),
            matrices: Vec::new(),
        }
    }

    /// The file's number for one of the model's sequences.
    pub fn own(&self, sequence: usize) -> usize {
        let name = &self.model.sequences[sequence].name;
        self.file
            .sequences
            .iter()
            .position(|it| it.name == *name)
            .expect("a sequence of the last file")
    }

    /// The cell before a parameter's value, and how far it is to the next.
    fn locate(&self, sequence: &Sequence, axis: usize, values: &[f32]) -> (usize, f32) {
        let steps = sequence.grid[axis] - 1;
        let Some(parameter) = sequence.pose_parameters[axis].filter(|_| steps > 0) else {
            return (0, 0.0);
        };
        let value = values[self.parameters[parameter]];
        let (start, end) = (
            { sequence.raw.pose_starts }[axis],
            { sequence.raw.pose_ends }[axis],
        );
        let even = |cell| start + (end - start) * cell as f32 / steps as f32;
        let key = |cell: usize| {
            sequence
                .pose_keys()
                .map_or(even(cell), |it| it[axis][cell].get())
        };
        let part = |cell| (value - key(cell)) / (key(cell + 1) - key(cell));
        let cell = (0..steps).find(|&it| part(it) <= 1.0).unwrap_or(steps - 1);
        (cell, part(cell).clamp(0.0, 1.0))
    }

    fn sample(&mut self, sequence: &Sequence, cycle: f32, values: &[f32]) {
        let [(x, s), (y, t)] = [0, 1].map(|axis| self.locate(sequence, axis, values));
        let corners = match ((x + y) % 2 == 0, s > t, s + t > 1.0) {
            (true, true, _) => [(0, 0, 1.0 - s), (1, 0, s - t), (1, 1, t)],
            (true, false, _) => [(1, 1, s), (0, 1, t - s), (0, 0, 1.0 - t)],
            (false, _, true) => [(1, 0, 1.0 - t), (1, 1, s + t - 1.0), (0, 1, 1.0 - s)],
            (false, _, false) => [(0, 1, t), (0, 0, 1.0 - s - t), (1, 0, s)],
        };
        let mut total = 0.0;
        self.sampled.clear();
        for (right, up, weight) in corners.into_iter().filter(|it| it.2 >= 0.001) {
            let animation = sequence.animation(x + right, y + up).expect("a cell");
            let last = self.file.animations[animation].frames - 1;
            let exact = cycle * last as f32;
            let frame = |frame: u32| match self.frames.get(animation) {
                Some(kept) => Cow::Borrowed(&kept[frame as usize][..]),
                None => Cow::Owned(decode(self.file, animation, frame)),
            };
            let (before, part) = (frame(exact as u32), exact.fract());
            let after = (part > 0.0).then(|| frame(exact as u32 + 1));
            total += weight;
            for (bone, joint) in before.iter().enumerate() {
                let joint = after
                    .as_ref()
                    .map_or(*joint, |it| joint.blend(it[bone], part));
                match self.sampled.get_mut(bone) {
                    Some(so_far) => *so_far = so_far.blend(joint, weight / total),
                    None => self.sampled.push(joint),
                }
            }
        }
    }

    fn play(&mut self, sequence: usize, cycle: f32, weight: f32, values: &[f32]) {
        let sequence = &self.file.sequences[sequence];
        self.sample(sequence, cycle, values);
        for (theirs, (ours, joint)) in self.bones.iter().zip(&self.sampled).enumerate() {
            let weight = weight * sequence.bone_weight(theirs);
            if let Some(ours) = ours.filter(|_| weight > 0.0) {
                self.pose[ours].lay(*joint, weight, sequence.flags());
            }
        }
        for layer in sequence.layers {
            self.play(layer.sequence as usize, cycle, weight, values);
        }
    }

    /// `playing` has the file's number, the cycle and the weight of each sequence.
    pub fn pose(&mut self, playing: &[(usize, f32, f32)], values: &[f32]) {
        let bones = &self.model.mdl().bones;
        self.pose.clear();
        self.pose
            .extend(bones.iter().map(|it| Joint::from(it.rest_pose())));
        (playing.iter())
            .for_each(|&(sequence, cycle, weight)| self.play(sequence, cycle, weight, values));
        (0..self.autoplay.len()).for_each(|at| self.play(self.autoplay[at], 0.0, 1.0, values));
        self.matrices.clear();
        for (bone, joint) in bones.iter().zip(&self.pose) {
            let local = joint.matrix();
            let times = |row: [f32; 4]| {
                let mut result = [0, 1, 2, 3]
                    .map(|i| row[0] * local[0][i] + row[1] * local[1][i] + row[2] * local[2][i]);
                result[3] += row[3];
                result
            };
            self.matrices
                .push(bone.parent.map_or(local, |it| self.matrices[it].map(times)));
        }
    }

    /// The greatest difference of any number from an animator's.
    pub fn difference(&self, animator: &Animator) -> f32 {
        let pairs = self.matrices.iter().zip(animator.bones());
        let differences = pairs.flat_map(|(rows, bone)| {
            let columns = bone.to_cols_array_2d();
            (0..12).map(move |at| (rows[at % 3][at / 3] - columns[at / 3][at % 3]).abs())
        });
        differences.max_by(f32::total_cmp).unwrap_or(f32::INFINITY)
    }
}
