//! Poses in SIMD lanes: four bones at a time, one register for each component.

use std::array::from_fn;

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Quat, Vec3A, Vec4};
use wide::f32x4;

use crate::joint::Joint;

pub(crate) const LANES: usize = 4;
const FLOATS: usize = size_of::<Four>() / size_of::<f32>();

type Rotations = [f32x4; 4];

/// Four bones, each relative to its parent.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Four {
    rotation: Rotations,
    position: [f32x4; 3],
}

#[inline(always)]
fn dot(a: &Rotations, b: &Rotations) -> f32x4 {
    (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3])
}

#[inline(always)]
fn mix(a: &Rotations, of_a: f32x4, b: &Rotations, of_b: f32x4) -> Rotations {
    let sum = from_fn(|i| a[i] * of_a + b[i] * of_b);
    let scale = f32x4::ONE / dot(&sum, &sum).sqrt();
    from_fn(|i| sum[i] * scale)
}

/// Along the arc. `shortest` is as for [`Four::blend`].
fn slerp(a: &Rotations, b: &Rotations, part: f32x4, shortest: f32x4) -> Rotations {
    let cosine = dot(a, b);
    let flip = cosine & shortest;
    // The normalisation in `mix` stands for the division by the angle's sine.
    let angle = (cosine ^ flip)
        .fast_max(-f32x4::ONE)
        .fast_min(f32x4::splat(0.999_999))
        .acos();
    let (of_a, of_b) = (((f32x4::ONE - part) * angle).sin(), (part * angle).sin());
    mix(a, of_a, b, of_b ^ flip)
}

#[inline(always)]
fn product(&[ax, ay, az, aw]: &Rotations, &[bx, by, bz, bw]: &Rotations) -> Rotations {
    [
        (aw * bx + ax * bw) + (ay * bz - az * by),
        (aw * by + ay * bw) + (az * bx - ax * bz),
        (aw * bz + az * bw) + (ax * by - ay * bx),
        (aw * bw - ax * bx) - (ay * by + az * bz),
    ]
}

impl Four {
    pub const IDENTITY: Self = Self {
        rotation: [f32x4::ZERO, f32x4::ZERO, f32x4::ZERO, f32x4::ONE],
        position: [f32x4::ZERO; 3],
    };
    /// For `shortest`: every lane takes the short way round.
    pub const SHORTEST: f32x4 = f32x4::from_array([-0.0; LANES]);

    /// A straight blend. Lanes in which `shortest` has its sign bit take the short way round.
    #[inline(always)]
    pub fn blend(&self, other: &Self, part: f32x4, shortest: f32x4) -> Self {
        let flip = dot(&self.rotation, &other.rotation) & shortest;
        Self {
            rotation: mix(
                &self.rotation,
                f32x4::ONE - part,
                &other.rotation,
                part ^ flip,
            ),
            position: self.moved(other, part),
        }
    }

    #[inline(always)]
    fn moved(&self, other: &Self, part: f32x4) -> [f32x4; 3] {
        from_fn(|i| self.position[i] + (other.position[i] - self.position[i]) * part)
    }

    /// Lays another pose over this one, by a weight for each bone.
    #[inline]
    pub fn cover(&mut self, other: &Self, weight: f32x4, shortest: f32x4) {
        self.rotation = choose(&self.rotation, &other.rotation, weight, shortest);
        self.position = self.moved(other, weight);
    }

    /// Adds a change, which turns in the bone's own space if `is_post` and else in its parent's.
    #[inline]
    pub fn add(&mut self, change: &Self, weight: f32x4, is_post: bool) {
        let turn = choose(
            &Self::IDENTITY.rotation,
            &change.rotation,
            weight,
            Self::SHORTEST,
        );
        self.rotation = match is_post {
            true => product(&self.rotation, &turn),
            false => product(&turn, &self.rotation),
        };
        self.position = from_fn(|i| self.position[i] + change.position[i] * weight);
    }

    #[inline(always)]
    pub fn matrices(&self) -> [Affine3A; LANES] {
        let [x, y, z, w] = self.rotation;
        let (x2, y2, z2) = (x + x, y + y, z + z);
        let (xx, yy, zz) = (x * x2, y * y2, z * z2);
        let (xy, xz, yz, wx, wy, wz) = (x * y2, x * z2, y * z2, w * x2, w * y2, w * z2);
        let columns = |[x, y, z]: [f32x4; 3]| f32x4::transpose([x, y, z, z]);
        let columns = [
            columns([f32x4::ONE - (yy + zz), xy + wz, xz - wy]),
            columns([xy - wz, f32x4::ONE - (xx + zz), yz + wx]),
            columns([xz + wy, yz - wx, f32x4::ONE - (xx + yy)]),
            columns(self.position),
        ];
        from_fn(|lane| {
            let column = |i: usize| Vec3A::from_vec4(Vec4::from(columns[i][lane].to_array()));
            Affine3A::from_cols(column(0), column(1), column(2), column(3))
        })
    }
}

/// [`slerp`], with the work spared where every weight is 0 or 1, as most are.
#[inline(always)]
fn choose(a: &Rotations, b: &Rotations, weight: f32x4, shortest: f32x4) -> Rotations {
    let whole = weight.simd_ge(f32x4::ONE);
    match (whole | weight.simd_le(f32x4::ZERO)).all() {
        true => from_fn(|i| whole.select(b[i], a[i])),
        false => slerp(a, b, weight, shortest),
    }
}

/// Where a bone's first component lies among a pose's floats. The others follow, a lane apart.
pub(crate) fn offset(bone: usize) -> usize {
    bone / LANES * FLOATS + bone % LANES
}

/// Takes four bones from any places in a pose, given by their [`offset`]s.
#[inline(always)]
pub(crate) fn gather(pose: &[Four], offsets: [usize; LANES]) -> Four {
    let floats: &[f32] = bytemuck::cast_slice(pose);
    let bones: [_; LANES] = from_fn(|lane| &floats[offsets[lane]..][..=FLOATS - LANES]);
    let component = |i: usize| f32x4::from_array(from_fn(|lane| bones[lane][i * LANES]));
    Four {
        rotation: from_fn(component),
        position: from_fn(|i| component(4 + i)),
    }
}

#[inline]
pub(crate) fn get(pose: &[Four], bone: usize) -> Joint {
    let (four, lane) = (&pose[bone / LANES], bone % LANES);
    Joint {
        rotation: Quat::from_array(from_fn(|i| four.rotation[i].as_array()[lane])),
        position: Vec3A::from_array(from_fn(|i| four.position[i].as_array()[lane])),
    }
}

#[inline]
pub(crate) fn set(pose: &mut [Four], bone: usize, joint: Joint) {
    let (four, lane) = (&mut pose[bone / LANES], bone % LANES);
    let values = joint
        .rotation
        .to_array()
        .into_iter()
        .chain(joint.position.to_array());
    for (component, value) in four
        .rotation
        .iter_mut()
        .chain(&mut four.position)
        .zip(values)
    {
        component.as_mut_array()[lane] = value;
    }
}

pub(crate) fn pack(joints: &[Joint]) -> Vec<Four> {
    let mut pose = vec![Four::IDENTITY; joints.len().div_ceil(LANES)];
    (joints.iter().enumerate()).for_each(|(bone, &joint)| set(&mut pose, bone, joint));
    pose
}

/// One number for each of `bones`, and zero in the lanes left over.
pub(crate) fn numbers(bones: usize, of: impl Fn(usize) -> f32) -> Box<[f32x4]> {
    let lane = |bone| if bone < bones { of(bone) } else { 0.0 };
    let four = |first| f32x4::from_array(from_fn(|i| lane(first + i)));
    (0..bones).step_by(LANES).map(four).collect()
}
