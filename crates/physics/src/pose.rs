//! Where a rigid thing is, and how it is turned.

use std::ops::Mul;

use glam::{Affine3A, EulerRot, Quat, Vec3};

/// Four times as far as a map reaches. Nothing is simulated beyond it.
pub(crate) const REACH: f32 = 65_536.0;

pub(crate) fn is_in_reach(point: Vec3) -> bool {
    point.abs().cmple(Vec3::splat(REACH)).all()
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Pose {
    pub position: Vec3,
    pub rotation: Quat,
}

impl Pose {
    pub const fn new(position: Vec3, rotation: Quat) -> Self {
        Self { position, rotation }
    }

    pub const fn at(position: Vec3) -> Self {
        Self::new(position, Quat::IDENTITY)
    }

    /// From pitch, yaw and roll in degrees.
    pub fn with_angles(position: Vec3, angles: Vec3) -> Self {
        Self::new(position, collision::rotation(angles))
    }

    pub fn angles(self) -> Vec3 {
        let (yaw, pitch, roll) = self.rotation.to_euler(EulerRot::ZYX);
        Vec3::new(pitch, yaw, roll).map(f32::to_degrees)
    }

    pub fn inverse(self) -> Self {
        let rotation = self.rotation.conjugate();
        Self::new(rotation * -self.position, rotation)
    }

    pub fn lerp(self, to: Self, part: f32) -> Self {
        let rotation = self.rotation.lerp(to.rotation, part);
        Self::new(self.position.lerp(to.position, part), rotation)
    }

    pub fn is_sound(self) -> bool {
        is_in_reach(self.position) && (self.rotation.length_squared() - 1.0).abs() < 0.1
    }
}

impl Mul for Pose {
    type Output = Self;

    fn mul(self, inner: Self) -> Self {
        Self::new(self * inner.position, self.rotation * inner.rotation)
    }
}

impl Mul<Vec3> for Pose {
    type Output = Vec3;

    fn mul(self, point: Vec3) -> Vec3 {
        self.position + self.rotation * point
    }
}

/// Any scale is dropped.
impl From<Affine3A> for Pose {
    fn from(transform: Affine3A) -> Self {
        let (_, rotation, position) = transform.to_scale_rotation_translation();
        Self::new(position, rotation.normalize())
    }
}

impl From<Pose> for Affine3A {
    fn from(pose: Pose) -> Self {
        Self::from_rotation_translation(pose.rotation, pose.position)
    }
}
