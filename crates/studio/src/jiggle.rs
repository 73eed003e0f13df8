//! Jiggle bones: a tip and a base on springs, which lag behind where the bone is animated.

use formats::mdl::raw;
use glam::{Affine3A, Mat3A, Vec3A};

const FLEXIBLE: u32 = 0x01;
const RIGID: u32 = 0x02;
const YAW_LIMIT: u32 = 0x04;
const PITCH_LIMIT: u32 = 0x08;
const ANGLE_LIMIT: u32 = 0x10;
const KEEPS_LENGTH: u32 = 0x20;
const BASE_SPRING: u32 = 0x40;

/// Longer frames are taken in several steps, so that the frame rate does not change the motion.
const STEP: f32 = 1.0 / 59.0;
/// After a longer gap, or a longer leap, the bone starts again at rest.
const GAP_LIMIT: f32 = 0.25;
const LEAP_LIMIT: f32 = 512.0;

/// The rule of a bone that a script makes jiggle.
pub(crate) fn scripted() -> raw::Jiggle {
    let spring = |stiffness, damping| raw::Spring { stiffness, damping };
    let swing = raw::SwingLimit {
        min: 0.0,
        max: 0.0,
        friction: 0.0,
        bounce: 0.0,
    };
    let slide = raw::SlideLimit {
        min: -8.0,
        max: 8.0,
        friction: 0.0,
    };
    raw::Jiggle {
        flags: FLEXIBLE | KEEPS_LENGTH | BASE_SPRING,
        length: 20.0,
        tip_mass: 0.0,
        yaw: spring(100.0, 5.0),
        pitch: spring(100.0, 5.0),
        along: spring(100.0, 5.0),
        angle_limit: 0.0,
        yaw_limit: swing,
        pitch_limit: swing,
        base_mass: 0.0,
        base: spring(300.0, 8.0),
        base_left: slide,
        base_up: slide,
        base_forward: slide,
    }
}

#[derive(Debug, Clone, Copy, Default)]
struct Particle {
    position: Vec3A,
    velocity: Vec3A,
}

/// One bone's motion, in the world. The bone points along its z axis.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Jiggle {
    tip: Particle,
    base: Particle,
    /// Where the bone was animated to, and how fast it went there.
    goal: Option<Particle>,
    /// The way that it was last jolted, and the seconds since.
    jolt: Option<(Vec3A, f32)>,
}

impl Jiggle {
    /// Moves on by `seconds` towards the animated `goal`, and gives where the bone is.
    pub fn follow(
        &mut self,
        (rule, boing): (&raw::Jiggle, Option<&raw::Boing>),
        goal: Affine3A,
        seconds: f32,
    ) -> Affine3A {
        let is_near = |last: &Particle| last.position.distance(goal.translation) < LEAP_LIMIT;
        let last = self
            .goal
            .filter(|last| is_near(last) && (0.0..GAP_LIMIT).contains(&seconds));
        let Some(last) = last else {
            return self.rest(rule, goal);
        };
        if seconds > 1e-4 {
            let steps = (seconds / STEP).ceil();
            for step in 1..=steps as u8 {
                let translation = last
                    .position
                    .lerp(goal.translation, f32::from(step) / steps);
                self.step(
                    rule,
                    Affine3A {
                        translation,
                        ..goal
                    },
                    seconds / steps,
                );
            }
            let (position, velocity) = (
                goal.translation,
                (goal.translation - last.position) / seconds,
            );
            self.goal = Some(Particle { position, velocity });
            if let Some(boing) = boing {
                self.feel_jolt(boing, last.velocity, velocity, seconds);
            }
        }
        // A second pose at the same time may have put the bone elsewhere.
        let moved = goal.translation - self.goal.unwrap_or(last).position;
        let mut bone = goal;
        if rule.flags & (FLEXIBLE | RIGID) != 0 {
            let forward = (self.tip.position + moved - goal.translation).normalize();
            let handedness = goal.matrix3.determinant().signum();
            let left = goal.y_axis.cross(forward).normalize();
            bone.matrix3 = Mat3A::from_cols(left * handedness, forward.cross(left), forward);
        }
        if rule.flags & BASE_SPRING != 0 {
            bone.translation = self.base.position + moved;
        } else if let Some((boing, (way, since))) = boing.zip(self.jolt) {
            let fade = (1.0 - boing.damping_rate * since).max(0.0).powi(4);
            let flex = boing.amplitude * (boing.frequency * since).cos() * fade;
            let squashed = |axis: Vec3A| axis * (1.0 + flex) - way * (2.0 * flex * way.dot(axis));
            let [x, y, z] = [goal.x_axis, goal.y_axis, goal.z_axis].map(squashed);
            bone.matrix3 = Mat3A::from_cols(x, y, z);
        }
        let is_sane = bone.is_finite() && self.tip.velocity.length_squared() < 1e12;
        if is_sane { bone } else { self.rest(rule, goal) }
    }

    fn rest(&mut self, rule: &raw::Jiggle, goal: Affine3A) -> Affine3A {
        let at = |position| Particle {
            position,
            velocity: Vec3A::ZERO,
        };
        *self = Self {
            tip: at(goal.translation + goal.z_axis * rule.length),
            base: at(goal.translation),
            goal: Some(at(goal.translation)),
            jolt: None,
        };
        goal
    }

    fn step(&mut self, rule: &raw::Jiggle, goal: Affine3A, seconds: f32) {
        if rule.flags & (FLEXIBLE | RIGID) != 0 {
            self.swing(rule, goal, seconds);
        }
        if rule.flags & BASE_SPRING != 0 {
            self.slide(rule, goal, seconds);
        }
    }

    fn swing(&mut self, rule: &raw::Jiggle, goal: Affine3A, seconds: f32) {
        let has = |flag| rule.flags & flag != 0;
        let (axes, inward) = (goal.matrix3, goal.matrix3.transpose());
        let (mut tip, mut velocity) = (
            inward * (self.tip.position - goal.translation),
            inward * self.tip.velocity,
        );
        let mut pull = inward * Vec3A::NEG_Z * rule.tip_mass;
        if has(FLEXIBLE) {
            let stretch = f32::from(u8::from(!has(KEEPS_LENGTH)));
            let springs = [rule.yaw, rule.pitch, rule.along];
            let stiffness = Vec3A::from(springs.map(|it| it.stiffness));
            let damping = Vec3A::from(springs.map(|it| it.damping));
            let force = stiffness * (Vec3A::Z * rule.length - tip) - damping * velocity;
            pull += force * Vec3A::new(1.0, 1.0, stretch);
        }
        velocity += pull * seconds;
        tip += velocity * seconds;
        for (axis, flag, limit) in [
            (0, YAW_LIMIT, rule.yaw_limit),
            (1, PITCH_LIMIT, rule.pitch_limit),
        ] {
            let angle = if has(flag) {
                tip[axis].atan2(tip.z)
            } else {
                continue;
            };
            let allowed = angle.max(limit.min).min(limit.max);
            if allowed != angle {
                let reach = tip[axis].hypot(tip.z);
                (tip[axis], tip.z) = (allowed.sin() * reach, allowed.cos() * reach);
                velocity = Vec3A::ZERO;
            }
        }
        if has(ANGLE_LIMIT) && tip.normalize().z < rule.angle_limit.cos() {
            let (sine, cosine) = rule.angle_limit.sin_cos();
            tip = (tip.with_z(0.0).normalize_or(Vec3A::X) * sine).with_z(cosine) * tip.length();
        }
        if has(KEEPS_LENGTH) {
            let forward = tip.normalize();
            (tip, velocity) = (
                forward * rule.length,
                velocity.reject_from_normalized(forward),
            );
        }
        self.tip = Particle {
            position: goal.translation + axes * tip,
            velocity: axes * velocity,
        };
    }

    fn slide(&mut self, rule: &raw::Jiggle, goal: Affine3A, seconds: f32) {
        let Particle {
            position: from,
            velocity,
        } = self.base;
        let spring = rule.base.stiffness * (goal.translation - from) - rule.base.damping * velocity;
        let velocity = velocity + (spring + Vec3A::NEG_Z * rule.base_mass) * seconds;
        let free = goal.matrix3.transpose() * (from + velocity * seconds - goal.translation);
        let limits = [rule.base_left, rule.base_up, rule.base_forward];
        let held = free
            .max(limits.map(|it| it.min).into())
            .min(limits.map(|it| it.max).into());
        let position = goal.transform_point3a(held);
        let mut velocity = (position - from) / seconds;
        for axis in (0..3).filter(|&axis| held[axis] != free[axis]) {
            let sliding = velocity.reject_from_normalized(goal.matrix3.col(axis));
            velocity -= sliding * (limits[axis].friction * seconds).min(1.0);
        }
        self.base = Particle { position, velocity };
    }

    /// A sudden change of speed or of direction starts a wobble, twice a second at most.
    fn feel_jolt(&mut self, boing: &raw::Boing, before: Vec3A, now: Vec3A, seconds: f32) {
        self.jolt = self.jolt.map(|(way, since)| (way, since + seconds));
        let [from, to] = [before, now].map(|it| it.normalize_or(Vec3A::Z));
        let is_sudden = (before.length() - now.length()).abs() > boing.impact_speed
            || from.dot(to) < boing.impact_angle;
        let is_ready = self.jolt.is_none_or(|(_, since)| since > 0.5);
        if is_sudden && is_ready && before.length().max(now.length()) > 5.0 {
            self.jolt = Some((to, 0.0));
        }
    }
}
