//! The bones of a body, under the names that Garry's Mod's players have, and ways to pose them.
//!
//! A bone's +x runs along it. A knee or an elbow points to +y. A palm faces -y.

use std::sync::LazyLock;

use glam::{Affine3A, Mat3, Quat, Vec3, vec3};

use super::rig::{Animation, Bone};

pub const PELVIS: usize = 0;
pub const SPINE: [usize; 4] = [1, 2, 3, 4];
pub const CHEST: usize = SPINE[3];
pub const NECK: usize = 5;
pub const HEAD: usize = 6;
pub const EYES: Vec3 = vec3(3.5, 0.0, 67.0);

#[derive(Clone, Copy)]
pub struct Side {
    /// Which way it is along y.
    pub sign: f32,
    pub clavicle: usize,
    pub arm: [usize; 3],
    pub leg: [usize; 3],
}

const fn side(sign: f32, first: usize) -> Side {
    Side {
        sign,
        clavicle: first,
        arm: [first + 1, first + 2, first + 3],
        leg: [first + 4, first + 5, first + 6],
    }
}

pub const RIGHT: Side = side(-1.0, HEAD + 1);
pub const LEFT: Side = side(1.0, HEAD + 8);
pub const SIDES: [Side; 2] = [RIGHT, LEFT];

impl Side {
    /// A place or a direction on this side of the body.
    pub fn at(self, forward: f32, outward: f32, up: f32) -> Vec3 {
        vec3(forward, outward * self.sign, up)
    }
}

/// Points +x along `along`, and +y as nearly as it can to `towards`.
pub fn frame(origin: Vec3, along: Vec3, towards: Vec3) -> Affine3A {
    let (x, z) = (along.normalize(), along.cross(towards).normalize());
    Affine3A::from_mat3_translation(Mat3::from_cols(x, z.cross(x), z), origin)
}

/// The two long bones of a limb, from its three joints.
fn hinged([root, middle, end]: [Vec3; 3]) -> [Affine3A; 2] {
    let hinge = (end - root).cross(middle - root);
    [(root, middle), (middle, end)].map(|(from, to)| frame(from, to - from, hinge.cross(to - from)))
}

pub static BONES: LazyLock<Vec<Bone>> = LazyLock::new(|| {
    let mut bones = Vec::new();
    let mut add = |name: &str, parent, rest| {
        let name = format!("ValveBiped.Bip01_{name}");
        bones.push(Bone { name, parent, rest });
    };
    add("Pelvis", None, frame(Vec3::Z * 38.0, Vec3::Y, Vec3::Z));
    let names = ["Spine", "Spine1", "Spine2", "Spine4", "Neck1", "Head1"];
    for (parent, height) in [41.0, 45.0, 49.0, 55.0, 60.0, 63.0].into_iter().enumerate() {
        let towards = if parent < CHEST { Vec3::X } else { -Vec3::X };
        add(
            names[parent],
            Some(parent),
            frame(Vec3::Z * height, Vec3::Z, towards),
        );
    }
    for (side, letter) in SIDES.into_iter().zip(["R", "L"]) {
        let arm = [
            side.at(0.0, 8.0, 57.0),
            side.at(-1.0, 11.6, 46.0),
            side.at(1.0, 15.0, 35.7),
        ];
        let leg = [
            side.at(0.0, 3.8, 37.0),
            side.at(1.0, 4.1, 20.3),
            side.at(0.0, 4.4, 3.6),
        ];
        let ([upper, lower], [thigh, calf]) = (hinged(arm), hinged(leg));
        let collar = side.at(0.0, 1.5, 58.0);
        for (name, parent, rest) in [
            ("Clavicle", CHEST, frame(collar, arm[0] - collar, -Vec3::Z)),
            ("UpperArm", side.clavicle, upper),
            ("Forearm", side.arm[0], lower),
            (
                "Hand",
                side.arm[1],
                frame(arm[2], arm[2] - arm[1], side.at(0.0, 1.0, 0.0)),
            ),
            ("Thigh", PELVIS, thigh),
            ("Calf", side.leg[0], calf),
            (
                "Foot",
                side.leg[1],
                frame(leg[2], vec3(5.0, 0.0, -3.0), Vec3::Z),
            ),
        ] {
            add(&format!("{letter}_{name}"), Some(parent), rest);
        }
    }
    bones
});

/// By degrees: pitch is down, yaw to the left, and roll to the right.
pub fn turn(pitch: f32, yaw: f32, roll: f32) -> Quat {
    collision::rotation(vec3(pitch, yaw, roll))
}

/// From each bone to the model.
#[derive(Clone)]
pub struct Posture(pub Vec<Affine3A>);

impl Posture {
    pub fn rest() -> Self {
        Self(BONES.iter().map(|bone| bone.rest).collect())
    }

    pub fn origin(&self, bone: usize) -> Vec3 {
        self.0[bone].translation.into()
    }

    /// How a bone has moved what hangs on it.
    pub fn motion(&self, bone: usize) -> Affine3A {
        self.0[bone] * BONES[bone].rest.inverse()
    }

    /// Moves a bone, and all that hang on it, in the model's space.
    pub fn carry(&mut self, bone: usize, by: Affine3A) {
        for (other, placed) in self.0.iter_mut().enumerate() {
            if std::iter::successors(Some(other), |&it| BONES[it].parent).any(|it| it == bone) {
                *placed = by * *placed;
            }
        }
    }

    pub fn shift(&mut self, by: Vec3) {
        self.carry(PELVIS, Affine3A::from_translation(by));
    }

    pub fn turn(&mut self, bone: usize, by: Quat) {
        let pivot = self.origin(bone);
        self.carry(
            bone,
            Affine3A::from_rotation_translation(by, pivot - by * pivot),
        );
    }

    /// Turns some bones in equal parts until the last is turned so much from rest.
    pub fn bend(&mut self, bones: &[usize], to: Quat) {
        let now = Quat::from_affine3a(&self.motion(bones[bones.len() - 1])).normalize();
        let part = Quat::IDENTITY.slerp(to * now.inverse(), 1.0 / bones.len() as f32);
        bones.iter().for_each(|&bone| self.turn(bone, part));
    }

    /// Brings a limb's end as near to a point as it reaches, with its middle towards `pole`.
    pub fn reach(&mut self, chain: [usize; 3], target: Vec3, pole: Vec3) {
        let [root, middle, end] = chain.map(|bone| self.origin(bone));
        let (upper, lower) = (root.distance(middle), middle.distance(end));
        let span = target.distance(root).min((upper + lower) * 0.998);
        let aim = frame(root, target - root, pole);
        let along = (span * span + upper * upper - lower * lower) / (2.0 * span);
        let aside = (upper * upper - along * along).sqrt();
        let joints = [Vec3::ZERO, vec3(along, aside, 0.0), Vec3::X * span];
        for (bone, to) in chain
            .into_iter()
            .zip(hinged(joints.map(|it| aim.transform_point3(it))))
        {
            self.carry(bone, to * self.0[bone].inverse());
        }
    }

    /// The same, with the end turned as given too.
    pub fn grasp(&mut self, chain: [usize; 3], end: Affine3A, pole: Vec3) {
        self.reach(chain, end.translation.into(), pole);
        self.0[chain[2]].matrix3 = end.matrix3;
    }

    fn local(&self, bone: usize) -> Affine3A {
        let parent = BONES[bone].parent.map(|it| self.0[it].inverse());
        parent.unwrap_or_default() * self.0[bone]
    }
}

/// Samples a motion, which is given the part of it that has passed.
pub fn animate(seconds: f32, motion: impl Fn(f32) -> Posture) -> Animation {
    let last = ((seconds * 30.0).round() as u8).min(30);
    let frame = |number: u8| {
        let posture = motion(f32::from(number) / f32::from(last.max(1)));
        (0..BONES.len()).map(|bone| posture.local(bone)).collect()
    };
    Animation {
        frames: (0..=last).map(frame).collect(),
        is_delta: false,
        seconds,
        travel: Vec3::ZERO,
    }
}

/// The same as changes to a posture, which can be added to any other.
pub fn animate_from(base: &Posture, seconds: f32, change: impl Fn(&mut Posture, f32)) -> Animation {
    let mut animation = animate(seconds, |part| {
        let mut posture = base.clone();
        change(&mut posture, part);
        posture
    });
    for (bone, it) in animation
        .frames
        .iter_mut()
        .flat_map(|it| it.iter_mut().enumerate())
    {
        let base = base.local(bone);
        it.matrix3 = base.matrix3.transpose() * it.matrix3;
        it.translation -= base.translation;
    }
    animation.is_delta = true;
    animation
}

/// Rises smoothly from 0 to 1 between two values.
pub fn ease(from: f32, to: f32, value: f32) -> f32 {
    let part = ((value - from) / (to - from)).clamp(0.0, 1.0);
    part * part * (3.0 - 2.0 * part)
}

/// Over a motion, rises to 1 at `peak` and falls back to 0 from `tail`.
pub fn swell(peak: f32, tail: f32, part: f32) -> f32 {
    ease(0.0, peak, part) * ease(1.0, tail, part)
}
