//! An entity's recent places, between which it is shown.

use std::collections::VecDeque;

use glam::{EulerRot, Quat, Vec3};

/// Enough for the longest `cl_interp` at 200 snapshots a second.
const SAMPLE_LIMIT: usize = 128;
/// Twice the speed limit of physics. Anything faster was put there.
const TELEPORT_SPEED: f32 = 8000.0;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Pose {
    pub origin: Vec3,
    pub rotation: Quat,
}

impl Pose {
    /// `angles` are pitch, yaw and roll in degrees.
    pub fn new(origin: Vec3, angles: Vec3) -> Self {
        let rotation = collision::rotation(angles);
        Self { origin, rotation }
    }

    pub fn angles(&self) -> Vec3 {
        let (yaw, pitch, roll) = self.rotation.to_euler(EulerRot::ZYX);
        Vec3::new(pitch, yaw, roll).map(f32::to_degrees)
    }

    pub fn inverse(&self) -> Self {
        let rotation = self.rotation.conjugate();
        let origin = rotation * -self.origin;
        Self { origin, rotation }
    }

    /// Takes a point out of this pose's space.
    pub fn point(&self, local: Vec3) -> Vec3 {
        self.origin + self.rotation * local
    }

    /// With whatever is not finite, or absurdly far, left out.
    pub(super) fn sane(self) -> Self {
        let rotation = glam::Vec4::from(self.rotation).try_normalize();
        Self {
            origin: self.origin.map(super::sane),
            rotation: rotation.map_or(Quat::IDENTITY, Quat::from_vec4),
        }
    }
}

/// `outer * inner`, where `inner` is in the space of `outer`.
impl std::ops::Mul for Pose {
    type Output = Self;

    fn mul(self, inner: Self) -> Self {
        Self {
            origin: self.point(inner.origin),
            rotation: self.rotation.mul_quat(inner.rotation).normalize(),
        }
    }
}

/// For a turn of a few degrees, the straight way is the arc's to within rounding, and far cheaper.
fn turned(from: Quat, to: Quat, part: f32) -> Quat {
    match from.dot(to).abs() > 0.999 {
        true => from.lerp(to, part),
        false => from.slerp(to, part).normalize(),
    }
}

/// The server times of a snapshot and of the one before it.
#[derive(Debug, Clone, Copy, Default)]
pub struct Span {
    pub from: f64,
    pub to: f64,
}

#[derive(Debug, Clone, Copy)]
struct Sample {
    time: f64,
    pose: Pose,
    teleported: bool,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct History {
    /// Where the entity is shown.
    pub pose: Pose,
    /// Oldest first. Empty while the entity rests.
    samples: VecDeque<Sample>,
}

impl History {
    pub fn at_rest(pose: Pose) -> Self {
        let samples = VecDeque::new();
        Self { pose, samples }
    }

    /// Where it will come to rest.
    pub fn newest(&self) -> Pose {
        self.samples.back().map_or(self.pose, |last| last.pose)
    }

    pub fn is_at_rest(&self) -> bool {
        self.samples.is_empty()
    }

    /// Notes that the entity got to `pose` during `span`.
    pub fn record(&mut self, span: Span, pose: Pose, teleported: bool) {
        let last = self.samples.back().copied();
        let before = last.map_or(self.pose, |last| last.pose);
        if before == pose {
            return;
        }
        if span.to <= span.from {
            *self = Self::at_rest(pose);
            return;
        }
        // Snapshots leave out what rests, so the move began no earlier than the one before.
        if last.is_none_or(|last| last.time < span.from) {
            self.push(span.from, before, false);
        }
        let reach = TELEPORT_SPEED * (span.to - span.from) as f32;
        let teleported = teleported || before.origin.distance(pose.origin) > reach;
        self.push(span.to, pose, teleported);
    }

    fn push(&mut self, time: f64, pose: Pose, teleported: bool) {
        if self.samples.len() == SAMPLE_LIMIT {
            self.samples.pop_front();
        }
        self.samples.push_back(Sample {
            time,
            pose,
            teleported,
        });
    }

    /// Moves [`Self::pose`] to `time`, and says whether there is further to go.
    pub fn advance(&mut self, time: f64) -> bool {
        while self.samples.get(1).is_some_and(|next| next.time <= time) {
            self.samples.pop_front();
        }
        let Some(from) = self.samples.front() else {
            return false;
        };
        self.pose = from.pose;
        let Some(to) = self.samples.get(1) else {
            self.samples.clear();
            return false;
        };
        if !to.teleported && time > from.time {
            let part = ((time - from.time) / (to.time - from.time)) as f32;
            self.pose = Pose {
                origin: from.pose.origin.lerp(to.pose.origin, part),
                rotation: turned(from.pose.rotation, to.pose.rotation, part),
            };
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moved(x: f32, yaw: f32, teleported: bool) -> History {
        let mut history = History::at_rest(Pose::new(Vec3::ZERO, Vec3::Y * 350.0));
        let span = Span { from: 9.0, to: 9.1 };
        history.record(span, Pose::new(Vec3::X * x, Vec3::Y * yaw), teleported);
        history
    }

    #[test]
    fn a_move_after_a_rest_starts_at_the_snapshot_before() {
        let mut history = moved(100.0, 30.0, false);
        assert!(history.advance(8.95));
        assert_eq!(history.pose.origin, Vec3::ZERO);
        assert!(history.advance(9.075));
        assert!(history.pose.origin.abs_diff_eq(Vec3::X * 75.0, 1e-3));
        // The short way round, through north.
        assert!(history.pose.angles().abs_diff_eq(Vec3::Y * 20.0, 1e-2));
        assert!(!history.advance(9.2));
        assert_eq!(history.pose.origin, Vec3::X * 100.0);
    }

    #[test]
    fn a_teleport_is_not_smeared() {
        for (x, flagged) in [(100.0, true), (5000.0, false)] {
            let mut history = moved(x, 350.0, flagged);
            history.advance(9.09);
            assert_eq!(history.pose.origin, Vec3::ZERO);
            history.advance(9.1);
            assert_eq!(history.pose.origin, Vec3::X * x);
        }
    }
}
