//! One bone's rotation and position, and the ramps by which effects come and go.

use std::ops::Mul;

use formats::mdl::{BonePose, raw};
use glam::{Affine3A, Quat, Vec3, Vec3A};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Joint {
    pub rotation: Quat,
    pub position: Vec3A,
}

impl Joint {
    pub const IDENTITY: Self = Self {
        rotation: Quat::IDENTITY,
        position: Vec3A::ZERO,
    };

    /// From a file's numbers, which may be anything.
    pub fn stored(position: [f32; 3], rotation: [f32; 4]) -> Self {
        Self::from(BonePose {
            position: position.into(),
            rotation: Quat::from_array(rotation),
        })
    }

    pub fn inverse(self) -> Self {
        let rotation = self.rotation.conjugate();
        let position = rotation * -self.position;
        Self { rotation, position }
    }

    pub fn towards(self, other: Self, part: f32) -> Self {
        match part {
            ..=0.0 => self,
            1.0.. => other,
            _ => Self {
                rotation: self.rotation.slerp(other.rotation, part).normalize(),
                position: self.position.lerp(other.position, part),
            },
        }
    }

    pub fn matrix(self) -> Affine3A {
        Affine3A::from_rotation_translation(self.rotation, Vec3::from(self.position))
    }
}

impl From<BonePose> for Joint {
    fn from(pose: BonePose) -> Self {
        let rotation = glam::Vec4::from(pose.rotation).try_normalize();
        Self {
            rotation: rotation.map_or(Quat::IDENTITY, Quat::from_vec4),
            position: pose.position.into(),
        }
    }
}

impl Mul for Joint {
    type Output = Self;

    fn mul(self, child: Self) -> Self {
        Self {
            rotation: self.rotation * child.rotation,
            position: self.position + self.rotation * child.position,
        }
    }
}

/// How far an effect is on at `at`, from 0 to 1.
pub(crate) fn ramp(ramp: raw::Ramp, at: f32) -> f32 {
    match at {
        _ if !(ramp.start..ramp.end).contains(&at) => 0.0,
        _ if at < ramp.peak => unit((at - ramp.start) / (ramp.peak - ramp.start)),
        _ if at > ramp.tail => unit((ramp.end - at) / (ramp.end - ramp.tail)),
        _ => 1.0,
    }
}

/// The same, eased, for a ramp that may run over the end of a cycle and into the next.
pub(crate) fn cyclic_ramp(over: raw::Ramp, cycle: f32) -> f32 {
    let cycle = cycle.min(0.9999);
    let wraps = over.end > 1.0 && cycle < over.start;
    ease(ramp(over, cycle + f32::from(u8::from(wraps))))
}

pub(crate) fn ease(part: f32) -> f32 {
    part * part * (3.0 - 2.0 * part)
}

/// Between 0 and 1, and 0 for what is not a number.
pub(crate) fn unit(value: f32) -> f32 {
    if value > 0.0 { value.min(1.0) } else { 0.0 }
}
